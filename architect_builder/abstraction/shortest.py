"""Shortest programs: smallest exact covers that can be laid legally."""

import heapq
import itertools
import math
from functools import lru_cache
from typing import NamedTuple

from architect_builder.abstraction.covers import short_programs
from architect_builder.abstraction.programs import Instruction, Program
from architect_builder.errors import InputError
from architect_builder.game import Board, Library, Moves, cells_of, moves_for
from architect_builder.game.board import lowest_of
from architect_builder.game.placements import laying_order

REMEMBERED = 50_000
# Work is counted in moves tried, so that neither the clock nor the machine can change an answer.
PLAYING_WORK, PROVING_WORK = 40_000, 3_000_000
MOST_ORDERED = 32  # cells; the orders of laying a larger region are too many to try


class Solution(NamedTuple):
    """The actions of the best program found, or None; `proven` says that none is shorter, or that there is none."""

    actions: tuple[int, ...] | None
    proven: bool = True


def shortest_program(
    board: Board, library: Library, goal: int, built: int = 0, *, proven: bool = True
) -> Program | None:
    """A shortest program that turns the bitboard `built` into `goal`, or None if there is none.

    The search is hard in general, and gives up after a few seconds' work with an `InputError`. With `proven=False` it
    returns at once the best program that it finds, which is the one that the scripted architect plays.
    """
    answer = solver_for(moves_for(board, library), PROVING_WORK if proven else PLAYING_WORK).solve(
        int(goal), int(built)
    )
    if proven and not answer.proven:
        raise InputError(
            f"no program was proven shortest within the limit of {PROVING_WORK:,} moves tried; "
            "proven=False gives the best that a quick search finds"
        )
    actions = answer.actions
    return None if actions is None else tuple(Instruction(*board.codec.decode(action)) for action in actions)


class Solver:
    """Finds shortest programs under one library, with so much `work` for each goal, and remembers recent answers."""

    def __init__(self, moves: Moves, work: int = PLAYING_WORK) -> None:
        self.moves, self.work = moves, work
        self._answers: dict[tuple[int, int], Solution] = {}
        self._parts: dict[tuple[int, int], Solution] = {}  # by region: scenes share their shapes

    def solve(self, goal: int, built: int = 0) -> Solution:
        """A program from `built` to `goal`."""
        if built & ~goal:
            return _IMPOSSIBLE
        if (goal, built) not in self._answers:
            if len(self._answers) > REMEMBERED:
                self._answers.clear()
                self._parts.clear()
            self._answers[goal, built] = self._rest_of_whole(goal, built) or self._solve(goal, built)
        return self._answers[goal, built]

    def _rest_of_whole(self, goal: int, built: int) -> Solution | None:
        """What is left of a large goal's program, if `built` is the start of it. This saves a search each round."""
        if not built or not self._is_large(goal):
            return None
        actions, proven = self.solve(goal)
        grids = list(itertools.accumulate(self.moves.stamps[action] for action in actions or ()))
        return Solution(actions[grids.index(built) + 1 :], proven) if actions and built in grids else None

    def _is_large(self, cells: int) -> bool:
        return cells.bit_count() > (MOST_ORDERED if self.moves.board.support else 4 * MOST_ORDERED)

    def _solve(self, goal: int, built: int) -> Solution:
        moves, missing = self.moves, goal ^ built
        actions = moves.supportable(missing, goal) if moves.board.support else moves.within(missing)
        fits = {action: moves.stamps[action] for action in cells_of(actions)}
        regions: list[int] = [missing] if moves.board.support else []  # no entry joins two, so each is solved alone
        for stamp in reversed(fits.values()):
            for region in regions:
                if stamp & region == stamp:
                    break
            else:
                regions = [r for r in regions if not r & stamp] + [sum(r for r in regions if r & stamp) | stamp]
        if sum(regions) != missing:
            return _IMPOSSIBLE
        program: tuple[int, ...] = ()
        proven = True
        for region in sorted(regions, key=self._leftmost):
            key = region, goal if moves.board.support else 0
            if (part := self._parts.get(key)) is None:
                part = self._parts[key] = self._cover(region, goal, {a: s for a, s in fits.items() if s & region})
            if part.actions is None:
                return part
            program, proven = program + part.actions, proven and part.proven
        return Solution(program, proven)

    def _leftmost(self, region: int) -> tuple[int, int]:
        sides = enumerate(region & left for left in self.moves.board.left_of)
        return next(((x, lowest_of(side)) for x, side in sides if side), (0, 0))

    def _cover(self, region: int, goal: int, fits: dict[int, int]) -> Solution:
        moves, board = self.moves, self.moves.board
        if board.excess(region):
            return _IMPOSSIBLE
        in_order = board.support and not self._is_large(region)
        hurried = self._is_large(region) and self.work == PLAYING_WORK  # a proof is unlikely, and play needs none
        answer = _Search(moves, region, goal, fits, in_order).best_first(self.work // (20 if hurried else 1))
        if answer and answer.actions and board.support and not in_order:
            answer = self._in_order(answer.actions, goal ^ region)
        if answer:
            return answer
        (program,) = short_programs(board, moves.library, [goal], goal ^ region)
        return _IMPOSSIBLE if program is None else Solution(tuple(board.codec.encode(*one) for one in program), False)

    def _in_order(self, actions: tuple[int, ...], built: int) -> Solution | None:
        """`actions` in an order that support allows, if there is one."""
        moves = self.moves
        steps = [(moves.placements[slot], cell, slot) for slot, cell in map(moves.codec.decode, actions)]
        laid, stuck = laying_order(steps, built)
        return None if stuck else Solution(tuple(moves.codec.encode(slot, cell) for _, cell, slot in laid))


_IMPOSSIBLE = Solution(None)


class _Search:
    """Searches for a cover of `region` by the actions `fits`; with `in_order`, by legal moves only."""

    def __init__(self, moves: Moves, region: int, goal: int, fits: dict[int, int], in_order: bool) -> None:
        self.moves, self.region, self.goal, self.fits, self.in_order = moves, region, goal, fits, in_order
        self.tiers: dict[int, int] = {}  # the cells, by the size of the largest entry that covers each
        self.at: dict[int, list[int]] = {}
        rest = region
        for action in sorted(fits, key=lambda action: -fits[action].bit_count()):
            self.at.setdefault(lowest_of(fits[action]), []).append(action)
            if stamp := fits[action] & rest:
                size = fits[action].bit_count()
                self.tiers[size] = self.tiers.get(size, 0) | stamp
                rest ^= stamp

    def bound(self, missing: int) -> int:
        """A cell costs at least one over the size of the largest entry that covers it."""
        return math.ceil(sum([(missing & cells).bit_count() / size for size, cells in self.tiers.items()]) - 1e-9)

    def options(self, missing: int) -> list[int]:
        if self.in_order:
            legal = self.moves.legal(self.goal ^ missing)
            return [action for action in self.fits if legal >> action & 1]
        # Order is free, and whatever covers the lowest missing cell is anchored there.
        return self.at.get(lowest_of(missing), [])

    def best_first(self, work: int) -> Solution | None:
        """A* over the cells still missing; None if it runs out of work."""
        fits = self.fits
        queue: list[tuple[int, int, int, tuple[int, ...]]] = [(0, 0, self.region, ())]
        fewest = {self.region: 0}
        while queue:
            _, _, missing, program = heapq.heappop(queue)
            if not missing:
                return Solution(program)
            if len(program) > fewest[missing]:
                continue
            options = self.options(missing)
            if (work := work - 1 - len(fits if self.in_order else options)) < 0:
                return None
            for action in options:
                left = missing ^ fits[action]
                if not fits[action] & ~missing and len(program) + 1 < fewest.get(left, math.inf):
                    fewest[left] = length = len(program) + 1
                    heapq.heappush(queue, (length + self.bound(left), left.bit_count(), left, (*program, action)))
        return _IMPOSSIBLE


@lru_cache(maxsize=32)
def solver_for(moves: Moves, work: int = PLAYING_WORK) -> Solver:
    return Solver(moves, work)
