"""The options that change how the game is played and paid."""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Final, Literal

from architect_builder.errors import InputError, check_choice, check_int, check_number, check_switch
from architect_builder.game.board import Board
from architect_builder.game.library import Library
from architect_builder.game.limits import MAX_CHARACTERS, MAX_MESSAGE_LENGTH, MAX_ROUNDS, MAX_VOCAB_SIZE
from architect_builder.game.moves import Moves, moves_for

ENV_ID, SERIES_ID, TOKENS_ID = "ArchitectBuilder-v0", "ArchitectBuilderSeries-v0", "ArchitectBuilderTokens-v0"
DIALOGUE_ID = "ArchitectBuilderDialogue-v0"
PAPER, SERIES, TOKENS, DIALOGUE = "paper", "series", "tokens", "dialogue"
GAMES = {PAPER: ENV_ID, SERIES: SERIES_ID, TOKENS: TOKENS_ID, DIALOGUE: DIALOGUE_ID}
Role = Literal["architect", "builder"]
ARCHITECT: Final = "architect"
BUILDER: Final = "builder"
ROLES: tuple[Role, Role] = (ARCHITECT, BUILDER)


@dataclass(frozen=True)
class Rules:
    """The rule options. Each is an option of every environment, under the same name."""

    id: ClassVar[str] = ENV_ID

    vocabulary: Literal["library", "free"] = "library"
    builder_actions: Literal["library", "cells"] = "library"
    pointer: bool = True
    noise: float = 0.0
    reward: Literal["dense", "sparse"] = "dense"
    instruction_cost: float = 0.02
    max_rounds: int | None = None

    def __post_init__(self) -> None:
        check_choice("vocabulary", self.vocabulary, ("library", "free"))
        check_choice("builder_actions", self.builder_actions, ("library", "cells"))
        object.__setattr__(self, "pointer", check_switch("pointer", self.pointer))
        check_choice("reward", self.reward, ("dense", "sparse"))
        object.__setattr__(self, "noise", check_number("noise", self.noise, 0, 1))
        object.__setattr__(self, "instruction_cost", check_number("instruction_cost", self.instruction_cost, 0, 1000))
        if self.max_rounds is not None:
            object.__setattr__(self, "max_rounds", check_int("max_rounds", self.max_rounds, 1, MAX_ROUNDS))

    @property
    def literal(self) -> bool:
        """Whether the default builder, given the architect's library, always lays just what the architect says."""
        return self.pointer and self.builder_actions == "library" and not self.noise

    def pay(self, gain: Any, goal_cells: Any, solved: Any) -> Any:
        """A round's reward, where `gain` is its change in right cells minus wrong cells. Takes numbers or arrays."""
        return (gain / goal_cells if self.reward == "dense" else solved) - self.instruction_cost


@dataclass(frozen=True)
class TokenRules(Rules):
    """Those of the token game, in which any `message_length` tokens from `vocab_size` may be sent, and no pointer.

    They say whether the channel is `permuted`. Only the environment knows how.
    """

    id: ClassVar[str] = TOKENS_ID

    vocabulary: Literal["library", "free"] = "free"
    pointer: bool = False
    message_length: int = 3
    vocab_size: int = 10
    permuted: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.vocabulary, self.builder_actions, self.pointer) != ("free", "library", False):
            raise InputError("the token game has a free vocabulary, a builder that picks entries, and no pointer")
        for name, low, high in (("message_length", 1, MAX_MESSAGE_LENGTH), ("vocab_size", 2, MAX_VOCAB_SIZE)):
            object.__setattr__(self, name, check_int(name, getattr(self, name), low, high))
        check_switch("permuted", self.permuted)


@dataclass(frozen=True)
class DialogueRules(Rules):
    """Those of the dialogue game, which has only `max_rounds` of the usual options.

    Attributes:
        max_characters: Where a message is cut.
        replies: Whether the builder may say something.
        goal_text: How the architect's text gives the goal: as a list of `"blocks"` and a grid, as the `"grid"` alone,
            or `"none"`.
    """

    id: ClassVar[str] = DIALOGUE_ID
    vocabulary: ClassVar[Any] = "free"  # type: ignore[misc]
    builder_actions: ClassVar[Any] = "library"  # type: ignore[misc]
    pointer: ClassVar[bool] = False  # type: ignore[misc]
    noise: ClassVar[float] = 0.0  # type: ignore[misc]
    reward: ClassVar[Any] = "sparse"  # type: ignore[misc]
    instruction_cost: ClassVar[float] = 0.0  # type: ignore[misc]

    max_characters: int = 100
    replies: bool = False
    goal_text: Literal["blocks", "grid", "none"] = "blocks"

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "max_characters", check_int("max_characters", self.max_characters, 1, MAX_CHARACTERS))
        object.__setattr__(self, "replies", check_switch("replies", self.replies))
        check_choice("goal_text", self.goal_text, ("blocks", "grid", "none"))


def f1(right: Any, built: Any, goal: Any) -> Any:
    """The score, from counts of cells. Takes numbers or arrays."""
    return 2 * right / (built + goal)


def scene_cost(instructions: Any, solved: Any, goal_cells: Any) -> Any:
    """A scene that is not built costs twice its blocks, so giving up never pays. Takes numbers or arrays."""
    return goal_cells + solved * (instructions - goal_cells)


def game_named(name: Any) -> str:
    """The short name of a game, from that or its id."""
    check_choice("game", name, [*GAMES.values(), *GAMES])
    return next(short for short, full in GAMES.items() if name in (short, full))


@dataclass(frozen=True, slots=True, eq=False)
class Game:
    """What stays fixed through an episode: the rules, and each seat's library on the board."""

    rules: Rules
    architect: Moves
    builder: Moves

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Game) and self._parts() == other._parts()

    def __hash__(self) -> int:
        return hash(self._parts())

    def _parts(self) -> tuple[object, ...]:
        return self.rules, self.architect.capacity, self.architect.placements, self.builder.placements

    @classmethod
    def of(cls, board: Board, rules: Rules, architect: Library, builder: Library) -> Game:
        if architect.capacity != builder.capacity:
            raise InputError(f"the seats' libraries differ in capacity: {architect.capacity} and {builder.capacity}")
        return cls(rules, moves_for(board, architect), moves_for(board, builder))

    @property
    def board(self) -> Board:
        return self.architect.board

    @property
    def words(self) -> int:
        """How many words are in use."""
        return self.architect.capacity if self.rules.vocabulary == "free" else self.architect.size

    def moves(self, role: Role) -> Moves:
        return self.architect if role == ARCHITECT else self.builder

    def to_json(self) -> dict[str, Any]:
        libraries = {role: self.moves(role).library.to_json() for role in ROLES}
        return {
            "rules": self.rules.id,
            "board": self.board.to_json(),
            "options": {name: value for name, value in asdict(self.rules).items() if name != "permuted" or value},
            "libraries": libraries,
        }

    @classmethod
    def from_json(cls, data: Any, form: type[Rules] = Rules) -> Game:
        check_choice("version of the rules", data["rules"], (form.id,))
        architect, builder = (Library.from_json(data["libraries"][role]) for role in ROLES)
        return cls.of(Board(**data["board"]), form(**data["options"]), architect, builder)
