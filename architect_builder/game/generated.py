"""Seeded shapes composed from hidden, recurring parts.

A piece is the tuple (columns, rows, width, height, source). The first two are its cells against the left edge and the
floor: as a bitboard that runs up each column, and as one of the board's. `source` is a block's direction, or else the
two pieces that it joins, each with its x and y. The series game draws pieces in every episode, so they are kept this
plain, and their blocks are listed only on demand.
"""

import random
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from architect_builder.game.blocks import Block, Entry
from architect_builder.game.board import cells_of, lowest_of
from architect_builder.game.scene import Shape

Piece = tuple[int, int, int, int, Any]
WIDTH = 4
PART_BOX = 3, 4
_TALL = 40  # the bits of a column: room for a piece to move a whole shape's height up or down


@lru_cache(maxsize=1024)
def _offsets(columns: int) -> tuple[int, ...]:
    return tuple(cells_of(columns))


@lru_cache(maxsize=1024)
def _rectangle(width: int, height: int) -> int:
    return sum((1 << height) - 1 << x * _TALL for x in range(width))


class Joiner:
    """Draws pieces by `seed`, for a board that is `stride` cells wide."""

    def __init__(self, seed: int, stride: int) -> None:
        self.draw: Callable[[], float] = random.Random(seed).random  # the one stream that every Python keeps the same
        self._stride = stride

    def parts(self, count: int) -> list[Piece]:
        """Distinct pieces of 2 or 3 blocks."""
        blocks = (1 | 1 << _TALL, 3, 2, 1, False), (3, 1 | 1 << self._stride, 1, 2, True)
        taken = set[int]()
        return [self.new(blocks, 3, PART_BOX, taken) for _ in range(count)]

    def new(self, pieces: Sequence[Piece], most: int, box: tuple[int, int], taken: set[int]) -> Piece:
        """A join of 2 to `most` of `pieces` that fits `box`. It is not yet in `taken`, unless hardly any is left."""
        draw, count, repeats = self.draw, len(pieces), 0
        while True:
            chosen = [pieces[int(draw() * count)] for _ in range(2 + int(draw() * (most - 1)))]
            whole: Piece | None = chosen[0]
            for piece in chosen[1:]:
                whole = whole and self._join(whole, piece, box)
            if whole and (whole[0] not in taken or (repeats := repeats + 1) > 100):
                taken.add(whole[0])
                return whole

    def _join(self, whole: Piece, piece: Piece, box: tuple[int, int]) -> Piece | None:
        """Put `piece` at a random place where it touches `whole` and both fit `box`; None if there is none."""
        (columns, rows, width, height, _), (own, own_rows, wide, high, _) = whole, piece
        left, down = box[0] - width, box[1] - height  # how far it may stick out that way
        cells, hits = columns << (left + 1) * _TALL + down + 1, 0  # with a margin, for the rim
        for offset in _offsets(own):
            hits |= cells >> offset
        rim = (hits << 1 | hits >> 1 | hits << _TALL | hits >> _TALL) & ~hits
        if not (places := rim >> _TALL + 1 & _rectangle(left + box[0] - wide + 1, down + box[1] - high + 1)):
            return None
        for _ in range(int(self.draw() * places.bit_count())):
            places &= places - 1
        x, y = divmod(lowest_of(places), _TALL)
        x, right = (x - left, 0) if x > left else (0, left - x)
        y, up = (y - down, 0) if y > down else (0, down - y)
        width, height, wide, high = width + right, height + up, wide + x, high + y
        return (
            columns << right * _TALL + up | own << x * _TALL + y,
            rows << up * self._stride + right | own_rows << y * self._stride + x,
            width if width > wide else wide,
            height if height > high else high,
            ((whole, right, up), (piece, x, y)),
        )


def _blocks_of(piece: Piece) -> list[Block]:
    if isinstance(source := piece[4], bool):
        return [Block(0, 0, source)]
    return [block.moved(x, y) for part, x, y in source for block in _blocks_of(part)]


def generate(
    seed: int, *, shapes: int, novel: int, parts: int, most_parts: int, height: int
) -> tuple[tuple[Shape, ...], tuple[Shape, ...], tuple[Entry, ...]]:
    """Shapes, further novel shapes, and the parts of 2 or 3 blocks that all of them are joined from.

    A shape is 2 to `most_parts` parts, laid one after another, and fits 4 x `height` cells.
    """
    joiner = Joiner(seed, WIDTH)
    hidden = joiner.parts(parts)
    taken = {part[0] for part in hidden}
    made = [tuple(_blocks_of(joiner.new(hidden, most_parts, (WIDTH, height), taken))) for _ in range(shapes + novel)]
    return (
        tuple(Shape(f"s{i}", blocks) for i, blocks in enumerate(made[:shapes])),
        tuple(Shape(f"n{i}", blocks) for i, blocks in enumerate(made[shapes:])),
        tuple(Entry(_blocks_of(part), f"part{i}") for i, part in enumerate(hidden)),
    )
