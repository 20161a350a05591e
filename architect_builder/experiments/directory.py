"""A directory that one process at a time plays dialogues into, always with the same settings."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from architect_builder import __version__
from architect_builder.errors import InputError, check_format
from architect_builder.files import locked, read_json, write_json


def settings_in(marker: Path, newest: int) -> dict[str, Any]:
    def parse(data: Any) -> dict[str, Any]:
        check_format(data, newest)
        return dict(data["settings"])

    return read_json(marker, parse)


@contextmanager
def claimed(marker: Path, version: int, settings: Mapping[str, Any]) -> Iterator[None]:
    """Hold the directory whose settings are in the file `marker`, which has a format of that `version`."""
    with locked(out := marker.parent):
        if not marker.exists():
            if any(not path.name.startswith(".") for path in out.iterdir()):
                raise InputError(f"{out} holds other files; use a new or empty --out")
            write_json(marker, {"format": version, "version": __version__, "settings": settings})
        stored = settings_in(marker, version)
        for name, value in settings.items():
            if (old := stored.get(name)) != value:
                raise InputError(f"{out} was played with {name}={old!r}, not {value!r}; use another --out")
        yield
