"""One dialogue on the server: what each browser is sent of it, and the moves that each may make."""

import time
from collections.abc import Mapping
from typing import Any

from architect_builder.errors import InputError, check_choice
from architect_builder.experiments.pair import Pair
from architect_builder.game import ARCHITECT, BUILDER, Answer, Block, DialogueState, Role, cells_of
from architect_builder.game.answers import checked_text, one_line
from architect_builder.game.blocks import blocks_from_json, blocks_to_json
from architect_builder.game.dialogue import misfit

MOVES = {"message": ARCHITECT, "place": BUILDER, "end_turn": BUILDER}


def shown(state: DialogueState, seat: Role) -> dict[str, Any]:
    """That seat's view and the mean score so far; and on the builder's turn, the blocks that would fit."""
    view = state.view(seat)
    legal = cells_of(view.moves.legal(view.built)) if view.active and seat == BUILDER else ()
    fits = blocks_to_json(block for action in legal for block in view.moves.blocks(action))
    return {**view.to_json(), "fits": fits, "score": state.score}


def fitting_block(state: DialogueState, data: Any) -> Block:
    """A person is stopped from laying a block that does not fit, so none is recorded as skipped."""
    (block,) = blocks_from_json([data])
    if reason := misfit(state.game.builder, state.now.built, block):
        raise InputError(f"that block does not fit: {reason}")
    return block


class Table:
    """A `pair`, and the time `since` which it has waited for a move.

    Attributes:
        thinking: Whether an agent has been asked for its move.
    """

    def __init__(self, pair: Pair) -> None:
        self.pair, self.since, self.thinking = pair, time.monotonic(), False
        self._ready: dict[Role, int] = {}  # the scenes that each seat is known to have left behind

    def ready(self, seat: Role) -> None:
        """A player has left the last scene's result. Their move is timed from here, once in a scene."""
        state = self.pair.state
        if self._ready.get(seat, 0) < state.tally.scenes and state.turn == seat:
            self.since = time.monotonic()
            self.pair.recorder.restart_clock()
        self._ready[seat] = state.tally.scenes

    def play(self, seat: Role, action: Mapping[str, Any]) -> None:
        """A move says `at` which scene and round it was made, so one that is sent twice is played once."""
        check_choice("move", action["do"], MOVES)
        state = self.pair.state
        if MOVES[action["do"]] != seat:
            raise InputError(f"that is no move of the {seat}'s")
        if state.turn != seat or action["at"] != [state.tally.scenes, state.now.round]:
            raise InputError("it is not your turn, or the game has moved on")
        if action["do"] == "place":
            return self.move(Answer((fitting_block(state, action["block"]),), ends_turn=False))
        if len(text := one_line(checked_text("a message", action.get("text", "")))) > state.rules.max_characters:
            raise InputError(f"a message can have at most {state.rules.max_characters} characters")
        if seat == ARCHITECT and not text:
            raise InputError("write a message first")
        return self.move(text if seat == ARCHITECT else Answer(reply=text))

    def move(self, move: str | Answer) -> None:
        state = self.pair.state
        self._ready[state.turn or ARCHITECT], self.since = state.tally.scenes, time.monotonic()
        self.pair.move(move)
