"""The record of one episode, which every metric is computed from."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from architect_builder.agents import Exchange
from architect_builder.game import ARCHITECT, GameState, Message, Naming, Role, SeriesState, TokenState
from architect_builder.game.round import NOTHING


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
        naming: What the architect said, if it was a naming. Its slot is then the `word`, and there is no pointer.
        named: Whether that was legal.
        aim: In the token game, the cell of the `intent`.
    """

    spoken: GameState
    after: GameState
    action: int
    reward: float
    intent: int | None
    seconds: tuple[float, float]
    naming: Naming | None = None
    named: bool = False
    aim: int | None = None

    @property
    def message(self) -> Message:
        assert self.spoken.message is not None
        return self.spoken.message

    @property
    def word(self) -> Any:
        """The word sent, which in the token game is a tuple of tokens."""
        return self.message.word

    @property
    def heard(self) -> Any:
        return self.spoken.heard

    @property
    def pointer(self) -> int:
        return self.message.pointer

    @property
    def has_pointer(self) -> bool:
        """A naming has none, and nor has a message of tokens."""
        return self.pointer != NOTHING

    @property
    def laid(self) -> tuple[int, int] | None:
        """The slot and cell of what a builder that picks entries laid, if anything."""
        return self.spoken.game.board.codec.decode(self.action) if self.placed else None

    @property
    def meant(self) -> tuple[int, int] | None:
        """In the token game, the slot and cell of the intent or, if the architect does not say, what was `laid`."""
        return self.laid if self.intent is None or self.aim is None else (self.intent, self.aim)

    @property
    def placed(self) -> int:
        """The bitboard of the cells added."""
        return self.after.built & ~self.spoken.built

    @property
    def target(self) -> int | None:
        """The correct next grid, if the intent is known."""
        moves, cell = self.spoken.game.architect, self.pointer if self.aim is None else self.aim
        return None if self.intent is None else self.spoken.built | moves.stamp(self.intent, cell)

    @property
    def placed_an_entry(self) -> bool:
        """Whether the builder did nothing but lay one of the architect's entries at the pointer."""
        moves, change = self.spoken.game.architect, self.after.built ^ self.spoken.built
        stamps = (moves.stamp(slot, self.pointer) for slot in range(moves.size))
        return self.has_pointer and change == self.placed != 0 and change in stamps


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

    @property
    def title(self) -> str:
        return self.start.scene.name

    def add_round(
        self, after: Any, action: int, reward: float, intent: int | None, seconds: tuple[float, float]
    ) -> None:
        """The builder has moved from `end`, which led to the state `after`."""
        self.rounds.append(Round(self.end, after, action, reward, intent, seconds))
        self.end = after

    def add_stop(self, after: Any) -> None:
        self.end = after

    def moment(self, rounds: int) -> tuple[Episode, int]:
        """The scene in which the last of so many rounds was played, and its rounds until then."""
        return self, rounds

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


@dataclass
class SeriesEpisode(Episode):
    """A series, whose `start` and `end` are `SeriesState`s. Its rounds hold the `GameState`s of their scenes.

    Attributes:
        scenes: An `Episode` for each scene that has begun.
        costs: That of each scene that has ended.
    """

    start: SeriesState  # type: ignore[assignment]
    end: SeriesState  # type: ignore[assignment]
    scenes: list[Episode] = field(default_factory=list)
    costs: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.scenes.append(Episode(self.start.now, self.start.now))

    @property
    def title(self) -> str:
        return f"a series of {len(self.start.series.goals)}"

    def add_round(
        self, after: Any, action: int, reward: float, intent: int | None, seconds: tuple[float, float]
    ) -> None:
        spoken, (scene, _) = self.end, self.end.answered(action)
        intent = None if spoken.naming else intent
        self.rounds.append(Round(spoken.now, scene, action, reward, intent, seconds, spoken.naming, spoken.named))
        self.scenes[-1].rounds.append(self.rounds[-1])
        self._reach(after, scene)

    def add_stop(self, after: Any) -> None:
        self._reach(after, self.end.now.stop())

    def _reach(self, after: SeriesState, scene: GameState) -> None:
        self.scenes[-1].end = scene
        if scene.done:
            self.costs.append(after.tally.cost - self.end.tally.cost)
            self.scenes += [Episode(after.now, after.now)] * (not after.done)
        self.end = after

    def scene_number(self, scene: Episode) -> int:
        """That of one of `scenes` in its series, from 1."""
        first = min(self.start.tally.scenes, len(self.start.series.goals) - 1)
        return first + next(number for number, one in enumerate(self.scenes, 1) if one is scene)

    def moment(self, rounds: int) -> tuple[Episode, int]:
        for scene in self.scenes:
            if rounds <= len(scene.rounds):
                break
            rounds -= len(scene.rounds)
        return scene, rounds


class TokenEpisode(Episode):
    """An episode of the token game, in which an intent is a slot and a cell."""

    def add_round(self, after: Any, action: int, reward: float, intent: Any, seconds: tuple[float, float]) -> None:
        slot, cell = intent or (None, None)
        self.rounds.append(Round(self.end, after, action, reward, slot, seconds, aim=cell))
        self.end = after


def episode_from(state: GameState | SeriesState, players: dict[str, str], metadata: dict[str, Any]) -> Episode:
    if isinstance(state, SeriesState):
        return SeriesEpisode(state, state, players, metadata)
    return (TokenEpisode if isinstance(state, TokenState) else Episode)(state, state, players, metadata)
