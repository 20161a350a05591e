"""Writing a run directory while a method trains."""

import json
import math
import os
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from architect_builder.agents import Agent, library_of
from architect_builder.errors import InputError
from architect_builder.files import DRAFT, LOCK, as_json, locked, write_bytes, write_json
from architect_builder.game import ARCHITECT, BUILDER, GAMES, Library, Task
from architect_builder.meter import METER
from architect_builder.runs.checkpoint import Checkpoint
from architect_builder.runs.method import Method, Setup
from architect_builder.runs.provenance import code_of_method, versions
from architect_builder.runs.run import CONFIG, CONFIG_FORMAT, FORMAT, METRICS, TASK, WEIGHTS, Run

CURVES = ("cost", "instructions", "scene_accuracy", "instruction_accuracy", "score", "library_size", "entries_used")
Row = dict[str, Any]


class TrainingError(RuntimeError):
    """Training cannot go on. The last good checkpoint is kept."""


class Training(Run):
    """A run directory that a method is writing. `Method.train` is handed one.

    Its `task` has only the training scenes, and its `metrics` only what the method reported.

    Args:
        path: The directory.
        method: The class of its method.
        judge: Scores a live pair for the learning curves. It is told whether this is the first report.
        listeners: Each is called with every new row of metrics.
    """

    def __init__(
        self,
        path: Path,
        method: type[Method],
        judge: Callable[[Agent, Agent, bool], Row],
        listeners: Sequence[Callable[[Row], None]] = (),
    ) -> None:
        super().__init__(path, method)
        self.task, self._judge, self._listeners = self.task.for_training(), judge, listeners
        self.totals: Row = {"reports": 0, "interactions": 0, "samples_trained": 0, "seconds": 0.0, "cpu_seconds": 0.0}
        earlier: list[Row] = []
        if saved := self.restore():
            self.totals, earlier = dict(saved.totals), super().metrics
            self.config["resumed_at"] = [*self.config.get("resumed_at", ()), self.totals["interactions"]]
            write_json(self.path / CONFIG, self.config)
        write_bytes(self.path / METRICS, "".join(json.dumps(row) + "\n" for row in earlier).encode())
        self._since = time.perf_counter(), time.process_time()
        self._uncounted = METER.rounds - self.totals.get("interactions_counted", 0)

    def __deepcopy__(self, memo: object) -> Training:
        return self

    @property
    def metrics(self) -> list[Row]:
        return [{name: value for name, value in row.items() if name not in CURVES} for row in super().metrics]

    def restore(self) -> Checkpoint | None:
        """The checkpoint to go on from; None in a new run."""
        return self.checkpoint if (self.path / WEIGHTS).exists() else None

    def withdraw(self) -> None:
        """Free the directory if nothing was ever reported or saved, so that a corrected command can use it."""
        if not self.totals["reports"] and self.restore() is None:
            for name in (CONFIG, TASK, METRICS):
                (self.path / name).unlink()
            shutil.rmtree(self.path / "tensorboard", ignore_errors=True)

    def start_clock(self) -> None:
        """Leave the time since the last report or save out of `seconds`, as for loading a framework."""
        self._since = time.perf_counter(), time.process_time()

    def _take_stock(self) -> None:
        counted = METER.rounds - self._uncounted
        self.totals.update(interactions=max(self.totals["interactions"], counted), interactions_counted=counted)
        self.totals["seconds"] += time.perf_counter() - self._since[0]
        self.totals["cpu_seconds"] += time.process_time() - self._since[1]
        self.start_clock()

    def check_finite(self, name: str, value: float) -> None:
        """Stop the run if a loss is not finite."""
        if not math.isfinite(value):
            raise TrainingError(
                f"{name} is {value}, so training stopped; {self.path} keeps its last good checkpoint, if it had one"
            )

    def report(
        self,
        architect: Agent | None = None,
        builder: Agent | None = None,
        *,
        progress: float,
        interactions: int,
        samples_trained: int | None = None,
        **metrics: float,
    ) -> None:
        """Add a point to the learning curves. The method is told nothing of the result, and its time is not counted.

        Args:
            architect: The live architect, if the method trains one.
            builder: The live builder, likewise.
            progress: The share of training done, from 0 to 1.
            interactions: Fresh exchanges so far. The rounds that environments have played are taken if they are more.
            samples_trained: Samples trained on so far, replayed ones included. By default, `interactions`.
            metrics: Any other numbers to log. One that is not finite stops the run.
        """
        self._take_stock()
        for name, value in metrics.items():
            self.check_finite(name, value)
        library = library_of(architect or builder)
        architect = architect or self.method.partner(self, ARCHITECT, library)
        scores = self._judge(
            architect, builder or self.method.partner(self, BUILDER, library), not self.totals["reports"]
        )
        self._uncounted = METER.rounds - self.totals["interactions_counted"]  # the judge's rounds are not the method's
        interactions = max(int(interactions), self.totals["interactions"])
        samples = interactions if samples_trained is None else int(samples_trained)
        self.totals.update(reports=self.totals["reports"] + 1, interactions=interactions, samples_trained=samples)
        row = {
            "format": FORMAT,
            "progress": float(progress),
            **self.totals,
            **scores,
            **{k: float(v) for k, v in metrics.items()},
        }
        with (self.path / METRICS).open("a", encoding="utf-8") as log:
            log.write(json.dumps(row) + "\n")
            log.flush()
            os.fsync(log.fileno())
        for listener in self._listeners:
            listener(row)
        self.start_clock()

    def save(
        self, library: Library, arrays: Mapping[str, Any] | None = None, state: Mapping[str, Any] | None = None
    ) -> None:
        """Replace the checkpoint, whole or not at all. Call it straight after `report`, whose counts it keeps.

        Args:
            library: The library so far.
            arrays: NumPy arrays or tensors, by name.
            state: JSON values, by name.
        """
        self._take_stock()
        copies = {
            name: np.array(a.detach().cpu().numpy() if hasattr(a, "detach") else a)
            for name, a in (arrays or {}).items()
        }
        for name, array in copies.items():
            self.check_finite(name, float(np.abs(array).max(initial=0)))
        Checkpoint(library, copies, as_json("a method's state", dict(state or {})), dict(self.totals)).write(
            self.path / WEIGHTS
        )
        self.__dict__.pop("checkpoint", None)


@contextmanager
def claim(
    path: Path, name: str, method: Method, setup: Setup, task: Task | None, resume: bool, quick: bool
) -> Iterator[None]:
    """Hold `path` against other writers. Start a run in it or, with `resume`, check that it holds this very run.

    With no `task`, a new run loads the one that `setup` names, and a resumed run keeps its own.
    """
    check_unused(path, resume)
    config = as_json("a method's options", {"method": name, "setup": asdict(setup), "options": asdict(method)})
    config |= {"quick": True} if quick else {}
    if not (path / CONFIG).exists():
        task = task or setup.load_task()  # before anything is created
        method.check_setup(setup, task)
    with locked(path):
        check_unused(path, resume)
        for draft in path.glob(f".*{DRAFT}"):  # left by a process that was killed
            draft.unlink()
        if task is None or (path / CONFIG).exists():
            check_same(run := Run(path, type(method)), name, method, setup, task)
            if not run.finished and run.config.get("code") != (code := code_of_method(method)):
                later = {**run.config.get("resumed_with", {}), code: versions()}
                write_json(path / CONFIG, {**run.config, "resumed_with": later})
        else:
            write_json(path / TASK, task.to_json())
            write_json(
                path / CONFIG,
                {
                    "format": CONFIG_FORMAT,
                    **config,
                    "rules": GAMES[setup.game],
                    "task_hash": task.hash,
                    "versions": versions(),
                    "code": code_of_method(method),
                },
            )
        yield


def check_unused(path: Path, resume: bool) -> None:
    """Refuse a directory that holds anything but the run to resume."""
    if (path / CONFIG).exists():
        if not resume:
            raise InputError(f"{path} already holds a run; go on with --resume, or choose another --out")
    elif path.exists():
        started = {LOCK, TASK, *(draft.name for draft in path.glob(f".*{DRAFT}"))} if (path / LOCK).exists() else set()
        if not path.is_dir() or {file.name for file in path.iterdir()} - started:
            raise InputError(f"{path} exists and is not a run; choose a new or empty directory for --out")


def check_same(run: Run, name: str, method: Method, setup: Setup, task: Task | None) -> None:
    """Refuse to go on with `run` under other settings, or on another task, than it began with."""
    stored = {"method": run.method_name, **asdict(run.setup), **(asdict(run.method) if run.method_name == name else {})}
    for key, value in {"method": name, **asdict(setup), **asdict(method)}.items():
        if json.dumps(stored[key]) != json.dumps(value) and stored[key] != value:
            raise InputError(
                f"{run.path} was started with {key}={stored[key]!r}, so it cannot resume with {key}={value!r}"
            )
    # A run keeps its own split, which need not be the one that its shapes would get now.
    if task and replace(task, name=run.task.name, held_out=task.held_out or run.task.held_out) != run.task:
        raise InputError(
            f"{run.path} was started on another task named {run.task.name!r} ({run.task.hash}, and this one is "
            f"{task.hash}), so it cannot resume with it"
        )
