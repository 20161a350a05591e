"""Where a report's files go, so that no report replaces another."""

import hashlib
import itertools
import json
from pathlib import Path
from typing import NamedTuple

QUICK = "These runs used quick settings, which only check that the methods run."


def digest(settings: object) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:8]


class Report(NamedTuple):
    """`report / "table.csv"` is that file under `out`: `table-2.csv` for the second such report there, and so on."""

    out: Path
    suffix: str

    def __truediv__(self, name: str) -> Path:
        return (self.out / name).with_stem(Path(name).stem + self.suffix)

    @classmethod
    def claim(cls, out: Path, request: object, *stems: str) -> Report:
        """The files named `stems` that answered this very `request` before, or else the first that are unused."""
        out.mkdir(parents=True, exist_ok=True)
        for number in itertools.count(1):
            suffix = f"-{number}" * (number > 1)
            marker = out / f".{stems[0]}{suffix}.request"
            if not marker.exists() and any(next(out.glob(f"{stem}{suffix}.*"), None) for stem in stems):
                continue
            try:
                with marker.open("x") as file:
                    file.write(digest(request))
            except FileExistsError:
                if marker.read_text() != digest(request):
                    continue
            break
        return cls(out, suffix)
