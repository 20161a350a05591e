"""From a task's name or file to a `Task`."""

import hashlib
import os
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from architect_builder.errors import InputError, check_format, check_int, reading, unknown
from architect_builder.files import PathLike
from architect_builder.game.board import Board
from architect_builder.game.generated import generate
from architect_builder.game.limits import MAX_SHAPES_PER_SCENE, MAX_SIDE
from architect_builder.game.scatter import FORMAT, SCATTER, Scatter
from architect_builder.game.scene import Shape
from architect_builder.game.scene_file import read_scenes
from architect_builder.game.shape_file import read_shapes
from architect_builder.game.stream import STREAM, Stream
from architect_builder.game.structures import STRUCTURES, file_of
from architect_builder.game.task import Task, room_for

GENERATED = ("procedural", "large", SCATTER)
TASKS = ("letters", "towers", *GENERATED, *STRUCTURES, STREAM)
SMALLEST, STRUCTURES_BOARD = Board(9, 9), Board(20, 21, support=True)


def load_task(
    task: str | PathLike | Task | dict[str, Any] = "letters",
    *,
    width: int | None = None,
    height: int | None = None,
    shapes_per_scene: int | None = None,
    task_seed: int = 0,
) -> Task:
    """A built-in task, or one made of the shapes in a file.

    Args:
        task: "letters", "towers", "procedural", "large", "scatter", "bridges", "cities", "castles", "houses", the
            series game's "stream", the path of a shape file or of a CSV file of scenes, or a `Task` or its JSON form.
        width: By default the task's own, or as much more as its scenes need.
        height: Likewise.
        shapes_per_scene: By default the task's own; 2 for a file without a split.
        task_seed: Which shapes a generated task has.
    """
    if check_int("task_seed", task_seed, 0) and task not in GENERATED:
        raise InputError(f"task_seed applies only to the generated tasks: {', '.join(GENERATED)}")
    if shapes_per_scene is not None:
        shapes_per_scene = check_int("shapes_per_scene", shapes_per_scene, 1, MAX_SHAPES_PER_SCENE)
    if isinstance(task, Task):
        base = task
    elif isinstance(task, dict):
        with reading("the task"):
            base = task_from_json(task)
    elif isinstance(task, str) and task in STRUCTURES:
        base = _published(task, (path := file_of(task)), hashlib.sha256(path.read_bytes()).hexdigest())
    elif isinstance(task, str) and task in TASKS:
        base = _built_in(task, int(task_seed))
    elif isinstance(task, str | os.PathLike) and os.path.exists(task):
        base = _from_file(task, shapes_per_scene or 2)
    else:
        raise InputError(
            f"{unknown('task', str(task), TASKS)}, or give the path of a shape file or a CSV file that exists"
        )
    if width is None and height is None and shapes_per_scene is None:
        return base
    count = shapes_per_scene or base.shapes_per_scene
    base = replace(base, shapes_per_scene=count) if base.whole_scenes else base  # which refuses any count but 1
    board = _board(base.board, base.extents, count, base.columns)
    board = Board(board.width if width is None else width, board.height if height is None else height, board.support)
    held_out = base.held_out if count == base.shapes_per_scene else None
    return replace(base, board=board, shapes_per_scene=count, held_out=held_out)


def task_from_json(data: Any) -> Task:
    """Any stored task. Each kind is written in the oldest format that holds it."""
    check_format(data, FORMAT)
    if SCATTER in data:
        return Scatter.on(Board(**data["board"]), data[SCATTER])
    return Stream.on(Board(**data["board"]), data["shapes_per_scene"]) if STREAM in data else Task.from_json(data)


def _from_file(path: PathLike, count: int) -> Task:
    name = Path(path).stem[:100]
    if Path(path).suffix.lower() in (".csv", ".tsv"):
        (train, test), board = read_scenes(path), STRUCTURES_BOARD
    elif None in (shapes := read_shapes(path)):
        return Task(name, _board(SMALLEST, shapes[None], count, None), shapes[None], count)
    else:
        train, test, board = list(shapes["train"]), list(shapes["test"]), SMALLEST
    with reading(path):
        return Task.of_scenes(name, train, test, board)


@lru_cache(maxsize=len(STRUCTURES))
def _published(name: str, path: Path, checksum: str) -> Task:
    task, known = replace(_from_file(path, 1), name=name), STRUCTURES[name]
    if checksum != known.sha256 and task.hash != known.task_hash:
        raise InputError(f"{path} is not the published file of {name}; replace it, or give its path as the task")
    return task


def _board(least: Board, shapes: tuple[Shape, ...], count: int, columns: tuple[int, ...] | None) -> Board:
    width, height = room_for(shapes, count, columns)
    if width > MAX_SIDE:
        widest = max(shapes, key=lambda shape: shape.width)
        raise InputError(f"{count} of shape {widest.name!r} side by side need {width} columns; the limit is {MAX_SIDE}")
    return least.grown(width, height)


@lru_cache(maxsize=16)
def _built_in(name: str, seed: int) -> Task:
    if name == STREAM:
        return Stream.on(SMALLEST)
    if name == SCATTER:
        return Scatter.on(SMALLEST, seed)
    if name == "procedural":
        shapes, novel, parts = generate(seed, shapes=31, novel=16, parts=6, most_parts=3, height=9)
        return Task(name, SMALLEST, shapes, novel=novel, parts=parts)
    if name == "large":
        shapes, novel, parts = generate(seed, shapes=100, novel=30, parts=12, most_parts=4, height=16)
        return Task(name, Board(16, 16), shapes, 3, 128, novel=novel, parts=parts)
    shapes = read_shapes(Path(__file__).with_name("shapes") / f"{name}.txt")[None]
    if name == "towers":
        shapes = tuple(replace(shape, indent=int(shape.name == "C")) for shape in shapes)
        return Task(name, Board(12, 10, support=True), shapes, columns=(1, 7))
    return Task(name, SMALLEST, shapes)
