"""The network parts that the SB3 policy and the synthesisers share: they score a placement by what lies around it."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from architect_builder.game import Moves


class Stamps(nn.Module):
    """A library's placements on a board, as tensors. None of it is learnt or saved.

    Attributes:
        covers: Whether each cell is covered by each action, as an array of shape (cells, actions).
        rim: The cells that touch those of each action, (actions, cells).
        sizes: How many cells each action covers, (actions,).
        ends: The first and last cell of each action, (actions, 2).
    """

    rim: Tensor
    sizes: Tensor
    ends: Tensor

    def __init__(self, moves: Moves) -> None:
        super().__init__()
        board, grid = moves.board, (moves.board.height, moves.board.width)
        cover = np.unpackbits(moves.stamp_words.T.copy().view(np.uint8), 1, board.cells, "little")
        self.covers = cover.T.astype(np.min_scalar_type(moves.sizes.max()), order="C")
        padded = np.pad(cover.reshape(-1, *grid), ((0, 0), (1, 1), (1, 1)))
        near = padded[:, :-2, 1:-1] | padded[:, 2:, 1:-1] | padded[:, 1:-1, :-2] | padded[:, 1:-1, 2:]
        last = (board.cells - 1 - cover[:, ::-1].argmax(1)) * (moves.sizes > 0)
        ends = np.stack([board.codec.decode(np.arange(moves.actions))[1], last], 1)
        for name, array in (("rim", near.reshape(cover.shape) > cover), ("sizes", moves.sizes)):
            self.register_buffer(name, torch.tensor(array, dtype=torch.float32), persistent=False)
        self.register_buffer("ends", torch.tensor(ends), persistent=False)

    def hits(self, grids: NDArray[np.bool_]) -> NDArray[Any]:
        """How many cells of each of `grids` (batch, cells) each action covers. Shape (batch, actions)."""
        hits = np.empty((len(grids), self.covers.shape[1]), self.covers.dtype)
        for grid, row in zip(grids, hits, strict=True):  # few cells are set, so this is quicker than a product
            np.add.reduce(self.covers.compress(grid, 0), 0, hits.dtype, out=row)
        return hits


@lru_cache(maxsize=8)
def _neighbours(count: int, height: int, width: int, device: torch.device) -> Tensor:
    """For each cell of so many grids, the 3 x 3 cells around it in those grids once padded. Shape (cells, 9)."""
    padded = torch.arange(count * (height + 2) * (width + 2), device=device).view(count, height + 2, width + 2)
    return padded[:, :height, :width].reshape(-1, 1) + padded[0, :3, :3].flatten()


class Scorer(nn.Module):
    """Convolutions over the grid, and a score for each placement that lies wholly on wanted cells.

    Any grid size works.
    """

    def __init__(self, planes: int, channels: int) -> None:
        super().__init__()
        self.channels = channels
        self.first = nn.Conv2d(planes, channels, 5, padding=2)
        self.second = nn.Conv2d(channels, channels, 3, padding=1)
        self.hidden = nn.Linear(2 * channels + 4, 2 * channels)
        self.score = nn.Linear(2 * channels, 1)

    def embed(self, planes: Tensor, wanted: Tensor) -> Tensor:
        """(batch, planes, height, width) to features of shape (batch, cells, channels).

        Only the `wanted` cells (batch, cells) are ever read, and they are few. So the second convolution is worked out
        at those alone, and the others' features are 0.
        """
        count, _, height, width = planes.shape
        first = self.first(planes.contiguous(memory_format=torch.channels_last)).permute(0, 2, 3, 1)
        first = nn.functional.pad(first, (0, 0, 1, 1, 1, 1))
        at = wanted.flatten().nonzero()[:, 0]
        around = _neighbours(count, height, width, at.device).index_select(0, at)
        near = nn.functional.embedding(around, first.flatten(0, 2)).relu()  # (wanted cells, 9, channels)
        second = nn.functional.linear(
            near.flatten(1), self.second.weight.permute(0, 2, 3, 1).flatten(1), self.second.bias
        )
        features = first.new_zeros(wanted.numel(), self.channels).index_copy(0, at, near[:, 4] + second.relu())
        return features.view(count, -1, self.channels)

    def forward(self, features: Tensor, wanted: Tensor, stamps: Stamps, rows: Tensor, actions: Tensor) -> Tensor:
        """A score for each of `actions` in the matching grid of `rows`. `wanted` has shape (batch, cells)."""
        cells = (stamps.ends.index_select(0, actions) + rows[:, None] * wanted.shape[1]).flatten()
        # A look-up, since the gradient of index_select is not repeatable on a GPU.
        at_ends = nn.functional.embedding(cells, features.flatten(0, 1)).view(len(actions), 2 * features.shape[2])
        touching = torch.linalg.vecdot(stamps.rim.index_select(0, actions), wanted.index_select(0, rows))
        sizes = stamps.sizes.index_select(0, actions)
        counts = torch.stack([sizes / 4, sizes.log(), touching / 2, (touching == 0).float()], 1)
        return self.score(self.hidden(torch.cat([at_ends, counts], 1)).relu())[:, 0]
