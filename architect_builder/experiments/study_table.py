"""Players by repetition beside the people of the human study, whether they speak in words or in text."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from architect_builder.evaluation.protocol import HUMANS
from architect_builder.experiments.reports import Report
from architect_builder.experiments.statistics import mean
from architect_builder.experiments.tables import write_table
from architect_builder.files import write_csv
from architect_builder.game.trials import REPETITIONS

PEOPLE = "49 pairs of people (2021)"
NUMBERS = range(1, REPETITIONS + 1)
HEADER = ["Players", "Measure", *(f"Repetition {number}" for number in NUMBERS)]
Pairs = Sequence[tuple[int, Sequence[Mapping[str, Any]]]]
"""Each pair's number, and its row for each repetition."""


class StudyTable(NamedTuple):
    """`path` is that of its files, without an ending."""

    path: Path
    rows: list[list[str]]
    remarks: str


def write_study(out: Path, players: Mapping[str, Pairs], titles: Mapping[str, str], remarks: str) -> StudyTable:
    """Write study.md, .tex and .csv, for the measures that have `titles`."""
    table, tidy = [[PEOPLE, name.capitalize(), *map(str, values)] for name, values in HUMANS.items()], []
    for label, pairs in players.items():
        rows = [{"players": label, "pair": pair, **row} for pair, own in pairs for row in own]
        for name, title in titles.items():
            means = (mean(row[name] for row in rows if row["repetition"] == number) for number in NUMBERS)
            counted = f"{len(pairs)} pair{'s' * (len(pairs) > 1)} of {label}"
            table.append([counted, title, *("n/a" if one is None else f"{one:.2f}" for one in means)])
        tidy += rows
    report = Report.claim(out, tidy, "study")
    write_table(report / "study.md", HEADER, table, remarks)
    write_csv(report / "study.csv", tidy)
    return StudyTable(report / "study", table, remarks)
