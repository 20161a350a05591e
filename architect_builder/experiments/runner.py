"""Running many jobs, on local processes or on Ray, so that one failure neither stops nor loses the rest."""

from __future__ import annotations

import logging
import multiprocessing
import os
import queue
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from architect_builder.errors import InputError, check_int, require_extra
from architect_builder.files import write_bytes
from architect_builder.runs.run import SUMMARY

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
QUIET: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}
RETRIES = 2


class Job(NamedTuple):
    """`work(directory)` fills a directory, and writes summary.json last. It must be picklable.

    With `gpu`, Ray gives it one.
    """

    directory: Path
    work: Callable[[Path], object]
    gpu: bool = False

    @property
    def done(self) -> bool:
        return (self.directory / SUMMARY).exists()


Outcome = tuple[Job, str | None]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check_workers(workers: int | None, ray: str | None) -> None:
    if workers is not None:
        check_int("workers", workers, 1)
    if ray is None:
        return
    # Given these addresses, Ray would start a cluster here, which opens ports and queries cloud metadata services.
    if ((ray == "auto" and os.environ.get("RAY_ADDRESS")) or ray).strip() in ("", "local"):
        raise InputError("--ray takes the address of a running cluster, not 'local'; to run here, use --workers")
    if workers is not None:
        raise InputError("--workers has no effect with --ray, since the cluster decides how many jobs run at once")


def run_jobs(jobs: Sequence[Job], *, workers: int | None = None, ray: str | None = None) -> Iterator[Outcome]:
    """Run the jobs that are not yet done. Yields each job as it ends, with its error or None.

    Args:
        jobs: The jobs.
        workers: Local processes. By default, one for each core.
        ray: The address of a running Ray cluster. By default Ray is not used.
    """
    check_workers(workers, ray)
    count = workers or cores()
    distinct = list({job.directory: job for job in jobs}.values())
    waiting = [job for job in distinct if not job.done]
    yield from [(job, None) for job in distinct if job not in waiting]
    if waiting:
        yield from _on_processes(waiting, count) if ray is None else _on_ray(waiting, ray)


def _describe(error: BaseException) -> str:
    return " ".join((str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}").split())


def _attempt(work: Callable[[Path], object], directory: Path) -> str | None:
    try:
        directory.mkdir(parents=True, exist_ok=True)
        work(directory)
    except Exception as error:
        return _describe(error)
    return None


def _end_with(lifeline: Any) -> None:
    """In a worker: leave Ctrl-C to the driver, and exit once it closes `lifeline` or dies."""

    def watch() -> None:
        lifeline.poll(None)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _on_processes(jobs: list[Job], workers: int) -> Iterator[Outcome]:
    """Each worker has a pool of its own, since a process that dies breaks its whole pool."""
    context, ended = multiprocessing.get_context("spawn"), queue.SimpleQueue[tuple[Any, ...]]()
    lifeline, held = context.Pipe(duplex=False)
    waiting = [(job, RETRIES) for job in reversed(jobs)]

    def report(*outcome: Any) -> None:
        ended.put(outcome)

    def new_pool() -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, context, _end_with, (lifeline,))

    with mock.patch.dict(os.environ, ONE_THREAD), lifeline, held:
        pools, left = [new_pool() for _ in range(min(workers, len(jobs)))], len(jobs)
        while left:
            while pools and waiting:
                pool, (job, retries) = pools.pop(), waiting.pop()
                pool.submit(_attempt, job.work, job.directory).add_done_callback(partial(report, pool, job, retries))
            pool, job, retries, future = ended.get()
            died = isinstance(future.exception(), BrokenProcessPool)
            pools.append(new_pool() if died else pool)
            if died and retries:
                waiting.append((job, retries - 1))
            else:
                left -= 1
                yield (
                    job,
                    "its process died"
                    if died
                    else _describe(future.exception())
                    if future.exception()
                    else future.result(),
                )
        for pool in pools:
            pool.shutdown()


def _attempt_remotely(work: Callable[[Path], object]) -> str | dict[str, bytes]:
    """The error, or every file that the job wrote. So workers need no disk in common with the driver."""
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        return _attempt(work, root) or {
            path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()
        }


def _on_ray(jobs: list[Job], address: str) -> Iterator[Outcome]:
    require_extra("ray")
    import ray

    try:
        ray.init(address, **QUIET)
    except (ConnectionError, ValueError) as error:
        raise InputError(f"cannot reach Ray at {address!r}: {_describe(error)}") from None
    try:
        if any(job.gpu for job in jobs) and not ray.cluster_resources().get("GPU"):
            raise InputError(f"device 'cuda' was asked for, but the Ray cluster at {address!r} has no GPU")
        remote = ray.remote(num_cpus=1, max_retries=RETRIES, runtime_env={"env_vars": ONE_THREAD})(_attempt_remotely)
        running = {remote.options(num_gpus=int(job.gpu)).remote(job.work): job for job in jobs}
        while running:
            (reference,), _ = ray.wait(list(running))
            job = running.pop(reference)
            try:
                result = ray.get(reference)
            except ray.exceptions.RayError as error:
                result = _describe(error)
            if isinstance(result, dict):
                for name in sorted(result, key=SUMMARY.__eq__):
                    (job.directory / name).parent.mkdir(parents=True, exist_ok=True)
                    write_bytes(job.directory / name, result[name])
            yield job, result if isinstance(result, str) else None
    finally:
        ray.shutdown()
