"""What an agent must and may provide."""

import copy
from typing import Any, Protocol, runtime_checkable

from architect_builder.agents.abilities import HasIntent, Peeks, ReadsRules, Sits, Varies
from architect_builder.errors import InputError, check_int, unknown
from architect_builder.game import Board, Entry, Moves, Rules, Scene, Series


@runtime_checkable
class Agent(Protocol):
    """A player of either seat. `architect_builder.agents.abilities` declares what else it may have."""

    def reset(self, scene: Scene | None) -> None:
        """An episode begins. A builder gets None, and so does either seat of a series or a dialogue."""

    def act(self, observation: Any, mask: Any) -> Any:
        """Return an action. An architect may return None to stop. `mask` is None where the seat has none."""


def seat_agent(agent: Agent, moves: Moves, briefing: Scene | Series | int | None, rules: Rules | None = None) -> Moves:
    """Start an episode for `agent`. A series is shown only to a yardstick, and a number is a seed. Returns `moves`."""
    if rules and isinstance(agent, ReadsRules):
        agent.read_rules(rules)
    keep_seated(agent, moves, None)
    agent.reset(None if isinstance(briefing, Series | int) else briefing)
    if isinstance(briefing, Series) and isinstance(agent, Peeks):
        agent.peek(briefing)
    if isinstance(briefing, int) and isinstance(agent, Varies):
        agent.vary(briefing)
    return moves


def keep_seated(agent: Agent, moves: Moves, before: Moves | None) -> Moves:
    """Tell `agent` of its library, if that is not the one `before`. Returns `moves`."""
    if moves is not before and isinstance(agent, Sits):
        agent.sit(moves)
    return moves


def _intent_of(architect: Agent | None) -> Any:
    return architect.intent if architect is not None and isinstance(architect, HasIntent) else None


def intended_slot(architect: Agent | None, moves: Moves) -> int | None:
    if isinstance(intent := _intent_of(architect), Entry):
        if intent not in (library := moves.library).entries:
            raise unknown("intent", "an entry outside the architect's library", range(len(library)))
        return library.entries.index(intent)
    return None if intent is None else check_int("an architect's intent", intent, 0, moves.size - 1)


def intended_placement(architect: Agent | None, moves: Moves) -> tuple[int, int] | None:
    return checked_placement(_intent_of(architect), moves)


def checked_placement(intent: Any, moves: Moves) -> tuple[int, int] | None:
    """An intent of the token game."""
    if intent is None:
        return None
    if not isinstance(intent, tuple | list) or len(intent) != 2:
        raise InputError(f"in the token game an architect's intent is a slot and a cell, not {intent!r:.60}")
    slot = check_int("the slot of an intent", intent[0], 0, moves.size - 1)
    return slot, check_int("the cell of an intent", intent[1], 0, moves.cells - 1)


def copy_of(agent: Agent) -> Agent:
    """An agent of its own for another game, since one agent can be in only one episode at a time."""
    try:
        return copy.deepcopy(agent)
    except (TypeError, RuntimeError) as error:
        raise InputError(
            f"this {type(agent).__name__} is wanted in two episodes at once, and cannot be copied ({error}); "
            "give each environment an agent of its own"
        ) from None


def not_seated(agent: object) -> InputError:
    return InputError(f"{type(agent).__name__} is not seated; first call agent.sit(env.unwrapped.view(role).moves)")


def check_board(agent: object, board: Board, moves: Moves) -> None:
    """For the `sit` of an agent that can play only on the board that it was trained on."""
    if moves.board != board:
        raise InputError(f"this {type(agent).__name__} was trained on {board}, not {moves.board}; give it its own task")
