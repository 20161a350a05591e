"""Methods x tasks x seeds, as jobs for the runner."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from architect_builder.errors import InputError, check_int, reading, require_extra
from architect_builder.experiments.reports import digest
from architect_builder.experiments.runner import Job, check_workers, run_jobs
from architect_builder.experiments.training import split_options, train_job
from architect_builder.game import Task, game_named
from architect_builder.runs import Method, Run, Setup, name_of
from architect_builder.runs.method import USUAL_TASK
from architect_builder.runs.provenance import code_of_method
from architect_builder.runs.run import WEIGHTS

Progress = Callable[[int, int, Job, str | None], None]


def parse_variant(text: str) -> tuple[str, dict[str, Any]]:
    """ "pace:noise=0.1,epochs=20" as a method's name and options."""
    name, _, rest = text.partition(":")
    options = {}
    for item in filter(None, rest.split(",")):
        key, equals, value = (part.strip() for part in item.partition("="))
        if not equals:
            raise InputError(f"{text!r}: write a method's options as in 'pace:noise=0.1,epochs=20'")
        try:
            options[key.replace("-", "_")] = json.loads(
                {"true": "true", "false": "false", "none": "null"}.get(value.lower(), value)
            )
        except ValueError:
            options[key.replace("-", "_")] = value
    return name.strip(), options


def wants_gpu(method: Method) -> bool:
    return str(asdict(method).get("device")).startswith("cuda")


def training_job(directory: Path, name: str, method: Method, setup: Setup, task: Task, **options: Any) -> Job:
    return Job(directory, partial(train_job, name, method, setup, task, **options), wants_gpu(method))


@dataclass
class Group:
    """One variant of a method on one task, over seeds."""

    label: str
    task: Task
    jobs: list[Job]

    @property
    def runs(self) -> list[Run]:
        """Those that have finished."""
        return [Run(job.directory) for job in self.jobs if job.done]


@dataclass
class Sweep:
    """Runs jobs under `out`. A run's directory is named by its settings and code, so sweeps with one `out` share runs.

    Attributes:
        quick: Use each method's quick settings.
        game: That of every run. By default, each method's usual one.
        failures: The error of each job that failed.
    """

    out: Path
    quick: bool = False
    workers: int | None = None
    ray: str | None = None
    progress: Progress | None = None
    game: str | None = None
    failures: dict[Path, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_workers(self.workers, self.ray)

    def directory(self, stem: str, method: Method, settings: object = None) -> Path:
        """Where the runs of `method` go. The name covers its options and code, and any run that an option names."""
        options = asdict(method)
        weights = [Path(value, WEIGHTS) for value in options.values() if isinstance(value, str)]
        sources = [hashlib.sha256(path.read_bytes()).hexdigest() for path in weights if path.is_file()]
        name = digest([options, settings, self.quick, code_of_method(method), sources])
        return self.out / "runs" / f"{re.sub(r'[^A-Za-z0-9-]+', '_', stem)[:80]}-{name}"

    def settings(self, variant: str | Method, task: str = USUAL_TASK, **more: Any) -> tuple[str, Method, Setup]:
        """`more` are options of the game, which stand unless the variant has its own."""
        name, options = parse_variant(variant) if isinstance(variant, str) else (name_of(type(variant)), {})
        if "seed" in options:
            raise InputError(f"{variant!r}: a sweep sets the seeds itself")
        game = {"game": self.game} if self.game else {}
        if game and game_named(options.get("game", self.game)) != game_named(self.game):
            raise InputError(f"{variant!r} names its own game, so --game would have no effect on it")
        given = name if isinstance(variant, str) else variant
        method, setup = split_options(given, {"task": task, **game, **more, **options}, self.quick)
        if method.extra and self.ray is None:
            require_extra(method.extra)
        return name, method, setup

    def group(self, variant: str | Method, seeds: int, task: str = USUAL_TASK, **more: Any) -> Group:
        name, method, setup = self.settings(variant, task, **more)
        loaded = setup.load_task()
        if self.ray is None:  # a cluster's nodes have files of their own
            method.check_setup(setup, loaded)
        folder = self.directory(f"{name}-{loaded.name}", method, [name, asdict(setup), loaded.hash])
        jobs = [
            training_job(folder / f"seed{seed}", name, method, replace(setup, seed=seed), loaded, quick=self.quick)
            for seed in range(check_int("seeds", seeds, 1))
        ]
        return Group(variant if isinstance(variant, str) else repr(variant), loaded, jobs)

    def run(self, jobs: Sequence[Job]) -> None:
        total = len({job.directory for job in jobs})
        for count, (job, error) in enumerate(run_jobs(jobs, workers=self.workers, ray=self.ray), 1):
            if error:
                self.failures[job.directory] = error
            if self.progress:
                self.progress(count, total, job, error)

    def train(
        self, variants: Iterable[str], seeds: int, tasks: Sequence[str] | None = None, split: str = "test"
    ) -> list[Group]:
        """Train each variant on each of `tasks`, or else on its own. Bad input is refused before any run."""
        groups = []
        for variant in variants:
            own = parse_variant(variant)[1].get("task")
            if own is not None and tasks and list(tasks) != [own]:
                raise InputError(f"{variant!r} names its own task, so --tasks would have no effect on it")
            groups += [self.group(variant, seeds, task) for task in tasks or [USUAL_TASK]]
        for group in groups:
            with reading(f"task {group.task.name!r}"):
                group.task.listed(split)
        self.run([job for group in groups for job in group.jobs])
        return groups
