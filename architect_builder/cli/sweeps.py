"""The options and progress bar of the commands that run many jobs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from architect_builder.cli.console import complain, progress_bar
from architect_builder.experiments.sweep import Sweep


@dataclass(frozen=True)
class Workers:
    HELP_TITLE = "worker"

    workers: int | None = None
    """Local processes, each on one thread. By default, one for each core."""
    ray: str | None = None
    """Run on the running Ray cluster at this address instead."""


@contextmanager
def sweeping(out: Path, workers: Workers, quick: bool = False) -> Iterator[Sweep]:
    with progress_bar() as update:
        sweep = Sweep(out, quick, workers.workers, workers.ray)
        sweep.progress = lambda done, total, job, error: update(
            done / total, f"{done}/{total} {job.directory}{' FAILED' if error else ''}"
        )
        yield sweep
    for directory, error in sweep.failures.items():
        complain(f"failed: {directory}: {error}")
