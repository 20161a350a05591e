"""Grids as RGB arrays of shape (height, width, 3)."""

import math
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from architect_builder.game import Block, Board, DialogueView, Entry, Moves, Scene, SeriesView, View, cells_of
from architect_builder.game.dialogue_view import blocks_of

Colour = tuple[int, int, int]
Image = NDArray[np.uint8]

# The hues are from Okabe and Ito's palette, which stays distinct under the common colour blindnesses.
BLUE, ORANGE, GREEN, PINK = (0, 114, 178), (230, 159, 0), (0, 158, 115), (204, 121, 167)
SKY, RED, YELLOW = (86, 180, 233), (213, 94, 0), (240, 228, 66)
PAPER, CELL, FAINT, GREY, INK = (255, 255, 255), (240, 242, 245), (205, 211, 220), (112, 122, 138), (28, 32, 40)
HUES = (BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW)
SLOT_WIDTH = 92  # pixels


def word_colour(word: int) -> Colour:
    return HUES[word % len(HUES)]


@lru_cache(maxsize=64)
def _swatch(colour: Colour, scale: int) -> Image:
    """A square of one colour. Copying from it is several times faster than broadcasting three bytes."""
    return np.full((2 * scale, 2 * scale, 3), colour, np.uint8)


@lru_cache(maxsize=16)
def _background(width: int, height: int, scale: int, colour: Colour) -> Image:
    tile, gap = _swatch(PAPER, scale)[:scale, :scale].copy(), _gap(scale)
    tile[gap:, gap:] = colour
    return np.pad(np.tile(tile, (height, width, 1)), ((0, gap), (0, gap), (0, 0)), constant_values=255)


def _gap(scale: int) -> int:
    return max(1, scale // 12)


def paint(
    board: Board,
    pieces: Iterable[tuple[int, Colour]],
    scale: int = 24,
    *,
    crosses: int = 0,
    pointer: int | None = None,
    empty: Colour = CELL,
) -> Image:
    """Draw each (bitboard, colour) as one joined piece, later ones on top, at `scale` pixels a cell.

    The cells of the bitboard `crosses` get a cross, and the cell `pointer` a target.
    """
    width, height, gap = board.width, board.height, _gap(scale)
    image = _background(width, height, scale, empty).copy()
    side = scale - gap

    def corner(cell: int) -> tuple[int, int]:
        return (height - 1 - cell // width) * scale + gap, cell % width * scale + gap

    for bits, colour in pieces:
        swatch = _swatch(colour, scale)
        for cell in cells_of(bits):
            top, left = corner(cell)
            right = (cell + 1) % width and bits >> cell + 1 & 1
            below = cell >= width and bits >> cell - width & 1
            wide = scale if right else side
            image[top : top + side, left : left + wide] = swatch[:side, :wide]
            if below:
                wide = scale if right and bits >> cell - width + 1 & 1 else side
                image[top + side : top + scale, left : left + wide] = swatch[:gap, :wide]
    for cell in cells_of(crosses):
        top, left = corner(cell)
        image[top : top + side, left : left + side][_marks(side)[0]] = PAPER
    if pointer is not None:
        top, left = corner(pointer)
        for mark, colour in zip(_marks(side)[1:], (PAPER, INK), strict=True):
            image[top : top + side, left : left + side][mark] = colour
    return image


@lru_cache(maxsize=16)
def _marks(side: int) -> tuple[NDArray[np.bool_], ...]:
    """A cross, a disc, and a target to go on the disc."""
    y, x = np.abs(np.mgrid[:side, :side] + 0.5 - side / 2) / side
    radius = np.hypot(x, y)
    return (abs(x - y) < 0.07) & (radius < 0.33), radius < 0.4, (radius < 0.12) | ((radius > 0.23) & (radius < 0.34))


def draw_scene(board: Board, scene: Scene, scale: int = 24, colour: Colour = GREY) -> Image:
    """Its blocks or, of a silhouette, its cells."""
    return paint(board, [(board.bits([block]), colour) for block in scene.blocks] or [(scene.goal, colour)], scale)


def draw_entry(entry: Entry, scale: int = 12, colour: Colour = BLUE) -> Image:
    """An entry's blocks, cropped to fit."""
    xs, ys = zip(*entry.cells, strict=True)
    board = Board(max(xs) - min(xs) + 1, max(ys) + 1)
    return paint(board, [(board.bits([block]), colour) for block in entry.at(-min(xs), 0)], scale, empty=PAPER)


def side_by_side(left: Image, right: Image, gap: int) -> Image:
    return np.concatenate([left, np.full((len(left), gap, 3), 255, np.uint8), right], axis=1)


def draw_slots(moves: Moves, width: int) -> Image:
    """Every slot of a library, in rows that are `width` pixels wide. Each entry has the colour of its word."""
    board, rows = moves.board, -(-moves.capacity // max(width // SLOT_WIDTH, math.isqrt(moves.capacity)))
    across = max(-(-moves.capacity // rows), min(4, width // SLOT_WIDTH))
    wide = width // across
    scale = max(2, (wide - 4) // board.width)
    high = scale * board.height + _gap(scale) + 6
    sheet = np.full(
        (-(-moves.capacity // across) * high, max(width, across * (scale * board.width + 2)), 3), 255, np.uint8
    )
    for slot in range(moves.capacity):
        drawn = moves.placements[slot].drawn if slot < moves.size else 0
        image = paint(board, [(drawn, word_colour(slot))], scale)
        top, left = slot // across * high + 6, slot % across * (sheet.shape[1] // across)
        sheet[top : top + len(image), left : left + image.shape[1]] = image
    return sheet


def stacked(top: Image, bottom: Image) -> Image:
    width = max(top.shape[1], bottom.shape[1])
    return np.concatenate(
        [np.pad(a, ((0, 0), (0, width - a.shape[1]), (0, 0)), constant_values=255) for a in (top, bottom)]
    )


def draw_view(view: View, scale: int = 24) -> Image:
    """The goal beside the built grid. The builder's goal panel is blank; the architect sees wrong cells crossed.

    In a series, the library is below them, and the placements that can be named are set off from each other.
    """
    board, series = view.moves.board, isinstance(view, SeriesView)
    wrong = 0 if view.scene is None else view.built & ~view.scene.goal
    recent = view.stamps if isinstance(view, SeriesView) else []
    nameable = ((bits, SKY if view.built else FAINT) for bits in recent)
    pieces = [(view.built & ~sum(recent) & ~wrong, BLUE), *nameable, (wrong, RED)]
    built = paint(board, pieces, scale, crosses=wrong, pointer=view.pointer)
    grids = side_by_side(
        paint(board, [], scale) if view.scene is None else draw_scene(board, view.scene, scale), built, scale
    )
    return stacked(grids, draw_slots(view.moves, grids.shape[1])) if series else grids


def block_colour(block: Block) -> Colour:
    return ORANGE if block.vertical else BLUE


def draw_blocks(board: Board, blocks: Iterable[Block], scale: int = 24, crosses: int = 0) -> Image:
    """Each block in the colour of its direction."""
    return paint(board, [(board.bits([block]), block_colour(block)) for block in blocks], scale, crosses=crosses)


def draw_dialogue(view: DialogueView, scale: int = 24) -> Image:
    """As `draw_view`, for a seat of a dialogue."""
    board, goal, wrong = (
        view.moves.board,
        view.scene.blocks if view.scene else (),
        view.scene and view.built & ~view.scene.goal,
    )
    built = draw_blocks(board, blocks_of(view.turns), scale, wrong or 0)
    return side_by_side(draw_blocks(board, goal, scale), built, scale)
