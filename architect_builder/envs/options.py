"""The options of every environment: their names, their JSON form, and that they hold for its whole life."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from enum import Enum
from typing import Any, ClassVar

from gymnasium.envs.registration import EnvSpec

from architect_builder.errors import InputError, plain
from architect_builder.files import PathLike
from architect_builder.game import Library, Rules, Task
from architect_builder.game.stream import LENGTH, STREAM
from architect_builder.game.trials import TRIALS


@dataclass(frozen=True)
class _EveryGame:
    task: str | PathLike | Task | dict[str, Any] = "letters"
    width: int | None = None
    height: int | None = None
    shapes_per_scene: int | None = None
    task_seed: int = 0
    split: str | Sequence[str] = "train"
    render_mode: str | None = None


@dataclass(frozen=True)
class _WithLibrary(_EveryGame):
    capacity: int | None = None


@dataclass(frozen=True)
class Options(_WithLibrary):
    """The options of `ArchitectBuilder-v0`, besides those of `Rules`."""

    library: str | PathLike | Library | dict[str, Any] | None = None  # a partner's, or else "growing"
    grow_every: int = 100
    grow_from: int = 2


@dataclass(frozen=True)
class SeriesOptions(_WithLibrary):
    """The options of the series game, besides `RULES`."""

    RULES: ClassVar = ("pointer", "noise", "reward", "instruction_cost", "max_rounds")

    task: str | PathLike | Task | dict[str, Any] = STREAM
    series_length: int = LENGTH
    novelty: float | None = None


@dataclass(frozen=True)
class TokenOptions(_WithLibrary):
    """The options of the token game, besides `RULES`."""

    RULES: ClassVar = ("message_length", "vocab_size", "noise", "reward", "instruction_cost", "max_rounds")

    library: str | PathLike | Library | dict[str, Any] | None = None  # a partner's, or else the task's
    permutation: int | None = None


@dataclass(frozen=True)
class DialogueOptions(_EveryGame):
    """The options of the dialogue game, besides `RULES`."""

    RULES: ClassVar = ("max_characters", "replies", "goal_text", "max_rounds")

    task: str | PathLike | Task | dict[str, Any] = "towers"
    series_length: int = TRIALS
    novelty: float | None = None


RULE_OPTIONS = [field.name for field in fields(Rules)]
OPTIONS = [field.name for field in fields(Options)] + RULE_OPTIONS


def too_late(name: str) -> InputError:
    return InputError(f"{name} is fixed when an environment is made; make a new one with the options that you want")


class Fixed:
    """An attribute that is set once. Tables, spaces and states are made from it, and would not follow a change."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __set__(self, env: object, value: object) -> None:
        if self.name in vars(env):
            raise too_late(self.name)
        vars(env)[self.name] = value


class JsonSpec:
    """A Gymnasium environment's `spec`, kept with its options in the JSON form that the environment also takes."""

    def __get__(self, env: Any, owner: type | None = None) -> EnvSpec | None:
        return getattr(env, "_spec", None)

    def __set__(self, env: Any, spec: EnvSpec | None) -> None:
        env._spec = spec and replace(spec, kwargs={name: _json_form(value) for name, value in spec.kwargs.items()})


def _json_form(value: Any) -> Any:
    if isinstance(value, Library | Task):
        return value.to_json()
    return value.value if isinstance(value, Enum) else plain(list(value) if isinstance(value, tuple) else value)
