"""Many episodes as arrays: `GameState` and `View` for N at once, over the same stamp tables."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from architect_builder.envs.legal import LegalSets
from architect_builder.game import ARCHITECT, BUILDER, Game, GameState, Layout, Role, Rules, Scene
from architect_builder.game.observation import MOST_ROUNDS_SHOWN

Array = NDArray[Any]
Rows = slice | NDArray[np.intp]
ALL = slice(None)


def count_cells(grids: Array) -> Array:
    return np.add.reduce(np.bitwise_count(grids), 0, np.int16)


def to_ints(grids: Array) -> list[int]:
    """Grids of shape (words, n) as n bitboards."""
    data, size = grids.T.tobytes(), 8 * len(grids)
    return [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)]


class Batch:
    """N episodes in step. Grids have shape (64-bit words, N), and the other arrays (N,).

    Episodes that began under different libraries have different games; `version` says which each has.
    `heard` is -1 where no word arrived. `masked` names the seats whose masks will be asked for.
    """

    def __init__(self, count: int, layout: Layout, rules: Rules, masked: set[Role]) -> None:
        self.count, self.layout, self.rules, self.board = count, layout, rules, layout.board
        self.goal, self.built = np.zeros((2, -(-layout.cells // 64), count), np.uint64)
        self.goal_cells, self.distance, self.round, self.max_rounds = np.zeros((4, count), np.int16)
        self.sent, self.version = np.zeros((2, count), np.intp)
        self.heard = np.full(count, -1)
        self.done = np.zeros(count, bool)
        self.games: dict[int, Game] = {}
        self._newest = -1
        tracked: set[Role] = {ARCHITECT, BUILDER} if self.board.support else set(masked)
        if rules.vocabulary == "free":
            tracked.discard(ARCHITECT)
        if rules.builder_actions == "cells":
            tracked.discard(BUILDER)
        self._legal = {role: LegalSets(count, layout.capacity * layout.cells) for role in tracked}

    def groups(self) -> Iterator[tuple[Game, Rows]]:
        """Each game in use, with its episodes."""
        for version, game in list(self.games.items()):
            if len(self.games) == 1:
                yield game, ALL
            elif len(rows := np.flatnonzero(self.version == version)):
                yield game, rows
            else:
                del self.games[version]

    def game_of_each(self) -> list[Game]:
        return [self.games[version] for version in self.version.tolist()]

    def start(self, rows: NDArray[np.intp], game: Game, goals: Array, goal_cells: Array) -> None:
        version = next((version for version, known in self.games.items() if known is game), None)
        if version is None:
            self._newest = version = self._newest + 1
            self.games[version] = game
        self.version[rows] = version
        for word, goal in enumerate(goals):  # indexing one axis at a time is much faster
            self.goal[word][rows], self.built[word][rows] = goal, 0
        self.goal_cells[rows] = self.distance[rows] = goal_cells
        self.max_rounds[rows] = self.rules.max_rounds or goal_cells >> 1
        self.round[rows], self.done[rows], self.heard[rows] = 0, False, -1
        for legal in self._legal.values():
            legal.clear(rows)

    def restore(self, rows: NDArray[np.intp], state: GameState) -> None:
        goal = self.board.words([state.scene.goal])
        self.start(rows, state.game, goal, count_cells(goal))
        self.built[:, rows] = self.board.words([state.built])
        self.distance[rows] = (state.built ^ state.scene.goal).bit_count()
        self.round[rows], self.max_rounds[rows], self.done[rows] = state.round, state.max_rounds, state.done
        self.sent[rows], self.heard[rows] = state.sent or 0, -1 if state.heard is None else state.heard
        for role, legal in self._legal.items():
            legal.set(rows, state.game.moves(role), [state.built])

    def state(self, row: int, scene: Scene, turn: Role) -> GameState:
        """One episode as a `GameState`, given whose turn it is in the batch."""
        now = None if self.done[row] else turn
        sent = int(self.sent[row]) if now == BUILDER else None
        heard = int(self.heard[row]) if now == BUILDER and self.heard[row] >= 0 else None
        counts = int(self.max_rounds[row]), to_ints(self.built[:, [row]])[0], int(self.round[row])
        return GameState(self.games[int(self.version[row])], scene, *counts, now, sent, heard)

    def per_game(self, value: Any) -> NDArray[np.int64]:
        values = np.empty(self.count, np.int64)
        for game, rows in self.groups():
            values[rows] = value(game)
        return values

    def accepts(self, role: Role, actions: Array) -> tuple[Array, Array]:
        """Which of a seat's actions the rules accept, and the stamps of all of them."""
        if len(self.games) == 1:
            stamps = next(iter(self.games.values())).moves(role).stamp_words.take(actions, 1)
        else:
            stamps = np.empty_like(self.built)
            for game, rows in self.groups():
                stamps[:, rows] = game.moves(role).stamp_words.take(actions[rows], 1)
        if not self.board.support:
            return np.greater(stamps.any(0), (stamps & self.built).any(0)), stamps
        accepted = np.empty(self.count, bool)
        for game, rows in self.groups():
            accepted[rows] = self._legal[role].holds(rows, game.moves(role), actions[rows])
        return accepted, stamps

    def speak(self, actions: Array, speaking: Array, noise: tuple[Array, Array] | None) -> None:
        """The architects of the episodes marked `speaking` move. `noise` is where a word changes, and to what."""
        words = actions // self.layout.cells
        arrived = speaking if self.rules.vocabulary == "free" else self.accepts(ARCHITECT, actions)[0] & speaking
        if noise is not None:
            words = np.where(noise[0], noise[1].astype(np.int64), words)
        np.copyto(self.sent, actions, where=speaking)
        np.copyto(self.heard, -1, where=speaking)
        np.copyto(self.heard, words, where=arrived)

    def build(self, actions: Array) -> Array:
        """Every builder moves; returns the rewards. With "cells", `actions` are the next grids."""
        heard = self.heard >= 0
        self.heard.fill(-1)
        if self.rules.builder_actions == "library":
            if self.rules.pointer:
                heard &= (actions - self.sent) % self.layout.cells == 0
            return self.place(actions, heard)
        np.copyto(self.built, actions, where=heard)
        for role, legal in self._legal.items():
            for game, rows in self.groups():
                legal.set(rows, game.moves(role), to_ints(self.built[:, rows]))
        return self._end_round()

    def place(self, actions: Array, wanted: Array | None = None) -> Array:
        """Lay each builder's action where it is legal and `wanted`, and end the round."""
        placed, stamps = self.accepts(BUILDER, actions)
        if wanted is not None:
            placed &= wanted
        stamps *= placed
        self.built |= stamps
        if self._legal:
            laid = np.where(placed, actions, self.layout.cells - 1)  # the no-op has no stamp
            for role, legal in self._legal.items():
                for game, rows in self.groups():
                    legal.add(rows, game.moves(role), game.builder, laid[rows])
        return self._end_round()

    def _end_round(self) -> Array:
        before, self.distance = self.distance, count_cells(self.built ^ self.goal)
        solved = self.distance == 0
        self.round += 1
        self.done = solved | (self.round >= self.max_rounds)
        return self.rules.pay(before - self.distance, self.goal_cells.astype(float), solved)

    def observe(self, role: Role, rows: Rows = ALL) -> NDArray[np.int8]:
        """What a seat sees on its turn, or at the end. Shape (episodes, layout.size)."""
        layout, cells, built = self.layout, self.layout.cells, self.built[:, rows]
        words, count = built.shape
        packed = np.zeros((-(-layout.size // 64) + 1, count), np.uint64)
        planes = [(cells, built)]
        if role == ARCHITECT:
            packed[:words] = goal = self.goal[:, rows]
            planes.append((2 * cells, goal & ~built))
        for start, plane in planes:
            word, bit = divmod(start, 64)
            packed[word : word + words] |= plane << bit
            packed[word + 1 : word + words + 1] |= plane >> 64 - bit
        word, bit = divmod(layout.seat_at + (role == BUILDER), 64)
        packed[word] |= 1 << bit
        observations = np.unpackbits(packed.T.copy().view(np.uint8), 1, layout.size, "little").view(np.int8)
        rounds = self.round[rows] if role == BUILDER else self.max_rounds[rows] - self.round[rows]
        observations[:, -1] = np.minimum(rounds, MOST_ROUNDS_SHOWN)
        if role == BUILDER:
            hearing = np.flatnonzero(self.heard[rows] >= 0)
            observations[hearing, layout.word_at + self.heard[rows][hearing]] = 1
            if self.rules.pointer:
                observations[hearing, 3 * cells + self.sent[rows][hearing] % cells] = 1
        return observations

    def masks(self, role: Role) -> NDArray[np.int8]:
        """A seat's masks on its turn, or at the end. Shape (N, actions)."""
        cells, actions = self.layout.cells, self.layout.capacity * self.layout.cells
        sets = np.full((self.count, -(-actions // 64)), ~np.uint64(0))
        if role in self._legal:
            for game, rows in self.groups():
                pointers = self.sent[rows] % cells if role == BUILDER and self.rules.pointer else None
                sets[rows] = self._legal[role].get(rows, game.moves(role), pointers)
        idle = self.done | (self.heard < 0) if role == BUILDER else self.done
        idle = np.flatnonzero(idle | (np.bitwise_or.reduce(sets, 1) == 0))
        sets[idle] = 0
        sets[idle, (cells - 1) // 64] = 1 << (cells - 1) % 64
        return np.unpackbits(sets.view(np.uint8), 1, actions, "little").view(np.int8)
