"""Where one entry can go on a board: the one place that knows edges and support."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any

from architect_builder.game.blocks import Block
from architect_builder.game.board import Board, cells_of, lowest_of

Laid = tuple["Placements", int]
"""An entry, and the cell of its anchor."""


class Placements:
    """An entry at every anchor. Sets of anchors are bitboards. Get one from `placements` or `joined`.

    Args:
        board: The board.
        cells: The entry anywhere on the board; 0 if it fits nowhere.
        posts: The lowest cells of those of its vertical blocks that need holding up from outside it.
        beams: The left cells of such horizontal blocks.
        parts: What it was joined from.

    Attributes:
        inside: The anchors that keep it on the grid.
        bits: The cells that it covers, shifted down to the anchor, as `posts` and `beams` are.
        drawn: Those cells against the left edge and the floor.
        props: For each block that needs holding up, how many cells after the anchor its lowest cells come.
    """

    def __init__(self, board: Board, cells: int, posts: int = 0, beams: int = 0, parts: Sequence[Laid] = ()) -> None:
        width, anchor = board.width, lowest_of(cells) if cells else 0
        self.board, self._parts = board, parts
        self.bits, self.posts, self.beams = cells >> anchor, posts >> anchor, beams >> anchor
        self.drawn = self.inside = 0
        if cells:
            columns = board.columns(cells)
            left = lowest_of(columns)
            self.drawn = self.bits << (x := anchor % width - left)
            room = board.left_of[width + 1 - columns.bit_length() + left]
            self.inside = room >> (self.drawn.bit_length() - 1) // width * width << x
        self.mirrored = board.mirrored(self.bits)
        self.props: Sequence[tuple[int, ...]] = ()
        if posts or beams:
            self.props = [(at,) for at in cells_of(self.posts)] + [(at, at + 1) for at in cells_of(self.beams)]

    def __reduce__(self) -> tuple[Any, ...]:
        return placements, (self.board, self.blocks)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Placements) and (self.board, self.blocks) == (other.board, other.blocks)

    def __hash__(self) -> int:
        return hash(self.drawn)

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        """In the order that they are laid, with the anchor at (0, 0)."""
        left, bottom = self.board.xy(min(cell for _, cell in self._parts))
        at = [(part, self.board.xy(cell)) for part, cell in self._parts]
        return tuple(block.moved(x - left, y - bottom) for part, (x, y) in at for block in part.blocks)

    @cached_property
    def offsets(self) -> list[int]:
        """How many cells after the anchor each of its cells comes."""
        return list(cells_of(self.bits))

    @cached_property
    def stamps(self) -> tuple[int, ...]:
        """The cells covered from each anchor; 0 where the entry leaves the grid."""
        return tuple(self.bits << cell if self.inside >> cell & 1 else 0 for cell in range(self.board.cells))

    @cached_property
    def rests(self) -> list[tuple[int, int]]:
        """For each of `props`: the anchors that put the block on the floor, and its lowest cells, mirrored."""
        return [(self._held(props, 0), self.board.mirrored(sum(1 << at for at in props))) for props in self.props]

    def _held(self, props: tuple[int, ...], built: int) -> int:
        width = self.board.width
        ground = built << width | (1 << width) - 1  # with the floor as a row of its own
        return (ground >> props[0] | ground >> props[-1]) & self.inside

    def supported(self, built: int) -> int:
        """The anchors at which the floor or the cells `built` hold it up."""
        anchors = self.inside
        for props in self.props:
            anchors &= self._held(props, built)
        return anchors

    def within(self, cells: int, goal: int) -> int:
        """The anchors at which it covers only `cells`, and something of `goal` could hold it up."""
        anchors = self.inside
        for offset in self.offsets:
            if not (anchors := anchors & cells >> offset):
                return 0
        return anchors and anchors & self.supported(goal)


def joined(board: Board, parts: Sequence[Laid]) -> Placements:
    """The entry that `parts` make when they are laid in this order."""
    cells, posts, beams, support = 0, 0, 0, board.support
    for part, cell in parts:
        if support:
            held = cells << board.width
            posts, beams = posts | part.posts << cell & ~held, beams | part.beams << cell & ~(held | held >> 1)
        cells |= part.bits << cell
    return Placements(board, cells, posts, beams, parts)


@lru_cache(maxsize=2048)
def placements(board: Board, blocks: tuple[Block, ...]) -> Placements:
    """Those of an entry's `blocks`."""
    left = min(block.x for block in blocks)
    if not board.holds(shown := [block.moved(-left, 0) for block in blocks]):
        found = Placements(board, 0)
    elif len(blocks) > 1:
        found = joined(board, [(placements(board, (Block(0, 0, v),)), board.cell(x, y)) for x, y, v in shown])
    else:
        upright = blocks[0].vertical
        found = Placements(board, board.bits(shown), board.support and upright, board.support and not upright)
    found.blocks = blocks
    return found


def laying_order[T](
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
        if block.y and laid.isdisjoint((x, block.y - 1) for x, _ in block.cells):
            return block
        laid.update(block.cells)
    return None
