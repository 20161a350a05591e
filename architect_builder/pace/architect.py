"""PACE's architect: program tables, a bandit, a speaker and a library."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from architect_builder.abstraction import Program
from architect_builder.agents import Exchange, check_board
from architect_builder.errors import InputError
from architect_builder.game import Board, Entry, Library, Moves, Scene
from architect_builder.pace.bandit import Bandit
from architect_builder.pace.learner import examples_of, first_parts, learner_for, tables_for
from architect_builder.pace.networks import Speaker
from architect_builder.pace.optimiser import AdamState
from architect_builder.pace.settings import Settings
from architect_builder.pace.tables import Arms, Change, Parts


class PaceArchitect:
    """Says the program that its bandit values most, one instruction at a time, and then stops.

    Args:
        first_programs: By scene name, the programs that it starts from. By default, each scene's own.
        writer: Writes the first program of a scene that those lack.
    """

    def __init__(
        self,
        board: Board,
        capacity: int,
        settings: Settings,
        seed: int = 0,
        first_programs: Mapping[str, Parts] | None = None,
        writer: Callable[[Scene], Parts] | None = None,
    ) -> None:
        self.board, self.settings, self.first_programs, self.writer = board, settings, first_programs, writer
        self.options = {"vocabulary": "free"}
        self.rng = np.random.default_rng([seed, 0])
        self.bandit = Bandit(capacity, settings)
        self.tables = tables_for(board, capacity, settings)
        self.speaker = Speaker(capacity, settings.hidden, self.rng).to(settings.device)
        self.adam = AdamState(self.speaker)
        for slot in range(2 if settings.fresh_words else 0):
            self.speaker.claim(slot, slot + 1, self.rng)
        self.learning = False
        self.intent: int | None = None
        self._seen: list[Parts] = []
        self._parts: Parts = ()
        self._to_say: list[tuple[int, int]] = []

    @property
    def library(self) -> Library:
        return self.tables.moves.library

    @property
    def words(self) -> list[int]:
        """The word for each entry."""
        return self.speaker.words(len(self.library))

    def parts(self, scene: Scene) -> Parts:
        if self.first_programs is None:
            return first_parts(self.board, scene, self.settings)
        if scene.name not in self.first_programs:
            if self.writer is not None:
                return self.writer(scene)
            raise InputError(
                f"this architect's programs came from a synthesiser, which was not shown the scene {scene.name!r}"
            )
        return self.first_programs[scene.name]

    def preferred(self, scenes: Sequence[Parts], rng: np.random.Generator | None = None) -> list[Program]:
        """The program that the bandit chooses for each scene; with `rng`, exploring."""
        factors = self.bandit.factors()
        tables = self.tables.of_all(scenes, factors.tolist())
        chosen = self.bandit.choose(Arms.of(tables).worth(factors), rng)
        return [table[index] for table, index in zip(tables, chosen.tolist(), strict=True)]

    def introduce(self, slot: int, entry: Entry) -> None:
        """Put `entry` in the next free slot, or in place of another."""
        self.tables.introduce(Change(slot, entry, self.bandit.factors().tolist()))
        self.bandit.introduce(slot)
        if self.settings.fresh_words:
            self.speaker.claim(slot, len(self.library), self.rng)

    def sit(self, moves: Moves) -> None:
        check_board(self, self.board, moves)

    def reset(self, scene: Scene | None) -> None:
        if scene is None:
            raise InputError("an architect was put in the builder's seat")
        self._parts, words = self.parts(scene), self.words
        (program,) = self.preferred([self._parts], self.rng if self.learning else None)
        self._to_say = [(slot, self.board.codec.encode(words[slot], cell)) for slot, cell in reversed(program)]

    def act(self, observation: Any, mask: Any) -> int | None:
        self.intent, action = self._to_say.pop() if self._to_say else (None, None)
        return action

    def learn(self, exchanges: Sequence[Exchange]) -> None:
        """Update the bandit, then introduce the entry that most shortens the scenes seen live, if there is room."""
        known = [exchange for exchange in exchanges if exchange.intent is not None]
        self.bandit.update([e.intent or 0 for e in known], [e.built == e.target for e in known])
        self._seen.append(self._parts)
        if self.settings.abstraction and not self.library.is_full:
            examples = examples_of(self.board, self._seen, lambda _: self.preferred(self._seen))
            learner = learner_for(replace(self.settings, learner=None))  # a named one may take minutes
            if proposal := learner.propose(self.library, examples):
                self.introduce(*proposal)

    def arrays(self) -> dict[str, torch.Tensor]:
        """Its numbers by name. They are the live ones, so copying into them loads a checkpoint."""
        bandit = {"q": torch.from_numpy(self.bandit.q), "trials": torch.from_numpy(self.bandit.trials)}
        return {**self.speaker.state_dict(), **bandit, **self.adam.arrays()}
