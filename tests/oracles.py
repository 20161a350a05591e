"""Slow, plain versions of the rules and the solvers, on sets of (x, y), and strategies to feed them."""

import itertools
from functools import cache

from hypothesis import strategies as st

from architect_builder.game import Block, Board, Entry, Library, Shape, Task


def cells(blocks):
    return frozenset(c for x, y, vertical in blocks for c in ((x, y), (x + (not vertical), y + vertical)))


def pattern(blocks):
    y0, x0 = min((y, x) for x, y in cells(blocks))
    return frozenset((x - x0, y - y0) for x, y in cells(blocks))


def to_bits(board, grid):
    return sum(1 << y * board.width + x for x, y in grid)


def lay(board, library, grid, action):
    """The grid after an action, or None if it is illegal."""
    slot, cell = divmod(action, board.width * board.height)
    if slot >= len(library):
        return None
    for dx, dy, vertical in library[slot].blocks:
        x, y = cell % board.width + dx, cell // board.width + dy
        new = cells([(x, y, vertical)])
        if new & grid or not all(0 <= a < board.width and 0 <= b < board.height for a, b in new):
            return None
        if board.support and y > 0 and not any((a, y - 1) in grid for a, b in new if b == y):
            return None
        grid = grid | new
    return grid


def shortest_length(board, library, goal):
    level = {frozenset()}
    for length in itertools.count():
        if goal in level or not level:
            return length if level else None
        laid = (lay(board, library, grid, action) for grid in level for action in range(len(library) * board.cells))
        level = {grid for grid in laid if grid is not None and grid <= goal}


def parse_length(blocks, patterns):
    """The fewest instructions, where a run of blocks is one instruction if its pattern is known."""

    @cache
    def best(i):
        ends = [j for j in range(i + 1, len(blocks) + 1) if j == i + 1 or pattern(blocks[i:j]) in patterns]
        return min((1 + best(j) for j in ends), default=0)

    return best(0)


def cover_length(blocks, patterns):
    """The same for any subset of blocks."""
    if not blocks:
        return 0
    subsets = ((blocks[0], *rest) for n in range(len(blocks)) for rest in itertools.combinations(blocks[1:], n))
    usable = (s for s in subsets if len(s) == 1 or pattern(s) in patterns)
    return min(1 + cover_length([block for block in blocks if block not in s], patterns) for s in usable)


def run_patterns(sequences):
    return {pattern(s[i:j]) for s in sequences for i in range(len(s)) for j in range(i + 2, len(s) + 1)}


@st.composite
def block_lists(draw, most=5, side=4):
    wanted = draw(
        st.lists(
            st.builds(Block, st.integers(0, side - 2), st.integers(0, side - 2), st.booleans()),
            min_size=1,
            max_size=2 * most,
        )
    )
    blocks = []
    for block in wanted:
        if not cells([block]) & cells(blocks):
            blocks.append(block)
    return tuple(blocks[:most])


@st.composite
def libraries(draw, capacity=6):
    entries = dict.fromkeys([*Library(), *map(Entry, draw(st.lists(block_lists(3), max_size=capacity - 2)))])
    return Library(tuple(entries), capacity)


@st.composite
def tasks(draw, most=4):
    shapes = [
        Shape(f"s{i}", blocks) for i, blocks in enumerate(draw(st.lists(block_lists(most), min_size=2, max_size=4)))
    ]
    return Task("drawn", Board(), tuple(shapes))


boards = st.builds(Board, st.integers(2, 9), st.integers(2, 9), st.booleans())
