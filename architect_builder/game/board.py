"""The grid, and sets of its cells as bitboards: bit `y * width + x` of an int."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from architect_builder.errors import check_int, check_switch
from architect_builder.game.blocks import Block
from architect_builder.game.codec import Codec
from architect_builder.game.limits import MAX_SIDE

_UINT8, _INT8 = np.dtype(np.uint8), np.dtype(np.int8)
_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def cells_of(bits: int) -> Iterator[int]:
    """The positions of the set bits, lowest first."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def lowest_of(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


def lowest_of_each(words: NDArray[np.uint64]) -> NDArray[np.intp]:
    """`lowest_of` for sets of shape (sets, 64-bit words)."""
    word = (words != 0).argmax(1)
    bits = words[np.arange(len(word)), word]
    return np.where(bits, word * 64 + np.bitwise_count(~bits & bits - 1), -1)


def unpack(bits: int, count: int) -> NDArray[np.int8]:
    """A new array of shape (count,) with a 1 for each set bit."""
    packed = np.frombuffer(bits.to_bytes(count + 7 >> 3, "little"), _UINT8)
    return np.unpackbits(packed, None, count, "little").view(_INT8)


def pack(array: Any) -> int:
    """The inverse of `unpack`: a bit for each item that is not zero."""
    return int.from_bytes(np.packbits(np.asarray(array) != 0, None, "little").tobytes(), "little")


def to_words(values: Iterable[int], count: int) -> NDArray[np.uint64]:
    """Sets of up to `count` bits as an array of shape (sets, 64-bit words), lowest word first."""
    words = -(-count // 64)
    return np.frombuffer(b"".join([value.to_bytes(8 * words, "little") for value in values]), "<u8").reshape(-1, words)


@dataclass(frozen=True)
class Board:
    """A grid with its origin at the bottom left. With `support`, each block must rest on something."""

    width: int = 9
    height: int = 9
    support: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "width", check_int("width", self.width, 1, MAX_SIDE))
        object.__setattr__(self, "height", check_int("height", self.height, 1, MAX_SIDE))
        object.__setattr__(self, "support", check_switch("support", self.support))

    @cached_property
    def cells(self) -> int:
        return self.width * self.height

    @cached_property
    def codec(self) -> Codec:
        """Between an action and its slot and cell."""
        return Codec(self.cells)

    @cached_property
    def dark(self) -> int:
        """The dark cells of a chequerboard. A block covers one of them and one light cell."""
        return sum(1 << cell for cell in range(self.cells) if sum(self.xy(cell)) % 2)

    @cached_property
    def left_of(self) -> tuple[int, ...]:
        """For each x up to `width`, the cells to its left."""
        column = sum(1 << self.cell(0, y) for y in range(self.height))
        return tuple(column * ((1 << x) - 1) for x in range(self.width + 1))

    @cached_property
    def _halvings(self) -> tuple[int, ...]:
        return tuple(self.width << power for power in range((self.height - 1).bit_length()))

    def columns(self, bits: int) -> int:
        """A bit for each column that has one of the cells."""
        for rows in self._halvings:
            bits |= bits >> rows
        return bits & (1 << self.width) - 1

    def shapes_in(self, bits: int) -> list[int]:
        """The parts of the cells that empty columns keep apart."""
        columns = self.columns(bits)
        edges = [self.left_of[x] for x in cells_of(columns & ~(columns << 1))]
        return [bits & (right ^ left) for left, right in itertools.pairwise([*edges, self.left_of[-1]])]

    def drawn(self, bits: int) -> int:
        """The cells moved to touch the left edge and the floor. Cells that look the same give the same."""
        return bits >> lowest_of(bits) // self.width * self.width + lowest_of(self.columns(bits))

    def mirrored(self, bits: int) -> int:
        """The cells turned half round, so that the first is the last."""
        size = self.cells + 7 >> 3
        return int.from_bytes(bits.to_bytes(size, "little").translate(_REVERSED), "big") >> 8 * size - self.cells

    def excess(self, bits: int) -> int:
        """How many more dark cells than light there are. Blocks can cover them only if it is 0."""
        return 2 * (bits & self.dark).bit_count() - bits.bit_count()

    def grown(self, width: int, height: int) -> Board:
        """This board, enlarged to at least that size."""
        return Board(max(width, self.width), max(height, self.height), self.support)

    def cell(self, x: int, y: int) -> int:
        return y * self.width + x

    def xy(self, cell: int) -> tuple[int, int]:
        return cell % self.width, cell // self.width

    def holds(self, blocks: Iterable[Block]) -> bool:
        return all(0 <= x < self.width and 0 <= y < self.height for block in blocks for x, y in block.cells)

    def bits(self, blocks: Iterable[Block]) -> int:
        """The bitboard of the cells that `blocks` cover."""
        width, bits = self.width, 0
        for x, y, vertical in blocks:
            bits |= (1 | 1 << (width if vertical else 1)) << (y * width + x)
        return bits

    def words(self, grids: Iterable[int]) -> NDArray[np.uint64]:
        """Bitboards as an array of shape (64-bit words, grids)."""
        return to_words(grids, self.cells).T.copy()

    def bits_from_json(self, cells: Any) -> int:
        """The bitboard of a stored list of cells."""
        return sum({1 << check_int("a cell", cell, 0, self.cells - 1) for cell in cells})

    def grid(self, bits: int) -> NDArray[np.int8]:
        """A bitboard as an array of shape (height, width), with row 0 at the bottom."""
        return unpack(bits, self.cells).reshape(self.height, self.width)

    def to_json(self) -> dict[str, Any]:
        return {"width": self.width, "height": self.height, "support": self.support}
