"""The protocol of the human study (McCarthy, Hawkins, Wang, Holdaway and Fan, 2021), for people and agents alike."""

from collections.abc import Iterable
from statistics import fmean
from typing import Any

from architect_builder.agents import Agent, agreed_options
from architect_builder.envs.two_seats import ArchitectBuilderAEC
from architect_builder.errors import InputError, plain
from architect_builder.evaluation.episode import Episode
from architect_builder.evaluation.language import kind_shares
from architect_builder.evaluation.match import play_episode
from architect_builder.evaluation.recorder import record
from architect_builder.files import PathLike
from architect_builder.game import ARCHITECT, BUILDER, load_task
from architect_builder.game.trials import REPETITIONS, TRIALS, repetition_of, study_order

# Means by repetition over 49 pairs, recomputed from the authors' public data.
HUMANS = {
    "words": (59.08, 40.76, 31.73, 26.10),
    "messages": (4.90, 3.69, 3.12, 2.86),
    "score": (0.876, 0.945, 0.980, 0.978),
}


def study_scenes(seed: int = 0) -> list[tuple[int, str]]:
    """(repetition, scene name) for the 12 trials: each repetition has the 3 pairs of towers, in shuffled order and
    sides.
    """
    return [
        (repetition_of(n, TRIALS), scene.name) for n, scene in enumerate(study_order(load_task("towers"), plain(seed)))
    ]


def play_study(architect: Agent, builder: Agent, seed: int = 0, *, transcript: PathLike | None = None) -> list[Episode]:
    """Play the 12 trials on `towers`. Agents that can learn do so after each, from that trial and those before."""
    env = ArchitectBuilderAEC(**agreed_options([architect, builder], {"task": "towers", "library": "primitives"}))
    recorder = record(env, transcript, players={ARCHITECT: type(architect).__name__, BUILDER: type(builder).__name__})
    episodes = []
    for repetition, scene in study_scenes(seed):
        recorder.metadata["repetition"] = repetition
        episodes.append(play_episode(env, architect, builder, scene=scene, seed=seed, learn=True))
    return episodes


def study_rows(episodes: Iterable[Episode]) -> list[dict[str, Any]]:
    """For each repetition of one pair: its mean `instructions`, `score`, and share of `whole_towers` among
    instructions.
    """
    trials: dict[int, list[Episode]] = {}
    for episode in episodes:
        if episode.end.done and episode.metadata.get("repetition") in range(1, REPETITIONS + 1):
            trials.setdefault(episode.metadata["repetition"], []).append(episode)
    if not trials:
        raise InputError("it holds no finished trial of the study; record one with 'architect-builder play --study'")
    return [
        {
            "repetition": repetition,
            "instructions": fmean(len(episode.rounds) for episode in played),
            "score": fmean(episode.end.score for episode in played),
            "whole_towers": kind_shares(played)["whole_shapes"],
        }
        for repetition, played in sorted(trials.items())
    ]
