"""Agents and people in the human study's protocol, beside its results."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from architect_builder.errors import InputError, check_int, reading
from architect_builder.evaluation import Episode, play_study, read_transcript, study_rows
from architect_builder.evaluation.protocol import HUMANS
from architect_builder.experiments.plotting import figure, plot_band, styles_of
from architect_builder.experiments.runner import Job
from architect_builder.experiments.study_table import NUMBERS, StudyTable, write_study
from architect_builder.experiments.sweep import Sweep, wants_gpu
from architect_builder.files import write_json
from architect_builder.game import load_task
from architect_builder.pace import Pace
from architect_builder.runs.run import FORMAT, SUMMARY

TRIALS = "study.jsonl"
MEASURES = {"instructions": "Instructions", "score": "Score", "whole_towers": "Whole-tower share"}
UNITS = "Words, messages and instructions are different units: compare their decline, not their size."
SCHEDULE = ("steps", "epochs", "final_epochs", "scenes_per_epoch", "programs")


def _play(method: Pace, seed: int, directory: Path) -> None:
    from architect_builder.pace.trainer import primed_pair

    (directory / TRIALS).unlink(missing_ok=True)
    episodes = play_study(*primed_pair(load_task("towers"), method, seed), seed, transcript=directory / TRIALS)
    write_json(directory / SUMMARY, {"format": FORMAT, "repetitions": study_rows(episodes)})


def run_study(
    sweep: Sweep, variants: Sequence[str], seeds: int, transcripts: Sequence[tuple[Path, Sequence[Episode]]] = ()
) -> StudyTable:
    """Play the study with PACE variants, add people's `transcripts`, and write study.md, .tex, .csv, .png and .pdf."""
    players = {"transcripts": [_rows_of(path, episodes) for path, episodes in transcripts]}
    jobs = {}
    for variant in variants:
        name, method, setup = sweep.settings(variant, "towers")
        if not isinstance(method, Pace) or setup != type(setup)(task="towers"):
            raise InputError(f"{variant!r} cannot play the study, which takes only PACE methods, and no game options")
        method.check_setup(setup, load_task("towers"))
        method.refuse_idle("in the study, which has a schedule of its own", *SCHEDULE)
        folder = sweep.directory(f"study-{name}", method, name)
        jobs[variant] = [
            Job(folder / f"seed{seed}", partial(_play, method, seed), wants_gpu(method))
            for seed in range(check_int("seeds", seeds, 1))
        ]
    sweep.run([job for group in jobs.values() for job in group])
    for variant, group in jobs.items():
        players[variant] = [study_rows(read_transcript(job.directory / TRIALS)) for job in group if job.done]
    players = {label: pairs for label, pairs in players.items() if pairs}
    numbered = {label: list(enumerate(pairs)) for label, pairs in players.items()}
    table = write_study(sweep.out, numbered, MEASURES, f"Means, with 95% bootstrap intervals. {UNITS}")
    _draw(table.path.with_suffix(".png"), players)
    return table


def _rows_of(path: Path, episodes: Sequence[Episode]) -> list[dict[str, Any]]:
    with reading(path):
        return study_rows(episodes)


def _draw(path: Path, players: Mapping[str, list[list[dict[str, Any]]]]) -> None:
    with figure(path, 4, size=(3.2, 3), title=UNITS, pdf=True) as (count, decline, score, towers):
        for (label, pairs), own in zip(players.items(), styles_of(players).values(), strict=True):
            style = {"marker": ".", **own}
            if whole := [rows for rows in pairs if len(rows) == len(NUMBERS)]:
                for axes, name in zip((count, score, towers), MEASURES, strict=True):
                    plot_band(axes, NUMBERS, [[row[name] for row in rows] for rows in whole], label, **style)
                shares = [[row["instructions"] / max(rows[0]["instructions"], 1e-9) for row in rows] for rows in whole]
                plot_band(decline, NUMBERS, shares, label, **style)
        for name, line in (("words", "k--"), ("messages", "k:")):
            decline.plot(NUMBERS, [value / HUMANS[name][0] for value in HUMANS[name]], line, label=f"people's {name}")
        scores = score.plot(NUMBERS, HUMANS["score"], "k-.", label="people's score")
        titles = (
            "instructions a scene",
            "length, as a share of repetition 1",
            "score (F1)",
            "share of whole-tower references",
        )
        for axes, title in zip((count, decline, score, towers), titles, strict=True):
            axes.set(title=title, xlabel="repetition", xticks=NUMBERS)
        lines = [*decline.get_legend_handles_labels()[0], *scores]
        decline.figure.legend(handles=lines, loc="outside lower center", ncols=5)
