import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import game_options

import architect_builder as ab
from architect_builder import InputError, Library, ScriptedArchitect, ScriptedBuilder, full_library
from architect_builder.agents.scripted import architect_move

ID, N = "ArchitectBuilder-v0", 5


class Quitter(ScriptedArchitect):
    """Stops after 0 to 2 instructions."""

    def reset(self, scene):
        self.left = len(scene.blocks) % 3

    def act(self, observation, mask):
        self.left -= 1
        return super().act(observation, mask) if self.left >= 0 else None


def good_action(state):
    return architect_move(state.game.architect, state.scene.goal, state.built) if state.sent is None else state.sent


def assert_same(ours, theirs):
    """Our infos have every key at every step, where SyncVectorEnv's have only those that some copy gave."""
    for key in (key for key in ours if not key.startswith("_")):
        present = theirs.get(f"_{key}", np.zeros(N, bool))
        assert (ours[f"_{key}"] == present).all(), key
        if key == "final_info":
            assert_same(ours[key], {k: v for k, v in theirs[key].items() if "action_mask" not in k})  # it is the no-op
        else:
            for row in np.flatnonzero(present):
                assert (
                    ours[key][row] == pytest.approx(theirs[key][row])
                    if key == "score"
                    else np.array_equal(ours[key][row], theirs[key][row])
                )
            assert key not in ("score", "is_success") or not ours[key][~present].any()
    assert set(theirs) <= set(ours)


@settings(max_examples=250)
@given(
    game_options(
        role=st.sampled_from(["architect", "builder"]),
        pointer=st.sampled_from([True, True, False]),
        max_episode_steps=st.sampled_from([None, None, 1, 4]),
    ),
    st.sampled_from(AutoresetMode),
    st.booleans(),
    st.integers(0, 2**40),
)
def test_it_equals_single_environments(options, mode, with_partners, seed):
    check_against_single_environments(options, mode, with_partners, seed)


@pytest.mark.parametrize("role", ["architect", "builder"])
@pytest.mark.parametrize("options", [{"task": "large"}, {"width": 16, "height": 8}, {"split": ["L+C", "l+l"]}], ids=str)
def test_it_equals_single_environments_on_other_boards(role, options):
    check_against_single_environments({"role": role, "library": "full", **options}, AutoresetMode.NEXT_STEP, False, 0)


def check_against_single_environments(options, mode, with_partners, seed):
    if with_partners:
        own = Library(capacity=options["capacity"])
        partners = (
            [ScriptedBuilder(), ScriptedBuilder(own)]
            if options["role"] == "architect"
            else [ScriptedArchitect(own), Quitter()]
        )
        options = {**options, "partner": partners}
    ours = gym.make_vec(ID, N, autoreset_mode=mode, **options)
    theirs = gym.vector.SyncVectorEnv([lambda: gym.make(ID, **copy.deepcopy(options))] * N, autoreset_mode=mode)
    assert ours.metadata["autoreset_mode"] is mode
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    rng, results = np.random.default_rng(seed), [env.reset(seed=seed) for env in (ours, theirs)]
    for step in range(25):
        (*arrays, info), (*expected, expected_info) = results
        assert data_equivalence(arrays, expected, exact=True)
        assert_same(info, expected_info)
        states = ours.game_states
        assert states == [env.unwrapped.game_state for env in theirs.envs]
        if mode is AutoresetMode.DISABLED and len(arrays) > 1 and (ended := arrays[2] | arrays[3]).any():
            results = [env.reset(options={"reset_mask": ended.copy()}) for env in (ours, theirs)]
            continue
        if step == 12:  # from here on, episodes with different libraries run side by side
            for env in (ours, *(env.unwrapped for env in theirs.envs)):
                env.set_library(
                    Library(full_library(env.task, env.library.capacity).entries[:4], env.library.capacity), "architect"
                )
        if "action_mask" in info:
            actions = [
                rng.choice([good_action(s), good_action(s), rng.choice(np.flatnonzero(m)), rng.integers(len(m))])
                for s, m in zip(states, info["action_mask"], strict=True)
            ]
        else:
            actions = rng.random(ours.action_space.shape) < 0.1
        results = [env.step(np.array(actions)) for env in (ours, theirs)]


@pytest.mark.parametrize("task", ["letters", "towers"])
@pytest.mark.parametrize("role", ["architect", "builder"])
def test_switching_masks_off_changes_nothing_else(task, role):
    masked, bare = (gym.make_vec(ID, 64, task=task, role=role, library="full", masks=masks) for masks in (True, False))
    _, info = masked.reset(seed=1)
    bare.reset(seed=1)
    for _ in range(20):
        actions = (info["action_mask"] * np.random.default_rng(0).random(info["action_mask"].shape)).argmax(1)
        (*expected, info), (*arrays, bare_info) = masked.step(actions), bare.step(actions)
        assert data_equivalence(arrays, expected, exact=True)
        assert set(info) - set(bare_info) == {"action_mask", "_action_mask"}


def test_one_library_grows_from_one_count_and_reaches_each_episode_at_its_reset():
    env, solved, mixed = gym.make_vec(ID, 16, grow_every=10), 0, False
    _, info = env.reset(seed=0)
    ended = np.zeros(16, bool)
    for _ in range(60):
        before, restarting = info["library_size"], ended
        _, _, ended, _, info = env.step([good_action(state) for state in env.game_states])
        solved += info["is_success"].sum()
        assert len(env.library) == 2 + solved // 10
        assert (info["library_size"] == np.where(restarting, len(env.library), before)).all()
        mixed |= len(set(info["library_size"])) > 1
    assert mixed
    assert env.library.entries == full_library(env.task).entries[: len(env.library)]


def test_kept_arrays_never_change_and_a_copy_goes_on_alone():
    env = gym.make_vec(ID, N, library="full")
    env.reset(seed=0)
    kept = env.step(np.zeros(N, int))
    copied, twin = copy.deepcopy(kept), pickle.loads(pickle.dumps(env))
    for action in range(2, 40):
        assert data_equivalence(twin.step(np.full(N, action)), env.step(np.full(N, action)), exact=True)
    assert data_equivalence(kept, copied, exact=True)


def test_a_scene_or_a_state_applies_to_every_copy():
    single, env = ab.env(library="full"), gym.make_vec(ID, N, render_mode="ansi")
    single.reset(options={"scene": "L+C"})
    single.step(0)
    single.step(0)
    _, info = env.reset(options={"state": single.game_state})
    assert env.game_states == [single.game_state] * N
    assert (info["action_mask"] == single.observe("architect_0")["action_mask"]).all()
    env.reset(options={"scene": "A+B"})
    assert ({state.scene.name for state in env.game_states}, len(env.render())) == ({"A+B"}, N)


def test_bad_input():
    env = gym.make_vec(ID, 2, autoreset_mode=AutoresetMode.DISABLED, max_rounds=1)
    env.reset()
    for actions, cause in (
        ([0, -1], "0 to 2429 .*not -1"),
        ([0, 2430], "not 2430"),
        ([0], "2 whole numbers"),
        ([0.0, 1.0], "float"),
    ):
        with pytest.raises(InputError, match=cause):
            env.step(actions)
    env.step([0, 0])
    with pytest.raises(InputError, match="call reset"):
        env.step([0, 0])
    with pytest.raises(InputError, match="num_envs must be"):
        gym.make_vec(ID, 10**9)


def test_spawned_workers_find_the_environment():
    env = gym.make_vec(f"architect_builder:{ID}", 2, vectorization_mode="async", vector_kwargs={"context": "spawn"})
    observations, _ = env.reset(seed=0)
    env.close()
    assert (observations == gym.make_vec(ID, 2).reset(seed=0)[0]).all()


def test_a_million_random_steps_keep_every_invariant():
    env, rng = gym.make_vec(ID, 2000, library="full", masks=False), np.random.default_rng(0)
    before = env.layout.planes(env.reset(seed=0)[0])
    restarting = np.zeros(2000, bool)
    for _ in range(500):
        observations, rewards, terminated, _, info = env.step(rng.integers(2430, size=2000))
        after, going = env.layout.planes(observations), ~restarting
        added = (after["built"] - before["built"])[going]
        goal = after["goal"][going]
        assert (goal == before["goal"][going]).all()
        assert added.min() == 0
        assert not after["built"][restarting].any()
        assert (after["missing"] == after["goal"] * (1 - after["built"])).all()
        assert np.allclose(rewards[going], (added * (2 * goal - 1)).sum((1, 2)) / goal.sum((1, 2)) - 0.02)
        assert (terminated == (after["rounds"] == 0) | (after["built"] == after["goal"]).all((1, 2))).all()
        assert (info["instructions"] + after["rounds"] == after["goal"].sum((1, 2)) // 2).all()
        before, restarting = after, terminated
