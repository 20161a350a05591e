"""What the series policy reads from an observation: a row of numbers for each move worth scoring. Nothing is learnt."""

from __future__ import annotations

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

    def digests(self) -> Array:
        """Equal for figures that look the same."""
        return self._each(np.add, np.sin(self.offsets + 1.0))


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


def read(layout: SeriesLayout, observations: Array) -> Features:
    """From observations with a `Memory` after them."""
    planes, (traces, earlier) = layout.planes(observations[:, : layout.size]), recalled(layout, observations)
    count, capacity, cells = len(observations), layout.capacity, layout.cells
    goal, built, missing, recent = (planes[name] > 0 for name in ("goal", "built", "missing", "recent"))
    wanted, begun = missing.reshape(count, cells), built.any((1, 2))
    entries, lately = _Figures(planes["entries"] > 0), _Figures(recent)
    laid = lately.sizes.reshape(count, -1)

    grids = wanted * np.uint8(MISSING) | goal.reshape(count, cells) * np.uint8(GOAL)
    for age in range(earlier.shape[1]):
        grids |= earlier[:, age] * np.uint8(EARLIER << age)
    entries_fit, remembered = entries.fits(grids), earlier.any(2).sum(1)

    def recurrence(fits: Array) -> list[Array]:
        """In what share of the earlier goals each figure fits, and whether it does in any."""
        found = np.bitwise_count(np.bitwise_or.reduce(fits, 1) // EARLIER).reshape(count, -1)
        return [(found / np.maximum(1, remembered)[:, None]).ravel(), found.ravel() > 0]

    figure, shift = np.divmod(np.flatnonzero(entries_fit & MISSING > 0), cells)
    rows, slot = np.divmod(figure, capacity)
    sizes = entries.sizes[figure]
    of = np.repeat(np.arange(len(figure)), sizes)
    first = np.cumsum(sizes) - sizes
    covered = (rows * cells + shift)[of] + entries.offsets[np.arange(len(of)) + (entries.starts[figure] - first)[of]]
    odds = _beliefs(of, covered, len(figure))
    chance = 1 / (1 + np.exp(-odds.clip(-30, 30)))
    pieces = ndimage.label(missing, _WITHIN_A_GRID)[0].ravel()
    piece = pieces[covered[first]]
    left = np.maximum(np.bincount(pieces)[piece] - sizes, 0)
    around, beside = _neighbours(missing), _neighbours(recent[:, :2] & begun[:, None, None, None])

    def over_cells(values: Array) -> Array:
        return np.bincount(of, values.ravel()[covered], len(figure))

    def over_piece(values: Array) -> Array:
        return np.bincount(piece, values)[piece]

    rim = over_cells(around) - entries.total(_neighbours(planes["entries"] > 0))[figure]
    latest, before = over_cells(beside[::2]), over_cells(beside[1::2])
    in_blocks = over_piece(chance * (slot < 2))
    placements = [odds.clip(-8, 8) / 4, chance, slot < 2, np.log(sizes) / 2, rim / 4, rim == 0, left == 2, left == 4]
    placements += [np.log1p(left) / 2, latest / 2, latest > 0, before > 0, over_piece(latest) > 0]
    placements += [np.log1p(in_blocks), np.log1p(over_piece(chance)), chance * (slot > 1)]

    together = recent.copy()
    for age in range(1, together.shape[1]):
        together[:, age] |= together[:, age - 1]
    together = together[:, 1:] & (laid[:, 1:] > 0)[:, :, None, None]
    joins, lengths = _Figures(together), np.tile(np.arange(2, 1 + laid.shape[1]), count)
    joins_fit = joins.fits(grids)
    labels = ndimage.label(together.reshape(-1, *goal.shape[1:]), _WITHIN_A_GRID)[0].reshape(-1, cells)
    own = labels[joins.owner, joins.cells]
    apart = np.bincount(joins.owner, own != own[joins.starts[joins.owner]], len(joins.sizes)) > 0
    inner, here = joins.total(_neighbours(together)), np.repeat(begun, joins.shape[1])
    touching = (joins.total(_neighbours(goal)) - inner) * here
    unions = [*joins.describe(), lengths == 2, lengths == 3, lengths / 4, apart, inner / np.maximum(1, joins.sizes) / 2]
    unions += [np.cumsum(laid == 2, 1)[:, 1:].ravel() / lengths, touching / 4, here & (touching == 0)]
    unions += [joins.total(around) * here > 0, np.log1p((joins_fit & MISSING).sum(1)), *recurrence(joins_fit)]

    needed = np.bincount(figure, chance, count * capacity)
    same = entries.digests().reshape(count, -1, 1) == lately.digests().reshape(count, 1, -1)
    uses = (same & (laid[:, None] > 0)).sum(2).ravel()
    places = (entries_fit & GOAL > 0).sum(1)
    slots = [*entries.describe(), needed, uses, uses + needed > 0.5, places > 0, np.log1p(places)]
    slots += [*recurrence(entries_fit), *(np.log1p(traces[:, at]).ravel() for at in range(traces.shape[1]))]

    needed, blocks = needed.reshape(count, capacity), np.cumprod(laid == 2, 1).sum(1) * begun
    filled, short = (entries.sizes.reshape(count, -1) > 0).sum(1), wanted.sum(1)
    whole = [filled / capacity, filled == capacity, planes["scenes"] / 24, np.exp(-planes["scenes"] / 3), begun]
    whole += [planes["namings"] / 8, blocks == 1, blocks == 2, blocks > 2, laid[:, 0] / 8, np.log1p(short) / 2]
    whole += [short / np.maximum(1, goal.sum((1, 2))), planes["rounds"] / 12, (built > goal).any((1, 2))]
    whole += [np.log1p(needed[:, :2].sum(1)), np.log1p(needed[:, 2:].sum(1))]
    whole += [
        remembered / earlier.shape[1],
        *np.log1p(traces[:, :, :2].sum(2)).T[:2] / 2,
        *np.log1p(traces[:, :, 2:].sum(2)).T / 2,
    ]
    new = (laid[:, 1:] > 0) & (joins.digests().reshape(count, -1, 1) != entries.digests().reshape(count, 1, -1)).all(2)
    return Features(
        rows,
        layout.board.codec.encode(slot, covered[first] % cells),
        _table(placements, len(figure)),
        _table(unions, *joins.shape),
        _table(slots, count, capacity)[:, 2:],
        _table(whole, count),
        (np.arange(2, capacity) <= filled[:, None])[:, :, None] & new[:, None],
    )
