"""What the series policy reads from an observation: a row of numbers for each move worth scoring. Nothing is learnt."""

from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import ndimage

from architect_builder.game import SeriesLayout
from architect_builder_baselines.sb3.series_memory import recalled

Array = NDArray[Any]
PASSES, PRICE, DAMPING = 10, 3.0, 0.3  # of belief propagation; a cover is e ** PRICE times rarer for each placement
MISSING, GOAL, EARLIER = 1, 2, 4  # the bits of the grids that figures are tried on
_WITHIN_A_GRID = np.pad(ndimage.generate_binary_structure(2, 1)[None], ((1, 1), (0, 0), (0, 0)))


class Features(NamedTuple):
    """For a batch of observations.

    Attributes:
        rows, actions: The placements that lie wholly on missing cells, and the observation of each.
        placements: Shape (placements, features).
        unions: Of the last 2 to 8 placements. Shape (batch, 7, features).
        slots: Of those after the two blocks. Shape (batch, capacity - 2, features).
        whole: Shape (batch, features).
        nameable: Which slots could take which unions. Shape (batch, capacity - 2, 7).
    """

    rows: Any
    actions: Any
    placements: Any
    unions: Any
    slots: Any
    whole: Any
    nameable: Any


class _Figures:
    """The cells in each of some grids of shape (batch, count, height, width), moved to the left edge and the floor."""

    def __init__(self, grids: Array) -> None:
        self.shape, (height, self.stride) = grids.shape[:2], grids.shape[2:]
        self.owner, self.cells = np.divmod(np.flatnonzero(grids), height * self.stride)
        self.sizes = np.bincount(self.owner, minlength=self.shape[0] * self.shape[1])
        self.filled = np.flatnonzero(self.sizes)
        self.starts = np.cumsum(self.sizes) - self.sizes
        y, x = np.divmod(self.cells, self.stride)
        left, bottom = (self._each(np.minimum, along) for along in (x, y))
        self.width, self.height = self._each(np.maximum, x + 1) - left, self._each(np.maximum, y + 1) - bottom
        self.offsets = self.cells - (bottom * self.stride + left)[self.owner]

    def _each(self, reduction: Any, values: Array) -> Array:
        each = np.zeros((len(self.sizes), *values.shape[1:]), values.dtype)
        if len(values):
            each[self.filled] = reduction.reduceat(values, self.starts[self.filled])
        return each

    def fits(self, grids: Array) -> Array:
        """By how many cells each can be moved to lie on a grid, for up to 8 `grids` of shape (batch, cells) that are
        each a bit of its bytes. Shape (figures, cells), with the same bits.
        """
        cells = grids.shape[1]
        padded = np.zeros((len(grids), 2 * cells + 8), np.uint8)
        padded[:, :cells] = grids
        moved = sliding_window_view(padded, -(-cells // 8) * 8, 1)[self.owner // self.shape[1], self.offsets]
        fits = self._each(np.bitwise_and, moved.view(np.uint64)).view(np.uint8)[:, :cells]
        return fits * (np.arange(cells) % self.stride <= self.stride - np.arange(self.stride + 1)[:, None])[self.width]

    def total(self, values: Array) -> Array:
        """For each, the sum over its cells of `values`, of shape (batch, cells) or (figures, cells)."""
        rows = self.owner if len(values) == len(self.sizes) else self.owner // self.shape[1]
        return np.bincount(self.owner, values[rows, self.cells], len(self.sizes))

    def describe(self) -> list[Array]:
        sizes, area = self.sizes, np.maximum(1, self.width * self.height)
        return [sizes == 0, sizes == 4, sizes == 6, sizes == 8, sizes > 8, np.log1p(sizes) / 2, sizes / area]

    def like(self, others: _Figures) -> Array:
        """Which look the same as which `others`, by a digest. Shape (batch, count, the others' count)."""
        ours, theirs = (one._each(np.add, np.sin(one.offsets + 1.0)).reshape(one.shape) for one in (self, others))
        return ours[:, :, None] == theirs[:, None]


def _neighbours(grids: Array) -> Array:
    """How many of each cell's four neighbours are set, with the grids flattened."""
    counts = np.zeros(grids.shape, np.int8)
    counts[..., 1:, :] += grids[..., :-1, :]
    counts[..., :-1, :] += grids[..., 1:, :]
    counts[..., 1:] += grids[..., :-1]
    counts[..., :-1] += grids[..., 1:]
    return counts.reshape(-1, grids.shape[-2] * grids.shape[-1])


def _beliefs(placement: Array, cell: Array, count: int) -> Array:
    """The log odds that each placement is in an exact cover, where short covers are likelier, by belief propagation.

    `placement` and `cell` list which covers which.
    """
    told = np.zeros(len(cell))  # by a cell to a placement
    for _ in range(PASSES):
        offers = np.exp((np.bincount(placement, told, count) - PRICE)[placement] - told)
        rivals = np.bincount(cell, offers)[cell] - offers
        told = DAMPING * told - (1 - DAMPING) * np.log(rivals.clip(1e-4, 1e4))
    return np.bincount(placement, told, count) - PRICE


def _table(columns: list[Array], *shape: int) -> Array:
    return np.array(columns, np.float32).T.reshape(*shape, len(columns))


class _Batch:
    """Observations with a `Memory` after them, and what several kinds of feature need of them."""

    def __init__(self, layout: SeriesLayout, observations: Array) -> None:
        self.count, self.capacity, self.cells = len(observations), layout.capacity, layout.cells
        self.planes = planes = layout.planes(observations[:, : layout.size])
        self.traces, earlier = recalled(layout, observations)
        self.goal, self.built, self.missing, self.recent, self.drawn = (
            planes[name] > 0 for name in ("goal", "built", "missing", "recent", "entries")
        )
        self.begun, self.remembered, self.around = self.built.any((1, 2)), earlier.any(2), _neighbours(self.missing)
        self.entries, self.lately = _Figures(self.drawn), _Figures(self.recent)
        self.laid = self.lately.sizes.reshape(self.count, -1)
        self.filled = (self.entries.sizes.reshape(self.count, -1) > 0).sum(1)
        self.grids = (self.missing * np.uint8(MISSING) | self.goal * np.uint8(GOAL)).reshape(self.count, -1)
        for age in range(earlier.shape[1]):
            self.grids |= earlier[:, age] * np.uint8(EARLIER << age)
        self.fits = self.entries.fits(self.grids)

    def recurrence(self, fits: Array) -> list[Array]:
        """In what share of the earlier goals each figure fits, and whether it does in any."""
        found = np.bitwise_count(np.bitwise_or.reduce(fits, 1) // EARLIER).reshape(self.count, -1)
        return [(found / np.maximum(1, self.remembered.sum(1))[:, None]).ravel(), found.ravel() > 0]

    def placements(self) -> tuple[Array, Array, Array, list[Array]]:
        """For each that lies on missing cells: its entry's figure, its anchor, its chance, and its features."""
        entries, cells = self.entries, self.cells
        figure, shift = np.divmod(np.flatnonzero(self.fits & MISSING > 0), cells)
        (rows, slot), sizes = np.divmod(figure, self.capacity), entries.sizes[figure]
        of, first = np.repeat(np.arange(len(figure)), sizes), np.cumsum(sizes) - sizes
        offsets = entries.offsets[np.arange(len(of)) + (entries.starts[figure] - first)[of]]
        covered = (rows * cells + shift)[of] + offsets
        odds = _beliefs(of, covered, len(figure))
        chance = 1 / (1 + np.exp(-odds.clip(-30, 30)))
        pieces = ndimage.label(self.missing, _WITHIN_A_GRID)[0].ravel()
        piece = pieces[covered[first]]
        left = np.maximum(np.bincount(pieces)[piece] - sizes, 0)

        def over_cells(values: Array) -> Array:
            return np.bincount(of, values.ravel()[covered], len(figure))

        def over_piece(values: Array) -> Array:
            return np.bincount(piece, values)[piece]

        rim = over_cells(self.around) - entries.total(_neighbours(self.drawn))[figure]
        beside = _neighbours(self.recent[:, :2] & self.begun[:, None, None, None])
        latest, before = over_cells(beside[::2]), over_cells(beside[1::2])
        own = [odds.clip(-8, 8) / 4, chance, slot < 2, np.log(sizes) / 2]
        leaves = [rim / 4, rim == 0, left == 2, left == 4, np.log1p(left) / 2]
        follows = [latest / 2, latest > 0, before > 0, over_piece(latest) > 0]
        expected = [np.log1p(over_piece(chance * (slot < 2))), np.log1p(over_piece(chance)), chance * (slot > 1)]
        return figure, covered[first] % cells, chance, own + leaves + follows + expected

    def unions(self) -> tuple[Array, list[Array]]:
        """For the last 2 to 8 placements together: whether they could be a new entry, and their features."""
        laid, together = self.laid, self.recent.copy()
        for age in range(1, together.shape[1]):
            together[:, age] |= together[:, age - 1]
        together = together[:, 1:] & (laid[:, 1:] > 0)[:, :, None, None]
        joins, lengths = _Figures(together), np.tile(np.arange(2, 1 + laid.shape[1]), self.count)
        labels = ndimage.label(together.reshape(-1, *together.shape[2:]), _WITHIN_A_GRID)[0].reshape(-1, self.cells)
        own = labels[joins.owner, joins.cells]
        apart = np.bincount(joins.owner, own != own[joins.starts[joins.owner]], len(joins.sizes)) > 0
        inner, here = joins.total(_neighbours(together)), np.repeat(self.begun, joins.shape[1])
        touching, fits = (joins.total(_neighbours(self.goal)) - inner) * here, joins.fits(self.grids)
        form = [*joins.describe(), lengths == 2, lengths == 3, lengths / 4, apart]
        form += [inner / np.maximum(1, joins.sizes) / 2, np.cumsum(laid == 2, 1)[:, 1:].ravel() / lengths]
        place = [touching / 4, here & (touching == 0), joins.total(self.around) * here > 0]
        elsewhere = [np.log1p((fits & MISSING).sum(1)), *self.recurrence(fits)]
        return (laid[:, 1:] > 0) & ~joins.like(self.entries).any(2), form + place + elsewhere

    def slots(self, needed: Array) -> list[Array]:
        """`needed` is how often each entry is expected in the rest of this scene."""
        uses = (self.entries.like(self.lately) & (self.laid[:, None] > 0)).sum(2).ravel()
        places = (self.fits & GOAL > 0).sum(1)
        now = [needed, uses, uses + needed > 0.5, places > 0, np.log1p(places)]
        traces = [np.log1p(trace).ravel() for trace in self.traces.swapaxes(0, 1)]
        return self.entries.describe() + now + self.recurrence(self.fits) + traces

    def whole(self, needed: Array) -> list[Array]:
        planes, short, traces = self.planes, self.missing.sum((1, 2)), self.traces
        blocks = np.cumprod(self.laid == 2, 1).sum(1) * self.begun
        library = [self.filled / self.capacity, self.filled == self.capacity]
        time = [planes["scenes"] / 24, np.exp(-planes["scenes"] / 3), self.begun, planes["namings"] / 8]
        lately = [blocks == 1, blocks == 2, blocks > 2, self.laid[:, 0] / 8]
        left = [np.log1p(short) / 2, short / np.maximum(1, self.goal.sum((1, 2))), planes["rounds"] / 12]
        left += [(self.built > self.goal).any((1, 2)), np.log1p(needed[:, :2].sum(1)), np.log1p(needed[:, 2:].sum(1))]
        habits = [*np.log1p(traces[:, :2, :2].sum(2)).T / 2, *np.log1p(traces[:, :, 2:].sum(2)).T / 2]
        return [*library, *time, *lately, *left, self.remembered.mean(1), *habits]


def read(layout: SeriesLayout, observations: Array) -> Features:
    """From observations with a `Memory` after them. Stored policies depend on the features and their order."""
    batch, count, capacity = _Batch(layout, observations), len(observations), layout.capacity
    figure, anchors, chances, placements = batch.placements()
    (rows, slots), (new, unions) = np.divmod(figure, capacity), batch.unions()
    needed = np.bincount(figure, chances, count * capacity)
    return Features(
        rows,
        layout.board.codec.encode(slots, anchors),
        _table(placements, len(figure)),
        _table(unions, *new.shape),
        _table(batch.slots(needed), count, capacity)[:, 2:],
        _table(batch.whole(needed.reshape(count, capacity)), count),
        (np.arange(2, capacity) <= batch.filled[:, None])[:, :, None] & new[:, None],
    )
