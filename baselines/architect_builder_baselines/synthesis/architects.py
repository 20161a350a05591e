"""Synthesisers as agents of the game."""

from __future__ import annotations  # so that signatures can be read without the imports for type checking

import random
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from architect_builder import Library, Scene, SeatedAgent
from architect_builder.agents import check_board
from architect_builder.errors import check_choice, check_int
from architect_builder.game import Board, Moves
from architect_builder_baselines.synthesis.search import Guide, Node, Problem, Search, beam, best_of, value_sampling
from architect_builder_baselines.synthesis.tables import Array, Table
from architect_builder_baselines.synthesis.tree import tree_search

if TYPE_CHECKING:
    from architect_builder_baselines.synthesis.network import Network

REMEMBERED = 10_000  # programs, so that a scene met again costs nothing
SEARCHES: dict[str, Search] = {"best-of": best_of, "beam": beam, "value-sampling": value_sampling, "tree": tree_search}


class Synthesiser(SeatedAgent, ABC):
    """Writes a program from the picture of the goal in its first observation, says it, and stops."""

    intent: int | None = None
    board: Board | None = None  # the one board that it can play on, if it cannot play on any

    def __init__(self, library: Library) -> None:
        super().__init__(library)
        self._programs: dict[tuple[Moves, Node], tuple[int, ...]] = {}

    def sit(self, moves: Moves) -> None:
        check_board(self, self.board or moves.board, moves)
        super().sit(moves)

    def reset(self, scene: Scene | None) -> None:
        self._to_say: list[int] | None = None

    @abstractmethod
    def write(self, start: Node) -> tuple[int, ...]:
        """The actions to say."""

    def act(self, observation: Any, mask: Any) -> int | None:
        if self._to_say is None:
            goal, built, _, _ = self.layout.decode(observation)
            if (key := (self.moves, Node(goal, built & goal))) not in self._programs:
                if len(self._programs) >= REMEMBERED:
                    self._programs.clear()
                self._programs[key] = self.write(key[1])
            self._to_say = list(reversed(self._programs[key]))
        if not self._to_say:
            return None
        self.intent, _ = self.moves.codec.decode(self._to_say[-1])
        return self._to_say.pop()


class TableArchitect(Synthesiser):
    """Solves each scene's table with `solve`."""

    def __init__(self, library: Library, solve: Callable[[Table], Array], most_states: int) -> None:
        super().__init__(library)
        self.solve, self.most_states = solve, most_states

    def write(self, start: Node) -> tuple[int, ...]:
        table = Table(self.moves, start.goal, start.built, self.most_states)
        return table.program(self.solve(table))


class SearchArchitect(Synthesiser):
    """Searches under a guide.

    Args:
        library: Its library.
        guide: A network's `guide`, or `unguided`.
        search: "best-of", "beam", "value-sampling" or "tree".
        width: Samples, beam width, or simulations for each instruction.
        seed: With the goal, seeds each search.
        board: The one board that the guide can work on, if it cannot work on any.

    Attributes:
        expansions: For each goal, how many grids the guide was asked about.
    """

    def __init__(
        self, library: Library, guide: Guide, search: str, width: int, seed: int = 0, board: Board | None = None
    ) -> None:
        super().__init__(library)
        check_choice("search", search, SEARCHES)
        self.guide, self.search, self.width, self.seed, self.board = (
            guide,
            search,
            check_int("width", width, 1),
            check_int("seed", seed, 0),
            board,
        )
        self.expansions: dict[int, int] = {}

    def write(self, start: Node) -> tuple[int, ...]:
        problem = Problem(self.moves, self.guide, start)
        found = SEARCHES[self.search](problem, self.width, random.Random(start.goal << 32 | self.seed))
        self.expansions[start.goal] = problem.expansions
        return found.program


class PolicyArchitect(Synthesiser):
    """Takes the network's likeliest action each round, with no search."""

    def __init__(self, library: Library, network: Network, board: Board | None = None) -> None:
        super().__init__(library)
        self.network, self.board = network, board

    def write(self, start: Node) -> tuple[int, ...]:
        moves, node = self.moves, start
        while node.open:
            node = node.after(moves, self.network.likeliest(moves, node))
        return node.program
