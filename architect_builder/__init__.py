"""The architect-builder game. Importing this package registers its games with Gymnasium and PettingZoo."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from architect_builder.abstraction import LibraryLearner, PlanningLearner, frontier, full_library, shortest_program
from architect_builder.agents import Agent, ScriptedArchitect, ScriptedBuilder, SeatedAgent
from architect_builder.envs.both_seats import BothSeatsVectorEnv
from architect_builder.envs.two_seats import ArchitectBuilderAEC, ArchitectBuilderParallel
from architect_builder.errors import InputError
from architect_builder.game import (
    ENV_ID,
    SERIES_ID,
    Block,
    Entry,
    GameState,
    Library,
    Naming,
    Scene,
    SeriesState,
    Shape,
    Task,
    load_task,
)
from architect_builder.game.rules import SERIES, game_named
from architect_builder.lazy import loader

if TYPE_CHECKING:
    from architect_builder.agents import Namer
    from architect_builder.evaluation import evaluate, read_transcript, record
    from architect_builder.experiments.training import train
    from architect_builder.runs import Method, Run, Training

__version__ = "0.1.0"
__all__ = [
    "Agent", "Block", "Entry", "GameState", "InputError", "Library", "LibraryLearner", "Method", "Namer", "Naming",
    "PlanningLearner", "Run", "Scene", "ScriptedArchitect", "ScriptedBuilder", "SeatedAgent", "SeriesState", "Shape",
    "Task", "Training", "env", "evaluate", "frontier", "full_library", "load_task", "parallel_env", "read_transcript",
    "record", "shortest_program", "train", "vector_env",
]  # fmt: skip

__getattr__ = loader(
    __name__,
    {
        "agents": ["Namer"],
        "evaluation": ["evaluate", "read_transcript", "record"],
        "runs": ["Method", "Run", "Training"],
        "experiments.training": ["train"],
    },
)
_series = loader(__name__, {"envs.series": ["SeriesAEC", "SeriesParallel", "SeriesBothSeats"]})


def env(*, game: str = ENV_ID, **options: Any) -> ArchitectBuilderAEC:
    """The two-seat game with this id, or "series" for short, as a PettingZoo AEC environment."""
    return (_series("SeriesAEC") if game_named(game) == SERIES else ArchitectBuilderAEC)(**options)


def parallel_env(*, game: str = ENV_ID, **options: Any) -> ArchitectBuilderParallel:
    """The same as a PettingZoo parallel environment."""
    return (_series("SeriesParallel") if game_named(game) == SERIES else ArchitectBuilderParallel)(**options)


def vector_env(num_envs: int, *, game: str = ENV_ID, **options: Any) -> BothSeatsVectorEnv:
    """Many copies of the same, in which each seat acts in batches."""
    return (_series("SeriesBothSeats") if game_named(game) == SERIES else BothSeatsVectorEnv)(num_envs, **options)


def _register(name: str, single: str, vector: str, aec: str, parallel: str) -> None:
    # An environment checks its own actions and call order, so Gymnasium's wrappers for that would only slow it.
    single, vector, aec, parallel = (f"{__name__}.envs.{path}" for path in (single, vector, aec, parallel))
    gymnasium.register(name, single, vector_entry_point=vector, order_enforce=False, disable_env_checker=True)
    pettingzoo.register("aec", name, entry_point=aec)
    pettingzoo.register("parallel", name, entry_point=parallel)


_register(
    ENV_ID,
    "single:ArchitectBuilderEnv",
    "vector:ArchitectBuilderVectorEnv",
    "two_seats:ArchitectBuilderAEC",
    "two_seats:ArchitectBuilderParallel",
)
_register(SERIES_ID, "series:SeriesEnv", "series:SeriesVectorEnv", "series:SeriesAEC", "series:SeriesParallel")
