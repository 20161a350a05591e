"""A transcript's lines on disk. Several processes may add to one file, and any of them may fail in mid-line."""

import json
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from architect_builder.errors import InputError, check_format, reading
from architect_builder.files import PathLike

# An episode is written in the oldest format that holds it: 2 for a series, 3 for tokens or rows, 4 for a dialogue,
# and 5 for permuted tokens.
FORMAT = 5
CUT_SHORT = object()
TYPES = ("start", "note", "say", "name", "stop", "build", "end")
_OPENING = '{"type": "'
_FIRST_OPENING = '{"type": "start", "episode": "'
_NEXT_LINE = re.compile(rf'\{{"type": "({"|".join(TYPES)})", "episode": "')
_LONGEST_TOKEN = 9  # -Infinity
_LONGEST_LINE, _CHUNK = 64_000_000, 100_000


def read_lines(path: PathLike, skip: Callable[[str], bool] | None = None) -> Iterator[tuple[int, Any]]:
    """The number and JSON value of each line that is not blank, or `CUT_SHORT` for one whose writing stopped.

    `skip` is shown the text of many whole lines at a time, and those for which it is true are not parsed.
    """
    before = 0
    with open(path, encoding="utf-8") as file:
        while lines := file.read(_CHUNK) + file.readline(_LONGEST_LINE):
            for number, line in enumerate(() if skip and skip(lines) else lines.split("\n"), before + 1):
                if text := line.strip().lstrip("\ufeff"):
                    try:
                        values = [json.loads(text)]
                    except ValueError, RecursionError:
                        with reading(f"line {number}"):
                            values = _salvage(text)
                    yield from ((number, value) for value in values)
            before += lines.count("\n")


def count_starts(lines: str) -> int | None:
    """How many whole `start` lines there are, if that is plain without parsing: all begin and end as we write them."""
    count = lines.count('"start"')
    return count if count == lines.count('"heard": null}}') else None


def _salvage(text: str) -> list[Any]:
    """A line that was cut short, and the whole one that another writer may have put straight after it."""
    for at in [*(found.start() for found in _NEXT_LINE.finditer(text, 1)), len(text)]:
        try:
            return [_whole_or_cut(part) for part in (text[:at], text[at:]) if part]
        except ValueError:
            if at == len(text):
                raise
    return []


def _whole_or_cut(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        ran_out = error.msg.startswith("Unterminated") or error.pos >= len(text) - _LONGEST_TOKEN
        if ran_out and text.startswith(_OPENING[: len(text)]):
            return CUT_SHORT
        raise


class Appender:
    """Adds lines to a transcript. It only ever appends, whole lines in one system call, so writers need no lock."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).absolute()
        self._unwritten = b""
        with reading(path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self.path.open("ab").close()
            _check_transcript(self.path)

    def add(self, line: dict[str, Any]) -> None:
        self._unwritten += json.dumps(line).encode() + b"\n"

    def flush(self) -> None:
        while self._unwritten:
            with self.path.open("a+b", buffering=0) as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
                gap = b"" if file.read(1) in b"\r\n" else b"\n"
                try:
                    written = max(0, file.write(gap + self._unwritten) - len(gap))
                except OSError as error:
                    raise OSError(error.errno, error.strerror, str(self.path)) from None
            # A line that lacks only its end is whole. Any other that was cut short is written again.
            self._unwritten = self._unwritten[self._unwritten.rfind(b"\n", 0, written + 1) + 1 :]


def _check_transcript(path: Path) -> None:
    """Refuse a file unless it is empty or begins as a transcript does."""
    refusal = InputError("it exists and is not a transcript")
    try:
        with path.open(encoding="utf-8-sig") as file:
            opening = file.readline(len(_FIRST_OPENING)).strip()
        first = next((line for _, line in read_lines(path) if line is not CUT_SHORT), None)
    except ValueError:
        raise refusal from None
    if first is None:
        if not _FIRST_OPENING.startswith(opening):
            raise refusal
    elif isinstance(first, dict) and first.get("type") == "start" and {"episode", "format", "state"} <= set(first):
        check_format(first, FORMAT)
    else:
        raise refusal
