"""Every API has the same info keys at every step, and they are true however the episode ends."""

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3 import A2C
from stable_baselines3.common.vec_env import DummyVecEnv

import architect_builder as ab
from architect_builder.agents.scripted import architect_move
from architect_builder_baselines.sb3 import make_vec_env

ID, KEYS = "ArchitectBuilder-v0", {"instructions", "library_size", "is_success", "score", "action_mask"}


def good_action(state):
    return architect_move(state.game.architect, state.scene.goal, state.built) if state.sent is None else state.sent


@pytest.mark.parametrize("role", ["architect", "builder"])
@pytest.mark.parametrize("wrapped", [False, True])
def test_a_time_limit_gets_the_true_score_and_the_builder_none_before(role, wrapped):
    env = gym.make(ID, role=role, max_episode_steps=None if wrapped else 3)
    env = gym.wrappers.TimeLimit(gym.wrappers.RecordEpisodeStatistics(env), 3) if wrapped else env
    infos = [env.reset(options={"scene": "L+C"})[1]]
    infos += [env.step(good_action(env.unwrapped.game_state))[4] for _ in range(3)]
    assert all(set(info) == KEYS and not info["is_success"] for info in infos)
    assert [info["score"] for info in infos] == ([0, 1 / 4, 4 / 9, 0.6] if role == "architect" else [0, 0, 0, 0.6])


@pytest.mark.parametrize(("make", "cycles"), [(ab.env, 3), (ab.parallel_env, 6)])
def test_max_cycles_gets_the_true_score(make, cycles):
    env, scores = make(max_cycles=cycles), []
    env.reset(options={"scene": "L+C"})
    for _ in range(6):
        action = good_action(env.game_state)
        infos = env.step(action) or env.infos if make is ab.env else env.step(dict.fromkeys(env.agents, action))[4]
        assert all(set(info) == KEYS for info in infos.values())
        scores.append(infos["builder_0"]["score"])
    assert (scores, infos["architect_0"]["score"]) == ([0] * 5 + [0.6], 0.6)


def test_the_vector_environment_truncates():
    env = gym.make_vec(ID, 2, max_episode_steps=3)
    infos, cuts = [env.reset(seed=0)[1]], []
    for _ in range(8):
        *_, truncated, info = env.step([0, 0])
        infos, cuts = [*infos, info], [*cuts, truncated.all()]
    assert np.flatnonzero(cuts).tolist() == [2, 6]
    assert all(info[f"_{key}"].all() for info in infos for key in KEYS)


@pytest.mark.parametrize("native", [True, False])
def test_sb3_counts_a_cut_episode_as_a_failure(native):
    options = {"split": ["L+C", "l+l"], "max_episode_steps": 5, "library": "primitives"}
    env = make_vec_env(4, **options) if native else DummyVecEnv([lambda: gym.make(ID, **options)] * 4)
    env.seed(0)
    env.reset()
    logged, truth = [], []
    for _ in range(60):
        states = env.env.game_states if native else env.get_attr("game_state")
        _, _, dones, infos = env.step(np.array([good_action(state) for state in states]))
        logged += [
            (info["is_success"], info["TimeLimit.truncated"]) for info, done in zip(infos, dones, strict=True) if done
        ]
        truth += [state.scene.name == "l+l" for state, done in zip(states, dones, strict=True) if done]
    assert logged == [(short, not short) for short in truth]
    assert 0 < np.mean(truth) < 1
    assert list(A2C("MlpPolicy", env, seed=0).learn(40).ep_success_buffer) == [False] * 8
