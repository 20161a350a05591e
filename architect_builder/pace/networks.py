"""The speaker and builder networks, and the loss of the signalling game that trains them."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from architect_builder.game import Board
from architect_builder.game.round import NOTHING, misread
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
        return torch.addmm(
            self.bias2 + self.claims[:entries], (self.from_entry[:entries] + self.bias1).relu(), self.weight2
        )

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
        x = torch.addmm(self.bias1, words, self.from_word)
        if self.from_grid is not None:
            x.addmm_(grids.float(), self.from_grid)
        if self.from_pointer is not None:
            x += F.embedding(pointers, self.from_pointer)
        x = torch.addmm(self.bias2, x.relu_(), self.weight2)
        outputs = torch.addmm(self.bias3, x.relu_(), self.weight3)
        return outputs.gather(1, self.offsets[pointers]).masked_fill(grids > 0, CERTAIN) if self.relative else outputs


class Games(NamedTuple):
    """One-step signalling games, with their randomness drawn in advance.

    Attributes:
        grids: The grids before, (games, cells).
        slots: The entries meant, (games,).
        pointers: The pointed cells, (games,).
        targets: The correct next grids, (games, cells).
        gumbel: Gumbel noise, (games, capacity).
        misheard: The word that the channel delivers in place of the one sent, or NOTHING, (games,). None if
            the channel is clean.
    """

    grids: Tensor
    slots: Tensor
    pointers: Tensor
    targets: Tensor
    gumbel: Tensor
    misheard: Tensor | None = None

    def batches(self, size: int) -> list[Games]:
        return [
            Games(*batch) for batch in zip(*(column.split(size) for column in self if column is not None), strict=True)
        ]


class Played(NamedTuple):
    """Some games' loss, the words heard (games,) and the builder's logits (games, cells)."""

    loss: Tensor
    heard: Tensor
    guesses: Tensor


def signalling_loss(speaker: Speaker, builder: Builder, games: Games, entries: int, settings: Settings) -> Played:
    """The loss that both networks descend: the builder's cross-entropy plus the positive-signalling term."""
    logits = speaker(entries)
    soft = ((F.embedding(games.slots, logits) + games.gumbel) / settings.temperature).softmax(1)
    heard, slope = soft.argmax(1), soft - soft.detach()
    if games.misheard is not None:  # the speaker had no say in a word that noise replaced
        heard, slope = misread(heard, games.misheard), slope * (games.misheard == NOTHING)[:, None]
    words = torch.zeros_like(soft).scatter_(1, heard[:, None], 1) + slope  # hard forwards, soft backwards
    guesses = builder(games.grids, words, games.pointers)
    loss = torch.add(building_loss(guesses, games.targets), signalling_term(logits), alpha=settings.signalling)
    return Played(loss, heard, guesses.detach())


def building_loss(guesses: Tensor, targets: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(guesses, targets.float())


def signalling_term(logits: Tensor) -> Tensor:
    """Low when each entry is sure of its word and different entries use different words."""
    log_p = logits.log_softmax(1)
    p = log_p.exp()
    mean = p.mean(0)
    return torch.sub(mean @ (mean + 1e-9).log(), (p * log_p).sum(), alpha=1 / len(p))
