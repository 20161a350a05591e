"""The error that bad input raises, and the checks that every layer shares."""

import difflib
import importlib.util
import numbers
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

EXTRAS = {
    "pace": ("torch",),
    "sb3": ("stable_baselines3", "sb3_contrib"),
    "play": ("pygame",),
    "ray": ("ray",),
    "web": ("starlette", "uvicorn", "websockets"),
    "stitch": ("stitch_core",),
}


class InputError(ValueError):
    """Something given to the package cannot be used. The message is one line that names the cause."""


def unknown(what: str, value: object, choices: Collection[Any]) -> InputError:
    """The error for a value that is not among `choices`."""
    listed = ", ".join(map(repr, list(choices)[:40])) + (", ..." if len(choices) > 40 else "")
    near = difflib.get_close_matches(str(value), [str(choice) for choice in choices], n=1)
    return InputError(
        f"unknown {what} {value!r}; choose from {listed}" + (f" (did you mean {near[0]!r}?)" if near else "")
    )


def plain(value: Any) -> Any:
    """`value` with NumPy's numbers and arrays as Python's, and paths as text, however deep in lists and dicts."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(plain, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def check_switch(what: str, value: Any) -> bool:
    check_choice(what, plain(value), (True, False))
    return bool(value)


def check_choice(what: str, value: object, choices: Collection[Any]) -> None:
    if not any(value is choice or (isinstance(value, str) and value == choice) for choice in choices):
        raise unknown(what, value, choices)


def check_int(what: str, value: Any, low: int, high: int | None = None) -> int:
    whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not whole or int(value) < low or (high is not None and int(value) > high):
        span = f"of at least {low}" if high is None else f"from {low} to {high}"
        raise InputError(f"{what} must be a whole number {span}, not {value!r}")
    return int(value)


def check_number(what: str, value: Any, low: float, high: float) -> float:
    if not isinstance(value, numbers.Real) or isinstance(value, bool) or not low <= float(value) <= high:
        raise InputError(f"{what} must be a number from {low:g} to {high:g}, not {value!r}")
    return float(value)


def check_name(what: str, name: object) -> None:
    """Names reach terminals and spreadsheets, so they may hold no control character."""
    if (
        not isinstance(name, str)
        or len(name) > 100
        or any(c < " " or "\x7f" <= c <= "\x9f" or "\ud800" <= c <= "\udfff" for c in name)
    ):
        raise InputError(
            f"{what} must be text of at most 100 characters, none of them a control character: {name!r:.120}"
        )


def check_format(data: Any, newest: int) -> None:
    """Refuse stored data whose `format` this release does not know."""
    if check_int("format", data["format"], 1) > newest:
        raise InputError(
            f"format {data['format']} is newer than this release reads ({newest}); upgrade architect-builder"
        )


def require_extra(extra: str) -> None:
    for module in EXTRAS[extra]:
        if importlib.util.find_spec(module) is None:
            raise InputError(
                f"this needs the {extra!r} extra ({module} is missing): pip install 'architect-builder[{extra}]'"
            )


@contextmanager
def reading(source: object) -> Iterator[None]:
    """Turn whatever goes wrong while stored data is read into one line that names `source`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except OSError as error:
        raise InputError(f"{source}: {error.strerror or error}") from None
    except UnicodeError:
        raise InputError(f"{source}: not UTF-8 text; save it as UTF-8") from None
    except KeyError as error:
        raise InputError(f"{source}: damaged, {error} is missing") from None
    except (ValueError, TypeError, IndexError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"{source}: damaged ({error})") from None
