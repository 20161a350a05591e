"""The dialogue game as a task of Inspect AI: `inspect eval architect_builder/dialogue`."""

from collections.abc import Callable
from typing import Any, Literal

import anyio.from_thread
import anyio.to_thread
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageUser,
    Content,
    ContentImage,
    ContentText,
    get_model,
)
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver

from architect_builder.agents import ChatAgent, ModelError
from architect_builder.agents.chat import Messages
from architect_builder.agents.model import EMPTY, EMPTY_TRIES, checked_answer
from architect_builder.errors import InputError, check_choice, check_int
from architect_builder.evaluation import Match, measure_dialogue, record, repetition_rows
from architect_builder.evaluation.dialogue import MEANS
from architect_builder.experiments.pair import SCRIPTED, Cast
from architect_builder.experiments.talk import MOST_PAIRS
from architect_builder.game import ARCHITECT, BUILDER, ROLES, Role
from architect_builder.game.answers import checked_text

MEASURES = (*MEANS, "malformed")


def _message(message: dict[str, Any]) -> ChatMessage:
    content: str | list[Content] = message["content"]
    if not isinstance(content, str):
        text, picture = message["content"]
        content = [ContentText(text=text["text"]), ContentImage(image=picture["image_url"]["url"])]
    return ChatMessageUser(content=content) if message["role"] == "user" else ChatMessageAssistant(content=content)


async def _answer(role: Role, messages: Messages) -> str:
    """Inspect itself tries again after a rate limit or a time-out."""
    model = get_model(role=role)
    for _ in range(EMPTY_TRIES):
        output = await model.generate([_message(message) for message in messages])
        stopped = output.stop_reason if output.choices else None
        if stopped == "model_length":
            raise ModelError(f"the {role}'s context is full")
        allowed = model.config.max_tokens
        written = (output.usage and output.usage.output_tokens) or allowed or 0
        text = "" if stopped == "content_filter" else output.completion
        if answer := checked_answer(text, stopped == "max_tokens", written, allowed):
            return answer
    raise ModelError(EMPTY)


def _asking(role: Role) -> Callable[[Messages], str]:
    """For an agent on a worker thread."""
    return lambda messages: anyio.from_thread.run(_answer, role, messages)


@solver
def conversation(cast: dict[str, Any], transcript: str | None = None) -> Solver:
    """Plays one pair. A model's fault is the sample's error, so it is not scored."""
    seats = Cast(**cast)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        names = {role: name if name == SCRIPTED else str(get_model(role=role)) for role, name in seats.players.items()}
        record(env := seats.env(), transcript, players=names, metadata={**state.metadata, "epoch": state.epoch})  # type: ignore[arg-type]
        match = Match(env, *(seats.agent(role, _asking(role)) for role in ROLES))
        match.begin(*seats.start(state.metadata["pair"] - 1))
        while not match.over:
            await anyio.to_thread.run_sync(match.move, limiter=anyio.CapacityLimiter(1))
        episode: Any = match.recorder.episode
        state.store.set("measures", measure_dialogue([episode]))
        state.store.set("repetitions", repetition_rows(episode.end))
        if chat := next((agent for agent in match.agents.values() if isinstance(agent, ChatAgent)), None):
            state.messages = [_message(message) for message in chat.messages]
        return state

    return solve


@scorer(metrics={name: [mean(), stderr()] for name in MEASURES})
def scenes() -> Scorer:
    """A pair's means for a scene, and its count of malformed answers."""

    async def score(state: TaskState, target: Target) -> Score:
        if (measures := state.store.get("measures")) is None:
            return Score.unscored(explanation="The dialogue was cut short.")
        return Score(
            value={name: measures[name] for name in MEASURES}, metadata={"repetitions": state.store.get("repetitions")}
        )

    return score


def _whole(name: str, text: str | list[str]) -> str:
    """Inspect's command line splits an argument at its commas."""
    return checked_text(name, ",".join(text) if isinstance(text, list) else text)


@task
def dialogue(
    pairs: int = 8,
    scripted: Literal["architect", "builder"] | None = None,
    scenes_of: str = "towers",
    tell_architect: str = "",
    tell_builder: str = "",
    picture: bool = False,
    transcript: str | None = None,
    **options: Any,
) -> Task:
    """The model roles `architect` and `builder` play together. A role that is not given is `--model`'s.

    Args:
        pairs: How many samples there are. Each has its own series.
        scripted: A seat for the scripted partner.
        scenes_of: The game's task.
        tell_architect: Text that the architect gets before the rules.
        tell_builder: Likewise.
        picture: Whether the architect is shown each goal as a picture.
        transcript: A file to append the dialogues to, for `replay` and `analyse`.
        options: The environment's other options.
    """
    check_choice("scripted seat", scripted, (*ROLES, None))
    if scripted == ARCHITECT and picture:
        raise InputError("picture is for a model, and the architect is scripted")
    cast = Cast(
        {role: SCRIPTED if role == scripted else role for role in ROLES},
        {"task": scenes_of, **options},
        {ARCHITECT: _whole("tell_architect", tell_architect), BUILDER: _whole("tell_builder", tell_builder)},
        picture,
    )
    numbers = range(1, check_int("pairs", pairs, 1, MOST_PAIRS) + 1)
    return Task(
        [Sample(f"Pair {number}", id=number, metadata={"pair": number}) for number in numbers],
        solver=conversation(vars(cast), transcript),
        scorer=scenes(),
        fail_on_error=False,
        metadata={name: value for name, value in cast.to_json().items() if name not in ROLES},
    )
