"""The order in which an environment's library grows."""

from collections import Counter
from functools import lru_cache

from architect_builder.abstraction.corpus import Blocks
from architect_builder.abstraction.cover_learner import CoverLearner, has_large_shapes
from architect_builder.abstraction.learners import Examples, ParsingLearner
from architect_builder.game import Entry, Library, Task

QUICK_TRIES = 10


def full_library(task: Task, capacity: int | None = None) -> Library:
    """Add the run of blocks that most shortens the training programs, until the library is full or none does.

    For whole scenes, or shapes of over 64 blocks, it is a short search by `CoverLearner`, most useful entry first.
    `scatter` has its own entries.
    """
    return _full_library(task, task.capacity if capacity is None else capacity)


@lru_cache(maxsize=16)
def _full_library(task: Task, capacity: int) -> Library:
    if len(own := task.library) > 2:
        return Library(own.entries[:capacity], capacity)
    shapes, counts = task.training_shapes, Counter[Blocks]()
    for shape, count in shapes.items():
        counts[shape.blocks] += count
    learner = CoverLearner(tries=QUICK_TRIES) if has_large_shapes(task) else ParsingLearner()
    library = learner.grow(Library(capacity=capacity), Examples(task.board, counts))
    names = {shape.entry: shape.name for shape in reversed(shapes)}
    return Library(capacity=capacity).add(*(Entry(entry.blocks, names.get(entry, "")) for entry in library.entries[2:]))
