"""The reference architects of the series game, as methods. None of them trains: a run only scores it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from architect_builder import Agent, InputError, Library, Method, Run, Task, Training
from architect_builder.agents import Foresight, Namer, PartNamer, SeriesArchitect, ShapeNamer
from architect_builder.game import ARCHITECT, SERIES, Role, moves_for
from architect_builder.runs import Setup


@dataclass(frozen=True, kw_only=True)
class NeverNames(Method):
    """Lays every scene in single blocks: the floor of the series game."""

    games: ClassVar[Mapping[str, Mapping[str, Any]]] = {SERIES: {}}
    resumes_exactly = True
    architect: ClassVar[type[SeriesArchitect]] = SeriesArchitect

    @property
    def roles(self) -> tuple[Role, ...]:
        return (ARCHITECT,)

    @property
    def supervision(self) -> str:
        return "its observations, and no training"

    def check_setup(self, setup: Setup, task: Task) -> None:
        if setup.noise:
            raise InputError("noise has no effect on a method that does not train; give it to evaluate")

    def train(self, run: Training) -> None:
        if not run.restore():
            run.report(self.architect(), progress=1, interactions=0)
            run.save(Library(capacity=run.capacity))

    def load(self, run: Run, role: Role) -> Agent:
        architect = self.architect()
        architect.sit(moves_for(run.task.board, run.library))
        return architect


@dataclass(frozen=True, kw_only=True)
class NamesShapes(NeverNames):
    """Names every whole shape, in place of the least recently used entry."""

    architect = ShapeNamer


@dataclass(frozen=True, kw_only=True)
class BestNamer(NeverNames):
    """Infers the hidden parts and the popular shapes from the goals so far, and names what it expects to pay."""

    architect = Namer


@dataclass(frozen=True, kw_only=True)
class ToldParts(NeverNames):
    """A yardstick: it is told the hidden parts, and names those."""

    architect = PartNamer

    @property
    def supervision(self) -> str:
        return "the hidden parts, as a yardstick"

    def check_setup(self, setup: Setup, task: Task) -> None:
        super().check_setup(setup, task)
        if task.shapes and not task.parts:
            raise InputError(f"task {task.name!r} has no hidden parts to be told")


@dataclass(frozen=True, kw_only=True)
class SeesAhead(NeverNames):
    """A yardstick: a search that sees the whole series in advance."""

    architect = Foresight

    @property
    def supervision(self) -> str:
        return "the series in advance, as a yardstick"
