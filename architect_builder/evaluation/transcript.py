"""Reading transcripts: episodes as append-only JSON Lines that replay with no agent."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from architect_builder.agents.interface import checked_placement
from architect_builder.errors import InputError, check_choice, check_format, check_int, check_number, reading
from architect_builder.evaluation.episode import Episode, SeriesEpisode, episode_from
from architect_builder.evaluation.lines import CUT_SHORT, FORMAT, count_starts, read_lines
from architect_builder.files import PathLike
from architect_builder.game import (
    ARCHITECT,
    BUILDER,
    SERIES_ID,
    TOKENS_ID,
    Game,
    GameState,
    Message,
    Naming,
    SeriesState,
    TokenState,
    cells_of,
)
from architect_builder.game.naming import LONGEST, naming_actions
from architect_builder.game.tokens import checked_tokens

FOREVER = 1e12
TURNS: dict[str, list[str | None]] = {
    "say": [ARCHITECT],
    "name": [ARCHITECT],
    "stop": [ARCHITECT],
    "build": [BUILDER],
    "end": [ARCHITECT, None],
}


def read_transcript(path: PathLike) -> list[Episode]:
    """Replay a transcript through the rules. A move that does not replay as it was recorded is an error."""
    with reading(path):
        return _replayed(path, read_lines(path))


def read_episode(path: PathLike, number: int) -> Episode:
    """One episode of a transcript, counting from 1. Only its own lines are replayed, so it is quick in a long one."""
    passed, name = 0, None

    def skip(lines: str) -> bool:
        nonlocal passed
        if name is not None:
            return str(name) not in lines
        if (starts := count_starts(lines)) is None or passed + starts >= number:
            return False
        passed += starts
        return True

    def own_lines() -> Iterator[tuple[int, Any]]:
        nonlocal passed, name
        for place, line in read_lines(path, skip):
            if line is not CUT_SHORT and name is None and line["type"] == "start":
                passed += 1
                name = line["episode"] if passed == number else None
            if name is not None and (line is CUT_SHORT or line["episode"] == name):
                yield place, line

    check_int("episode", number, 1)
    with reading(path):
        if not (episodes := _replayed(path, own_lines())):
            raise InputError(f"episode must be from 1 to {passed}, not {number}" if passed else "it holds no episode")
    return episodes[0]


def _replayed(path: PathLike, lines: Iterable[tuple[int, Any]]) -> list[Episode]:
    replay = _Replay()
    for number, line in lines:
        if line is CUT_SHORT:
            warnings.warn(f"{path}: line {number} was cut short, and is left out", stacklevel=3)
        else:
            with reading(f"line {number}"):
                replay.read(line)
    return list(replay.episodes.values())


class _Replay:
    def __init__(self) -> None:
        self.episodes: dict[str, Episode] = {}
        self.said: dict[str, tuple[Any, float]] = {}
        self.games: dict[str, Game] = {}

    def read(self, line: Any) -> None:
        kind, name = line["type"], line["episode"]
        check_choice("type of line", kind, ("start", "note", *TURNS))
        if (kind == "start") == (name in self.episodes):
            raise InputError("its episode must have exactly one 'start' line, before the others")
        if kind == "start":
            self.episodes[name] = self.start(line)
            return
        episode = self.episodes[name]
        if kind == "note":
            for key, value in line["metadata"].items():
                episode.note(key, value)
            return
        state, series = episode.end, isinstance(episode, SeriesEpisode)
        moves = state.game.architect
        if (
            state.turn not in TURNS[kind]
            or (kind in ("name", "stop") and not series)
            or (kind == "end" and series and state.turn)
        ):
            raise InputError(f"a {kind!r} line is out of turn")
        if kind in ("say", "name"):
            read = _name if kind == "name" else _send if isinstance(state, TokenState) else _say
            agrees, intent = read(episode, line)
            self.said[name] = intent, check_number("seconds", line["seconds"], 0, FOREVER)
        elif kind == "build":
            if state.game.rules.builder_actions == "cells":
                action = moves.board.bits_from_json(line["action"])
            else:
                action = check_int(
                    "action", line["action"], 0, moves.actions + series * naming_actions(moves.capacity) - 1
                )
            after, reward = state.build(action)
            intent, thought = self.said.pop(name, (None, 0.0))
            episode.add_round(
                after, action, reward, intent, (thought, check_number("seconds", line["seconds"], 0, FOREVER))
            )
            agrees = list(cells_of(episode.rounds[-1].placed)) == line["placed"]
        else:
            if state.turn:
                episode.add_stop(state.stop())
            agrees = kind == "stop" or (state.round, state.score) == (line["instructions"], line["score"])
        if not agrees:
            raise InputError("damaged: the rules give another result than the one recorded")

    def start(self, line: Any) -> Episode:
        check_format(line, FORMAT)
        data = line["state"]
        if data["rules"] == SERIES_ID:
            return episode_from(SeriesState.from_json(data), dict(line["players"]), dict(line["metadata"]))
        key = repr([data[part] for part in ("rules", "board", "options", "libraries")])
        state = (TokenState if data["rules"] == TOKENS_ID else GameState).from_json(data, self.games.get(key))
        self.games[key] = state.game
        return episode_from(state, dict(line["players"]), dict(line["metadata"]))


def _say(episode: Episode, line: Any) -> tuple[bool, int | None]:
    """Returns whether the rules agree with the line, and the intent."""
    moves = episode.end.game.architect
    word = check_int("word", line["word"], 0, moves.capacity - 1)
    message = Message(word, check_int("pointer", line["pointer"], 0, moves.cells - 1))
    heard = None if line["heard"] is None else check_int("heard", line["heard"], 0, moves.capacity - 1)
    intent = None if line["intent"] is None else check_int("intent", line["intent"], 0, moves.size - 1)
    episode.end = state = episode.end.speak(message, heard)
    return (state.now if isinstance(state, SeriesState) else state).heard == heard, intent


def _send(episode: Any, line: Any) -> tuple[bool, Any]:
    game = episode.end.game
    episode.end = episode.end.speak(*(checked_tokens(key, game.rules, line[key]) for key in ("tokens", "heard")))
    return bool(game.rules.noise) or line["tokens"] == line["heard"], checked_placement(line["intent"], game.architect)


def _name(episode: Any, line: Any) -> tuple[bool, None]:
    slot = check_int("slot", line["slot"], 2, episode.end.game.architect.capacity - 1)
    episode.end = episode.end.speak(Naming(slot, check_int("last", line["last"], 2, LONGEST)))
    return episode.end.named == line["legal"], None
