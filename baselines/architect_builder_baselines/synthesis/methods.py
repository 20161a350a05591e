"""`value-iteration`, `policy-iteration`, `reinforce` and `alphazero` as method plug-ins."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from architect_builder import Agent, InputError, Library, Method, Run, Task, Training, full_library
from architect_builder.errors import check_int, check_number
from architect_builder.game import ARCHITECT, Role
from architect_builder.runs import Setup
from architect_builder_baselines.synthesis import tables
from architect_builder_baselines.synthesis.architects import TableArchitect

SearchName = Literal["off", "best-of", "beam", "value-sampling", "tree"]


@dataclass(frozen=True, kw_only=True)
class Synthesis(Method):
    library: Literal["primitives", "full"] = "full"
    """The fixed library to write programs with."""

    @property
    def roles(self) -> tuple[Role, ...]:
        return (ARCHITECT,)

    @property
    def supervision(self) -> str:
        return "goal pictures and the rules" + (", with the environment's library" if self.library == "full" else "")

    def check_setup(self, setup: Setup, task: Task) -> None:
        if setup.noise:
            raise InputError("noise has no effect on a synthesiser, which trains with no builder; give it to evaluate")

    def library_of(self, run: Run) -> Library:
        return full_library(run.task, run.capacity) if self.library == "full" else Library(capacity=run.capacity)


@dataclass(frozen=True, kw_only=True)
class ValueIteration(Synthesis):
    """Value iteration over an exact table of each scene's grids. It needs no training."""

    solve: ClassVar[Any] = staticmethod(tables.value_iteration)

    most_states: int = tables.MOST_STATES
    """A scene that reaches more grids than this is refused."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_int("most_states", self.most_states, 1)

    def train(self, run: Training) -> None:
        run.save(self.library_of(run))

    def load(self, run: Run, role: Role) -> Agent:
        return TableArchitect(run.library, self.solve, self.most_states)


@dataclass(frozen=True, kw_only=True)
class PolicyIteration(ValueIteration):
    """Policy iteration over an exact table of each scene's grids. It needs no training."""

    solve: ClassVar[Any] = staticmethod(tables.policy_iteration)


@dataclass(frozen=True, kw_only=True)
class Learned(Synthesis):
    extra = "pace"
    quick: ClassVar[Mapping[str, Any]] = {"updates": 10, "pretrain_updates": 60}

    view: Literal["text", "both", "grid"] = "grid"
    """What the network knows of the program so far: its text, its text and execution, or only the grid that it built.
    """
    pretrain: bool = True
    """First imitate random programs."""
    curriculum: bool = True
    """Begin with small goals."""
    search: SearchName = "beam"
    """The search at test time."""
    search_width: int = 16
    """Its samples, beam width, or simulations for each instruction."""
    updates: int = 400
    """Batches of episodes."""
    episodes: int = 32
    """Episodes in each batch."""
    pretrain_updates: int = 200
    """Batches of random programs."""
    learning_rate: float = 5e-3
    """Adam's learning rate. It falls to zero over the second half of training."""
    channels: int = 16
    """The width of the network."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, low in (
            ("search_width", 1),
            ("updates", 0),
            ("episodes", 1),
            ("pretrain_updates", 0),
            ("channels", 1),
        ):
            check_int(name, getattr(self, name), low)
        check_number("learning_rate", self.learning_rate, 0, 1e30)

    def check_setup(self, setup: Setup, task: Task) -> None:
        super().check_setup(setup, task)
        if self.search == "off":
            self.refuse_idle("with search='off'", "search_width")
        if not self.pretrain:
            self.refuse_idle("without pretrain", "pretrain_updates")

    def train(self, run: Training) -> None:
        from architect_builder_baselines.synthesis.training import train

        train(self, run)

    def load(self, run: Run, role: Role) -> Agent:
        from architect_builder_baselines.synthesis.training import architect, load_network

        return architect(self, run, load_network(self, run), run.library)


@dataclass(frozen=True, kw_only=True)
class Reinforce(Learned):
    """REINFORCE on the sparse reward, with a learned value as its baseline."""

    entropy: float = 0.01
    """The weight of the entropy bonus."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("entropy", self.entropy, 0, 1e30)


@dataclass(frozen=True, kw_only=True)
class AlphaZero(Learned):
    """Tree search that trains its network on its own searches."""

    pretrain: bool = False
    curriculum: bool = False
    search: SearchName = "tree"
    search_width: int = 64
    updates: int = 100
    episodes: int = 16

    simulations: int = 64
    """Simulations before each instruction of self-play."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_int("simulations", self.simulations, 1)
