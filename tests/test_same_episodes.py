"""The same seeds and actions give the episodes of 0.1.0, which wrote the digests by running this file."""

import hashlib
import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import architect_builder as ab

DIGESTS = Path(__file__).parent / "fixtures/episodes.json"
OPTIONS = [
    {"grow_every": 1},
    {"library": "full"},
    {"library": "full", "noise": 0.3, "reward": "sparse"},
    {"library": "full", "vocabulary": "free", "noise": 0.2, "max_rounds": 4},
    {"library": "full", "pointer": False},
    {"library": "full", "builder_actions": "cells"},
    {"library": "full", "task": "towers"},
    {"library": "primitives", "task": "towers", "pointer": False, "split": "test"},
    {"library": "full", "task": "procedural", "split": "novel", "shapes_per_scene": 3},
    {"library": "full", "task": "large"},
]
CASES = {json.dumps([api, o]): (api, o) for o in OPTIONS for api in ("aec", "architect", "builder", "vector")}


def action_for(state, mask, rng):
    """By turns the scripted architect's word, a legal action and any action."""
    if mask is None:
        return (rng.random(state.game.board.cells) < 0.1).astype(np.int8)
    if state.sent is not None and rng.random() < 0.7:
        return state.sent
    return int(rng.choice(np.flatnonzero(mask)) if rng.random() < 0.9 else rng.integers(len(mask)))


def play(api, options):
    rng = np.random.default_rng(0)
    if api == "aec":
        env = ab.env(**options)
        env.reset(seed=5)
        for _ in range(200):
            seen, reward, over, _, _ = env.last()
            yield [*seen.values(), reward, over]
            env.reset() if over else env.step(action_for(env.game_state, seen.get("action_mask"), rng))
    elif api == "vector":
        env = gym.make_vec("ArchitectBuilder-v0", 6, role="builder", **options)
        *result, info = env.reset(seed=5)
        for _ in range(40):
            masks = info.get("action_mask", [None] * 6)
            yield [*result, info.get("action_mask", 0), info["library_size"]]
            *result, info = env.step(
                np.array([action_for(*pair, rng) for pair in zip(env.game_states, masks, strict=True)])
            )
    else:
        env = gym.make("ArchitectBuilder-v0", role=api, **options)
        *result, info = env.reset(seed=5)
        for _ in range(200):
            yield [*result, info.get("action_mask", 0), info["library_size"]]
            state = env.game_state
            *result, info = env.reset() if state.done else env.step(action_for(state, info.get("action_mask"), rng))


def digest(case):
    parts = (np.asarray(part, float).tobytes() for step in play(*CASES[case]) for part in step)
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


@pytest.mark.parametrize("case", CASES)
def test_the_episodes_are_those_of_the_first_release(case):
    assert digest(case) == json.loads(DIGESTS.read_text())[case]


if __name__ == "__main__":
    print(json.dumps({case: digest(case) for case in CASES}, indent=1))
