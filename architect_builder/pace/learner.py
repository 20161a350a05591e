"""Which library learner PACE uses, and what it is shown."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from architect_builder.abstraction import (
    Examples,
    LibraryLearner,
    ParsingLearner,
    Program,
    RewritingLearner,
    SwappingLearner,
)
from architect_builder.game import Board, Library, Scene, Task
from architect_builder.pace.settings import Settings
from architect_builder.pace.tables import Parts


def training_scenes(task: Task, most: int, seed: int) -> list[Scene]:
    scenes = task.split("train")
    if len(scenes) <= most:
        return list(scenes)
    return [
        scenes[index] for index in np.random.default_rng([seed, 3]).choice(len(scenes), most, replace=False).tolist()
    ]


def learner_for(settings: Settings) -> LibraryLearner:
    learner = ParsingLearner() if settings.reparse else RewritingLearner()
    return SwappingLearner(learner, settings.search) if settings.replace else learner


def examples_of(
    board: Board, scenes: Sequence[Parts], programs: Callable[[Library], Iterable[Program]] | None = None
) -> Examples:
    return Examples(board, Counter(blocks for parts in scenes for _, blocks in parts), programs)
