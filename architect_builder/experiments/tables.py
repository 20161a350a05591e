"""Tables as Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence


def markdown_text(text: object) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(
        r"[\\`*<>|&~$]|\](?=[(\[])|(?<!\w)_|_(?!\w)", lambda found: f"&#{ord(found[0])};", " ".join(str(text).split())
    )


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(markdown_text, line))} |\n" for line in lines)
