"""Seeded shapes composed from hidden, recurring parts."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence

from architect_builder.game.blocks import HORIZONTAL, VERTICAL, Entry
from architect_builder.game.scene import Shape

WIDTH = 4


def generate(
    seed: int, *, shapes: int, novel: int, parts: int, most_parts: int, height: int
) -> tuple[tuple[Shape, ...], tuple[Shape, ...], tuple[Entry, ...]]:
    """Shapes, further novel shapes, and the parts of 2 or 3 blocks that all of them are joined from.

    A shape is 2 to `most_parts` parts, laid one after another, and fits 4 x `height` cells.
    """
    draw = random.Random(seed).random  # the one stream that Python keeps the same in every version

    def distinct(
        count: int, pieces: Sequence[Entry], most: int, box: tuple[int, int], taken: Sequence[Entry]
    ) -> list[Entry]:
        found: dict[Entry, None] = {}
        while len(found) < count:
            chosen = [pieces[int(draw() * len(pieces))] for _ in range(2 + int(draw() * (most - 1)))]
            if (joined := _join(chosen, box, draw)) and joined not in taken:
                found.setdefault(joined)
        return list(found)

    hidden = distinct(parts, (HORIZONTAL, VERTICAL), 3, (3, 4), ())
    made = distinct(shapes + novel, hidden, most_parts, (WIDTH, height), hidden)
    return (
        tuple(Shape(f"s{i}", entry.blocks) for i, entry in enumerate(made[:shapes])),
        tuple(Shape(f"n{i}", entry.blocks) for i, entry in enumerate(made[shapes:])),
        tuple(Entry(part.blocks, f"part{i}") for i, part in enumerate(hidden)),
    )


def _join(pieces: list[Entry], box: tuple[int, int], draw: Callable[[], float]) -> Entry | None:
    """Put each piece at a random place where it touches the others and all fit `box`; None if there is none."""
    blocks, cells = list(pieces[0].blocks), set(pieces[0].cells)
    for piece in pieces[1:]:
        rim = {(x + dx, y + dy) for x, y in cells for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1))} - cells
        places = []
        for x, y in sorted({(x - dx, y - dy) for x, y in rim for dx, dy in piece.cells}):
            moved = {(x + dx, y + dy) for dx, dy in piece.cells}
            if cells.isdisjoint(moved):
                xs, ys = zip(*cells, *moved, strict=True)
                if max(xs) - min(xs) < box[0] and max(ys) - min(ys) < box[1]:
                    places.append((x, y, moved))
        if not places:
            return None
        x, y, moved = places[int(draw() * len(places))]
        blocks += piece.at(x, y)
        cells |= moved
    return Entry(blocks)
