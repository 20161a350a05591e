"""PACE's builder: a network that starts with no knowledge of any word, and its memory of exchanges."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from architect_builder.agents import Exchange, check_board
from architect_builder.game import Board, Layout, Moves, Scene
from architect_builder.game.board import unpack
from architect_builder.pace.networks import Builder, building_loss
from architect_builder.pace.optimiser import AdamState, descend
from architect_builder.pace.settings import Settings
from architect_builder.runs import one_thread

Array = NDArray[Any]
RELUCTANCE = 6.0  # a new scene can show cells at offsets that training never did, and they must stay empty


class Memory:
    """The last `size` exchanges with each word, so that rare words are kept and old meanings fade."""

    def __init__(self, capacity: int, size: int, cells: int) -> None:
        self.grids, self.targets = (np.zeros((capacity, size, cells), np.uint8) for _ in range(2))
        self.pointers = np.zeros((capacity, size), np.int64)
        self.counts = np.zeros(capacity, np.int64)

    def add(self, words: Array, grids: Array, pointers: Array, targets: Array) -> None:
        size = self.pointers.shape[1]
        for word in np.unique(words).tolist():
            rows = np.flatnonzero(words == word)[-size:]
            at = word, (self.counts[word] + np.arange(len(rows))) % size
            self.grids[at], self.pointers[at], self.targets[at] = grids[rows], pointers[rows], targets[rows]
            self.counts[word] += len(rows)

    def sample(self, count: int, rng: np.random.Generator) -> tuple[Array, Array, Array, Array]:
        """Words, each heard word as likely as any other, with a grid, pointer and target for each."""
        words = rng.choice(np.flatnonzero(self.counts), count)
        at = words, rng.integers(np.minimum(self.counts[words], self.pointers.shape[1]))
        return words, self.grids[at], self.pointers[at], self.targets[at]


class PaceBuilder:
    """Answers with the whole next grid. It is given words, pointers, grids and correct next grids, and nothing else."""

    def __init__(self, board: Board, capacity: int, settings: Settings, seed: int = 0, *, pointer: bool = True) -> None:
        self.settings, self.layout = settings, Layout(board, capacity)
        self.options = {"builder_actions": "cells", "capacity": capacity, "pointer": pointer}
        self.rng = np.random.default_rng([seed, 1])
        self.network = Builder(
            board, capacity, settings.hidden, self.rng, relative=settings.relative, pointer=pointer
        ).to(settings.device)
        if settings.covers and self.network.relative:
            self.network.bias3.detach().sub_(RELUCTANCE)
        self.adam = AdamState(self.network)
        self.memory = Memory(capacity, settings.memory, board.cells)

    def sit(self, moves: Moves) -> None:
        check_board(self, self.layout.board, moves)

    def reset(self, scene: Scene | None) -> None:
        """It keeps nothing about an episode."""

    def act(self, observation: Any, mask: Any) -> NDArray[np.int8]:
        planes = self.layout.planes(np.asarray(observation))
        seen = (
            planes["built"].reshape(1, -1),
            planes["word"][None].astype(np.float32),
            planes["pointer"].reshape(1, -1).argmax(1),
        )
        with torch.inference_mode():
            logits = self.network(*(torch.from_numpy(array).to(self.settings.device) for array in seen))
        return (logits[0].cpu().numpy() > 0).view(np.int8)

    def learn(self, exchanges: Sequence[Exchange]) -> None:
        """Remember an episode's exchanges, and rehearse."""
        if exchanges:
            words, pointers = np.array([(e.word, e.pointer or 0) for e in exchanges]).T
            grids, targets = np.array(
                [[unpack(bits, self.layout.cells) for bits in (e.grid, e.target)] for e in exchanges]
            ).swapaxes(0, 1)
            self.memory.add(words, grids, pointers, targets)
            with one_thread(), torch.enable_grad():
                self.rehearse(self.settings.lesson)

    def rehearse(self, batches: int) -> int:
        """Train on remembered exchanges; returns how many."""
        size = self.settings.batch_size
        for _ in range(batches):
            words, grids, pointers, targets = (
                torch.from_numpy(a).to(self.settings.device) for a in self.memory.sample(size, self.rng)
            )
            heard = torch.nn.functional.one_hot(words, self.network.capacity).float()
            descend(
                building_loss(self.network(grids, heard, pointers), targets), self.settings.learning_rate, self.adam
            )
        return batches * size

    def arrays(self) -> dict[str, torch.Tensor]:
        """Its numbers by name. They are the live ones, so copying into them loads a checkpoint."""
        memory = {f"memory.{name}": torch.from_numpy(array) for name, array in vars(self.memory).items()}
        return {**self.network.state_dict(), **memory, **self.adam.arrays()}
