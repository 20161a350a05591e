"""An episode in progress, how a round changes it, and what each seat may see of it."""

from __future__ import annotations

from operator import index
from typing import Any, NamedTuple

from architect_builder.errors import check_choice, check_format, check_int
from architect_builder.game.board import cells_of
from architect_builder.game.limits import MAX_ROUNDS
from architect_builder.game.moves import Moves
from architect_builder.game.rules import ARCHITECT, BUILDER, ROLES, Game, Role, Rules, f1
from architect_builder.game.scene import Scene

FORMAT = 1
_new = tuple.__new__  # twice as fast as a NamedTuple's own constructor, and a step makes four


class View(NamedTuple):
    """All that one seat may know. Observations, text and pixels are made from this alone.

    Attributes:
        moves: The seat's own library on the board.
        scene: The goal; None for the builder.
        built: The bitboard of built cells.
        word: This round's word, as the architect sent it or the builder heard it; None if there is none.
        pointer: This round's pointed cell, likewise.
        rounds: Rounds left for the architect; rounds used for the builder.
        active: Whether it is this seat's turn.
    """

    role: Role
    rules: Rules
    moves: Moves
    scene: Scene | None
    built: int
    word: int | None
    pointer: int | None
    rounds: int
    active: bool

    def legal(self) -> int:
        """The set of unmasked actions: those the rules accept or, if there are none, the no-op."""
        moves, legal = self.moves, 0
        if not self.active:
            pass
        elif self.role == ARCHITECT:
            legal = (1 << moves.actions) - 1 if self.rules.vocabulary == "free" else moves.legal(self.built)
        elif self.word is not None:
            legal = moves.legal(self.built)
            if self.pointer is not None:
                legal &= moves.column << self.pointer
        return legal or 1 << moves.no_op


class GameState(NamedTuple):
    """An immutable episode in progress. `speak` and `build` return the next state, so a search copies nothing.

    Attributes:
        built: The bitboard of built cells.
        round: Rounds completed, which is the number of instructions so far.
        turn: Whose turn it is; None once the episode has ended.
        sent: The architect's action this round, while the builder is to move.
        heard: The word that arrived this round; None if the architect's action was illegal.
    """

    game: Game
    scene: Scene
    max_rounds: int
    built: int = 0
    round: int = 0
    turn: Role | None = ARCHITECT
    sent: int | None = None
    heard: int | None = None

    @classmethod
    def start(cls, game: Game, scene: Scene) -> GameState:
        return _new(
            cls, (game, scene, game.rules.max_rounds or scene.goal.bit_count() >> 1, 0, 0, ARCHITECT, None, None)
        )

    @property
    def done(self) -> bool:
        return self.turn is None

    @property
    def solved(self) -> bool:
        return self.built == self.scene.goal

    @property
    def score(self) -> float:
        """The F1 of built cells against goal cells."""
        goal = self.scene.goal
        return float(f1((self.built & goal).bit_count(), self.built.bit_count(), goal.bit_count()))

    def speak(self, action: int, misheard: int | None = None) -> GameState:
        """The architect says word `action // cells` and points at `action % cells`. Noise may deliver `misheard`."""
        game, scene, max_rounds, built, used, _, _, _ = self
        action, heard = index(action), None
        if game.rules.vocabulary == "free" or game.architect.accepts(built, action):
            heard = action // game.architect.cells if misheard is None else index(misheard)
        return _new(GameState, (game, scene, max_rounds, built, used, BUILDER, action, heard))

    def build(self, action: int) -> tuple[GameState, float]:
        """The builder ends the round; returns the next state and the reward.

        `action` is `slot * cells + cell` or, with `builder_actions="cells"`, the bitboard of the whole next grid.
        """
        (rules, _, moves), _, _, built, _, _, sent, heard = self
        action = index(action)
        if heard is None or sent is None:
            pass
        elif rules.builder_actions == "cells":
            built = action
        elif not (rules.pointer and (action - sent) % moves.cells) and moves.accepts(built, action):
            built |= moves.stamps[action]
        return self._end_round(built)

    def play(self, action: int) -> tuple[GameState, float]:
        """A whole round in which the architect's entry is laid just where it points, if it is legal there."""
        moves, built, action = self.game.architect, self.built, index(action)
        return self._end_round(built | moves.stamps[action] if moves.accepts(built, action) else built)

    def _end_round(self, built: int) -> tuple[GameState, float]:
        game, scene, max_rounds, before, used, _, _, _ = self
        goal = scene.goal
        gain = (before ^ goal).bit_count() - (built ^ goal).bit_count()
        turn = None if built == goal or used + 1 >= max_rounds else ARCHITECT
        state = _new(GameState, (game, scene, max_rounds, built, used + 1, turn, None, None))
        return state, game.rules.pay(gain, goal.bit_count(), built == goal)

    def stop(self) -> GameState:
        """The architect has no more to say, which ends the episode at no cost."""
        return self._replace(turn=None, sent=None, heard=None)

    def view(self, role: Role) -> View:
        game, scene, max_rounds, built, used, turn, sent, heard = self
        rules, moves = game.rules, game.architect
        if role == ARCHITECT:
            word, pointer = (None, None) if sent is None else divmod(sent, moves.cells)
            return _new(View, (role, rules, moves, scene, built, word, pointer, max_rounds - used, turn == role))
        if role != BUILDER:
            check_choice("role", role, ROLES)
        pointer = sent % moves.cells if sent is not None and heard is not None and rules.pointer else None
        return _new(View, (role, rules, game.builder, None, built, heard, pointer, used, turn == role))

    def to_json(self) -> dict[str, Any]:
        own = {**self._asdict(), "scene": self.scene.to_json(), "built": list(cells_of(self.built))}
        del own["game"]
        return {"format": FORMAT, **self.game.to_json(), **own}

    @classmethod
    def from_json(cls, data: Any, game: Game | None = None) -> GameState:
        """The inverse of `to_json`. Pass `game` if it has been read already."""
        check_format(data, FORMAT)
        game = game or Game.from_json(data)
        turn = data["turn"]
        check_choice("turn", turn, (*ROLES, None))
        max_rounds = check_int("max_rounds", data["max_rounds"], 1, MAX_ROUNDS)
        used = check_int("round", data["round"], 0, max_rounds - (turn is not None))
        sent = check_int("sent", data["sent"], 0, game.architect.actions - 1) if turn == BUILDER else None
        heard = None if sent is None or data["heard"] is None else check_int("heard", data["heard"], 0, game.words - 1)
        scene = Scene.from_json(game.board, data["scene"])
        return cls(game, scene, max_rounds, game.board.bits_from_json(data["built"]), used, turn, sent, heard)
