"""Blocks on a grid whose columns and rows are numbered: as a picture for a model, and as SVG for a page."""

import io
from collections.abc import Collection, Sequence

from PIL import Image, ImageDraw, ImageFont

from architect_builder.game import Block, Board
from architect_builder.render.pixels import CELL, INK, PAPER, block_colour, draw_blocks

SCALE = 32


def diagram_png(board: Board, blocks: Sequence[Block]) -> bytes:
    grid = Image.fromarray(draw_blocks(board, blocks, SCALE))
    sheet = Image.new("RGB", (grid.width + SCALE, grid.height + SCALE), PAPER)
    sheet.paste(grid, (SCALE, 0))
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(SCALE * 0.55)
    labels = [(x, x + 1, board.height) for x in range(board.width)]
    for number, across, down in [*labels, *((y, 0, board.height - 1 - y) for y in range(board.height))]:
        pen.text(((across + 0.5) * SCALE, (down + 0.5) * SCALE), str(number), INK, font, "mm")
    sheet.save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def diagram_svg(
    board: Board,
    blocks: Sequence[Block],
    label: str,
    rows: int,
    *,
    faint: Collection[Block] = (),
    goal: int | None = None,
) -> str:
    """The lowest `rows` of the grid. `faint` blocks are pale, and cells that a `goal` lacks are crossed.

    `label` is ours, not a user's.
    """
    width = board.width
    lines = "".join([*(f"M{x} 0v{rows}" for x in range(1, width)), *(f"M0 {y}h{width}" for y in range(1, rows))])
    parts = [
        f'<rect width="{width}" height="{rows}" fill="rgb{CELL}"/><path d="{lines}" stroke="#fff" stroke-width=".08"/>',
        *(f'<text x="{x + 0.5}" y="{rows + 0.7}">{x}</text>' for x in range(width)),
        *(f'<text x="-.5" y="{rows - y - 0.3:g}">{y}</text>' for y in range(rows)),
    ]
    for block in blocks:
        x, y, vertical = block
        corner = f'x="{x + 0.06:g}" y="{rows - y - 0.94 - vertical:g}"'
        size = f'width="{1.88 - vertical:g}" height="{0.88 + vertical:g}"'
        paint = f'fill="rgb{block_colour(block)}" opacity="{0.35 if block in faint else 1}"'
        parts.append(f'<rect {corner} {size} rx=".12" {paint}/>')
        wrong = [(x, y) for x, y in block.cells if goal is not None and not goal >> board.cell(x, y) & 1]
        crosses = (f"M{x + 0.3:g} {rows - y - 0.7:g}l.4 .4m0-.4l-.4 .4" for x, y in wrong)
        parts += [f'<path d="{cross}" stroke="rgb{INK}" stroke-width=".1"/>' for cross in crosses]
    frame = f'viewBox="-1 0 {width + 1} {rows + 1}" width="{18 * (width + 1)}" role="img" aria-label="{label}"'
    return f'<svg {frame} font-size=".55" text-anchor="middle" fill="#566070">{"".join(parts)}</svg>'
