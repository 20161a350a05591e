"""Reading and writing the files that users keep."""

import json
import os
import secrets
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from architect_builder.errors import InputError, plain, reading

PathLike = str | os.PathLike[str]
DRAFT, LOCK = ".part", ".lock"


def read_text(path: PathLike, most_bytes: int) -> str:
    with open(path, "rb") as file:
        data = file.read(most_bytes + 1)
    if len(data) > most_bytes:
        raise InputError(f"larger than the limit of {most_bytes:,} bytes")
    return data.decode("utf-8-sig")


def read_json[T](path: PathLike, parse: Callable[[Any], T], most_bytes: int = 64_000_000, **decoding: Any) -> T:
    """Parse a JSON file; any fault in it becomes an `InputError` that names the file."""
    with reading(path):
        return parse(json.loads(read_text(path, most_bytes), **decoding))


def write_bytes(path: PathLike, data: bytes) -> None:
    """Replace a file whole or not at all, whenever the process dies or the disk fills."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}{DRAFT}")  # two writers never share one
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def locked(directory: Path) -> AbstractContextManager[object]:
    """Make `directory`, and hold it against other processes."""
    from filelock import FileLock, Timeout

    directory.mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(directory / LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"another process is writing {directory}") from None


def as_json(what: str, value: Any) -> Any:
    """A copy of a user's `value` as it will be read back from a file."""
    try:
        return json.loads(json.dumps(plain(value)))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{what} must hold only numbers, text, lists and dicts: {error}") from None


def write_json(path: PathLike, data: object) -> None:
    write_bytes(path, (json.dumps(data, indent=1, ensure_ascii=False, allow_nan=False) + "\n").encode())


def write_csv(path: PathLike, rows: list[dict[str, Any]]) -> None:
    write_bytes(path, csv_text(rows).encode())


def csv_text(rows: list[dict[str, Any]], header: bool = True) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    import csv
    import io

    def inert(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value

    columns = list(dict.fromkeys(key for row in rows for key in row))
    text = io.StringIO()
    writer = csv.writer(text)
    if header:
        writer.writerow(map(inert, columns))
    writer.writerows([inert(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()
