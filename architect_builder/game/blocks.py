"""Blocks, and the entries made of them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from architect_builder.errors import InputError, check_choice, check_int, check_name
from architect_builder.game.limits import MAX_SIDE


class Block(NamedTuple):
    """A 2 x 1 or 1 x 2 block, named by its lower-left cell."""

    x: int
    y: int
    vertical: bool

    @property
    def cells(self) -> tuple[tuple[int, int], tuple[int, int]]:
        x, y, vertical = self
        return (x, y), ((x, y + 1) if vertical else (x + 1, y))

    def moved(self, dx: int, dy: int) -> Block:
        return Block(self.x + dx, self.y + dy, self.vertical)


def anchor_of(blocks: Iterable[Block]) -> tuple[int, int]:
    """The (x, y) of the lowest cell, leftmost among those."""
    y, x = min((block.y, block.x) for block in blocks)
    return x, y


def blocks_to_json(blocks: Iterable[Block]) -> list[list[int | str]]:
    return [[block.x, block.y, "v" if block.vertical else "h"] for block in blocks]


def blocks_from_json(data: Any, farthest: int = MAX_SIDE) -> tuple[Block, ...]:
    blocks = []
    for x, y, direction in data:
        check_choice("block direction", direction, ("h", "v"))
        x, y = (check_int("a block's position", value, -farthest, farthest) for value in (x, y))
        blocks.append(Block(x, y, direction == "v"))
    return tuple(blocks)


@dataclass(frozen=True, init=False)
class Entry:
    """A set of blocks, placed by its anchor. Entries that cover the same cells are equal.

    Attributes:
        blocks: In the order they are laid, moved so that the anchor is (0, 0).
        cells: The (dx, dy) of each cell from the anchor.
        name: A label for people; it plays no part in the game.
    """

    blocks: tuple[Block, ...] = field(compare=False)
    cells: frozenset[tuple[int, int]] = field(repr=False)
    name: str = field(compare=False)

    def __init__(self, blocks: Iterable[Block], name: str = "") -> None:
        given = [Block(int(x), int(y), bool(vertical)) for x, y, vertical in blocks]
        if not given:
            raise InputError("an entry needs at least one block")
        check_name("an entry's name", name)
        x, y = anchor_of(given)
        moved = tuple(block.moved(-x, -y) for block in given)
        cells = frozenset(cell for block in moved for cell in block.cells)
        if len(cells) != 2 * len(moved):
            raise InputError("an entry's blocks overlap")
        object.__setattr__(self, "blocks", moved)
        object.__setattr__(self, "cells", cells)
        object.__setattr__(self, "name", name)

    def __len__(self) -> int:
        return len(self.blocks)

    def at(self, x: int, y: int) -> tuple[Block, ...]:
        """Its blocks with the anchor at (x, y)."""
        return tuple(block.moved(x, y) for block in self.blocks)

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "blocks": blocks_to_json(self.blocks)}

    @classmethod
    def from_json(cls, data: Any) -> Entry:
        return cls(blocks_from_json(data["blocks"]), data.get("name", ""))


HORIZONTAL = Entry([Block(0, 0, False)], "horizontal")
VERTICAL = Entry([Block(0, 0, True)], "vertical")
