"""A challenge's one table, and its files."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from architect_builder.experiments.challenges.definitions import Challenge
from architect_builder.experiments.reports import QUICK, Report
from architect_builder.experiments.statistics import Estimate
from architect_builder.experiments.tables import write_table
from architect_builder.files import write_csv, write_json

FORMAT = 1
TITLES = {
    "cost": ("Cost", ".2f"),
    "scene_accuracy": ("Exact", ".3f"),
    "score": ("F1", ".3f"),
    "characters": ("Characters", ".0f"),
    "malformed": ("Malformed", ".1f"),
    "interactions": ("Interactions", ",.0f"),
}


@dataclass(frozen=True)
class Row:
    """One method in a challenge.

    Attributes:
        role: "floor", "reference" or None.
        given: What it says that it learnt from, and any scripted partner.
        estimates: Means with 95% intervals, by measure. The measure that ranks is also there for the training scenes,
            as `train_cost`, and for each of several tasks, as `bridges_cost`.
        reasons: Why it is unranked, if it is.
        group: Rows are ranked only among those of the same one.
        runs: What was measured of each run or series, with the `code` and `versions` that made it.
        rank: From 1. Equal rows have the same.
    """

    method: str
    role: str | None
    given: str
    estimates: Mapping[str, Estimate | None]
    reasons: Sequence[str]
    group: str = ""
    runs: Sequence[Mapping[str, Any]] = field(default=(), repr=False)
    rank: int | None = None

    @property
    def ranked(self) -> bool:
        return not self.reasons

    @property
    def label(self) -> str:
        return self.method + f" ({self.role})" * bool(self.role)

    def to_json(self) -> dict[str, Any]:
        about = {
            name: getattr(self, name) for name in ("method", "role", "given", "ranked", "rank", "group", "reasons")
        }
        return {**about, **{name: one and one._asdict() for name, one in self.estimates.items()}, "runs": self.runs}


@dataclass(frozen=True)
class Leaderboard:
    """The result of `benchmark`.

    Attributes:
        rows: The ranked ones in order, group by group, and then the others.
        path: That of its files, without an ending.
    """

    challenge: Challenge
    rows: Sequence[Row]
    path: Path
    quick: bool = False

    def __getitem__(self, method: str) -> Row:
        return {row.method: row for row in self.rows}[method]

    def __str__(self) -> str:
        return self.path.with_suffix(".md").read_text("utf-8")

    @property
    def caption(self) -> str:
        challenge = self.challenge
        by = ", then ".join(TITLES[name][0] for name in challenge.by)
        budget = f"at most {challenge.budget:,} interactions a run" if challenge.budget else "one pass"
        return (
            f"The {challenge.name} challenge: {challenge.about}. A method may be given {challenge.given}, and has "
            f"{budget}. Ranked by {by}. Means with 95% bootstrap intervals, over seeds or, with one seed, over series."
        ) + f" {QUICK}" * self.quick

    def remarks(self) -> list[str]:
        return [f"{row.method} is unranked: {'; '.join(row.reasons)}." for row in self.rows if row.reasons]

    def table(self) -> tuple[list[str], list[list[str]]]:
        """The header and the rows, as text."""
        first = next(iter(self.challenge.by))
        title, spec = TITLES[first]
        columns = {first: TITLES[first], f"train_{first}": (f"{title}, training", spec)}
        columns |= {
            f"{task}_{first}": (task, spec) for task in (*self.challenge.tasks, *self.challenge.beside)
        } | TITLES
        columns = {name: form for name, form in columns.items() if any(row.estimates.get(name) for row in self.rows)}

        def cells(row: Row) -> Iterable[str]:
            yield f"{row.rank} {row.group}".strip() if row.ranked else "unranked"
            yield from (row.label, row.given, str(len({run.get("seed") for run in row.runs})))
            for name, (_, spec) in columns.items():
                one = row.estimates.get(name)
                yield "n/a" if one is None else f"{one.value if name == 'interactions' else one:{spec}}"

        header = ["Rank", "Method", "Given", "Seeds", *(title for title, _ in columns.values())]
        return header, [list(cells(row)) for row in self.rows]


def _in_order(challenge: Challenge, rows: Sequence[Row]) -> list[Row]:
    def merit(row: Row) -> list[float]:
        found = ((row.estimates.get(name), sign) for name, sign in challenge.by.items())
        return [round(sign * one.value, 9) if one else float("inf") for one, sign in found]

    def rank(row: Row) -> int:
        return 1 + sum(other.ranked and other.group == row.group and merit(other) < merit(row) for other in rows)

    groups = [row.group for row in rows]
    ordered = sorted(rows, key=lambda row: (not row.ranked, groups.index(row.group) * row.ranked, merit(row)))
    return [replace(row, rank=rank(row)) if row.ranked else row for row in ordered]


def publish(challenge: Challenge, rows: Sequence[Row], out: Path, quick: bool) -> Leaderboard:
    """Rank the rows, and write them under `out`."""
    from architect_builder.experiments.challenges.chart import draw

    name = f"challenge-{challenge.name}"
    report = Report.claim(out, [[(row.method, row.runs) for row in rows], quick], name)
    board = Leaderboard(challenge, _in_order(challenge, rows), report / name, quick)
    write_table(report / f"{name}.md", *board.table(), " ".join([board.caption, *board.remarks()]))
    flat = [
        {"method": row.method, "ranked": row.ranked, "given": row.given}
        | {key: value for key, value in run.items() if not isinstance(value, list | dict)}
        for row in board.rows
        for run in row.runs
    ]
    write_csv(report / f"{name}.csv", flat)
    about = {"format": FORMAT, "challenge": challenge.name, "budget": challenge.budget, "quick": quick}
    write_json(report / f"{name}.json", {**about, "results": [row.to_json() for row in board.rows]})
    draw(report / f"{name}.png", board.rows, next(iter(challenge.by)), f"The {challenge.name} challenge", quick)
    return board
