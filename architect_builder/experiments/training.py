"""One run from start to finish: train, evaluate, summarise and draw."""

import importlib.util
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from architect_builder.agents import Agent, copy_of
from architect_builder.errors import InputError, check_choice, plain, require_extra
from architect_builder.evaluation import evaluate_run
from architect_builder.files import PathLike, write_json
from architect_builder.game import SERIES, TASKS, Task
from architect_builder.runs import Method, Run, Setup, Training, find_method, name_of
from architect_builder.runs.run import CONFIG, FIRST_TRANSCRIPT, LIBRARY, SUMMARY, TRANSCRIPT, WEIGHTS
from architect_builder.runs.training import CURVES, Row, claim

CURVE_SERIES = 10  # the test series behind each point of a learning curve


def split_options(
    method: str | Method | type[Method], options: dict[str, Any], quick: bool = False
) -> tuple[Method, Setup]:
    """Sort `options` into those of the method and those of the game. A method object's own stand unless replaced."""
    form = find_method(method) if isinstance(method, str) else type(method) if isinstance(method, Method) else method
    if not (isinstance(form, type) and issubclass(form, Method)):
        raise InputError(
            f"a method is a name, or a subclass or instance of architect_builder.Method; not {method!r:.80}"
        )
    shared, given = [field.name for field in fields(Setup)], plain(options)
    for option in given:
        check_choice("option", option, [*shared, *(field.name for field in fields(form))])
    own = {k: v for k, v in given.items() if k not in shared}
    setup = Setup(**{"game": next(iter(form.games)), **{k: v for k, v in given.items() if k in shared}})
    defaults = form.defaults_in(setup.game, quick)
    if isinstance(method, Method):
        if unstored := vars(method).keys() - {field.name for field in fields(form)}:
            raise InputError(f"a run stores only a method's dataclass fields, and {min(unstored)!r} is not one")
        defaults = vars(method)
    return form(**{**defaults, **own}), setup


def asked_task(setup: Setup, out: Path) -> Task | None:
    """The task that `setup` names. None if its file is gone and `out` holds a run, which stores its own."""
    gone = (out / CONFIG).exists() and setup.task not in TASKS and not Path(setup.task).exists()
    return None if gone else setup.load_task()


def train(
    method: str | Method | type[Method], out: PathLike, *, resume: bool = False, pictures: bool = True, **options: Any
) -> Run:
    """Train a method into the new directory `out`, as `architect-builder train` does.

    Args:
        method: A registered name, such as "pace", or a method object or class, which needs no package.
        out: The run directory. An earlier run in it is never overwritten.
        resume: Go on with the run in `out`, if there is one. The options must be those that it began with.
        pictures: Whether to write plots, the GIF and TensorBoard logs.
        options: The game's options (`task`, `seed`, `capacity`, `noise` and so on) and the method's.
    """
    base = options["task"] if isinstance(options.get("task"), Task) else None
    settings, setup = split_options(method, {**options, "task": base.name} if base else options)
    task = setup.load_task(base) if base else asked_task(setup, Path(out))
    name = method if isinstance(method, str) else name_of(type(settings))
    return run_training(name, settings, setup, Path(out), task=task, resume=resume, pictures=pictures)


def run_training(
    name: str,
    method: Method,
    setup: Setup,
    out: Path,
    *,
    task: Task | None = None,
    resume: bool = False,
    pictures: bool = True,
    quick: bool = False,
    listener: Callable[[Row], None] | None = None,
) -> Run:
    if method.extra:
        require_extra(method.extra)
    with claim(out, name, method, setup, task, resume, quick):
        if (run := Run(out, type(method))).finished:
            return run
        out, logging = run.path, pictures and importlib.util.find_spec("tensorboard")
        with _tensorboard(run) if logging else nullcontext() as log:
            training = Training(out, type(method), partial(_judge, run), [one for one in (listener, log) if one])
            try:
                method.train(training)
            except InputError:
                training.withdraw()
                raise
        if training.restore() is None:
            raise InputError(f"the method {name!r} saved nothing; its train must call run.save")
        run = Run(out, type(method))
        (out / TRANSCRIPT).unlink(missing_ok=True)
        evaluation = evaluate_run(run, transcript=out / TRANSCRIPT)
        run.library.save(out / LIBRARY)
        if pictures:
            from architect_builder.experiments.pictures import draw_run

            draw_run(run, evaluation)
        write_json(out / SUMMARY, run.summarise(evaluation.to_json()))
    return Run(out, type(method))


def train_job(
    name: str, method: Method, setup: Setup, task: Task, directory: Path, pictures: bool = False, quick: bool = False
) -> None:
    run_training(name, method, setup, directory, task=task, resume=True, pictures=pictures, quick=quick)


def _judge(run: Run, architect: Agent, builder: Agent, first: bool) -> Row:
    """Copies play, so that an agent which remembers what it is shown takes no test scene back into training."""
    with suppress(InputError):  # one that cannot be copied plays itself
        architect, builder = copy_of(architect), copy_of(builder)
    transcript = run.path / FIRST_TRANSCRIPT if first else None
    if transcript:
        transcript.unlink(missing_ok=True)
    few = {"test_series": min(run.setup.test_series or CURVE_SERIES, CURVE_SERIES)} if run.setup.game == SERIES else {}
    evaluation = evaluate_run(
        run, architect=architect, builder=builder, transcript=transcript, with_frontier=False, **few
    )
    return {name: getattr(evaluation, name) for name in CURVES}


@contextmanager
def _tensorboard(run: Run) -> Iterator[Callable[[Row], None]]:
    """Mirror the metrics log. A resumed run rewrites it, so that no step appears twice."""
    from tensorboard.summary import Writer

    shutil.rmtree(run.path / "tensorboard", ignore_errors=True)
    writer, scores = Writer(str(run.path / "tensorboard")), "test" if run.task.holds_out else "train"

    def log(row: Row) -> None:
        for name, value in row.items():
            if value is not None and name not in ("format", "reports", "interactions"):
                writer.add_scalar(f"{scores if name in CURVES else 'train'}/{name}", value, row["interactions"])
        writer.flush()

    try:
        for row in run.metrics if (run.path / WEIGHTS).exists() else ():
            log(row)
        yield log
    finally:
        writer.close()
