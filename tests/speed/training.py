"""PACE beside plain_pace.py, each in a fresh process: `python tests/speed/training.py [PAIRS]`.

Seeds differ in how many interactions they take, so the ratio is of processor time for each interaction. "Training" is
each side's own clock, which leaves out imports and evaluation; "process" is everything, our plots included.
"""

import json
import sys
import tempfile
from pathlib import Path

import common

from architect_builder import Run
from architect_builder.experiments import markdown_table

common.pin()
seeds, found = range(int(sys.argv[1]) if sys.argv[1:] else 3), {"plain_pace.py": [], "pace": [], "pace-plus": []}
with tempfile.TemporaryDirectory() as folder:
    for seed in seeds:
        output, seconds, memory = common.child(Path(__file__).with_name("plain_pace.py"), "--seed", seed)
        plain = json.loads(output)
        found["plain_pace.py"].append((min(plain["seconds"], seconds), seconds, plain["interactions"], memory))
        for method in ("pace", "pace-plus"):
            out = Path(folder, f"{method}{seed}")
            _, seconds, memory = common.child("-m", "architect_builder", "train", method, "--seed", seed, "--out", out)
            found[method].append((Run(out).summary["cpu_seconds"], seconds, Run(out).summary["interactions"], memory))

base, rows = [sum(column) for column in zip(*found["plain_pace.py"], strict=True)], []
for name, runs in found.items():
    training, process, interactions, memory = zip(*runs, strict=True)
    work = [1 / len(seeds)] * len(runs) if name == "pace-plus" else [count / base[2] for count in interactions]
    ratios = [
        [time / base[i] / share for time, share in zip(times, work, strict=True)]
        for i, times in enumerate((training, process))
    ]
    times = [common.shown(training, ".1f"), f"{sum(process) / len(runs):.1f}", f"{sum(interactions) / len(runs):,.0f}"]
    rows.append([name, len(runs), *times, *(common.shown(ratio, ".3f") for ratio in ratios), f"{max(memory):.0f}"])
header = [
    "Command",
    "Seeds",
    "Training, s",
    "Process, s",
    "Interactions",
    "Ratio, training",
    "Ratio, process",
    "Peak MB",
]
print(markdown_table(header, rows))
