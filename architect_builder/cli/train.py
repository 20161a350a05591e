import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from architect_builder.cli.arguments import numbered_paths, parse
from architect_builder.cli.console import progress_bar, say, say_scores, say_table
from architect_builder.cli.sweeps import Workers, sweeping
from architect_builder.errors import InputError, check_int, require_extra
from architect_builder.experiments.runner import Job, check_workers
from architect_builder.experiments.statistics import mean
from architect_builder.experiments.sweep import training_job
from architect_builder.experiments.training import asked_task, run_training
from architect_builder.game import Task
from architect_builder.runs import Run, Setup, find_method, method_names
from architect_builder.runs.run import CONFIG, scored_on
from architect_builder.runs.training import CURVES, check_same, check_unused

COUNTS = ("interactions", "interactions_to_converge", "samples_trained")


@dataclass(frozen=True)
class Output:
    HELP_TITLE = "output"

    out: Path | None = None
    """The run directory. By default a new one under runs/. An earlier run is never overwritten."""
    resume: bool = False
    """Go on from the last checkpoint, with the options that the run began with.

    Without --out, that of the latest run.
    """
    seeds: int | None = None
    """Train this many seeds from --seed on, side by side, each in a directory of its own under --out."""
    quick: bool = False
    """Start from the method's quick settings, which only check that it runs."""


def main(arguments: list[str]) -> int:
    if not arguments or arguments[0].startswith("-"):
        usage = f"architect-builder train METHOD [options], where METHOD is one of {', '.join(method_names())}"
        if arguments[:1] not in (["-h"], ["--help"]):
            raise InputError(f"name a method first: {usage}")
        say(f"usage: {usage}\n\nSee a method's options with: architect-builder train METHOD --help")
        return 0
    name, form = arguments[0], find_method(arguments[0])
    given = ["--game", next(iter(form.games)), *arguments[1:]]
    read = partial(parse, f"train {name}", given, Output, Setup, form, Workers, about=form.__doc__)
    output, setup, method, workers = read()
    if defaults := form.defaults_in(setup.game, output.quick):
        _, _, method, _ = read(defaults=(Output(), Setup(), form(**defaults), Workers()))
    task_name = re.sub(r"[^\w-]+", "_", Path(setup.task).stem)[:60]
    usual = numbered_paths(
        Path("runs") / f"{name}-{task_name}-seed{setup.seed}{f'x{output.seeds}' if output.seeds else ''}"
    )
    out = output.out or usual[-2 if output.resume and len(usual) > 1 else -1]
    first, task = out if output.seeds is None else out / f"seed{setup.seed}", None
    if output.resume and (first / CONFIG).exists():
        run = Run(first)
        if run.method_name == name and not output.quick:
            given[1] = run.setup.game
            _, setup, method, _ = read(defaults=(Output(), run.setup, run.method, Workers()))
        named = any(argument.partition("=")[0] == "--task" for argument in arguments)
        check_same(run, name, method, setup, asked_task(setup, first) if named else None)
        task, output = run.task, replace(output, quick=run.config.get("quick", False))
    task = task or setup.load_task()
    if output.seeds is not None:
        if method.extra:
            require_extra(method.extra)
        if workers.ray is None and not (first / CONFIG).exists():
            method.check_setup(setup, task)
        seeds = range(setup.seed, setup.seed + check_int("seeds", output.seeds, 1))
        jobs = [
            training_job(
                out / f"seed{seed}", name, method, replace(setup, seed=seed), task, pictures=True, quick=output.quick
            )
            for seed in seeds
        ]
        return _train_many(jobs, task, out, output.resume, workers)
    if workers != Workers():
        check_workers(workers.workers, workers.ray)
        raise InputError("--workers and --ray need --seeds, since a single run trains in this process")
    with progress_bar() as update:

        def show(row: dict[str, Any]) -> None:
            scores = f"{row['instructions']:.2f} instructions, {row['scene_accuracy']:.0%} of {scored_on(task)} scenes"
            update(row["progress"], f"{scores}, {row['library_size']} entries, {row['interactions']:,} interactions")

        run = run_training(name, method, setup, out, task=task, resume=output.resume, quick=output.quick, listener=show)
    say_scores([run.summary])
    pictures = ", ".join(sorted(path.name for path in out.iterdir() if path.suffix in (".png", ".gif")))
    say(f"Saved in {out}: see {pictures} there.")
    return 0


def _train_many(jobs: list[Job], task: Task, out: Path, resume: bool, workers: Workers) -> int:
    for job in jobs:
        check_unused(job.directory, resume)
    with sweeping(out, workers) as sweep:
        sweep.run(jobs)
    summaries = [Run(job.directory).summary for job in jobs if job.done]
    estimates = {key: mean(summary.get(key) for summary in summaries) for key in (*CURVES, *COUNTS, "cpu_seconds")}
    rows = [
        (key, estimate and format(estimate, ",.0f" if key in COUNTS else ".3f")) for key, estimate in estimates.items()
    ]
    say_table(
        ["", "mean [95% interval]"],
        rows,
        f"{scored_on(task).capitalize()} scenes, over {len(summaries)} seeds. Saved in {out}.",
    )
    return int(bool(sweep.failures))
