import copy
import json
import os
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from hypothesis import given
from hypothesis import strategies as st
from pettingzoo.utils.conversions import aec_to_parallel

import architect_builder as ab
from architect_builder import GameState, InputError, Library, ScriptedArchitect, ScriptedBuilder, full_library

ID, NO_OP = "ArchitectBuilder-v0", 80


def make(**options):
    return gym.make(ID, **options)


def solve(env, **reset):
    env.reset(**reset)
    state = env.unwrapped.game_state
    for slot, cell in ab.shortest_program(state.game.board, state.game.architect.library, state.scene.goal):
        *_, info = env.step(slot * state.game.board.cells + cell)
    assert info["is_success"]
    return info


def random_action(env, rng):
    seen = env.observe(env.agent_selection)
    return rng.choice(np.flatnonzero(seen["action_mask"])) if "action_mask" in seen else rng.integers(2, size=81)


def test_importing_and_making_load_no_heavy_library(python):
    script = (
        f"import sys, gymnasium as g; e = g.make('architect_builder:{ID}', library='full', render_mode='rgb_array')\n"
    )
    script += "e.reset(); print(e.render().shape, "
    script += "[m for m in ('torch', 'scipy', 'matplotlib', 'pygame') if m in sys.modules])"
    assert python("-c", script, env={**os.environ, "DISPLAY": ""}) == "(218, 460, 3) []\n"


def test_human_mode_with_no_display_says_so(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(InputError, match=r"^there is no display[^\n]*$"):
        make(render_mode="human").reset()


def test_a_network_can_be_trained_beside_an_open_window(display, python, monkeypatch):
    monkeypatch.delenv("SDL_FRAMEBUFFER_ACCELERATION", raising=False)  # as an earlier window may have left it
    script = f"import gymnasium, torch; e = gymnasium.make('architect_builder:{ID}', render_mode='human'); e.reset()\n"
    script += "torch.optim.Adam(torch.nn.Linear(1, 1).parameters()).step(); print(e.step(81)[4]['instructions'])"
    assert python("-c", script) == "1\n"


def test_spaces():
    env = ab.env()
    assert env.observation_space("architect_0") == env.observation_space("builder_0")
    assert env.action_space("architect_0") == env.action_space("builder_0") == gym.spaces.Discrete(2430)
    assert env.observation_space("builder_0") is env.observation_space("builder_0")
    assert env.observation_space("builder_0")["action_mask"].dtype == np.int8
    assert make().observation_space.shape == (357,)
    assert make(role="builder", builder_actions="cells").action_space == gym.spaces.MultiBinary(81)
    assert not hasattr(make(), "compute_reward")


def test_spaces_and_masks_follow_the_capacity():
    env = make(capacity=7, library="full")
    observation, info = env.reset()
    assert (env.action_space.n, info["action_mask"].shape, observation.shape, info["library_size"]) == (
        567,
        (567,),
        (334,),
        7,
    )


@pytest.mark.parametrize(
    "options", [{}, {"noise": 0.5, "vocabulary": "free"}, {"pointer": False}, {"builder_actions": "cells"}], ids=str
)
@given(st.integers(0, 999))
def test_the_builder_cannot_see_the_goal(options, seed):
    """Under two goals, the same moves show the builder exactly the same, until an episode ends."""
    envs, rng = [ab.env(library="full", **options) for _ in range(2)], np.random.default_rng(seed)
    for env, scene in zip(envs, rng.choice(930, 2, replace=False), strict=True):
        env.reset(seed=seed, options={"scene": env.scenes[scene].name})
    while not any(env.game_state.done for env in envs):
        first, second = (
            (e.observe("builder_0"), e.infos["builder_0"], e.observe("architect_0")["action_mask"]) for e in envs
        )
        assert data_equivalence(first, second, exact=True)
        assert envs[0].view("builder") == envs[1].view("builder")
        action = random_action(envs[0], rng)
        for env in envs:
            env.step(action)


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_a_builders_rendering_hides_the_goal(mode):
    frames = {}
    for role in ("architect", "builder"):
        for scene in ("L+A", "L+B"):
            env = make(role=role, render_mode=mode)
            env.reset(options={"scene": scene})
            frames[role, scene] = env.render()
    assert np.array_equal(frames["builder", "L+A"], frames["builder", "L+B"])
    assert not np.array_equal(frames["architect", "L+A"], frames["architect", "L+B"])


def test_a_masked_action_costs_its_round_and_no_word_is_heard():
    env = ab.env()
    env.reset(seed=0)
    env.step(np.int64(5 * 81))
    seen = env.observe("builder_0")
    assert not seen["observation"][: env.layout.seat_at].any()
    assert np.flatnonzero(seen["action_mask"]).tolist() == [NO_OP]
    env.step(np.int16(0))
    assert (env.game_state.built, env.game_state.round, env.rewards["architect_0"]) == (0, 1, -0.02)


def test_the_builder_cannot_build_away_from_the_pointer_unless_there_is_none():
    for pointer, built in ((True, 0), (False, 0b1100)):
        env = ab.env(pointer=pointer)
        env.reset()
        env.step(0)
        assert env.view("builder").pointer == (0 if pointer else None)
        env.step(2)
        assert env.game_state.built == built


def test_a_cells_builder_answers_with_the_whole_grid():
    env = ab.env(builder_actions="cells", task="towers")
    env.reset()
    for cell in (100, 50):
        env.step(0)
        env.step(np.eye(120, dtype=np.int8)[cell])
        assert env.game_state.built == 1 << cell
    assert "action_mask" not in env.infos["builder_0"]


@pytest.mark.parametrize("action", [-1, 2430, 1.0, "1", None, [1, 2]])
def test_an_action_out_of_range_raises_and_loses_nothing(action):
    env = make()
    env.reset()
    before = env.game_state
    with pytest.raises(InputError, match="from 0 to 2429"):
        env.step(action)
    assert env.game_state is before


@pytest.mark.parametrize(
    ("options", "choices"),
    [
        ({"task": "leters"}, "'letters', 'towers'"),
        ({"split": "dev"}, "'train', 'test'"),
        ({"split": "novel"}, "'train', 'test'"),
        ({"split": ["L+Q"]}, "unknown shape 'Q'; choose from 'A', 'B'"),
        ({"split": ["LC"]}, "joined by '[+]', as in 'A[+]H'"),
        ({"task": "towers", "split": ["L+L"]}, "'L[+]C', 'L[+]Pi'"),
        ({"library": "big"}, "'growing', 'primitives', 'full'"),
        ({"library": Library(capacity=9), "capacity": 30}, "capacity is 9"),
        ({"vocabulary": "open"}, "'library', 'free'"),
        ({"pointer": "no"}, "True, False"),
        ({"noise": 2}, "from 0 to 1"),
        ({"role": "judge"}, "'architect', 'builder'"),
        ({"partner": 3}, "an agent .*, a run directory"),
        ({"partner": "nowhere"}, "not a run directory"),
        ({"width": 10**9}, "from 1 to 32"),
        ({"capacity": 10**9}, "from 2 to 512"),
        ({"max_rounds": 0}, "from 1 to"),
        ({"nois": 0.1}, "did you mean 'noise'"),
    ],
    ids=str,
)
def test_a_bad_option_gets_one_line_with_the_choices(options, choices):
    with pytest.raises(InputError, match=choices) as error:
        make(**options)
    assert "\n" not in str(error.value)


def test_stepping_outside_an_episode_is_an_error():
    env = make()
    with pytest.raises(InputError, match="call reset"):
        env.step(0)
    solve(env)
    with pytest.raises(InputError, match="call reset"):
        env.step(0)


def test_info_holds_numbers_under_stable_keys():
    env = make()
    _, info = env.reset(options={"unknown": 1})
    assert (env.action_masks() == info.pop("action_mask")).all()
    assert info == {"instructions": 0, "library_size": 2, "is_success": False, "score": 0.0}
    info = solve(env, options={"scene": "L+C"})
    assert np.flatnonzero(info.pop("action_mask")).tolist() == [NO_OP]
    assert info == {"instructions": 7, "library_size": 2, "is_success": True, "score": 1.0}


def test_fixed_info_has_the_same_keys_at_every_step():
    env = ab.env(fixed_info=True, max_rounds=2)
    env.reset(options={"scene": "l+l"})
    infos = []
    for action in (81, 81, 99, 99):
        env.step(action)
        infos.append(env.infos["builder_0"])
    assert infos[2] == {"is_success": False, "score": 0, "instructions": 1, "library_size": 2}
    assert infos[3] == {"is_success": False, "score": 2 / 3, "instructions": 2, "library_size": 2}


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("mode", ["rgb_array", "human"])
def test_a_copy_goes_on_from_the_same_state(duplicate, mode, display):
    env = make(noise=0.5, library="full", render_mode=mode)
    env.reset(seed=3)
    env.step(0)
    env.render()
    twin, before = duplicate(env), env.game_state
    results = [twin.step(20), twin.reset()]
    assert env.game_state is before
    assert data_equivalence(results, [env.step(20), env.reset()], exact=True)


def test_the_goals_depend_only_on_the_seed():
    def goals(seed, play, **options):
        env, names = make(**options), []
        env.reset(seed=seed)
        for _ in range(20):
            names.append(env.game_state.scene.name)
            for action in range(play):
                env.step(action)
            env.reset()
        return names

    assert goals(0, 0) == goals(0, 3, noise=0.5) == goals(0, 1, partner=[ScriptedBuilder(), ScriptedBuilder()])
    assert goals(0, 0) != goals(1, 0)
    assert len(set(goals(0, 0))) > 15


@pytest.mark.parametrize(("options", "words"), [({"library": "primitives"}, 2), ({"vocabulary": "free"}, 30)])
def test_noise_draws_uniformly_from_the_words_in_use(options, words):
    env, heard = ab.env(noise=0.3, **options), []
    for seed in range(4000):
        env.reset(seed=seed)
        env.step(0)
        heard.append(env.view("builder").word)
    shares = np.bincount(heard) / len(heard)
    assert shares == pytest.approx([0.7 + 0.3 / words] + [0.3 / words] * (words - 1), abs=0.015)


def test_kept_arrays_never_change():
    env = make()
    kept = env.reset(seed=0)
    copied = copy.deepcopy(kept)
    env.step(0)
    env.reset()
    assert data_equivalence(kept, copied, exact=True)


@given(st.integers(0, 999))
def test_each_agent_is_paid_the_teams_return_and_both_see_the_end(seed):
    env, rng = ab.env(), np.random.default_rng(seed)
    env.reset(seed=seed)
    returns, ended = dict.fromkeys(env.agents, 0.0), []
    for agent in env.agent_iter():
        _, reward, terminated, truncated, info = env.last()
        returns[agent] += reward
        ended += [(agent, info["score"] == env.game_state.score, truncated)] * terminated
        env.step(None if terminated else random_action(env, rng))
    state = env.game_state
    right, wrong = ((state.built & cells).bit_count() for cells in (state.scene.goal, ~state.scene.goal))
    assert list(returns.values()) == pytest.approx(
        [(right - wrong) / state.scene.goal.bit_count() - 0.02 * state.round] * 2
    )
    assert (ended, env.agents) == ([("architect_0", True, False), ("builder_0", True, False)], [])


def test_parallel_turns_alternate():
    with pytest.raises(AssertionError):
        aec_to_parallel(ab.env())
    env = ab.parallel_env(max_cycles=2)
    seen, _ = env.reset(options={"scene": "l+l"})
    assert np.flatnonzero(seen["builder_0"]["action_mask"]).tolist() == [NO_OP]
    seen, rewards, *_ = env.step({"architect_0": 81, "builder_0": NO_OP})
    assert (np.flatnonzero(seen["architect_0"]["action_mask"]).tolist(), rewards["builder_0"]) == ([NO_OP], 0)
    _, rewards, terminated, truncated, _ = env.step({"architect_0": NO_OP, "builder_0": 81})
    assert rewards == {"architect_0": 0.23, "builder_0": 0.23}
    assert (any(terminated.values()), all(truncated.values()), env.agents) == (False, True, [])


def test_the_library_grows_with_solved_episodes_and_outlives_resets():
    env, order = make(grow_every=2, capacity=4), full_library(ab.load_task(), 4)
    sizes = [solve(env, seed=0)["library_size"] for _ in range(8)]
    assert sizes == [2, 2, 3, 3, 4, 4, 4, 4]
    assert env.unwrapped.library == order
    assert len(make(grow_from=3).unwrapped.library) == 3


def test_set_library_holds_from_the_next_reset_and_ends_growth():
    env, library = make(grow_every=1), Library(full_library(ab.load_task()).entries[:5])
    env.reset()
    env.unwrapped.set_library(library)
    assert env.step(0)[4]["library_size"] == 2
    assert [solve(env)["library_size"] for _ in range(3)] == [5, 5, 5]
    env = ab.env()
    env.set_library(library, role="builder")
    env.reset()
    assert [info["library_size"] for info in env.infos.values()] == [2, 5]
    with pytest.raises(InputError, match="capacity is 9"):
        env.set_library(Library(capacity=9))


@given(st.integers(0, 999), st.integers(0, 30))
def test_a_state_is_restored_from_its_json(seed, moves):
    env, other, rng = ab.env(library="full"), ab.env(), np.random.default_rng(seed)
    env.reset(seed=seed)
    while moves and not env.game_state.done:
        env.step(random_action(env, rng))
        moves -= 1
    data = json.loads(json.dumps(env.game_state.to_json()))
    other.reset(options={"state": data})
    assert other.game_state == env.game_state == GameState.from_json(data)
    assert data_equivalence([other.last()[i] for i in (0, 2, 4)], [env.last()[i] for i in (0, 2, 4)], exact=True)


def test_a_state_from_other_rules_is_refused():
    env = ab.env(task="towers")
    env.reset()
    with pytest.raises(InputError, match="has board"):
        ab.env().reset(options={"state": env.game_state})


def test_the_default_builder_takes_the_lowest_legal_cell_without_a_pointer():
    env = make(pointer=False)
    env.reset()
    env.step(40)
    env.step(40)
    assert env.game_state.built == 0b1111


def test_the_default_architect_plays_a_shortest_program_and_then_the_best_gain():
    env = make(role="builder", library="full")
    env.reset(options={"scene": "A+B"})
    shortest = ab.shortest_program(env.task.board, env.library, env.game_state.scene.goal)
    for _ in shortest:
        *_, info = env.step(env.game_state.sent)
    assert info["is_success"]
    env.reset(options={"state": GameState.start(env.game_state.game, env.game_state.scene)._replace(built=3 << 79)})
    state = env.game_state._replace(turn="architect")
    assert state.play(state.sent)[1] == max(state.play(action)[1] for action in range(2430))


def test_a_partner_is_drawn_each_episode_and_brings_its_library():
    partners = [ScriptedArchitect(Library()), ScriptedArchitect(full_library(ab.load_task()))]
    env, met = make(role="builder", partner=partners), set()
    for seed in range(20):
        env.reset(seed=seed)
        assert env.game_state.game.architect.library == env.partner.library
        met.add(partners.index(env.partner))
    assert met == {0, 1}


def test_a_run_directory_is_a_partner(plus_run):
    env, architect = make(partner=plus_run.path, vocabulary="free"), plus_run.agent("architect")
    observation, info = env.reset(seed=0)
    architect.reset(env.game_state.scene)
    while not env.game_state.done:
        observation, *_, info = env.step(architect.act(observation, info["action_mask"]))
    assert info["is_success"]
    with pytest.raises(InputError, match="needs builder_actions='cells'"):
        make(partner=plus_run.path, builder_actions="library")
    with pytest.raises(InputError, match="was trained on"):
        make(partner=plus_run.path, task="towers").reset()
