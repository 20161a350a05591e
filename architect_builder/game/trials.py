"""The scenes of a dialogue: the human study's trials on `towers`, and a series of any other task."""

import itertools
import random
from collections.abc import Sequence

from architect_builder.game.board import Board, lowest_of
from architect_builder.game.scene import Scene, Shape
from architect_builder.game.stream import Source
from architect_builder.game.task import Task
from architect_builder.game.tiling import tiling_of

TRIALS, REPETITIONS = 12, 4


def repetition_of(scene: int, length: int) -> int:
    """The quarter of a series, from 1, that a scene is in. Scenes count from 0."""
    return 1 + scene * REPETITIONS // length


def study_order(task: Task, seed: int, length: int = TRIALS) -> list[Scene]:
    """Every pair of shapes, in shuffled order and sides, again and again (McCarthy and others, 2021)."""
    rng, pairs = random.Random(seed), list(itertools.combinations(task.shapes, 2))
    trials = (rng.sample(pair, 2) for _ in itertools.count() for pair in rng.sample(pairs, len(pairs)))
    return [task.compose(shapes) for shapes in itertools.islice(trials, length)]


class Trials:
    """The dialogues of one split of `task`. They are numbered and drawn as `Source`'s series are."""

    def __init__(self, task: Task, split: str | Sequence[str], length: int, novelty: float | None = None) -> None:
        self.source = Source(task, split, length, novelty)
        self._as_in_the_study = bool(task.columns) and isinstance(split, str)

    def drawn(self, seed: int) -> list[Scene]:
        source = self.source
        if self._as_in_the_study:
            return study_order(source.task, source.seed_of(seed), source.length)
        if source.novelty is None:
            return source.scenes_drawn(seed)
        shapes: dict[int, Shape] = {}
        return [_in_blocks(source.task.board, goal, shapes) for goal in source.drawn(seed).goals]


def _in_blocks(board: Board, goal: int, shapes: dict[int, Shape]) -> Scene:
    """A silhouette as a scene. Its blocks follow from its cells alone, so they give no hidden part away."""
    apart = board.shapes_in(goal)
    for drawn in map(board.drawn, apart):
        if drawn not in shapes:
            shapes[drawn] = Shape(f"s{len(shapes) + 1}", tiling_of(board, drawn, drawn).blocks or ())
    columns = tuple(lowest_of(board.columns(bits)) for bits in apart)
    return Scene(tuple(shapes[board.drawn(bits)] for bits in apart), columns, goal)
