"""`ArchitectBuilderSeries-v0` in each API: the usual environments, with a series for an episode."""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from architect_builder.agents import Agent, Namer
from architect_builder.envs import chance
from architect_builder.envs.both_seats import BothSeatsVectorEnv
from architect_builder.envs.copies import Copies
from architect_builder.envs.libraries import Libraries
from architect_builder.envs.many_scenes import ManyScenesEnv
from architect_builder.envs.one_episode import OneEpisode
from architect_builder.envs.options import Options, SeriesOptions
from architect_builder.envs.series_batch import SeriesBatch
from architect_builder.envs.single import ArchitectBuilderEnv
from architect_builder.envs.two_seats import METADATA, ArchitectBuilderAEC, ArchitectBuilderParallel
from architect_builder.envs.vector import ArchitectBuilderVectorEnv
from architect_builder.errors import InputError
from architect_builder.game import ARCHITECT, SERIES_ID, Game, Library, Role, SeriesLayout, SeriesState
from architect_builder.game.limits import MAX_VECTOR_BYTES
from architect_builder.game.rules import SERIES
from architect_builder.game.stream import CAPACITY, Source

STARTS_AFRESH = "a series starts with the two blocks, and its library grows only by naming"


class _Series(ManyScenesEnv):
    """Its options, and the states that its episodes start from.

    Attributes:
        source: The series of its split; `source.numbered(0)` is the first.
    """

    game = SERIES
    _options, _rule_options, _state_form = SeriesOptions, SeriesOptions.RULES, SeriesState
    _why_no_library = STARTS_AFRESH
    layout: SeriesLayout

    def _set_up(self, o: Any) -> dict[str, Any]:
        self.source = Source(self.task, o.split, o.series_length, o.novelty)
        self.scenes = self.source.scenes
        blocks = Options(library="primitives", capacity=CAPACITY if o.capacity is None else o.capacity)
        self._libraries = Libraries(self.task, self.rules, blocks, False)
        self.layout = SeriesLayout(self.task.board, self._libraries.capacity)
        return {"novelty": self.source.novelty}

    def _usual_partners(self) -> list[Agent]:
        return [Namer()] if self._other == ARCHITECT else []

    def _bad_action(self, role: Role, action: object, form: str = "") -> InputError:
        return super()._bad_action(role, action, f", or a naming from {self.layout.placements} on")

    def _checked_game(self, game: Game) -> Game:
        if max(game.architect.size, game.builder.size) > 2:
            raise InputError(f"an agent brings a library of its own, but {STARTS_AFRESH}")
        return game

    def _numbered_start(self, number: Any, game: Game) -> Any:
        return SeriesState.start(self._checked_game(game), self.source.numbered(number))


class _OneSeries(_Series, OneEpisode):
    _told: tuple[object, dict[str, Any]] = None, {}  # the latest tally, and its facts

    @property
    def library(self) -> Library:
        """That of the series in progress."""
        return self._libraries.by_role[ARCHITECT] if self._state is None else self._state.game.architect.library

    @library.setter
    def library(self, library: Library) -> None:
        self.set_library(library)

    @property
    def game_state(self) -> SeriesState:  # type: ignore[override]
        """The immutable state of the series. `reset(options={"state": ...})` restores it or its JSON form."""
        return cast(SeriesState, super().game_state)

    def _drawn_start(self, key: int, game: Game) -> Any:
        return SeriesState.start(self._checked_game(game), self.source.drawn(chance.draw_series(key)))

    def briefing(self, role: Role) -> Any:
        return self.game_state.series if role == ARCHITECT else None

    def _info(self, state: Any, role: Role, size: int, mask: Any, over: bool) -> dict[str, Any]:
        if state.tally is not self._told[0]:
            self._told = state.tally, state.tally.facts(self.series_length)
        info = {"instructions": state.round, "library_size": size, **self._told[1]}
        if mask is not None:
            info["action_mask"] = mask
        return info


class _ManySeries(_Series, Copies):
    _batch: SeriesBatch

    def _most_copies(self, masked: set[Role]) -> int:
        return MAX_VECTOR_BYTES // (
            self.layout.size + self.layout.actions + self.series_length * self.layout.cells // 4
        )

    def _new_batch(self, masked: set[Role]) -> SeriesBatch:
        return SeriesBatch(self.num_envs, self.layout, self.rules, self.series_length)

    def _scene(self, row: int) -> Any:
        return self._batch.series[row]

    def _start(self, rows: NDArray[np.intp], game: Game, asked: Any = None) -> None:
        if asked:
            self._batch.restore(rows, asked)
        else:
            series = [self.source.drawn(seed) for seed in chance.draw_series(self._keys[rows]).tolist()]
            self._batch.begin(rows, self._checked_game(game), series)


class SeriesAEC(_OneSeries, ArchitectBuilderAEC):
    """The series game in PettingZoo's AEC API. `stop` ends the scene."""

    metadata = {**METADATA, "name": SERIES_ID}  # noqa: RUF012


class SeriesParallel(_OneSeries, ArchitectBuilderParallel):
    """The series game in PettingZoo's parallel API."""

    metadata = SeriesAEC.metadata


class SeriesEnv(_OneSeries, ArchitectBuilderEnv):
    """One seat of the series game. The default architect is `Namer`."""


class SeriesVectorEnv(_ManySeries, ArchitectBuilderVectorEnv):
    """Copies of `SeriesEnv`, stepped as arrays. Each has its own library."""


class SeriesBothSeats(_ManySeries, BothSeatsVectorEnv):
    """Copies of the two-seat series game. Each has its own library."""
