"""Reading a command's arguments, and the options that several commands share."""

import inspect
import io
from collections.abc import Sequence
from contextlib import redirect_stderr, suppress
from dataclasses import dataclass, fields, make_dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

import tyro

from architect_builder.errors import InputError, check_choice, unknown
from architect_builder.game import Task, load_task

_KINDS = {int: "a whole number", float: "a number", bool: "no value", str: "one word", Path: "one path"}


def _kind(hint: Any) -> str:
    """What an option of this type takes, in words."""
    if get_origin(hint) is Literal:
        return f"one of {', '.join(map(repr, get_args(hint)))}"
    inner = [_kind(part) for part in get_args(hint) if part not in (type(None), ...)]
    return (
        f"a list, each {inner[0]}" if get_origin(hint) is tuple else " or ".join(inner) or _KINDS.get(hint, "a value")
    )


def parse(
    command: str,
    arguments: Sequence[str],
    *forms: type,
    defaults: tuple[Any, ...] | None = None,
    about: str | None = None,
) -> Any:
    """One instance of each of the dataclasses `forms`, from one flat list of options. A mistake is a one-line error.

    The help lists each form's options under its `HELP_TITLE`.
    """
    hints = {
        f"--{field.name.replace('_', '-')}": types[field.name]
        for form, types in zip(forms, map(get_type_hints, forms), strict=True)
        for field in fields(form)
        if "Positional" not in str(field.type)
    }
    groups: list[tuple[str, list[str]]] = [("", [])]  # what comes before any option, then each option with its values
    for argument in arguments:
        if (flag := argument.partition("=")[0].replace("_", "-")).startswith("--"):
            if (name := flag if flag in hints else flag.replace("--no-", "--", 1)) not in (*hints, "--help"):
                raise unknown("option", flag, hints)
            groups.append((name, []))
        groups[-1][1].append(argument)
    parts = [(getattr(form, "HELP_TITLE", "main"), Annotated[form, tyro.conf.arg(help="")]) for form in forms]
    together = make_dataclass("Command", parts)

    def attempt(given: Sequence[str]) -> Any:
        """None if tyro cannot read them. What a form's own checks refuse is raised."""
        try:
            with redirect_stderr(io.StringIO()):
                return tyro.cli(
                    together,
                    args=given,
                    prog=f"architect-builder {command}",
                    description=about or inspect.getdoc(forms[0]),
                    config=(tyro.conf.OmitArgPrefixes,),
                    default=together(*defaults) if defaults else tyro.MISSING_NONPROP,
                )
        except SystemExit as exit:
            if not exit.code:
                raise
            cause = exit.__context__
            while cause and not isinstance(cause, InputError):
                cause = cause.__context__
            if cause:
                raise cause from None
            return None

    if (parsed := attempt(arguments)) is not None:
        return tuple(vars(parsed).values())

    def unreadable(given: Sequence[str]) -> bool:
        with suppress(InputError):
            return attempt(given) is None
        return False

    # tyro tells which argument it cannot read only in a box of many lines, so each option is tried alone.
    first, problem = groups[0][1], f"an argument is missing or not expected in {' '.join([command, *arguments])!r}"
    for name, given in () if unreadable(first) else groups[1:]:
        if unreadable([*first, *given]):
            problem = f"{name} takes {_kind(hints[name])}, so {' '.join(given)!r} cannot be read"
            break
    raise InputError(f"{problem} (see architect-builder {command} --help)")


@dataclass(frozen=True)
class TaskOptions:
    HELP_TITLE = "task"

    task: str = "letters"
    """letters, towers, procedural, large, scatter, bridges, cities, castles, houses, or a shape or CSV file."""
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
