"""The array form of the series game's world, in which each of N episodes has a library of its own."""

import itertools
import operator
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from architect_builder.envs.grids import Array
from architect_builder.game import ROLES, Board, Game, Moves, Naming, Rules
from architect_builder.game.board import to_words
from architect_builder.game.naming import LONGEST
from architect_builder.game.placements import Laid, Placements, joined

Rows = NDArray[np.intp]
FIELDS = "bits", "inside", "mirrored", "drawn", "posts", "beams"  # of `Placements`, which are kept as arrays
BITS, INSIDE, MIRRORED, DRAWN, POSTS, BEAMS = range(len(FIELDS))


def moved(grids: Array, by: Array) -> Array:
    """`grids << by`, for bitboards whose first axis is of 64-bit words. Bits past the last word are lost."""
    result = grids << (by := by.astype(np.uint64))
    for words in range(1, len(grids)):  # NumPy's shifts by 64 or more give 0, and so do those that have wrapped round
        result[words:] |= grids[:-words] << by - 64 * words | grids[:-words] >> 64 * words - by
    return result


def lowered(grids: Array, by: Array) -> Array:
    """`grids >> by`, likewise."""
    result = grids >> (by := by.astype(np.uint64))
    for words in range(1, len(grids)):
        result[:-words] |= grids[words:] >> by - 64 * words | grids[words:] << 64 * words - by
    return result


def _cells_in(grids: Array) -> tuple[Rows, Rows, Rows]:
    """For grids of shape (words, n): the grid and the number of each cell, and where each grid's cells begin."""
    flags = np.unpackbits(grids.T.copy().view(np.uint8), bitorder="little").view(bool)
    owners = (found := flags.nonzero()[0]) // (64 * len(grids))
    begins = np.ones(len(owners), bool)
    begins[1:] = owners[1:] != owners[:-1]
    return owners, found - owners * (64 * len(grids)), begins.nonzero()[0]


def _has(sets: Array, slots: Array, rows: Array, cells: Array) -> Array:
    return sets[cells >> 6, slots, rows] >> (cells & 63).astype(np.uint64) & 1 == 1


class NamedGrids:
    """The libraries, the legal placements and the recent ones. It is both seats' `World`.

    Sets of cells have shape (64-bit words, slots or recent placements, N). The latest placement comes first.

    Attributes:
        size: The filled slots of each library.
        drawn: Each entry against the left edge and the floor.
        stamps: The cells of the recent placements.
        laid: How many of those there are.
    """

    def __init__(self, count: int, board: Board, capacity: int, rules: Rules) -> None:
        self.board, self.capacity, self.rules, self.worlds = board, capacity, rules, dict.fromkeys(ROLES, self)
        self._fields = FIELDS if board.support else FIELDS[:POSTS]
        self._table = np.zeros((len(self._fields), -(-board.cells // 64), capacity, count), np.uint64)
        self._entries = np.empty((count, capacity), object)
        self._blocked = np.zeros_like(self._table[BITS])
        self._legal = self._blocked.copy()
        self.stamps = np.zeros((len(self._legal), LONGEST, count), np.uint64)
        self._anchors, self._recent = np.zeros((LONGEST, count), np.intp), np.empty((LONGEST, count), object)
        self.size, self.laid, self._latest = np.zeros((3, count), np.intp)  # `_recent` is a ring, which ends there
        self._games: dict[int, Game] = {}  # made on demand, by episode
        self._rows = np.arange(count)

    @property
    def drawn(self) -> Array:
        return self._table[DRAWN]

    def _tabled(self, entries: Sequence[Placements]) -> Array:
        """Shape (fields, words, entries)."""
        values = itertools.chain.from_iterable(map(operator.attrgetter(*self._fields), entries))
        return to_words(values, self.board.cells).reshape(len(entries), len(self._fields), -1).transpose(1, 2, 0)

    def start(self, rows: Rows, game: Game) -> None:
        entries = game.architect.placements
        table = np.zeros((*self._table.shape[:-1], 1), np.uint64)
        table[:, :, : len(entries), 0] = self._tabled(entries)
        self._table[..., rows], self._entries[rows, : len(entries)], self.size[rows] = table, entries, len(entries)
        self._games.update(dict.fromkeys(rows.tolist(), game))
        self.remember(rows, ())

    def remember(self, rows: Rows, recent: Sequence[Laid]) -> None:
        self.stamps[..., rows], self.laid[rows] = 0, len(recent)
        for age, (entry, cell) in enumerate(reversed(recent)):
            self.stamps[:, age, rows] = self.board.words([entry.bits << cell])
            self._anchors[age, rows], self._recent[self._latest[rows] - age, rows] = cell, entry

    def recent_of(self, row: int) -> tuple[Laid, ...]:
        return self._last(np.array([row]), self.laid[[row]])[0]

    def _last(self, rows: Rows, counts: Array) -> list[tuple[Laid, ...]]:
        """So many of each one's recent placements, the latest last."""
        owners, ends = np.repeat(rows, counts), np.cumsum(counts)
        ages = np.repeat(ends, counts) - 1 - np.arange(len(owners))
        entries, cells = self._recent[self._latest[owners] - ages, owners], self._anchors[ages, owners]
        laid = tuple(zip(entries.tolist(), cells.tolist(), strict=True))
        return [laid[start:end] for start, end in itertools.pairwise([0, *ends.tolist()])]

    def game_of(self, row: int) -> Game:
        if row not in self._games:
            moves = Moves(self.board, self.capacity, tuple(self._entries[row, : self.size[row]]))
            self._games[row] = Game(self.rules, moves, moves)
        return self._games[row]

    def _blocked_by(self, cells: Array, mirrored: Array) -> tuple[Rows, Array]:
        """As in `Moves`: the grids that have any `cells`, and the anchors at which their entries would cover one."""
        owners, at, starts = _cells_in(cells)
        landing = lowered(mirrored.take(owners, -1), self.board.cells - 1 - at)
        return owners[starts], np.bitwise_or.reduceat(landing, starts, -1) if len(starts) else landing

    def clear(self, rows: Rows) -> None:
        """These episodes have an empty grid now."""
        self._blocked[..., rows] = 0

    def redrawn(self, built: Array) -> None:
        rows, blocked = self._blocked_by(built, self._table[MIRRORED])
        self._blocked[:] = 0
        self._blocked[..., rows] = blocked

    def settle(self, built: Array) -> None:
        """Work out the legal placements, after any change to the grids or the libraries."""
        self._legal = legal = self._table[INSIDE] & ~self._blocked
        if self.board.support:
            width, words = self.board.width, len(built)
            ground = moved(built, np.array([width]))
            ground[0] |= (1 << width) - 1
            either = ground | lowered(ground, np.array([1]))
            for props, holds in ((self._table[POSTS], ground), (self._table[BEAMS], either)):
                owners, at, starts = _cells_in(props.reshape(words, -1))
                if len(starts):
                    held = np.bitwise_and.reduceat(lowered(holds.take(owners % len(self._rows), 1), at), starts, 1)
                    legal.reshape(words, -1)[:, owners[starts]] &= held

    def fits(self, built: Array, slot: Array, cell: Array) -> Array:
        return _has(self._legal, np.minimum(slot, self.capacity - 1), self._rows, cell) & (slot < self.capacity)

    def lay(self, built: Array, slot: Array, cell: Array, wanted: Array) -> Array:
        placed = self.fits(built, slot, cell) & wanted
        slot = slot * placed
        stamps = moved(self._table[BITS][:, slot, self._rows], cell) * placed
        anywhere = stamps.copy()
        anywhere[0] |= ~placed  # so that every grid has a cell, and the result needs no scattering
        self._blocked |= self._blocked_by(anywhere, self._table[MIRRORED])[1] * placed
        first = placed > built.any(0)  # of its scene
        self._latest = latest = (self._latest + placed) % LONGEST
        ring = latest[placed], self._rows[placed]
        self._recent[ring] = self._entries[ring[1], slot[placed]]
        for kept, new in ((self.stamps, stamps), (self._anchors, cell)):
            kept[..., 1:, :] = np.where(placed, kept[..., :-1, :], kept[..., 1:, :])
            kept[..., 0, :] = np.where(placed, new, kept[..., 0, :])
        self.stamps[:, 1:] *= ~first
        self.laid = np.minimum(self.laid * ~first + placed, LONGEST)
        return built | stamps

    def repeated(self) -> Array:
        """The set of lengths whose placements would be an entry again."""
        cells, anchors = self.stamps.copy(), self._anchors.copy()
        for age in range(1, LONGEST):
            cells[:, age] |= cells[:, age - 1]
            np.minimum(anchors[age], anchors[age - 1], out=anchors[age])
        bits = lowered(cells[:, 1:], anchors[1:])
        bits[0] *= np.arange(1, LONGEST)[:, None] < self.laid
        first_words = self._table[BITS, 0, 2:] | 1  # so that an empty slot is like no length, not even a missing one
        pairs, rows = np.divmod((bits[0, :, None] == first_words).ravel().nonzero()[0], len(self._rows))
        lengths, slots = np.divmod(pairs, max(1, self.capacity - 2))
        same = (bits[:, lengths, rows] == self._table[BITS][:, slots + 2, rows]).all(0)
        same &= _has(self._table[INSIDE], slots + 2, rows, anchors[lengths + 1, rows])
        return np.bincount(rows[same], 1 << lengths[same], len(self._rows)).astype(np.intp)

    def name(self, rows: Rows, naming: Naming, built: Array) -> None:
        """Carry out legal namings, one for each of these episodes."""
        entries = [joined(self.board, parts) for parts in self._last(rows, naming.last)]
        self._table[:, :, naming.slot, rows] = table = self._tabled(entries)
        self._entries[rows, naming.slot] = entries
        self.size[rows] = np.maximum(self.size[rows], naming.slot + 1)
        begun, blocked = self._blocked_by(built[:, rows], table[MIRRORED])
        self._blocked[:, naming.slot, rows] = 0
        self._blocked[:, naming.slot[begun], rows[begun]] = blocked
        for row in rows.tolist() if self._games else ():
            self._games.pop(row, None)

    def placements(self, acts: Array, pointers: Array | None) -> tuple[NDArray[np.uint8], Array]:
        """Masks of shape (N, capacity * cells), and whether each has any placement."""
        legal = self._legal * acts
        if pointers is not None:
            one = np.zeros((len(legal), 1, 1), np.uint64)
            one[0] = 1
            legal &= moved(one, pointers[None])
        packed = legal.transpose(2, 1, 0).copy().view(np.uint8)
        masks = np.unpackbits(packed, 2, self.board.cells, "little").reshape(len(acts), -1)
        return masks, np.bitwise_or.reduce(legal.reshape(-1, len(acts))) != 0
