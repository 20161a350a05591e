"""The architect-builder game. Importing this package registers its games with Gymnasium and PettingZoo."""

import pkgutil
from typing import TYPE_CHECKING, Any, NamedTuple

import gymnasium
import pettingzoo

from architect_builder.abstraction import LibraryLearner, PlanningLearner, frontier, full_library, shortest_program
from architect_builder.agents import Agent, ScriptedArchitect, ScriptedBuilder, SeatedAgent
from architect_builder.envs.both_seats import BothSeatsVectorEnv
from architect_builder.envs.two_seats import ArchitectBuilderAEC, ArchitectBuilderParallel
from architect_builder.errors import InputError
from architect_builder.game import (
    ENV_ID,
    Block,
    DialogueState,
    Entry,
    GameState,
    Library,
    Naming,
    Scene,
    SeriesState,
    Shape,
    Task,
    TokenState,
    load_task,
)
from architect_builder.game.rules import DIALOGUE, GAMES, PAPER, SERIES, TOKENS, game_named
from architect_builder.lazy import loader

if TYPE_CHECKING:
    from architect_builder.agents import ChatAgent, ChatModel, Namer
    from architect_builder.evaluation import evaluate, read_transcript, record
    from architect_builder.experiments.challenges import benchmark
    from architect_builder.experiments.training import train
    from architect_builder.runs import Method, Run, Training

__version__ = "0.1.0"
__all__ = [
    "Agent", "Block", "ChatAgent", "ChatModel", "DialogueState", "Entry", "GameState", "InputError", "Library",
    "LibraryLearner", "Method", "Namer", "Naming", "PlanningLearner", "Run", "Scene", "ScriptedArchitect",
    "ScriptedBuilder", "SeatedAgent", "SeriesState", "Shape", "Task", "TokenState", "Training", "benchmark", "env",
    "evaluate", "frontier", "full_library", "load_task", "parallel_env", "read_transcript", "record",
    "shortest_program", "train", "vector_env",
]  # fmt: skip

__getattr__ = loader(
    __name__,
    {
        "agents": ["ChatAgent", "ChatModel", "Namer"],
        "evaluation": ["evaluate", "read_transcript", "record"],
        "runs": ["Method", "Run", "Training"],
        "experiments.challenges": ["benchmark"],
        "experiments.training": ["train"],
    },
)


class _Adapters(NamedTuple):
    """Where one game's environments are under `envs`. They are imported when they are first asked for."""

    single: str
    aec: str
    parallel: str
    vector: str | None = None
    both_seats: str | None = None


def _all_in(module: str, prefix: str, batched: bool = True) -> _Adapters:
    kinds = ["Env", "AEC", "Parallel"] + ["VectorEnv", "BothSeats"] * batched
    return _Adapters(*(f"{module}:{prefix}{kind}" for kind in kinds))


_ADAPTERS = {
    PAPER: _Adapters(
        "single:ArchitectBuilderEnv",
        "two_seats:ArchitectBuilderAEC",
        "two_seats:ArchitectBuilderParallel",
        "vector:ArchitectBuilderVectorEnv",
        "both_seats:BothSeatsVectorEnv",
    ),
    SERIES: _all_in("series", "Series"),
    TOKENS: _all_in("tokens", "Tokens"),
    DIALOGUE: _all_in("dialogue", "Dialogue", batched=False),
}


def _adapter(game: str, kind: str) -> Any:
    if (path := getattr(_ADAPTERS[game_named(game)], kind)) is None:
        raise InputError("a game of text is not batched; make an env for each pair, or use gymnasium.make_vec")
    return pkgutil.resolve_name(f"{__name__}.envs.{path}")


def env(*, game: str = ENV_ID, **options: Any) -> ArchitectBuilderAEC:
    """The two-seat game with this id or short name, such as "series", as a PettingZoo AEC environment."""
    return _adapter(game, "aec")(**options)


def parallel_env(*, game: str = ENV_ID, **options: Any) -> ArchitectBuilderParallel:
    """The same as a PettingZoo parallel environment."""
    return _adapter(game, "parallel")(**options)


def vector_env(num_envs: int, *, game: str = ENV_ID, **options: Any) -> BothSeatsVectorEnv:
    """Many copies of the same, in which each seat acts in batches."""
    return _adapter(game, "both_seats")(num_envs, **options)


def _register(name: str, adapters: _Adapters) -> None:
    # An environment checks its own actions and call order, so Gymnasium's wrappers for that would only slow it.
    single, aec, parallel = (f"{__name__}.envs.{path}" for path in adapters[:3])
    vector = adapters.vector and f"{__name__}.envs.{adapters.vector}"
    gymnasium.register(name, single, vector_entry_point=vector, order_enforce=False, disable_env_checker=True)
    pettingzoo.register("aec", name, entry_point=aec)
    pettingzoo.register("parallel", name, entry_point=parallel)


for _game, _name in GAMES.items():
    _register(_name, _ADAPTERS[_game])
