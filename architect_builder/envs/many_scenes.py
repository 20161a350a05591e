"""What the series and dialogue games share: an episode is a numbered series of scenes, and brings its own library."""

from typing import Any, ClassVar

from architect_builder.envs.base import GameEnv
from architect_builder.envs.options import Fixed
from architect_builder.errors import InputError
from architect_builder.game import Game, GameState, Library, Role


class ManyScenesEnv(GameEnv):
    _starts: tuple[str, ...] = ("series", "state", "scene")
    _why_no_library: ClassVar[str]
    series_length: Any = Fixed("series_length")
    novelty: Any = Fixed("novelty")

    def set_library(self, library: Library, role: Role | None = None) -> None:
        raise InputError(self._why_no_library)

    def openings(self) -> list[GameState]:
        return []

    def _numbered_start(self, number: Any, game: Game) -> Any:
        raise NotImplementedError

    def _asked_start(self, name: str, value: Any, game: Game) -> Any:
        if name == "scene":
            raise InputError("an episode of this game is a series; ask reset for a 'series' by its number")
        return self._numbered_start(value, game)

    def _fixed_parts(self, state: Any, game: Game) -> dict[str, object]:
        length = self.series_length if state is None else state.length
        return {**super()._fixed_parts(state, game), "series_length": length}
