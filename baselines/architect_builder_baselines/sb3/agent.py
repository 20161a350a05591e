"""An SB3 policy as an agent of the game."""

from __future__ import annotations

from typing import Any

from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import BasePolicy

from architect_builder import InputError, Library, Scene
from architect_builder.game import Moves


class PolicyAgent:
    """Plays a policy's likeliest action, for `evaluate` or as a partner.

    Args:
        policy: `model.policy`. Only a maskable policy is given the mask, as in training.
        library: The library that it was trained with.
        options: The rule options that it needs.
    """

    def __init__(self, policy: BasePolicy, library: Library, options: dict[str, Any] | None = None) -> None:
        self.policy, self.library, self.options = policy, library, options or {}
        self.intent: int | None = None

    def sit(self, moves: Moves) -> None:
        if moves.actions != (actions := getattr(self.policy.action_space, "n", None)):
            raise InputError(
                f"this policy has {actions} actions, but the game has {moves.actions}; give it its own task"
            )
        self._cells = moves.cells

    def reset(self, scene: Scene | None) -> None:
        self._means_its_words = scene is not None and self.options.get("vocabulary") != "free"

    def act(self, observation: Any, mask: Any) -> int:
        masks = {"action_masks": mask} if isinstance(self.policy, MaskableActorCriticPolicy) else {}
        action = int(self.policy.predict(observation, deterministic=True, **masks)[0])
        slot = action // self._cells
        self.intent = slot if self._means_its_words and slot < len(self.library) else None
        return action
