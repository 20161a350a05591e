"""Episodes as a tidy table."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Any

from architect_builder.evaluation.episode import Episode, Round, SeriesEpisode
from architect_builder.game import ROLES, TokenState


def transcript_rows(episodes: Iterable[Episode], first: int = 1) -> list[dict[str, Any]]:
    """One row for each round, with its episode's facts repeated. An episode that ended with no round has one too.

    The episodes are numbered from `first`.
    """
    rows = []
    for number, episode in enumerate(episodes, first):
        end = episode.end
        shared = {
            "episode": number,
            "scene": episode.title,
            **{str(role): episode.players.get(role) for role in ROLES},
        }
        cost = end.cost if end.done else None
        outcome = {"finished": end.done, "instructions": end.round, "is_success": end.solved, "score": end.score}
        played = _series_rounds(episode) if isinstance(episode, SeriesEpisode) else [_round(r) for r in episode.rounds]
        rounds = played or [{"round": 0}] * end.done
        metadata = {f"metadata_{key}": _by_round(episode, key, len(rounds)) for key in episode.metadata if rounds}
        rows += [
            {**shared, **facts, **outcome, "cost": cost, **{key: values[place] for key, values in metadata.items()}}
            for place, facts in enumerate(rounds)
        ]
    return rows


def _word(r: Round) -> dict[str, Any]:
    x, y = r.spoken.game.board.xy(r.pointer) if r.has_pointer else (None, None)
    return {"word": r.word, "heard": r.heard, "pointer_x": x, "pointer_y": y}


def _tokens(r: Round) -> dict[str, Any]:
    said = {
        f"{name}_{n}": t for name, tokens in (("token", r.word), ("heard", r.heard)) for n, t in enumerate(tokens, 1)
    }
    slot, cell = r.laid or (None, None)
    laid, aim = ((None, None) if at is None else r.spoken.game.board.xy(at) for at in (cell, r.aim))
    return {**said, "laid": slot, "laid_x": laid[0], "laid_y": laid[1], "intent_x": aim[0], "intent_y": aim[1]}


def _round(r: Round) -> dict[str, Any]:
    game = r.spoken.game
    return {
        "round": r.after.round,
        **(_tokens(r) if isinstance(r.spoken, TokenState) else _word(r)),
        "intent": r.intent,
        "intent_name": None if r.intent is None else game.architect.library[r.intent].name,
        "cells_placed": r.placed.bit_count(),
        "as_intended": None if r.target is None else r.target == r.after.built,
        "reward": r.reward,
        "architect_seconds": r.seconds[0],
        "builder_seconds": r.seconds[1],
    }


def _series_rounds(episode: SeriesEpisode) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    names = episode.start.series.names
    for scene, cost in itertools.zip_longest(episode.scenes, episode.costs):
        number = episode.scene_number(scene)
        about = {"scene": names[number - 1] if names else None, "scene_number": number, "scene_cost": cost}
        for r in scene.rounds:
            naming = {"naming_of_last": r.naming and r.naming.last, "naming_is_legal": r.naming and r.named}
            rows.append({**about, **_round(r), "round": episode.start.round + len(rows) + 1, **naming})
    return rows


def _by_round(episode: Episode, key: str, rounds: int) -> list[Any]:
    """A key's value in each round.

    A key with one value has it throughout. Otherwise a note is of the round that had just ended or, if the key was
    first noted before any had, of the round to come. It holds until the next; several notes of one round make a list.
    """
    notes = [note for note in episode.notes if note.key == key]
    if len(notes) < 2:
        return [episode.metadata[key]] * rounds
    value = notes.pop(0).value if notes[0].rounds < 0 else None
    lag, noted, values = int(notes[0].rounds > 0), [list[Any]() for _ in range(rounds)], []
    for note in notes:
        noted[min(note.rounds - lag, rounds - 1)].append(note.value)
    for now in noted:
        value = now[-1] if now else value
        values.append(now if len(now) > 1 else value)
    return values
