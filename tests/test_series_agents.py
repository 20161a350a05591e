"""The series game's architects, and the game through the evaluator, transcripts and the command line."""

import csv
import json

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image
from sb3_contrib import MaskablePPO

import architect_builder as ab
from architect_builder import InputError, Namer, ScriptedBuilder
from architect_builder.agents import Foresight, PartNamer, SeriesArchitect, ShapeNamer
from architect_builder.evaluation import measure_namings, read_episode
from architect_builder_baselines.sb3 import PolicyAgent, SeriesPolicy, WithMemory, make_vec_env

ID = "ArchitectBuilderSeries-v0"


def score(architect, count=4, **options):
    return ab.evaluate(architect, ScriptedBuilder(), split="train", test_series=count, **options)


def test_each_architect_beats_the_one_before():
    results = [score(architect()) for architect in (SeriesArchitect, ShapeNamer, PartNamer, Namer, Foresight)]
    assert [result.cost for result in results] == sorted({result.cost for result in results}, reverse=True)
    assert all(result.scene_accuracy == 1 and result.cost == pytest.approx(result.instructions) for result in results)
    goals = [goal for episode in results[0].episodes for goal in episode.start.series.goals]
    assert (results[0].cost, results[0].namings) == (
        pytest.approx(np.mean([goal.bit_count() / 2 for goal in goals])),
        0,
    )
    assert (results[2].namings, results[2].parts_recovered) == (4, 1)
    assert ["yardstick" in result.track["supervision"] for result in results] == [False, False, True, False, True]


def test_the_shape_namer_names_each_tower_once_and_drops_the_least_recently_used():
    assert score(ShapeNamer(), 1, task="towers").cost == (24 * 2 + 3 * 4) / 24
    (episode,) = score(ShapeNamer(), 1, capacity=5).episodes
    used = []
    for r in episode.rounds:
        assert not r.named or r.word == (used[0] if len(used) == 3 else 2 + len(used))
        used = [slot for slot in used if slot != r.word] + [r.word] * (r.word > 1)


def test_the_namer_needs_only_observations_and_forgets_each_series():
    env, namer, costs = gym.make(ID, split="test"), Namer(), []
    env.reset()
    namer.sit(env.view("architect").moves)
    for number in (1, 0, 1):
        (observation, info), over = env.reset(options={"series": number}), False
        namer.reset(None)
        while not over:
            observation, _, over, _, info = env.step(namer.act(observation, info["action_mask"]))
        costs.append(info["cost"])
    first, second = ab.evaluate(Namer(), ScriptedBuilder(), test_series=2).cost_by_series
    assert costs == [second, first, second]


@pytest.mark.parametrize(
    "options",
    [{"task": "towers"}, {"task": "letters", "capacity": 3}, {"task": "large"}, {"task": "towns"}, {"novelty": 1.0}],
    ids=str,
)
def test_the_namer_builds_every_scene_and_saves_in_other_worlds(options, towns_file):
    options = {**options, "task": towns_file} if options.get("task") == "towns" else options
    floor, named = (score(architect(), 1, **options) for architect in (SeriesArchitect, Namer))
    assert (floor.scene_accuracy, named.scene_accuracy, named.cost < floor.cost) == (1, 1, True)
    assert not any(r.naming and not r.named for r in named.episodes[0].rounds)


def test_a_scene_that_is_not_built_costs_twice_its_blocks():
    result = score(Namer(), 2, noise=0.2)
    scenes = [scene for episode in result.episodes for scene in episode.scenes]
    costs = [len(scene.rounds) if scene.end.solved else scene.end.scene.goal.bit_count() for scene in scenes]
    assert (0 < result.scene_accuracy < 1, result.cost) == (True, pytest.approx(np.mean(costs)))

    class Mute(ab.SeatedAgent):
        def act(self, observation, mask):
            return None

    assert ab.evaluate(Mute(), ScriptedBuilder(), task="towers").cost == 16
    assert ab.evaluate(ab.ScriptedArchitect(), ScriptedBuilder(), task="towers").cost == 8


def test_a_seated_agent_is_told_of_each_naming():
    result = ab.evaluate(ShapeNamer(), ScriptedBuilder(), task="towers", pointer=False, test_series=1)
    env = gym.make(ID, partner=ScriptedBuilder(), pointer=False)
    env.reset(seed=0)
    for action in (0, 0 + 2, 8 * 81, 2 * 81 + 9):
        env.step(action)
    assert (result.episodes[0].end.done, env.game_state.now.built) == (True, 0b1111_1111)


def test_a_transcript_replays_exports_and_is_analysed(cli, tmp_path):
    played = score(Namer(), 3, noise=0.05, series_length=6, transcript="series.jsonl").episodes
    replayed = ab.read_transcript("series.jsonl")
    assert [(e.end, e.costs, [r[:4] for r in e.rounds]) for e in replayed] == [
        (e.end, e.costs, [r[:4] for r in e.rounds]) for e in played
    ]
    assert read_episode("series.jsonl", 2).end == played[1].end
    text = (tmp_path / "series.jsonl").read_text()
    assert '"stop"' in text
    code, output, _ = cli("replay", "series.jsonl", "--episode", 1, "--csv", "a.csv", "--gif", "a.gif", "--text")
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert (code, "placements for slot 2, named" in output) == (0, True)
    assert [row["naming_is_legal"] == "True" for row in rows] == [r.named for r in played[0].rounds]
    with Image.open("a.gif") as film:
        strips = []
        for frame in (0, film.n_frames - 1):
            film.seek(frame)
            strips.append(np.array(film.convert("RGB").crop((0, 240, film.width, film.height - 34))))
    coloured = [(np.ptp(strip, axis=2) > 60).sum() for strip in strips]
    assert coloured[1] > 2 * coloured[0] > 0
    code, output, _ = cli("analyse", "series.jsonl", "--json", "--out", "seen")
    assert json.loads(output)[0]["namings"] == measure_namings(played)["namings"] > 0
    assert {"1-costs.png", "1-library.png", "1-namings.csv"} <= {path.name for path in (tmp_path / "seen").iterdir()}
    (tmp_path / "series.jsonl").write_text(text.replace('"legal": true', '"legal": false', 1))
    with pytest.raises(InputError, match="the rules give another result"):
        ab.read_transcript("series.jsonl")


def test_a_series_that_was_cut_short_is_analysed(cli):
    env = gym.make(ID)
    ab.record(env, "short.jsonl")
    env.reset(seed=0)
    env.step(8 * 81)
    code, output, _ = cli("analyse", "short.jsonl", "--json")
    assert (code, json.loads(output)[0]["cost"], json.loads(output)[0]["share_of_namings"]) == (0, None, 1)


def test_the_stored_samples_open(root):
    run = ab.Run(root / "tests/fixtures/series")
    (stored,) = ab.read_transcript(run.path / "test.jsonl")
    again = ab.evaluate(run.agent("architect"), run.agent("builder"), test_series=1)
    assert (run.setup.novelty, stored.end.cost, stored.start) == (0.25, run.summary["cost"], again.episodes[0].start)


def test_a_stored_series_policy_plays_as_it_did(root):
    run = ab.Run(root / "tests/fixtures/series-ppo")
    again = ab.evaluate(run.agent("architect"), run.agent("builder"), test_series=5)
    # On another processor a tie may fall otherwise, and change the rest of its series.
    assert np.isclose(again.cost_by_series, run.summary["cost_by_series"][:5]).sum() >= 3


def test_runs_and_benchmarks_of_the_game(cli, tmp_path):
    small = "--series-length", 5, "--test-series", 3
    assert cli("train", "namer", *small, "--novelty", 0.25, "--capacity", 6, "--out", "run")[0] == 0
    summary = ab.Run("run").summary
    assert (summary["track"]["rules"], summary["scenes"], summary["track"]["options"]["novelty"]) == (ID, 15, 0.25)
    assert json.loads(cli("evaluate", "run", "--json")[1]) == summary
    assert json.loads(cli("evaluate", "run", "--task", "towers", "--json")[1])["track"]["split"] == "train"
    assert {"series.gif", "costs.png", "library.png"} <= {path.name for path in (tmp_path / "run").iterdir()}
    assert gym.make(ID, role="builder", partner="run").capacity == 6
    methods = [f"{name}:series_length=5,test_series=3" for name in ("never-names", "names-shapes", "told-parts")]
    code, output, _ = cli("benchmark", "--game", "series", "--methods", *methods, "--seeds", 1, "--workers", 1)
    assert (code, "3 series of 5" in output, "given the hidden parts, as a yardstick" in output) == (0, True, True)
    results = json.loads((tmp_path / "results/benchmark.json").read_text())["results"]
    assert all(r["cost_by_series"]["low"] < r["cost"]["value"] < r["cost_by_series"]["high"] for r in results)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train pace --game series", "does not play the series game"),
        ("train namer --game paper", "does not play the paper game"),
        ("train pace --novelty 0.2", "applies only to the series game"),
        ("train dictionary --task stream", "a task of the series game"),
        ("train told-parts --task towers", "no hidden parts"),
        ("train namer --task towers --novelty 0.2", "novelty applies only"),
        ("train maskable-ppo --game series --role builder", "role has no effect"),
        ("scenes --task stream", "no fixed scenes"),
        ("frontier --task stream", "no fixed scenes"),
        ("play --game series --role builder", "--role does not apply"),
    ],
)
def test_a_command_that_cannot_work_says_why(cli, tmp_path, arguments, message):
    code, _, errors = cli(*arguments.split())
    assert (code, message in errors, list(tmp_path.glob("runs/*"))) == (2, True, [])


def test_maskable_ppo_learns_to_name_by_cloning(cli):
    options = "--game", "series", "--test-series", 3, "--reports", 1, "--envs", 8
    assert cli("train", "maskable-ppo", *options, "--steps", 3000, "--clone-epochs", 4, "--out", "run")[0] == 0
    run = ab.Run("run")
    assert (run.summary["cost"] < 10, run.summary["namings"] > 1) == (True, True)
    assert (run.supervision, run.method.gamma) == ("namer's moves, then reward", run.method.games["series"]["gamma"])
    assert cli("train", "maskable-ppo", "--out", "run", "--resume")[0] == 0


def test_the_series_policy_reads_entries_and_not_slots(tmp_path):
    env = WithMemory(make_vec_env(4, game="series", series_length=2))
    model = MaskablePPO(SeriesPolicy, env, n_steps=32, policy_kwargs={"layout": env.layout}, seed=0)
    model.learn(256).save(tmp_path / "model")
    policy, observation, logits = MaskablePPO.load(tmp_path / "model").policy, env.reset()[0], []
    entries = env.layout.planes(observation[: env.layout.size])["entries"]
    for square, bar in ((2, 3), (3, 2)):
        entries[2:] = 0
        entries[square, :2, :2] = entries[bar, :4, 0] = 1
        scores = policy.get_distribution(policy.obs_to_tensor(observation)[0]).distribution.logits.detach().numpy()
        logits.append(scores[0, : 8 * 81].reshape(8, 81)[[square, bar]])
    np.testing.assert_allclose(*logits, atol=1e-3)
    assert not np.allclose(*logits[0], atol=1)
    assert ab.evaluate(PolicyAgent(policy), ScriptedBuilder(), series_length=2, test_series=1).scenes == 2
    with pytest.raises(InputError, match="WithMemory"):
        MaskablePPO(SeriesPolicy, env.venv, policy_kwargs={"layout": env.layout})


def test_the_memory_carries_nothing_from_one_series_to_the_next():
    env, ends = WithMemory(make_vec_env(2, game="series", series_length=2)), 0
    env.seed(0)
    env.reset()
    while ends < 3:
        observations, _, dones, infos = env.step(np.array(env.env_method("action_masks")).argmax(1))
        for observation, done, info in zip(observations, dones, infos, strict=True):
            assert observation[env.layout.size :].any() != done
            assert not done or info["terminal_observation"][env.layout.size :].any()
            ends += done
