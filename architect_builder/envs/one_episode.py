"""One episode at a time: what the AEC, parallel and single-seat environments share."""

import secrets
from collections.abc import Mapping
from typing import Any, Protocol

from architect_builder.envs import chance
from architect_builder.envs.base import NOT_STARTED, GameEnv
from architect_builder.errors import InputError, check_int
from architect_builder.game import Game, GameState, Role, View
from architect_builder.game.board import unpack
from architect_builder.game.round import told_score
from architect_builder.meter import METER


class Watcher(Protocol):
    """Is told of each move as it happens. Only `flush`, which follows each whole step, may fail."""

    def began(self, state: GameState) -> None: ...
    def spoke(self, state: GameState) -> None: ...
    def built(self, state: GameState, action: int, reward: float) -> None: ...
    def stopped(self, state: GameState) -> None: ...
    def ended(self, state: GameState) -> None: ...
    def flush(self) -> None: ...


class OneEpisode(GameEnv):
    """Holds the state of the episode in progress. Another game's state has the methods of a `GameState`."""

    def __init__(self) -> None:
        self.next_watcher: Watcher | None = None  # watches from the next reset on
        self._watcher: Watcher | None = None
        self._state: Any = None
        self._key: int | None = None

    def __getstate__(self) -> dict[str, Any]:
        # A copy must not write into the original's transcript.
        return {**self.__dict__, "next_watcher": None, "_watcher": None}

    @property
    def game_state(self) -> GameState:
        """The immutable state of the episode. `reset(options={"state": ...})` restores it or its JSON form."""
        if self._state is None:
            raise InputError(NOT_STARTED)
        return self._state

    def view(self, role: Role) -> View:
        """Only what that seat may know."""
        return self.game_state.view(role)

    def render(self) -> Any:
        """The view of this seat or, with two seats, the architect's."""
        return self._draw(self.view(self.role))

    def openings(self) -> list[GameState]:
        return [] if self._state is None or self._state.round else [self._state]

    def close(self) -> None:
        self._close_window()
        self._flush()

    def _flush(self) -> None:
        if self._watcher:
            self._watcher.flush()

    def _next_key(self, seed: int | None) -> int:
        key = self._key
        if seed is not None or key is None:
            key = chance.first_key(secrets.randbits(64) if seed is None else check_int("seed", seed, 0))
        return int(chance.next_key(key))

    def briefing(self, role: Role) -> Any:
        """What `seat_agent` is given of this episode, for an agent in that seat."""
        return self.view(role).scene

    def _drawn_start(self, key: int, game: Game) -> Any:
        return self._state_form.start(game, self.scenes[chance.draw_scene(key, len(self.scenes))])

    def _begin(self, key: int, game: Game, options: Mapping[str, Any] | None) -> GameState:
        state = self._asked_state(options, game) or self._drawn_start(key, game)
        if self._watcher is not None and self._watcher is not self.next_watcher:
            replaced, self._watcher = self._watcher, None  # so that one which cannot write fails only this reset
            replaced.flush()
        self._key, self._state, self._watcher = key, state, self.next_watcher
        if self._watcher:
            self._watcher.began(state)
        return state

    def _channel_delivers(self, state: GameState, action: Any) -> Any:
        """What arrives in place of this round's word, if anything may."""
        noise = self.rules.noise
        return chance.draw_misheard(self._key, state.round, noise, state.game.words) if noise else None

    def _speak(self, state: GameState, action: Any) -> GameState:
        self._state = state = state.speak(action, self._channel_delivers(state, action))
        if self._watcher:
            self._watcher.spoke(state)
        return state

    def _build(self, state: GameState, action: int) -> tuple[GameState, float]:
        state, reward = state.build(action)
        METER.rounds += 1
        self._state = state
        if self._watcher:
            self._watcher.built(state, action, reward)
        if state.turn is None:
            self._end(state)
        return state, reward

    def _stop(self, state: GameState) -> GameState:
        self._state = state = state.stop()
        if self._watcher:
            self._watcher.stopped(state)
        if state.turn is None:
            self._end(state)
        return state

    def _end(self, state: GameState) -> None:
        if state.solved:
            self._libraries.count_solved(1)
        if self._watcher:
            self._watcher.ended(state)

    def _mask(self, view: View) -> Any:
        return unpack(view.legal(), self._actions) if self.has_mask(view.role) else None

    def _info(self, state: GameState, role: Role, size: int, mask: Any, over: bool) -> dict[str, Any]:
        """The info of a seat whose library has this `size`. An episode that was truncated is `over` too."""
        score = state.score
        info: dict[str, Any] = {
            "instructions": state.round,
            "library_size": size,
            "is_success": score == 1,
            "score": told_score(role, score, over),
        }
        if mask is not None:
            info["action_mask"] = mask
        return info
