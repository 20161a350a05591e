"""Tables as Markdown and LaTeX."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from architect_builder.files import write_bytes


def markdown_text(text: object) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(
        r"[\\`*<>|&~$]|\](?=[(\[])|(?<!\w)_|_(?!\w)", lambda found: f"&#{ord(found[0])};", " ".join(str(text).split())
    )


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(markdown_text, line))} |\n" for line in lines)


_NAMED = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
_LATEX = {
    **{ord(sign): f"\\text{name}{{}}" for sign, name in _NAMED.items()},
    **{ord(sign): f"\\{sign}" for sign in "&%$#_{}"},
    **{ord(sign): f"{{{sign}}}" for sign in "[]*"},  # which a line break before them would take as its own
}


def latex_text(text: object) -> str:
    """Text that LaTeX sets as it is."""
    return " ".join(str(text).split()).translate(_LATEX)


def latex_table(header: Sequence[str], rows: Iterable[Sequence[object]], caption: str) -> str:
    """A float that shrinks to the line's width if it must. It needs the packages booktabs and graphicx."""
    cells = [list(map(latex_text, line)) for line in (header, *rows)]
    head, *body = (" & ".join(line) + r" \\" for line in cells)
    columns = "".join("p{13em}" if max(map(len, column)) > 40 else "l" for column in zip(*cells, strict=True))
    lines = [
        r"\begin{table} % needs \usepackage{booktabs,graphicx}",
        rf"\centering\caption{{{latex_text(caption)}}}\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        *(rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def write_table(path: Path, header: Sequence[str], rows: Sequence[Sequence[object]], caption: str) -> None:
    """As Markdown at `path`, and as LaTeX beside it."""
    write_bytes(path, f"{markdown_text(caption)}\n\n{markdown_table(header, rows)}".encode())
    write_bytes(path.with_suffix(".tex"), latex_table(header, rows, caption).encode())
