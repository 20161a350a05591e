"""The paper's Algorithm 1: communicate, abstract, and again."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from architect_builder.abstraction import Program
from architect_builder.agents import Origin
from architect_builder.game import Library, Moves, Scene, Task
from architect_builder.game.round import NOTHING
from architect_builder.pace.architect import PaceArchitect
from architect_builder.pace.builder import PaceBuilder
from architect_builder.pace.learner import examples_of, learner_for, settled, training_scenes
from architect_builder.pace.networks import Games, signalling_loss
from architect_builder.pace.optimiser import descend
from architect_builder.pace.settings import Settings
from architect_builder.pace.tables import Parts
from architect_builder.progress import tracked
from architect_builder.runs import check_device, one_thread

Array = NDArray[Any]
PRIMING_EPOCHS, PRIMING_SCENES, MOST_PRIMING_PHASES = 400, 16, 10
PRIMED_EPOCHS = 20  # in a row with no mistake


class Epoch(NamedTuple):
    """One epoch's record. `q`, `uses` and `right` have an item for each slot; `right` counts the uses that were built
    exactly.
    """

    step: int
    loss: float
    q: Array
    uses: Array
    right: Array


def transitions(
    moves: Moves, slots: Array, cells: Array, rng: np.random.Generator | None = None
) -> tuple[Array, Array, Array, Array]:
    """Break programs, as (programs, instructions) arrays padded with -1, into one-step games; with `rng`, shuffled.

    Returns:
        The grids before (games, cells), the slots, the pointers, and the correct next grids.
    """
    stamps = moves.stamp_words.T.take(np.where(slots < 0, moves.no_op, moves.codec.encode(slots, cells)), 0)
    after = np.bitwise_or.accumulate(stamps, 1).reshape(slots.size, -1)
    order = np.flatnonzero(slots >= 0)
    order = order if rng is None else rng.permutation(order)
    after = after.take(order, 0)
    before = after ^ stamps.reshape(slots.size, -1).take(order, 0)
    grids, targets = (np.unpackbits(words.view(np.uint8), 1, moves.cells, "little") for words in (before, after))
    return grids, slots.take(order), cells.take(order), targets


class Trainer:
    """Trains a PACE pair on `scenes`, over a channel that changes a word with chance `noise`."""

    def __init__(
        self, architect: PaceArchitect, builder: PaceBuilder, scenes: Sequence[Scene], seed: int = 0, noise: float = 0.0
    ) -> None:
        self.architect, self.builder, self.noise = architect, builder, noise
        self.settings = architect.settings
        self.scenes = [architect.parts(scene) for scene in scenes]
        self.learner = learner_for(self.settings, seed)
        self.examples = examples_of(architect.board, self.scenes, self._preferred, self.settings.given)
        self.rng = np.random.default_rng([seed, 2])
        self.history: list[Epoch] = []
        self.step = 0  # abstraction phases so far
        self.final_epochs = 0  # epochs since they ended
        self.interactions = self.samples_trained = 0
        self.finished = False

    @classmethod
    def new(
        cls,
        task: Task,
        settings: Settings,
        seed: int = 0,
        *,
        capacity: int | None = None,
        pointer: bool = True,
        noise: float = 0.0,
        first_programs: Mapping[str, Parts] | None = None,
        writer: Callable[[Scene], Parts] | None = None,
    ) -> Trainer:
        """A trainer with an untrained pair, on a task's training scenes."""
        check_device(settings.device)
        settings = settled(settings, task)
        architect = PaceArchitect(task.board, capacity or task.capacity, settings, seed, first_programs, writer)
        builder = PaceBuilder(task.board, capacity or task.capacity, settings, seed, pointer=pointer)
        for agent in (architect, builder):
            Origin(task, pointer).mark(agent)
        return cls(architect, builder, training_scenes(task, settings.most_scenes, seed), seed, noise)

    @property
    def expected_steps(self) -> int:
        """How many abstraction phases there will be, unless candidates run out or entries are swapped."""
        return self.architect.library.capacity - 2 if self.settings.steps is None else self.settings.steps

    def phases(self) -> Iterator[None]:
        """Train to the end, pausing after each communication phase."""
        while not self.finished:
            if self.final_epochs or (self.history and not self.abstract()):  # these pause as often as the others
                epochs = min(self.settings.epochs, self.settings.final_epochs - self.final_epochs)
                self.communicate(epochs)
                self.final_epochs += epochs
                self.finished = self.final_epochs == self.settings.final_epochs
            else:
                self.communicate(self.settings.epochs)
            yield

    def _preferred(self, library: Library) -> list[Program]:
        return self.architect.preferred(self.scenes)

    def abstract(self) -> bool:
        """The abstraction phase: introduce the entry that most shortens the preferred programs, if there is one."""
        if self.step == (self.settings.steps if self.settings.abstraction else self.expected_steps):
            return False
        if self.settings.abstraction:
            if not (proposal := self.learner.propose(self.architect.library, self.examples)):
                return False
            self.architect.introduce(*proposal)
        self.step += 1
        return True

    def communicate(self, epochs: int) -> None:
        """The communication phase: choose programs, play their signalling games, and update the networks and the
        bandit.
        """
        architect, builder, s = self.architect, self.builder, self.settings
        capacity = architect.library.capacity
        with one_thread(), torch.enable_grad():
            for _ in tracked(range(epochs), "training", epochs):
                grids, slots, pointers, targets = transitions(
                    architect.tables.moves, *self._choose_programs(), self.rng
                )
                arrays = [grids, slots, pointers, targets, *self._draw_channel(len(slots), capacity)]
                heard, right, loss = self._play(Games(*(torch.from_numpy(a).to(s.device) for a in arrays)))
                architect.bandit.update(slots, right)
                self.interactions += len(slots)
                self.samples_trained += len(slots)
                if s.rehearsals:
                    builder.memory.add(heard, grids, pointers, targets)
                    self.samples_trained += builder.rehearse(s.rehearsals)
                uses, rights = (np.bincount(used, minlength=capacity) for used in (slots, slots[right]))
                self.history.append(Epoch(self.step, loss, architect.bandit.q.copy(), uses, rights))

    def _play(self, games: Games) -> tuple[Array, Array, float]:
        """Descend batch by batch. Returns the words heard, which games were built exactly, and the last loss."""
        architect, builder, played = self.architect, self.builder, []
        for batch in games.batches(self.settings.batch_size):
            loss, heard, guesses = signalling_loss(
                architect.speaker, builder.network, batch, len(architect.library), self.settings
            )
            descend(loss, self.settings.learning_rate, architect.adam, builder.adam)
            played.append((heard, guesses > 0))
        words, built = (torch.cat(column).cpu().numpy() for column in zip(*played, strict=True))
        return words, (built == games.targets.cpu().numpy()).all(1), loss.item()

    def _choose_programs(self) -> tuple[Array, Array]:
        scenes, count, bandit = self.scenes, self.settings.scenes_per_epoch, self.architect.bandit
        if count is not None:
            scenes = [scenes[index] for index in self.rng.integers(len(scenes), size=count).tolist()]
        factors = bandit.factors()
        arms = self.architect.tables.arms(scenes, factors.tolist())
        chosen = np.arange(len(scenes)), bandit.choose(arms.worth(factors), self.rng)
        return arms.slots[chosen], arms.cells[chosen]

    def _draw_channel(self, games: int, words: int) -> list[Array]:
        gumbel = -np.log(-np.log(self.rng.random((games, words), np.float32) + np.float32(1e-20)))
        if not self.noise:
            return [gumbel]
        return [gumbel, np.where(self.rng.random(games) < self.noise, self.rng.integers(words, size=games), NOTHING)]


def primed_pair(task: Task, settings: Settings, seed: int = 0) -> tuple[PaceArchitect, PaceBuilder]:
    """A pair that has words for the two blocks and for nothing else, ready to learn in live play."""
    settings = replace(settings, steps=0, epochs=PRIMING_EPOCHS, final_epochs=0, scenes_per_epoch=PRIMING_SCENES)
    trainer = Trainer.new(task, settings, seed)
    for _ in tracked(range(MOST_PRIMING_PHASES), "teaching the two blocks", MOST_PRIMING_PHASES):
        trainer.communicate(settings.epochs)
        if all((epoch.right == epoch.uses).all() for epoch in trainer.history[-PRIMED_EPOCHS:]):
            break
    return trainer.architect, trainer.builder
