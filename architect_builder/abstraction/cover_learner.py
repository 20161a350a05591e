"""A library learner that needs only the goals' cells. It finds programs, learns entries from them, and finds better
programs with those.
"""

import itertools
import math
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from architect_builder.abstraction.covers import Cover, Goals, Piece
from architect_builder.abstraction.cuttings import Cutting, block_runs, commonest, crops, recut, unions
from architect_builder.abstraction.learners import TRIES, Examples, PlanningLearner
from architect_builder.abstraction.programs import normal
from architect_builder.errors import InputError
from architect_builder.game import Entry, Task
from architect_builder.game.tiling import Tiling, tiling_of
from architect_builder.progress import tracked

MOST_GOALS = 256
WIDTH = 8  # of the beam, while learning
COMMON, FIRST_TRIED, AT_ONCE = 3000, 1500, 250  # common cuttings: kept, tried at the start, and tried together
NEWCOMERS = 20, 50  # in each round
UNIONS = 300  # the best unions that newcomers are drawn from
REMEMBERED = 1000  # pieces
HEAT = 0.02  # the first round accepts a library that is worse by about so many instructions a goal


def has_large_shapes(task: Task) -> bool:
    """Whether its programs are better found as covers of cells than as runs of blocks, which grow with the square."""
    return task.whole_scenes or any(len(shape.blocks) > 64 for shape in task.training_shapes)


@dataclass(frozen=True)
class CoverLearner(PlanningLearner):
    """Searches for the entries that cover the goals in the fewest instructions, wherever their blocks first lay.

    It starts from the commonest crops of the goals and, given programs, their commonest runs. Each of so many `tries`
    adds a few dozen candidates, covers the goals again, and drops the entries that are missed least.
    """

    tries: int = TRIES
    seed: int = 0

    searches = True

    @classmethod
    def create(cls, *, seed: int, tries: int) -> Self:
        return cls(tries, seed)

    def plan(self, examples: Examples, count: int) -> list[Entry]:
        rng = random.Random(self.seed)
        search = _Search(examples, count, rng)
        best = current = search.start()
        for done in tracked(range(self.tries), "searching for a library", self.tries):
            if all(len(cover) < 2 for cover in current.covers):
                break
            changed = search.prune(search.add(current, search.newcomers(current)))
            slack = -HEAT * sum(search.weights) * (1 - done / self.tries) * math.log(1 - rng.random())
            if search.cost(changed) <= search.cost(current) + slack:
                current = changed
                best = min(best, current, key=search.cost)
        uses = search.uses(best)
        return [piece.entry for piece in sorted(best.pieces, key=lambda piece: -uses[piece] * (piece.size - 2))]


class _Language(NamedTuple):
    """Pieces besides the single blocks, and a cover of each goal with them."""

    pieces: list[Piece]
    covers: list[Cover]


class _Search:
    """The moves of a search for `count` entries."""

    def __init__(self, examples: Examples, count: int, rng: random.Random) -> None:
        self.count, self.rng, self.board = count, rng, examples.board
        board, counts = examples.board, Counter[int]()
        programs = {board.bits(blocks): blocks for blocks in examples.sequences}
        for blocks, weight in examples.sequences.items():
            counts[board.bits(blocks)] += weight
        if not (goals := [goal for goal in counts if tiling_of(board, goal, goal).blocks]):
            raise InputError("a library needs at least one example that can be built")
        goals = rng.sample(goals, min(len(goals), MOST_GOALS))
        self.goals, self.weights = Goals(board, goals), [counts[goal] for goal in goals]
        sources = [(crops(board, goal) for goal in goals)]
        sources += [] if examples.pictures else [(block_runs(board, programs[goal]) for goal in goals)]
        ranked = [
            commonest(tracked(parts, "cutting up the goals", len(goals)), self.weights, COMMON) for parts in sources
        ]
        self.common = [cutting for row in itertools.zip_longest(*ranked) for cutting in row if cutting]
        self._pieces: dict[int, Piece | None] = {}
        self._unions: dict[int, tuple[Cover, dict[int, tuple[int, int]]]] = {}
        self._merged: tuple[list[Cover], list[Cutting]] = [], []
        self._saving: dict[Entry, float] = {}  # by each use, when it was last measured

    def start(self) -> _Language:
        language, tried = _Language([], [cover or () for cover in self.goals.plain]), self.common[:FIRST_TRIED]
        for at in tracked(range(0, len(tried), AT_ONCE), "finding first programs", FIRST_TRIED // AT_ONCE):
            language = self.add(language, tried[at : at + AT_ONCE])
        return self.prune(language)

    def _length(self, language: _Language) -> int:
        return sum(weight * len(cover) for weight, cover in zip(self.weights, language.covers, strict=True))

    def cost(self, language: _Language) -> float:
        """Its instructions, not counting on one use of each entry: that goal suggested it, and a new one will not."""
        return self._length(language) + sum(self._saving.get(piece.entry, 0) for piece in language.pieces)

    def uses(self, language: _Language) -> Counter[Piece]:
        uses = Counter[Piece]()
        for weight, cover in zip(self.weights, language.covers, strict=True):
            for piece, _ in cover:
                uses[piece] += weight
        return uses

    def _piece(self, cutting: Cutting) -> Piece | None:
        """None if single blocks cannot lay it."""
        if (pattern := normal(cutting.cells)) not in self._pieces:
            if len(self._pieces) == REMEMBERED:
                del self._pieces[next(iter(self._pieces))]
            blocks = Tiling(self.board, cutting.cells, self.goals.missing[cutting.goal]).blocks
            self._pieces[pattern] = Piece(self.goals, Entry(blocks)) if blocks else None
        return self._pieces[pattern]

    def _cover(self, pieces: list[Piece], covers: list[Cover], again: dict[int, Cover]) -> _Language:
        found = self.goals.shorten([*self.goals.blocks, *pieces], again, WIDTH)
        return _Language(pieces, [found.get(goal, cover) for goal, cover in enumerate(covers)])

    def add(self, language: _Language, cuttings: Iterable[Cutting]) -> _Language:
        """With those of `cuttings` that then get used."""
        known = {piece.entry for piece in language.pieces}
        offered = filter(None, (self._piece(cutting) for cutting in cuttings if cutting.cells.bit_count() > 2))
        if not (new := list({piece.entry: piece for piece in offered if piece.entry not in known}.values())):
            return language
        touched = np.flatnonzero(np.any([piece.useful for piece in new], 0)).tolist()
        pieces, covers = self._cover(language.pieces + new, language.covers, {g: language.covers[g] for g in touched})
        uses = self.uses(_Language(pieces, covers))
        return _Language(language.pieces + [piece for piece in new if uses[piece]], covers)

    def _without(self, language: _Language, gone: Piece) -> _Language:
        spelt = {
            goal: tuple(step for one in cover for step in (self.goals.spelt(*one) if one[0] is gone else [one]))
            for goal, cover in enumerate(language.covers)
            if any(piece is gone for piece, _ in cover)
        }
        return self._cover([piece for piece in language.pieces if piece is not gone], language.covers, spelt)

    def prune(self, language: _Language) -> _Language:
        """Drop the entry that is missed least, until the rest fit. Only a likely one is measured again."""
        while len(language.pieces) > self.count:
            uses, measured = self.uses(language), dict[Piece, _Language]()

            def loss(piece: Piece, uses: Counter[Piece] = uses) -> float:
                return (uses[piece] - 1) * self._saving.get(piece.entry, 0.7)

            while (least := min(language.pieces, key=loss)) not in measured:
                measured[least] = self._without(language, least)
                if uses[least]:
                    self._saving[least.entry] = (self._length(measured[least]) - self._length(language)) / uses[least]
            language = measured[least]
        uses = self.uses(language)
        return _Language([piece for piece in language.pieces if uses[piece]], language.covers)

    def _best_unions(self, language: _Language) -> list[Cutting]:
        savings, where = Counter[int](), dict[int, Cutting]()
        for goal, cover in enumerate(language.covers):
            if goal not in self._unions or self._unions[goal][0] is not cover:
                self._unions[goal] = cover, unions(self.board, cover)
            for pattern, (saving, cells) in self._unions[goal][1].items():
                savings[pattern] += self.weights[goal] * saving
                if pattern not in where:
                    where[pattern] = Cutting(cells, goal)
        return [where[pattern] for pattern, _ in savings.most_common(UNIONS)]

    def newcomers(self, language: _Language) -> list[Cutting]:
        """About a third each of common cuttings, unions of what programs lay, and parts with new boundaries."""
        if list(map(set, language.covers)) != list(map(set, self._merged[0])):
            self._merged = language.covers, self._best_unions(language)
        rng, merged, pieces = self.rng, self._merged[1], [*self.goals.blocks, *language.pieces]
        count = rng.randint(*NEWCOMERS) // 3

        def among_first(ranked: Sequence[Cutting]) -> list[Cutting]:
            return [ranked[int(len(ranked) * rng.random() ** 2)] for _ in range(count if ranked else 0)]

        long = rng.choices(range(len(language.covers)), [len(cover) for cover in language.covers], k=3 * count)
        cut = (Cutting(recut(self.board, language.covers[goal], goal, pieces, rng), goal) for goal in long)
        usable = (cutting for cutting in cut if cutting.cells.bit_count() > 2 and self._piece(cutting))
        return [*among_first(self.common), *among_first(merged), *itertools.islice(usable, count)]
