"""Where a library's entries can go on a board, as sets of actions."""

from functools import cached_property, lru_cache
from operator import index
from typing import Any

import numpy as np
from numpy.typing import NDArray

from architect_builder.game.blocks import Block, Entry
from architect_builder.game.board import Board, cells_of
from architect_builder.game.library import Library
from architect_builder.game.placements import Placements, placements


@lru_cache(maxsize=8)
def _frame(cells: int, capacity: int) -> tuple[int, list[tuple[int, int, int]]]:
    """The actions at cell 0; and, by a cell's number plus 1: the cells after it, its bit, and the actions up to it."""
    column = sum(1 << slot * cells for slot in range(capacity))
    return column, [(cells - count, 1 << count >> 1, (column << count) - column) for count in range(cells + 1)]


class Moves:
    """The stamp tables of one library on one board. Get one from `moves_for`.

    A placement is numbered as its action is, by `codec`. A set of actions is an int with one bit for each.

    Attributes:
        placements: Those of each entry.
        inside: The set of actions that stay on the grid.
        drawn: A grid for each slot, with its entry against the left edge and the floor.
        anchors_by_bits: The cells `bits << cell` are an entry just if `cell` is among the anchors of `bits`.
        no_op: The action of a seat with nothing to do: slot 0 at the top-right cell.
        column: The set of actions at cell 0. Shift it left by a cell for the actions there.
    """

    def __init__(self, board: Board, capacity: int, entries: tuple[Placements, ...]) -> None:
        self.board, self.capacity, self.placements, self.codec = board, capacity, entries, board.codec
        self.cells = cells = board.cells
        self.size, self.actions, self.no_op = len(entries), capacity * cells, cells - 1
        self.stride = -(-self.actions // 64) * 64
        self.column, self._reach = _frame(cells, capacity)
        inside = mirrored = drawn = 0
        self.anchors_by_bits = anchors = dict[int, int]()
        for entry in reversed(entries):
            anchors[entry.bits] = anchors.get(entry.bits, 0) | entry.inside
            inside, mirrored = inside << cells | entry.inside, mirrored << cells | entry.mirrored
            drawn = drawn << cells | entry.drawn
        self.inside, self.drawn, self._mirrored = inside, drawn, mirrored
        self.layers = max([len(entry.props) for entry in entries]) if board.support else 0
        self.grounded = [inside] * self.layers
        self._props = self._columns = 0
        for slot, entry in enumerate(entries) if self.layers else ():
            for layer, (grounded, props) in enumerate(entry.rests):
                self.grounded[layer] ^= (entry.inside ^ grounded) << slot * cells
                self._props |= props << (1 + layer) * self.stride + slot * cells
        for _ in range(self.layers):
            self._columns = (self._columns | self.column) << self.stride
        self._supports: dict[int, int] = {}
        self._effects_by_byte: dict[int, int] = {}
        self._effects_by_stamp: dict[int, int] = {}
        self._latest = 0, 0, self._unaffected(0)
        self._room = 16_000_000 * 8 // (self.stride * (1 + self.layers))

    def put(self, slot: int, entry: Placements) -> Moves:
        """As `Library.put`. It is quick, since the library and the tables are made only when they are asked for."""
        return Moves(self.board, self.capacity, (*self.placements[:slot], entry, *self.placements[slot + 1 :]))

    @cached_property
    def library(self) -> Library:
        return Library(capacity=self.capacity).add(*(Entry(entry.blocks) for entry in self.placements[2:]))

    @cached_property
    def stamps(self) -> list[int]:
        """For each action, the bitboard it covers; 0 if its slot is empty or it leaves the grid."""
        stamps = [stamp for entry in self.placements for stamp in entry.stamps]
        return stamps + [0] * (self.actions - len(stamps))

    def __reduce__(self) -> tuple[Any, ...]:
        return moves_for, (self.board, self.library)

    def __deepcopy__(self, memo: object) -> Moves:
        return self

    def _join(self, anchors: list[int]) -> int:
        return sum(bits << self.codec.encode(slot, 0) for slot, bits in enumerate(anchors))

    @cached_property
    def stamp_words(self) -> NDArray[np.uint64]:
        """`stamps` as an array of shape (64-bit words, actions)."""
        return self.board.words(self.stamps)

    @cached_property
    def sizes(self) -> NDArray[np.int16]:
        """How many cells each action covers. Shape (actions,)."""
        sizes: NDArray[np.int16] = np.bitwise_count(self.stamp_words).sum(0, dtype=np.int16)
        return sizes

    def _effects(self, built: int) -> int:
        """An entry is blocked where its mirror image, put on a built cell, lands; likewise for what holds it up."""
        total, left, mirrored, reach = 0, built, self._mirrored, self._reach
        while left:
            back, cell, landing = reach[left.bit_length()]
            left ^= cell
            total |= mirrored >> back & landing
        for above in cells_of(built << self.board.width & (1 << self.cells) - 1) if self.layers else ():
            if above not in self._supports:
                self._supports[above] = self._props >> self.no_op - above & (self._columns << above + 1) - self._columns
            total |= self._supports[above]
        return total

    def effects_of(self, built: int) -> int:
        """The actions that the cells `built` block and then, `stride` bits apart, those they support in each layer."""
        known, total = self._effects_by_byte, 0
        for at, byte in enumerate(built.to_bytes(self.cells + 7 >> 3, "little")):
            if byte:
                if (effect := known.get(at << 8 | byte)) is None:
                    effect = self._effects(byte << 8 * at)
                    if len(known) < self._room:
                        known[at << 8 | byte] = effect
                total |= effect
        return total

    def legal(self, built: int) -> int:
        """The set of actions that the rules accept on the grid `built`."""
        before, effects, legal = self._latest  # an episode mostly asks about the same grid again, or one stamp further
        if built == before:
            return legal
        if built & before != before:
            effects = self.effects_of(built)
        elif (added := self._effects_by_stamp.get(built ^ before)) is not None:
            effects |= added
        else:
            effects |= (added := self._effects(built ^ before))
            if len(self._effects_by_stamp) < self._room:
                self._effects_by_stamp[built ^ before] = added
        self._latest = built, effects, (legal := self._unaffected(effects))
        return legal

    def _unaffected(self, effects: int) -> int:
        legal = self.inside ^ (self.inside & effects)
        for grounded in self.grounded:
            effects >>= self.stride
            legal &= effects | grounded
        return legal

    def accepts(self, built: int, action: int) -> bool:
        return self.after(built, action) != built

    def stamp(self, slot: int, cell: int) -> int:
        """The cells that an entry covers from `cell`; 0 if its slot is empty or it leaves the grid."""
        if slot < self.size and (entry := self.placements[slot]).inside >> (cell := index(cell)) & 1:
            return entry.bits << cell
        return 0

    def fits(self, built: int, slot: int, cell: int) -> bool:
        return self.lay(built, slot, cell) != built

    def lay(self, built: int, slot: int, cell: int, wanted: bool = True) -> int:
        """The grid with that entry laid there, if it is `wanted` and fits."""
        stamp = self.stamp(slot, cell) if wanted else 0
        if stamp & built or (self.layers and not self.legal(built) >> index(self.codec.encode(slot, cell)) & 1):
            return built
        return built | stamp

    def after(self, built: int, action: int) -> int:
        """The grid after an action. One that is illegal places nothing."""
        return self.lay(built, *self.codec.decode(action))

    def redraw(self, built: int, grid: int, wanted: bool) -> int:
        return grid if wanted else built

    def anchors(self, actions: int, slot: int) -> int:
        """The cells at which a set of actions has that slot."""
        return actions >> self.codec.encode(slot, 0) & (1 << self.cells) - 1

    def within(self, cells: int) -> int:
        """The set of actions that cover nothing outside `cells`, support aside."""
        return self.inside ^ (self.inside & self.effects_of(((1 << self.cells) - 1) ^ cells))

    def supportable(self, cells: int, goal: int) -> int:
        """Those of `within` that `goal` could hold up. It needs no effects, which support makes large."""
        return self._join([entry.within(cells, goal) for entry in self.placements])

    def blocks_at(self, slot: int, cell: int) -> tuple[Block, ...]:
        return self.library[slot].at(*self.board.xy(cell))

    def blocks(self, action: int) -> tuple[Block, ...]:
        return self.blocks_at(*self.codec.decode(action))


@lru_cache(maxsize=32)
def _moves_for(board: Board, library: Library, details: object) -> Moves:
    moves = Moves(board, library.capacity, tuple(placements(board, entry.blocks) for entry in library))
    moves.library = library
    return moves


def moves_for(board: Board, library: Library) -> Moves:
    """The tables of `library` on `board`, shared by everything that asks for the same pair."""
    # Equal entries may differ in name and in the order of their blocks, and order matters for support.
    return _moves_for(board, library, tuple((entry.blocks, entry.name) for entry in library))
