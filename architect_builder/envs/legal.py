"""One seat's legal actions in many episodes, kept up to date as blocks are laid."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from architect_builder.game import Moves
from architect_builder.game.board import to_words

Array = NDArray[Any]
CACHE_BYTES = 128_000_000


def _effects(moves: Moves, grids: list[int]) -> Array:
    """`Moves.effects_of` for each grid. Shape (grids, 1 + layers, 64-bit words)."""
    return to_words(map(moves.effects_of, grids), moves.stride * (1 + moves.layers)).reshape(
        len(grids), 1 + moves.layers, -1
    )


class _Tables:
    """The tables of `moves` as arrays, and the effects on it of the `builder`'s stamps, filled in as they are laid."""

    def __init__(self, moves: Moves, builder: Moves) -> None:
        self.moves, self.builder = moves, builder
        self.index = np.full(moves.actions, -1)
        self.known = _effects(moves, [0]).copy()
        self.used = 0

    def effects(self, actions: Array) -> Array:
        index = self.index.take(actions)
        if index.min() < 0:
            if self.used * self.known[0].nbytes > CACHE_BYTES:
                self.index[:], self.used = -1, 0
            new = np.unique(actions[self.index.take(actions) < 0])
            start, self.used = self.used, self.used + len(new)
            if self.used > len(self.known):
                self.known = np.concatenate(
                    [self.known[:start], np.empty((self.used + len(new), *self.known.shape[1:]), np.uint64)]
                )
            self.known[start : self.used] = _effects(
                self.moves, [self.builder.stamps[action] for action in new.tolist()]
            )
            self.index[new] = np.arange(start, self.used)
            index = self.index.take(actions)
        return self.known.take(index, 0)


_tables = lru_cache(maxsize=32)(_Tables)


@lru_cache(maxsize=32)
def _fixed(moves: Moves) -> Array:
    return to_words([moves.inside, *moves.grounded], moves.actions)


@lru_cache(maxsize=2)
def _columns(column: int, cells: int, actions: int) -> Array:
    return to_words([column << cell for cell in range(cells)], actions)


class LegalSets:
    """`Moves.legal` for N grids. It holds the effects of the cells built so far, so laying a stamp is one OR."""

    def __init__(self, count: int, actions: int) -> None:
        self._effects = np.zeros((count, 1, -(-actions // 64)), np.uint64)

    def _layers(self, moves: Moves) -> Array:
        if (more := 1 + moves.layers - self._effects.shape[1]) > 0:
            self._effects = np.pad(self._effects, ((0, 0), (0, more), (0, 0)))
        return self._effects[:, : 1 + moves.layers]

    def clear(self, rows: Any) -> None:
        self._effects[rows] = 0

    def set(self, rows: Any, moves: Moves, grids: list[int]) -> None:
        self._layers(moves)[rows] = _effects(moves, grids)

    def add(self, rows: Any, moves: Moves, builder: Moves, actions: Array) -> None:
        self._layers(moves)[rows] |= _tables(moves, builder).effects(actions)

    def get(self, rows: Any, moves: Moves, pointers: Array | None = None) -> Array:
        """The legal sets, of shape (episodes, 64-bit words); with `pointers`, only the actions at those cells."""
        legal = _legal(self._layers(moves)[rows].swapaxes(0, 1), _fixed(moves))
        if pointers is not None:
            legal &= _columns(moves.column, moves.cells, moves.actions).take(pointers, 0)
        return legal

    def holds(self, rows: Any, moves: Moves, actions: Array) -> Array:
        """Whether each episode's action is legal."""
        episodes, words = np.arange(len(self._effects))[rows], actions >> 6
        legal = _legal(self._layers(moves)[episodes, :, words].T, _fixed(moves)[:, words])
        return (legal >> (actions & 63).astype(np.uint64) & 1).astype(bool)


def _legal(effects: Array, fixed: Array) -> Array:
    legal: Array = ~effects[0]
    legal &= fixed[0]
    for supported, grounded in zip(effects[1:], fixed[1:], strict=True):
        legal &= supported | grounded
    return legal
