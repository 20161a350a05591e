"""The library that a spatial policy was trained with, and noticing an environment that lacks it."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from architect_builder import InputError, Library
from architect_builder.agents import Origin
from architect_builder.envs import library_short_of
from architect_builder.game import Layout, moves_for, unpack


def attribute(env: Any, name: str) -> list[Any]:
    """An attribute of each copy of a `VecEnv`, or of one Gymnasium environment."""
    return env.get_attr(name) if isinstance(env, VecEnv) else [getattr(env.unwrapped, name)]


class Trained:
    """What a policy has been trained with. It is one of the `policy_kwargs`, so SB3 saves it, less its environment.

    Attributes:
        library: The largest library of any training environment.
        least: The smallest, which any environment that the policy plays in must have.
        origin: The training game, if it is known.
        env: The training environment.
        follows: Whether the policy reads the library from `env` itself, before each update.
        loaded: Whether it has been loaded, and has not yet met an environment to train on.
    """

    def __init__(self, library: Library) -> None:
        self.library = self.least = library
        self.origin: Origin | None = None
        self.env: Any = None
        self.follows = self.loaded = False

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "env": None, "loaded": True}

    def attach(self, env: Any, follows: bool) -> Trained:
        self.env, self.follows, self.loaded = env, follows, False
        self.origin = Origin(attribute(env, "task")[0], attribute(env, "rules")[0].pointer)
        self.refresh()
        return self

    def refresh(self) -> None:
        if self.env is not None and not getattr(self.env, "closed", False):
            libraries = attribute(self.env, "library")
            self.library, self.least = max(libraries, key=len), min(libraries, key=len)

    def refusal(self, theirs: str) -> InputError:
        return InputError(
            f"this policy was trained with a library of {len(self.library)} entries, but {theirs}. Evaluate it on an "
            "environment made with library=model.policy.trained.library; while it learns, pass FollowLibrary()"
        )

    def check(self, layout: Layout, observations: Any, masks: Any) -> None:
        """Refuse to begin an episode in an environment that lacks entries which the policy has learnt to use."""
        if self._lacking(layout, observations, masks):
            self.refresh()  # the training environment itself may have been given another library
            if lacking := self._lacking(layout, observations, masks):
                raise self.refusal(lacking)

    def _lacking(self, layout: Layout, observations: Any, masks: Any) -> str | None:
        observations = np.asarray(observations).reshape(-1, layout.size)
        planes = layout.planes(observations)
        if not len(rows := np.flatnonzero(~planes["built"].any((1, 2)))):
            return None
        if masks is None or np.all(masks):
            theirs = library_short_of(self.least, list(observations[rows]))
            return f"the environment has another, of {len(theirs)} entries" if theirs else None
        moves = moves_for(layout.board, self.least)
        opening = unpack(moves.legal(0), moves.actions).reshape(-1, moves.cells) > 0
        masks = np.asarray(masks, bool).reshape(len(observations), *opening.shape)
        for mask, pointer in zip(masks[rows], planes["pointer"][rows].reshape(len(rows), -1), strict=True):
            expected = opening & (pointer > 0) if pointer.any() else opening
            absent = (expected & ~mask).any(1)
            if absent.any() and mask[:2].any() and not absent[:2].any():  # otherwise it is no mask of the rules'
                return f"the environment has another, which shares only its first {absent.argmax()} entries"
        return None
