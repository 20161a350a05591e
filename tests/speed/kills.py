"""SIGKILL a PACE run at 20 random moments, resume it each time, and compare it with an unbroken run."""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from architect_builder import Run

KILLS, rng = 20, random.Random(0)


def train(out):
    options = ["--epochs", "24", "--most-scenes", "300", "--out", str(out), "--resume"]
    return subprocess.Popen(
        [sys.executable, "-m", "architect_builder", "train", "pace", *options],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )


def numbers(out):
    run = Run(out)
    rows = [{key: value for key, value in row.items() if "seconds" not in key} for row in [run.summary, *run.metrics]]
    return rows, {name: array.tobytes() for name, array in run.checkpoint.arrays.items()}


with tempfile.TemporaryDirectory() as folder:
    whole, broken, kills = Path(folder, "whole"), Path(folder, "broken"), 0
    train(whole).communicate()
    while not (broken / "summary.json").exists():
        process = train(broken)
        if kills < KILLS:
            # Some kills land in start-up. The rest follow a report, often while its checkpoint is being written.
            if rng.random() < 0.8:
                process.stderr.readline()
            time.sleep(rng.choice([0.01, 0.5]) * rng.random())
            process.kill()
            kills += 1
        process.communicate()
        if process.returncode > 0:
            raise SystemExit("the run did not resume")
    same = numbers(broken) == numbers(whole)
    print(f"{kills} kills; every number and weight equals the unbroken run's: {same}")
    raise SystemExit(not same or kills < KILLS)
