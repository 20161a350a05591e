"""Parsing arguments and printing. Nothing that is printed is read as markup."""

from __future__ import annotations

import contextlib
import io
import itertools
import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import tyro
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

from architect_builder.abstraction.frontier import CAVEAT
from architect_builder.errors import InputError, check_choice, unknown
from architect_builder.game import Task, load_task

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
    about = {"task": "task", "split": "split", "given": "supervision", "partner": "partner"}
    rows = [[label, *(summary["track"][key] for summary in summaries)] for label, key in about.items()]
    names = [name for name in dict.fromkeys(itertools.chain(*summaries)) if name not in ("format", "track", "method")]
    always = ("instruction_accuracy", "frontier_distance")
    shown = [name for name in names if name in always or any(summary.get(name) is not None for summary in summaries)]
    rows += [[name, *(summary.get(name) for summary in summaries)] for name in shown]
    say_table(["", *(summary["method"] for summary in summaries)], rows)
    if "frontier" in shown:
        say(CAVEAT)


@contextlib.contextmanager
def progress_bar() -> Iterator[Any]:
    """Yields `update(share done, text)`. Without a terminal, each update is a line."""
    console = _console(stderr=True)
    if not console.is_terminal:
        yield lambda share, text: complain(f"{share:4.0%} {text}")
        return
    columns = BarColumn(20), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("starting", total=1.0001)
        yield lambda share, text: bar.update(task, completed=share, description=_inert(text))


def parse(
    command: str,
    arguments: Sequence[str],
    *forms: type,
    defaults: tuple[Any, ...] | None = None,
    about: str | None = None,
) -> Any:
    """One instance of each of the dataclasses `forms`, from one flat list of options. A mistake is a one-line error."""
    flags = [
        f"--{field.name.replace('_', '-')}"
        for form in forms
        for field in fields(form)
        if "Positional" not in str(field.type)
    ]
    for argument in arguments:
        flag = argument.partition("=")[0].replace("_", "-")
        if flag.startswith("--") and flag not in (*flags, "--help") and flag.replace("--no-", "--", 1) not in flags:
            raise unknown("option", flag, flags)
    settings: dict[str, Any] = {} if defaults is None else {"default": defaults}
    form: Any = tuple.__class_getitem__(forms)
    complaint = io.StringIO()
    try:
        with contextlib.redirect_stderr(complaint):
            config = (tyro.conf.OmitArgPrefixes,)
            description = about or forms[0].__doc__
            return tyro.cli(
                form,
                args=arguments,
                prog=f"architect-builder {command}",
                description=description,
                config=config,
                **settings,
            )
    except SystemExit as exit:
        if not exit.code:
            raise
    lines = re.sub(r"\x1b\[[0-9;]*m", "", complaint.getvalue()).split("For full helptext")[0].splitlines()
    raise InputError(
        " ".join(re.sub(r"[│╭╮╰╯─]|Error parsing \d+:", " ", " ".join(lines[1:])).split())
        + f" (see architect-builder {command} --help)"
    )


@dataclass(frozen=True)
class TaskOptions:
    task: str = "letters"
    """letters, towers, procedural, large, or the path of a shape file."""
    width: int | None = None
    """Columns of the grid. By default the task's own."""
    height: int | None = None
    """Rows of the grid. By default the task's own."""
    shapes_per_scene: int | None = None
    """By default 2, or 3 for large."""
    task_seed: int = 0
    """Which shapes a generated task has."""

    def load(self) -> Task:
        return load_task(**vars(self))


def unused_path(path: Path) -> Path:
    """`path` or, if that exists, the first of `name-2`, `name-3` and so on that does not."""
    return numbered_paths(path)[-1]


def numbered_paths(path: Path) -> list[Path]:
    paths = [path]
    while paths[-1].exists():
        paths.append(path.with_stem(f"{path.stem}-{len(paths) + 1}"))
    return paths


def plot_path(given: Path | None, stem: str, optional: bool) -> Path | None:
    """Where to write a plot, with its directory made."""
    path = given or (None if optional else unused_path(Path(f"results/{stem}.png")))
    if path:
        check_choice("kind of picture file", path.suffix, (".png", ".pdf", ".svg"))
        path.parent.mkdir(parents=True, exist_ok=True)
    return path
