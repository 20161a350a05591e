"""The exact frontier: the best library of each size, by integer programming."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from architect_builder.abstraction.corpus import Blocks, Corpus, spans_of
from architect_builder.abstraction.programs import normal, pattern_bits
from architect_builder.errors import InputError, check_choice, check_int, check_number
from architect_builder.files import PathLike
from architect_builder.game import Entry, Library, Scene, Task, load_task
from architect_builder.game.limits import MAX_CAPACITY

Candidates = Literal["contiguous", "subsets"]
MAX_PLACEMENTS = 200_000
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
        time_limit: Seconds for each point. A point that runs out of time is bounded, not proven.
        scenes: The scenes to average over. By default the task's own; its training and test splits agree.
    """
    task = load_task(task)
    check_choice("candidates", candidates, ("contiguous", "subsets"))
    check_number("time_limit", time_limit, 0, math.inf)
    wanted = [
        check_int("a library size", size, 2, MAX_CAPACITY)
        for size in (range(2, task.capacity + 1) if sizes is None else sizes)
    ]
    chosen = list(task.split("test") if scenes is None else scenes)
    problem = _problem(
        tuple(Counter(shape.blocks for scene in chosen for shape in scene.shapes).items()), len(chosen), candidates
    )
    return Frontier(task.name, candidates, tuple(problem.solve(size, time_limit) for size in wanted))


def _pieces(blocks: Blocks, candidates: Candidates) -> Iterator[tuple[Iterable[int], int]]:
    """Each way that one entry of two or more blocks can sit in a shape: which blocks it takes, and its pattern."""
    if candidates == "contiguous":
        yield from ((range(start, end), pattern) for start, end, pattern in spans_of(blocks))
        return
    bits = [pattern_bits([block]) for block in blocks]
    for size in range(2, len(blocks) + 1):
        for taken in itertools.combinations(range(len(blocks)), size):
            yield taken, normal(sum(bits[i] for i in taken))


def count_placements(shapes: Iterable[Blocks], candidates: Candidates) -> int:
    return sum(math.comb(len(blocks), 2) if candidates == "contiguous" else 2 ** len(blocks) for blocks in shapes)


class _Problem:
    """Choose entries (one variable each) and their placements in shapes (one each) to save the most instructions.

    No block is under two placements, and a placement needs its entry.
    """

    def __init__(self, shapes: dict[Blocks, int], scenes: int, candidates: Candidates) -> None:
        from scipy.sparse import coo_array

        if (count := count_placements(shapes, candidates)) > MAX_PLACEMENTS:
            raise InputError(
                f"these shapes have {count:,} {candidates} candidates; the frontier's limit is {MAX_PLACEMENTS:,}"
            )
        self.shapes, self.scenes, self.candidates = shapes, scenes, candidates
        self.blocks = sum(len(blocks) * weight for blocks, weight in shapes.items())
        self.entries: dict[int, Blocks] = {}
        savings: list[int] = []
        over: dict[tuple[int, int, int | None], list[int]] = {}  # the placements over a block: all, and each entry's
        for number, (blocks, weight) in enumerate(shapes.items()):
            for taken, pattern in _pieces(blocks, candidates):
                piece = tuple(blocks[i] for i in taken)
                self.entries.setdefault(pattern, piece)
                for i, key in itertools.product(taken, (None, pattern)):
                    over.setdefault((number, i, key), []).append(len(savings))
                savings.append(weight * (len(piece) - 1))
        self.placements = len(savings)
        column = {pattern: self.placements + i for i, pattern in enumerate(self.entries)}
        rows = list(dict.fromkeys((tuple(placements), key) for (_, _, key), placements in over.items()))
        terms = [(row, placement, 1) for row, (placements, _) in enumerate(rows) for placement in placements]
        terms += [(row, column[key], -1) for row, (_, key) in enumerate(rows) if key is not None]
        terms += [(len(rows), entry, 1) for entry in column.values()]
        i, j, value = np.array(terms, int).reshape(-1, 3).T
        self.matrix = coo_array((value, (i, j)), shape=(len(rows) + 1, self.placements + len(column)))
        self.limits = [int(key is None) for _, key in rows]
        self.costs = -np.array(savings + [0] * len(column), float)
        self.proven: dict[int, FrontierPoint] = {}

    def solve(self, size: int, time_limit: float) -> FrontierPoint:
        if size not in self.proven:
            if not (point := self._solve(size, time_limit)).proven:
                return point
            self.proven[size] = point
        return self.proven[size]

    def _solve(self, size: int, time_limit: float) -> FrontierPoint:
        from scipy.optimize import Bounds, LinearConstraint, milp

        whole = dict.fromkeys(Entry(blocks) for blocks in self.shapes if len(blocks) > 1)
        bound = sum(self.shapes.values())  # one instruction a shape
        if len(whole) <= size - 2:
            return FrontierPoint(size, bound / self.scenes, bound / self.scenes, Library(capacity=size).add(*whole))
        result = milp(
            self.costs,
            constraints=LinearConstraint(self.matrix, -np.inf, [*self.limits, size - 2]),
            integrality=np.ones(len(self.costs)),
            bounds=Bounds(0, 1),
            options={"time_limit": time_limit, "mip_rel_gap": 0},
        )
        if result.mip_dual_bound is not None and math.isfinite(result.mip_dual_bound):
            bound = max(bound, self.blocks + math.ceil(result.mip_dual_bound - 1e-6))
        library, length = self._greedy(size)  # what stands if time ran out early
        if result.x is not None and self.blocks + round(result.fun) < length:
            chosen = itertools.compress(self.entries.values(), result.x[self.placements :] > 0.5)
            library, length = Library(capacity=size).add(*map(Entry, chosen)), self.blocks + round(result.fun)
        return FrontierPoint(size, length / self.scenes, bound / self.scenes, library)

    def _greedy(self, size: int) -> tuple[Library, int]:
        corpus = Corpus(self.shapes, Library())
        return corpus.fill(Library(capacity=size)), corpus.length


@lru_cache(maxsize=4)
def _problem(shapes: tuple[tuple[Blocks, int], ...], scenes: int, candidates: Candidates) -> _Problem:
    return _Problem(dict(shapes), scenes, candidates)
