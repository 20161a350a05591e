import json
import random
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import asdict, dataclass

import gymnasium as gym
import numpy as np
import pytest
import torch
from filelock import FileLock
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import architect_builder as ab
from architect_builder import GameState, InputError, Library, Run, read_transcript
from architect_builder.evaluation import evaluate_run
from architect_builder.pace import Dictionary
from architect_builder.runs import TrainingError

SMALL = {
    "task": "procedural",
    "capacity": 8,
    "epochs": 24,
    "final_epochs": 24,
    "scenes_per_epoch": 8,
    "hidden": 32,
    "noise": 0.1,
}
TIMES = ("seconds", "cpu_seconds")


def numbers(run):
    """Everything that a run computed, less its timings."""
    rows = [{key: value for key, value in row.items() if key not in TIMES} for row in [run.summary, *run.metrics]]
    return rows, {name: array.tobytes() for name, array in run.checkpoint.arrays.items()}


def test_a_run_directory_holds_everything(plus_run):
    keys = "instructions scene_accuracy instruction_accuracy library_size entries_used interactions seconds track"
    assert set(keys.split()) <= set(plus_run.summary)
    assert plus_run.config["options"]["gamma"] == 0.99
    assert {"python", "torch", "architect-builder"} <= set(plus_run.config["versions"])
    assert Library.load(plus_run.path / "library.json") == plus_run.library
    for name in ("curves.png", "lexicon.png", "before-after.gif"):
        with Image.open(plus_run.path / name) as image:
            assert len(image.convert("RGB").getcolors(10**6)) > 5
    events = EventAccumulator(str(plus_run.path / "tensorboard"), {"tensors": 0}).Reload().Tensors("test/instructions")
    assert [event.step for event in events] == [row["interactions"] for row in plus_run.metrics]
    assert plus_run.metrics[0]["instructions"] == 10


def test_evaluate_in_a_new_process_gives_what_training_reported(plus_run, python):
    scores = json.loads(python("-m", "architect_builder", "evaluate", plus_run.path, "--json"))
    assert scores == plus_run.summary
    live = plus_run.metrics[-1]
    assert all(
        scores[key] == live[key] for key in ("instructions", "scene_accuracy", "instruction_accuracy", "interactions")
    )


@pytest.mark.parametrize("method", ["pace", "pace-plus"])
def test_a_seed_repeats_exactly_and_so_does_a_resumed_run(tmp_path, method):
    from architect_builder.experiments.training import run_training, split_options

    whole = ab.train(method, tmp_path / "whole", pictures=False, **SMALL)
    assert numbers(ab.train(method, tmp_path / "other", pictures=False, seed=1, **SMALL))[1] != numbers(whole)[1]
    stops = [2, 4, 7]

    def interrupt(row):
        if stops and row["reports"] == stops[0]:
            del stops[0]
            raise KeyboardInterrupt

    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            run_training(
                method,
                *split_options(method, SMALL),
                tmp_path / "broken",
                resume=True,
                pictures=False,
                listener=interrupt,
            )
    assert numbers(ab.train(method, tmp_path / "broken", resume=True, pictures=False, **SMALL)) == numbers(whole)


def command(out):
    flags = [text for key, value in SMALL.items() for text in (f"--{key}", str(value))]
    return [sys.executable, "-m", "architect_builder", "train", "pace-plus", "--out", str(out), "--resume", *flags]


def test_real_kills_and_a_full_disk_lose_nothing(tmp_path):
    whole, out, rng = (
        ab.train("pace-plus", tmp_path / "whole", pictures=False, **SMALL),
        tmp_path / "run",
        random.Random(0),
    )
    for stop, code in ((signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGKILL, -9)):
        restore = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731  (a background shell ignores it)
        with subprocess.Popen(command(out), stderr=subprocess.PIPE, text=True, preexec_fn=restore) as process:
            for _ in range(2):
                assert any("instructions" in line for line in process.stderr)
            time.sleep(rng.random() / 100)
            process.send_signal(stop)
            assert process.wait() == code
    saved = (out / "weights.safetensors").read_bytes()
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (len(saved) // 2,) * 2)  # noqa: E731
    full = subprocess.run(command(out), capture_output=True, text=True, preexec_fn=limit)
    assert (full.returncode, "Traceback" in full.stderr, "weights.safetensors" in full.stderr) == (1, False, True)
    assert (out / "weights.safetensors").read_bytes() == saved
    subprocess.run(command(out), check=True, capture_output=True)
    assert numbers(Run(out)) == numbers(whole)


def test_training_never_overwrites(cli, tmp_path, towers_run):
    before = (towers_run.path / "summary.json").read_bytes()
    assert "already holds a run" in cli("train", "pace", "--out", towers_run.path)[2]
    assert "started with method='pace-plus'" in cli("train", "pace", "--out", towers_run.path, "--resume")[2]
    assert (
        "started with task='towers'"
        in cli("train", "pace-plus", "--out", towers_run.path, "--resume", "--task", "letters")[2]
    )
    assert cli("train", "pace-plus", "--out", towers_run.path, "--resume")[0] == 0
    assert (towers_run.path / "summary.json").read_bytes() == before
    (tmp_path / "task.json").write_text("mine")
    assert "not a run" in cli("train", "pace", "--out", tmp_path)[2]
    for _ in range(2):
        assert cli("train", "value-iteration", "--task", "towers")[0] == 0
    assert sorted(path.name for path in (tmp_path / "runs").iterdir()) == [
        "value-iteration-towers-seed0",
        "value-iteration-towers-seed0-2",
    ]


def test_two_processes_cannot_write_one_run(tmp_path):
    with FileLock(tmp_path / ".lock"):
        second = subprocess.run(command(tmp_path), capture_output=True, text=True)
    assert (second.returncode, second.stderr) == (2, f"error: another process is writing {tmp_path}\n")


def test_a_run_opens_after_its_shape_file_is_gone(cli, shapes):
    assert cli("train", "pace-plus", "--task", shapes, "--out", "run", "--final-epochs", 20)[0] == 0
    shapes.unlink()
    assert json.loads(cli("evaluate", "run", "--json")[1]) == Run("run").summary
    assert cli("train", "pace-plus", "--out", "run", "--resume")[0] == 0


def flip(data):
    return data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]


@pytest.mark.parametrize(
    "name", ["config.json", "task.json", "library.json", "weights.safetensors", "summary.json", "metrics.jsonl"]
)
@pytest.mark.parametrize("damage", ["half", "empty", "newer", "pickle"])
def test_a_damaged_file_is_named(towers_run, tmp_path, name, damage):
    path = shutil.copytree(towers_run.path, tmp_path / "run") / name
    data = path.read_bytes()
    newer = re.sub(rb'(format\\?": )\d', rb"\g<1>9", data, count=1)
    path.write_bytes(
        {"half": data[: len(data) // 2], "empty": b"", "newer": newer, "pickle": b"cos\nabort\n(tR."}[damage]
    )

    def open_all(run):
        return evaluate_run(run), run.summary, run.metrics

    with pytest.raises(InputError, match=f"{name}: .*{'newer' * (damage == 'newer')}"):
        open_all(Run(path.parent))


def test_one_flipped_bit_in_the_weights_is_noticed(towers_run, tmp_path):
    path = shutil.copytree(towers_run.path, tmp_path / "run") / "weights.safetensors"
    path.write_bytes(flip(path.read_bytes()))
    with pytest.raises(InputError, match="checksum"):
        evaluate_run(path.parent)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("pace", {"epochs": 3, "most_scenes": 50}),
        ("maskable-ppo", {"steps": 2048}),
        ("dqn", {"steps": 1024}),
        ("reinforce", {"pretrain": False, "updates": 5}),
    ],
)
def test_a_loss_that_is_not_finite_stops_the_run(tmp_path, method, options):
    with pytest.raises(TrainingError, match="training stopped"):
        ab.train(method, tmp_path, pictures=False, learning_rate=1e30, **options)
    assert not Run(tmp_path).finished
    if method != "pace":
        assert all(abs(array).max() < 1e31 for array in Run(tmp_path).checkpoint.arrays.values())


def test_every_stored_format_still_opens(root):
    """Never regenerate the fixtures: add new ones beside them."""
    fixtures = root / "tests/fixtures"
    for name in ("pace-plus", "pace", "maskable-ppo", "reinforce"):
        run = Run(fixtures / name)
        again = run.summarise(evaluate_run(run).to_json())
        assert {key: again[key] for key in run.summary} == run.summary
        assert run.metrics[-1]["instructions"] == run.summary["instructions"]
    for name in ("written", "dictionary", "structures"):  # the last two have tasks of formats 2 and 3
        run = Run(fixtures / name)
        again = evaluate_run(run)
        assert (again.instructions, again.score) == (run.summary["instructions"], run.summary["score"])
    assert [len(entry) for entry in Library.load(fixtures / "library.json")] == [1, 1, 4, 4, 4]
    assert [
        (e.end.scene.name, e.end.round, e.end.score, e.metadata) for e in read_transcript(fixtures / "transcript.jsonl")
    ] == [("L+C", 8, 1, {"lab": 1, "noted": True})]
    assert GameState.from_json(json.loads((fixtures / "state.json").read_text())).view("builder").word == 0
    assert [len(shape.blocks) for shape in ab.load_task(fixtures / "shapes.txt").shapes] == [2, 2, 4]


@pytest.mark.parametrize(
    ("method", "options"), [("a2c", {"steps": 80}), ("reinforce", {"updates": 1, "pretrain": False})]
)
def test_training_and_loading_leave_the_callers_generators_alone(tmp_path, monkeypatch, method, options):
    def states():
        return random.getstate(), np.random.get_state()[1].tobytes(), torch.get_rng_state().tolist()  # noqa: NPY002

    before, seeded = states(), []
    run = ab.train(method, tmp_path, task="towers", pictures=False, **options)
    monkeypatch.setattr(torch.cuda, "manual_seed_all", seeded.append)
    run.agent("architect")
    assert (states() == before, seeded) == (True, [])


@dataclass(frozen=True, kw_only=True)
class FirstShapes(ab.Method):
    roles = ("architect",)
    supervision = "programs"

    shapes: int = 1

    def train(self, run):
        run.save(Library(capacity=run.capacity).add(*(shape.entry for shape in run.task.shapes[: self.shapes])))

    def load(self, run, role):
        return ab.ScriptedArchitect(run.library)


def test_a_method_object_needs_no_package(tmp_path, python):
    run = ab.train(FirstShapes(shapes=3), tmp_path / "run", task="towers")
    assert (run.summary["instructions"], run.method_name, Run(run.path).method) == (
        2,
        "test_runs:FirstShapes",
        FirstShapes(shapes=3),
    )
    assert ab.train(FirstShapes, run.path, task="towers", shapes=3, resume=True).summary == run.summary
    with pytest.raises(InputError, match="started with shapes=3"):
        ab.train(FirstShapes(), run.path, task="towers", resume=True)
    elsewhere = subprocess.run(
        [sys.executable, "-m", "architect_builder", "evaluate", run.path], capture_output=True, text=True
    )
    assert (elsewhere.returncode, "Run(path, method=ItsClass)" in elsewhere.stderr) == (2, True)

    class Local(FirstShapes):
        pass

    local = ab.train(Local(), tmp_path / "local", task="towers", shapes=2, pictures=False)
    assert len(gym.make("ArchitectBuilder-v0", role="builder", partner=local).library) == 4
    assert evaluate_run(Run(local.path, method=Local)).instructions == 4
    assert ab.train(Dictionary(search=1), tmp_path / "ours", task="towers", pictures=False).method_name == "dictionary"
    with pytest.raises(InputError, match="a method is a name"):
        ab.train(len, tmp_path / "never")


def test_an_unfinished_run_of_the_first_release_resumes(root, tmp_path):
    out = shutil.copytree(root / "tests/fixtures/unfinished", tmp_path / "run")
    before = Run(out)
    rows, steps = before.metrics, before.checkpoint.arrays["builder.adam.count"]
    run = ab.train(before.method, out, resume=True, pictures=False, **asdict(before.setup))
    assert (rows[-1]["library_size"], len(run.library), run.metrics[: len(rows)]) == (2, 5, rows)
    assert (run.summary["instructions"], run.summary["scene_accuracy"]) == (2, 1)
    epochs = len(run.checkpoint.arrays["history.step"]) - len(before.checkpoint.arrays["history.step"])
    assert run.checkpoint.arrays["builder.adam.count"] >= steps + 5 * epochs
