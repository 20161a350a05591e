import sys
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecVideoRecorder

import architect_builder as ab
from architect_builder import Library, full_library
from architect_builder.experiments.training import run_training, split_options
from architect_builder_baselines.sb3 import (
    FollowLibrary,
    GrowLibrary,
    MaskableSpatialPolicy,
    SpatialPolicy,
    make_vec_env,
    spatial_kwargs,
)

ID = "architect_builder:ArchitectBuilder-v0"
FAST = {"n_steps": 32, "batch_size": 64, "n_epochs": 3, "learning_rate": 3e-3, "gamma": 0.8, "seed": 0}


@pytest.mark.parametrize("role", ["architect", "builder"])
def test_the_vec_env_equals_sb3s_own(role):
    options = {"role": role, "library": "full", "noise": 0.2, "max_rounds": 3}
    envs, rng = (
        (make_vec_env(4, **options), DummyVecEnv([partial(gym.make, ID, **options)] * 4)),
        np.random.default_rng(0),
    )
    for env in envs:
        env.seed(5)
    assert (envs[0].reset() == envs[1].reset()).all()
    for _ in range(10):
        masks, expected_masks = (np.stack(env.env_method("action_masks")) for env in envs)
        assert (masks == expected_masks).all()
        actions = (masks * rng.random(masks.shape)).argmax(1)
        (*arrays, infos), (*expected, expected_infos) = (env.step(actions) for env in envs)
        np.testing.assert_equal(arrays, expected)
        for info, expected_info in zip(infos, expected_infos, strict=True):
            del expected_info["action_mask"]
            assert ("episode" in info) == ("terminal_observation" in info)
            np.testing.assert_equal({key: value for key, value in info.items() if key != "episode"}, expected_info)


@pytest.mark.parametrize("algorithm", [PPO, A2C, DQN, MaskablePPO])
def test_a_stock_policy_trains_and_goes_on_after_the_library_grows(algorithm, tmp_path):
    env, library = gym.make(ID, capacity=6), full_library(ab.load_task(), 6)
    settings = {"buffer_size": 100, "learning_starts": 8} if algorithm is DQN else {"n_steps": 64}
    algorithm("MlpPolicy", env, seed=0, **settings).learn(64).save(tmp_path / "model")
    env.unwrapped.set_library(library)
    model = algorithm.load(tmp_path / "model", env)
    before = torch.nn.utils.parameters_to_vector(model.policy.parameters()).clone()
    model.learn(64)
    assert not torch.equal(before, torch.nn.utils.parameters_to_vector(model.policy.parameters()))
    assert env.unwrapped.game_state.game.architect.library == library


def test_the_callback_grows_a_library_and_tells_spawned_workers():
    options = {"shapes_per_scene": 1, "split": ["l"], "library": "primitives", "capacity": 4}
    env = SubprocVecEnv([partial(gym.make, ID, **options)] * 2, "spawn")
    try:
        model = MaskablePPO(MaskableSpatialPolicy, env, policy_kwargs=spatial_kwargs(env), **FAST).learn(
            2500, callback := GrowLibrary(10)
        )
        assert callback.library[2].cells == {(0, 0), (0, 1), (0, 2), (0, 3)}
        assert env.get_attr("library") == [callback.library] * 2 == [model.policy.library] * 2
    finally:
        env.close()


def test_a_spatial_policy_follows_growth_and_survives_sb3s_own_saving(tmp_path):
    env = make_vec_env(8, task="towers", capacity=4, grow_from=3)
    assert spatial_kwargs(env)["library"] == full_library(ab.load_task("towers"), 4)
    model = PPO(
        SpatialPolicy, env, policy_kwargs={**spatial_kwargs(env), "library": Library(capacity=4)}, **FAST
    ).learn(256, FollowLibrary())
    assert len(model.policy.library) == 3
    model.save(tmp_path / "model")
    observations = torch.tensor(env.reset())
    logits = [
        m.policy.get_distribution(observations).distribution.logits for m in (model, PPO.load(tmp_path / "model"))
    ]
    assert torch.equal(*logits)
    assert np.isfinite(evaluate_policy(model, env, 8)[0])


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("ppo", {"role": "builder"}),
        ("a2c", {"library": "learned"}),
        ("dqn", {}),
        ("dqn", {"role": "builder", "policy": "mlp"}),
        ("maskable-ppo", {"role": "both"}),
        ("maskable-ppo", {"role": "builder", "policy": "mlp", "clone_epochs": 1, "pointer": False}),
    ],
    ids=str,
)
def test_each_method_saves_what_it_learnt_without_pickles(tmp_path, method, options):
    run = ab.train(method, tmp_path, task="towers", capacity=5, steps=1024, reports=1, pictures=False, **options)
    assert (run.summary["score"], run.summary["instructions"]) == (
        run.metrics[-1]["score"],
        run.metrics[-1]["instructions"],
    )
    assert {path.suffix for path in tmp_path.iterdir()} <= {".json", ".jsonl", ".safetensors", ""}


@pytest.mark.parametrize("role", ["architect", "builder"])
def test_maskable_ppo_learns_either_seat_from_reward(tmp_path, role):
    run = ab.train(
        "maskable-ppo", tmp_path, role=role, library="full", capacity=12, steps=20_000, reports=1, pictures=False
    )
    assert run.metrics[0]["scene_accuracy"] < 0.6 < 0.9 < run.summary["scene_accuracy"]


def test_cloning_teaches_the_programs_before_any_reward(tmp_path):
    run = ab.train("maskable-ppo", tmp_path, capacity=2, clone_epochs=2, steps=1, pictures=False)
    assert (run.metrics[0]["interactions"], run.summary["track"]["supervision"][:21]) == (9300, "programs, then reward")
    assert run.metrics[0]["scene_accuracy"] > 0.8


def test_an_interrupted_run_goes_on(tmp_path):
    options = {"task": "towers", "capacity": 4, "steps": 4096, "reports": 4}

    def interrupt(row):
        if row["interactions"] > 2048:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_training(
            "maskable-ppo", *split_options("maskable-ppo", options), tmp_path, pictures=False, listener=interrupt
        )
    run = ab.train("maskable-ppo", tmp_path, resume=True, pictures=False, **options)
    assert [row["interactions"] for row in run.metrics] == [0, 1024, 2048, 3072, 4096]


def test_videos_have_the_games_frame_rate(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "moviepy", object())  # nothing is filmed
    recorder = VecVideoRecorder(make_vec_env(1, render_mode="rgb_array"), str(tmp_path), lambda step: False)
    assert recorder.frames_per_sec == gym.make(ID).metadata["render_fps"] == 4


def test_the_spatial_policy_takes_no_gradient_through_index_select():
    """That gradient is not repeatable on CUDA."""
    env = make_vec_env(2)
    policy = PPO(SpatialPolicy, env, policy_kwargs=spatial_kwargs(env), **FAST).policy
    steps, waiting = set(), [policy.get_distribution(torch.tensor(env.reset())).distribution.logits.grad_fn]
    while waiting:
        steps.add(step := waiting.pop())
        waiting += [earlier for earlier, _ in step.next_functions if earlier and earlier not in steps]
    names = " ".join(step.name() for step in steps)
    assert ("Convolution" in names, "IndexSelect" in names) == (True, False)


def test_training_leaves_no_log_folder_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("SB3_LOGDIR", str(tmp_path / "logs"))
    ab.train("a2c", tmp_path / "run", task="towers", capacity=3, steps=1, reports=1, pictures=False)
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
