"""A task, and its splits."""

from __future__ import annotations

import hashlib
import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, overload

from architect_builder.errors import InputError, check_choice, check_format, check_int, check_name, unknown
from architect_builder.game.blocks import Entry
from architect_builder.game.board import Board
from architect_builder.game.limits import MAX_CAPACITY, MAX_SHAPES, MAX_SHAPES_PER_SCENE
from architect_builder.game.scene import Scene, Shape

FORMAT = 1
TEST_OFFSET = 7
KEPT_SCENES = 2_500  # a split no larger than this keeps the scenes that it has made


@dataclass(frozen=True)
class Task:
    """A board, its shapes and how they form scenes. Make one with `load_task`.

    Attributes:
        capacity: The library capacity that the task is played with unless another is asked for.
        columns: Fixed starting columns, as in the human study. Its scenes pair different shapes and are all in both
            splits. Without them, each shape starts after one empty column.
        novel: Shapes that only `split="novel"` shows.
        parts: The hidden parts that generated shapes were composed from. Agents are never given them.
    """

    name: str
    board: Board
    shapes: tuple[Shape, ...]
    shapes_per_scene: int = 2
    capacity: int = 30
    columns: tuple[int, ...] | None = None
    novel: tuple[Shape, ...] = ()
    parts: tuple[Entry, ...] = ()

    def __post_init__(self) -> None:
        check_name("a task's name", self.name)
        check_int("the number of shapes", len(self.shapes), 1, MAX_SHAPES)
        check_int("shapes_per_scene", self.shapes_per_scene, 1, MAX_SHAPES_PER_SCENE)
        check_int("capacity", self.capacity, 2, MAX_CAPACITY)
        shapes = self.shapes + self.novel
        if len(self._by_name) < len(shapes):
            raise InputError(f"two shapes are named {Counter(shape.name for shape in shapes).most_common(1)[0][0]!r}")
        if self.columns and not (self.shapes_per_scene == len(self.columns) == 2 <= len(self.shapes)):
            raise InputError(f"task {self.name!r} has fixed columns, so shapes_per_scene must be 2")
        width, height = room_for(shapes, self.shapes_per_scene, self.columns)
        if width > self.board.width or height > self.board.height:
            given = f"{self.board.width} x {self.board.height}"
            raise InputError(f"the scenes of {self.name!r} need a grid of at least {width} x {height}, not {given}")

    @cached_property
    def _by_name(self) -> dict[str, Shape]:
        return {shape.name: shape for shape in self.shapes + self.novel}

    @cached_property
    def _bits(self) -> dict[str, int]:
        return {name: self.board.bits(shape.blocks) for name, shape in self._by_name.items()}

    @property
    def holds_out(self) -> bool:
        """Whether the test scenes are absent from training. They cannot be with one shape, or one shape a scene."""
        return not self.columns and len(self.shapes) > 1 and self.shapes_per_scene > 1

    @cached_property
    def hash(self) -> str:
        """Identifies the board, shapes and splits, whatever the task or its file is called."""
        content = {key: value for key, value in self.to_json().items() if key not in ("format", "name", "capacity")}
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]

    def compose(self, shapes: Iterable[Shape]) -> Scene:
        chosen, columns, goal, x = tuple(shapes), [], 0, 0
        for position, shape in enumerate(chosen):
            if self.columns:
                x = self.columns[position] + shape.indent
            columns.append(x)
            goal |= self._bits[shape.name] << x
            x += shape.width + 1
        return Scene(chosen, tuple(columns), goal)

    def scene(self, name: str) -> Scene:
        """The scene with this name, such as "L+C"."""
        names = unicodedata.normalize("NFC", str(name)).split("+")
        if len(names) != self.shapes_per_scene or not isinstance(name, str):
            example = self.split("test")[0].name
            shapes = unknown("scene", name, self._by_name)
            raise InputError(f"{shapes}, {self.shapes_per_scene} of them joined by '+', as in {example!r}")
        for part in names:
            if part.strip() not in self._by_name:
                raise InputError(f"scene {name!r}: {unknown('shape', part, self._by_name)}")
        shapes_named = [self._by_name[part.strip()] for part in names]
        if self.columns and shapes_named[0] is shapes_named[1]:
            raise unknown("scene", name, [scene.name for scene in self.split("test")])
        return self.compose(shapes_named)

    def split(self, split: str | Sequence[str]) -> Sequence[Scene]:
        """The scenes of "train", "test" or "novel", or those with the given names."""
        if isinstance(split, str) or not isinstance(split, Iterable):
            check_choice("split", split, ("train", "test", "novel") if self.novel else ("train", "test"))
            return Split(self, split)
        if not (scenes := [self.scene(name) for name in split]):
            raise InputError("a list of scenes needs at least one name")
        return scenes

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "name": self.name,
            "board": self.board.to_json(),
            "shapes": [shape.to_json() for shape in self.shapes],
            "shapes_per_scene": self.shapes_per_scene,
            "capacity": self.capacity,
            "columns": self.columns and list(self.columns),
            "novel": [shape.to_json() for shape in self.novel],
            "parts": [part.to_json() for part in self.parts],
        }

    @classmethod
    def from_json(cls, data: Any) -> Task:
        check_format(data, FORMAT)
        shapes, novel = (tuple(map(Shape.from_json, data[key])) for key in ("shapes", "novel"))
        columns, parts = data["columns"] and tuple(data["columns"]), tuple(map(Entry.from_json, data["parts"]))
        return cls(
            data["name"],
            Board(**data["board"]),
            shapes,
            data["shapes_per_scene"],
            data["capacity"],
            columns,
            novel,
            parts,
        )


def room_for(shapes: Sequence[Shape], shapes_per_scene: int, columns: Sequence[int] | None = None) -> tuple[int, int]:
    """The width and height that every scene fits in."""
    widest = max(shape.width + shape.indent for shape in shapes)
    width = columns[-1] + widest if columns else shapes_per_scene * (widest + 1) - 1
    return width, max(shape.height for shape in shapes)


class Split(Sequence[Scene]):
    """The scenes of one split, each made when asked for, so that a million cost nothing to hold.

    Test scene i has shapes i, i + 7, i + 14 and so on, round the list (i + 1 and so on with exactly 7 shapes); every
    other combination trains. So each shape is equally common at each position of each split.
    """

    def __init__(self, task: Task, name: str) -> None:
        self.task, self.name = task, name
        self.shapes = task.novel if name == "novel" else task.shapes
        self._made: dict[int, Scene] = {}
        count = len(self.shapes)
        self._offset = TEST_OFFSET % count or 1
        if task.columns:
            self._each = count - 1
        else:
            self._each = count ** (task.shapes_per_scene - 1) - 1 if name == "train" and task.holds_out else 1

    def __len__(self) -> int:
        return len(self.shapes) * self._each

    def shape_indices(self, index: Any) -> list[Any]:
        """Which shapes make scene `index`, left to right. `index` is an int or an array of them."""
        count, positions = len(self.shapes), range(1, self.task.shapes_per_scene)
        first, rest = divmod(index, self._each)
        held_out = [(first + position * self._offset) % count for position in positions]
        if self.task.columns:
            return [first, rest + (rest >= first)]
        if self.name != "train" or not self.task.holds_out:
            return [first, *held_out]
        weights = [count ** (len(positions) - position) for position in positions]
        rest = rest + (rest >= sum(shape * weight for shape, weight in zip(held_out, weights, strict=True)))
        return [first, *(rest // weight % count for weight in weights)]

    @overload
    def __getitem__(self, index: int) -> Scene: ...
    @overload
    def __getitem__(self, index: slice) -> list[Scene]: ...
    def __getitem__(self, index: int | slice) -> Scene | list[Scene]:
        if type(index) is int and index in self._made:
            return self._made[index]
        picked = range(len(self))[index]
        if isinstance(picked, range):
            return [self[i] for i in picked]
        scene = self.task.compose([self.shapes[i] for i in self.shape_indices(picked)])
        if len(self) <= KEPT_SCENES:
            self._made[picked] = scene
        return scene
