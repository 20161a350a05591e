"""Shortest programs: smallest exact covers that can be laid legally."""

from __future__ import annotations

import heapq
import math
from functools import lru_cache

from architect_builder.abstraction.programs import Instruction, Program
from architect_builder.game import Board, Library, Moves, cells_of, moves_for
from architect_builder.game.board import lowest_of

REMEMBERED = 50_000


def shortest_program(board: Board, library: Library, goal: int, built: int = 0) -> Program | None:
    """A shortest program that turns the bitboard `built` into `goal`, or None if there is none."""
    actions = solver_for(moves_for(board, library)).solve(goal, built)
    return None if actions is None else tuple(Instruction(*divmod(action, board.cells)) for action in actions)


class Solver:
    """Finds shortest programs under one library, and remembers recent answers."""

    def __init__(self, moves: Moves) -> None:
        self.moves = moves
        board = moves.board
        self._dark = sum(1 << cell for cell in range(board.cells) if sum(board.xy(cell)) % 2)
        self._answers: dict[tuple[int, int], tuple[int, ...] | None] = {}

    def solve(self, goal: int, built: int = 0) -> tuple[int, ...] | None:
        """The actions of a shortest program from `built` to `goal`, or None."""
        if built & ~goal:
            return None
        if (goal, built) not in self._answers:
            if len(self._answers) > REMEMBERED:
                self._answers.clear()
            self._answers[goal, built] = self._solve(goal, built)
        return self._answers[goal, built]

    def _solve(self, goal: int, built: int) -> tuple[int, ...] | None:
        moves, missing = self.moves, goal ^ built
        fits = {action: moves.stamps[action] for action in cells_of(moves.within(missing))}
        regions: list[int] = [missing] if moves.board.support else []  # no entry joins two, so each is solved alone
        for stamp in fits.values():
            regions = [r for r in regions if not r & stamp] + [sum(r for r in regions if r & stamp) | stamp]
        if sum(regions) != missing:
            return None
        program: tuple[int, ...] = ()
        for region in sorted(regions, key=lambda region: min(map(moves.board.xy, cells_of(region)), default=(0, 0))):
            if (part := self._cover(region, goal, {a: stamp for a, stamp in fits.items() if stamp & region})) is None:
                return None
            program += part
        return program

    def _cover(self, region: int, goal: int, fits: dict[int, int]) -> tuple[int, ...] | None:
        """A* over the cells still missing.

        A cell costs at least one over the size of the largest entry that covers it.
        """
        if 2 * (region & self._dark).bit_count() != region.bit_count():  # a block covers one cell of each colour
            return None
        moves = self.moves
        tiers: dict[int, int] = {}
        at: dict[int, list[int]] = {}
        rest = region
        for action in sorted(fits, key=lambda action: -fits[action].bit_count()):
            at.setdefault(action % moves.cells, []).append(action)
            if stamp := fits[action] & rest:
                size = fits[action].bit_count()
                tiers[size] = tiers.get(size, 0) | stamp
                rest ^= stamp
        queue: list[tuple[int, int, int, tuple[int, ...]]] = [(0, 0, region, ())]
        fewest = {region: 0}
        while queue:
            _, _, missing, program = heapq.heappop(queue)
            if not missing:
                return program
            if len(program) > fewest[missing]:
                continue
            if moves.board.support:
                legal = moves.legal(goal ^ missing)
                options = [action for action in fits if legal >> action & 1]
            else:  # order is free, and whatever covers the lowest missing cell is anchored there
                options = at.get(lowest_of(missing), [])
            for action in options:
                left = missing ^ fits[action]
                if not fits[action] & ~missing and len(program) + 1 < fewest.get(left, math.inf):
                    fewest[left] = len(program) + 1
                    bound = math.ceil(sum((left & cells).bit_count() / size for size, cells in tiers.items()) - 1e-9)
                    heapq.heappush(queue, (len(program) + 1 + bound, left.bit_count(), left, (*program, action)))
        return None


@lru_cache(maxsize=32)
def solver_for(moves: Moves) -> Solver:
    return Solver(moves)
