"""Small structures of our own, in the format of the public ones."""

import csv
import io
import itertools

from architect_builder import Block


def town(storeys, towers, roofed):
    """Arches stacked `storeys` high, in so many `towers`."""
    blocks = []
    for x in range(0, 5 * towers, 5):
        for y in range(0, 3 * storeys, 3):
            blocks += Block(x, y, True), Block(x + 3, y, True), Block(x, y + 2, False), Block(x + 2, y + 2, False)
        blocks += [Block(x + 1, 3 * storeys, False)] * roofed
    return tuple(blocks)


TOWNS = [town(*sizes) for sizes in itertools.product(range(1, 5), range(1, 4), (0, 1))]


def listed(blocks):
    return [{"x": b.x, "y": b.y, "height": 1 + b.vertical, "width": 2 - b.vertical} for b in blocks]


def rows(structures=TOWNS):
    """Every fifth is held out."""
    body = [[n, "town", listed(blocks), n, n % 5 != 3] for n, blocks in enumerate(structures)]
    return [["", "structure_type", "blocks", "structure_number", "train"], *body]


def text_of(table, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(table)
    return text.getvalue()
