"""Time and memory on the public structures: `python tests/speed/structures.py [TASK ...] [--keep FOLDER]`.

Each figure is a single measurement, in processor time.
"""

import argparse
import tempfile
import time
from pathlib import Path

import common

common.pin()

import gymnasium as gym  # noqa: E402
import numpy as np  # noqa: E402

from architect_builder import Library, Run, full_library, load_task, shortest_program  # noqa: E402
from architect_builder.abstraction import short_programs  # noqa: E402
from architect_builder.experiments import markdown_table  # noqa: E402


def seconds(function, *arguments, **options):
    started = time.process_time()
    function(*arguments, **options)
    return time.process_time() - started


def steps_a_second(task, library, role, steps=2000):
    env, rng = gym.make("ArchitectBuilder-v0", task=task, library=library, role=role), np.random.default_rng(0)

    def play():
        _, info = env.reset(seed=0)
        for _ in range(steps):
            _, _, ended, _, info = env.step(rng.choice(np.flatnonzero(info["action_mask"])))
            info = env.reset()[1] if ended else info

    return steps / seconds(play)


def measure(name, folder):
    found = {"load_task, s": f"{seconds(load_task, name):.1f}"}
    task = load_task(name)
    found["full_library, s"] = f"{seconds(full_library, task):.1f}"
    libraries = [Library(), full_library(task)]
    for options in ("--given programs", "--given pictures", "--capacity 128"):
        out = folder / f"{name}-{options.split()[1]}"
        command = "train", "pace-plus", "--task", name, *options.split(), "--out", out
        _, spent, memory = common.child("-m", "architect_builder", *command)
        found[f"train pace-plus {options}, whole process"] = f"{spent:.0f} s, {memory:,.0f} MB"
        libraries += [Run(out).library] * ("given" in options)
    cases = [(lib, scene.goal) for lib in libraries for split in ("train", "test") for scene in task.split(split)]
    for label, find in {
        "pace-plus's search": lambda library, goal: short_programs(task.board, library, [goal]),
        "the scripted architect's": lambda library, goal: shortest_program(task.board, library, goal, proven=False),
    }.items():
        times = [1000 * seconds(find, *case) for case in cases]
        found[f"a program by {label}, mean and slowest, ms"] = f"{np.mean(times):.0f}, {max(times):.0f}"
    for role in ("architect", "builder"):
        found[f"gym.make, {role}'s seat, random steps a second"] = f"{steps_a_second(task, libraries[1], role):,.0f}"
    return found


parser = argparse.ArgumentParser()
parser.add_argument("tasks", nargs="*", default=["castles"])
parser.add_argument("--keep", type=Path, help="a new folder for the runs")
arguments = parser.parse_args()
with tempfile.TemporaryDirectory() as scratch:
    columns = [measure(name, arguments.keep or Path(scratch)) for name in arguments.tasks]
print(markdown_table(["", *arguments.tasks], [[row, *(column[row] for column in columns)] for row in columns[0]]))
