"""The bandit that chooses between a scene's programs."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from architect_builder.pace.settings import Settings


class Bandit:
    """Keeps a Q-value for each slot: how often the builder gets that entry right.

    A program is worth the product, over its instructions, of `gamma * Q`.
    """

    def __init__(self, capacity: int, settings: Settings) -> None:
        self.settings = settings
        self.q = np.full(capacity, float(settings.q_init))
        self.trials = np.zeros(capacity, np.int64)

    def introduce(self, slot: int) -> None:
        self.q[slot], self.trials[slot] = self.settings.q_init, 0

    def update(self, slots: ArrayLike, rewards: ArrayLike) -> None:
        """Move each slot's Q by `alpha` towards its reward, once per sample, in order."""
        slots, alpha = np.asarray(slots, np.int16), self.settings.alpha
        order, counts = slots.argsort(kind="stable"), np.bincount(slots, minlength=len(self.q))
        later = (
            np.repeat(counts.cumsum(), counts) - np.arange(len(slots)) - 1
        )  # how many samples of its slot follow each
        fading = (1 - alpha) ** np.arange(counts.max() + 1)
        self.q *= fading[counts]
        self.q += np.bincount(slots[order], alpha * fading[later] * np.asarray(rewards)[order], len(self.q))
        self.trials += counts

    def factors(self) -> NDArray[np.float64]:
        """What one instruction with each slot multiplies a program's worth by. Shape (capacity,)."""
        s = self.settings
        if s.selector == "shortest":
            return np.full(len(self.q), 0.5)
        return s.gamma * np.minimum(1, self.q + s.optimism / np.sqrt(np.maximum(self.trials, 1e-9)))

    def choose(self, worth: NDArray[np.float64], rng: np.random.Generator | None = None) -> NDArray[np.intp]:
        """For each row of `worth` (scenes, programs), padded with -1, the best program; with `rng`, epsilon-greedy."""
        chosen = worth.argmax(1)
        if rng is not None and self.settings.selector == "bandit":
            explores = rng.random(len(worth)) < self.settings.epsilon
            chosen[explores] = rng.integers((worth[explores] >= 0).sum(1))
        return chosen
