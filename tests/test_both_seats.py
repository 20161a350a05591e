import pickle

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import game_options

import architect_builder as ab
from architect_builder import InputError, full_library
from architect_builder.agents.scripted import architect_move
from architect_builder.game import unpack

N = 4


def good_action(state):
    return architect_move(state.game.architect, state.scene.goal, state.built) if state.sent is None else state.sent


def choose(envs, seen, rng):
    """Mostly good moves, so that episodes end in every way."""
    states = envs.game_states
    if "action_mask" not in seen:
        return np.array([unpack(s.play(s.sent)[0].built ^ (rng.random() < 0.2), envs.layout.cells) for s in states])
    options = [
        [good_action(s)] * 6 + [rng.choice(np.flatnonzero(mask)), rng.integers(len(mask))]
        for s, mask in zip(states, seen["action_mask"], strict=True)
    ]
    return np.array([rng.choice(one) for one in options])


def assert_sees(seen, singles, agent, space):
    for row, single in enumerate(singles):
        own = {key: array[row] for key, array in seen.items()}
        assert data_equivalence(own, single.observe(agent), exact=True)
        assert own in space


@settings(max_examples=120)
@given(
    game_options(pointer=st.booleans(), max_cycles=st.sampled_from([None, 2])),
    st.integers(0, 2**40),
)
def test_copy_i_plays_as_an_aec_environment_seeded_seed_plus_i(options, seed):
    envs, singles, rng = ab.vector_env(N, **options), [ab.env(**options) for _ in range(N)], np.random.default_rng(seed)
    seen, first = envs.reset(seed=seed)
    for row, single in enumerate(singles):
        single.reset(seed=seed + row)
    for round in range(14):
        if round == 6:  # from here on, the seats differ, and episodes with different libraries run side by side
            for env in (envs, *singles):
                env.set_library(ab.Library(full_library(env.task).entries[:4], options["capacity"]), "builder")
        assert_sees(seen, singles, "architect_0", envs.observation_space("architect"))
        heard = envs.speak(actions := choose(envs, seen, rng))
        for single, action in zip(singles, actions, strict=True):
            single.step(action)
        assert_sees(heard, singles, "builder_0", envs.observation_space("builder"))
        assert envs.game_states == [single.game_state for single in singles]
        seen, rewards, terminated, truncated, info = envs.build(actions := choose(envs, heard, rng))
        assert set(info) == set(first)
        for row, single in enumerate(singles):
            single.step(actions[row])
            last, *outcome, expected = single.last()
            assert [rewards[row], terminated[row], truncated[row]] == outcome
            expected = {
                **expected,
                "score": single.infos["builder_0"]["score"],
                "final_observation": last["observation"],
            }
            assert all(info[key][row] == pytest.approx(expected[key]) for key in info)
            if terminated[row] or truncated[row]:
                single.reset()


def test_one_library_grows_from_one_count():
    envs, solved = ab.vector_env(16, grow_every=10), 0
    envs.reset(seed=0)
    for _ in range(40):
        envs.speak(actions := [good_action(state) for state in envs.game_states])
        _, _, terminated, _, info = envs.build(actions)
        solved += info["is_success"].sum()
        assert len(envs.library) == 2 + solved // 10
        assert all(envs.game_states[row].game.builder.library == envs.library for row in np.flatnonzero(terminated))
    assert solved > 50


def test_kept_arrays_never_change_and_a_copy_goes_on_alone():
    envs, bare = (ab.vector_env(N, library="full", noise=0.5, masks=masks) for masks in (True, False))
    for one in (envs, bare):
        one.reset(seed=3, options={"scene": "L+C"})
        kept = one.speak([0] * N)
    assert set(kept) == {"observation"}
    twin, before = pickle.loads(pickle.dumps(envs)), kept["observation"].copy()
    for action in range(30):
        ours, theirs, unmasked = ((one.build([action] * N), one.speak([action] * N))[0] for one in (envs, twin, bare))
        assert data_equivalence(ours, theirs, exact=True)
        assert data_equivalence(ours[1:], unmasked[1:], exact=True)
    assert (kept["observation"] == before).all()


def test_mistakes_are_named_and_change_nothing():
    envs = ab.vector_env(2)
    with pytest.raises(InputError, match="call reset"):
        envs.speak([0, 0])
    envs.reset()
    before = envs.game_states
    for call, cause in (
        (lambda: envs.build([0, 0]), r"architects' turn; call speak"),
        (lambda: envs.speak([0]), "2 whole numbers"),
        (lambda: envs.speak([0, 2430]), "not 2430"),
        (lambda: envs.reset(seed=[1]), "number of seeds"),
        (lambda: ab.vector_env(2, game="Chess-v0"), "choose from 'ArchitectBuilder-v0'"),
        (lambda: ab.vector_env(2, role="builder"), "unknown option 'role'"),
        (lambda: ab.vector_env(10**9), "num_envs must be"),
    ):
        with pytest.raises(InputError, match=cause):
            call()
    assert envs.game_states == before
    envs.speak([0, 0])
    with pytest.raises(InputError, match="builders' turn; call build"):
        envs.speak([0, 0])
