"""The rows of the dialogue challenge. An entry is a transcript, which is played again beside the scripted partner."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from architect_builder.agents import Agent, ChatAgent, ScriptedArchitect, ScriptedBuilder, guess, seat_agent
from architect_builder.agents.scripted import scripted_agent
from architect_builder.envs.dialogue import DialogueAEC
from architect_builder.errors import InputError
from architect_builder.evaluation import DialogueEpisode, evaluate, measure_dialogue
from architect_builder.evaluation.transcript import episodes_in
from architect_builder.experiments.challenges.definitions import FLOOR, REFERENCE, Challenge
from architect_builder.experiments.challenges.leaderboard import Row
from architect_builder.experiments.directory import settings_in
from architect_builder.experiments.statistics import mean
from architect_builder.experiments.talk import FORMAT
from architect_builder.game import ARCHITECT, BUILDER, ROLES, Answer, DialogueState, Role
from architect_builder.runs.provenance import versions
from architect_builder.runs.run import TALK

_MEASURES = ("score", "scene_accuracy", "cost", "characters", "words", "malformed")


def _is_scripted(role: Role, env: DialogueAEC, number: int, played: DialogueState) -> bool:
    """Whether the scripted partner would have made that seat's every move."""
    env.reset(number, {"series": number})
    seat_agent(agent := scripted_agent(role), played.game.moves(role), env.briefing(role), env.rules)
    for aside in played.asides:
        for move in (aside.sent, aside.answer):
            if env.game_state.turn == role:
                own = agent.act(*env.seen_by(role))
                if (own if role == ARCHITECT else Answer.read(own)) != move:
                    return False
            env.step(move)
    return True


def _rows(
    challenge: Challenge, name: str, episodes: Sequence[Any], given: str, role: str | None = None
) -> Iterator[Row]:
    """One for each seat that was opposite the scripted partner, or else one that is unranked."""
    env, count = DialogueAEC(task=challenge.tasks[0], split="test"), challenge.options["test_series"]
    found: dict[int, list[DialogueEpisode]] = {}
    for number in range(count):
        env.reset(number, {"series": number})
        goals = [scene.goal for scene in env.game_state.scenes]
        found[number] = [one for one in episodes if [scene.goal for scene in one.start.scenes] == goals]
    whole = {number: tries[0] for number, tries in found.items() if tries and tries[0].end.done}
    usual = all(one.start.rules == env.rules and not one.start.trials[0].turns for one in whole.values())
    fixed = [seat for seat in ROLES if usual and all(_is_scripted(seat, env, n, one.end) for n, one in whole.items())]
    faults = {
        f"it finished {len(whole)} of the {count} series": len(whole) < count,
        "it played a series more than once": any(len(tries) > 1 for tries in found.values()),
        "it changes the rules": not usual,
        "neither seat is the scripted partner with its usual seed": usual and not fixed,
    }
    installed = versions()
    runs = [
        {"series": number, **measure_dialogue([one]), "players": one.players, "versions": installed}
        for number, one in whole.items()
    ]
    estimates = {measure: mean(run[measure] for run in runs) for measure in _MEASURES}
    reasons = [fault for fault, holds in faults.items() if holds]
    groups = [""] if reasons else [f"as {seat}" for seat in ROLES if set(fixed) - {seat}]
    return (Row(name, role, given, estimates, reasons, group, runs) for group in groups)


def _given_in(source: Path) -> str:
    if not (source / TALK).exists():
        return "unstated"
    settings = settings_in(source / TALK, FORMAT)
    told = "".join(f", and {text!r}" for text in settings["instructions"].values() if text)
    return f"{settings[ARCHITECT]} and {settings[BUILDER]}, given the rules{told}"


def rows_of(challenge: Challenge, sources: Sequence[Any]) -> list[Row]:
    entered: list[Row] = []
    for source in sources:
        if not isinstance(source, str | Path) or not Path(source).exists():
            raise InputError(f"the dialogue challenge takes directories of talk and transcripts, not {source!r:.80}")
        episodes = episodes_in(Path(source))
        if not all(isinstance(one, DialogueEpisode) for one in episodes):
            raise InputError(f"{source} holds another game than the dialogue")
        entered += _rows(challenge, str(source), episodes, _given_in(Path(source)))

    def play(architect: Agent, builder: Agent) -> list[Any]:
        return evaluate(architect, builder, game=challenge.game, task=challenge.tasks[0], **challenge.options).episodes

    return [
        *_rows(
            challenge, "scripted", play(ScriptedArchitect(), ScriptedBuilder()), "its partner's language", REFERENCE
        ),
        *_rows(challenge, "guessing-architect", play(ChatAgent(guess), ScriptedBuilder()), "nothing", FLOOR),
        *_rows(challenge, "guessing-builder", play(ScriptedArchitect(), ChatAgent(guess)), "nothing", FLOOR),
        *entered,
    ]
