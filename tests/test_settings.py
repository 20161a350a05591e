"""A setting takes effect, or is refused with the reason. NumPy's values are as good as Python's."""

import json
import shutil
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

import architect_builder as ab
from architect_builder import InputError, Run, ScriptedArchitect, ScriptedBuilder, evaluate, full_library, load_task
from architect_builder.evaluation import evaluate_run, study_scenes
from architect_builder.play.human import HumanPlay
from architect_builder_baselines.sb3 import GrowLibrary, MaskableSpatialPolicy, make_vec_env, spatial_kwargs

ID, FULL = "ArchitectBuilder-v0", full_library(load_task())


def test_sizes_apply_to_a_task_object(shapes, tmp_path):
    run = ab.train("dictionary", tmp_path / "run", task=load_task(shapes), shapes_per_scene=3, height=4, pictures=False)
    assert (run.task.shapes_per_scene, run.task.board.height, run.summary["instructions"]) == (3, 4, 3)


def test_a_run_does_not_resume_on_another_task_of_the_same_name(cli, shapes):
    first = load_task(shapes)
    ab.train("dictionary", "object", task=first, pictures=False)
    assert cli("train", "dictionary", "--task", shapes, "--out", "file")[0] == 0
    shapes.write_text(shapes.read_text() + "[more]\nXXXXXX\n")
    for out, task in (("object", load_task(shapes)), ("object", replace(first, capacity=9)), ("file", shapes)):
        with pytest.raises(InputError, match="another task named 'shapes'"):
            ab.train("dictionary", out, task=task, resume=True)
    assert "another task" in cli("train", "dictionary", "--task", shapes, "--out", "file", "--resume")[2]
    assert cli("train", "dictionary", "--out", "file", "--resume")[0] == 0
    assert ab.train("dictionary", "object", task=first, resume=True).task == first


def test_a_run_of_format_1_resumes_with_its_own_split(root, tmp_path):
    out = shutil.copytree(root / "tests/fixtures/lone", tmp_path / "run")
    (out / "summary.json").unlink()
    stored = Run(out)
    today = replace(stored.task, name="five.txt", held_out=None)
    run = ab.train("value-iteration", out, task=today, shapes_per_scene=1, capacity=6, resume=True, pictures=False)
    assert (run.task, run.summary["scenes"]) == (stored.task, 5)


def test_a_runs_agents_play_its_game_unless_told_otherwise(cli, shapes, towers_run):
    run = ab.train("dictionary", "run", task=shapes, shapes_per_scene=3, height=5, pictures=False)
    architect, builder = run.agent("architect"), run.agent("builder")
    results = [evaluate(architect, builder), evaluate(architect, builder, task=shapes), evaluate_run(run, task=shapes)]
    assert {(r.track["task_hash"], r.instructions, r.scene_accuracy) for r in results} == {(run.task.hash, 3, 1)}
    assert json.loads(cli("evaluate", "run", "--task", shapes, "--json")[1]) == run.summary
    assert gym.make(ID, partner="run").task == HumanPlay("builder", "run", task=str(shapes)).env.task == run.task
    with pytest.raises(InputError, match=r"trained on shapes .* and towers .* say which"):
        evaluate(architect, towers_run.agent("builder"))
    blind = ab.train("value-iteration", "blind", task="towers", pointer=False, pictures=False)
    assert evaluate(blind.agent("architect"), blind.agent("builder")).track["options"]["pointer"] is False


@pytest.mark.parametrize("name", ["instruction_cost", "noise", "task", "split", "capacity", "role", "rules"])
def test_an_option_cannot_be_changed_later(name):
    vector, single = make_vec_env(2), gym.make(ID, max_episode_steps=9)
    changes = [vector.set_attr, single.set_wrapper_attr, gym.make_vec(ID, 2, "sync").set_attr, ab.env().__setattr__]
    for change in changes:
        with pytest.raises(InputError, match=f"{name} is fixed when an environment is made"):
            change(name, 0.5)
    assert vector.get_attr("instruction_cost") == [0.02] * 2


def test_setting_the_library_takes_effect():
    env = make_vec_env(2)
    env.set_attr("library", FULL)
    env.reset()
    assert [info["library_size"] for info in env.reset_infos] == [30, 30]


def test_the_spatial_policy_refuses_observations_that_a_wrapper_changed():
    def learn(env):
        return MaskablePPO(MaskableSpatialPolicy, env, policy_kwargs=spatial_kwargs(env), n_steps=32).learn(64)

    with pytest.raises(InputError, match=r"VecNormalize\(norm_obs=False\)"):
        learn(VecNormalize(make_vec_env(2)))
    with pytest.raises(InputError, match=r"shape \(357,\), not \(714,\)"):
        learn(VecFrameStack(make_vec_env(2), 2))
    assert learn(VecNormalize(make_vec_env(2), norm_obs=False)).num_timesteps == 64


def test_a_library_is_learnt_under_normalised_observations(shapes):
    shapes.write_text("[tall]\n" + "X\n" * 4)
    env = VecNormalize(make_vec_env(4, task=shapes, shapes_per_scene=1, width=1, height=4, library="primitives"))
    MaskablePPO("MlpPolicy", env, n_steps=32, seed=0).learn(128, callback := GrowLibrary(3))
    assert len(callback.library) == 3


@pytest.mark.parametrize("make", [gym.make, lambda id: gym.make_vec(id, 3), lambda id: gym.make_vec(id, 3, "sync")])
def test_np_random_seed_repeats_the_episodes(make):
    def episodes(env, seed=None):
        return np.array([env.reset(seed=seed)[0], env.reset()[0], env.reset()[0]])

    first = episodes(env := make(ID))
    seed = env.np_random_seed
    assert (episodes(make(ID), list(seed) if isinstance(seed, tuple) else seed) == first).all()


def test_a_generator_or_a_list_of_seeds_takes_effect():
    for make in (gym.make, lambda id: gym.make_vec(id, 3)):
        envs = [make(ID) for _ in range(3)]
        for env, seed in zip(envs, (1, 1, 2), strict=True):
            env.reset()
            env.np_random = np.random.default_rng(seed)
        a, b, c = (env.reset()[0].tobytes() for env in envs)
        assert a == b != c
    first = env.reset(seed=np.array([7, 3, 5]))[0]
    assert (env.np_random_seed, (env.reset(seed=[7, 3, 5])[0] == first).all()) == ((7, 3, 5), True)


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda: ab.env(library="full", grow_every=5), "apply only to library='growing'"),
        (lambda: ab.env(grow_from=31), "from 2 to 30"),
        (lambda: evaluate(ScriptedArchitect(FULL), ScriptedBuilder(FULL), library="primitives"), "neither agent"),
        (lambda: gym.make(ID, partner=ScriptedBuilder(FULL)).set_library(FULL, "builder"), "library of its own"),
        (lambda: setattr(gym.make(ID), "partner", ScriptedBuilder()), "partner is fixed"),
    ],
)
def test_an_option_with_no_effect_is_refused(call, reason):
    with pytest.raises(InputError, match=reason):
        call()


def test_evaluate_honours_max_cycles():
    result = evaluate(ScriptedArchitect(), ScriptedBuilder(), task="towers", max_cycles=3)
    assert (result.instructions, result.scene_accuracy, result.instruction_accuracy) == (3, 0, 1)


def test_numpy_values_are_plain_values(tmp_path):
    def play(whole, real, switch, many):
        options = {"capacity": whole(30), "noise": real(0.25), "pointer": switch(True), "grow_from": whole(3)}
        env = ab.env(split=many(["L+C", "A+B"]), max_cycles=whole(9), task_seed=whole(0), **options)
        recorder = ab.record(env, tmp_path / "t.jsonl", metadata={"seed": whole(1), "sizes": {whole(2): many([1, 2])}})
        env.reset(seed=whole(1))
        recorder.note("loss", real(0.5))
        towers = ab.env(task="towers", library="full")
        towers.reset(seed=whole(1))
        architect = ScriptedArchitect(shuffle=whole(1))
        out = tmp_path / whole.__name__
        run = ab.train(
            "dictionary", out, seed=whole(1), capacity=whole(4), noise=real(0), search=whole(2), pictures=False
        )
        return json.dumps(
            [
                env.game_state.speak(whole(0)).to_json(),
                towers.game_state.play(whole(1))[0].to_json(),
                ab.read_transcript(tmp_path / "t.jsonl")[-1].metadata,
                gym.make_vec(ID, whole(2), masks=switch(True), **options).reset(seed=many([4, 2]))[0].tolist(),
                evaluate(architect, ScriptedBuilder(), split="train", most_scenes=whole(2), seed=whole(1)).to_json(),
                study_scenes(whole(1)),
                [run.config["setup"], run.config["options"]],
            ]
        )

    assert play(np.int64, np.float32, np.bool_, np.array) == play(int, float, bool, list)


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_a_spec_survives_json(make, shapes):
    for task in (load_task(shapes), shapes):
        library = full_library(load_task(task), 5)
        env = make(ID, task=task, library=library, split=("L+bar",), noise=np.float32(0.5))
        spec = EnvSpec.from_json(env.spec.to_json())
        again = make(spec)
        assert (spec, again.library, again.task, again.rules) == (env.spec, library, env.task, env.rules)
