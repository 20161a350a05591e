"""Where a library's entries can go on a board, as sets of actions."""

from __future__ import annotations

from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from architect_builder.game.blocks import Block
from architect_builder.game.board import Board, cells_of
from architect_builder.game.library import Library
from architect_builder.game.placements import placements


class Moves:
    """The stamp tables of one library on one board. Get one from `moves_for`.

    A placement is numbered as its action is, by `codec`. A set of actions is an int with one bit for each.

    Attributes:
        stamps: For each action, the bitboard it covers; 0 if its slot is empty or it leaves the grid.
        inside: The set of actions with a stamp.
        no_op: The action of a seat with nothing to do: slot 0 at the top-right cell.
        column: The set of actions at cell 0. Shift it left by a cell for the actions there.
    """

    def __init__(self, board: Board, library: Library) -> None:
        self.board, self.library, self.codec = board, library, board.codec
        self.cells = cells = board.cells
        self.size = len(library)
        self.actions = library.capacity * cells
        self.no_op = cells - 1
        self.placements = [placements(board, entry.blocks) for entry in library]
        self.stamps = [stamp for entry in self.placements for stamp in entry.stamps]
        self.stamps += [0] * (self.actions - len(self.stamps))
        self.inside = self._join([entry.inside for entry in self.placements])
        self.column = self._join([1] * library.capacity)
        self.layers = max(len(entry.rests) for entry in self.placements)
        self.grounded = [
            self._join(
                [entry.rests[layer][0] if layer < len(entry.rests) else entry.inside for entry in self.placements]
            )
            for layer in range(self.layers)
        ]
        self.stride = -(-self.actions // 64) * 64
        self._bytes = (cells + 7) // 8
        self._effects_by_byte: dict[int, int] = {}
        self._effects_by_stamp: dict[int, int] = {}
        self._latest = 0, 0, self._unaffected(0)
        self._room = 16_000_000 * 8 // (self.stride * (1 + self.layers))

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

    @cached_property
    def effects(self) -> list[int]:
        """For each built cell: the actions it blocks, then, `stride` bits apart, those it supports in each layer."""
        layers = [[(slot, entry.overlaps) for slot, entry in enumerate(self.placements)]]
        layers += [
            [(slot, entry.rests[layer][1]) for slot, entry in enumerate(self.placements) if layer < len(entry.rests)]
            for layer in range(self.layers)
        ]
        starts = [self.codec.encode(slot, 0) for slot in range(self.size)]
        return [
            sum(
                sum([anchors[cell] << starts[slot] for slot, anchors in layer]) << number * self.stride
                for number, layer in enumerate(layers)
            )
            for cell in range(self.cells)
        ]

    def effects_of(self, built: int) -> int:
        """The union of the `effects` of the cells in `built`."""
        known, total, key = self._effects_by_byte, 0, 0
        for byte in built.to_bytes(self._bytes, "little"):
            if byte:
                effect = known.get(key | byte)
                if effect is None:
                    effect = 0
                    for bit in cells_of(byte):
                        effect |= self.effects[(key >> 5) + bit]
                    if len(known) < self._room:
                        known[key | byte] = effect
                total |= effect
            key += 256
        return total

    def legal(self, built: int) -> int:
        """The set of actions that the rules accept on the grid `built`."""
        before, effects, legal = self._latest  # an episode mostly asks about the same grid again, or one stamp further
        if built == before:
            return legal
        if built & before != before:
            before = effects = 0
        added = self._effects_by_stamp.get(built ^ before)
        if added is None:
            added = self.effects_of(built ^ before)
            if len(self._effects_by_stamp) < self._room and built ^ before in self._stamp_set:
                self._effects_by_stamp[built ^ before] = added
        effects |= added
        self._latest = built, effects, (legal := self._unaffected(effects))
        return legal

    @cached_property
    def _stamp_set(self) -> frozenset[int]:
        return frozenset(self.stamps)

    def _unaffected(self, effects: int) -> int:
        legal = self.inside ^ (self.inside & effects)
        for grounded in self.grounded:
            effects >>= self.stride
            legal &= effects | grounded
        return legal

    def accepts(self, built: int, action: int) -> bool:
        if self.layers:
            return bool(self.legal(built) >> int(action) & 1)
        stamp = self.stamps[action]
        return stamp != 0 and not stamp & built

    def stamp(self, slot: int, cell: int) -> int:
        """The cells that an entry covers from `cell`; 0 if its slot is empty or it leaves the grid."""
        return self.stamps[self.codec.encode(slot, cell)]

    def fits(self, built: int, slot: int, cell: int) -> bool:
        return self.accepts(built, self.codec.encode(slot, cell))

    def lay(self, built: int, slot: int, cell: int, wanted: bool = True) -> int:
        """The grid with that entry laid there, if it is `wanted` and fits."""
        return self.after(built, self.codec.encode(slot, cell)) if wanted else built

    def after(self, built: int, action: int) -> int:
        """The grid after an action. One that is illegal places nothing."""
        return built | self.stamps[action] if self.accepts(built, action) else built

    def redraw(self, built: int, grid: int, wanted: bool) -> int:
        return grid if wanted else built

    def anchors(self, actions: int, slot: int) -> int:
        """The cells at which a set of actions has that slot."""
        return actions >> self.codec.encode(slot, 0) & (1 << self.cells) - 1

    def within(self, cells: int) -> int:
        """The set of actions that cover nothing outside `cells`, support aside."""
        return self.inside ^ (self.inside & self.effects_of(((1 << self.cells) - 1) ^ cells))

    def supportable(self, cells: int, goal: int) -> int:
        """Those of `within` that `goal` could hold up. It needs no `effects`, which support makes large."""
        return self._join([entry.within(cells, goal) for entry in self.placements])

    def blocks_at(self, slot: int, cell: int) -> tuple[Block, ...]:
        return self.library[slot].at(*self.board.xy(cell))

    def blocks(self, action: int) -> tuple[Block, ...]:
        return self.blocks_at(*self.codec.decode(action))


@lru_cache(maxsize=32)
def _moves_for(board: Board, library: Library, details: object) -> Moves:
    return Moves(board, library)


def moves_for(board: Board, library: Library) -> Moves:
    """The tables of `library` on `board`, shared by everything that asks for the same pair."""
    # Equal entries may differ in name and in the order of their blocks, and order matters for support.
    return _moves_for(board, library, tuple((entry.blocks, entry.name) for entry in library))
