"""Methods x tasks x seeds, as jobs for the runner."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from architect_builder.errors import InputError, check_int, require_extra
from architect_builder.experiments.runner import Job, run_jobs
from architect_builder.experiments.training import split_options, train_job
from architect_builder.runs import Method, Run, Setup, find_method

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


@dataclass
class Group:
    """One variant of a method on one task, over seeds."""

    label: str
    jobs: list[Job]

    @property
    def runs(self) -> list[Run]:
        """Those that have finished."""
        return [Run(job.directory) for job in self.jobs if job.done]


@dataclass
class Sweep:
    """Runs jobs under `out`. A run's directory is named by its settings, so sweeps with one `out` share their runs.

    Attributes:
        quick: Use each method's quick settings.
        failures: The error of each job that failed.
    """

    out: Path
    quick: bool = False
    workers: int | None = None
    ray: str | None = None
    progress: Progress | None = None
    failures: dict[Path, str] = field(default_factory=dict)

    def directory(self, stem: str, settings: object) -> Path:
        digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:8]
        return self.out / "runs" / f"{re.sub(r'[^A-Za-z0-9-]+', '_', stem)[:80]}-{digest}"

    def settings(self, variant: str, task: str = "letters") -> tuple[str, Method, Setup]:
        name, options = parse_variant(variant)
        if "seed" in options:
            raise InputError(f"{variant!r}: a sweep sets the seeds itself")
        method, setup = split_options(
            name, {"task": task, **(find_method(name).quick if self.quick else {}), **options}
        )
        if method.extra and self.ray in (None, "local"):
            require_extra(method.extra)
        return name, method, setup

    def group(self, variant: str, seeds: int, task: str = "letters") -> Group:
        name, method, setup = self.settings(variant, task)
        loaded = setup.load_task()
        folder = self.directory(f"{name}-{loaded.name}", [name, asdict(method), asdict(setup), loaded.hash])
        work = [
            partial(train_job, name, method, replace(setup, seed=seed), loaded)
            for seed in range(check_int("seeds", seeds, 1))
        ]
        return Group(variant, [Job(folder / f"seed{seed}", one) for seed, one in enumerate(work)])

    def run(self, jobs: Sequence[Job]) -> None:
        total = len({job.directory for job in jobs})
        for count, (job, error) in enumerate(run_jobs(jobs, workers=self.workers, ray=self.ray), 1):
            if error:
                self.failures[job.directory] = error
            if self.progress:
                self.progress(count, total, job, error)

    def train(self, variants: Iterable[str], seeds: int, tasks: Sequence[str] = ("letters",)) -> list[Group]:
        groups = [self.group(variant, seeds, task) for variant in variants for task in tasks]
        self.run([job for group in groups for job in group.jobs])
        return groups
