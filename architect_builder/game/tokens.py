"""The token game on one grid: the paper's round, with several tokens for a word and no pointer."""

from collections.abc import Iterable
from functools import lru_cache
from operator import index
from typing import Any

from architect_builder.errors import InputError
from architect_builder.game.board import Board
from architect_builder.game.dialogue_view import DialogueLayout
from architect_builder.game.moves import Moves
from architect_builder.game.observation import Layout
from architect_builder.game.round import NOTHING, Message, misread
from architect_builder.game.rules import BUILDER, DialogueRules, Game, Rules, TokenRules
from architect_builder.game.state import GameState

Tokens = tuple[int, ...]


def checked_tokens(what: str, rules: TokenRules, tokens: Any) -> Tokens:
    try:
        message = tuple(map(index, tokens))
        if len(message) == rules.message_length and min(message) >= 0 and max(message) < rules.vocab_size:
            return message
    except TypeError:
        pass
    shown = " ".join(repr(tokens).split())[:60]
    raise InputError(
        f"{what} must be {rules.message_length} whole numbers from 0 to {rules.vocab_size - 1}, not {shown}"
    )


class TokenState(GameState):
    """A `GameState` whose word, as sent and as heard, is a tuple of tokens. Its message has no pointer."""

    __slots__ = ()

    @property
    def sent(self) -> Any:
        return self.message and list(self.message.word)

    def speak(self, action: Any, misheard: Any = None) -> TokenState:
        """The architect sends these tokens. `misheard` has a token for each that noise replaces, and otherwise -1."""
        game, scene, allowed, built, played, *_ = self
        tokens = checked_tokens("the architect's action", game.rules, action)  # type: ignore[arg-type]
        heard: Any = tokens if misheard is None else tuple(map(misread, tokens, misheard, strict=True))
        return TokenState(game, scene, allowed, built, played, BUILDER, Message(tokens, NOTHING), heard)

    @staticmethod
    def _game_in(data: Any) -> Game:
        return Game.from_json(data, TokenRules)

    @staticmethod
    def _said_in(data: Any, game: Game) -> tuple[Message, Any]:
        sent, heard = (checked_tokens(key, game.rules, data[key]) for key in ("sent", "heard"))  # type: ignore[arg-type]
        return Message(sent, NOTHING), heard


class TokenLayout(Layout):
    """An observation of the token game.

    In order: `goal`, `built` and `missing` (a grid each), `tokens` (one-hot at each position), `seat` and `rounds`.
    """

    grids = ("goal", "built", "missing")

    def __init__(self, board: Board, capacity: int, rules: TokenRules) -> None:
        self.message_length, self.vocab_size = rules.message_length, rules.vocab_size
        super().__init__(board, capacity, rules.message_length * rules.vocab_size)
        self._places = range(self.word_at, self.seat_at, self.vocab_size)

    def planes(self, observation: Any) -> dict[str, Any]:
        """Those of a `Layout`, with `tokens` (..., message_length, vocab_size) in place of `word` and `pointer`."""
        planes = super().planes(observation)
        word = planes.pop("word")
        return {**planes, "tokens": word.reshape(*word.shape[:-1], self.message_length, self.vocab_size)}

    def _word_bits(self, word: Any) -> int:
        return sum([1 << place + token for place, token in zip(self._places, word, strict=True)])

    def _marks(self, word: Any, pointer: Any) -> Iterable[tuple[int, Any]]:
        return () if word is None else zip(self._places, word.T, strict=True)

    def decode(self, observation: Any) -> tuple[int, int, Any, None]:
        """The goal and built bitboards, the tokens, and None for the pointer."""
        goal, built, _, _ = super().decode(observation)
        marks = observation[self.word_at : self.seat_at].reshape(self.message_length, -1)
        return goal, built, tuple(marks.argmax(1).tolist()) if marks.any() else None, None


def layout_for(board: Board, capacity: int, rules: Rules | None) -> Layout:
    if isinstance(rules, DialogueRules):
        return DialogueLayout(board)
    return TokenLayout(board, capacity, rules) if isinstance(rules, TokenRules) else Layout(board, capacity)


class PlainCode:
    """The scripted partners' language: slot, x and y as the digits of one number, whose base is `vocab_size`.

    Each of the three has digits of its own if the message has room. `say` and `read` take numbers or arrays.
    """

    def __init__(self, moves: Moves, rules: TokenRules) -> None:
        board, entries = moves.board, moves.size
        self.board, self.entries = board, entries
        self.base: int = rules.vocab_size
        messages = self.base**rules.message_length
        if entries * board.cells > messages:
            raise InputError(
                f"a scripted partner needs a message for each of {entries} entries at {board.cells} cells, and there "
                f"are {messages}; raise message_length or vocab_size, or give a partner of your own"
            )
        wide, high = (self.base ** self._digits(side) for side in (board.width, board.height))
        sides: tuple[int, int] = (wide, high) if entries * wide * high <= messages else (board.width, board.height)
        self.wide, self.high = sides
        digits = self._digits(entries * self.wide * self.high)
        self._values = [self.base**place for place in reversed(range(digits))]
        self._spare = rules.message_length - digits

    def _digits(self, count: int) -> int:
        return next(digits for digits in range(count) if self.base**digits >= count)

    def say(self, action: Any) -> list[Any]:
        """The tokens for the builder's `action`. Spare ones, at the end, are 0."""
        slot, cell = self.board.codec.decode(action)
        x, y = self.board.xy(cell)
        number = (slot * self.wide + x) * self.high + y
        return [number // value % self.base for value in self._values] + [0 * number] * self._spare

    def read(self, tokens: Iterable[Any]) -> Any:
        """The builder's action for these tokens: the no-op if they name no entry or no cell."""
        board = self.board
        rest, y = divmod(sum([token * value for token, value in zip(tokens, self._values, strict=False)]), self.high)
        slot, x = divmod(rest, self.wide)
        named, no_op = (slot < self.entries) & (x < board.width) & (y < board.height), board.cells - 1
        return no_op + named * (board.codec.encode(slot, board.cell(x, y)) - no_op)


code_for = lru_cache(maxsize=32)(PlainCode)
