"""Shapes and words as text."""

import string
from collections.abc import Sequence

from architect_builder.game import Block

_ONSETS, _VOWELS, _CODAS = "bdfgklmnpstvz", "aeiou", "blmnpvz"
_MARKS = string.ascii_lowercase + string.ascii_uppercase + string.digits + "αβ"


def word_name(word: int, seed: int = 0) -> str:
    """A pronounceable nonsense name for a word. Under one seed, no two words share a name."""
    number = word * 5_477 + seed * 7_919 + 1_000  # 5,477 shares no factor with the number of names
    name = ""
    for letters in (_ONSETS, _VOWELS, _CODAS, _VOWELS, _CODAS):
        number, index = divmod(number, len(letters))
        name += letters[index]
    return name


def shape_text(blocks: Sequence[Block]) -> str:
    """Blocks as rows of letters, top first, with '.' for an empty cell."""
    marks = {cell: _MARKS[i % len(_MARKS)] for i, block in enumerate(blocks) for cell in block.cells}
    xs, ys = zip(*marks, strict=True)
    rows = range(max(ys), min(ys) - 1, -1)
    return "\n".join("".join(marks.get((x, y), ".") for x in range(min(xs), max(xs) + 1)) for y in rows)


def shape_line(blocks: Sequence[Block]) -> str:
    """The same for a cell of a table, with '/' between the rows."""
    return shape_text(blocks).replace("\n", "/")
