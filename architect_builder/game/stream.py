"""The scenes of the series game: the endless task `stream`, and series drawn from any other task."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from architect_builder.errors import InputError, check_choice, check_int, check_name, check_number
from architect_builder.game.blocks import Block
from architect_builder.game.board import Board, cells_of
from architect_builder.game.generated import WIDTH, Joiner, Piece
from architect_builder.game.limits import MAX_SERIES_LENGTH, MAX_SHAPES_PER_SCENE
from architect_builder.game.scene import Scene, Shape
from architect_builder.game.task import Task, withheld

FORMAT = 4
STREAM = "stream"
LENGTH, CAPACITY, NOVELTY = 24, 8, 0.5
NUMBERED = 100
PARTS, BOX = 4, (WIDTH, 9)


class Series(NamedTuple):
    """The goals of one episode, as bitboards.

    Attributes:
        parts: The hidden parts of a generated task, against the left edge and the floor.
        names: The scenes' names, if the task has any.
    """

    goals: tuple[int, ...]
    parts: tuple[int, ...] = ()
    names: tuple[str, ...] = ()

    def scene_after(self, finished: int) -> Scene:
        """The silhouette that follows so many scenes or, at the end, the last one."""
        return Scene((), (), self.goals[min(finished, len(self.goals) - 1)])

    def to_json(self) -> dict[str, Any]:
        goals, parts = ([list(cells_of(bits)) for bits in grids] for grids in (self.goals, self.parts))
        return {"goals": goals, "parts": parts, "names": list(self.names)}

    @classmethod
    def from_json(cls, board: Board, data: Any) -> Series:
        count = check_int("the number of scenes", len(data["goals"]), 1, MAX_SERIES_LENGTH)
        goals, parts = (tuple(map(board.bits_from_json, data[key])) for key in ("goals", "parts"))
        if any(not goal or board.excess(goal) for goal in goals):
            raise InputError("a goal of the series cannot be made of blocks")
        for name in data["names"]:
            check_name("a scene's name", name[:100])
        check_int("the number of names", len(data["names"]) or count, count, count)
        return cls(goals, parts, tuple(data["names"]))


@dataclass(frozen=True)
class Stream(Task):
    """A task with no shapes of its own: each series brings new hidden parts, and shapes joined from them."""

    def __post_init__(self) -> None:
        check_int("shapes_per_scene", self.shapes_per_scene, 1, MAX_SHAPES_PER_SCENE)
        self._check_room()

    @classmethod
    def on(cls, board: Board, shapes_per_scene: int = 2) -> Stream:
        return cls(STREAM, board, (), shapes_per_scene, CAPACITY)

    @property
    def extents(self) -> tuple[Shape, ...]:
        return (Shape("corners", (Block(0, 0, False), Block(BOX[0] - 1, BOX[1] - 2, True))),)

    @cached_property
    def holds_out(self) -> bool:
        return True

    def trains_on(self, scene: Scene) -> bool:
        return False

    def for_training(self) -> Task:
        return replace(self, sealed=True)

    def split(self, split: str | Sequence[str]) -> Sequence[Scene]:
        raise InputError(f"{STREAM!r} has no fixed scenes; it is a task of the series and dialogue games")

    def listed(self, split: str | Sequence[str]) -> Sequence[Scene]:
        check_choice("split", split, ("train", "test"))
        if self.sealed and split == "test":
            raise withheld("the test split")
        return ()

    def _identity(self) -> dict[str, Any]:
        return {"stream": True, "board": self.board.to_json(), "shapes_per_scene": self.shapes_per_scene}

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, "name": self.name, **self._identity()}


def _looks(parts: list[Piece]) -> frozenset[int]:
    return frozenset([part[0] for part in parts])


@lru_cache(maxsize=1)
def _test_parts() -> set[frozenset[int]]:
    return {_looks(Joiner(seed, WIDTH).parts(PARTS)) for seed in range(NUMBERED)}


class Source:
    """The series of one split of `task`. 100 of them have a number, and the test split has only those.

    No training series of `stream` has the same hidden parts as a test series.
    """

    def __init__(self, task: Task, split: str | Sequence[str], length: int, novelty: float | None = None) -> None:
        self.task, self.length = task, check_int("series_length", length, 1, MAX_SERIES_LENGTH)
        self.novelty, self._fixed = None, isinstance(split, str) and split == "test"
        if isinstance(task, Stream):
            self.novelty = check_number("novelty", NOVELTY if novelty is None else novelty, 0, 1)
        elif novelty is not None:
            raise InputError(f"novelty applies only to the task {STREAM!r}")
        self.scenes = task.listed(split)
        drawn = ([block.moved(WIDTH, 0) for block in part.blocks] for part in task.parts)
        self._parts = tuple(task.board.drawn(task.board.bits(blocks)) for blocks in drawn)

    def numbered(self, number: int) -> Series:
        return self.drawn(check_int("series", number, 0, NUMBERED - 1))

    def seed_of(self, seed: int) -> int:
        """What a series is drawn from. Training never has a test series' seed."""
        return seed % NUMBERED if self._fixed else seed + NUMBERED

    def scenes_drawn(self, seed: int) -> list[Scene]:
        """For a task that has scenes of its own."""
        draw = random.Random(self.seed_of(seed)).random
        return [self.scenes[int(draw() * len(self.scenes))] for _ in range(self.length)]

    def drawn(self, seed: int) -> Series:
        if self.novelty is not None:
            return self._joined(self.seed_of(seed), self.novelty)
        scenes = self.scenes_drawn(seed)
        return Series(tuple([scene.goal for scene in scenes]), self._parts, tuple([scene.name for scene in scenes]))

    def _joined(self, seed: int, novelty: float) -> Series:
        joiner = Joiner(seed, self.task.board.width)
        parts, draw = joiner.parts(PARTS), joiner.draw
        while not self._fixed and _looks(parts) in _test_parts():
            parts = joiner.parts(PARTS)
        taken, shapes, goals, places = set(_looks(parts)), list[Piece](), [], range(self.task.shapes_per_scene)
        for _ in range(self.length):
            goal = column = 0
            for _ in places:
                again = shapes and draw() >= novelty
                shapes.append(shape := shapes[int(draw() * len(shapes))] if again else joiner.new(parts, 3, BOX, taken))
                goal |= shape[1] << column
                column += shape[2] + 1
            goals.append(goal)
        return Series(tuple(goals), tuple([part[1] for part in parts]))
