"""The network of the spatial policies."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from architect_builder import InputError, Library
from architect_builder.game import Board, Layout, moves_for
from architect_builder_baselines.sb3.by_kind import Logits
from architect_builder_baselines.spatial import Scorer, Stamps

GAIN = 10.0  # logits must move by several units, which would take thousands of steps at a usual learning rate


class SpatialNet(nn.Module):
    """Logits and a value for either seat, from observations of shape (batch, size).

    The architect's logits come from the missing cells convolved with the library's own stamps: how many each placement
    hits and misses, and a `Scorer` for those that miss none. The builder's come from a table of word by slot and from
    the pointer. The seats share no weight that shapes their logits, and nothing is masked here.

    So an architect's kinds of action are each count of hits and misses, and each placement that misses nothing. A
    builder's are each slot, off the pointer and at it.
    """

    tallies: Tensor

    def __init__(self, board: Board, library: Library, channels: int) -> None:
        super().__init__()
        self.layout, self.scorer = Layout(board, library.capacity), Scorer(2, channels)
        self.overlap = nn.Parameter(torch.zeros(2))
        self.meanings = nn.Parameter(torch.zeros(library.capacity, library.capacity))
        self.pointing = nn.Parameter(torch.zeros(()))
        self.critic = nn.Sequential(nn.Linear(channels + library.capacity + 6, 64), nn.ReLU(), nn.Linear(64, 1))
        self.latent_dim_pi, self.latent_dim_vf = library.capacity * board.cells, 1
        self.set_library(library)

    def set_library(self, library: Library) -> None:
        moves, device = moves_for(self.layout.board, library), self.overlap.device
        self.stamps = Stamps(moves).to(device)
        self._sizes = np.maximum(moves.sizes, 2).astype(self.stamps.covers.dtype)  # off the grid, it misses as a block
        sizes, which = np.unique(self._sizes.astype(int), return_inverse=True)
        tallies = [(hits, size - hits) for size in sizes.tolist() for hits in range(size + 1)]
        self.register_buffer("tallies", torch.tensor(tallies, dtype=torch.float32, device=device), persistent=False)
        self._kind_type = np.min_scalar_type(len(tallies) + 2 * library.capacity + moves.actions)
        self._without_hits = (np.cumsum(sizes + 1) - sizes - 1)[which].astype(self._kind_type)

    def forward(self, observations: Tensor) -> tuple[Logits, Tensor]:
        planes, seen = self.layout.planes(observations), self.layout.planes(observations.detach().cpu().numpy())
        if (seen["seat"] % 1).any():
            raise InputError(
                "the spatial policy reads cells as 0 and 1, not rescaled; use VecNormalize(norm_obs=False)"
            )
        builders, count, parts = seen["seat"][:, 0] == 0, len(observations), list[Tensor]()
        if builders.all():
            kinds = np.empty((count, self.layout.actions), self._kind_type)
            pooled = observations.new_zeros(count, self.scorer.channels)
        else:
            parts, kinds, pooled = self._as_architect(planes, seen["missing"].reshape(count, -1) > 0)
        if builders.any():
            pointer = seen["pointer"][builders].reshape(-1, 1, self.layout.cells).astype(self._kind_type)
            firsts = sum(part.shape[1] for part in parts) + 2 * np.arange(len(self.meanings), dtype=self._kind_type)
            kinds[builders] = (firsts[:, None] + pointer).reshape(len(pointer), -1)
            pointed = self.pointing * torch.arange(2, device=observations.device)
            parts.append(((planes["word"] @ self.meanings)[:, :, None] + pointed).flatten(1) * GAIN)
        goal, built, missing = (seen[name].reshape(count, -1) for name in ("goal", "built", "missing"))
        counts = np.stack([missing.sum(1), built.sum(1), (built * (1 - goal)).sum(1), seen["rounds"]], 1) / 10
        known = torch.as_tensor(np.hstack([seen["word"], seen["seat"], counts]), device=observations.device)
        return Logits(torch.cat(parts, 1), kinds), self.critic(torch.cat([pooled, known], 1))

    def _as_architect(self, planes: dict[str, Tensor], wanted: NDArray[np.bool_]) -> tuple[list[Tensor], Any, Tensor]:
        """The logits of its two sorts of kind, each action's kind, and the features of the missing cells."""
        missing, by_tally = planes["missing"].flatten(1), self.tallies @ self.overlap * (GAIN / 4)
        features = self.scorer.embed(torch.stack([planes["missing"], planes["built"]], 1), missing)
        hits = self.stamps.hits(wanted)
        kinds, fits = hits + self._without_hits, np.divmod(np.flatnonzero(hits == self._sizes), hits.shape[1])
        places = np.arange(len(fits[0])) - np.searchsorted(fits[0], fits[0])  # of each among those of its row
        rows, actions, at, tallied = torch.as_tensor(np.stack([*fits, places, kinds[fits]]), device=missing.device)
        scores = self.scorer(features, missing, self.stamps, rows, actions) + by_tally[tallied]
        by_fit = missing.new_zeros(len(missing), places.max(initial=0) + 1).index_put((rows, at), scores)
        kinds[fits] = len(by_tally) + places
        return [by_tally.expand(len(missing), -1), by_fit], kinds, torch.bmm(missing[:, None], features)[:, 0] / 10

    def forward_actor(self, observations: Tensor) -> Logits:
        return self(observations)[0]

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self(observations)[1]


class QValues(SpatialNet):
    def forward(self, observations: Tensor) -> Tensor:  # type: ignore[override]
        advantages, value = super().forward(observations)
        return advantages._replace(by_kind=advantages.by_kind / GAIN + value).by_action()
