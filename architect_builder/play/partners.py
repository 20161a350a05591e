"""Who sits opposite a person."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from architect_builder.abstraction import Examples, ParsingLearner
from architect_builder.agents import Agent, Exchange, HasWords, Learns, ScriptedArchitect, ScriptedBuilder
from architect_builder.errors import InputError, require_extra
from architect_builder.game import ARCHITECT, Block, Library, Role, Scene, Task, load_task
from architect_builder.pace import PacePlus
from architect_builder.runs import Run

SCRIPTED, HUMAN = "scripted", "human"
MOST_NAMED = 16  # blocks; a larger shape is unlikely to come again whole


class Teacher(ScriptedArchitect):
    """A scripted architect whose language grows by an entry after each scene. It stops once nothing more would help."""

    def __init__(self, library: Library) -> None:
        super().__init__(library)
        self._seen = Counter[tuple[Block, ...]]()

    def reset(self, scene: Scene | None) -> None:
        for shape in scene.shapes if scene else ():
            self._seen.update(shape.blocks[at : at + MOST_NAMED] for at in range(0, len(shape.blocks), MOST_NAMED))

    def act(self, observation: Any, mask: Any) -> Any:
        action, goal = super().act(observation, mask), self.layout.decode(observation)[0]
        stamp = self.moves.stamps[action]
        return action if (stamp & goal).bit_count() > (stamp & ~goal).bit_count() else None

    def learn(self, exchanges: Sequence[Exchange]) -> None:
        library = self.moves.library
        if proposal := ParsingLearner().propose(library, Examples(self.moves.board, self._seen)):
            self.library = library.put(*proposal)


class Opposite(NamedTuple):
    """`agent` is None for a second person. `library` and `words` are the language that it already knows."""

    agent: Agent | None
    name: str
    task: Task
    library: Library
    words: list[int]
    options: dict[str, Any]


def find_partner(partner: str, seat: Role, task: str | None, learn: bool, seed: int) -> Opposite:
    run = None if partner in (SCRIPTED, HUMAN) else Run(partner)
    chosen = run.origin.load_task(task) if run else load_task(task or "towers")
    library, agent, speaker = run.library if run else Library(capacity=chosen.capacity), None, None
    if run:
        agent, speaker, name = run.agent(seat), run.agent(ARCHITECT), f"{run.method_name} ({run.path.resolve().name})"
    elif partner == HUMAN:
        name = "second person"
    elif learn:
        require_extra("pace")
        from architect_builder.pace.trainer import primed_pair

        speaker, builder = primed_pair(chosen, PacePlus(), seed)
        agent, name = speaker if seat == ARCHITECT else builder, "pace-plus"
    else:
        agent, name = Teacher(library) if seat == ARCHITECT else ScriptedBuilder(), SCRIPTED
    if learn and not isinstance(agent, Learns):
        raise InputError(f"--learn needs a partner that can learn, such as a PACE run; {name} cannot")
    words = list(speaker.words if isinstance(speaker, HasWords) else range(len(library)))
    if isinstance(speaker, ScriptedArchitect):
        words = [speaker.word_for(slot, library.capacity) for slot in words]
    return Opposite(agent, name, chosen, library, words, {"pointer": run.setup.pointer} if run else {})
