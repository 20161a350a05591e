"""An SB3 policy as an agent of the game."""

from __future__ import annotations

import copy
from typing import Any

from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import BasePolicy

from architect_builder import InputError, Library, Scene
from architect_builder.game import Moves
from architect_builder_baselines.sb3.policies import trained_of


class PolicyAgent:
    """Plays a policy's likeliest action, for `evaluate` or as a partner.

    Args:
        policy: `model.policy`. Only a maskable policy is given the mask, as in training.
        library: The library that it was trained with. A spatial policy knows its own.
        options: The rule options that it needs.
    """

    def __init__(
        self, policy: BasePolicy, library: Library | None = None, options: dict[str, Any] | None = None
    ) -> None:
        if trained := trained_of(policy):
            library = library or trained.library
            if not library.extends(trained.least):
                raise trained.refusal(f"PolicyAgent was given another, of {len(library)} entries")
            if trained.origin:
                trained.origin.mark(self)
        if library is None:
            raise InputError("give PolicyAgent the library that this policy was trained with")
        self.policy, self.library, self.options = policy, library, options or {}
        self.intent: int | None = None

    def __deepcopy__(self, memo: dict[int, Any]) -> PolicyAgent:
        # A policy keeps its last distribution, whose tensors cannot be copied if they were made in training.
        if latest := getattr(getattr(self.policy, "action_dist", None), "distribution", None):
            memo[id(latest)] = None
        twin = copy.copy(self)
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def sit(self, moves: Moves) -> None:
        if moves.actions != (actions := getattr(self.policy.action_space, "n", None)):
            raise InputError(
                f"this policy has {actions} actions, but the game has {moves.actions}; give it its own task"
            )
        self._codec = moves.codec

    def reset(self, scene: Scene | None) -> None:
        self._means_its_words = scene is not None and self.options.get("vocabulary") != "free"

    def act(self, observation: Any, mask: Any) -> int:
        masks = {"action_masks": mask} if isinstance(self.policy, MaskableActorCriticPolicy) else {}
        action = int(self.policy.predict(observation, deterministic=True, **masks)[0])
        slot, _ = self._codec.decode(action)
        self.intent = slot if self._means_its_words and slot < len(self.library) else None
        return action
