"""Both seats, and a policy and its environments, hold one library; and no two games share an agent."""

import gymnasium as gym
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.evaluation import evaluate_policy as evaluate_masked
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import CallbackList, EvalCallback
from stable_baselines3.common.env_util import make_vec_env as sb3_make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

import architect_builder as ab
from architect_builder import InputError, Library, ScriptedArchitect, ScriptedBuilder, evaluate, full_library
from architect_builder.envs import library_short_of
from architect_builder.evaluation import play_episode, play_study, study_rows
from architect_builder_baselines.sb3 import (
    FollowLibrary,
    GrowLibrary,
    MaskableSpatialPolicy,
    PolicyAgent,
    SpatialPolicy,
    SpatialQPolicy,
    make_vec_env,
    spatial_kwargs,
)

ID, LETTERS = "ArchitectBuilder-v0", ab.load_task()
FULL, TEST_NAMES = full_library(LETTERS), [scene.name for scene in LETTERS.split("test")]
FAST = {"n_steps": 32, "batch_size": 128, "n_epochs": 3, "learning_rate": 3e-3, "gamma": 0.8, "seed": 0}
SPATIAL = {MaskablePPO: MaskableSpatialPolicy, PPO: SpatialPolicy, DQN: SpatialQPolicy}


def new_model(algorithm, env, stock=False):
    settings = {"buffer_size": 200, "learning_starts": 0} if algorithm is DQN else {"n_steps": 16, "batch_size": 16}
    if stock:
        return algorithm("MlpPolicy", env, seed=0, **settings)
    return algorithm(SPATIAL[algorithm], env, policy_kwargs=spatial_kwargs(env), seed=0, **settings)


@pytest.mark.parametrize(
    "make", [gym.make, lambda id, **options: gym.make_vec(id, 2, **options), lambda _, **o: ab.env(**o)]
)
@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({"split": "test"}, 30),
        ({"split": "test", "grow_from": 3}, 30),
        ({"split": TEST_NAMES}, 30),
        ({"split": ["A+A", TEST_NAMES[0]]}, 30),
        ({"split": "novel", "task": "procedural"}, 30),
        ({"split": ["A+A"]}, 2),
        ({}, 2),
    ],
)
def test_a_library_that_cannot_grow_is_the_full_one(make, options, size):
    env = make(ID, **options).unwrapped
    assert env.library.entries == full_library(env.task).entries[:size]


@pytest.fixture(scope="module")
def grown():
    """A model trained on a default environment, but for its pace, with no callback of ours."""
    env = make_vec_env(16, grow_every=10)
    return MaskablePPO(MaskableSpatialPolicy, env, policy_kwargs=spatial_kwargs(env), **FAST).learn(20_000)


def test_an_evaluation_callback_scores_with_the_library_that_training_grew(grown, tmp_path):
    assert grown.policy.trained.library == FULL
    callback = MaskableEvalCallback(
        Monitor(gym.make(ID, split="test")), eval_freq=1, n_eval_episodes=200, log_path=tmp_path
    )
    callback.init_callback(grown)
    callback.on_step()
    assert np.mean(callback.evaluations_length) == pytest.approx(80 / 31, abs=0.25)
    assert evaluate(PolicyAgent(grown.policy), ScriptedBuilder()).instructions == pytest.approx(80 / 31, abs=0.1)


@pytest.mark.parametrize("algorithm", SPATIAL)
@pytest.mark.parametrize("role", ["architect", "builder"])
@pytest.mark.parametrize("make", [lambda **o: make_vec_env(2, **o), lambda **o: Monitor(gym.make(ID, **o))])
def test_a_new_default_environment_is_refused_with_both_libraries(algorithm, role, make):
    model = new_model(algorithm, make_vec_env(2, role=role, grow_from=22, pointer=False)).learn(32)
    score = evaluate_masked if algorithm is MaskablePPO else evaluate_policy
    with pytest.raises(InputError, match=r"library of 22 entries, but .* 2 entries"):
        score(model, make(role=role, pointer=False), 3)
    for library in (model.policy.trained.library, "full"):
        assert np.isfinite(score(model, make(role=role, pointer=False, library=library), 3)[0])
    with pytest.raises(InputError, match=r"library of 22 entries, but .* 2 entries"):
        PolicyAgent(model.policy, Library())


@pytest.mark.parametrize(("algorithm", "stock"), [(MaskablePPO, False), (PPO, False), (DQN, False), (PPO, True)])
def test_a_saved_models_library_goes_on(algorithm, stock, tmp_path):
    new_model(algorithm, make_vec_env(2, grow_from=22), stock).learn(32, FollowLibrary()).save(tmp_path / "model")
    env = gym.make(ID, grow_every=1)
    algorithm.load(tmp_path / "model", env).learn(32, callback := FollowLibrary())
    assert callback.library == env.unwrapped.library == Library(FULL.entries[:22])
    env.reset()
    for slot, cell in ab.shortest_program(LETTERS.board, callback.library, env.game_state.scene.goal):
        env.step(slot * 81 + cell)
    assert len(env.unwrapped.library) == 23
    if not stock:
        with pytest.raises(InputError, match=r"library of 22 entries, .* pass FollowLibrary"):
            algorithm.load(tmp_path / "model", gym.make(ID)).learn(32)


def test_a_library_that_a_model_learnt_goes_on_too(tmp_path):
    own = Library().add(LETTERS.shapes[3].entry)
    new_model(PPO, make_vec_env(2, library=own)).learn(32, GrowLibrary()).save(tmp_path / "model")
    for options, callback in (({"library": "primitives"}, GrowLibrary()), ({}, FollowLibrary())):
        model = PPO.load(tmp_path / "model", env := make_vec_env(2, **options)).learn(32, callback)
        assert model.policy.library == env.get_attr("library")[0] == own


def test_evaluation_environments_follow_the_training_library():
    found, given = Monitor(gym.make(ID, split="test")), make_vec_env(2)
    model = new_model(PPO, env := make_vec_env(2, grow_from=5))
    callbacks = [CallbackList([EvalCallback(found, eval_freq=8, n_eval_episodes=1)]), FollowLibrary(given)]
    model.learn(32, callbacks)
    assert found.unwrapped.library == given.get_attr("library")[0] == env.get_attr("library")[0] != FULL


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_policy_without_masks_follows_growth_with_no_callback(algorithm):
    model = new_model(algorithm, env := make_vec_env(2, grow_from=3))
    assert len(model.policy.library) == 3
    env.env_method("resume_library", Library(FULL.entries[:7]))
    assert len(model.learn(32).policy.library) == 7


def obey(env, episodes):
    """The share of scenes that a builder builds by taking word k as entry k, in any vector environment."""
    observations, _ = env.reset(seed=0)
    layout, built = ab.env().layout, []
    while len(built) < episodes:
        planes = layout.planes(observations)
        actions = planes["word"].argmax(1) * 81 + planes["pointer"].reshape(len(observations), -1).argmax(1)
        observations, _, ended, *rest = env.step(actions)
        built += rest[-1]["is_success"][ended].tolist()
    return np.mean(built)


@pytest.fixture(scope="module")
def table_run(tmp_path_factory):
    return ab.train("dictionary", tmp_path_factory.mktemp("dictionary"), pictures=False)


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync", "async"])
def test_each_copy_has_a_partner_of_its_own_and_your_seat_its_library(table_run, mode):
    for partner in (table_run.agent("architect"), table_run.path, [table_run.agent("architect"), ScriptedArchitect()]):
        env = gym.make_vec(ID, 4, mode, role="builder", partner=partner)
        assert obey(env, 100) == 1
        env.close()


def test_sb3s_vectoriser_shares_no_partner(table_run):
    env = sb3_make_vec_env(ID, 3, env_kwargs={"role": "builder", "partner": table_run.agent("architect")})
    env.reset()
    assert len({id(partner) for partner in env.get_attr("partner")}) == 3


def test_a_lone_partner_is_the_very_agent_and_can_be_evaluated_in_mid_episode(table_run):
    agent = table_run.agent("architect")
    env = gym.make(ID, role="builder", partner=agent)
    env.reset(seed=0)
    assert env.partner is agent
    assert evaluate(agent, ScriptedBuilder()).scene_accuracy == 1
    while not env.game_state.done:
        env.step(env.game_state.sent)
    assert env.game_state.solved
    env.reset()
    assert env.partner is agent


def test_a_policy_that_has_just_trained_can_partner_many_copies():
    model = new_model(MaskablePPO, make_vec_env(2, library="full")).learn(32)
    env = gym.make_vec(ID, 2, role="builder", partner=PolicyAgent(model.policy))
    assert env.reset()[1]["library_size"].tolist() == [30, 30]


def test_a_library_that_is_asked_for_stands_beside_the_partners(plus_run):
    assert gym.make(ID, partner=plus_run.path).unwrapped.library == plus_run.library
    assert gym.make(ID, role="builder", partner=plus_run.path).unwrapped.library == plus_run.library
    assert len(gym.make(ID, role="builder", partner=plus_run.path, library="primitives").unwrapped.library) == 2


class NamesShapes(ScriptedArchitect):
    def learn(self, exchanges):
        library = self.moves.library
        self.library = library.add(*(s.entry for s in ab.load_task("towers").shapes if s.entry not in library.entries))


def test_a_builder_follows_an_architect_that_adds_entries():
    last = study_rows(play_study(NamesShapes(), ScriptedBuilder()))[-1]
    assert (last["instructions"], last["score"]) == (2, 1)
    env, architect = ab.env(task="towers", library="primitives"), NamesShapes()
    ends = [play_episode(env, architect, ScriptedBuilder(), learn=True).end for _ in range(2)]
    assert [(end.round, end.solved) for end in ends] == [(8, True), (2, True)]
    after = play_episode(env, ScriptedArchitect(), ScriptedBuilder()).end  # the pair's library left with it
    assert (after.round, after.solved) == (8, True)


class Peeks(ScriptedBuilder):
    """Claims to learn its words, and looks them up."""

    options = {"builder_actions": "cells"}  # noqa: RUF012


def test_a_builder_that_must_learn_meanings_is_never_handed_them():
    builder = Peeks()
    assert evaluate(ScriptedArchitect(FULL), builder).scene_accuracy == 0
    assert evaluate(ScriptedArchitect(), builder, library="full").scene_accuracy == 0
    assert not play_episode(ab.env(library="full", **Peeks.options), ScriptedArchitect(), builder).end.solved
    gym.make(ID, partner=builder, library="full").reset()
    assert builder.moves.library == Library()
    assert gym.make(ID, role="builder", partner=ScriptedArchitect(FULL), **Peeks.options).library == Library()
    scripted = evaluate(ScriptedArchitect(FULL), ScriptedBuilder(), **Peeks.options)
    assert (scripted.scene_accuracy, scripted.track["partner"]) == (1, "scripted architect and builder")


def test_the_dictionary_has_the_library_and_the_score_of_pace_plus_from_few_interactions(table_run, plus_run):
    assert table_run.library == plus_run.library
    floor, learner = table_run.summary, plus_run.summary
    assert (floor["instructions"], floor["scene_accuracy"], floor["track"]) == (68 / 31, 1, learner["track"])
    assert 30 < floor["interactions_to_converge"] <= floor["interactions"] == floor["samples_trained"] < 300
    assert 5000 < learner["interactions_to_converge"] < learner["interactions"]
    blank = table_run.agent("builder")
    blank.table.clear()
    assert evaluate(table_run.agent("architect"), blank).score == 0


def test_the_dictionary_outvotes_noise(tmp_path):
    assert ab.train("dictionary", tmp_path, capacity=8, noise=0.2, pictures=False).summary["scene_accuracy"] == 1


def test_an_environment_that_is_about_to_have_the_library_is_not_blamed_for_its_twin():
    full, twins = ab.full_library(ab.load_task()), [gym.make(ID) for _ in range(2)]
    for env in twins:
        observation, _ = env.reset(seed=41)
    assert len(library_short_of(full, [observation])) == 2
    twins[0].unwrapped.resume_library(full)
    assert library_short_of(full, [observation]) is None
