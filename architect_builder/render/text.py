"""Views, shapes and words as text."""

from __future__ import annotations

import string
from collections.abc import Sequence

from architect_builder.game import ARCHITECT, Block, View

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


def view_text(view: View) -> str:
    """The built grid and, for the architect, the goal beside it. '#' is a cell, 'x' a wrong cell, '*' the pointer."""
    board = view.moves.board
    goal = view.built if view.scene is None else view.scene.goal

    def row(y: int, bits: int, pointer: int | None) -> str:
        cells = range(y * board.width, (y + 1) * board.width)
        return " ".join(
            "*" if c == pointer else "." if not bits >> c & 1 else "#" if goal >> c & 1 else "x" for c in cells
        )

    panels = [("built", view.built, view.pointer)]
    if view.scene is not None:
        panels.insert(0, ("goal", goal, None))
    lines = ["   ".join(title.ljust(2 * board.width - 1) for title, _, _ in panels).rstrip()]
    lines += ["   ".join(row(y, bits, pointer) for _, bits, pointer in panels) for y in reversed(range(board.height))]
    status = f"rounds {'left' if view.role == ARCHITECT else 'used'}: {view.rounds}"
    return "\n".join([*lines, status + ("" if view.word is None else f", word: {view.word}")])
