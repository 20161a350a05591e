"""The scripted architect in many episodes at once: `architect_move`, with its sets of actions as arrays."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from architect_builder.abstraction import solver_for
from architect_builder.abstraction.shortest import REMEMBERED
from architect_builder.agents.scripted import by_gain
from architect_builder.envs.batch import Batch
from architect_builder.envs.grids import Array, to_ints
from architect_builder.envs.legal import CACHE_BYTES
from architect_builder.game import ARCHITECT, Moves
from architect_builder.game.board import lowest_of_each

NO_PROGRAM = -1
BYTES_AT_ONCE = 500_000  # of levels worked out together; the work takes eight times as much


def _keys(*grids: Array) -> list[bytes]:
    """A dict's key for each column of these arrays of shape (words, n)."""
    rows = np.concatenate(grids).T.copy()
    return rows.view(f"V{rows.shape[1] * 8}").ravel().tolist()


class _Plans:
    """What the architect has worked out under one library: the next move from grids, and `by_gain` of goals."""

    def __init__(self, moves: Moves) -> None:
        self.moves = moves
        self._next: dict[bytes, int] = {}
        self._places: dict[bytes, int] = {}
        self._goals = moves.board.words([0])
        self._levels = by_gain(moves, self._goals)
        self._at_once = max(1, BYTES_AT_ONCE // self._levels.nbytes)
        self.room = max(1, CACHE_BYTES // (2 * self._levels.nbytes))

    def next_moves(self, goals: Array, built: Array) -> Array:
        """The first action of a shortest program from each grid, or NO_PROGRAM."""
        if len(self._next) > REMEMBERED:
            self._next.clear()
        keys = _keys(goals, built)
        if new := {key: row for row, key in enumerate(keys) if key not in self._next}:
            rows, solver = list(new.values()), solver_for(self.moves)
            for key, goal, grid in zip(new, to_ints(goals[:, rows]), to_ints(built[:, rows]), strict=True):
                self._next[key] = (solver.solve(goal, grid).actions or [NO_PROGRAM])[0]
        return np.array([self._next[key] for key in keys], np.int64)

    def places(self, goals: Array, guesses: NDArray[np.intp]) -> NDArray[np.intp]:
        """Where the levels of each of at most `room` goals are kept. Most are where they were a round ago."""
        if len(self._places) + goals.shape[1] > 2 * self.room:
            self._places.clear()
            self._goals[:] = 0
        guesses = np.minimum(guesses, self._goals.shape[1] - 1)
        rows = np.flatnonzero((self._goals.take(guesses, 1) != goals).any(0))
        keys = _keys(goals[:, rows])
        new = list({key: row for row, key in zip(rows.tolist(), keys, strict=True) if key not in self._places}.items())
        if (needed := len(self._places) + len(new)) > len(self._levels):
            size = min(2 * needed, 2 * self.room)
            self._goals = np.pad(self._goals, ((0, 0), (0, size - len(self._levels))))
            self._levels, kept = np.empty((size, *self._levels.shape[1:]), np.uint64), self._levels
            self._levels[: len(self._places)] = kept[: len(self._places)]
        for start in range(0, len(new), self._at_once):
            some = dict(new[start : start + self._at_once])
            at = slice(len(self._places), len(self._places) + len(some))
            self._goals[:, at] = goals[:, list(some.values())]
            self._levels[at] = by_gain(self.moves, self._goals[:, at])
            self._places.update(zip(some, range(at.start, at.stop), strict=True))
        guesses[rows] = [self._places[key] for key in keys]
        return guesses

    def best_gains(self, places: NDArray[np.intp], legal: Array) -> Array:
        """The first legal action in the best level that has one, or the no-op."""
        count, words = self._levels.shape[1:]
        levels, actions, rows = (
            self._levels.reshape(-1, words),
            np.full(len(places), self.moves.no_op),
            np.arange(len(places)),
        )
        for level in range(count):
            open_ = levels.take(places * count + level, 0)
            open_ &= legal
            first = lowest_of_each(open_)
            found, left = np.flatnonzero(first >= 0), np.flatnonzero(first < 0)
            actions[rows[found]] = first[found]
            if not len(left):
                break
            if len(found):
                rows, places, legal = rows[left], places[left], legal.take(left, 0)
        return actions


_plans = lru_cache(maxsize=8)(_Plans)


class BatchArchitect:
    """Chooses the scripted architect's actions in the episodes of `batch`."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self._places = np.zeros(batch.count, np.intp)

    def act(self, speaking: Array) -> Array:
        """An action for each episode; only those marked `speaking` mean anything."""
        batch = self.batch
        actions = np.where(speaking, NO_PROGRAM, 0)
        flawless = speaking > (batch.built & ~batch.goal).any(0)
        for game, group in batch.grids.groups():
            plans, every = _plans(game.architect), np.arange(batch.count)[group]
            rows = every[flawless[group]]
            actions[rows] = plans.next_moves(batch.goal.take(rows, 1), batch.built.take(rows, 1))
            lost = every[actions[group] == NO_PROGRAM]
            for rows in (lost[start : start + plans.room] for start in range(0, len(lost), plans.room)):
                self._places[rows] = places = plans.places(batch.goal.take(rows, 1), self._places[rows])
                actions[rows] = plans.best_gains(places, batch.grids.legal[ARCHITECT].get(rows, game.architect))
        return actions
