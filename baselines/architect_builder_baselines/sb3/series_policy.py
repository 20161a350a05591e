"""A policy for the architect of the series game. Its weights know no slot: it reads each entry from the observation."""

from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from architect_builder import InputError
from architect_builder.game import SeriesLayout
from architect_builder_baselines.sb3.series_features import Features, read
from architect_builder_baselines.sb3.series_memory import size_with_memory
from architect_builder_baselines.sb3.spatial_net import GAIN

# The least log odds of a naming against placing. Names pay only once they are used well, so without this the policy
# gives them up for good before it has learnt to use one.
RAREST = -4.0


class SeriesNet(nn.Module):
    """Logits and a value, from observations of shape (batch, size).

    One small network scores each placement that lies wholly on missing cells, and all others share a logit. Another
    scores each naming, from the placements that it would join and the entry that it would replace.
    """

    def __init__(self, layout: SeriesLayout, hidden: int) -> None:
        super().__init__()
        self.layout = layout
        sample = read(layout, np.zeros((1, size_with_memory(layout)), np.float32))
        self.placement, self.union, self.slot = (nn.Linear(part.shape[-1], hidden) for part in sample[2:5])
        self.entry = nn.Linear(sample.slots.shape[-1], hidden)
        self.whole = nn.Sequential(nn.Linear(sample.whole.shape[-1] + hidden, hidden), nn.ReLU())
        self.context = nn.Linear(hidden, 2 * hidden)
        self.lay, self.name = nn.Linear(hidden, 1), nn.Linear(hidden, 1)
        widths = sum(part.shape[-1] for part in (sample.whole, sample.slots, sample.unions))
        self.gate = nn.Sequential(nn.Linear(widths, hidden), nn.ReLU(), nn.Linear(hidden, 1))
        self.stray = nn.Parameter(torch.zeros(()))
        self.judged = nn.Linear(sample.slots.shape[-1], hidden)
        self.critic = nn.Sequential(nn.Linear(sample.whole.shape[-1] + hidden, 64), nn.ReLU(), nn.Linear(64, 1))
        self.latent_dim_pi, self.latent_dim_vf = layout.actions, 1

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        if observations[:, : self.layout.cells].frac().any():
            raise InputError("the series policy reads cells as 0 and 1, not rescaled; use VecNormalize(norm_obs=False)")
        read_ = read(self.layout, observations.cpu().numpy())
        seen = Features(*(torch.as_tensor(part, device=observations.device) for part in read_))

        def with_library(layer: nn.Module) -> Tensor:
            return torch.cat([seen.whole, layer(seen.slots).relu().sum(1) / self.layout.capacity], 1)

        laying, naming = self.context(self.whole(with_library(self.entry))).chunk(2, 1)
        scores = self.lay((self.placement(seen.placements) + nn.functional.embedding(seen.rows, laying)).relu())
        placements = (self.stray * GAIN**2 - GAIN).expand(len(observations), self.layout.placements)
        placements = placements.index_put((seen.rows, seen.actions), scores[:, 0] * GAIN / 2)
        pairs = (self.slot(seen.slots) + naming[:, None])[:, :, None] + self.union(seen.unions)[:, None]
        which = (
            self.name(pairs.relu())[..., 0].masked_fill(~seen.nameable, -1e3).flatten(1).mul(GAIN / 2).log_softmax(1)
        )
        shares = which.detach().exp().view(seen.nameable.shape)
        likely = [(shares.sum(2)[..., None] * seen.slots).sum(1), (shares.sum(1)[..., None] * seen.unions).sum(1)]
        urge = self.gate(torch.cat([seen.whole, *likely], 1)) * GAIN / 2 + 1
        whether = RAREST + (urge + (urge**2 + 4).sqrt()) / 2  # a floor whose slope dies away slowly
        logits = torch.cat([placements.log_softmax(1), which + whether], 1)
        return logits, self.critic(with_library(self.judged)) * GAIN / 2

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self(observations)[0]

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self(observations)[1]


class SeriesPolicy(MaskableActorCriticPolicy):
    """For `MaskablePPO` on `env = WithMemory(make_vec_env(game="series"))`.

    Give it `policy_kwargs={"layout": env.layout}`.
    """

    def __init__(self, *args: Any, layout: SeriesLayout, hidden: int = 32, **kwargs: Any) -> None:
        self.layout, self.hidden = layout, hidden
        super().__init__(*args, **kwargs)
        if not isinstance(layout, SeriesLayout) or self.observation_space.shape != (size_with_memory(layout),):
            raise InputError("the series policy learns on WithMemory(env), and needs that environment's layout")

    def _build(self: Any, lr_schedule: Schedule) -> None:
        self.mlp_extractor = SeriesNet(self.layout, self.hidden)
        self.action_net, self.value_net = nn.Identity(), nn.Identity()
        self.optimizer = self.optimizer_class(
            self.parameters(), lr=lr_schedule(1), **{**self.optimizer_kwargs, "eps": 1e-8}
        )

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {**super()._get_constructor_parameters(), "layout": self.layout, "hidden": self.hidden}
