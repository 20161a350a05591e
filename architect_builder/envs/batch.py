"""Many episodes in progress: the rules of `game.round` on arrays, as `GameState` has them on one grid."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from architect_builder.envs.grids import ALL, Array, Grids, Rows, count_cells, to_ints
from architect_builder.game import ARCHITECT, BUILDER, Game, GameState, Layout, Message, Role, Rules, Scene
from architect_builder.game.round import NOTHING, draw, hear, open_to, place, rounds_allowed, sees, settle, told_score
from architect_builder.game.rules import f1


class Batch:
    """N episodes in step. Grids have shape (64-bit words, N), and the other arrays (N,).

    Attributes:
        grids: The games that they are played under, and each seat's world.
        wrong: How many cells differ from the goal's.
        message: What each architect said last.
        heard: The words that arrived this round, or NOTHING.
    """

    def __init__(self, count: int, layout: Layout, rules: Rules, grids: Any) -> None:
        self.count, self.layout, self.rules, self.board = count, layout, rules, layout.board
        self.grids: Grids = grids
        self.goal, self.built = np.zeros((2, -(-layout.cells // 64), count), np.uint64)
        self.goal_cells, self.wrong, self.round, self.max_rounds = np.zeros((4, count), np.int16)
        self.message, self.heard = Message(*np.zeros((2, count), np.intp)), np.full(count, NOTHING)
        self.done = np.zeros(count, bool)

    @property
    def instructions(self) -> Array:
        return self.round.astype(np.int64)

    @property
    def shares_library(self) -> bool:
        """Whether the two seats have the same library in every episode."""
        return all(game.architect is game.builder for game, _ in self.grids.groups())

    def library_sizes(self, role: Role) -> Array:
        return self.grids.per_game(lambda game: game.moves(role).size)

    def words(self) -> Array:
        """How many words are in use in each episode."""
        return self.grids.per_game(lambda game: game.words)

    def facts(self, told: Role, over: Array) -> dict[str, Array]:
        """How it is going, as far as the seat `told` may know. The episodes marked `over` have ended or been cut."""
        return {"is_success": self.wrong == 0, "score": told_score(told, self.scores(), over)}

    def start(self, rows: NDArray[np.intp], game: Game, goals: Array, goal_cells: Array) -> None:
        self.grids.start(rows, game)
        self._set_goals(rows, goals, goal_cells)

    def _set_goals(self, rows: NDArray[np.intp], goals: Array, goal_cells: Array) -> None:
        for word, goal in enumerate(goals):  # indexing one axis at a time is much faster
            self.goal[word][rows], self.built[word][rows] = goal, 0
        self.goal_cells[rows] = self.wrong[rows] = goal_cells
        self.max_rounds[rows] = rounds_allowed(self.rules, goal_cells)
        self.round[rows], self.done[rows], self.heard[rows] = 0, False, NOTHING

    def restore(self, rows: NDArray[np.intp], state: GameState) -> None:
        goal = self.board.words([state.scene.goal])
        self.start(rows, state.game, goal, count_cells(goal))
        self.built[:, rows] = self.board.words([state.built])
        self.grids.redrawn(self.built)
        self.wrong[rows] = (state.built ^ state.scene.goal).bit_count()
        self.round[rows], self.max_rounds[rows], self.done[rows] = state.round, state.max_rounds, state.done
        self.message.word[rows], self.message.pointer[rows] = state.message or (0, 0)
        self.heard[rows] = NOTHING if state.heard is None else state.heard

    def state(self, row: int, scene: Scene, turn: Role) -> GameState:
        """One episode as a `GameState`, given whose turn it is in the batch."""
        now = None if self.done[row] else turn
        message = Message(*(int(part[row]) for part in self.message)) if now == BUILDER else None
        heard = int(self.heard[row]) if now == BUILDER and self.heard[row] != NOTHING else None
        counts = int(self.max_rounds[row]), to_ints(self.built[:, [row]])[0], int(self.round[row])
        return GameState(self.grids.game_of(row), scene, *counts, now, message, heard)

    def speak(self, message: Message, speaking: Array, misheard: Array | int = NOTHING) -> None:
        """The architects of the episodes marked `speaking` move."""
        heard = hear(self.rules, self.grids.worlds[ARCHITECT], self.built, *message, misheard)
        for kept, new in zip((*self.message, self.heard), (*message, heard), strict=True):
            np.copyto(kept, new, where=speaking)

    def build(self, slots: Array, cells: Array) -> Array:
        """Every builder picks an entry and a cell. Returns the rewards."""
        world = self.grids.worlds[BUILDER]
        return self._end_round(place(self.rules, world, self.built, self.heard, self.message.pointer, slots, cells))

    def draw(self, grids: Array) -> Array:
        """Every builder answers with the whole next grid. Returns the rewards."""
        return self._end_round(draw(self.grids.worlds[BUILDER], self.built, self.heard, grids))

    def play(self, message: Message, playing: Array) -> Array:
        """A whole round as in `GameState.play`, in the episodes marked `playing`. Returns the rewards."""
        return self._end_round(self.grids.worlds[ARCHITECT].lay(self.built, *message, playing))

    def stop(self, stopping: Array) -> None:
        """These episodes' architects have no more to say."""
        self.done |= stopping

    def _end_round(self, built: Array) -> Array:
        before, self.built, self.wrong = self.wrong, built, count_cells(built ^ self.goal)
        self.round += 1
        self.heard.fill(NOTHING)
        cells = self.goal_cells.astype(float)
        rewards, self.done = settle(self.rules, cells, before, self.wrong, self.round, self.max_rounds)
        return rewards

    def scores(self) -> Array:
        built = count_cells(self.built)
        return f1((built + self.goal_cells - self.wrong) / 2.0, built.astype(float), self.goal_cells)

    def observe(self, role: Role, rows: Rows = ALL) -> NDArray[np.int8]:
        """What a seat sees on its turn, or at the end. Shape (episodes, layout.size)."""
        return self.layout.encode_many(self.built[:, rows], *self._known_to(role, rows))

    def _known_to(self, role: Role, rows: Rows) -> tuple[Any, Any, Any, Any]:
        said = Message(*(part[rows] for part in self.message)) if role == BUILDER else Message(None, None)
        counts = self.round[rows], self.max_rounds[rows]
        return sees(role, self.rules, self.goal[:, rows], said, self.heard[rows], *counts)

    def masks(self, role: Role) -> NDArray[np.int8]:
        """A seat's masks on its turn, or at the end. Shape (N, actions)."""
        acts, must_fit, pointed = open_to(role, self.rules, ~self.done, self.heard != NOTHING)
        return self.grids.worlds[role].masks(acts, must_fit, self.message.pointer if pointed else None)
