"""How each game's moves are written in a transcript, and played again from it."""

from typing import Any, ClassVar

from architect_builder.agents import Agent, intended_slot
from architect_builder.agents.interface import checked_placement, intended_placement
from architect_builder.errors import check_choice, check_int
from architect_builder.evaluation.dialogue import DialogueEpisode
from architect_builder.evaluation.episode import Episode, SeriesEpisode, TokenEpisode
from architect_builder.game import (
    ARCHITECT,
    BUILDER,
    DIALOGUE_ID,
    ENV_ID,
    SERIES_ID,
    TOKENS_ID,
    Answer,
    DialogueState,
    Game,
    GameState,
    Message,
    Naming,
    SeriesState,
    TokenState,
    cells_of,
)
from architect_builder.game.naming import LONGEST, naming_actions
from architect_builder.game.tokens import checked_tokens

Line = dict[str, Any]


class Notation:
    """That of the paper's game.

    Attributes:
        turns: Each type of line that a move makes, and whose turn it may come on.
    """

    state_form: ClassVar[Any] = GameState
    episode_form: ClassVar[type[Episode]] = Episode
    turns: ClassVar[dict[str, list[str | None]]] = {"say": [ARCHITECT], "build": [BUILDER], "end": [ARCHITECT, None]}

    def version(self, start: Line) -> int:
        """The oldest format that holds an episode from this state."""
        return {1: 1, 2: 3, 3: 5}[start["format"]]

    def start_in(self, data: Any, games: dict[str, Game]) -> Any:
        """A stored state. `games` are those read so far, which most episodes share."""
        key = repr([data[part] for part in ("rules", "board", "options", "libraries")])
        state = self.state_form.from_json(data, games.get(key))
        games[key] = state.game
        return state

    def said(self, state: Any, architect: Agent | None) -> tuple[str, Line]:
        """The type and fields of the line for the architect's move, which led to `state`."""
        (word, pointer), intent = state.message, intended_slot(architect, state.game.architect)
        return "say", {"word": word, "heard": state.heard, "pointer": pointer, "intent": intent}

    def speak(self, state: Any, line: Line) -> tuple[Any, bool, Any]:
        """The state after such a line, whether the rules agree with it, and the intent."""
        moves = state.game.architect
        word = check_int("word", line["word"], 0, moves.capacity - 1)
        message = Message(word, check_int("pointer", line["pointer"], 0, moves.cells - 1))
        heard = None if line["heard"] is None else check_int("heard", line["heard"], 0, moves.capacity - 1)
        intent = None if line["intent"] is None else check_int("intent", line["intent"], 0, moves.size - 1)
        state = state.speak(message, heard)
        return state, self._scene(state).heard == heard, intent

    def _scene(self, state: Any) -> GameState:
        return state

    def written(self, state: Any, action: Any) -> Any:
        """The JSON form of the builder's action."""
        return list(cells_of(action)) if state.game.rules.builder_actions == "cells" else action

    def action_in(self, state: Any, data: Any) -> Any:
        if state.game.rules.builder_actions == "cells":
            return state.game.board.bits_from_json(data)
        return check_int("action", data, 0, state.game.architect.actions - 1)


class SeriesNotation(Notation):
    state_form, episode_form = SeriesState, SeriesEpisode
    turns: ClassVar = {**Notation.turns, "name": [ARCHITECT], "stop": [ARCHITECT], "end": [None]}

    def version(self, start: Line) -> int:
        return 2

    def start_in(self, data: Any, games: dict[str, Game]) -> Any:
        return SeriesState.from_json(data)

    def said(self, state: Any, architect: Agent | None) -> tuple[str, Line]:
        if state.naming:
            return "name", {**state.naming._asdict(), "legal": state.named}
        return super().said(state.now, architect)

    def speak(self, state: Any, line: Line) -> tuple[Any, bool, Any]:
        if line["type"] == "say":
            return super().speak(state, line)
        slot = check_int("slot", line["slot"], 2, state.game.architect.capacity - 1)
        state = state.speak(Naming(slot, check_int("last", line["last"], 2, LONGEST)))
        return state, state.named == line["legal"], None

    def _scene(self, state: Any) -> GameState:
        return state.now

    def action_in(self, state: Any, data: Any) -> Any:
        moves = state.game.architect
        return check_int("action", data, 0, moves.actions + naming_actions(moves.capacity) - 1)


class TokenNotation(Notation):
    state_form, episode_form = TokenState, TokenEpisode

    def said(self, state: Any, architect: Agent | None) -> tuple[str, Line]:
        intent = intended_placement(architect, state.game.architect)
        return "say", {"tokens": state.message.word, "heard": state.heard, "intent": intent}

    def speak(self, state: Any, line: Line) -> tuple[Any, bool, Any]:
        game = state.game
        state = state.speak(*(checked_tokens(key, game.rules, line[key]) for key in ("tokens", "heard")))
        agrees = bool(game.rules.noise) or game.rules.permuted or line["tokens"] == line["heard"]
        return state, agrees, checked_placement(line["intent"], game.architect)


class DialogueNotation(Notation):
    """An answer is stored with the moves that were read from it, so that no later way of reading changes them."""

    state_form, episode_form = DialogueState, DialogueEpisode
    turns: ClassVar = {**Notation.turns, "end": [None]}

    def version(self, start: Line) -> int:
        return 4

    def start_in(self, data: Any, games: dict[str, Game]) -> Any:
        return DialogueState.from_json(data)

    def said(self, state: Any, architect: Agent | None) -> tuple[str, Line]:
        return "say", {"text": state.trials[-1].asides[-1].sent, "heard": state.now.heard}

    def speak(self, state: Any, line: Line) -> tuple[Any, bool, Any]:
        state = state.speak(line["text"])
        return state, state.now.heard == line["heard"], None

    def written(self, state: Any, action: Any) -> Any:
        return action.to_json()

    def action_in(self, state: Any, data: Any) -> Any:
        return Answer.from_json(data)


_BY_ID = {ENV_ID: Notation(), SERIES_ID: SeriesNotation(), TOKENS_ID: TokenNotation(), DIALOGUE_ID: DialogueNotation()}
_BY_STATE = {notation.state_form: notation for notation in _BY_ID.values()}


def notation_of(state: object) -> Notation:
    return _BY_STATE[type(state)]


def notation_named(rules: Any) -> Notation:
    check_choice("version of the rules", rules, _BY_ID)
    return _BY_ID[rules]
