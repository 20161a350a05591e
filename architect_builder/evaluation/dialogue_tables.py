"""A dialogue as three tidy tables: of its trials, its messages and its blocks."""

from collections.abc import Iterator
from typing import Any, cast

from architect_builder.evaluation.dialogue import DialogueEpisode, DialogueRound, scene_means
from architect_builder.game import ARCHITECT, BUILDER
from architect_builder.game.dialogue import Trial
from architect_builder.game.trials import repetition_of

Rows = list[dict[str, Any]]
_LENGTHS = "words", "characters", "messages"


def _trials(episode: DialogueEpisode) -> Iterator[tuple[dict[str, Any], Trial, list[DialogueRound]]]:
    """Each with the columns that name it, and those of its rounds in which the builder has moved."""
    for number, (trial, scene) in enumerate(zip(episode.end.trials, episode.scenes, strict=True)):
        names = {"trial": number + 1, "repetition": repetition_of(number, episode.end.length)}
        yield {**names, "scene": trial.state.scene.name}, trial, cast(list[DialogueRound], scene.rounds)


def trial_rows(episode: DialogueEpisode) -> Rows:
    """Those that were finished."""
    return [
        {
            **names,
            "score": trial.state.score,
            "exact": trial.state.solved,
            **{name: round(mean) for name, mean in scene_means([trial]).items() if name in _LENGTHS},
            "architect_seconds": round(sum(one.seconds[0] for one in rounds), 3),
            "builder_seconds": round(sum(one.seconds[1] for one in rounds), 3),
        }
        for names, trial, rounds in _trials(episode)
        if trial.state.done
    ]


def message_rows(episode: DialogueEpisode) -> Rows:
    """The architect's, and any replies. One that the builder never acted on has no `seconds`."""
    return [
        {
            **names,
            "round": number + 1,
            "speaker": speaker,
            "text": text,
            "words": len(text.split()),
            "characters": len(text),
            "seconds": rounds[number].seconds[speaker == BUILDER] if number < len(rounds) else None,
        }
        for names, trial, rounds in _trials(episode)
        for number, turn in enumerate(trial.turns)
        for speaker, text in ((ARCHITECT, turn.message), (BUILDER, turn.reply))
        if text or speaker == ARCHITECT
    ]


def block_rows(episode: DialogueEpisode) -> Rows:
    return [
        {
            **names,
            "round": number,
            "x": block.x,
            "y": block.y,
            "orientation": "vertical" if block.vertical else "horizontal",
            "cells_on_goal": (trial.state.game.board.bits([block]) & trial.state.scene.goal).bit_count(),
            "seconds": seconds,
        }
        for names, trial, rounds in _trials(episode)
        for number, one in enumerate(rounds, 1)
        for block, seconds in zip(one.turn.laid, one.laid_after, strict=True)
    ]
