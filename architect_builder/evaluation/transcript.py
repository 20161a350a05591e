"""Reading transcripts: episodes as append-only JSON Lines that replay with no agent."""

import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from architect_builder.errors import InputError, check_choice, check_format, check_int, check_number, reading
from architect_builder.evaluation.episode import Episode
from architect_builder.evaluation.lines import CUT_SHORT, FORMAT, TYPES, count_starts, read_lines
from architect_builder.evaluation.notation import notation_named, notation_of
from architect_builder.files import PathLike
from architect_builder.game import Game, cells_of
from architect_builder.runs.run import transcripts_in

FOREVER = 1e12


def read_transcript(path: PathLike) -> list[Episode]:
    """Replay a transcript through the rules. A move that does not replay as it was recorded is an error."""
    with reading(path):
        return _replayed(path, read_lines(path))


def episodes_in(source: Path) -> list[Episode]:
    """Those of a transcript, or of all that a directory holds."""
    return [episode for path in transcripts_in(source) for episode in read_transcript(path)]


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
        check_choice("type of line", kind, TYPES)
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
        state, notation = episode.end, notation_of(episode.end)
        if state.turn not in notation.turns.get(kind, ()):
            raise InputError(f"a {kind!r} line is out of turn")
        if kind in ("say", "name"):
            episode.end, agrees, intent = notation.speak(state, line)
            self.said[name] = intent, _seconds(line)
        elif kind == "build":
            after, reward = state.build(action := notation.action_in(state, line["action"]))
            intent, thought = self.said.pop(name, (None, 0.0))
            episode.add_round(after, action, reward, intent, (thought, _seconds(line)))
            agrees = list(cells_of(episode.rounds[-1].placed)) == line["placed"]
        else:
            if state.turn:
                episode.add_stop(state.stop())
            agrees = kind == "stop" or (state.round, state.score) == (line["instructions"], line["score"])
        if not agrees:
            raise InputError("damaged: the rules give another result than the one recorded")

    def start(self, line: Any) -> Episode:
        check_format(line, FORMAT)
        notation = notation_named(line["state"]["rules"])
        state = notation.start_in(line["state"], self.games)
        return notation.episode_form(state, state, dict(line["players"]), dict(line["metadata"]), id=line["episode"])


def _seconds(line: Any) -> float:
    return check_number("seconds", line["seconds"], 0, FOREVER)
