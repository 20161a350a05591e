"""A spatial policy for SB3, with one logit for each (slot, cell)."""

from __future__ import annotations

from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor, nn

from architect_builder import InputError, Library, full_library
from architect_builder.game import Board, Layout, moves_for
from architect_builder_baselines.sb3.trained import Trained, attribute
from architect_builder_baselines.spatial import Scorer, Stamps

GAIN = 10.0  # logits must move by several units, which would take thousands of steps at a usual learning rate


def spatial_kwargs(env: Any) -> dict[str, Any]:
    """The `policy_kwargs` for a spatial policy on a Gymnasium environment or a `VecEnv`.

    The policy follows that environment's library as it trains. A growing library fills its slots in a fixed order, so a
    maskable policy is given that order, and masks hide what is yet to come.
    """
    task, library = attribute(env, "task")[0], attribute(env, "library")[0]
    order = full_library(task, library.capacity)
    trained = Trained(library).attach(env, follows=True)
    return {"board": task.board, "library": order if order.extends(library) else library, "trained": trained}


class SpatialNet(nn.Module):
    """Logits and a value for either seat, from observations of shape (batch, size).

    The architect's logits come from the missing cells convolved with the library's own stamps: how many each placement
    hits and misses, and a `Scorer` for those that miss none. The builder's come from a table of word by slot and from
    the pointer. The seats share no weight that shapes their logits, and nothing is masked here.
    """

    def __init__(self, board: Board, library: Library, channels: int) -> None:
        super().__init__()
        self.layout, self.stamps = Layout(board, library.capacity), Stamps(moves_for(board, library))
        self.scorer = Scorer(2, channels)
        self.overlap = nn.Parameter(torch.zeros(2))
        self.meanings = nn.Parameter(torch.zeros(library.capacity, library.capacity))
        self.pointing = nn.Parameter(torch.zeros(()))
        self.critic = nn.Sequential(nn.Linear(channels + library.capacity + 6, 64), nn.ReLU(), nn.Linear(64, 1))
        self.latent_dim_pi, self.latent_dim_vf = library.capacity * board.cells, 1

    def set_library(self, library: Library) -> None:
        self.stamps = Stamps(moves_for(self.layout.board, library)).to(self.overlap.device)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        planes, stamps = self.layout.planes(observations), self.stamps
        goal, built, missing, pointer = (planes[name].flatten(1) for name in ("goal", "built", "missing", "pointer"))
        architect = planes["seat"][:, :1]
        if planes["seat"].frac().any():
            raise InputError(
                "the spatial policy reads cells as 0 and 1, not rescaled; use VecNormalize(norm_obs=False)"
            )
        logits: Any = 0.0
        pooled = missing.new_zeros(len(missing), self.scorer.first.out_channels)
        if architect.any():
            features = self.scorer.embed(torch.stack([planes["missing"], planes["built"]], 1))
            pooled = torch.bmm(missing[:, None], features)[:, 0] / 10
            hits = missing @ stamps.cover.T
            rows, actions = (hits == stamps.sizes.clamp(min=1)).nonzero().T
            per_hit, per_miss = self.overlap * GAIN / 4
            logits = torch.addr(
                hits * (per_hit - per_miss), architect[:, 0], (stamps.sizes + 2 * (stamps.sizes == 0)) * per_miss
            )
            logits = logits.index_put_(
                (rows, actions), self.scorer(features, missing, stamps, rows, actions), accumulate=True
            )
        if not architect.all():
            heard = (planes["word"] @ self.meanings * GAIN)[:, :, None] + (pointer * (self.pointing * GAIN))[:, None]
            logits = heard.flatten(1) + logits
        counts = torch.stack([missing.sum(1), built.sum(1), (built * (1 - goal)).sum(1), planes["rounds"]], 1) / 10
        return logits, self.critic(torch.cat([pooled, planes["word"], planes["seat"], counts], 1))

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self(observations)[0]

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self(observations)[1]


def trained_of(policy: object) -> Trained | None:
    """What a spatial policy has been trained with; None for any other."""
    return policy.trained if isinstance(policy, _Spatial) else None


def set_policy_library(model: BaseAlgorithm, library: Library) -> None:
    """Give a model's spatial policy new stamps. Any other policy is left as it is."""
    if isinstance(policy := model.policy, _Spatial):
        policy.set_library(library)
        policy.trained.refresh()
        # This is what SB3's own save and load rebuild it from.
        model.policy_kwargs = {**model.policy_kwargs, "library": library, "trained": policy.trained}


class _Spatial:
    masked = False

    def __init__(
        self: Any,
        *args: Any,
        board: Board,
        library: Library,
        trained: Trained | None = None,
        channels: int = 16,
        **kwargs: Any,
    ) -> None:
        self.board, self.channels, self.layout = board, channels, Layout(board, library.capacity)
        self.trained: Trained = trained or Trained(library)
        self.library: Library = self._stamps_for(library)
        super().__init__(*args, **kwargs)
        if self.observation_space.shape != (self.layout.size,):
            raise InputError(
                f"this spatial policy reads observations of shape ({self.layout.size},), not "
                f"{self.observation_space.shape}; give it the environment's own, unchanged"
            )

    def _stamps_for(self, known: Library) -> Library:
        """Without masks, a stamp that the environment lacks would look like a good move."""
        return known if self.masked and known.extends(self.trained.library) else self.trained.library

    def set_library(self: Any, library: Library) -> None:
        self.library = library
        for module in list(self.modules()):
            if isinstance(module, SpatialNet):
                module.set_library(library)

    def set_training_mode(self, mode: bool) -> None:
        if mode and self.trained.follows:
            self.trained.refresh()
            if (library := self._stamps_for(self.library)) != self.library:
                self.set_library(library)
        super().set_training_mode(mode)  # type: ignore[misc]

    def predict(self, observation: Any, *args: Any, **kwargs: Any) -> Any:
        self.trained.check(self.layout, observation, kwargs.get("action_masks", args[3] if len(args) > 3 else None))
        return super().predict(observation, *args, **kwargs)  # type: ignore[misc]

    def _get_constructor_parameters(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("board", "library", "trained", "channels")}
        return {**super()._get_constructor_parameters(), **own}  # type: ignore[misc]


class _ActorCritic(_Spatial):
    mlp_extractor: Any
    action_net: Any
    value_net: Any

    def _build(self: Any, lr_schedule: Schedule) -> None:
        self.mlp_extractor = SpatialNet(self.board, self.library, self.channels)
        self.action_net, self.value_net = nn.Identity(), nn.Identity()
        self.optimizer = self.optimizer_class(self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs)

    def forward(self, obs: Tensor, *args: Any, **kwargs: Any) -> Any:
        if self.trained.loaded:  # the first step of training on
            self.trained.check(self.layout, obs.cpu(), kwargs.get("action_masks"))
            self.trained.loaded = False
        return super().forward(obs, *args, **kwargs)  # type: ignore[misc]


class SpatialPolicy(_ActorCritic, ActorCriticPolicy):
    """For `PPO` and `A2C`. Give it `policy_kwargs=spatial_kwargs(env)`."""


class MaskableSpatialPolicy(_ActorCritic, MaskableActorCriticPolicy):
    """For `MaskablePPO`. Give it `policy_kwargs=spatial_kwargs(env)`."""

    masked = True


class _QValues(SpatialNet):
    def forward(self, observations: Tensor) -> Tensor:  # type: ignore[override]
        advantages, value = super().forward(observations)
        return advantages / GAIN + value


class SpatialQPolicy(_Spatial, DQNPolicy):
    """For `DQN`. Give it `policy_kwargs=spatial_kwargs(env)`."""

    def make_q_net(self) -> QNetwork:
        network = super().make_q_net()
        network.q_net = nn.Sequential(_QValues(self.board, self.library, self.channels))
        return network.to(self.device)
