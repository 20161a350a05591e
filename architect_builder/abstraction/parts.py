"""Which hidden parts some shapes were joined from: a posterior, from their cells alone.

The model is that of `stream`: about four parts of 2 or 3 blocks, and 2 or 3 of them to a shape.
"""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from architect_builder.abstraction.regions import outline_of
from architect_builder.game import Block, Board, Entry, cells_of
from architect_builder.game.board import lowest_of
from architect_builder.game.generated import PART_BOX
from architect_builder.game.placements import placements
from architect_builder.game.stream import PARTS

MOST_CELLS = 3 * 6  # in a join
KEPT, NEGLIGIBLE = 150, 1e-5  # sets of parts
THIRD_PART = 0.03  # how much less likely one join of three parts is than one of two
SURPLUS = 0.01  # how much less likely each part past the fourth is


def _grown(entries: dict[Entry, float]) -> dict[Entry, float]:
    """The chances after one more block, put anywhere that it touches."""
    grown: dict[Entry, float] = {}
    for entry, chance in entries.items():
        rim = {(x + dx, y + dy) for x, y in entry.cells for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1))}
        blocks = {
            Block(x - back * (not up), y - back * up, up) for x, y in rim for up in (False, True) for back in (0, 1)
        }
        free = sorted(block for block in blocks if entry.cells.isdisjoint(block.cells))
        for joined in (Entry([*entry.blocks, block]) for block in free):
            if all(
                max(along) - min(along) < side
                for along, side in zip(zip(*joined.cells, strict=True), PART_BOX, strict=True)
            ):
                grown[joined] = grown.get(joined, 0) + chance / len(free)
    total = sum(grown.values())
    return {entry: chance / total for entry, chance in grown.items()}


@lru_cache(maxsize=8)
def _prior(board: Board) -> tuple[list[int], list[float]]:
    """Every possible part, and its chance."""
    two = _grown({Entry([Block(0, 0, up)]): 0.5 for up in (False, True)})
    parts = {placements(board, entry.blocks).drawn: chance / 2 for entry, chance in (two | _grown(two)).items()}
    parts.pop(0, None)
    return list(parts), list(parts.values())


@lru_cache(maxsize=1024)
def _readings(board: Board, shape: int) -> dict[int, float]:
    """Each set of parts, with a bit for each, that `shape` could be joined from, and how likely the join is."""
    anchored: dict[int, list[tuple[int, int]]] = {}
    for number, outline in enumerate(outline_of(board, part) for part in _prior(board)[0]):
        for cell in cells_of(outline.within(shape, 0)):
            anchored.setdefault(cell, []).append((outline.bits << cell, 1 << number))

    def cuts(left: int, used: int, count: int) -> Iterator[tuple[int, int]]:
        if not left:
            yield used, count
        elif left.bit_count() <= 6 * (3 - count):
            for stamp, part in anchored.get(lowest_of(left), ()):
                if stamp & left == stamp:
                    yield from cuts(left ^ stamp, used | part, count + 1)

    found: dict[int, float] = {}
    for used, count in cuts(shape, 0, 0):
        if count > 1:
            found[used] = found.get(used, 0) + THIRD_PART ** (count - 2)
    return found


class Parts:
    """The likeliest sets of parts, given the distinct shapes that it has been shown."""

    def __init__(self, board: Board) -> None:
        self.board, self._sets = board, {0: 1.0}

    def show(self, shape: int) -> bool:
        """Returns whether it could be such a join at all. If not, it is ignored."""
        if shape.bit_count() > MOST_CELLS or not (readings := _readings(self.board, shape)):
            return False
        prior, sets = _prior(self.board)[1], Counter[int]()
        for known, chance in self._sets.items():
            room = PARTS - known.bit_count()
            for used, likelihood in readings.items():
                for number, part in enumerate(cells_of(used & ~known)):
                    likelihood *= prior[part] * max(room - number, SURPLUS)
                sets[known | used] += chance * likelihood  # type: ignore[assignment]
        best = sets.most_common(KEPT)
        total = sum(chance for _, chance in best)
        self._sets = {parts: chance / total for parts, chance in best if chance > NEGLIGIBLE * total}
        return True

    def chances(self) -> dict[int, float]:
        """For each part, the chance that it is one of them."""
        parts, chances = _prior(self.board)[0], dict[int, float]()
        for known, chance in self._sets.items():
            for number in cells_of(known):
                chances[parts[number]] = chances.get(parts[number], 0) + chance
        return chances
