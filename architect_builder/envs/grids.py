"""The array form of the world: what `Moves` does to one grid, done to N at once over the same tables."""

import copy
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from architect_builder.envs.legal import LegalSets
from architect_builder.game import BUILDER, ROLES, Game, Layout, Role

Array = NDArray[Any]
Rows = slice | NDArray[np.intp]
ALL = slice(None)


def count_cells(grids: Array) -> Array:
    return np.add.reduce(np.bitwise_count(grids), 0, np.int16)


def to_ints(grids: Array) -> list[int]:
    """Grids of shape (words, n) as n bitboards."""
    data, size = grids.T.tobytes(), 8 * len(grids)
    return [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)]


class Grids:
    """Which game each of N episodes is played under, and which placements are legal in it.

    Episodes that began under different libraries have different games.

    Attributes:
        worlds: Each seat's `World`.
        legal: The legal sets of the seats that need them. Two seats share theirs while they share every library.
    """

    def __init__(self, count: int, layout: Layout, masked: set[Role]) -> None:
        self.count, self.layout = count, layout
        self.worlds = {role: ManyMoves(self, role) for role in ROLES}
        self.legal = dict.fromkeys(ROLES if layout.board.support else masked, LegalSets(count, layout.actions))
        self._games: dict[int, Game] = {}
        self._version = np.zeros(count, np.intp)

    def start(self, rows: NDArray[np.intp], game: Game) -> None:
        version = next((version for version, known in self._games.items() if known is game), None)
        if version is None:
            self._games[version := max(self._games, default=-1) + 1] = game
            if game.architect is not game.builder and len(self.legal) > len(self.distinct_legal()):
                self.legal[BUILDER] = copy.deepcopy(self.legal[BUILDER])
        self._version[rows] = version
        for legal in self.distinct_legal():
            legal.clear(rows)

    def distinct_legal(self) -> dict[LegalSets, Role]:
        return {legal: role for role, legal in self.legal.items()}

    def groups(self) -> Iterator[tuple[Game, Rows]]:
        """Each game in use, with its episodes."""
        for version, game in list(self._games.items()):
            if len(self._games) == 1:
                yield game, ALL
            elif len(rows := np.flatnonzero(self._version == version)):
                yield game, rows
            else:
                del self._games[version]

    def game_of(self, row: int) -> Game:
        return self._games[int(self._version[row])]

    def gather(self, value: Callable[[Game, Rows], Array]) -> Array:
        """`value` of each game and its episodes, put together along the first axis."""
        (first, rows), *others = [(value(game, rows), rows) for game, rows in self.groups()]
        if not others:
            return first
        whole = np.empty((self.count, *first.shape[1:]), first.dtype)
        for part, where in [(first, rows), *others]:
            whole[where] = part
        return whole

    def per_game(self, value: Callable[[Game], int]) -> NDArray[np.int64]:
        values = np.empty(self.count, np.int64)
        for game, rows in self.groups():
            values[rows] = value(game)
        return values

    def redrawn(self, built: Array) -> None:
        """Work out the legal sets afresh, after any change to the grids but laying an entry."""
        for legal, role in self.distinct_legal().items():
            for game, rows in self.groups():
                legal.set(rows, game.moves(role), to_ints(built[:, rows]))


class ManyMoves:
    """One seat's `World` for the episodes of `grids`, whose legal sets it keeps up to date."""

    def __init__(self, grids: Grids, role: Role) -> None:
        self.grids, self.role, self.codec = grids, role, grids.layout.board.codec

    def _fitting(self, built: Array, actions: Array) -> tuple[Array, Array]:
        grids, role = self.grids, self.role
        stamps = grids.gather(lambda game, rows: game.moves(role).stamp_words.take(actions[rows], 1).T).T
        if grids.layout.board.support:
            return grids.gather(
                lambda game, rows: grids.legal[role].holds(rows, game.moves(role), actions[rows])
            ), stamps
        return np.greater(stamps.any(0), (stamps & built).any(0)), stamps

    def fits(self, built: Array, slot: Array, cell: Array) -> Array:
        return self._fitting(built, self.codec.encode(slot, cell))[0]

    def lay(self, built: Array, slot: Array, cell: Array, wanted: Array) -> Array:
        actions = self.codec.encode(slot, cell)
        fits, stamps = self._fitting(built, actions)
        placed = fits & wanted
        for legal, role in self.grids.distinct_legal().items():
            laid = np.where(placed, actions, self.grids.layout.no_op)  # the no-op has no stamp
            for game, rows in self.grids.groups():
                legal.add(rows, game.moves(role), game.moves(self.role), laid[rows])
        return built | stamps * placed

    def redraw(self, built: Array, grid: Array, wanted: Array) -> Array:
        self.grids.redrawn(built := np.where(wanted, grid, built))
        return built

    def masks(self, acts: Array, must_fit: bool, pointers: Array | None) -> NDArray[np.int8]:
        """`View.legal` for each episode, of shape (N, actions)."""
        grids, role, layout = self.grids, self.role, self.grids.layout
        if must_fit:
            sets = grids.gather(
                lambda game, rows: grids.legal[role].get(
                    rows, game.moves(role), None if pointers is None else pointers[rows]
                )
            )
        else:
            sets = np.full((grids.count, -(-layout.actions // 64)), ~np.uint64(0))
        idle = np.flatnonzero(~acts | (np.bitwise_or.reduce(sets, 1) == 0))
        sets[idle] = 0
        sets[idle, layout.no_op // 64] = 1 << layout.no_op % 64
        return np.unpackbits(sets.view(np.uint8), 1, layout.actions, "little").view(np.int8)
