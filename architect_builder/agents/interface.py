"""What an agent must and may provide."""

from __future__ import annotations

import copy
from typing import Any, Protocol, runtime_checkable

from architect_builder.agents.abilities import HasIntent, Sits
from architect_builder.errors import InputError, check_int, unknown
from architect_builder.game import Board, Entry, Library, Moves, Scene


@runtime_checkable
class Agent(Protocol):
    """A player of either seat. `architect_builder.agents.abilities` declares what else it may have."""

    def reset(self, scene: Scene | None) -> None:
        """An episode begins. A builder gets None."""

    def act(self, observation: Any, mask: Any) -> Any:
        """Return an action. An architect may return None to stop. `mask` is None for a "cells" builder."""


def seat_agent(agent: Agent, moves: Moves, scene: Scene | None) -> None:
    """Start an episode for `agent`."""
    if isinstance(agent, Sits):
        agent.sit(moves)
    agent.reset(scene)


def intended_slot(architect: Agent | None, library: Library) -> int | None:
    intent = architect.intent if architect is not None and isinstance(architect, HasIntent) else None
    if isinstance(intent, Entry):
        if intent not in library.entries:
            raise unknown("intent", "an entry outside the architect's library", range(len(library)))
        return library.entries.index(intent)
    return None if intent is None else check_int("an architect's intent", intent, 0, len(library) - 1)


def copy_of(agent: Agent) -> Agent:
    """An agent of its own for another game, since one agent can be in only one episode at a time."""
    try:
        return copy.deepcopy(agent)
    except (TypeError, RuntimeError) as error:
        raise InputError(
            f"this {type(agent).__name__} is wanted in two episodes at once, and cannot be copied ({error}); "
            "give each environment an agent of its own"
        ) from None


def check_board(agent: object, board: Board, moves: Moves) -> None:
    """For the `sit` of an agent that can play only on the board that it was trained on."""
    if moves.board != board:
        raise InputError(f"this {type(agent).__name__} was trained on {board}, not {moves.board}; give it its own task")
