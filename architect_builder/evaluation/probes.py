"""Experiments on a finished pair: scrambling its words, swapping its partners, and teaching a newcomer."""

import itertools
import math
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from architect_builder.agents import Agent, Learns, agreed_options
from architect_builder.errors import InputError
from architect_builder.evaluation.evaluator import MOST_SCENES, evaluate, evaluate_run, two_seats
from architect_builder.evaluation.match import Match
from architect_builder.game import ARCHITECT, BUILDER, TOKENS, TokenRules
from architect_builder.progress import tracked
from architect_builder.runs import Run

ONE_PASS: dict[str, Any] = {"with_frontier": False, "with_second_pass": False}
SCRAMBLINGS = 10


def scrambled_accuracy(architect: Agent, builder: Agent, **options: Any) -> float:
    """The share of scenes built with every word or token a random one, over 10 seeds. Takes `evaluate`'s options."""
    first = options.get("seed", 0)
    passes = ({**options, **ONE_PASS, "noise": 1.0, "seed": first + n * MOST_SCENES} for n in range(SCRAMBLINGS))
    return fmean(evaluate(architect, builder, **one).scene_accuracy for one in passes)


def scrambling_cost(architect: Agent, builder: Agent, **options: Any) -> float:
    """How far scene accuracy falls when every word or token is a random one. Takes the options of `evaluate`."""
    clean, scrambled = (evaluate(architect, builder, **{**options, "noise": noise, **ONE_PASS}) for noise in (0.0, 1.0))
    return clean.scene_accuracy - scrambled.scene_accuracy


def game_of(run: Run) -> tuple[object, ...]:
    """What two runs must share to play together."""
    rules = TokenRules(**run.setup.token_options) if run.setup.game == TOKENS else run.setup.pointer
    return run.setup.game, run.task.hash, run.capacity, rules


def cross_play(runs: Sequence[Run]) -> list[list[float]]:
    """Scene accuracy of every run's architect (rows) with every run's builder (columns)."""
    for run in runs:
        if game_of(run) != game_of(runs[0]):
            raise InputError(
                f"{run.path} and {runs[0].path} differ in game, task, capacity or channel, so they cannot play together"
            )
    return _accuracies([(run, run.agent(ARCHITECT)) for run in runs], [run.agent(BUILDER) for run in runs])


def population_play(run: Run) -> list[list[float]]:
    """The same for the architects and builders of one run's population."""
    return _accuracies([(run, architect) for architect in run.members(ARCHITECT)], run.members(BUILDER))


def _accuracies(architects: Sequence[tuple[Run, Agent]], builders: Sequence[Agent]) -> list[list[float]]:
    return [
        [evaluate_run(run, architect=a, builder=b, **ONE_PASS).scene_accuracy for b in builders]
        for run, a in tracked(architects, "playing across", len(architects))
    ]


def interactions_to_learn(
    architect: Agent, builder: Agent, *, accuracy: float = 0.95, most: int = 5000, seed: int = 0, **options: Any
) -> int | None:
    """How many interactions a fresh `builder`, which has `learn`, needs before it builds that share of test scenes.

    It plays training scenes with `architect`, which does not learn, and is tested each time that its interactions have
    grown by a tenth. None if it is not there after `most`. `options` are the environment's.
    """
    if not isinstance(builder, Learns):
        raise InputError(f"{type(builder).__name__} has no learn method, so it cannot learn a language")
    env = two_seats(**agreed_options([architect, builder], options))
    match = Match(env, architect, builder, share=options.get("library") is None)
    interactions = episodes = 0
    for _ in tracked(itertools.count(), "teaching a newcomer", round(math.log(1 + most, 1.1))):
        if evaluate(architect, builder, **ONE_PASS, **options).scene_accuracy >= accuracy:
            break
        if interactions >= most:
            return None
        until = 1.1 * interactions
        while interactions <= until:
            episode = match.play(seed=None if episodes else seed)
            builder.learn(episode.exchanges(BUILDER))
            interactions, episodes = interactions + max(1, len(episode.rounds)), episodes + 1
    return interactions
