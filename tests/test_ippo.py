"""Two separate learners, in words and in tokens."""

import itertools
import json

import gymnasium as gym
import numpy as np
import pytest

import architect_builder as ab
from architect_builder import InputError
from architect_builder.envs.both_seats import BothSeatsVectorEnv
from architect_builder.evaluation import evaluate_run, population_play
from architect_builder.runs import TrainingError

SMALL = {"envs": 256, "batch_size": 256, "reports": 1, "pictures": False}
TINY = {"envs": 16, "n_steps": 2, "rounds": 256, "hidden": 8, "reports": 1, "pictures": False, "task": "towers"}


@pytest.fixture(scope="module")
def token_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ippo")
    (folder / "shapes.txt").write_text("[L]\nb.\nb.\naa\n\n[dash]\naa\n\n[step]\n.bb\naa.\n\n[I]\na\na\n")
    options = SMALL | {"game": "tokens", "task": folder / "shapes.txt", "rounds": 150_000, "pictures": True}
    return ab.train("ippo", folder / "run", listener_barrier=0.3, **options)


def test_a_pair_learns_tokens_and_needs_them(token_run):
    assert (token_run.metrics[0]["scene_accuracy"], token_run.summary["scene_accuracy"] >= 0.75) == (0, True)
    assert evaluate_run(token_run, split="train", noise=1).scene_accuracy < 0.3
    assert (token_run.supervision, token_run.capacity) == ("reward alone", 2)
    assert {"tokens.png", "messages.csv", "before-after.gif"} <= {path.name for path in token_run.path.iterdir()}


def test_a_pair_learns_words(tmp_path):
    run = ab.train("ippo", tmp_path, task="towers", capacity=5, rounds=100_000, **SMALL)
    assert (run.summary["scene_accuracy"], run.summary["instructions"]) == (1, 2)
    assert run.summary["track"]["options"]["vocabulary"] == "free"
    assert evaluate_run(run, noise=1).scene_accuracy < 0.5


def test_its_agents_are_partners(token_run, cli):
    for role in ("architect", "builder"):
        env, agent = gym.make("ArchitectBuilderTokens-v0", role=role, partner=token_run.path), token_run.agent(role)
        built = []
        for seed in range(8):
            (observation, info), over = env.reset(seed=seed), False
            while not over and (action := agent.act(observation, info.get("action_mask"))) is not None:
                observation, _, over, _, info = env.step(action)
            built.append(info["is_success"])
            assert built[-1] == evaluate_run(token_run, split=[env.game_state.scene.name]).scene_accuracy
        assert any(built)
    with pytest.raises(InputError, match="are for ArchitectBuilderTokens-v0"):
        gym.make("ArchitectBuilder-v0", partner=token_run.path)
    with pytest.raises(InputError, match="needs vocab_size=10"):
        gym.make("ArchitectBuilderTokens-v0", partner=token_run.path, vocab_size=11)
    assert json.loads(cli("evaluate", token_run.path, "--json")[1]) == token_run.summary


def weights(run, seat):
    return {name: array for name, array in run.checkpoint.arrays.items() if name.startswith(seat)}


@pytest.mark.parametrize("game", ["paper", "tokens"])
def test_nothing_passes_between_the_seats_but_play(game, tmp_path, monkeypatch):
    """The builder learns just the same when the architects are shown no goal and their recorded messages are sent."""
    speak, build, sent = BothSeatsVectorEnv.speak, BothSeatsVectorEnv.build, []
    options = TINY | {"game": game, "rounds": 32}
    monkeypatch.setattr(BothSeatsVectorEnv, "speak", lambda envs, said: speak(envs, sent.append(said) or said))
    first = ab.train("ippo", tmp_path / "first", **options)

    def blinded(envs, actions):
        seen, *rest = build(envs, actions)
        return {"observation": 0 * seen["observation"]}, *rest

    monkeypatch.setattr(BothSeatsVectorEnv, "speak", lambda envs, said: speak(envs, sent.pop(0)))
    monkeypatch.setattr(BothSeatsVectorEnv, "build", blinded)
    second = ab.train("ippo", tmp_path / "second", **options)
    np.testing.assert_equal(weights(first, "builders"), weights(second, "builders"))
    with pytest.raises(AssertionError):
        np.testing.assert_equal(weights(first, "architects"), weights(second, "architects"))


def test_a_seed_repeats_and_another_differs(tmp_path):
    one, again, other = (ab.train("ippo", tmp_path / str(n), seed=seed, **TINY) for n, seed in enumerate((0, 0, 1)))
    np.testing.assert_equal(one.checkpoint.arrays, again.checkpoint.arrays)
    assert not any(
        np.array_equal(array, other.checkpoint.arrays[name]) for name, array in one.checkpoint.arrays.items()
    )


def saved_along_the_way(monkeypatch, path, **options):
    saves, save = [], ab.Training.save
    monkeypatch.setattr(ab.Training, "save", lambda run, *a: (save(run, *a), saves.append(run.checkpoint.arrays)))
    ab.train("ippo", path, **TINY | options)
    return saves


def changed(saves, seat):
    """After each rollout, the largest change to a first layer of each member."""
    names = sorted(name for name in saves[0] if name.startswith(seat) and name.endswith("first.weight"))
    return np.array([[abs(b[name] - a[name]).max() for name in names] for a, b in itertools.pairwise(saves)])


def test_each_rollout_trains_one_random_pair(tmp_path, monkeypatch):
    saves = saved_along_the_way(monkeypatch, tmp_path, game="tokens", population=2, rounds=32 * 24, reports=24)
    builders, architects = changed(saves, "builders") > 0, changed(saves, "architects")[:, 1::2] > 0
    assert (set(builders.sum(1)), set(architects.sum(1))) == ({1}, {1})
    assert len(set(zip(builders.argmax(1), architects.argmax(1), strict=True))) == 4
    assert np.shape(population_play(ab.Run(tmp_path))) == (2, 2)


def test_builders_are_replaced_oldest_first_and_the_last_has_time_to_learn(tmp_path, monkeypatch):
    saves = saved_along_the_way(monkeypatch, tmp_path, population=2, new_builder_every=64, rounds=32 * 9, reports=9)
    assert np.argwhere(changed(saves, "builders") > 0.5).tolist() == [[1, 0], [3, 1], [5, 0]]
    assert changed(saves, "architects").max() < 0.5


def test_a_run_that_is_cut_short_goes_on(tmp_path, monkeypatch):
    report = ab.Training.report

    def cut(run, *agents, **row):
        report(run, *agents, **row)
        if row["progress"] > 0.6:
            raise KeyboardInterrupt

    options = TINY | {"reports": 4, "new_builder_every": 64}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(ab.Training, "report", cut)
        ab.train("ippo", tmp_path, **options)
    run = ab.train("ippo", tmp_path, resume=True, **options)
    assert ([row["interactions"] for row in run.metrics], run.summary["resumed_at"]) == ([0, 64, 128, 192, 256], [128])


def test_training_that_diverges_stops_and_keeps_its_checkpoint(tmp_path):
    with pytest.raises(TrainingError, match="training stopped"):
        ab.train("ippo", tmp_path, learning_rate=1e30, **TINY)
    assert ab.Run(tmp_path).checkpoint.totals["interactions"] == 0


def test_the_commands(cli, tmp_path):
    small = [
        "--envs",
        "16",
        "--rounds",
        "256",
        "--hidden",
        "8",
        "--reports",
        "1",
        "--population",
        "2",
        "--message-length",
        "4",
        "--vocab-size",
        "5",
    ]
    for seed in range(2):
        assert (
            cli("train", "ippo", "--game", "tokens", "--task", "towers", *small, "--seed", seed, "--out", seed)[0] == 0
        )
    code, output, _ = cli("analyse", 0, 1, "--out", "out")
    shown = ("scrambled_accuracy", "posdis", "within_population", "architects_agree", "with_other_runs", "Over 2 seeds")
    assert (code, [name for name in shown if name not in output]) == (0, [])
    assert {"cross-play.png", "2-population.png", "2-tokens.png"} <= {
        path.name for path in (tmp_path / "out").iterdir()
    }
    variant = "ippo:envs=16,rounds=64,hidden=8,reports=1,task=towers"
    code, output, _ = cli("benchmark", "--game", "tokens", "--methods", variant, "--seeds", 1, "--workers", 1)
    assert (code, "2 entries, 3 tokens of 10" in " ".join(output.split())) == (0, True)


@pytest.mark.parametrize(
    ("method", "options", "cause"),
    [
        ("ippo", {"message_length": 2}, "only to the tokens game"),
        ("ippo", {"game": "tokens", "pointer": False}, "pointer applies only"),
        ("ippo", {"game": "tokens", "vocab_size": 1}, "vocab_size must be"),
        ("ippo", {"game": "series"}, "does not play the series game"),
        ("ippo", {"population": 0}, "population must be"),
        ("ippo", {"new_builder_every": 10}, "new_builder_every must be"),
        ("ippo", {"new_builder_every": 10**9}, "new_builder_every must be"),
        ("pace", {"game": "tokens"}, "does not play the tokens game"),
    ],
)
def test_bad_options(method, options, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        ab.train(method, tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


def test_the_stored_sample_opens(root):
    run = ab.Run(root / "tests/fixtures/tokens")
    stored = ab.read_transcript(run.path / "test.jsonl")
    again = evaluate_run(run, split=[episode.title for episode in stored]).episodes
    assert [episode.start for episode in again] == [episode.start for episode in stored]
    assert [r.word for r in again[0].rounds] == [r.word for r in stored[0].rounds]
    assert (run.setup.vocab_size, run.task.seed, len(run.members("builder")), len(run.metrics)) == (6, 2, 2, 2)
    assert evaluate_run(run).score == pytest.approx(run.summary["score"], abs=0.02)  # ties may fall otherwise
