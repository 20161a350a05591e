"""`value-iteration`, `policy-iteration`, `reinforce` and `alphazero` as method plug-ins."""

from dataclasses import dataclass
from typing import Any, ClassVar

from architect_builder import Agent, InputError, Run, Task, Training
from architect_builder.errors import check_int
from architect_builder.game import Role
from architect_builder.runs import Setup
from architect_builder_baselines.synthesis import tables
from architect_builder_baselines.synthesis.architects import TableArchitect
from architect_builder_baselines.synthesis.settings import (
    AlphaZeroSettings,
    LearnedSettings,
    ReinforceSettings,
    Synthesis,
)


@dataclass(frozen=True, kw_only=True)
class ValueIteration(Synthesis):
    """Value iteration over an exact table of each scene's grids. It needs no training."""

    solve: ClassVar[Any] = staticmethod(tables.value_iteration)

    most_states: int = tables.MOST_STATES
    """A scene that reaches more grids than this is refused."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_int("most_states", self.most_states, 1)

    def check_setup(self, setup: Setup, task: Task) -> None:
        super().check_setup(setup, task)
        if (cells := 2 * max(len(shape.blocks) for shape in task.shapes)) > tables.MOST_CELLS:
            raise InputError(
                f"a table holds scenes of up to {tables.MOST_CELLS} cells, and a shape of {task.name!r} has {cells}; "
                "use reinforce or alphazero"
            )

    def train(self, run: Training) -> None:
        run.save(self.library_of(run))

    def load(self, run: Run, role: Role) -> Agent:
        return TableArchitect(run.library, self.solve, self.most_states)


@dataclass(frozen=True, kw_only=True)
class PolicyIteration(ValueIteration):
    """Policy iteration over an exact table of each scene's grids. It needs no training."""

    solve: ClassVar[Any] = staticmethod(tables.policy_iteration)


@dataclass(frozen=True, kw_only=True)
class Learned(LearnedSettings):
    """PyTorch is imported only when one trains or loads."""

    def train(self, run: Training) -> None:
        from architect_builder_baselines.synthesis.training import train

        train(self, run)

    def load(self, run: Run, role: Role) -> Agent:
        from architect_builder_baselines.synthesis.training import architect, load_network

        return architect(self, run, load_network(self, run), run.library)


@dataclass(frozen=True, kw_only=True)
class Reinforce(ReinforceSettings, Learned):
    """REINFORCE on the sparse reward, with a learned value as its baseline."""


@dataclass(frozen=True, kw_only=True)
class AlphaZero(AlphaZeroSettings, Learned):
    """Tree search that trains its network on its own searches."""
