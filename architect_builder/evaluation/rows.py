"""Episodes as a tidy table."""

from collections.abc import Iterable
from typing import Any

from architect_builder.evaluation.episode import Episode
from architect_builder.game import ROLES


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
        rounds = episode.rows() or [{"round": 0}] * end.done
        metadata = {f"metadata_{key}": _by_round(episode, key, len(rounds)) for key in episode.metadata if rounds}
        rows += [
            {**shared, **facts, **outcome, "cost": cost, **{key: values[place] for key, values in metadata.items()}}
            for place, facts in enumerate(rounds)
        ]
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
