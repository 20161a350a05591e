"""Scenes that are called "test" are held out, and training is not given them."""

import itertools
import json
from collections import Counter
from dataclasses import dataclass, replace

import gymnasium as gym
import oracles
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import architect_builder as ab
from architect_builder import InputError, Library, Method, Run, ScriptedArchitect, Task, full_library, load_task
from architect_builder.evaluation import evaluate_run
from architect_builder.game import Board, Shape
from architect_builder.game.shape_file import parse_shapes
from architect_builder.game.split import HeldOut

# Twins, and shapes with gaps: a+ab and aa+b draw one goal.
TRICKY = parse_shapes("[a]\nX\nX\n[twin]\nX\nX\n[b]\nXX\n[aa]\nX.X\nX.X\n[ab]\nX...\nX.XX\n[c]\nXX\nXX\n[d]\nXXXX\n")[
    None
]


def names(scenes):
    return [scene.name for scene in scenes]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(TRICKY), min_size=1, max_size=7), st.integers(1, 3))
def test_training_is_every_scene_without_the_cells_of_a_test_scene(drawn, each):
    shapes = tuple(Shape(f"s{i}", shape.blocks) for i, shape in enumerate(drawn))
    task = Task("drawn", Board(14, 2), shapes, each)
    every = [task.compose(row) for row in itertools.product(shapes, repeat=each)]
    test = {oracles.cells(scene.blocks) for scene in task.split("test")} if task.holds_out else set()
    train = [scene for scene in every if oracles.cells(scene.blocks) not in test]
    assert list(task.split("train")) == train == list(task.for_training().split("train"))
    assert [scene for scene in every if task.trains_on(scene)] == train
    assert task.training_shapes == Counter(shape for scene in train for shape in scene.shapes)
    assert task.holds_out == (len({shape.entry for shape in shapes}) >= (5 if each == 1 else 2))
    assert Task.from_json(json.loads(json.dumps(task.to_json()))) == task


def test_thousands_of_twins_are_counted_not_listed():
    task = Task("twins", Board(14, 2), tuple(Shape(f"s{i}", TRICKY[2 * (i % 2)].blocks) for i in range(2000)), 5)
    train = task.split("train")
    assert (len(train), train[-1].name) == (2000**5 - 2 * 1000**5, "+".join(["s1999"] * 5))


def test_every_fifth_lone_shape_is_held_out_and_steers_no_library():
    task = load_task(shapes_per_scene=1)
    assert names(task.split("test")) == [shape.name for shape in task.shapes[4::5]]
    without = replace(task, shapes=tuple(s for i, s in enumerate(task.shapes) if i % 5 != 4), held_out=HeldOut())
    assert full_library(task, 100) == full_library(without, 100)
    assert ab.frontier(task, [100]).points == ab.frontier(without, [100]).points
    assert task.for_training().shapes == without.shapes


def test_the_hash_covers_the_stored_split():
    task = load_task(shapes_per_scene=1)
    stored = task.to_json()
    stored["held_out"]["scenes"].pop()
    assert (len(Task.from_json(stored).split("test")), Task.from_json(stored).hash != task.hash) == (5, True)


def test_a_run_of_format_1_keeps_its_split_and_is_not_said_to_hold_it_out(root):
    twins, lone = (Run(root / "tests/fixtures" / name) for name in ("twins", "lone"))
    assert (names(twins.task.split("test")), len(twins.task.split("train"))) == (["a+twin", "twin+b", "b+a"], 6)
    assert names(lone.task.split("test")) == names(lone.task.split("train")) == list("abcde")
    for run in (twins, lone):
        again = evaluate_run(run)
        assert (again.instructions, again.track["split"]) == (run.summary["instructions"], "train")
        assert Task.from_json(run.task.to_json()) == run.task
        assert run.task.hash != replace(run.task, held_out=None).hash


@pytest.mark.parametrize("options", [["--task", "towers"], ["--task", "shapes.txt", "--shapes-per-scene", 1]], ids=str)
def test_where_nothing_is_held_out_no_output_says_test(cli, shapes, tmp_path, options):
    variant = "dictionary" + ":shapes_per_scene=1" * (len(options) > 2)
    outputs = [
        cli("scenes", *options),
        cli("train", "dictionary", *options, "--out", "run"),
        cli("train", "dictionary", *options, "--seeds", 1, "--out", "many"),
        cli("evaluate", "run"),
        cli("evaluate", "run", "--json"),
        cli("benchmark", "--methods", variant, "--tasks", options[1], "--seeds", 1),
    ]
    assert [code for code, _, _ in outputs] == [0] * 6
    files = [
        tmp_path / "run/summary.json",
        *tmp_path.glob("results/benchmark.[cmj]*"),
        *tmp_path.glob("run/tensorboard/*"),
    ]
    assert "test" not in (str(outputs) + "".join(path.read_text("latin-1") for path in files)).lower()


def test_another_tasks_test_scenes_are_not_called_test_if_they_were_trained_on(plus_run):
    reordered = replace(plus_run.task, shapes=plus_run.task.shapes[::-1])
    assert evaluate_run(plus_run, task=reordered, with_frontier=False).track["split"] == "train"
    assert evaluate_run(plus_run, task="procedural", with_frontier=False).track["split"] == "test"


@dataclass(frozen=True, kw_only=True)
class Curious(Method):
    roles = ("architect",)
    supervision = "programs"

    def train(self, run):
        held_out = load_task("procedural").split("test")[0].name
        for look in (
            lambda: run.task.split("test"),
            lambda: run.task.split("novel"),
            lambda: run.task.scene(held_out),
            lambda: load_task(run.task, width=10).split("test"),
            lambda: gym.make("ArchitectBuilder-v0", **run.env_options(split="test")),
            lambda: ab.env(**run.env_options()).reset(options={"scene": held_out}),
        ):
            with pytest.raises(InputError, match="held out"):
                look()
        agent = Remembers(Library())
        run.report(agent, progress=1, interactions=0, loss=1)
        run.save(Library())
        assert (run.task.novel, run.task.parts, agent.seen) == ((), (), [])
        assert [("loss" in row, "scene_accuracy" in row) for row in run.metrics] == [(True, False)]

    def load(self, run, role):
        return ScriptedArchitect(run.library)


class Remembers(ScriptedArchitect):
    def __init__(self, library):
        super().__init__(library)
        self.seen = []

    def reset(self, scene):
        self.seen.append(scene)


def test_training_is_given_no_held_out_scene_and_no_score(tmp_path):
    run = ab.train(Curious(), tmp_path, task="procedural", pictures=False)
    assert (run.summary["scenes"], run.summary["track"]["split"], run.metrics[0]["scene_accuracy"]) == (31, "test", 1)


def test_programs_are_not_taken_from_a_run_that_saw_the_test_scenes(tmp_path):
    task = load_task()
    ab.train("value-iteration", tmp_path / "writer", task=replace(task, shapes=task.shapes[::-1]), pictures=False)
    with pytest.raises(InputError, match="trained on scenes that 'letters' holds out"):
        ab.train("pace-plus", tmp_path / "run", programs=tmp_path / "writer")
