"""Single blocks that cover some cells exactly. A block matches a dark cell with a light neighbour."""

from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from architect_builder.game.blocks import HORIZONTAL, VERTICAL, Block
from architect_builder.game.board import Board, unpack
from architect_builder.game.placements import placements

_BARRED = 1e6


class Tiling:
    """The ways to lay the bitboard `cells` in single blocks, where the cells of `goal` may hold them up.

    Attributes:
        blocks: One way, lowest first, or None if there is none. It leans as little as it can on other cells, and
            otherwise prefers horizontal blocks.
    """

    def __init__(self, board: Board, cells: int, goal: int) -> None:
        from scipy.optimize import linear_sum_assignment

        self._board = board
        self.blocks: tuple[Block, ...] | None = None
        if board.excess(cells):
            return
        self._dark, light = (np.flatnonzero(unpack(cells & hue, board.cells)) for hue in (board.dark, ~board.dark))
        low, gap = np.minimum(self._dark[:, None], light), abs(self._dark[:, None] - light)
        costs = np.full(gap.shape, _BARRED)
        for vertical, entry in enumerate((HORIZONTAL, VERTICAL)):
            block = placements(board, entry.blocks)
            adjacent = gap == (board.width if vertical else 1)
            unaided = block.within(cells, cells) >> board.width << board.width  # nor by the floor
            for anchors, weight in ((block.within(cells, goal), 10), (unaided, 1)):
                costs[adjacent & (unpack(anchors, board.cells)[low] > 0)] = weight * (1 + vertical)
        pairs = linear_sum_assignment(costs)
        if costs[pairs].sum() < _BARRED:
            self._light, self._possible = light[pairs[1]], costs[:, pairs[1]] < _BARRED
            laid = sorted(zip(low[pairs].tolist(), gap[pairs].tolist(), strict=True))
            self.blocks = tuple(Block(*board.xy(cell), step == board.width) for cell, step in laid)

    @cached_property
    def charges(self) -> NDArray[np.int64]:
        """Two tests of a set of the cells, which it passes if its charges add up to 0. Shape (2, cells of the board).

        Any set that leaves the rest tileable passes the first: it has as many dark cells as light in each group of
        blocks that can trade cells (Dulmage and Mendelsohn, 1958). Only unions of `blocks` pass the second.
        """
        from scipy.sparse.csgraph import connected_components

        charges = np.zeros((2, self._board.cells), np.int64)
        if self.blocks:
            own = np.random.default_rng(0).integers(2**50, size=len(self._dark))
            charges[:, self._dark] = own[connected_components(self._possible, connection="strong")[1]], own
            charges[:, self._light] = -charges[:, self._dark]
        return charges


tiling_of = lru_cache(maxsize=512)(Tiling)
