"""Parts of goals that might be worth a name."""

import itertools
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from architect_builder.abstraction.corpus import Blocks
from architect_builder.abstraction.covers import Cover, Piece, corners
from architect_builder.abstraction.programs import normal
from architect_builder.game import Board, cells_of
from architect_builder.game.board import lowest_of

MOST_COUNTED = 600_000  # distinct patterns; goals after that many go unread
SIZE_POWER = 0.6  # a larger part saves more, but not in proportion, since the rest of a library is large too


class Cutting(NamedTuple):
    """The bitboard `cells`, which lies in the goal with this number."""

    cells: int
    goal: int


def _below(board: Board, y: int) -> int:
    return (1 << board.cell(0, y)) - 1


def crops(board: Board, goal: int) -> set[int]:
    """What each rectangle shows of `goal`, where that has as many dark cells as light."""
    strips = {goal & (right ^ left) for left, right in itertools.combinations(board.left_of, 2)}
    found = set[int]()
    for strip in {normal(strip): strip for strip in strips if strip}.values():
        bases: dict[int, list[int]] = {}  # by their excess of dark cells
        for base in {strip & _below(board, y) for y in range(board.height + 1)}:
            bases.setdefault(board.excess(base), []).append(base)
        found.update(a ^ b for alike in bases.values() for a, b in itertools.combinations(alike, 2))
    return found


def block_runs(board: Board, blocks: Blocks) -> set[int]:
    """Each run of a program's blocks."""
    before = itertools.accumulate((board.bits([block]) for block in blocks), initial=0)
    return {a ^ b for a, b in itertools.combinations(before, 2)}


def commonest(parts: Iterable[Iterable[int]], weights: Sequence[int], most: int) -> list[Cutting]:
    """Of each goal's `parts`, those that are largest and in most goals."""
    counts, first = Counter[int](), dict[int, Cutting]()
    for goal, found in enumerate(parts):
        for pattern, cells in {normal(cells): cells for cells in found}.items():
            counts[pattern] += weights[goal]
            if pattern not in first:
                first[pattern] = Cutting(cells, goal)
        if len(first) > MOST_COUNTED:
            break
    worth = {pattern: (count - 0.9) * (pattern.bit_count() // 2 - 1) ** SIZE_POWER for pattern, count in counts.items()}
    return [first[pattern] for pattern, value in Counter(worth).most_common(most) if value]


def _groups(board: Board, parts: list[int]) -> Iterator[tuple[int, ...]]:
    """Every subset of a short program's parts. Of a longer one's: small subsets, and runs upwards and rightwards."""
    count = len(parts)
    for size in range(2, 1 + (count if count <= 6 else 3 if count <= 16 else 2 if count <= 48 else 1)):
        yield from itertools.combinations(parts, size)
    if count > 6:
        for order in (parts, sorted(parts, key=lambda part: lowest_of(part) % board.width)):
            for start in range(count):
                for end in range(start + (4 if count <= 16 else 2), min(count, start + 16) + 1):
                    yield tuple(order[start:end])


def unions(board: Board, cover: Cover) -> dict[int, tuple[int, int]]:
    """By pattern: the instructions that `cover` would save with a union of its pieces as one entry, and that union."""
    found: dict[int, tuple[int, int]] = {}
    taken: dict[int, int] = {}
    for group in _groups(board, [piece.at(cell) for piece, cell in cover]):
        if not (cells := sum(group)) & (before := taken.get(pattern := normal(cells), 0)):
            found[pattern] = (found[pattern][0] if before else 0) + len(group) - 1, cells
            taken[pattern] = before | cells
    return found


def recut(board: Board, cover: Cover, goal: int, pieces: Sequence[Piece], rng: random.Random) -> int:
    """A part with a new boundary: one or two neighbours of `cover`, less another piece or cut along a line."""
    parts = [piece.at(cell) for piece, cell in cover]
    cells = rng.choice(parts)
    around = cells << 1 | cells >> 1 | cells << board.width | cells >> board.width
    if (neighbours := [part for part in parts if part != cells and part & around]) and rng.random() < 0.6:
        cells |= rng.choice(neighbours)
    if rng.random() < 1 / 3:
        inside = [p.at(cell) for p in pieces for cell in cells_of(p.anchors[goal] & cells) if not p.at(cell) & ~cells]
        snug = [(corners(board, part) & corners(board, cells)).bit_count() ** 2 + 0.01 for part in inside]
        return cells ^ rng.choices(inside, snug)[0]
    cells = sum(parts) if rng.random() < 0.3 else cells
    x, y = board.xy(rng.choice(list(cells_of(cells))))
    side = rng.choice([board.left_of[x], _below(board, y)])
    return cells & rng.choice([side, ~side])
