"""The network parts that the SB3 policy and the synthesisers share: they score a placement by what lies around it."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn

from architect_builder.game import Moves, unpack


class Stamps(nn.Module):
    """A library's placements on a board, as tensors. None of it is learnt or saved.

    Attributes:
        cover: The cells that each action covers, (actions, cells).
        rim: The cells that touch those, (actions, cells).
        sizes: How many cells each action covers, (actions,).
        ends: The first and last cell of each action, (actions, 2).
    """

    cover: Tensor
    rim: Tensor
    sizes: Tensor
    ends: Tensor

    def __init__(self, moves: Moves) -> None:
        super().__init__()
        board, stamps = moves.board, moves.stamps[: moves.size * moves.cells]
        cover = np.zeros((moves.actions, board.height, board.width), np.int8)
        cover[: len(stamps)] = [unpack(stamp, board.cells).reshape(cover.shape[1:]) for stamp in stamps]
        padded = np.pad(cover, ((0, 0), (1, 1), (1, 1)))
        rim = (padded[:, :-2, 1:-1] | padded[:, 2:, 1:-1] | padded[:, 1:-1, :-2] | padded[:, 1:-1, 2:]) > cover
        ends = [
            (board.codec.decode(action)[1], max(0, stamp.bit_length() - 1)) for action, stamp in enumerate(moves.stamps)
        ]
        for name, array in (("cover", cover), ("rim", rim), ("sizes", moves.sizes)):
            self.register_buffer(
                name, torch.tensor(array, dtype=torch.float32).flatten(min(1, array.ndim - 1)), persistent=False
            )
        self.register_buffer("ends", torch.tensor(ends), persistent=False)


class Scorer(nn.Module):
    """Convolutions over the grid, and a score for each placement that lies wholly on wanted cells.

    Any grid size works.
    """

    def __init__(self, planes: int, channels: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(planes, channels, 5, padding=2)
        self.second = nn.Conv2d(channels, channels, 3, padding=1)
        self.hidden = nn.Linear(2 * channels + 4, 2 * channels)
        self.score = nn.Linear(2 * channels, 1)

    def embed(self, planes: Tensor) -> Tensor:
        """(batch, planes, height, width) to features of shape (batch, cells, channels)."""
        x = self.first(planes.contiguous(memory_format=torch.channels_last)).relu()
        return (x + self.second(x).relu()).permute(0, 2, 3, 1).flatten(1, 2)

    def forward(self, features: Tensor, wanted: Tensor, stamps: Stamps, rows: Tensor, actions: Tensor) -> Tensor:
        """A score for each of `actions` in the matching grid of `rows`. `wanted` has shape (batch, cells)."""
        cells = (stamps.ends.index_select(0, actions) + rows[:, None] * wanted.shape[1]).flatten()
        # A look-up, since the gradient of index_select is not repeatable on a GPU.
        at_ends = nn.functional.embedding(cells, features.flatten(0, 1)).view(len(actions), 2 * features.shape[2])
        touching = torch.linalg.vecdot(stamps.rim.index_select(0, actions), wanted.index_select(0, rows))
        sizes = stamps.sizes.index_select(0, actions)
        counts = torch.stack([sizes / 4, sizes.log(), touching / 2, (touching == 0).float()], 1)
        return self.score(self.hidden(torch.cat([at_ends, counts], 1)).relu())[:, 0]
