"""The record of one episode, which every metric is computed from."""

import itertools
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from architect_builder.agents import Exchange
from architect_builder.evaluation.rounds import Round, TokenRound
from architect_builder.game import ARCHITECT, GameState, Role, SeriesState


class Note(NamedTuple):
    """A value that was added to an episode's metadata after so many `rounds` of it."""

    rounds: int
    key: str
    value: Any


@dataclass
class Episode:
    """The rounds played from `start`.

    `end` is the last state reached; unless it is `done`, the episode was cut short.
    `id` marks its lines in a transcript.
    """

    start: GameState
    end: GameState
    players: dict[str, str] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)
    rounds: list[Round] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    id: str = field(default="", compare=False, kw_only=True)

    @property
    def title(self) -> str:
        return self.start.scene.name

    def rows(self) -> list[dict[str, Any]]:
        """What a table says of each round."""
        return [r.row() for r in self.rounds]

    def add_round(self, after: Any, action: Any, reward: float, intent: Any, seconds: tuple[float, float]) -> None:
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
class ManyScenes(Episode):
    """An episode of several scenes. Its rounds hold the `GameState`s of their scenes.

    Attributes:
        scenes: An `Episode` for each scene that has begun.
        costs: That of each scene that has ended.
    """

    start: Any
    end: Any
    scenes: list[Episode] = field(default_factory=list)
    costs: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.scenes.append(Episode(self.start.now, self.start.now))

    @property
    def title(self) -> str:
        return f"a series of {self.start.length}"

    def _reach(self, after: Any, scene: GameState) -> None:
        self.scenes[-1].end = scene
        if scene.done:
            self.costs.append(after.tally.cost - self.end.tally.cost)
            self.scenes += [Episode(after.now, after.now)] * (not after.done)
        self.end = after

    @property
    def first_scene(self) -> int:
        """The number, from 1, of the scene that it began in."""
        return min(self.start.tally.scenes + 1, self.start.length)

    def scene_number(self, scene: Episode) -> int:
        """That of one of `scenes` in its series, from 1."""
        return next(number for number, one in enumerate(self.scenes, self.first_scene) if one is scene)

    def moment(self, rounds: int) -> tuple[Episode, int]:
        for scene in self.scenes:
            if rounds <= len(scene.rounds):
                break
            rounds -= len(scene.rounds)
        return scene, rounds

    def _about_scene(self, number: int) -> dict[str, Any]:
        raise NotImplementedError

    def rows(self) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = []
        for number, (scene, cost) in enumerate(itertools.zip_longest(self.scenes, self.costs), self.first_scene):
            about = {**self._about_scene(number), "scene_number": number, "scene_cost": cost}
            rows += [
                {**about, **r.row(), "round": n} for n, r in enumerate(scene.rounds, self.start.round + len(rows) + 1)
            ]
        return rows


@dataclass
class SeriesEpisode(ManyScenes):
    """A series, whose `start` and `end` are `SeriesState`s."""

    start: SeriesState
    end: SeriesState

    def add_round(self, after: Any, action: Any, reward: float, intent: Any, seconds: tuple[float, float]) -> None:
        spoken, (scene, _) = self.end, self.end.answered(action)
        intent = None if spoken.naming else intent
        self.rounds.append(Round(spoken.now, scene, action, reward, intent, seconds, spoken.naming, spoken.named))
        self.scenes[-1].rounds.append(self.rounds[-1])
        self._reach(after, scene)

    def add_stop(self, after: Any) -> None:
        self._reach(after, self.end.now.stop())

    def _about_scene(self, number: int) -> dict[str, Any]:
        names = self.start.series.names
        return {"scene": names[number - 1] if names else None}

    def rows(self) -> list[dict[str, Any]]:
        return [
            {**row, "naming_of_last": r.naming and r.naming.last, "naming_is_legal": r.naming and r.named}
            for row, r in zip(super().rows(), self.rounds, strict=True)
        ]


class TokenEpisode(Episode):
    """An episode of the token game, in which an intent is a slot and a cell."""

    def add_round(self, after: Any, action: Any, reward: float, intent: Any, seconds: tuple[float, float]) -> None:
        slot, cell = intent or (None, None)
        self.rounds.append(TokenRound(self.end, after, action, reward, slot, seconds, aim=cell))
        self.end = after
