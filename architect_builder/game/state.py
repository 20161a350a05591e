"""One episode in progress: the rules of `round` on one grid."""

from operator import index
from typing import Any, NamedTuple

from architect_builder.errors import check_choice, check_format, check_int
from architect_builder.game.board import cells_of
from architect_builder.game.limits import MAX_ROUNDS
from architect_builder.game.round import NOTHING, Message, draw, hear, place, rounds_allowed, sees, settle
from architect_builder.game.rules import ARCHITECT, BUILDER, ENV_ID, ROLES, Game, Role, f1, scene_cost
from architect_builder.game.scene import Scene
from architect_builder.game.view import View

FORMAT = 3  # A state is written in the oldest that holds it: 2 for tokens or rows, and 3 for a permuted channel.
_SILENCE = Message(NOTHING, NOTHING)


class GameState(NamedTuple):
    """An immutable episode in progress. `speak` and `build` return the next state, so a search copies nothing.

    A move is a pair, such as a `Message` or an `Instruction`, or else the action that stands for it.

    Attributes:
        built: The bitboard of built cells.
        round: Rounds completed, which is the number of instructions so far.
        turn: Whose turn it is; None once the episode has ended.
        message: What the architect said this round, while the builder is to move.
        heard: The word that arrived this round; None if the architect's action was illegal.
    """

    game: Game
    scene: Scene
    max_rounds: int
    built: int = 0
    round: int = 0
    turn: Role | None = ARCHITECT
    message: Message | None = None
    heard: int | None = None

    @classmethod
    def start(cls, game: Game, scene: Scene) -> GameState:
        return cls(game, scene, rounds_allowed(game.rules, scene.goal.bit_count()))

    @property
    def done(self) -> bool:
        return self.turn is None

    @property
    def solved(self) -> bool:
        return self.built == self.scene.goal

    @property
    def score(self) -> float:
        """The F1 of built cells against goal cells."""
        built, goal = self.built, self.scene.goal
        return f1((built & goal).bit_count(), built.bit_count(), goal.bit_count())

    @property
    def cost(self) -> int:
        """Its instructions if the scene is built, and otherwise twice the scene's blocks."""
        return scene_cost(self.round, self.solved, self.scene.goal.bit_count())

    @property
    def sent(self) -> int | None:
        """`message` as an action."""
        return None if self.message is None else self.game.architect.codec.encode(*self.message)

    def _pair(self, move: int | tuple[int, int]) -> tuple[int, int]:
        if isinstance(move, tuple):
            return index(move[0]), index(move[1])
        return self.game.architect.codec.decode(index(move))

    def speak(self, action: int | tuple[int, int], misheard: int | None = None) -> GameState:
        """The architect says a word and points at a cell. Noise may deliver `misheard` in place of the word."""
        game, (word, pointer) = self.game, self._pair(action)
        heard = hear(
            game.rules, game.architect, self.built, word, pointer, NOTHING if misheard is None else index(misheard)
        )
        arrived = None if heard == NOTHING else heard
        return GameState(
            game, self.scene, self.max_rounds, self.built, self.round, BUILDER, Message(word, pointer), arrived
        )

    def build(self, action: int | tuple[int, int]) -> tuple[GameState, float]:
        """The builder ends the round; returns the next state and the reward.

        `action` is a slot and a cell or, with `builder_actions="cells"`, the bitboard of the whole next grid.
        """
        rules, moves = self.game.rules, self.game.builder
        heard = NOTHING if self.heard is None else self.heard
        if rules.builder_actions == "cells":
            return self._end_round(draw(moves, self.built, heard, index(action)))  # type: ignore[arg-type]
        slot, cell = self._pair(action)
        return self._end_round(place(rules, moves, self.built, heard, (self.message or _SILENCE).pointer, slot, cell))

    def play(self, action: int | tuple[int, int]) -> tuple[GameState, float]:
        """A whole round in which the architect's entry is laid just where it points, if it is legal there."""
        moves = self.game.architect
        slot, cell = action if isinstance(action, tuple) else moves.codec.decode(action)
        return self._end_round(moves.lay(self.built, slot, cell))

    def _end_round(self, built: int) -> tuple[GameState, float]:
        game, scene, allowed, played = self.game, self.scene, self.max_rounds, self.round + 1
        goal = scene.goal
        wrong_before, wrong = (self.built ^ goal).bit_count(), (built ^ goal).bit_count()
        reward, over = settle(game.rules, goal.bit_count(), wrong_before, wrong, played, allowed)
        return type(self)(game, scene, allowed, built, played, None if over else ARCHITECT), reward

    def stop(self) -> GameState:
        """The architect has no more to say, which ends the episode at no cost."""
        return self._replace(turn=None, message=None, heard=None)

    def view(self, role: Role, form: type[View] = View) -> View:
        """What that seat may know. Another game's `form` has further fields, which it then sets."""
        if role not in ROLES:
            check_choice("role", role, ROLES)
        game, heard = self.game, NOTHING if self.heard is None else self.heard
        scene, word, pointer, rounds = sees(
            role, game.rules, self.scene, self.message or _SILENCE, heard, self.round, self.max_rounds
        )
        word, pointer = None if word == NOTHING else word, None if pointer == NOTHING else pointer
        moves = game.architect if role == ARCHITECT else game.builder
        return form(role, game.rules, moves, scene, self.built, word, pointer, rounds, self.turn == role)

    def to_json(self) -> dict[str, Any]:
        counts = {"max_rounds": self.max_rounds, "built": list(cells_of(self.built)), "round": self.round}
        turn = {"turn": self.turn, "sent": self.sent, "heard": self.heard}
        game = self.game.to_json()
        version = 3 if "permuted" in game["options"] else 2 if self.scene.rows or game["rules"] != ENV_ID else 1
        return {"format": version, **game, "scene": self.scene.to_json(), **counts, **turn}

    @classmethod
    def from_json(cls, data: Any, game: Game | None = None) -> GameState:
        """The inverse of `to_json`. Pass `game` if it has been read already."""
        check_format(data, FORMAT)
        game = game or cls._game_in(data)
        turn, message, heard = data["turn"], None, None
        check_choice("turn", turn, (*ROLES, None))
        max_rounds = check_int("max_rounds", data["max_rounds"], 1, MAX_ROUNDS)
        used = check_int("round", data["round"], 0, max_rounds - (turn is not None))
        if turn == BUILDER:
            message, heard = cls._said_in(data, game)
        scene = Scene.from_json(game.board, data["scene"])
        return cls(game, scene, max_rounds, game.board.bits_from_json(data["built"]), used, turn, message, heard)

    @staticmethod
    def _game_in(data: Any) -> Game:
        return Game.from_json(data)

    @staticmethod
    def _said_in(data: Any, game: Game) -> tuple[Message, Any]:
        """The message of a stored state, and what was heard."""
        message = Message(*game.board.codec.decode(check_int("sent", data["sent"], 0, game.architect.actions - 1)))
        return message, None if data["heard"] is None else check_int("heard", data["heard"], 0, game.words - 1)
