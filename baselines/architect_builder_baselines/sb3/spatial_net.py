"""The network of the spatial policies."""

from __future__ import annotations

import numpy as np
import torch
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

    So the kinds of action are, in order: each count of hits and misses; each slot, off the pointer and at it; and each
    placement that misses nothing.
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
        self._without_hits = (np.cumsum(sizes + 1) - sizes - 1)[which].astype(np.uint32)

    def forward(self, observations: Tensor) -> tuple[Logits, Tensor]:
        planes, count, device = self.layout.planes(observations), len(observations), observations.device
        goal, built, missing = (planes[name].flatten(1) for name in ("goal", "built", "missing"))
        seen = self.layout.planes(observations.detach().cpu().numpy())
        if (seen["seat"] % 1).any():
            raise InputError(
                "the spatial policy reads cells as 0 and 1, not rescaled; use VecNormalize(norm_obs=False)"
            )
        builders, slots = seen["seat"][:, 0] == 0, len(self.meanings)
        by_tally = self.tallies @ self.overlap * (GAIN / 4)
        heard = (planes["word"] @ self.meanings)[:, :, None] + self.pointing * torch.arange(2, device=device)
        logits = [by_tally.expand(count, -1), heard.flatten(1) * GAIN]
        if builders.all():
            kinds, pooled = (
                np.empty((count, self.layout.actions), np.uint32),
                goal.new_zeros(count, self.scorer.channels),
            )
        else:
            features = self.scorer.embed(torch.stack([planes["missing"], planes["built"]], 1))
            pooled = torch.bmm(missing[:, None], features)[:, 0] / 10
            hits = self.stamps.hits(seen["missing"].reshape(count, -1) > 0)
            kinds, fits = hits + self._without_hits, np.divmod(np.flatnonzero(hits == self._sizes), hits.shape[1])
            places = np.arange(len(fits[0])) - np.searchsorted(fits[0], fits[0])  # of each among its row's
            rows, actions, at, alike = (
                torch.as_tensor(a, device=device) for a in (*fits, places, kinds[fits].astype(int))
            )
            scores = self.scorer(features, missing, self.stamps, rows, actions) + by_tally[alike]
            logits.append(goal.new_zeros(count, places.max(initial=0) + 1).index_put((rows, at), scores))
            kinds[fits] = len(by_tally) + 2 * slots + places
        if builders.any():
            pointer = seen["pointer"][builders].reshape(-1, 1, self.layout.cells).astype(np.uint32)
            first = len(by_tally) + 2 * np.arange(slots, dtype=np.uint32)
            kinds[builders] = (first[:, None] + pointer).reshape(len(pointer), -1)
        counts = torch.stack([missing.sum(1), built.sum(1), (built * (1 - goal)).sum(1), planes["rounds"]], 1) / 10
        value = self.critic(torch.cat([pooled, planes["word"], planes["seat"], counts], 1))
        return Logits(torch.cat(logits, 1), kinds), value

    def forward_actor(self, observations: Tensor) -> Logits:
        return self(observations)[0]

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self(observations)[1]


class QValues(SpatialNet):
    def forward(self, observations: Tensor) -> Tensor:  # type: ignore[override]
        advantages, value = super().forward(observations)
        return advantages._replace(by_kind=advantages.by_kind / GAIN + value).by_action()
