"""An environment's randomness: each draw is a hash of its seed, episode and round.

So play and noise never disturb the sequence of goals, and copy i of a vector environment draws exactly what a single
environment with its seed does. Each function takes ints or uint64 arrays.
"""

from typing import Any

import numpy as np

_ALL = 2**64 - 1


def _mix(x: Any) -> Any:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & _ALL
    x = (x ^ x >> 27) * 0x94D049BB133111EB & _ALL
    return x ^ x >> 31


def first_key(seed: int) -> Any:
    return _mix(int(seed) & _ALL)


def seed_behind(env: Any) -> int:
    """The seed that a Gymnasium environment's `np_random` stands for. One that was set by hand is asked for a seed."""
    return int(env.np_random.integers(2**63) if env.np_random_seed == -1 else env.np_random_seed)


def next_key(key: Any) -> Any:
    """Each episode has a key, from which all its draws are made."""
    return key + 0x9E3779B97F4A7C15 & _ALL


def draw_scene(key: Any, scenes: int) -> Any:
    return _mix(key) % scenes


def draw_series(key: Any) -> Any:
    """The seed of a series."""
    return _mix(key)


def draw_partner(key: Any, partners: int) -> Any:
    return _mix(_mix(key)) % partners


def draw_wording(key: Any) -> Any:
    """The seed of an architect's own choices."""
    return _mix(_mix(_mix(key)))


def draw_misheard(key: Any, round: Any, noise: float, words: Any) -> Any:
    """The word that noise delivers in place of this round's, or -1 (which an array holds as its two's complement)."""
    draw = _mix(_mix(key) + round + 1 & _ALL)
    return (draw >> 32 < noise * 2**32) * ((draw & 0xFFFFFFFF) % words + 1) - 1


def draw_swaps(seed: int, positions: int, tokens: int) -> Any:
    """For each position of a message, the token that each one arrives as. Shape (positions, tokens)."""
    draws = _mix(first_key(seed) + np.arange(positions * tokens, dtype=np.uint64))
    return draws.reshape(positions, tokens).argsort(1)
