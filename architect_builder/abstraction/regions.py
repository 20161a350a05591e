"""Covers of small sets of cells, quick enough to be asked for under many libraries at each move.

An entry is known here only by its cells, against the left edge and the floor, as a series' observation shows it.
"""

from collections.abc import Iterable
from functools import lru_cache

from architect_builder.game import HORIZONTAL, VERTICAL, Board, cells_of
from architect_builder.game.placements import Placements, placements
from architect_builder.game.tiling import tiling_of

MOST_EXACT = 24  # cells
Stamps = tuple[int, ...]
"""The cells of each placement."""

outline_of = lru_cache(maxsize=8192)(Placements)
"""The placements of a board and some cells, support aside."""


class Region:
    """Some `cells` to cover. A small region's covers are shortest. A large or supported one's are greedy.

    Attributes:
        tiling: The anchors of the horizontal and of the vertical blocks that a greedy cover never splits, so that it
            can always be finished and laid. None for exact covers.
    """

    def __init__(self, board: Board, cells: int, tiling: tuple[int, int] | None) -> None:
        self.board, self.cells, self.tiling = board, cells, tiling
        self._stamps: dict[int, list[int]] = {}
        self._covers: dict[frozenset[int], Stamps | None] = {}
        self._parts: dict[int, Region] = {cells: self}
        across, up = tiling or (
            placements(board, block.blocks).within(cells, cells) for block in (HORIZONTAL, VERTICAL)
        )
        self._blocks = [3 << at for at in cells_of(across)] + [(1 | 1 << board.width) << at for at in cells_of(up)]

    def part(self, cells: int) -> Region:
        """The region of those of its cells."""
        if (cells := cells & self.cells) not in self._parts:
            tiling = self.tiling and (self.tiling[0] & cells, self.tiling[1] & cells)
            self._parts[cells] = Region(self.board, cells, tiling)
        return self._parts[cells]

    def keeps_blocks_whole(self, cells: int) -> bool:
        across, up = (anchors & cells for anchors in self.tiling or (0, 0))
        return self.tiling is None or across | across << 1 | up | up << self.board.width == cells

    def stamps(self, entry: int) -> list[int]:
        """Where that entry lies within it."""
        if entry not in self._stamps:
            outline = outline_of(self.board, entry)
            stamps = (outline.bits << cell for cell in cells_of(outline.within(self.cells, 0)))
            self._stamps[entry] = [stamp for stamp in stamps if self.keeps_blocks_whole(stamp)]
        return self._stamps[entry]

    def cover(self, entries: Iterable[int]) -> Stamps | None:
        """By these entries and single blocks; None if there is none."""
        known = self._stamps
        usable = frozenset([entry for entry in entries if (known[entry] if entry in known else self.stamps(entry))])
        if usable not in self._covers:
            stamps = [stamp for entry in sorted(usable, key=lambda e: (-e.bit_count(), e)) for stamp in known[entry]]
            self._covers[usable] = (self._exact if self.tiling is None else self._greedy)(stamps + self._blocks)
        return self._covers[usable]

    def length(self, entries: Iterable[int]) -> int:
        """That of `cover`, or else more than any cover's."""
        return self.cells.bit_count() if (cover := self.cover(entries)) is None else len(cover)

    def _greedy(self, stamps: list[int]) -> Stamps | None:
        left, cover = self.cells, []
        for stamp in stamps:
            if stamp & left == stamp:
                left ^= stamp
                cover.append(stamp)
        return None if left else tuple(cover)

    def _exact(self, stamps: list[int]) -> Stamps | None:
        """Breadth first. Whatever covers the lowest missing cell is anchored there."""
        anchored: dict[int, list[int]] = {}
        for stamp in stamps:
            anchored.setdefault(stamp & -stamp, []).append(stamp)
        covers: dict[int, Stamps] = {self.cells: ()}
        queue = [self.cells]
        for left in queue:
            for stamp in anchored.get(left & -left, ()):
                if stamp & left == stamp and left ^ stamp not in covers:
                    covers[left ^ stamp] = (*covers[left], stamp)
                    queue.append(left ^ stamp)
            if 0 in covers:
                break
        return covers.get(0)


class Regions(dict[int, Region]):
    """The region of any cells on one board. Each remembers its covers, so keep these for one series only."""

    def __init__(self, board: Board) -> None:
        self.board = board

    def __missing__(self, cells: int) -> Region:
        board, tiling = self.board, None
        if board.support or cells.bit_count() > MOST_EXACT:
            blocks = tiling_of(board, cells, cells).blocks or ()
            across, up = (sum(1 << board.cell(x, y) for x, y, way in blocks if way == up) for up in (False, True))
            tiling = across, up
        return self.setdefault(cells, Region(board, cells, tiling))
