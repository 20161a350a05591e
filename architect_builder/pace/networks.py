"""The speaker and builder networks, and the loss of the signalling game that trains them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from architect_builder.game import Board
from architect_builder.pace.settings import Settings

CERTAIN = 30.0  # a logit that settles the matter


def _weights(shape: tuple[int, ...], inputs: int, rng: np.random.Generator) -> nn.Parameter:
    """PyTorch's usual initialisation for a layer with so many `inputs`, drawn from `rng` so that no global seed is
    touched.
    """
    return nn.Parameter(torch.from_numpy(rng.uniform(-1, 1, shape) / inputs**0.5).float())


class Speaker(nn.Module):
    """From a one-hot entry to a word, through one hidden layer."""

    claims: Tensor

    def __init__(self, capacity: int, hidden: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.from_entry, self.bias1 = _weights((capacity, hidden), capacity, rng), _weights((hidden,), capacity, rng)
        self.weight2, self.bias2 = _weights((hidden, capacity), hidden, rng), _weights((capacity,), hidden, rng)
        self.register_buffer("claims", torch.zeros(capacity, capacity))

    def forward(self, entries: int) -> Tensor:
        """Word logits for the first `entries` slots. Shape (entries, capacity)."""
        return (self.from_entry[:entries] + self.bias1).relu() @ self.weight2 + self.bias2 + self.claims[:entries]

    @torch.no_grad()
    def words(self, entries: int) -> list[int]:
        """The likeliest word for each of the first `entries` slots."""
        return self(entries).argmax(1).tolist()

    def claim(self, slot: int, entries: int, rng: np.random.Generator) -> None:
        """Give `slot` a random word that none of the other first `entries` slots uses."""
        used = {word for other, word in enumerate(self.words(entries)) if other != slot}
        self.claims[slot] = 0
        self.claims[slot, rng.choice([word for word in range(len(self.claims)) if word not in used])] = CERTAIN


class Builder(nn.Module):
    """From a grid, a one-hot word and a one-hot pointer to the next grid, through two hidden layers.

    A `relative` builder reads only the word, and gives a logit for each offset from the pointer at which it might add
    a cell. So a word learnt in one place holds everywhere. Weights have shape (inputs, outputs).
    """

    offsets: Tensor

    def __init__(
        self, board: Board, capacity: int, hidden: int, rng: np.random.Generator, *, relative: bool, pointer: bool
    ) -> None:
        super().__init__()
        self.capacity, self.relative = capacity, relative and pointer
        cells, across, up = board.cells, 2 * board.width - 1, 2 * board.height - 1
        inputs, outputs = (capacity, across * up) if self.relative else (capacity + cells * (1 + pointer), cells)
        self.from_word, self.bias1 = _weights((capacity, hidden), inputs, rng), _weights((hidden,), inputs, rng)
        self.weight2, self.bias2 = _weights((hidden, hidden), hidden, rng), _weights((hidden,), hidden, rng)
        self.weight3, self.bias3 = _weights((hidden, outputs), hidden, rng), _weights((outputs,), hidden, rng)
        self.from_grid = None if self.relative else _weights((cells, hidden), inputs, rng)
        self.from_pointer = None if self.relative or not pointer else _weights((cells, hidden), inputs, rng)
        place = torch.arange(cells) // board.width * across + torch.arange(cells) % board.width
        self.register_buffer("offsets", place - place[:, None] + across * up // 2, persistent=False)  # [pointer, cell]

    def forward(self, grids: Tensor, words: Tensor, pointers: Tensor) -> Tensor:
        """Logits of the next grids (batch, cells), from grids (batch, cells), one-hot words (batch, capacity) and
        pointers (batch,).
        """
        x = words @ self.from_word + self.bias1
        if self.from_grid is not None:
            x = x + grids.float() @ self.from_grid
        if self.from_pointer is not None:
            x = x + self.from_pointer[pointers]
        outputs = (x.relu() @ self.weight2 + self.bias2).relu() @ self.weight3 + self.bias3
        return outputs.gather(1, self.offsets[pointers]).masked_fill(grids > 0, CERTAIN) if self.relative else outputs


class Games(NamedTuple):
    """One-step signalling games, with their randomness drawn in advance.

    Attributes:
        grids: The grids before, (games, cells).
        slots: The entries meant, (games,).
        pointers: The pointed cells, (games,).
        targets: The correct next grids, (games, cells).
        gumbel: Gumbel noise, (games, capacity).
        misheard: The word that the channel delivers in place of the one sent, or -1, (games,). None if it is clean.
    """

    grids: Tensor
    slots: Tensor
    pointers: Tensor
    targets: Tensor
    gumbel: Tensor
    misheard: Tensor | None = None


def signalling_loss(speaker: Speaker, builder: Builder, games: Games, entries: int, settings: Settings) -> Tensor:
    """The loss that both networks descend: the builder's cross-entropy plus the positive-signalling term.

    This is the definition. Training uses `descent.Descent`, which computes the same gradients faster.
    """
    logits = speaker(entries)
    soft = ((logits[games.slots] + games.gumbel) / settings.temperature).softmax(1)
    words = F.one_hot(soft.argmax(1), builder.capacity) + soft - soft.detach()  # hard forwards, soft backwards
    if games.misheard is not None:
        words = torch.where(
            games.misheard[:, None] >= 0, F.one_hot(games.misheard.clamp(min=0), builder.capacity), words
        )
    building = F.binary_cross_entropy_with_logits(builder(games.grids, words, games.pointers), games.targets.float())
    return building + settings.signalling * signalling_term(logits)


def signalling_term(logits: Tensor) -> Tensor:
    """Low when each entry is sure of its word and different entries use different words."""
    log_p = logits.log_softmax(1)
    mean = log_p.exp().mean(0)
    return (mean * (mean + 1e-9).log()).sum() - (log_p.exp() * log_p).sum(1).mean()
