"""A task: a board, its shapes, and its scenes."""

import hashlib
import itertools
import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from architect_builder.errors import (
    InputError,
    check_choice,
    check_format,
    check_int,
    check_name,
    check_switch,
    unknown,
)
from architect_builder.game.blocks import Entry
from architect_builder.game.board import Board
from architect_builder.game.library import Library
from architect_builder.game.limits import MAX_CAPACITY, MAX_SHAPES, MAX_SHAPES_PER_SCENE
from architect_builder.game.placements import first_unsupported
from architect_builder.game.scene import Scene, Shape
from architect_builder.game.split import HeldOut, Split, TrainingRows, rotations

FORMAT = 3


@dataclass(frozen=True)
class Task:
    """A board, its shapes and how they form scenes. Make one with `load_task`.

    Attributes:
        capacity: The library capacity that the task is played with unless another is asked for.
        columns: Fixed starting columns, as in the human study. Its scenes pair different shapes, and none is held
            out. Without them, each shape starts after one empty column.
        novel: Shapes that only `split="novel"` shows.
        parts: The hidden parts that generated shapes were composed from. Agents are never given them.
        held_out: The test scenes, where they are not those of the usual rule.
        sealed: Whether it refuses every scene but the training ones, as the task that a method is handed does.
        whole_scenes: Whether each shape is a whole scene, as `Task.of_scenes` makes it.
    """

    name: str
    board: Board
    shapes: tuple[Shape, ...]
    shapes_per_scene: int = 2
    capacity: int = 30
    columns: tuple[int, ...] | None = None
    novel: tuple[Shape, ...] = ()
    parts: tuple[Entry, ...] = ()
    held_out: HeldOut | None = None
    sealed: bool = False
    whole_scenes: bool = False

    def __post_init__(self) -> None:
        check_name("a task's name", self.name)
        check_int("the number of shapes", len(self.shapes), 1, MAX_SHAPES)
        for name, low, high in (("shapes_per_scene", 1, MAX_SHAPES_PER_SCENE), ("capacity", 2, MAX_CAPACITY)):
            object.__setattr__(self, name, check_int(name, getattr(self, name), low, high))
        if check_switch("whole_scenes", self.whole_scenes) and self.shapes_per_scene != 1:
            raise InputError(f"task {self.name!r} has whole scenes, so shapes_per_scene must be 1")
        if self.held_out is not None:
            self.held_out.check(len(self.shapes), self.shapes_per_scene)
        shapes = self.shapes + self.novel
        if len(self._by_name) < len(shapes):
            raise InputError(f"two shapes are named {Counter(shape.name for shape in shapes).most_common(1)[0][0]!r}")
        if self.columns and not (self.shapes_per_scene == len(self.columns) == 2 <= len(self.shapes)):
            raise InputError(f"task {self.name!r} has fixed columns, so shapes_per_scene must be 2")
        self._check_room()

    @property
    def extents(self) -> tuple[Shape, ...]:
        """Shapes as large as any that its scenes show."""
        return self.shapes + self.novel

    @property
    def novelties(self) -> int:
        """How many shapes, or for `scatter` triples, only `split="novel"` shows."""
        return len(self.novel)

    @property
    def library(self) -> Library:
        """The library that its scenes are laid from: the two blocks, unless the task has more entries of its own."""
        return Library(capacity=2)

    def _check_room(self) -> None:
        width, height = room_for(self.extents, self.shapes_per_scene, self.columns)
        if width > self.board.width or height > self.board.height:
            given = f"{self.board.width} x {self.board.height}"
            raise InputError(f"the scenes of {self.name!r} need a grid of at least {width} x {height}, not {given}")

    @classmethod
    def of_scenes(cls, name: str, train: Iterable[Shape], test: Iterable[Shape], board: Board | None = None) -> Task:
        """A task of whole scenes with their own split. One with the cells of a test scene is left out of training.

        The `board`, by default 9 x 9 without support, grows to hold them.
        """
        trained, board = list(train), board or Board()
        shapes = (*trained, *test)
        if not all(isinstance(shape, Shape) for shape in shapes):
            raise InputError("a task's scenes are Shape objects; make one with Shape(name, blocks)")
        for shape in shapes if board.support else ():
            if block := first_unsupported(shape.blocks):
                raise InputError(f"scene {shape.name!r}: its block at ({block.x}, {block.y}) is laid on nothing")
        if {shape.entry for shape in trained} <= {shape.entry for shape in shapes[len(trained) :]}:
            raise InputError("there is no scene to train on that is not also a test scene")
        held_out = HeldOut(tuple((index,) for index in range(len(trained), len(shapes))))
        return cls(name, board.grown(*room_for(shapes, 1)), shapes, 1, held_out=held_out, whole_scenes=True)

    @cached_property
    def _by_name(self) -> dict[str, Shape]:
        return {shape.name: shape for shape in self.shapes + self.novel}

    @cached_property
    def _bits(self) -> dict[str, int]:
        return {name: self.board.bits(shape.blocks) for name, shape in self._by_name.items()}

    def __deepcopy__(self, memo: object) -> Task:
        return self

    @cached_property
    def _held_out(self) -> HeldOut:
        if self.columns:
            return HeldOut()
        return HeldOut.usual(self.shapes, self.shapes_per_scene) if self.held_out is None else self.held_out

    @cached_property
    def _training_rows(self) -> TrainingRows:
        return TrainingRows(self.board, self.shapes, self.shapes_per_scene, self._held_out)

    @cached_property
    def _format_1_split(self) -> HeldOut:
        """Format 1 stored no split. It told scenes apart by their shapes, and held out no lone shape."""
        if self.columns or len(self.shapes) == 1 or self.shapes_per_scene == 1:
            return HeldOut()
        by_shapes = HeldOut(rotations(range(len(self.shapes)), self.shapes_per_scene), "shapes")
        return HeldOut(by_shapes.scenes) if replace(self, held_out=by_shapes, sealed=False).holds_out else by_shapes

    @cached_property
    def holds_out(self) -> bool:
        """Whether there are test scenes, none of which has the cells of a training scene."""
        rows, by = self._held_out
        test = Split(self.compose, self.shapes, rows)
        return bool(rows) and (by == "cells" or not any(self._training_rows.draws(scene.goal) for scene in test))

    def trains_on(self, scene: Scene) -> bool:
        """Whether a training scene has just the cells of `scene`, which may be another task's."""
        if not self.board.holds(blocks := scene.blocks):
            return False
        goal = self.board.bits(blocks)
        if self.columns:
            return any(own.goal == goal for own in self.split("train"))
        return self._training_rows.draws(goal)

    @cached_property
    def training_shapes(self) -> dict[Shape, int]:
        """The shapes that training scenes show, and how often."""
        if self.columns:
            return dict.fromkeys(self.shapes, 2 * len(self.shapes) - 2)
        counts = zip(self.shapes, self._training_rows.occurrences(), strict=True)
        return {shape: count for shape, count in counts if count}

    def for_training(self) -> Task:
        """The task with only its training scenes, and without its hidden parts."""
        shapes = self.shapes if self.shapes_per_scene > 1 else tuple(self.training_shapes)
        held_out = self.held_out if self.shapes_per_scene > 1 else HeldOut()
        sealed = bool(self._held_out.scenes or self.novel)
        return replace(self, shapes=shapes, novel=(), parts=(), held_out=held_out, sealed=sealed)

    @cached_property
    def hash(self) -> str:
        """Identifies the board, shapes and splits, whatever the task or its file is called."""
        return hashlib.sha256(json.dumps(self._identity(), sort_keys=True).encode()).hexdigest()[:12]

    def _identity(self) -> dict[str, Any]:
        content = {key: value for key, value in self.to_json().items() if key not in ("format", "name", "capacity")}
        if self._held_out == self._format_1_split:  # so the same scenes have the same hash in either format
            del content["held_out"]
        if not self.whole_scenes:
            del content["whole_scenes"]
        return content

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
            example = self.split("train" if self.sealed else "test")[0].name
            shapes = unknown("scene", name, self._by_name)
            raise InputError(f"{shapes}, {self.shapes_per_scene} of them joined by '+', as in {example!r}")
        for part in names:
            if part.strip() not in self._by_name:
                raise InputError(f"scene {name!r}: {unknown('shape', part, self._by_name)}")
        shapes_named = [self._by_name[part.strip()] for part in names]
        if self.columns and shapes_named[0] is shapes_named[1]:
            raise unknown("scene", name, [scene.name for scene in self.split("train")])
        scene = self.compose(shapes_named)
        if self.sealed and not self.trains_on(scene):
            raise withheld(f"the scene {name!r}")
        return scene

    def split(self, split: str | Sequence[str]) -> Sequence[Scene]:
        """The scenes of "train", "test" or "novel", or those with the given names.

        Where nothing is held out, "test" gives the training scenes.
        """
        if isinstance(split, Iterable) and not isinstance(split, str):
            if not (scenes := [self.scene(name) for name in split]):
                raise InputError("a list of scenes needs at least one name")
            return scenes
        if self.sealed and split in ("test", "novel"):
            raise withheld(f"the {split} split")
        check_choice("split", split, ("train", "test", "novel") if self.novel else ("train", "test"))
        if split == "novel":
            return Split(self.compose, self.novel, rotations(range(len(self.novel)), self.shapes_per_scene))
        if self.columns:
            return Split(self.compose, self.shapes, list(itertools.permutations(range(len(self.shapes)), 2)))
        return Split(self.compose, self.shapes, (split == "test" and self._held_out.scenes) or self._training_rows)

    def listed(self, split: str | Sequence[str]) -> Sequence[Scene]:
        """As `split`, but a task that makes its scenes afresh gives none, and refuses only a split that it lacks."""
        return self.split(split)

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
            "held_out": self._held_out.to_json(),
            "whole_scenes": self.whole_scenes,
        }

    @classmethod
    def from_json(cls, data: Any) -> Task:
        check_format(data, FORMAT)
        shapes, novel = (tuple(map(Shape.from_json, data[key])) for key in ("shapes", "novel"))
        columns, parts = data["columns"] and tuple(data["columns"]), tuple(map(Entry.from_json, data["parts"]))
        task = cls(
            data["name"],
            Board(**data["board"]),
            shapes,
            data["shapes_per_scene"],
            data["capacity"],
            columns,
            novel,
            parts,
            whole_scenes=data["format"] > 2 and data["whole_scenes"],
        )
        held_out = task._format_1_split if data["format"] == 1 else HeldOut.from_json(data["held_out"])
        return task if held_out == task._held_out else replace(task, held_out=held_out)


def withheld(what: str) -> InputError:
    return InputError(f"{what} is held out, so training is not given it; use split='train'")


def room_for(shapes: Sequence[Shape], shapes_per_scene: int, columns: Sequence[int] | None = None) -> tuple[int, int]:
    """The width and height that every scene fits in."""
    widest = max(shape.width + shape.indent for shape in shapes)
    width = columns[-1] + widest if columns else shapes_per_scene * (widest + 1) - 1
    return width, max(shape.height for shape in shapes)
