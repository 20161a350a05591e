"""Short programs for many large goals at once, by a beam search over exact covers.

The lowest missing cell must be the anchor of whatever covers it, so each step has at most one move for each entry, and
the order of laying is worked out afterwards. Grids are ranked by the corners of what is missing, and then by its size:
an entry that suits a goal takes corners away, and one that leaves slivers makes more.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from architect_builder.abstraction.programs import Instruction, Program
from architect_builder.game import HORIZONTAL, VERTICAL, Block, Board, Entry, Library
from architect_builder.game.board import lowest_of_each, to_words
from architect_builder.game.placements import laying_order, placements
from architect_builder.game.tiling import tiling_of

Array = NDArray[Any]
WIDTH = 64  # grids kept for each goal, in the search for a program to play
ATTEMPTS = 4
CORNER = 4  # a corner counts as so many cells
GOALS_AT_ONCE = 64
FITS, FOLLOWS_TILING = 1, 2
_MIX = np.random.default_rng(0).integers(2**64, size=32, dtype=np.uint64) | np.uint64(1)


def corners(board: Board, bits: int) -> int:
    """A bit for each corner of the outline of `bits`. Laying or lifting cells changes it by their own corners."""
    edges = bits ^ bits << 1
    return edges ^ edges << board.width


def _words(board: Board, grids: Sequence[int]) -> tuple[Array, Array]:
    """Grids and their corners, as arrays of shape (64-bit words, grids)."""
    return board.words(grids), to_words(
        [corners(board, grid) for grid in grids], board.cells + board.width + 1
    ).T.copy()


@lru_cache(maxsize=256)
def _stamps(board: Board, blocks: tuple[Block, ...]) -> tuple[Array, Array]:
    return _words(board, placements(board, blocks).stamps)


class Piece:
    """An entry, and where it could go in each of some goals.

    Attributes:
        fits: For each goal and anchor: 0, FITS, or FOLLOWS_TILING if it also splits no block of the goal's tiling.
        useful: The goals in which it fits at all.
    """

    def __init__(self, goals: Goals, entry: Entry) -> None:
        board = goals.board
        self.entry, self.size, self.place = entry, 2 * len(entry), placements(board, entry.blocks)
        self.anchors = [self.place.within(missing, missing | goals.built) for missing in goals.missing]
        self.fits = np.unpackbits(to_words(self.anchors, board.cells).view(np.uint8), 1, board.cells, "little")
        at = np.flatnonzero(self.fits)
        leaves_tiling, follows = goals.charges.take(at[:, None] + np.array(self.place.offsets, int), 1).sum(2) == 0
        self.fits.put(at, leaves_tiling * (FITS + follows))
        self.useful: Array = np.asarray(self.fits.any(1))
        self.stamps, self.corners = _stamps(board, entry.blocks)

    def at(self, cell: int) -> int:
        return self.place.bits << cell


Cover = tuple[tuple[Piece, int], ...]
"""A program: pieces with their anchors, in an order that can be laid."""


class Goals:
    """Bitboards to cover, each on a grid where the cells `built` stand already.

    Attributes:
        blocks: The pieces of the two single blocks.
        plain: For each goal, a cover in single blocks; None if it has no program at all.
        grids, corners, sizes: The missing cells, their corners and their number, with the goals along the last axis.
    """

    def __init__(self, board: Board, missing: Sequence[int], built: int = 0) -> None:
        self.board, self.missing, self.built = board, missing, built
        tilings = [tiling_of(board, cells, cells | built) for cells in missing]
        self.charges = np.concatenate([tiling.charges for tiling in tilings], 1)
        self.blocks = Piece(self, HORIZONTAL), Piece(self, VERTICAL)
        self.plain = [None if tiling.blocks is None else self._single(tiling.blocks) for tiling in tilings]
        self.grids, self.corners = _words(board, missing)
        self.sizes = np.array([cells.bit_count() for cells in missing])

    def _single(self, blocks: Iterable[Block]) -> Cover:
        return tuple((self.blocks[block.vertical], self.board.cell(block.x, block.y)) for block in blocks)

    def spelt(self, piece: Piece, cell: int) -> Cover:
        """One placement in single blocks."""
        return self._single(piece.entry.at(*self.board.xy(cell)))

    def ordered(self, steps: list[tuple[Piece, int]]) -> tuple[Cover, Piece | None]:
        """An exact cover in laying order. Where pieces hold each other up, the lowest is spelt out, and returned."""
        blamed = None
        while True:
            laid, stuck = laying_order([(piece.place, cell, piece) for piece, cell in steps], self.built)
            if not stuck:
                return tuple((piece, cell) for _, cell, piece in laid), blamed
            lowest = min(((piece, cell) for _, cell, piece in stuck if piece.size > 2), key=lambda step: step[1])
            steps, blamed = [*(step for step in steps if step != lowest), *self.spelt(*lowest)], blamed or lowest[0]

    def shorten(
        self, pieces: Sequence[Piece], covers: dict[int, Cover], width: int, attempts: int = 1
    ) -> dict[int, Cover]:
        """`covers`, by the number of their goal, with any shorter ones that are found with `pieces` in their place.

        A short cover that cannot be laid crowds out those that can, so each further attempt does without its culprit.
        """
        numbers = np.array(list(covers), int)
        if not (pieces := [piece for piece in pieces if piece.useful[numbers].any()]):
            return covers
        beam, rows = _Beam(self, pieces, numbers, list(covers.values())), list(range(len(covers)))
        for _ in range(attempts):
            blamed = beam.search(np.array(rows, int), width)
            rows = sorted(row for row, (_, length) in blamed.items() if length < len(beam.best[row]))
            if not rows:
                break
            for row in rows:
                beam.fits[row, :, pieces.index(blamed[row][0])] = 0
        return dict(zip(covers, beam.best, strict=True))


class _Beam:
    """Searches for covers of the goals with these `numbers` that are shorter than `best`, and puts them there."""

    def __init__(self, goals: Goals, pieces: Sequence[Piece], numbers: Array, best: list[Cover]) -> None:
        self.goals, self.pieces, self.numbers, self.best = goals, pieces, numbers, best
        self.fits = np.stack([piece.fits[numbers] for piece in pieces], 2)
        self.stamps = np.concatenate([piece.stamps for piece in pieces], 1)
        self.corners = np.concatenate([piece.corners for piece in pieces], 1)
        self.sizes = np.array([piece.size for piece in pieces])
        self.largest = np.max([piece.useful[numbers] * piece.size for piece in pieces], 0)

    def search(self, goal: Array, width: int) -> dict[int, tuple[Piece, int]]:
        """For each row of `goal` whose first cover could not be laid: the culprit, and that cover's length."""
        goals, pieces, board = self.goals, self.pieces, self.goals.board
        lengths, blamed = np.array([len(cover) for cover in self.best]), dict[int, tuple[Piece, int]]()
        # For each grid in the beam: its goal, what is missing, and whether it has kept to the goal's tiling.
        goal = goal[lengths[goal] > 0]
        numbers = self.numbers[goal]
        missing, outline, left = goals.grids[:, numbers], goals.corners[:, numbers], goals.sizes[numbers]
        safe, trail = np.ones(len(goal), bool), list[tuple[Array, Array]]()
        while len(goal):
            anchor = lowest_of_each(missing.T)
            options = self.fits[goal, anchor]
            parent, slot = np.divmod(np.flatnonzero(options), len(pieces))
            hopeful = left[parent] - self.sizes[slot] <= (self.largest * (lengths - len(trail) - 2))[goal[parent]]
            parent, slot = parent[hopeful], slot[hopeful]
            action = board.codec.encode(slot, anchor[parent])
            free = np.bitwise_or.reduce(self.stamps.take(action, 1) & (~missing).take(parent, 1)) == 0
            parent, slot, action = parent[free], slot[free], action[free]
            goal, left = goal[parent], left[parent] - self.sizes[slot]
            safe = safe[parent] & (options[parent, slot] == FOLLOWS_TILING)
            for end in np.flatnonzero(left == 0).tolist():
                if lengths[row := int(goal[end])] > len(trail) + 1:
                    steps = map(board.codec.decode, _path([*trail, (parent, action)], end))
                    cover, culprit = goals.ordered([(pieces[used], cell) for used, cell in steps])
                    if culprit:
                        blamed.setdefault(row, (culprit, len(trail) + 1))
                    if len(cover) < lengths[row]:
                        self.best[row], lengths[row] = cover, len(cover)
            outline = outline.take(parent, 1) ^ self.corners.take(action, 1)
            kept = _most_promising(goal, outline, left, safe, width)
            kept = kept[(left[kept] > 0) & (lengths[goal[kept]] > len(trail) + 2)]
            parent, action, goal, left, safe = (array[kept] for array in (parent, action, goal, left, safe))
            missing, outline = missing.take(parent, 1) ^ self.stamps.take(action, 1), outline.take(kept, 1)
            trail.append((parent, action))
        return blamed


def _path(trail: list[tuple[Array, Array]], row: int) -> list[int]:
    actions = []
    for parents, taken in reversed(trail):
        actions.append(int(taken[row]))
        row = parents[row]
    return actions[::-1]


def _firsts(values: Array) -> Array:
    """Which items of a sorted array differ from the one before."""
    first = np.ones(len(values), bool)
    first[1:] = values[1:] != values[:-1]
    return first


def _most_promising(goal: Array, outline: Array, left: Array, safe: Array, width: int) -> Array:
    """The `width` best distinct grids of each goal, and its best safe one, which single blocks can always finish."""
    score = CORNER * np.bitwise_count(outline).sum(0, dtype=np.int64) + left
    digest = _MIX[: len(outline)] @ (outline ^ outline >> 29) >> 33
    keys = goal << 48 | score << 32 | digest.view(np.int64) << 1 | ~safe
    order = keys.argsort(kind="stable")  # so that every processor keeps the same ones
    order = order[_firsts(keys[order] >> 1)]
    goal = goal[order]
    kept, safes = np.arange(len(goal)) - np.searchsorted(goal, goal) < width, np.flatnonzero(safe[order])
    kept[safes[_firsts(goal[safes])]] = True
    return order[kept]


def short_programs(
    board: Board,
    library: Library,
    goals: Sequence[int],
    built: int = 0,
    *,
    slots: Iterable[int] | None = None,
    width: int = WIDTH,
) -> list[Program | None]:
    """For each bitboard of `goals`, a short program from the grid `built`, or None if it has no program at all.

    A goal's program does not depend on the other goals. With `slots`, it uses only those and the single blocks.
    """
    programs: list[Program | None] = []
    usable = range(2, len(library)) if slots is None else [slot for slot in slots if slot > 1]
    for start in range(0, len(goals), GOALS_AT_ONCE):
        some = Goals(board, [goal & ~built for goal in goals[start : start + GOALS_AT_ONCE]], built)
        slot_of = {some.blocks[0]: 0, some.blocks[1]: 1, **{Piece(some, library[slot]): slot for slot in usable}}
        plain = {number: cover for number, cover in enumerate(some.plain) if cover is not None}
        covers = some.shorten(list(slot_of), plain, width, ATTEMPTS)
        programs += [
            tuple(Instruction(slot_of[piece], cell) for piece, cell in covers[number]) if number in covers else None
            for number in range(len(some.missing))
        ]
    return programs
