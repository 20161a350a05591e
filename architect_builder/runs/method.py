"""The method interface, and finding methods through their entry points."""

from __future__ import annotations  # so that signatures can be read without the imports for type checking

import itertools
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, get_args, get_origin, get_type_hints

from architect_builder.agents import Agent
from architect_builder.agents.origin import SIZES
from architect_builder.agents.scripted import scripted_agent
from architect_builder.errors import InputError, check_choice, check_int, check_switch, plain
from architect_builder.game import (
    DIALOGUE,
    PAPER,
    ROLES,
    SERIES,
    TOKENS,
    Library,
    Role,
    Rules,
    Task,
    TokenRules,
    game_named,
    load_task,
)
from architect_builder.game.stream import CAPACITY, LENGTH, NUMBERED, STREAM, Source, Stream
from architect_builder.plugins import find_plugin, plugin_names

if TYPE_CHECKING:
    from architect_builder.runs.run import Run
    from architect_builder.runs.training import Training

GROUP = "architect_builder.methods"
USUAL_TASK = "default"
NO_TRAINING = "no method trains on the dialogue game; play it with architect-builder talk"
CHANNEL = "message_length", "vocab_size"
OWN_OPTIONS = {  # those of `Setup` that not every game takes
    PAPER: ("pointer",),
    SERIES: ("pointer", "series_length", "novelty", "test_series"),
    TOKENS: (*CHANNEL, "permuted"),
}


def _make_plain(settings: Any) -> None:
    for field in fields(settings):
        object.__setattr__(settings, field.name, plain(getattr(settings, field.name)))


@dataclass(frozen=True, kw_only=True)
class Setup:
    """The game that a run trains on, whatever its method."""

    HELP_TITLE = "game"

    game: str = PAPER
    """paper, series or tokens. By default the first that the method plays."""
    task: str = USUAL_TASK
    """letters, towers, procedural, large, scatter, bridges, cities, castles, houses, stream, or a shape or CSV file.

    By default letters, or stream in the series game.
    """
    seed: int = 0
    """Seeds everything random in the run."""
    capacity: int | None = None
    """Slots in the library, and words on offer.

    By default 30; 128 for large; 6 for scatter; 8 in the series game; and the two blocks in the token game.
    """
    width: int | None = None
    """Columns of the grid. By default the task's own."""
    height: int | None = None
    """Rows of the grid. By default the task's own."""
    shapes_per_scene: int | None = None
    """By default 2, or 3 for large."""
    task_seed: int = 0
    """Which shapes a generated task has."""
    pointer: bool = True
    """Whether the builder is told the pointed cell."""
    noise: float = 0.0
    """Chance that a word or a token is changed at random in training. Evaluation uses a clean channel."""
    series_length: int | None = None
    """Scenes in a series. By default 24."""
    novelty: float | None = None
    """On stream, the chance that a shape is a new one. By default 0.5."""
    test_series: int | None = None
    """How many of the test series score the run. By default all 100."""
    message_length: int | None = None
    """Tokens in a message of the token game. By default 3."""
    vocab_size: int | None = None
    """Tokens to choose from. By default 10."""
    permuted: bool = False
    """Swap the tokens on their way to the builder, in a way of this run's own, so that no code can be agreed before."""

    def __post_init__(self) -> None:
        _make_plain(self)
        check_int("seed", self.seed, 0, 2**32 - 1)
        object.__setattr__(self, "noise", Rules(pointer=self.pointer, noise=self.noise).noise)
        if self.capacity is not None:
            Library(capacity=self.capacity)
        object.__setattr__(self, "game", game_named(self.game))
        if self.game == DIALOGUE:
            raise InputError(NO_TRAINING)
        series = self.game == SERIES
        if self.task == USUAL_TASK:
            object.__setattr__(self, "task", STREAM if series else "letters")
        if series and self.capacity is None:
            object.__setattr__(self, "capacity", CAPACITY)
        for name in itertools.chain(*OWN_OPTIONS.values()):
            if name not in OWN_OPTIONS[self.game] and getattr(self, name) != getattr(Setup, name):
                games = " or the ".join(game for game, names in OWN_OPTIONS.items() if name in names)
                raise InputError(f"{name} applies only to the {games} game; leave it out")
        if self.game == TOKENS:
            TokenRules(**self.token_options)
            check_switch("permuted", self.permuted)
        if self.test_series is not None:
            check_int("test_series", self.test_series, 1, NUMBERED)

    @property
    def game_options(self) -> dict[str, Any]:
        """The game, unless it is the paper's, and those of its own options that are set."""
        own = {name: getattr(self, name) for name in ("game", "capacity", "series_length", "novelty", *CHANNEL)}
        return {name: value for name, value in own.items() if value is not None and self.game != PAPER}

    @property
    def token_options(self) -> dict[str, Any]:
        return {name: value for name, value in self.game_options.items() if name in CHANNEL}

    @property
    def sizes(self) -> dict[str, int]:
        """Those of `load_task`'s options that it sets."""
        return {name: getattr(self, name) for name in SIZES if getattr(self, name) != getattr(Setup, name)}

    def load_task(self, base: Task | None = None) -> Task:
        """The task that it names or else `base`, at its sizes."""
        task = load_task(base or self.task, **self.sizes)
        if self.game == SERIES:
            Source(task, "train", LENGTH if self.series_length is None else self.series_length, self.novelty)
        elif isinstance(task, Stream):
            raise InputError(f"{STREAM!r} is a task of the series game; give it --game series")
        return task


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    """A way to train one seat or both.

    Subclass it as a frozen dataclass: each field becomes an option of `architect-builder train`, and is stored with the
    run, so it must be a JSON value.
    """

    extra: ClassVar[str | None] = None
    """The extra that it needs installed."""
    quick: ClassVar[Mapping[str, Any]] = {}
    """The options that `--quick` sets, to finish in seconds."""
    games: ClassVar[Mapping[str, Mapping[str, Any]]] = {PAPER: {}}
    """The games that it plays, its usual one first, each with the options whose defaults differ there."""
    resumes_exactly: ClassVar[bool] = False
    """Whether a resumed run ends with the numbers of an unbroken one. If not, its summary says that it was resumed."""

    def __post_init__(self) -> None:
        """Check the options. An override calls this first, which checks the switches and the `Literal` choices."""
        _make_plain(self)
        for name, hint in get_type_hints(type(self)).items():
            if get_origin(hint) is Literal or hint is bool:
                check_choice(name, getattr(self, name), get_args(hint) or (True, False))

    @classmethod
    def defaults_in(cls, game: str, quick: bool = False) -> dict[str, Any]:
        """The options that it starts from in that game, where they are not its fields' defaults."""
        if game not in cls.games:
            raise InputError(f"{name_of(cls)} does not play the {game} game; it plays: {', '.join(cls.games)}")
        return {**cls.games[game], **(cls.quick if quick else {})}

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        names = [field.name for field in fields(cls)]
        for name in options:
            check_choice("option", name, names)
        return cls(**options)

    @property
    def roles(self) -> tuple[Role, ...]:
        """The seats that it trains."""
        return ROLES

    @property
    @abstractmethod
    def supervision(self) -> str:
        """What it is given to learn from, such as "reward alone". Tables rank only methods that were given the same."""

    def supervision_of(self, run: Run) -> str:
        """What `run` was given. Override it if that depends on more than the options."""
        return self.supervision

    def plugins(self) -> list[type]:
        """The classes that its options name. A sweep trains it again when their code changes, as when its own does."""
        return []

    def check_setup(self, setup: Setup, task: Task) -> None:  # noqa: B027
        """Before a new run, refuse a game that it cannot train on, or options that would have no effect."""

    def refuse_idle(self, reason: str, *names: str) -> None:
        """For `check_setup`: refuse any of these options that has been changed, since it does nothing for `reason`."""
        for field in fields(self):
            if field.name in names and getattr(self, field.name) not in (field.default, self.quick.get(field.name)):
                raise InputError(f"{field.name} has no effect {reason}; leave it out")

    @abstractmethod
    def train(self, run: Training) -> None:
        """Learn, calling `run.report` now and then and `run.save` at least at the end.

        Go on from `run.restore()` if it has one.
        """

    @abstractmethod
    def load(self, run: Run, role: Role) -> Agent:
        """The trained agent for one of `roles`."""

    def members(self, run: Run, role: Role) -> list[Agent]:
        """Override it if the method trains a population: its agents for one of `roles`, that of `load` first."""
        return [self.load(run, role)]

    def partner(self, run: Run, role: Role, library: Library | None) -> Agent:
        """Who fills a seat that it does not train."""
        return scripted_agent(role, library)


def method_names() -> list[str]:
    return plugin_names(GROUP)


def name_of(method: type[Method]) -> str:
    """The name that it is installed under or, if there is none, `module:Class`."""
    own = f"{method.__module__}:{method.__qualname__}"
    return next((point.name for point in entry_points(group=GROUP) if point.value == own), own[-100:])


def find_method(name: str) -> type[Method]:
    """The installed method with this name. `module:Class` is found only in a module that is imported already."""
    remedy = "open its run in Python, as Run(path, method=ItsClass)"
    return find_plugin(GROUP, "method", name, Method, remedy)  # type: ignore[type-abstract]
