"""An SB3 policy as an agent of the game."""

import copy
from typing import Any

import numpy as np
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import BasePolicy

from architect_builder import InputError, Library, Scene
from architect_builder.game import SERIES, Moves, SeriesLayout
from architect_builder.runs import one_thread
from architect_builder_baselines.sb3.policies import trained_of
from architect_builder_baselines.sb3.series_memory import Memory
from architect_builder_baselines.sb3.series_policy import SeriesPolicy


class PolicyAgent:
    """Plays a policy's likeliest action, for `evaluate` or as a partner.

    Args:
        policy: `model.policy`. Only a maskable policy is given the mask, as in training.
        library: The library that it was trained with. A spatial or series policy knows its own.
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
        if isinstance(policy, SeriesPolicy):
            library, options = library or Library(capacity=policy.layout.capacity), {"game": SERIES, **(options or {})}
        if library is None:
            raise InputError("give PolicyAgent the library that this policy was trained with")
        self.policy, self.library, self.options = policy, library, options or {}
        self.intent: int | None = None

    def __deepcopy__(self, memo: dict[int, Any]) -> PolicyAgent:
        # A policy keeps its last distribution, whose tensors cannot be copied if they were made in training.
        if latest := getattr(getattr(self.policy, "action_dist", None), "__dict__", {}).get("distribution"):
            memo[id(latest)] = None
        twin = copy.copy(self)
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def sit(self, moves: Moves) -> None:
        actions = getattr(self.policy.action_space, "n", None)
        if actions not in (None, moves.actions, SeriesLayout(moves.board, moves.capacity).actions):
            raise InputError(
                f"this policy has {actions} actions, but the game has {moves.actions}; give it its own task"
            )
        self._codec = moves.codec

    def reset(self, scene: Scene | None) -> None:
        self._means_its_words = scene is not None and self.options.get("vocabulary") != "free"
        self._memory = Memory(self.policy.layout, 1) if isinstance(self.policy, SeriesPolicy) else None

    def act(self, observation: Any, mask: Any) -> Any:
        observation = self._memory.beside(observation[None])[0] if self._memory else observation
        masks = {"action_masks": mask} if isinstance(self.policy, MaskableActorCriticPolicy) else {}
        with one_thread():  # threads that wait for each other on a busy machine are many times slower
            predicted = self.policy.predict(observation, deterministic=True, **masks)[0]
        if predicted.ndim:  # tokens
            return predicted
        action = int(predicted)
        if self._memory:
            self._memory.note(np.array([action]))
        slot, _ = self._codec.decode(action)
        self.intent = slot if self._means_its_words and slot < len(self.library) else None
        return action
