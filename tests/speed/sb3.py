"""`maskable-ppo` beside release 0.1.0's, each in a fresh process: `python tests/speed/sb3.py [TASK]`.

The release is taken from this repository's history. Steps a second are by each run's own clock, in processor time,
which leaves out evaluation. Both sides have the same settings.
"""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import common
import numpy as np

from architect_builder.experiments import markdown_table

RELEASE, ROOT = "3f6a903", Path(__file__).parents[2]
TASKS = {"letters": [], "large": ["--library", "full", "--steps", 12_000]}

common.pin()
rows, seeds = [], range(5)
with tempfile.TemporaryDirectory() as folder:
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, capture_output=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(old := Path(folder, RELEASE), filter="data")

    def train(source, task, seed):
        """Steps a second, scene accuracy and instructions."""
        out = Path(folder, f"{source.name}-{task}-{seed}")
        where = {**os.environ, "PYTHONPATH": os.pathsep.join([str(source), str(source / "baselines")])}
        options = "--task", task, *TASKS[task], "--seed", seed, "--reports", 1, "--out", out
        common.child("-m", "architect_builder", "train", "maskable-ppo", *options, cwd=folder, env=where)
        summary = json.loads((out / "summary.json").read_text())
        return summary["interactions"] / summary["cpu_seconds"], summary["scene_accuracy"], summary["instructions"]

    for task in sys.argv[1:] or TASKS:
        theirs, ours = np.array([[train(source, task, seed) for source in (old, ROOT)] for seed in seeds]).transpose(
            1, 2, 0
        )
        for name, (rates, accuracy, length) in (("0.1.0", theirs), ("now", ours)):
            shown = ((rates, ",.0f"), (rates / theirs[0], ".2f"), (accuracy, ".3f"), (length, ".2f"))
            rows.append([task, name, *(common.shown(*column) for column in shown)])
print(markdown_table(["Task", "Release", "Steps a second", "Ratio", "Scene accuracy", "Instructions"], rows))
