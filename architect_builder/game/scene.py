"""Shapes, and the scenes made of them."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from architect_builder.errors import InputError, check_int, check_name
from architect_builder.game.blocks import Block, Entry, blocks_from_json, blocks_to_json
from architect_builder.game.board import Board
from architect_builder.game.limits import MAX_SHAPE_BLOCKS, MAX_SHAPES_PER_SCENE


@dataclass(frozen=True)
class Shape:
    """A named list of blocks in laying order, moved to touch the left edge and the floor.

    `indent` moves it right in every scene of a task that has fixed columns.
    """

    name: str
    blocks: tuple[Block, ...]
    indent: int = 0

    def __post_init__(self) -> None:
        check_name("a shape's name", self.name)
        if not self.name or "+" in self.name:
            raise InputError(
                "a shape needs a name, and '+' cannot be in it because it joins the shapes in a scene's name"
            )
        object.__setattr__(self, "blocks", tuple(self.blocks))
        check_int("a shape's number of blocks", len(self.blocks), 1, MAX_SHAPE_BLOCKS)
        object.__setattr__(self, "indent", check_int("a shape's indent", self.indent, 0))
        blocks = Entry(self.blocks).blocks
        left = min(block.x for block in blocks)
        object.__setattr__(self, "name", unicodedata.normalize("NFC", self.name))
        object.__setattr__(self, "blocks", tuple(block.moved(-left, 0) for block in blocks))

    @cached_property
    def width(self) -> int:
        return 1 + max(block.cells[1][0] for block in self.blocks)

    @cached_property
    def height(self) -> int:
        return 1 + max(block.cells[1][1] for block in self.blocks)

    @cached_property
    def entry(self) -> Entry:
        return Entry(self.blocks, self.name)

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "blocks": blocks_to_json(self.blocks), "indent": self.indent}

    @classmethod
    def from_json(cls, data: Any) -> Shape:
        return cls(data["name"], blocks_from_json(data["blocks"]), data["indent"])


class Scene(NamedTuple):
    """A goal: `shapes` side by side, each from its column in `columns`. `goal` is the bitboard of their cells.

    A scene of the series game is a silhouette: it has its cells, and no shapes.

    Attributes:
        rows: The row that each shape starts from, unless all stand on the floor.
    """

    shapes: tuple[Shape, ...]
    columns: tuple[int, ...]
    goal: int
    rows: tuple[int, ...] = ()

    @classmethod
    def of(cls, board: Board, shapes: Sequence[Shape], columns: Sequence[int], rows: Sequence[int] = ()) -> Scene:
        scene = cls(tuple(shapes), tuple(columns), 0, tuple(rows))
        if not board.holds(scene.blocks) or board.bits(scene.blocks).bit_count() != 2 * len(scene.blocks):
            raise InputError(
                f"the shapes of scene {scene.name!r} overlap or leave the {board.width} x {board.height} grid"
            )
        return scene._replace(goal=board.bits(scene.blocks))

    @property
    def placed(self) -> Iterator[tuple[Shape, int, int]]:
        """Each shape, with its column and row."""
        return zip(self.shapes, self.columns, self.rows or (0,) * len(self.shapes), strict=True)

    @property
    def name(self) -> str:
        if self.rows:
            return "+".join(f"{shape.name}@{x},{y}" for shape, x, y in self.placed)
        return "+".join(shape.name for shape in self.shapes)

    @property
    def blocks(self) -> tuple[Block, ...]:
        """The scene's program of single blocks."""
        return tuple(block.moved(x, y) for shape, x, y in self.placed for block in shape.blocks)

    def to_json(self) -> dict[str, Any]:
        places = {"columns": list(self.columns), **({"rows": list(self.rows)} if self.rows else {})}
        return {"name": self.name, "shapes": [shape.to_json() for shape in self.shapes], **places}

    @classmethod
    def from_json(cls, board: Board, data: Any) -> Scene:
        check_int("the number of shapes", len(data["shapes"]), 1, MAX_SHAPES_PER_SCENE)
        columns = [check_int("a shape's column", column, 0) for column in data["columns"]]
        rows = [check_int("a shape's row", row, 0) for row in data.get("rows", ())]
        return cls.of(board, [Shape.from_json(shape) for shape in data["shapes"]], columns, rows)
