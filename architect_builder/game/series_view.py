"""What one seat may know of a series, and its array form."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from architect_builder.game.board import Board, cells_of, pack
from architect_builder.game.moves import Moves
from architect_builder.game.naming import LENGTHS, LONGEST, NAMINGS, naming_actions, open_lengths, open_slots
from architect_builder.game.observation import MOST_SHOWN, Layout
from architect_builder.game.placements import Laid
from architect_builder.game.rules import ARCHITECT
from architect_builder.game.view import View


def nameable(moves: Moves, recent: tuple[Laid, ...], namings: int) -> int:
    """The set of lengths that may be named."""
    if len(recent) < 2:
        return 0
    anchors, cells, anchor, repeated, length = moves.anchors_by_bits, 0, moves.cells, 0, 1
    for entry, cell in reversed(recent):
        cells |= entry.bits << cell
        if cell < anchor:
            anchor = cell
        if cells >> anchor in anchors and anchors[cells >> anchor] >> anchor & 1:
            repeated |= length
        length <<= 1
    return open_lengths(len(recent), repeated >> 1, namings)


@cache
def _in_each(slots: int) -> int:
    return sum(1 << slot * LENGTHS for slot in range(slots))


@dataclass(slots=True, unsafe_hash=True)
class SeriesView(View):
    """A `View` of the scene in progress, whose `scene` is a silhouette.

    Attributes:
        recent: The placements that can be named, the latest last.
        namings: The legal namings of this scene so far.
        scenes: Scenes left, with the one in progress.
    """

    recent: tuple[Laid, ...] = ()
    namings: int = 0
    scenes: int = 0

    @property
    def stamps(self) -> list[int]:
        """The cells of each of `recent`, the latest first."""
        return [entry.bits << cell for entry, cell in reversed(self.recent)]

    def legal(self) -> int:
        legal, moves = View.legal(self), self.moves
        if self.role == ARCHITECT and self.active and (lengths := nameable(moves, self.recent, self.namings)):
            namings = lengths * _in_each(open_slots(moves.size, moves.capacity))
            return namings << moves.actions | (0 if namings and legal == 1 << moves.no_op else legal)
        return legal

    def to_json(self) -> dict[str, Any]:
        """`goal` and each of `recent`, the latest first, are lists of cells."""
        return {
            **View.to_json(self),
            "goal": None if self.scene is None else list(cells_of(self.scene.goal)),
            "recent": [list(cells_of(stamp)) for stamp in self.stamps],
            "namings": NAMINGS - self.namings,
            "scenes": self.scenes,
        }

    def to_text(self) -> str:
        """Below the grids, each slot's entry, and the recent placements by number, from 1 for the latest."""
        board = self.moves.board
        panels = {f"{slot}:": {"#": entry.drawn} for slot, entry in enumerate(self.moves.placements)}
        if self.recent:
            panels["last:"] = {str(number): stamp for number, stamp in enumerate(self.stamps, 1)}
        columns = [[title, *_rows(board, marks)] for title, marks in panels.items()]
        rows = (
            "   ".join((column[y] if y < len(column) else "").ljust(max(map(len, column))) for column in columns)
            for y in range(max(map(len, columns)))
        )
        status = f"{View.to_text(self)}, namings left: {NAMINGS - self.namings}, scenes left: {self.scenes}"
        return "\n".join([status, *(row.rstrip() for row in rows)])


def _rows(board: Board, marks: dict[str, int]) -> list[str]:
    cells = {board.xy(cell): mark for mark, bits in marks.items() for cell in cells_of(bits)}
    xs, ys = zip(*cells or [(0, 0)], strict=True)
    across = range(min(xs), max(xs) + 1)
    return [" ".join(cells.get((x, y), ".") for x in across) for y in range(max(ys), min(ys) - 1, -1)]


class SeriesLayout(Layout):
    """An observation of the series game. It begins as a `Layout` does.

    Then come `namings` and `scenes` (the numbers left, up to 127); `entries` (a grid for each slot, with its entry
    against the left edge and the floor); and `recent` (a grid for each of the last 8 placements, the latest first).
    """

    def __init__(self, board: Board, capacity: int) -> None:
        super().__init__(board, capacity)
        self.placements, self.actions = self.actions, self.actions + naming_actions(capacity)
        self.entries_at = self.rounds_at + 3
        self.recent_at = self.entries_at + self.placements
        self.size, self.counts = self.recent_at + LONGEST * self.cells, slice(self.rounds_at, self.entries_at)

    def planes(self, observation: Any) -> dict[str, Any]:
        """Those of a `Layout`; `namings` and `scenes` (...); `entries` (..., capacity, height, width); and `recent`
        (..., 8, height, width).
        """
        copies, grid = observation.shape[:-1], (self.board.height, self.board.width)
        return {
            **super().planes(observation),
            "namings": observation[..., self.rounds_at + 1],
            "scenes": observation[..., self.rounds_at + 2],
            "entries": observation[..., self.entries_at : self.recent_at].reshape(*copies, self.capacity, *grid),
            "recent": observation[..., self.recent_at :].reshape(*copies, LONGEST, *grid),
        }

    def encode(self, view: Any, then: int = 0, count: int = 0) -> NDArray[np.int8]:
        cells, recent = self.cells, 0
        for entry, cell in view.recent:
            recent = recent << cells | entry.bits << cell
        rest = ((then << LONGEST * cells | recent) << self.placements | view.moves.drawn) << 2
        observation = Layout.encode(self, view, rest, self.size - self.rounds_at - 1 + count)
        observation[self.rounds_at + 1] = NAMINGS - view.namings
        observation[self.rounds_at + 2] = view.scenes if view.scenes < MOST_SHOWN else MOST_SHOWN
        return observation

    def decode_series(self, observation: Any) -> tuple[list[int], list[int]]:
        """The bitboards of the filled slots and of the recent placements, as `planes` orders them."""
        bits, grid = pack(observation[self.entries_at :]), (1 << self.cells) - 1
        grids = [bits >> at * self.cells & grid for at in range(self.capacity + LONGEST)]
        return [entry for entry in grids[: self.capacity] if entry], [one for one in grids[self.capacity :] if one]
