"""Figure 4: which candidates a pair adopts, by the size of its language."""

from __future__ import annotations  # so that signatures can be read without the imports for type checking

import bisect
import pickle
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import TYPE_CHECKING, Any

from architect_builder.abstraction import candidates, frontier
from architect_builder.experiments.paper.claims import Claim, exceeds, shown, stop_on_failure, within
from architect_builder.experiments.plotting import COLOURS, figure, plot_band
from architect_builder.experiments.reports import Report
from architect_builder.experiments.runner import Job
from architect_builder.experiments.statistics import mean
from architect_builder.experiments.sweep import Sweep
from architect_builder.files import read_json, write_csv, write_json
from architect_builder.game import Entry, load_task
from architect_builder.pace import Pace
from architect_builder.runs.run import FORMAT, SUMMARY

if TYPE_CHECKING:
    from architect_builder.pace.trainer import Trainer

STEPS, QUICK_STEPS = (0, 2, 5, 9, 15, 24), (0, 2)
SIZES = (3, 6)  # groups of blocks: 2, 3 to 5, 6 or more
FREQUENCIES = (20, 100)  # groups of occurrences in the preferred programs: under 20, under 100, more
MOST_SEEDS, MOST_PHASES = 4, 3
Probe = dict[str, Any]


def _probe(trainer: Trainer, entry: Entry) -> tuple[bool, int]:
    """Whether a copy of the pair adopts `entry`, and the epochs that it trained for.

    It has converged when half a phase changes neither that nor its mean length by 0.01; it trains for 1 to 3 phases.
    """
    trainer = pickle.loads(pickle.dumps(trainer))  # a deep copy, several times faster
    architect, half = trainer.architect, max(1, trainer.settings.epochs // 2)
    slot, before = len(architect.library), None
    architect.introduce(slot, entry)
    for halves in range(1, 2 * MOST_PHASES + 1):  # noqa: B007
        trainer.communicate(half)
        programs = architect.preferred(trainer.scenes)
        adopted, length = any(i.slot == slot for program in programs for i in program), fmean(map(len, programs))
        if before and before[0] == adopted and abs(before[1] - length) < 0.01:
            break
        before = adopted, length
    return adopted, halves * half


def _probe_run(method: Pace, steps: tuple[int, ...], seed: int, directory: Path) -> None:
    """Train PACE, and at each of `steps` probe one random candidate from each group."""
    from architect_builder.pace.trainer import Trainer

    trainer, rng, probes = Trainer.new(load_task(), method, seed), random.Random(seed), []
    for _ in trainer.phases():
        if trainer.step in steps:
            library, programs = trainer.architect.library, trainer.architect.preferred(trainer.scenes)
            groups: dict[tuple[int, int], list[tuple[Entry, int, int]]] = {}
            for found in candidates(trainer.architect.board, library, programs):
                groups.setdefault(
                    (bisect.bisect(SIZES, len(found[0])), bisect.bisect(FREQUENCIES, found[2])), []
                ).append(found)
            for key in sorted(groups):
                entry, saved, count = rng.choice(groups[key])
                adopted, epochs = _probe(trainer, entry)
                length = (sum(map(len, programs)) - saved) / len(programs)
                about = {
                    "seed": seed,
                    "size": len(library) + 1,
                    "blocks": len(entry),
                    "occurrences": count,
                    "group_size": len(groups[key]),
                }
                probes.append({**about, "instructions_if_adopted": length, "adopted": adopted, "epochs": epochs})
        if trainer.step >= steps[-1]:
            break
    write_json(directory / SUMMARY, {"format": FORMAT, "probes": probes})


def adoption(sweep: Sweep, seeds: int, report: Report) -> list[Claim]:
    _, method, _ = sweep.settings("pace")
    assert isinstance(method, Pace)
    steps = QUICK_STEPS if sweep.quick else STEPS
    folder = sweep.directory("figure4", method)
    jobs = [
        Job(folder / f"seed{seed}", partial(_probe_run, method, steps, seed)) for seed in range(min(seeds, MOST_SEEDS))
    ]
    sweep.run(jobs)
    stop_on_failure(sweep)
    by_seed: list[list[Probe]] = [read_json(job.directory / SUMMARY, lambda data: data["probes"]) for job in jobs]
    probes, sizes = [probe for run in by_seed for probe in run], [step + 3 for step in steps]
    write_csv(report / "figure4.csv", probes)

    def rates(wanted: Callable[[Probe, list[Probe]], bool]) -> list[float | None]:
        chosen = ([probe["adopted"] for probe in run if wanted(probe, run)] for run in by_seed)
        return [fmean(adopted) if adopted else None for adopted in chosen]

    def is_near(probe: Probe, run: list[Probe]) -> bool:
        return probe["instructions_if_adopted"] < median(
            p["instructions_if_adopted"] for p in run if p["size"] == probe["size"]
        )

    by_size = [rates(lambda probe, _, size=size: probe["size"] == size) for size in sizes]  # type: ignore[misc]
    near, far = rates(is_near), rates(lambda probe, run: not is_near(probe, run))
    with figure(report / "figure4.png", 2, title="Adoption of candidates, one at a time", pdf=True) as (plane, rate):
        points = frontier().points
        plane.fill_between(
            [p.size for p in points],
            0,
            [p.lower_bound for p in points],
            color="0.9",
            label="below the single-shape frontier",
        )
        for adopted, marker, label in ((True, "o", "adopted"), (False, "x", "not adopted")):
            xy = [
                (p["size"] + (-0.3 if adopted else 0.3), p["instructions_if_adopted"])
                for p in probes
                if p["adopted"] == adopted
            ]
            plane.scatter([x for x, _ in xy], [y for _, y in xy], 12, COLOURS[not adopted], marker=marker, label=label)
        plane.set(xlabel="library size", ylabel="instructions a scene, if adopted", ylim=(0, None))
        plane.legend()
        plot_band(rate, sizes, list(zip(*by_size, strict=True)), marker=".")
        rate.set(xlabel="library size", ylabel="share adopted", ylim=(0, 1.05))
    return [
        Claim(
            "A language of primitives adopts nearly any candidate (0.8 or more)",
            shown(by_size[0]),
            within(mean(by_size[0]), 0.8, 1),
        ),
        Claim(
            "Adoption falls as the language grows",
            f"{shown(by_size[-1])} at size {sizes[-1]}",
            exceeds(by_size[0], by_size[-1]),
        ),
        Claim(
            "Candidates nearer the frontier are adopted more", f"{shown(near)} against {shown(far)}", exceeds(near, far)
        ),
    ]
