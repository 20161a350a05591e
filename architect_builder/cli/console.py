"""Printing. Nothing that is printed is read as markup."""

import contextlib
import itertools
import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

from architect_builder.abstraction.frontier import CAVEAT
from architect_builder.progress import Update

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def _inert(text: object) -> str:
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], str(text))


def _console(stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    return console


def say(text: object) -> None:
    print(_inert(text))


def complain(text: str) -> None:
    print(_inert(" ".join(text.splitlines())), file=sys.stderr)


def say_json(data: object) -> None:
    print(json.dumps(data, indent=1))


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    table = Table(box=box.SIMPLE_HEAD)
    for name in header:
        table.add_column(_inert(name), overflow="fold")
    for row in rows:
        table.add_row(*map(_cell, row))
    if title:
        say(title)
    _console().print(table)


def _cell(value: object) -> str:
    if isinstance(value, bool) or value is None:
        return {True: "yes", False: "no", None: "n/a"}[value]
    return f"{value:.3f}" if isinstance(value, float) else f"{value:,}" if isinstance(value, int) else _inert(value)


def say_scores(summaries: Sequence[Mapping[str, Any]]) -> None:
    """Runs' summaries, a column each."""
    from architect_builder.evaluation.result import LISTS  # which most commands need not load
    from architect_builder.runs.run import NESTED

    about = {"task": "task", "split": "split", "given": "supervision", "partner": "partner"}
    rows = [[label, *(summary["track"][key] for summary in summaries)] for label, key in about.items()]
    names = [
        name
        for name in dict.fromkeys(itertools.chain(*summaries))
        if name not in ("format", "track", "method", *NESTED, *LISTS)
    ]
    always = ("instruction_accuracy", "frontier_distance")
    shown = [name for name in names if name in always or any(summary.get(name) is not None for summary in summaries)]
    rows += [[name, *(summary.get(name) for summary in summaries)] for name in shown]
    say_table(["", *(summary["method"] for summary in summaries)], rows)
    if "frontier" in shown:
        say(CAVEAT)


def say_dialogues(summary: Mapping[str, Any]) -> None:
    """The summary of some dialogues, by repetition."""
    from architect_builder.evaluation.dialogue import COUNTS

    def interval(column: Mapping[str, Any], name: str, digits: int) -> str:
        low, high = (f"{end:.{digits}f}" for end in column["intervals"].get(name, (0, 0)))
        return f"{low}-{high}" * (low != high)

    columns, rows = [*summary["repetitions"], {**summary, "pairs": summary["finished"]}], []
    means = {"score": 2, "scene_accuracy": 2, "cost": 1, "words": 1, "characters": 0, "messages": 1, "new_words": 2}
    for name, digits in means.items():
        rows.append([name, *(None if one.get(name) is None else f"{one[name]:.{digits}f}" for one in columns)])
        if any(intervals := [interval(one, name, digits) for one in columns]):
            rows.append(["", *intervals])
    rows += [[name, *(one[name] for one in columns)] for name in ("pairs", *COUNTS)]
    header = ["repetition", *(str(one["repetition"]) for one in summary["repetitions"]), "all"]
    say_table(header, rows, "Means for a scene, with any 95% interval over pairs below; and counts.")
    if summary.get("prompt_tokens"):
        truncated = f" {summary['truncated']:,} answers reached max_tokens." * bool(summary["truncated"])
        say(f"Tokens: {summary['prompt_tokens']:,} read and {summary['completion_tokens']:,} written.{truncated}")


@cache
def _bars() -> Progress:
    columns = BarColumn(20), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    return Progress(*columns, console=_console(stderr=True), transient=True)


@contextlib.contextmanager
def progress_bar() -> Iterator[Update]:
    """Yields `update(share done, text)`. An inner bar goes under the outer. With no terminal, each update is a line."""
    if not _console(stderr=True).is_terminal:
        yield lambda share, text: complain(f"{share:4.0%} {text}")
        return
    bars = _bars()
    with contextlib.nullcontext() if bars.tasks else bars:
        task = bars.add_task("starting", total=1.0001)
        try:
            yield lambda share, text: bars.update(task, completed=share, description=_inert(text))
        finally:
            bars.remove_task(task)
