"""The record of one episode, which every metric is computed from."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from architect_builder.agents import Exchange
from architect_builder.game import ARCHITECT, GameState, Message, Role


class Note(NamedTuple):
    """A value that was added to an episode's metadata after so many `rounds` of it."""

    rounds: int
    key: str
    value: Any


class Round(NamedTuple):
    """One instruction and its answer.

    Attributes:
        spoken: The state after the architect's move.
        after: The state after the builder's.
        action: The builder's action; with `builder_actions="cells"`, the bitboard of its grid.
        intent: The slot that the architect meant, if it says.
        seconds: How long the architect took, and the builder.
    """

    spoken: GameState
    after: GameState
    action: int
    reward: float
    intent: int | None
    seconds: tuple[float, float]

    @property
    def message(self) -> Message:
        assert self.spoken.message is not None
        return self.spoken.message

    @property
    def word(self) -> int:
        """The word sent."""
        return self.message.word

    @property
    def heard(self) -> int | None:
        return self.spoken.heard

    @property
    def pointer(self) -> int:
        return self.message.pointer

    @property
    def placed(self) -> int:
        """The bitboard of the cells added."""
        return self.after.built & ~self.spoken.built

    @property
    def target(self) -> int | None:
        """The correct next grid, if the intent is known."""
        moves = self.spoken.game.architect
        return None if self.intent is None else self.spoken.built | moves.stamp(self.intent, self.pointer)

    @property
    def placed_an_entry(self) -> bool:
        """Whether the builder did nothing but lay one of the architect's entries at the pointer."""
        moves, change = self.spoken.game.architect, self.after.built ^ self.spoken.built
        return change == self.placed != 0 and any(
            change == moves.stamp(slot, self.pointer) for slot in range(moves.size)
        )


@dataclass
class Episode:
    """The rounds played from `start`.

    `end` is the last state reached; unless it is `done`, the episode was cut short.
    """

    start: GameState
    end: GameState
    players: dict[str, str] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)
    rounds: list[Round] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    def note(self, key: str, value: Any) -> None:
        """`metadata` keeps the latest value of each key, and `notes` all of them."""
        if key in self.metadata and all(note.key != key for note in self.notes):
            self.notes.append(Note(-1, key, self.metadata[key]))  # the value that the episode began with
        self.metadata[key] = value
        self.notes.append(Note(len(self.rounds), key, value))

    def exchanges(self, role: Role) -> list[Exchange]:
        """What one seat may learn from: the rounds in which a word arrived and the intent is known."""
        exchanges = []
        for r in self.rounds:
            if r.heard is not None and r.target is not None:
                view = r.spoken.view(role)
                word, intent = (r.word, r.intent) if role == ARCHITECT else (r.heard, None)
                exchanges.append(Exchange(view.built, word, view.pointer, r.after.built, r.target, intent))
        return exchanges
