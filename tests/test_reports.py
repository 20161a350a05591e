"""A report loses nothing, replaces no other, and says how its numbers were made."""

import csv
import importlib
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import architect_builder as ab
from architect_builder import Run, ScriptedArchitect, ScriptedBuilder, evaluate, full_library, load_task
from architect_builder.evaluation import evaluate_run
from architect_builder.experiments import Sweep
from architect_builder.experiments.benchmark import ranked, table
from architect_builder.experiments.training import run_training

TOWERS = ["--tasks", "towers", "--seeds", 1, "--workers", 1]


def variants(stem):
    return [result["variant"] for result in json.loads(Path(f"results/{stem}.json").read_text())["results"]]


def test_every_method_has_its_row_and_every_benchmark_its_files(cli):
    code, out, _ = cli("benchmark", "--methods", "value-iteration", "policy-iteration:noise=0", *TOWERS)
    assert (code, out.count("Method"), "value-iteration" in out, "policy-iteration:noise=0" in out) == (
        0,
        1,
        True,
        True,
    )
    first = Path("results/benchmark.md").read_text()
    for _ in range(2):
        assert "Written to results/benchmark-2." in cli("benchmark", "--methods", "dictionary", *TOWERS, "--quick")[1]
    assert (Path("results/benchmark.md").read_text(), len(variants("benchmark"))) == (first, 2)
    assert (variants("benchmark-2"), len(list(Path("results").glob("*.md")))) == (["dictionary"], 2)
    for ending in ("md", "csv", "json"):
        assert ["quick" in Path(f"results/{stem}.{ending}").read_text() for stem in ("benchmark", "benchmark-2")] == [
            False,
            True,
        ]


def test_no_other_command_replaces_a_report(cli, towers_run):
    Path("out").mkdir()
    Path("out/figure10.csv").write_text("mine")
    for seeds in (1, 2):
        cli("reproduce", "figure10", "--seeds", seeds, "--out", "out")
        cli("analyse", towers_run.path / "test.jsonl", "--out", "out")
        cli("study", "--methods", "pace", "--seeds", seeds, "--workers", 1, "--out", "out")
    stems = [
        "1-entries",
        "1-entries-2",
        "1-reuse",
        "1-reuse-2",
        "figure10",
        "figure10-2",
        "figure10-3",
        "measures",
        "measures-2",
        "study",
        "study-2",
    ]
    assert sorted(path.stem for path in Path("out").glob("*.csv")) == stems
    assert Path("out/figure10.csv").read_text() == "mine"


def test_a_quick_run_says_so(cli):
    cli("train", "dictionary", "--task", "towers", "--quick", "--out", "run")
    os.remove("run/summary.json")
    cli("train", "dictionary", "--out", "run", "--resume")
    run = Run("run")
    assert (run.summary["quick"], run.config["resumed_at"]) == (True, [run.summary["interactions"]])


def test_a_resume_that_changes_the_numbers_is_marked(cli, tmp_path):
    variant, sweep = "reinforce:updates=5,pretrain=false", Sweep(tmp_path / "results")
    group = sweep.group(variant, 1, "towers")

    def interrupt(row):
        if row["reports"] == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_training(*sweep.settings(variant, "towers"), group.jobs[0].directory, pictures=False, listener=interrupt)
    assert "1 (1 resumed)" in cli("benchmark", "--methods", variant, *TOWERS)[1]
    (run,), ((_, results),) = group.runs, ranked([group]).items()
    assert (run.summary["resumed_at"], table(results)[1][0][1]) == ([run.metrics[1]["interactions"]], "1 (1 resumed)")
    with open("results/benchmark.csv") as file:
        assert next(csv.DictReader(file))["resumed_at"] == str(run.summary["resumed_at"])


def test_an_edited_method_or_source_run_is_not_served_from_an_old_run(root, tmp_path, python):
    shutil.copy(root / "examples/own_method/whole_shapes.py", tmp_path)
    script = "import pathlib, whole_shapes, architect_builder.experiments as e\n"
    script += "print(e.Sweep(pathlib.Path()).directory('', whole_shapes.WholeShapes()))"
    names = [python("-c", script, cwd=tmp_path) for _ in range(2)]
    with (tmp_path / "whole_shapes.py").open("a") as file:
        file.write("WholeShapes.supervision = 'less'\n")
    assert names[0] == names[1] != python("-c", script, cwd=tmp_path)
    for capacity in (3, 4):
        shutil.rmtree(tmp_path / "writer", ignore_errors=True)
        ab.train("value-iteration", tmp_path / "writer", task="towers", capacity=capacity, pictures=False)
        names.append(Sweep(tmp_path).group(f"pace:programs={tmp_path / 'writer'}", 1, "towers").jobs[0].directory)
    assert names[2] != names[3]


def test_the_distance_from_the_frontier_does_not_depend_on_the_clock(monkeypatch):
    import scipy.optimize

    real, asked = scipy.optimize.milp, []
    monkeypatch.setattr(scipy.optimize, "milp", lambda *a, **k: asked.append(k["options"]) or real(*a, **k))
    monkeypatch.setattr(sys.modules["architect_builder.abstraction.frontier"], "time", None)
    task = load_task("procedural", task_seed=77)
    result = evaluate(ScriptedArchitect(full_library(task, 9)), ScriptedBuilder(), task=task)
    assert (result.frontier_proven, ["time_limit" in options for options in asked]) == (True, [False])


def test_there_is_no_distance_from_an_unproven_frontier_or_with_scenes_unbuilt(monkeypatch):
    unbuilt = evaluate(ScriptedArchitect(), ScriptedBuilder(), max_rounds=2)
    assert (unbuilt.frontier, unbuilt.frontier_distance) == (10, None)
    monkeypatch.setattr(importlib.import_module("architect_builder.abstraction.frontier"), "REPEATABLE_PLACEMENTS", 9)
    unproven = evaluate(ScriptedArchitect(), ScriptedBuilder(), task="procedural", task_seed=78)
    assert (unproven.frontier, unproven.frontier_proven, unproven.frontier_distance) == (2, False, None)


def test_written_programs_come_from_the_picture_and_name_their_source(shapes, tmp_path, root):
    shapes.write_text("[apart]\nX.X\nX.X\n[bar]\nXXXX\n")
    ab.train("value-iteration", tmp_path / "writer", task=shapes, library="primitives", pictures=False)
    run = ab.train(
        "pace-plus", tmp_path / "run", task=shapes, programs=tmp_path / "writer", final_epochs=24, pictures=False
    )
    shutil.rmtree(tmp_path / "writer")
    assert evaluate_run(run.path).track == run.summary["track"]
    assert run.supervision.endswith("(written by value-iteration, given goal pictures and the rules)")
    assert [column for column, _ in run.agent("architect").parts(run.task.scene("apart+bar"))] == [0, 2, 4]
    assert Run(root / "tests/fixtures/written").supervision.startswith("shape boundaries")


def test_convergence_is_the_first_report_that_the_rest_stay_near(plus_run):
    summary, rows = plus_run.summary, plus_run.metrics
    (at,) = (i for i, row in enumerate(rows) if row["interactions"] == summary["interactions_to_converge"])
    final = [(row["instructions"], row["scene_accuracy"]) == (68 / 31, 1) for row in rows]
    assert (final[at - 1], all(final[at:]), summary["samples_to_converge"]) == (
        False,
        True,
        rows[at]["samples_trained"],
    )
