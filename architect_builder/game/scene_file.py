"""Whole scenes with their split, from a CSV file as Wong et al. (2022) wrote theirs."""

import ast
import csv
import io
import re
from collections.abc import Iterator

from architect_builder.errors import InputError, reading
from architect_builder.files import PathLike, read_text
from architect_builder.game.blocks import Block
from architect_builder.game.limits import MAX_SCENE_FILE_BYTES, MAX_SHAPES, MAX_SIDE
from architect_builder.game.scene import Shape

_HEADING = re.compile(r"""(?:^|([,;\t|]))[ "]*blocks[ "]*(?:([,;\t|])|$)""", re.IGNORECASE)
_TRUTH = {  # as spreadsheets write them, in their commonest languages
    **dict.fromkeys(["true", "1", "yes", "train", "wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar"], True),
    **dict.fromkeys(["false", "0", "no", "test", "falsch", "faux", "falso", "onwaar"], False),
}
_SIDES = ("x", "y", "width", "height")


def read_scenes(path: PathLike) -> tuple[list[Shape], list[Shape]]:
    """The training scenes and the test scenes. A row that repeats another counts once."""
    scenes: dict[str, tuple[Shape, bool]] = {}
    with reading(path):
        for number, (line, row) in enumerate(_rows(read_text(path, MAX_SCENE_FILE_BYTES))):
            with reading(f"line {line}"):
                name = _plain_number(row.get("structure_number", row.get("name", str(number))))
                scene = Shape(name, _blocks(row["blocks"])), _truth(row["train"])
                if scenes.setdefault(name, scene) != scene:
                    raise InputError(f"an earlier row is also named {name!r}, and has other blocks or another split")
                if len(scenes) > MAX_SHAPES:
                    raise InputError(f"more than the limit of {MAX_SHAPES:,} scenes")
    return [shape for shape, trains in scenes.values() if trains], [s for s, trains in scenes.values() if not trains]


def _rows(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row under the header, with its line. The header is the first line with a column named "blocks"."""
    lines = io.StringIO(text, newline=None).readlines()
    for start, line in enumerate(lines):
        if (heading := _HEADING.search(line)) and (delimiter := heading[1] or heading[2]):
            reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
            break
    else:
        raise InputError("no line names the columns; it needs 'blocks' and 'train'")
    try:
        names = [name.strip().lower().replace(" ", "_") for name in next(reader)]
        for name in ("blocks", "train"):
            if names.count(name) != 1:
                raise InputError(f"line {start + 1} must name one column {name!r}, and names {names.count(name)}")
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                if any(cells[len(names) :]):
                    raise InputError(f"line {start + reader.line_num} has more cells than the header; quote its blocks")
                yield start + reader.line_num, dict(zip(names, cells + [""] * len(names), strict=False))
    except csv.Error as error:
        raise InputError(f"line {start + reader.line_num}: {error}") from None


def _plain_number(text: str) -> str:
    """A spreadsheet may save 7 as 7.0, 7,00 or 007."""
    return whole[1] if (whole := re.fullmatch(r"0*(\d+)(?:[.,]0*)?", text)) else text


def _truth(text: str) -> bool:
    if (truth := _TRUTH.get(_plain_number(text).lower())) is None:
        raise InputError(f"'train' must be True or False, not {text[:40]!r}")
    return truth


def _blocks(text: str) -> tuple[Block, ...]:
    """A block that is listed twice is laid once."""
    try:
        listed = [tuple(float(block[side]) for side in _SIDES) for block in ast.literal_eval(" ".join(text.split()))]
    except ValueError, SyntaxError, TypeError, KeyError, MemoryError, RecursionError:
        example = "[{'x': 0, 'y': 0, 'width': 2, 'height': 1}]"
        raise InputError(f"'blocks' must be a list such as {example}, not {text[:60]!r}") from None
    for x, y, width, height in listed:
        if {width, height} != {1, 2} or x not in range(MAX_SIDE) or y not in range(MAX_SIDE):
            raise InputError(
                f"a block must be 2 x 1 or 1 x 2, at whole x and y from 0 to {MAX_SIDE - 1}; "
                f"one is {width:g} x {height:g} at ({x:g}, {y:g})"
            )
    return tuple(dict.fromkeys(Block(int(x), int(y), height == 2) for x, y, _, height in listed))
