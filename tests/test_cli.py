import json
import os
import subprocess
import sys

import pytest

from architect_builder import Run
from architect_builder.cli import COMMANDS
from architect_builder.pace import Pace
from architect_builder.runs import method_names


@pytest.mark.parametrize(
    "arguments",
    [[command] for command in COMMANDS if command != "train"] + [["train", name] for name in method_names()],
    ids=" ".join,
)
def test_help(cli, capsys, arguments):
    with pytest.raises(SystemExit, match="0"):
        cli(*arguments, "--help")
    assert f"architect-builder {' '.join(arguments)}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "choices"),
    [
        ("fly", "'train', 'evaluate'"),
        ("train", "pace, pace-greedy"),
        ("train pase", "'pace', 'pace-greedy'"),
        ("train pace --task leters", "'letters', 'towers'"),
        ("train pace --epoch 3", "did you mean '--epochs'"),
        ("train pace --epochs many", "--epochs takes a whole number"),
        ("replay", "an argument is missing"),
        ("replay t.jsonl --episode first", "--episode takes a whole number"),
        ("train pace --device tpu", "'cpu', 'cuda'"),
        ("train pace --alpha 7", "from 0 to 1"),
        ("train pace --capacity 99999", "from 2 to 512"),
        ("train pace --programs nowhere", "not a run directory"),
        ("train ppo --role both", "only maskable-ppo"),
        ("evaluate nowhere", "not a run directory"),
        ("benchmark --preset all", "'quick', 'full'"),
        ("benchmark --methods pace:alfa=1", "did you mean 'alpha'"),
        ("reproduce figure2", "'figure3'"),
        ("frontier --sizes 1", "from 2 to"),
        ("frontier --plot a.doc", "'.png'"),
        ("replay nothing.jsonl", "nothing.jsonl: No such file"),
        ("play --partner nobody", "not a run directory"),
        ("study --methods ppo", "only PACE methods"),
        ("study --methods pace:epochs=3", "epochs has no effect in the study"),
        ("benchmark --tasks towers --split novel", "unknown split 'novel'"),
        ("benchmark --methods pace-plus pace:programs=nowhere", "not a run directory"),
        ("benchmark --preset large --tasks towers", "names its own task"),
        ("benchmark --ray auto --workers 2", "--workers has no effect with --ray"),
        ("train pace --workers 2", "need --seeds"),
        ("train pace-greedy --epsilon 0.5", "epsilon has no effect"),
        ("train pace --relative --no-pointer", "relative has no effect"),
        ("train reinforce --noise 0.1", "noise has no effect"),
        ("train reinforce --search off --search-width 4", "search_width has no effect"),
        ("train dictionary --no-pointer", "cannot play without one"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_run(cli, tmp_path, arguments, choices):
    code, out, err = cli(*arguments.split())
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert choices in err
    assert not list(tmp_path.rglob("config.json"))


@pytest.mark.parametrize(
    ("arguments", "module", "extra"),
    [("train pace", "torch", "pace"), ("train dqn", "sb3_contrib", "sb3"), ("play", "pygame", "play")],
)
def test_a_missing_extra_is_named(cli, monkeypatch, arguments, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    code, _, err = cli(*arguments.split())
    assert (code, err.count("\n"), f"the '{extra}' extra" in err) == (2, 1, True)


def test_scenes(cli, shapes):
    shapes.write_text("[[bold]门 $x^$ :smile:]\naabb\n[b]\nX\nX\n", "utf-8")
    facts = json.loads(cli("scenes", "--task", shapes, "--json")[1])
    assert (facts["shapes"], facts["scenes"], facts["train"], facts["drawings"]["b"]) == (2, 4, 2, ["a", "a"])
    assert "[bold]门 $x^$ :smile:" in cli("scenes", "--task", shapes, "--plot", "shapes.png")[1]
    assert os.path.getsize("shapes.png") > 1000
    assert json.loads(cli("scenes", "--task", "large", "--json")[1])["scenes"] == 10**6


def test_a_terminal_that_cannot_show_a_name_gets_it_escaped(python, shapes):
    shapes.write_text("[门]\naa\n", "utf-8")
    ascii_only = {**os.environ, "PYTHONIOENCODING": "ascii"}
    assert "\\u95e8" in python("-m", "architect_builder", "scenes", "--task", shapes, env=ascii_only)


def test_frontier(cli):
    result = json.loads(cli("frontier", "--task", "towers", "--sizes", 2, 5, "--json")[1])
    assert result["candidates"] == "contiguous"
    assert [(point["instructions"], point["proven"]) for point in result["points"]] == [(8, True), (2, True)]
    assert "proven" in cli("frontier", "--task", "towers")[1]
    assert os.path.getsize("results/frontier.png") > 1000


def test_many_seeds_equal_single_runs(cli, towers_run):
    code, out, _ = cli("train", "pace-plus", "--task", "towers", "--seeds", 2, "--out", "many")
    assert (code, "over 2 seeds" in out) == (0, True)
    weights = [
        run.checkpoint.arrays["builder.weight3"].tobytes() for run in (towers_run, Run("many/seed0"), Run("many/seed1"))
    ]
    assert weights[0] == weights[1] != weights[2]
    assert "already holds a run" in cli("train", "pace-plus", "--task", "towers", "--seeds", 2, "--out", "many")[2]


def test_analyse(cli, towers_run):
    code, out, _ = cli(
        "analyse", towers_run.path, towers_run.path, towers_run.path / "test.jsonl", "--json", "--out", "out"
    )
    run, _, transcript = json.loads(out)
    assert (code, run["scrambling_cost"], run["whole_shapes"]) == (0, 1, 1)
    assert run["word_entropy"] == transcript["word_entropy"] > 1.5
    assert 0 < run["newcomer_interactions"] < 100
    assert {"cross-play.png", "1-lexicon.png", "3-entries.csv", "measures.csv"} <= set(os.listdir("out"))


def test_study(cli):
    code, out, _ = cli("study", "--methods", "pace-plus", "--seeds", 2, "--workers", 1)
    assert (code, "59.08" in out, "2 pairs of pace-plus" in out, "different units" in out) == (0, True, True, True)
    assert os.path.getsize("results/study.png") > 1000


def test_reproduce_writes_every_figure_with_its_data(cli, monkeypatch):
    monkeypatch.setitem(Pace.quick, "epochs", 2)
    code, out, _ = cli("reproduce", "--quick", "--seeds", 1, "--out", "out")
    assert (code, "inconclusive" in out, "holds" in out) == (0, True, False)  # one seed has no interval
    for stem in [*(f"figure{n}" for n in range(3, 11)), "collisions", "cross-play"]:
        assert min(os.path.getsize(f"out/{stem}.{kind}") for kind in ("png", "csv")) > 40


def test_a_reader_that_stops_early_causes_no_error():
    with subprocess.Popen(
        [sys.executable, "-m", "architect_builder", "scenes"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
