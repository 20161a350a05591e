"""The architect-builder game. Importing this package registers `ArchitectBuilder-v0` with Gymnasium and PettingZoo."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from architect_builder.abstraction import LibraryLearner, PlanningLearner, frontier, full_library, shortest_program
from architect_builder.agents import Agent, ScriptedArchitect, ScriptedBuilder, SeatedAgent
from architect_builder.envs.both_seats import BothSeatsVectorEnv
from architect_builder.envs.two_seats import ArchitectBuilderAEC, ArchitectBuilderParallel
from architect_builder.errors import InputError, check_choice
from architect_builder.game import ENV_ID, Block, Entry, GameState, Library, Scene, Shape, Task, load_task

if TYPE_CHECKING:
    from architect_builder.evaluation import evaluate, read_transcript, record
    from architect_builder.experiments.training import train
    from architect_builder.runs import Method, Run, Training

__version__ = "0.1.0"
__all__ = [
    "Agent", "Block", "Entry", "GameState", "InputError", "Library", "LibraryLearner", "Method", "PlanningLearner",
    "Run", "Scene", "ScriptedArchitect", "ScriptedBuilder", "SeatedAgent", "Shape", "Task", "Training", "env",
    "evaluate", "frontier", "full_library", "load_task", "parallel_env", "read_transcript", "record",
    "shortest_program", "train", "vector_env",
]  # fmt: skip

# Loaded on first use, so that making an environment stays quick.
_LAZY = {
    **dict.fromkeys(("evaluate", "read_transcript", "record"), "evaluation"),
    **dict.fromkeys(("Method", "Run", "Training"), "runs"),
    "train": "experiments.training",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_LAZY[name]}"), name)


def env(**options: Any) -> ArchitectBuilderAEC:
    """The two-seat game as a PettingZoo AEC environment."""
    return ArchitectBuilderAEC(**options)


def parallel_env(**options: Any) -> ArchitectBuilderParallel:
    """The two-seat game as a PettingZoo parallel environment."""
    return ArchitectBuilderParallel(**options)


def vector_env(num_envs: int, *, game: str = ENV_ID, **options: Any) -> BothSeatsVectorEnv:
    """Many copies of the two-seat game with this id, in which each seat acts in batches."""
    check_choice("game", game, [ENV_ID])
    return BothSeatsVectorEnv(num_envs, **options)


# The environment checks its own actions and call order, so Gymnasium's wrappers for that would only slow it.
gymnasium.register(
    ENV_ID,
    entry_point="architect_builder.envs.single:ArchitectBuilderEnv",
    vector_entry_point="architect_builder.envs.vector:ArchitectBuilderVectorEnv",
    order_enforce=False,
    disable_env_checker=True,
)
pettingzoo.register("aec", ENV_ID, entry_point="architect_builder:env")
pettingzoo.register("parallel", ENV_ID, entry_point="architect_builder:parallel_env")
