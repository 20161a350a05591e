"""A spatial policy for SB3, with one logit for each (slot, cell)."""

from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor, nn

from architect_builder import InputError, Library, full_library
from architect_builder.game import Board, Layout
from architect_builder_baselines.sb3.by_kind import ByKind
from architect_builder_baselines.sb3.spatial_net import QValues, SpatialNet
from architect_builder_baselines.sb3.trained import Trained, attribute


def spatial_kwargs(env: Any) -> dict[str, Any]:
    """The `policy_kwargs` for a spatial policy on a Gymnasium environment or a `VecEnv`.

    The policy follows that environment's library as it trains. A growing library fills its slots in a fixed order, so a
    maskable policy is given that order, and masks hide what is yet to come.
    """
    task, library = attribute(env, "task")[0], attribute(env, "library")[0]
    order = full_library(task, library.capacity)
    trained = Trained(library).attach(env, follows=True)
    return {"board": task.board, "library": order if order.extends(library) else library, "trained": trained}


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
    action_dist: Any

    def _build(self: Any, lr_schedule: Schedule) -> None:
        self.mlp_extractor = SpatialNet(self.board, self.library, self.channels)
        self.action_net, self.value_net = nn.Identity(), nn.Identity()
        self.action_dist = ByKind(self.layout.actions)
        options = (
            {"fused": True}
            if self.optimizer_class is torch.optim.Adam and self.optimizer_kwargs.keys() <= {"eps"}
            else {}
        )
        self.optimizer = self.optimizer_class(self.parameters(), lr=lr_schedule(1), **options, **self.optimizer_kwargs)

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


class SpatialQPolicy(_Spatial, DQNPolicy):
    """For `DQN`. Give it `policy_kwargs=spatial_kwargs(env)`."""

    def make_q_net(self) -> QNetwork:
        network = super().make_q_net()
        network.q_net = nn.Sequential(QValues(self.board, self.library, self.channels))
        return network.to(self.device)
