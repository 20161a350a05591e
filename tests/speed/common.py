"""What the speed scripts share. They are run by `make bench`, never by pytest."""

import os
import platform
import subprocess
import sys
from pathlib import Path

from architect_builder.experiments import mean


def pin():
    """One core and one thread, for this process and all that it starts."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    info = Path("/proc/cpuinfo")
    names = (
        [line.split(":")[1].strip() for line in info.read_text().splitlines() if "model name" in line]
        if info.exists()
        else []
    )
    print(
        f"One core of {names[0] if names else platform.processor()}, Python {platform.python_version()}\n", flush=True
    )


def child(*arguments, **options):
    """Run Python afresh. Returns its output, its processor seconds and its peak memory in MB."""
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, **options
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
    if status:
        raise SystemExit(f"failed: {arguments}")
    return output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def shown(values, spec=",.0f"):
    return f"{mean(values):{spec}}"
