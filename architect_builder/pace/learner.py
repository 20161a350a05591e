"""The library learner: which entry to introduce next."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from architect_builder.abstraction import Corpus, Program, best_candidate
from architect_builder.game import Board, Entry, Library, Scene, Task
from architect_builder.pace.settings import Settings
from architect_builder.pace.tables import Parts


def training_scenes(task: Task, most: int, seed: int) -> list[Scene]:
    scenes = task.split("train")
    if len(scenes) <= most:
        return list(scenes)
    return [
        scenes[index] for index in np.random.default_rng([seed, 3]).choice(len(scenes), most, replace=False).tolist()
    ]


class Learner:
    """Proposes the entry that most shortens the programs of `scenes`."""

    def __init__(self, board: Board, scenes: Sequence[Parts], settings: Settings) -> None:
        self.board, self.settings = board, settings
        self._shapes = Counter(blocks for parts in scenes for _, blocks in parts)
        self._plan: tuple[Library, int] | None = None

    @cached_property
    def _corpus(self) -> Corpus:
        return Corpus(self._shapes, Library())

    def propose(self, library: Library, preferred: Callable[[], Sequence[Program]]) -> tuple[int, Entry] | None:
        """A slot and the entry to put in it, or None if nothing would help.

        `preferred` gives each scene's best program.
        """
        if library.is_full:
            return self._swap(library) if self.settings.replace else None
        if self.settings.reparse:
            entry, _ = self._corpus.use(library).best() or (None, 0)
        else:
            entry = best_candidate(self.board, library, preferred())
        return None if entry is None else (len(library), entry)

    def _swap(self, library: Library) -> tuple[int, Entry] | None:
        """One exchange towards the best library that a search of the training programs finds."""
        corpus = self._corpus
        if self._plan is None:
            empty = Library(capacity=library.capacity)
            self._plan = corpus.improve(corpus.use(empty).fill(empty), self.settings.search), corpus.length
        plan, length = self._plan
        if corpus.use(library).length <= length:
            return None
        wanted = next(entry for entry in plan if entry not in library.entries)
        spare = [slot for slot, entry in enumerate(library) if entry not in plan.entries]
        return min(spare, key=lambda slot: corpus.use(library.put(slot, wanted)).length), wanted
