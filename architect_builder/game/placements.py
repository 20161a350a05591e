"""Where one entry can go on a board: the one place that knows edges and support."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import TypeVar

from architect_builder.game.blocks import Block
from architect_builder.game.board import Board

T = TypeVar("T")


def _below(block: Block) -> list[tuple[int, int]]:
    return [(x, y - 1) for x, y in block.cells if y == block.y]


class Placements:
    """An entry's `blocks` at every anchor. Sets of anchors are bitboards. Get one from `placements`.

    Attributes:
        inside: The anchors that keep it on the grid.
        offsets: How many cells after the anchor each of its cells comes.
        bits: The cells that it covers, shifted down to the anchor.
    """

    def __init__(self, board: Board, blocks: tuple[Block, ...]) -> None:
        self.board = board
        cells = [cell for block in blocks for cell in block.cells]
        xs, top = [x for x, _ in cells], max(y for _, y in cells)
        row = sum(1 << x for x in range(-min(xs), board.width - max(xs)))
        self.inside = sum(row << board.cell(0, y) for y in range(board.height - top))
        self.offsets = [board.cell(x, y) for x, y in cells] if self.inside else []
        self.bits = sum(1 << offset for offset in self.offsets)
        # For each block that the entry does not hold up itself, the offsets of the cells that would.
        self._props: list[list[int]] = []
        laid = set[tuple[int, int]]()
        for block in blocks if board.support and self.inside else ():
            if laid.isdisjoint(below := _below(block)):
                self._props.append([board.cell(x, y) for x, y in below])
            laid.update(block.cells)

    def _reaching(self, offsets: list[int]) -> tuple[int, ...]:
        """For each cell, the anchors from which one of `offsets` lands on it."""
        cells = self.board.cells  # offsets lie at most a row below the anchor, and none in `inside` wraps round an edge
        pattern = sum(1 << cells - offset for offset in offsets)
        return tuple((pattern << cell) >> cells & self.inside for cell in range(cells))

    @cached_property
    def stamps(self) -> tuple[int, ...]:
        """The cells covered from each anchor; 0 where the entry leaves the grid."""
        return tuple(self.bits << cell if self.inside >> cell & 1 else 0 for cell in range(self.board.cells))

    @cached_property
    def overlaps(self) -> tuple[int, ...]:
        """For each cell, the anchors at which the entry covers it."""
        return self._reaching(self.offsets)

    @cached_property
    def rests(self) -> list[tuple[int, tuple[int, ...]]]:
        """For each block that needs holding up: the anchors that put it on the floor and, for each cell, on that."""
        return [(self._held(props, 0), self._reaching(props)) for props in self._props]

    def _held(self, props: list[int], built: int) -> int:
        width = self.board.width
        ground = built << width | (1 << width) - 1  # with the floor as a row of its own
        return (ground >> props[0] + width | ground >> props[-1] + width) & self.inside

    def supported(self, built: int) -> int:
        """The anchors at which the floor or the cells `built` hold it up."""
        anchors = self.inside
        for props in self._props:
            anchors &= self._held(props, built)
        return anchors

    def within(self, cells: int, goal: int) -> int:
        """The anchors at which it covers only `cells`, and something of `goal` could hold it up."""
        anchors = self.inside
        for offset in self.offsets:
            if not (anchors := anchors & cells >> offset):
                return 0
        return anchors and anchors & self.supported(goal)


placements = lru_cache(maxsize=2048)(Placements)


def laying_order(
    steps: Iterable[tuple[Placements, int, T]], built: int
) -> tuple[list[tuple[Placements, int, T]], list[tuple[Placements, int, T]]]:
    """Entries with their anchors and any label: those that can be laid on `built`, in order, and those that cannot."""
    laid, waiting = list[tuple[Placements, int, T]](), list(steps)
    while True:
        tried, waiting = waiting, []
        for place, cell, label in tried:
            held = place.supported(built) >> cell & 1
            (laid if held else waiting).append((place, cell, label))
            built |= held * place.bits << cell
        if len(waiting) == len(tried):
            return laid, waiting


def first_unsupported(blocks: tuple[Block, ...]) -> Block | None:
    """The first of `blocks` that rests on neither the floor nor an earlier one."""
    laid = set[tuple[int, int]]()
    for block in blocks:
        if block.y and laid.isdisjoint(_below(block)):
            return block
        laid.update(block.cells)
    return None
