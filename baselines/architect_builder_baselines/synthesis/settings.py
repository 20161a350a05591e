"""The options of the synthesisers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from architect_builder import InputError, Library, Method, Run, Task, full_library
from architect_builder.errors import check_int, check_number
from architect_builder.game import ARCHITECT, Role
from architect_builder.runs import Setup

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
class LearnedSettings(Synthesis):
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


@dataclass(frozen=True, kw_only=True)
class ReinforceSettings(LearnedSettings):
    entropy: float = 0.01
    """The weight of the entropy bonus."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("entropy", self.entropy, 0, 1e30)


@dataclass(frozen=True, kw_only=True)
class AlphaZeroSettings(LearnedSettings):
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
