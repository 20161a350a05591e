"""The exact frontier: the best library of each size, by integer programming."""

import itertools
import math
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np

from architect_builder.abstraction.corpus import MAX_RUNS, Blocks, Corpus, spans_of
from architect_builder.abstraction.programs import normal, pattern_bits
from architect_builder.errors import InputError, check_choice, check_int, check_number
from architect_builder.files import PathLike
from architect_builder.game import Entry, Library, Scene, Task, load_task
from architect_builder.game.limits import MAX_CAPACITY
from architect_builder.game.scatter import Scatter
from architect_builder.progress import tracked

Candidates = Literal["contiguous", "subsets"]
MAX_PLACEMENTS = 200_000
REPEATABLE_PLACEMENTS, NODES = 10_000, 100  # the fixed amount of work: the largest search, and its branches
CAVEAT = "Entries that span two shapes or re-tile a shape are outside the frontier, so a language can fall below it."


@dataclass(frozen=True)
class FrontierPoint:
    """The best `library` found with at most `size` entries, primitives included, and its mean `instructions` a scene.

    No library of that size from the same candidates does better than `lower_bound`.
    """

    size: int
    instructions: float
    lower_bound: float
    library: Library

    @property
    def proven(self) -> bool:
        return self.lower_bound == self.instructions


@dataclass(frozen=True)
class Frontier:
    task: str
    candidates: Candidates
    points: tuple[FrontierPoint, ...]

    def to_json(self) -> dict[str, Any]:
        points = [{**vars(point), "proven": point.proven, "library": point.library.to_json()} for point in self.points]
        return {"task": self.task, "candidates": self.candidates, "caveat": CAVEAT, "points": points}


def frontier(
    task: str | PathLike | Task = "letters",
    sizes: Iterable[int] | None = None,
    *,
    candidates: Candidates = "contiguous",
    time_limit: float = 30.0,
    scenes: Iterable[Scene] | None = None,
) -> Frontier:
    """The fewest mean instructions that a library of each size allows, with entries cut from single shapes.

    Args:
        task: A task, its name or a shape file.
        sizes: Library sizes, primitives included. By default, 2 to the task's capacity.
        candidates: "contiguous" runs of a shape's blocks, or any "subsets" of them.
        time_limit: Seconds for each point, setting up included. A point that runs out of time is bounded, not proven.
        scenes: The scenes to average over. By default, scenes with each training shape equally often.
    """
    started, task = time.monotonic(), load_task(task)
    check_choice("candidates", candidates, ("contiguous", "subsets"))
    check_number("time_limit", time_limit, 0, math.inf)
    wanted = [
        check_int("a library size", size, 2, MAX_CAPACITY)
        for size in (range(2, task.capacity + 1) if sizes is None else sizes)
    ]
    if scenes is None and isinstance(task, Scatter):  # whose scenes differ in their number of shapes
        scenes = task.split("train")
    if scenes is None:
        task.split("train")  # which stream refuses
        shapes = Counter(shape.blocks for shape in [*task.training_shapes] * task.shapes_per_scene)
        problem = _Problem(shapes, len(task.training_shapes), candidates)
    else:
        problem = _Problem(*_counted(scenes), candidates)
    points = []
    for size in tracked(wanted, "solving for the frontier", len(wanted)):
        points.append(problem.solve(size, deadline=started + time_limit))
        started = time.monotonic()
    return Frontier(task.name, candidates, tuple(points))


def repeatable_point(scenes: Iterable[Scene], size: int) -> FrontierPoint | None:
    """One point of the contiguous frontier, within a fixed amount of work, so that no clock or load can change it.

    None if the shapes are past the frontier's limit.
    """
    shapes, count = _counted(scenes)
    return (
        None if count_placements(shapes, "contiguous") > MAX_PLACEMENTS else _point(tuple(shapes.items()), count, size)
    )


@lru_cache(maxsize=64)
def _point(shapes: tuple[tuple[Blocks, int], ...], scenes: int, size: int) -> FrontierPoint:
    return _Problem(dict(shapes), scenes, "contiguous").solve(size, deadline=None)


def _counted(scenes: Iterable[Scene]) -> tuple[dict[Blocks, int], int]:
    chosen = list(scenes)
    check_int("the number of scenes", len(chosen), 1)
    return Counter(shape.blocks for scene in chosen for shape in scene.shapes), len(chosen)


def _pieces(blocks: Blocks, candidates: Candidates) -> Iterator[tuple[Sequence[int], int]]:
    """Each way that one entry of two or more blocks can sit in a shape: which blocks it takes, and its pattern."""
    if candidates == "contiguous":
        yield from ((range(start, end), pattern) for start, end, pattern in spans_of(blocks))
        return
    bits = [pattern_bits([block]) for block in blocks]
    for size in range(2, len(blocks) + 1):
        for taken in itertools.combinations(range(len(blocks)), size):
            yield taken, normal(sum(bits[i] for i in taken))


def count_placements(shapes: Iterable[Blocks], candidates: Candidates) -> int:
    return sum(
        math.comb(len(blocks), 2) if candidates == "contiguous" else 2 ** len(blocks) - len(blocks) - 1
        for blocks in shapes
    )


class _Model:
    """Choose placements in shapes (one variable each) and their entries to save the most instructions.

    Each block is under one placement or else laid alone. That row is written as its difference from the row of the
    block before, so that a run of blocks has two terms however long it is. A placement needs its entry, which has a
    variable of its own only if it has several placements. The last row counts the entries.
    """

    def __init__(self, shapes: Mapping[Blocks, int], candidates: Candidates) -> None:
        from scipy.sparse import coo_array

        savings: list[int] = []
        terms: list[tuple[int, int, int]] = []  # row, variable, coefficient
        covered: list[int] = []
        places: dict[int, list[tuple[int, Blocks, Sequence[int]]]] = {}  # by pattern
        for blocks, weight in shapes.items():
            alone = ((range(i, i + 1), 0) for i in range(len(blocks)))
            for taken, pattern in itertools.chain(alone, _pieces(blocks, candidates)):
                for start, end in (
                    [(taken[0], taken[-1])] if isinstance(taken, range) else zip(taken, taken, strict=True)
                ):
                    terms += (len(covered) + start, len(savings), 1), (len(covered) + end + 1, len(savings), -1)
                places.setdefault(pattern, []).append((len(savings), blocks, taken))
                savings.append(weight * (len(taken) - 1))
            covered += [1, *[0] * (len(blocks) - 1), -1]
        del places[0]
        self.entries: list[tuple[int, Blocks, Sequence[int]]] = []  # each one's variable, and where it occurs
        row = len(covered)
        for found in places.values():
            if len(found) == 1:
                self.entries += found
                continue
            over: dict[tuple[int, int], list[int]] = {}
            for placement, blocks, taken in found:
                for block in taken:
                    over.setdefault((id(blocks), block), []).append(placement)
            for clash in dict.fromkeys(map(tuple, over.values())):
                terms += [*((row, placement, 1) for placement in clash), (row, len(savings), -1)]
                row += 1
            self.entries.append((len(savings), *found[0][1:]))
            savings.append(0)
        terms += [(row, variable, 1) for variable, _, _ in self.entries]
        rows, variables, coefficients = np.array(terms).T
        self.matrix = coo_array((coefficients, (rows, variables)), (row + 1, len(savings))).tocsc()
        self.matrix.eliminate_zeros()
        self.low, self.high = covered + [-math.inf] * (row + 1 - len(covered)), covered + [0] * (row - len(covered))
        self.costs = -np.array(savings, float)

    def chosen(self, solution: Any) -> list[Entry]:
        return [Entry(blocks[i] for i in taken) for variable, blocks, taken in self.entries if solution[variable] > 0.5]


class _Problem:
    def __init__(self, shapes: Mapping[Blocks, int], scenes: int, candidates: Candidates) -> None:
        self.count = count_placements(shapes, candidates)
        if self.count > (most := MAX_RUNS if candidates == "contiguous" else MAX_PLACEMENTS):
            raise InputError(f"these shapes have too many {candidates} candidates; the frontier's limit is {most:,}")
        self._greedy = Library(capacity=2)
        self.shapes, self.scenes, self.candidates = shapes, scenes, candidates
        self.blocks = sum(len(blocks) * weight for blocks, weight in shapes.items())

    @cached_property
    def _model(self) -> _Model:
        return _Model(self.shapes, self.candidates)

    @cached_property
    def _corpus(self) -> Corpus:
        return Corpus(self.shapes, Library())

    def solve(self, size: int, deadline: float | None) -> FrontierPoint:
        """Search until the `deadline` or, with None, for a fixed amount of work."""
        whole = dict.fromkeys(Entry(blocks) for blocks in self.shapes if len(blocks) > 1)
        bound = sum(self.shapes.values())  # one instruction a shape
        if len(whole) <= size - 2:
            return FrontierPoint(size, bound / self.scenes, bound / self.scenes, Library(capacity=size).add(*whole))
        if size > self._greedy.capacity:
            self._greedy = self._corpus.use(self._greedy).fill(Library(self._greedy.entries, size))
        library = Library(self._greedy.entries[:size], size)  # what stands if the search finds no better
        length = self._corpus.use(library).length
        if (result := self._search(size, deadline)) is not None:
            if result.mip_dual_bound is not None and math.isfinite(result.mip_dual_bound):
                bound = max(bound, self.blocks + math.ceil(result.mip_dual_bound - 1e-6))
            if result.x is not None and self.blocks + round(result.fun) < length:
                library = Library(capacity=size).add(*self._model.chosen(result.x))
                length = self.blocks + round(result.fun)
        return FrontierPoint(size, length / self.scenes, bound / self.scenes, library)

    def _search(self, size: int, deadline: float | None) -> Any:
        from scipy.optimize import Bounds, LinearConstraint, milp

        if self.count > (REPEATABLE_PLACEMENTS if deadline is None else MAX_PLACEMENTS):
            return None
        if deadline is not None and time.monotonic() >= deadline:
            return None
        model = self._model
        limit = {"node_limit": NODES} if deadline is None else {"time_limit": max(0, deadline - time.monotonic())}
        return milp(
            model.costs,
            constraints=LinearConstraint(model.matrix, model.low, [*model.high, size - 2]),
            integrality=np.ones(len(model.costs)),
            bounds=Bounds(0, 1),
            options={
                **limit,
                "mip_rel_gap": 0,
                "presolve": False,
            },  # presolve overruns the clock, and gains nothing here
        )
