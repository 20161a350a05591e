"""The game that an agent was trained on, and how it sets the options of a game that the agent joins."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from architect_builder.agents.abilities import HasOptions, library_of
from architect_builder.agents.interface import Agent
from architect_builder.errors import InputError, plain
from architect_builder.game import TASKS, TOKENS, Library, Task, game_named, load_task
from architect_builder.game.catalog import GENERATED
from architect_builder.game.stream import STREAM, Stream
from architect_builder.game.structures import STRUCTURES

SIZES = ("width", "height", "shapes_per_scene", "task_seed")


@dataclass(frozen=True)
class Origin:
    """Where an agent was trained. It plays there unless it is told otherwise.

    Attributes:
        task: The task.
        pointer: Whether the builder was told the pointed cell.
        library: The library that its pair ended with.
        sizes: Those of `load_task`'s options that its training set.
        game: For another game than the paper's, its name and its own options.
    """

    task: Task
    pointer: bool = True
    library: Library | None = None
    sizes: Mapping[str, int] = field(default_factory=dict)
    game: Mapping[str, Any] = field(default_factory=dict)

    def __deepcopy__(self, memo: object) -> Origin:
        return self

    def mark[T](self, agent: T) -> T:
        with contextlib.suppress(AttributeError):  # an agent with slots has nowhere to keep it
            object.__setattr__(agent, "trained_on", self)
        return agent

    def options(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """`given`, with its own game's options where that is silent. A task asked for by name keeps its sizes."""
        pointer = {} if self.game.get("game") == TOKENS else {"pointer": self.pointer}
        options = {"task": self.task, **pointer, **self.game, **given}
        if "novelty" not in given and not (isinstance(options["task"], Stream) or options["task"] == STREAM):
            options.pop("novelty", None)
        if isinstance(task := options["task"], str | os.PathLike):
            sizes = {name: size for name, size in self.sizes.items() if name != "task_seed" or task in GENERATED}
            if task in STRUCTURES or (task not in TASKS and load_task(task, shapes_per_scene=1).whole_scenes):
                sizes.pop("shapes_per_scene", None)
            elif task not in TASKS or task == self.task.name:
                sizes["shapes_per_scene"] = self.task.shapes_per_scene
            options = {**sizes, **options}
        return options

    def load_task(self, task: str | None) -> Task:
        """The task that it plays when asked for `task`."""
        options = self.options({} if task is None else {"task": task})
        return load_task(options["task"], **{name: options[name] for name in SIZES if name in options})


@runtime_checkable
class HasOrigin(Protocol):
    trained_on: Origin


def origin_of(agent: object) -> Origin | None:
    return agent.trained_on if isinstance(agent, HasOrigin) and isinstance(agent.trained_on, Origin) else None


def agreed_options(agents: Iterable[Agent], given: Mapping[str, Any]) -> dict[str, Any]:
    """`given`, with the options that the agents need, the capacity of their libraries and, where it is silent, the game
    that they were trained on. A conflict is an error.
    """
    options, origins = plain(given), list[Origin]()
    if "game" in options:
        options["game"] = game_named(options["game"])
    for agent in agents:
        needs = dict(agent.options) if isinstance(agent, HasOptions) else {}
        if library := library_of(agent):
            needs["capacity"] = library.capacity
        for name, value in needs.items():
            if options.get(name) not in (None, value):
                raise InputError(
                    f"{type(agent).__name__} needs {name}={value!r}, but the game has {name}={options[name]!r}"
                )
            options[name] = value
        origins += filter(None, [origin_of(agent)])
    for name, values in (("task", {o.task.hash for o in origins}), ("pointer", {o.pointer for o in origins})):
        if len(values) > 1 and name not in options:
            tasks = " and ".join(f"{o.task.name} ({o.task.hash[:6]}, pointer={o.pointer})" for o in origins[:4])
            raise InputError(f"the agents were trained on {tasks}; say which to play with {name}=")
    return origins[0].options(options) if origins else options
