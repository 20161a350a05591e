"""What an agent may have besides `reset` and `act`. It need not inherit from these: having the member is enough."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

from architect_builder.game import Entry, Library, Moves, Rules, Series


class Exchange(NamedTuple):
    """One round as a learner is shown it. Grids are bitboards.

    Attributes:
        grid: The grid before the round.
        word: The word, or the tokens, as this seat sent or heard it.
        pointer: The pointed cell; None for a builder that gets no pointer.
        built: The grid that the builder made.
        target: The correct next grid.
        intent: The slot that the architect meant; None for the builder.
    """

    grid: int
    word: Any
    pointer: int | None
    built: int
    target: int
    intent: int | None


@runtime_checkable
class HasLibrary(Protocol):
    @property
    def library(self) -> Library | None:
        """The library that its seat uses."""


@runtime_checkable
class HasOptions(Protocol):
    @property
    def options(self) -> Mapping[str, Any]:
        """The rule options that it needs, such as `{"builder_actions": "cells"}`."""


@runtime_checkable
class HasIntent(Protocol):
    @property
    def intent(self) -> int | Entry | tuple[int, int] | None:
        """The entry that an architect meant by its last action, or its slot. The builder never sees it.

        In the token game, where there is no pointer, it is a slot and a cell.
        """


@runtime_checkable
class HasWords(Protocol):
    @property
    def words(self) -> Sequence[int]:
        """An architect's word for each slot of its library, where word k need not mean entry k."""


@runtime_checkable
class Sits(Protocol):
    def sit(self, moves: Moves) -> None:
        """Called before each `reset` and after each naming, with its seat's board and library."""


@runtime_checkable
class ReadsRules(Protocol):
    def read_rules(self, rules: Rules) -> None:
        """Called before each episode's `sit`, with the rule options. In the token game they are `TokenRules`."""


@runtime_checkable
class Peeks(Protocol):
    def peek(self, series: Series) -> None:
        """Shows an architect the whole series and its hidden parts, after `reset`. That makes it a yardstick."""


@runtime_checkable
class Varies(Protocol):
    def vary(self, seed: int) -> None:
        """In a dialogue, gives an architect a seed for its wording, after `reset`. It follows the environment's."""


@runtime_checkable
class Learns(Protocol):
    def learn(self, exchanges: Sequence[Exchange]) -> None:
        """Called when an episode ends, if learning is switched on."""


@runtime_checkable
class Explores(Protocol):
    learning: bool
    """Is set before each episode to whether it will be learnt from."""


def library_of(agent: object) -> Library | None:
    return agent.library if agent is not None and isinstance(agent, HasLibrary) else None
