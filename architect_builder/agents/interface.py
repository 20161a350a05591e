"""What an agent must and may provide."""

from __future__ import annotations

import copy
from typing import Any, NamedTuple, Protocol, runtime_checkable

from architect_builder.errors import InputError, check_int, unknown
from architect_builder.game import Board, Entry, Library, Moves, Scene


@runtime_checkable
class Agent(Protocol):
    """A player of either seat. Besides these two methods it may have:

    - `library`: the `Library` that its seat uses.
    - `options`: a dict of the rule options that it needs, such as `{"builder_actions": "cells"}`.
    - `sit(moves)`: called before each `reset` with its seat's `Moves`, which hold the board and the library.
    - `intent` (architects): the entry meant by the last action, as a slot or an `Entry`. The builder never sees it.
    - `learn(exchanges)`: called with an episode's `Exchange`s when it ends, if learning is switched on.
    - `learning`: is set before each episode to whether it will be learnt from, so that the agent can explore.
    """

    def reset(self, scene: Scene | None) -> None:
        """An episode begins. A builder gets None."""

    def act(self, observation: Any, mask: Any) -> Any:
        """Return an action. An architect may return None to stop. `mask` is None for a "cells" builder."""


class Exchange(NamedTuple):
    """One round as a learner is shown it. Grids are bitboards.

    Attributes:
        grid: The grid before the round.
        word: The word as this seat sent or heard it.
        pointer: The pointed cell; None for a builder that gets no pointer.
        built: The grid that the builder made.
        target: The correct next grid.
        intent: The slot that the architect meant; None for the builder.
    """

    grid: int
    word: int
    pointer: int | None
    built: int
    target: int
    intent: int | None


def seat_agent(agent: Agent, moves: Moves, scene: Scene | None) -> None:
    """Start an episode for `agent`."""
    if sit := getattr(agent, "sit", None):
        sit(moves)
    agent.reset(scene)


def intended_slot(architect: Agent | None, library: Library) -> int | None:
    intent = getattr(architect, "intent", None)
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
