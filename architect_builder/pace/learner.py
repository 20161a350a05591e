"""Which library learner PACE uses, what it is shown, and the tables that suit its entries."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from architect_builder.abstraction import (
    Examples,
    LibraryLearner,
    ParsingLearner,
    Program,
    RewritingLearner,
    SwappingLearner,
    find_learner,
)
from architect_builder.abstraction.cover_learner import has_large_shapes
from architect_builder.errors import InputError, require_extra
from architect_builder.game import Board, Library, Scene, Task
from architect_builder.game.tiling import tiling_of
from architect_builder.pace.settings import Settings
from architect_builder.pace.tables import CoverTables, ParsedTables, Parts, Tables, parts_of
from architect_builder.runs import Method


def training_scenes(task: Task, most: int, seed: int) -> list[Scene]:
    scenes = task.split("train")
    if len(scenes) <= most:
        return list(scenes)
    return [
        scenes[index] for index in np.random.default_rng([seed, 3]).choice(len(scenes), most, replace=False).tolist()
    ]


def settled(settings: Settings, task: Task) -> Settings:
    """With the learner "cover" in place of pace-plus's own, where runs of blocks would not serve."""
    if settings.learner or not (settings.reparse and settings.replace):
        return settings
    return replace(settings, learner="cover") if settings.given == "pictures" or has_large_shapes(task) else settings


def check_learner(method: Method, name: str | None) -> None:
    """Refuse a learner that cannot run, and options that it would ignore."""
    if name is not None:
        learner = find_learner(name)
        if learner.extra:
            require_extra(learner.extra)
        method.refuse_idle(f"with the learner {name!r}", "replace", *["search"] * (not learner.searches))


def learner_for(settings: Settings, seed: int = 0) -> LibraryLearner:
    if settings.learner:
        return find_learner(settings.learner).create(seed=seed, tries=settings.search)
    learner = ParsingLearner() if settings.reparse else RewritingLearner()
    return SwappingLearner(learner, settings.search) if settings.replace else learner


def tables_for(board: Board, capacity: int, settings: Settings) -> Tables:
    form = CoverTables if settings.covers else ParsedTables if settings.reparse else Tables
    return form(board, capacity, settings.keep)


def first_parts(board: Board, scene: Scene, settings: Settings) -> Parts:
    """The scene's own program or, given pictures, single blocks that cover its cells."""
    if settings.given == "programs":
        return parts_of(scene)
    if not (blocks := tiling_of(board, scene.goal, scene.goal).blocks):
        raise InputError(f"no program builds the scene {scene.name!r} with support")
    return ((0, blocks),)


def examples_of(
    board: Board,
    scenes: Sequence[Parts],
    programs: Callable[[Library], Iterable[Program]] | None = None,
    given: str = "programs",
) -> Examples:
    sequences = Counter(blocks for parts in scenes for _, blocks in parts)
    return Examples(board, sequences, programs, pictures=given == "pictures")
