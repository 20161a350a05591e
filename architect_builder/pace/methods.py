"""PACE and its variants as method plug-ins. They differ only in their settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from architect_builder.abstraction import find_learner
from architect_builder.agents import Agent
from architect_builder.errors import InputError
from architect_builder.game import Role, Task
from architect_builder.pace.learner import check_learner
from architect_builder.pace.settings import Settings
from architect_builder.pace.synthesised import WRITER
from architect_builder.runs import Method, Run, Setup, Training


@dataclass(frozen=True, kw_only=True)
class Pace(Settings, Method):
    """PACE as in the paper: a bandit selector, emergent-communication networks and a library learner."""

    extra = "pace"
    resumes_exactly = True
    quick: ClassVar[Mapping[str, Any]] = {"steps": 3, "epochs": 12}

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check()

    @property
    def supervision(self) -> str:
        if self.given == "pictures":
            return "pictures, rules and target grids"
        return "programs and target grids" if self.programs is None else "synthesised programs and target grids"

    def supervision_of(self, run: Run) -> str:
        if self.programs is None:
            return self.supervision
        if not (run.path / WRITER).exists():  # such a run stores a program for every scene, grouped by its true shapes
            return f"shape boundaries, {self.supervision}"
        source = Run(run.path / WRITER)
        return f"{self.supervision} (written by {source.method_name}, given {source.supervision})"

    def plugins(self) -> list[type]:
        return [find_learner(self.learner)] if self.learner else []

    def check_setup(self, setup: Setup, task: Task) -> None:
        if self.selector == "shortest":
            self.refuse_idle("with selector='shortest'", "gamma", "epsilon", "optimism")
        if self.reparse:
            self.refuse_idle("with reparse", "keep")
        check_learner(self, self.learner)
        if self.given == "pictures":
            self.refuse_idle("given pictures", "programs")
        if not self.replace and not self.learner:
            self.refuse_idle("without replace", "search")
        if not self.abstraction:
            self.refuse_idle("without abstraction", "replace", "search", "keep", "learner")
        if not setup.pointer and self.relative:
            self.refuse_idle("without a pointer", "relative")
        if self.programs is not None:
            seen = Run(self.programs).task
            held_out = [
                *(task.split("test") if task.holds_out else ()),
                *(task.split("novel") if task.novelties else ()),
            ]
            if any(map(seen.trains_on, held_out)):
                raise InputError(f"{self.programs} was trained on scenes that {task.name!r} holds out")

    def train(self, run: Training) -> None:
        from architect_builder.pace.saving import train

        train(self, run)

    def load(self, run: Run, role: Role) -> Agent:
        from architect_builder.pace.saving import load

        return load(self, run, role)


@dataclass(frozen=True, kw_only=True)
class PaceGreedy(Pace):
    """PACE without the bandit: always the shortest program."""

    selector: Literal["bandit", "shortest"] = "shortest"


@dataclass(frozen=True, kw_only=True)
class PacePrimitives(Pace):
    """PACE without the abstraction phase."""

    abstraction: bool = False


@dataclass(frozen=True, kw_only=True)
class PacePlus(Pace):
    """PACE with a builder relative to the pointer, fresh words, re-parsed programs and a library that swaps."""

    quick: ClassVar[Mapping[str, Any]] = {}

    relative: bool = True
    fresh_words: bool = True
    reparse: bool = True
    replace: bool = True
    rehearsals: int = 4
    epsilon: float = 1.0
    optimism: float = 3.0
    alpha: float = 0.1
    learning_rate: float = 3e-3
    scenes_per_epoch: int | None = 32
    epochs: int = 6
    final_epochs: int = 120
