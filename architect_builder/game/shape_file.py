"""The shape file format: a name in brackets, then that shape's rows, top first."""

import re
import unicodedata
from dataclasses import dataclass, field

from architect_builder.errors import InputError, reading
from architect_builder.files import PathLike, read_text
from architect_builder.game.blocks import Block
from architect_builder.game.limits import MAX_SHAPE_BLOCKS, MAX_SHAPE_FILE_BYTES, MAX_SHAPES, MAX_SIDE
from architect_builder.game.scene import Shape

SILHOUETTE = "X"
Cell = tuple[int, int]


@dataclass
class _Drawing:
    name: str
    line: int
    split: str | None
    indent: str = ""
    rows: list[tuple[int, str]] = field(default_factory=list)

    def add(self, number: int, raw: str) -> None:
        row, indent = raw.strip(), raw[: len(raw) - len(raw.lstrip())]
        if not row.strip("."):
            pass  # it has no cell to misplace
        elif not any(earlier.strip(".") for _, earlier in self.rows):
            self.indent = indent
        elif indent != self.indent:
            raise self.error("this row is indented unlike the rows above it; write '.' for an empty cell", number)
        self.rows.append((number, row))

    def error(self, cause: object, line: int | None = None) -> InputError:
        return InputError(f"line {line or self.line}, shape {self.name[:100]!r}: {cause}")


def read_shapes(path: PathLike) -> dict[str | None, tuple[Shape, ...]]:
    """The shapes under "train" and under "test" or, in a file without those headings, under None."""
    with reading(path):
        return parse_shapes(read_text(path, MAX_SHAPE_FILE_BYTES))


def parse_shapes(text: str) -> dict[str | None, tuple[Shape, ...]]:
    drawings: dict[str, _Drawing] = {}
    current = split = None
    for number, raw in enumerate(re.split(r"\r\n|\r|\n", unicodedata.normalize("NFC", text)), 1):
        line = raw.strip()
        if not line or line.startswith("#"):
            continue
        if heading := re.fullmatch(r"(train|test)\s*:", line.lower()):
            if current and not split:
                raise current.error(f"it comes before {line!r}, so it is in neither split")
            current, split = None, heading[1]
        elif line.startswith("["):
            if not line.endswith("]"):
                raise InputError(f"line {number}: a shape's name stands alone on its line, in brackets, as in [L]")
            current = _Drawing(line[1:-1].strip(), number, split)
            if drawings.setdefault(current.name, current) is not current:
                raise current.error(f"the name is already used on line {drawings[current.name].line}")
            if len(drawings) > MAX_SHAPES:
                raise current.error(f"more than the limit of {MAX_SHAPES:,} shapes")
        elif current is None:
            raise InputError(f"line {number}: a row comes before any shape's name, such as [L]; start a comment with #")
        elif len(line) > MAX_SIDE or len(current.rows) == MAX_SIDE:
            raise current.error(f"larger than the limit of {MAX_SIDE} x {MAX_SIDE} cells", number)
        else:
            current.add(number, raw)
    if not drawings:
        raise InputError("the file holds no shape; start each one with its name in brackets, as in [L]")
    splits = ("train", "test") if split else (None,)
    return {one: tuple(_shape(drawing) for drawing in drawings.values() if drawing.split == one) for one in splits}


def _shape(drawing: _Drawing) -> Shape:
    marks: dict[str, list[Cell]] = {}
    first_line: dict[str, int] = {}
    for depth, (number, row) in enumerate(drawing.rows):
        for x, mark in enumerate(row):
            if mark.isalnum():
                marks.setdefault(mark, []).append((x, -depth))
                first_line.setdefault(mark, number)
            elif mark != ".":
                raise drawing.error(f"{mark!r} is not a letter, a digit or '.', which marks an empty cell", number)
    if not marks:
        raise drawing.error("it has no cells")
    if sum(map(len, marks.values())) > 2 * MAX_SHAPE_BLOCKS:
        raise drawing.error(f"more than the limit of {MAX_SHAPE_BLOCKS} blocks")
    if set(marks) == {SILHOUETTE}:
        if (blocks := tile(marks[SILHOUETTE])) is None:
            raise drawing.error("blocks cannot tile it")
    else:
        blocks = []
        for mark in sorted(marks, key=lambda mark: (mark.lower(), mark.isupper())):
            if len(marks[mark]) != 2:
                cause = f"block {mark!r} needs two cells and has {len(marks[mark])}; a silhouette uses only 'X' and '.'"
                raise drawing.error(cause, first_line[mark])
            if (block := _block(*marks[mark])) is None:
                raise drawing.error(f"the cells of block {mark!r} are not adjacent", first_line[mark])
            blocks.append(block)
    try:
        return Shape(drawing.name, tuple(blocks))
    except InputError as error:
        raise drawing.error(error) from None


def _block(a: Cell, b: Cell) -> Block | None:
    return Block(*min(a, b), a[0] == b[0]) if abs(a[0] - b[0]) + abs(a[1] - b[1]) == 1 else None


def tile(cells: list[Cell]) -> list[Block] | None:
    """Blocks that cover `cells` exactly, lowest first, or None. A block matches a dark cell with a light neighbour."""
    from scipy.optimize import linear_sum_assignment

    dark, light = ([cell for cell in sorted(cells) if (sum(cell) - sum(min(cells))) % 2 == colour] for colour in (0, 1))
    if len(dark) != len(light):
        return None
    pairs = zip(*linear_sum_assignment([[_block(a, b) is None for b in light] for a in dark]), strict=True)
    blocks = [block for i, j in pairs if (block := _block(dark[i], light[j]))]
    return sorted(blocks, key=lambda block: (block.y, block.x)) if len(blocks) == len(dark) else None
