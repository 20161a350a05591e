"""The best online architect of the series game: it names what it expects to pay in the scenes to come."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from architect_builder.abstraction.cuttings import SIZE_POWER, crops
from architect_builder.abstraction.parts import MOST_CELLS, Parts
from architect_builder.abstraction.regions import Region
from architect_builder.agents.series import Seen, SeriesArchitect
from architect_builder.game import Scene
from architect_builder.game.naming import LONGEST
from architect_builder.game.stream import CAPACITY, NOVELTY, PARTS

PRIOR_SHAPES = 12  # the usual novelty counts as so many shapes seen
PARTS_A_SHAPE = 2.45
HORIZON = 8  # shapes that it counts on keeping an entry for, and two more for each slot past the usual
DOUBT = 2  # a part counts by its chance to this power, since waiting for more shapes costs little
CROPS = 30  # candidates from shapes that are no join of a few small parts
MOST_REMEMBERED = 100  # shapes


class Forecast(NamedTuple):
    """What the rest of a series is expected to need.

    Attributes:
        expected: Sets of cells, and how often each will have to be laid.
        samples: Shapes that the new ones to come will merely resemble.
        each: How many new shapes each of those stands for.
        candidates: The entries to consider.
    """

    expected: dict[Region, float]
    samples: list[Region]
    each: float
    candidates: list[int]

    def worth(self, entry: int, others: tuple[int, ...]) -> float:
        """The instructions that `entry` would save beside `others`. The sample that suits it best is left out."""
        both = (*others, entry)

        def saving(region: Region) -> int:
            return region.length(others) - region.length(both) if region.stamps(entry) else 0

        alike = [saving(region) for region in self.samples]
        expected = sum([times * saving(region) for region, times in self.expected.items()])
        return expected + self.each * (sum(alike) - max(alike, default=0))


class Planner(SeriesArchitect):
    """Names an entry when its worth under a `forecast`, less that of the entry it would replace, covers what it costs.

    To name some cells of the goal it lays them next, after any part of them that is worth a name too.
    """

    margin = 0.0
    """How much a naming must gain besides."""

    def reset(self, scene: Scene | None) -> None:
        super().reset(scene)
        self._aims: list[int] = []  # cells that are being laid together, each within the one before
        self._swaps: dict[tuple[int, tuple[int, ...]], tuple[float, int]] = {}
        self.forecast = Forecast({}, [], 0, [])

    def begin_scene(self, shapes: list[int], scenes: int) -> None:
        self._aims, self._swaps, self.forecast = [], {}, self.foresee(shapes, scenes)

    def foresee(self, shapes: list[int], scenes: int) -> Forecast:
        """For the scenes after this one, which has these `shapes`."""
        raise NotImplementedError

    def _swap(self, seen: Seen, entry: int) -> tuple[float, int]:
        """What the later scenes gain by naming `entry`, and the best slot for it."""
        entries, worth = seen.entries, self.forecast.worth
        if (entry, entries) not in self._swaps:
            gain, slot = worth(entry, entries), self.free_slot(seen)
            if slot is None:
                rests = ((*entries[:at], *entries[at + 1 :], entry) for at in range(len(entries)))
                loss, slot = min(zip(map(worth, entries, rests, strict=True), range(2, 2 + len(entries)), strict=True))
                gain -= loss
            self._swaps[entry, entries] = gain, slot
        return self._swaps[entry, entries]

    def _gain(self, seen: Seen, entry: int, cells: int = 0, within: Region | None = None) -> tuple[float, int]:
        """What naming `entry` gains in all, and its slot. Its `cells`, which lie `within` a shape, are laid first."""
        later, slot = self._swap(seen, entry)
        renamed = (*seen.entries[: slot - 2], entry, *seen.entries[slot - 1 :])
        now = sum([region.length(seen.entries) - region.part(~cells).length(renamed) for region in seen.missing])
        now -= within.part(cells).length(seen.entries) if within else 0
        return later + now - 1 - self.margin, slot

    def _aims_within(self, seen: Seen, shape: Region, outer: int) -> Iterator[tuple[float, int]]:
        region = shape.part(outer)
        for entry in self.forecast.candidates:
            for cells in () if entry in seen.entries else region.stamps(entry):
                held_up = not (self.board.support and cells >> self.board.width & shape.cells & ~cells)
                can_finish = all(outside.part(~cells).cover(()) is not None for outside in (shape, region))
                if cells != outer and held_up and can_finish and shape.part(cells).length(seen.entries) <= LONGEST + 1:
                    yield self._gain(seen, entry, cells, shape)[0], cells

    def choose(self, seen: Seen) -> int | None:
        if self.layout.capacity == 2:
            return super().choose(seen)
        known = {entry: last for entry, last in self.nameable(seen).items() if entry in self.forecast.candidates}
        gain, slot, last = max([(*self._gain(seen, entry), last) for entry, last in known.items()], default=(0, 0, 0))
        if gain > 0:
            return self.name(slot, last)
        while self._aims and not self._aims[-1] & ~seen.built:
            self._aims.pop()
        while True:
            outer = self._aims[-1] if self._aims else -1
            shapes = [shape for shape in seen.missing if shape.cells & outer]
            gain, cells = max(
                (aim for shape in shapes for aim in self._aims_within(seen, shape, outer)), default=(0, 0)
            )
            if gain <= 0:
                break
            self._aims.append(cells)
        action = self.lay(seen, shapes[0].part(outer))
        return self.lay(seen, shapes[0]) if action is None else action


class Namer(Planner):
    """Expects shapes to come again as often as they have, and new ones to be joined from the same few parts.

    It infers those parts from the shapes' cells. Shapes that are no such join are searched for common crops.
    """

    def reset(self, scene: Scene | None) -> None:
        super().reset(scene)
        self._seen, self._crops, self._unread = Counter[int](), Counter[int](), list[int]()
        self._parts: Parts | None = None

    def foresee(self, shapes: list[int], scenes: int) -> Forecast:
        board, seen = self.board, self._seen
        self._parts = self._parts or Parts(board)
        cut = [{board.drawn(cells) for cells in self._cuts(shape)} for shape in shapes]
        for shape, pieces in zip(shapes, cut, strict=True):
            if shape not in seen and not self._parts.show(shape):
                self._unread.append(shape)
                self._crops.update(pieces)
            seen[shape] += 1
        draws = seen.total()
        ahead = min(HORIZON + 2 * max(0, self.layout.capacity - CAPACITY), (scenes - 1) * len(shapes))
        novelty = (len(seen) - 1 + PRIOR_SHAPES * NOVELTY) / (draws - 1 + PRIOR_SHAPES)
        again = (1 + ahead / draws) ** (1 - novelty) - 1  # repeats to come, for each draw so far
        new, unread = ahead - again * draws, len(self._unread) / len(seen)
        expected = {shape: again * times for shape, times in seen.most_common(MOST_REMEMBERED)}
        for part, chance in self._parts.chances().items():
            if chance > 0.05:
                expected[part] = expected.get(part, 0) + chance**DOUBT * new * (1 - unread) * PARTS_A_SHAPE / PARTS
        samples = [self.regions[shape] for shape in self._unread[-MOST_REMEMBERED:]]
        promise = {
            piece: (self._crops[piece] - 1) * piece.bit_count() ** SIZE_POWER for pieces in cut for piece in pieces
        }
        common = [piece for piece, value in Counter(promise).most_common(CROPS) if value > 0]
        before = self.forecast.candidates[-CROPS:] if common else []
        return Forecast(
            {self.regions[cells]: times for cells, times in expected.items()},
            samples,
            new * unread / max(1, len(samples)),
            list(dict.fromkeys([*expected, *before, *common])),
        )

    def _cuts(self, shape: int) -> list[int]:
        if shape.bit_count() <= MOST_CELLS and not self._unread:
            return []
        region = self.regions[shape]
        return [
            cells for cells in crops(self.board, shape) if cells.bit_count() > 2 and region.keeps_blocks_whole(cells)
        ]
