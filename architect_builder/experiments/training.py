"""One run from start to finish: train, evaluate, summarise and draw."""

from __future__ import annotations

import importlib.util
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import fields
from pathlib import Path
from typing import Any

from architect_builder.agents import Agent
from architect_builder.errors import InputError, check_choice, require_extra
from architect_builder.evaluation import evaluate_run
from architect_builder.files import PathLike, write_json
from architect_builder.game import Task
from architect_builder.runs import Method, Run, Setup, Training, find_method
from architect_builder.runs.run import FIRST_TRANSCRIPT, LIBRARY, SUMMARY, TRANSCRIPT
from architect_builder.runs.training import Row, claim

CURVES = ("instructions", "scene_accuracy", "instruction_accuracy", "score", "library_size", "entries_used")


def split_options(name: str, options: dict[str, Any]) -> tuple[Method, Setup]:
    """Sort `options` into those of the method `name` and those of the game."""
    method, shared = find_method(name), [field.name for field in fields(Setup)]
    for option in options:
        check_choice("option", option, [*shared, *(field.name for field in fields(method))])
    given: dict[str, Any] = {key: str(value) if isinstance(value, Path) else value for key, value in options.items()}
    return method(**{k: v for k, v in given.items() if k not in shared}), Setup(
        **{k: v for k, v in given.items() if k in shared}
    )


def train(method: str, out: PathLike, *, resume: bool = False, pictures: bool = True, **options: Any) -> Run:
    """Train a method into the new directory `out`, as `architect-builder train` does.

    Args:
        method: A registered name, such as "pace".
        out: The run directory. An earlier run in it is never overwritten.
        resume: Go on with the run in `out`, if there is one. The options must be those that it began with.
        pictures: Whether to write plots, the GIF and TensorBoard logs.
        options: The game's options (`task`, `seed`, `capacity`, `noise` and so on) and the method's.
    """
    task = options["task"] if isinstance(options.get("task"), Task) else None
    settings, setup = split_options(method, {**options, "task": task.name} if task else options)
    return run_training(method, settings, setup, Path(out), task=task, resume=resume, pictures=pictures)


def run_training(
    name: str,
    method: Method,
    setup: Setup,
    out: Path,
    *,
    task: Task | None = None,
    resume: bool = False,
    pictures: bool = True,
    listener: Callable[[Row], None] | None = None,
) -> Run:
    if method.extra:
        require_extra(method.extra)
    with claim(out, name, method, setup, task, resume):
        if Run(out).finished:
            return Run(out)
        training = Training(out, _judge)
        training.listeners += [listener] if listener else []
        with _tensorboard(training) if pictures and importlib.util.find_spec("tensorboard") else nullcontext():
            try:
                method.train(training)
            except InputError:
                training.withdraw()
                raise
        if training.restore() is None:
            raise InputError(f"the method {name!r} saved nothing; its train must call run.save")
        run = Run(out)
        (out / TRANSCRIPT).unlink(missing_ok=True)
        evaluation = evaluate_run(run, transcript=out / TRANSCRIPT)
        run.library.save(out / LIBRARY)
        if pictures:
            from architect_builder.experiments.pictures import draw_run

            draw_run(run, evaluation)
        write_json(out / SUMMARY, run.summarise(evaluation.to_json()))
    return Run(out)


def train_job(name: str, method: Method, setup: Setup, task: Task, directory: Path, pictures: bool = False) -> None:
    run_training(name, method, setup, directory, task=task, resume=True, pictures=pictures)


def _judge(run: Training, architect: Agent, builder: Agent) -> Row:
    first = None if run.totals["reports"] else run.path / FIRST_TRANSCRIPT
    if first:
        first.unlink(missing_ok=True)
    evaluation = evaluate_run(run, architect=architect, builder=builder, transcript=first, with_frontier=False)
    return {name: getattr(evaluation, name) for name in CURVES}


@contextmanager
def _tensorboard(run: Training) -> Iterator[None]:
    """Mirror the metrics log. A resumed run rewrites it, so that no step appears twice."""
    from tensorboard.summary import Writer

    shutil.rmtree(run.path / "tensorboard", ignore_errors=True)
    writer = Writer(str(run.path / "tensorboard"))

    def log(row: Row) -> None:
        for name, value in row.items():
            if value is not None and name not in ("format", "reports", "interactions"):
                writer.add_scalar(f"test/{name}" if name in CURVES else f"train/{name}", value, row["interactions"])
        writer.flush()

    for row in run.earlier_metrics:
        log(row)
    run.listeners.append(log)
    try:
        yield
    finally:
        writer.close()
