"""Writing a transcript as an environment is played."""

import secrets
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from architect_builder.agents import Agent
from architect_builder.envs.one_episode import OneEpisode
from architect_builder.errors import InputError
from architect_builder.evaluation.episode import Episode
from architect_builder.evaluation.lines import Appender
from architect_builder.evaluation.notation import notation_of
from architect_builder.files import PathLike, as_json
from architect_builder.game import GameState, cells_of


class Recorder:
    """Watches an environment, and writes each move to `path` as it happens. Attach one with `record`.

    Attributes:
        players: An id for each seat, written with the next episode.
        metadata: Any JSON values, written with the next episode.
        architect: The agent whose `intent` is recorded.
        episode: The latest episode.
    """

    def __init__(
        self,
        path: PathLike | None = None,
        players: Mapping[str, str] | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        self.players = as_json("players", dict(players or {}))
        self.metadata = as_json("metadata", dict(metadata or {}))
        self.architect: Agent | None = None
        self._intent: Any = None
        self._thought = 0.0
        self._file = None if path is None else Appender(path)

    @property
    def path(self) -> Path | None:
        return None if self._file is None else self._file.path

    def _write(self, kind: str, **fields: Any) -> None:
        if self._file is not None:
            self._file.add({"type": kind, "episode": self.episode.id, **fields})

    def flush(self) -> None:
        """Write what is not yet written. If that fails, as on a full disk, it is kept for the next try."""
        if self._file is not None:
            self._file.flush()

    def restart_clock(self) -> None:
        """Time the next move from now, as when a player has only just been shown the game."""
        self._since = time.perf_counter()

    def _lap(self) -> float:
        since = self._since
        self.restart_clock()
        return round(self._since - since, 6)

    def began(self, state: GameState) -> None:
        players, metadata = as_json("players", self.players), as_json("metadata", self.metadata)
        form = notation_of(state).episode_form
        self.carry_on(form(state, state, dict(players), dict(metadata), id=secrets.token_hex(6)))
        if self.path is not None:
            now, start = datetime.now(UTC).isoformat(timespec="milliseconds"), state.to_json()
            version = self._notation.version(start)
            self._write("start", format=version, time=now, players=players, metadata=metadata, state=start)
        self.restart_clock()

    def carry_on(self, episode: Episode, path: PathLike | None = None) -> None:
        """Add the next moves to `episode`, which may have been read from the transcript at `path`."""
        if path is not None:
            self._file = Appender(path)
        self.episode, self._notation = episode, notation_of(episode.start)
        self._intent, self._thought = None, 0.0
        self.restart_clock()

    def spoke(self, state: Any) -> None:
        self.episode.end, self._thought = state, self._lap()
        kind, fields = self._notation.said(state, self.architect)
        self._intent = fields.get("intent")
        self._write(kind, **fields, seconds=self._thought)

    def stopped(self, state: GameState) -> None:
        self.episode.add_stop(state)
        if "stop" in self._notation.turns:
            self._write("stop")

    def built(self, state: GameState, action: Any, reward: float) -> None:
        seconds = self._lap()
        self.episode.add_round(state, action, reward, self._intent, (self._thought, seconds))
        if self.path is not None:
            answer, placed = self._notation.written(state, action), list(cells_of(self.episode.rounds[-1].placed))
            self._write("build", action=answer, placed=placed, reward=reward, seconds=seconds)

    def note(self, key: str, value: Any) -> None:
        """Add to the metadata of the latest episode, even after it has ended. Each note keeps its place."""
        if not hasattr(self, "episode"):
            raise InputError("a note belongs to an episode; call reset() first")
        ((key, value),) = as_json("a note", {key: value}).items()
        self.episode.note(key, value)
        self._write("note", metadata={key: value})
        self.flush()

    def ended(self, state: GameState) -> None:
        self.episode.end = state
        self._write("end", instructions=state.round, is_success=state.solved, score=state.score)


def record(
    env: Any,
    path: PathLike | None,
    *,
    players: Mapping[str, str] | None = None,
    metadata: Mapping[str, Any] | None = None,
) -> Recorder:
    """Append every episode of an AEC, parallel or single-seat environment to a transcript, from its next reset on.

    Args:
        env: The environment.
        path: The transcript. With None, only the latest episode is kept, in memory.
        players: An id for "architect" and for "builder".
        metadata: Any JSON values to store with each episode.
    """
    if not isinstance(inner := getattr(env, "unwrapped", env), OneEpisode):
        raise InputError("only the AEC, parallel and single-seat environments can be recorded")
    inner.next_watcher = recorder = Recorder(path, players, metadata)
    return recorder
