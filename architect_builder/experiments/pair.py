"""One pair's dialogue, stored only as its transcript. To go on, its agents hear their recorded answers again."""

import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from architect_builder.agents import Agent, ChatAgent, ChatModel, seat_agent
from architect_builder.agents.chat import Messages
from architect_builder.agents.english import UNDERSTOOD
from architect_builder.agents.scripted import scripted_agent
from architect_builder.envs.dialogue import DialogueAEC
from architect_builder.evaluation import DialogueEpisode, read_transcript, record
from architect_builder.files import as_json
from architect_builder.game import ARCHITECT, BUILDER, ROLES, Answer, DialogueState, Role
from architect_builder.game.stream import NUMBERED

SCRIPTED = "scripted"
USAGE = ("prompt_tokens", "completion_tokens", "truncated")


@dataclass(frozen=True)
class Cast:
    """Who plays, and what. A directory holds the pairs of one cast.

    Attributes:
        players: For each seat, "scripted", a model's name, or a person's pseudonym.
        options: The environment's.
        instructions: For a seat, the text that its model gets before the rules.
        picture: Whether the architect is shown each goal as a picture.
        request: More fields of each request.
        seed: Pair i has this plus i, which is also sent to a model. With None it has i, and none is sent.
    """

    players: Mapping[Role, str]
    options: Mapping[str, Any] = field(default_factory=dict)
    instructions: Mapping[Role, str] = field(default_factory=dict)
    picture: bool = False
    request: Mapping[str, Any] = field(default_factory=dict)
    seed: int | None = None

    def env(self) -> DialogueAEC:
        return DialogueAEC(**{"split": "test", **self.options, **({"goal_text": "none"} if self.picture else {})})

    def agent(self, role: Role, complete: Callable[[Messages], str]) -> Agent:
        """A model that is to instruct the scripted builder is told what that understands."""
        if self.players[role] == SCRIPTED:
            return scripted_agent(role)
        told = [self.instructions.get(role, ""), UNDERSTOOD * (self.players[BUILDER] == SCRIPTED)]
        instructions = "\n\n".join(filter(None, told))
        return ChatAgent(complete, instructions=instructions, picture=self.picture and role == ARCHITECT)

    def start(self, pair: int) -> tuple[int, dict[str, Any]]:
        """The seed and options of a reset. Pairs count from 0, and each plays the series that has its number."""
        return (self.seed or 0) + pair, {"series": pair % NUMBERED}

    def to_json(self) -> dict[str, Any]:
        """The game is given as it is played, so that a default or another path to the same file makes no difference."""
        env = self.env()
        game = {"split": env.split, "series_length": env.series_length, "novelty": env.novelty}
        rest = {name: value for name, value in asdict(self).items() if name not in ("players", "options")}
        task = {"task": env.task.name, "task_hash": env.task.hash}
        return as_json("the settings", {**self.players, **task, **game, **asdict(env.rules), **rest})


def dialogues_in(transcript: Path) -> list[DialogueEpisode]:
    if not transcript.exists():
        return []
    with warnings.catch_warnings(action="ignore"):  # a line that was cut short is played again
        return [episode for episode in read_transcript(transcript) if isinstance(episode, DialogueEpisode)]


class Pair:
    """Begins a dialogue in the transcript at `path`, or goes on with the `earlier` one.

    Args:
        number: It counts from 1.
        models: For each seat that a model has.
        people: The seats that have no agent.
    """

    def __init__(
        self,
        cast: Cast,
        number: int,
        models: Mapping[Role, ChatModel],
        path: Path,
        earlier: DialogueEpisode | None,
        people: Sequence[Role] = (),
    ) -> None:
        self.number, self._env = number, (env := cast.env())
        seed, options = cast.start(number - 1)
        sent = {} if cast.seed is None else {"seed": seed}
        self._models = {role: model.fork(**sent) for role, model in models.items()}
        self._recorded: str | None = None
        self._used = Counter[str](earlier.metadata.get("usage", {}) if earlier else {})
        self.agents = {role: cast.agent(role, self._answer) for role in ROLES if role not in people}
        metadata = {"pair": number, **({"people": list(people)} if people else {})}
        self.recorder = record(env, None if earlier else path, players=dict(cast.players), metadata=metadata)  # type: ignore[arg-type]
        env.reset(seed, {"state": earlier.start} if earlier else options)
        for role, agent in self.agents.items():
            seat_agent(agent, self.state.game.moves(role), env.briefing(role), env.rules)
        if earlier:
            if not earlier.end.done:
                self._catch_up(earlier.end)
            self.recorder.carry_on(earlier, path)

    def _catch_up(self, state: DialogueState) -> None:
        """The recorded moves are made, whatever the agents would now do."""
        for aside in state.asides:
            for self._recorded, move in ((aside.sent, aside.sent), (aside.answer.text, aside.answer)):
                if move != Answer(ends_turn=False):
                    if self.state.turn in self.agents:
                        self.think()
                    self.move(move)
        self._recorded = None

    @property
    def episode(self) -> DialogueEpisode:
        return self.recorder.episode  # type: ignore[return-value]

    @property
    def state(self) -> DialogueState:
        return self.episode.end

    @property
    def usage(self) -> dict[str, int]:
        return {name: self._used[name] + sum(model.usage[name] for model in self._models.values()) for name in USAGE}

    def _answer(self, messages: Messages) -> str:
        return self._models[self.state.turn or ARCHITECT](messages) if self._recorded is None else self._recorded

    def think(self) -> str:
        """The move of the agent whose turn it is. It writes nothing, so another thread may wait for it."""
        role = self.state.turn or ARCHITECT
        return self.agents[role].act(*self._env.seen_by(role))

    def note_usage(self) -> None:
        if any((usage := self.usage).values()) and usage != self.episode.metadata.get("usage"):
            self.recorder.note("usage", usage)

    def move(self, action: str | Answer) -> None:
        self._env.step(action)
