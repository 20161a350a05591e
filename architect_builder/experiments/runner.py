"""Running many jobs, on local processes or on Ray, so that one failure neither stops nor loses the rest."""

import logging
import multiprocessing
import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, as_completed
from pathlib import Path
from typing import Any, NamedTuple

from pebble import ProcessExpired, ProcessPool
from threadpoolctl import threadpool_limits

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


def _prepare_worker() -> None:
    """Keep to one thread, in the libraries loaded so far and those to come, and do not outlive the driver."""

    def end_with_driver() -> None:
        if driver := multiprocessing.parent_process():
            driver.join()
            os._exit(1)

    os.environ.update(ONE_THREAD)
    threadpool_limits(1)
    threading.Thread(target=end_with_driver, daemon=True).start()


def _on_processes(jobs: list[Job], workers: int) -> Iterator[Outcome]:
    pool = ProcessPool(
        min(workers, len(jobs)), initializer=_prepare_worker, context=multiprocessing.get_context("spawn")
    )
    try:
        running: dict[Future[str | None], tuple[Job, int]] = {
            pool.schedule(_attempt, [job.work, job.directory]): (job, RETRIES) for job in jobs
        }
        while running:
            job, retries = running.pop(future := next(as_completed(running)))
            if not isinstance(error := future.exception(), ProcessExpired):
                yield job, _describe(error) if error else future.result()
            elif retries:
                running[pool.schedule(_attempt, [job.work, job.directory])] = job, retries - 1
            else:
                yield job, "its process died"
    finally:
        pool.stop()
        pool.join()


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
