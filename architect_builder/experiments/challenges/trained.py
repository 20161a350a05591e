"""The rows of a challenge whose methods train. Each run is audited, whatever it says of itself."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from architect_builder.agents import Peeks
from architect_builder.errors import InputError
from architect_builder.evaluation import audit
from architect_builder.evaluation.evaluator import scoring_options
from architect_builder.experiments.challenges.definitions import Challenge, Entrant
from architect_builder.experiments.challenges.leaderboard import Row
from architect_builder.experiments.runner import Job
from architect_builder.experiments.statistics import Estimate, mean
from architect_builder.experiments.sweep import Group, Sweep
from architect_builder.files import read_json, write_json
from architect_builder.game import ARCHITECT, BUILDER, SERIES, TOKENS, Rules, TokenRules
from architect_builder.game.stream import LENGTH, NOVELTY
from architect_builder.game.structures import is_here
from architect_builder.meter import METER
from architect_builder.runs import Method, Run, Setup
from architect_builder.runs.run import NESTED, SUMMARY

FORMAT = 1
_MEASURES = ("cost", "scene_accuracy", "score", "instructions")
_ITS_OWN = ("capacity", "pointer", "vocabulary", "builder_actions")  # the rules that its agents may ask for
_QUICK_SERIES = 2


def _audit(challenge: Challenge, source: Path, method: type[Method], directory: Path) -> None:
    run, before = Run(source, method), METER.rounds
    architect, builder = run.agent(ARCHITECT), run.agent(BUILDER)
    interactions = run.checkpoint.totals["interactions"] + METER.rounds - before  # it may go on learning as it loads
    found = audit(architect, builder, **scoring_options(run))
    played = found.test.track["options"]
    usual = asdict(TokenRules(permuted=True) if challenge.game == TOKENS else Rules())
    usual |= {"series_length": LENGTH, "novelty": NOVELTY} if challenge.game == SERIES else {}
    changed = [name for name, value in usual.items() if name not in _ITS_OWN and played[name] != value]
    faults = {
        "it went over the budget": interactions > (challenge.budget or 0),
        "it lays more patterns than it has words": challenge.counts_patterns and not found.keeps_to_its_words,
        "an instruction lays cells of two shapes": challenge.keeps_shapes_apart and found.spanning,
        "it builds scenes with its messages scrambled": not found.needs_its_messages,
        "it is shown the series in advance": isinstance(architect, Peeks),
        f"its agents change {' and '.join(changed)}": changed,
    }
    summary = {
        **{"format": FORMAT, "task": run.task.name, "seed": run.setup.seed, "supervision": run.supervision},
        **{name: getattr(found.test, name) for name in _MEASURES},
        **{f"train_{name}": getattr(found.train, name) for name in _MEASURES},
        **{name: getattr(found, name) for name in ("scrambled_accuracy", "patterns", "spanning")},
        "cost_by_series": found.test.to_json().get("cost_by_series", []),
        "interactions": interactions,
        "interactions_counted": run.checkpoint.totals["interactions_counted"],
        "cpu_seconds": run.checkpoint.totals["cpu_seconds"],
        "track": found.test.track,
        "faults": [fault for fault, holds in faults.items() if holds],
        **{name: run.config[name] for name in ("code", *NESTED) if name in run.config},
    }
    write_json(directory / SUMMARY, summary)


class _Entry:
    """One method's runs on each task, and their audits."""

    def __init__(self, sweep: Sweep, challenge: Challenge, entrant: Entrant) -> None:
        self.challenge, self.entrant = challenge, entrant
        options = {"game": challenge.game, **challenge.options}
        options |= {"test_series": _QUICK_SERIES} if sweep.quick and challenge.game == SERIES else {}
        _, self._method, setup = sweep.settings(entrant.variant, challenge.tasks[0], **options)
        _check_setup(entrant, setup, Setup(task=challenge.tasks[0], **options))
        tasks = [*challenge.tasks, *filter(is_here, challenge.beside)]
        self.groups: list[Group] = [sweep.group(entrant.variant, entrant.seeds, task, **options) for task in tasks]
        self.audits = {
            job: Job(
                sweep.out / "audits" / challenge.name / job.directory.parent.name / job.directory.name,
                partial(_audit, challenge, job.directory, type(self._method)),
            )
            for group in self.groups
            for job in group.jobs
        }

    def row(self) -> Row:
        challenge, first = self.challenge, next(iter(self.challenge.by))
        every = [read_json(job.directory / SUMMARY, dict) for job in self.audits.values() if job.done]
        ranking = [group.task.name for group in self.groups[: len(challenge.tasks)]]
        runs = [run for run in every if run["task"] in ranking]
        reasons = list(dict.fromkeys(fault for run in runs for fault in run["faults"]))
        if missing := self.entrant.seeds * len(challenge.tasks) - len(runs):
            reasons.append(f"{missing} of its runs failed")
        names = [*_MEASURES, *(f"train_{name}" for name in _MEASURES), "interactions", "cpu_seconds"]
        estimates = {name: _over_seeds(runs, name, len(challenge.tasks)) for name in names}
        if len(runs) == 1 and (over_series := mean(runs[0]["cost_by_series"])):
            estimates["cost"] = over_series._replace(seeds=1)
        for task in (group.task.name for group in self.groups if len(self.groups) > 1):
            estimates[f"{task}_{first}"] = mean(run[first] for run in every if run["task"] == task)
        given = runs[0]["supervision"] if runs else self._method.supervision
        # An environment makes its library from the training programs.
        group = "with programs" * bool(challenge.programs_apart and re.search("(?i)program|library", given))
        if runs and (partner := runs[0]["track"]["partner"]).startswith("scripted"):
            given += f"; {partner}"
        return Row(self.groups[0].label, self.entrant.role, given, estimates, reasons, group, every)


def _check_setup(entrant: Entrant, setup: Setup, fixed: Setup) -> None:
    """A method may make the game harder: with fewer words, with no pointer, or with noise in training."""
    for name, value in asdict(fixed).items():
        own = getattr(setup, name)
        if own != value and not (0 < (own or 0) < value if name == "capacity" else name in ("pointer", "noise")):
            raise InputError(f"{entrant.variant!r} sets {name}={own!r}, which the challenge fixes")


def _over_seeds(runs: Sequence[Mapping[str, Any]], name: str, tasks: int) -> Estimate | None:
    """A seed's value is its mean over the tasks, if it has them all."""
    by_seed = ([run[name] for run in runs if run["seed"] == seed] for seed in sorted({run["seed"] for run in runs}))
    return mean(fmean(values) for values in by_seed if len(values) == tasks)


def rows_of(sweep: Sweep, challenge: Challenge, entrants: Sequence[Entrant]) -> list[Row]:
    """Bad input is refused before any run. Audits are made here, even if the runs were made on a cluster."""
    entries = [_Entry(sweep, challenge, entrant) for entrant in entrants]
    sweep.run([job for entry in entries for job in entry.audits])
    replace(sweep, ray=None).run([one for entry in entries for job, one in entry.audits.items() if job.done])
    return [entry.row() for entry in entries]
