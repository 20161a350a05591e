"""The options of `ippo`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from architect_builder import InputError, Method, Run, Task
from architect_builder.errors import check_int, check_number
from architect_builder.game import PAPER, TOKENS
from architect_builder.runs import Setup


@dataclass(frozen=True, kw_only=True)
class Settings(Method):
    extra = "pace"
    quick: ClassVar[Mapping[str, Any]] = {"rounds": 40_000, "reports": 2}
    games: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        PAPER: {},
        TOKENS: {"rounds": 4_000_000, "distinctness": 0.3, "speaker_barrier": 0.05, "listener_barrier": 0.1},
    }

    rounds: int = 5_000_000
    """Rounds of training, over all copies and pairs."""
    population: int = 1
    """How many architects, and how many builders. Each rollout pairs one of each at random."""
    new_builder_every: int = 0
    """Replace the oldest builder with a fresh one after each so many rounds, while as many are left. 0 is never."""
    distinctness: float = 2.0
    """The weight of the speaker's bonus for giving different meanings different messages."""
    consistency: float = 0.2
    """The weight, within that bonus, of giving one meaning one message."""
    entropy: float = 0.25
    """The weight of the entropy bonus, for the architect's choice of entry and for the builder."""
    speaker_barrier: float = 0.2
    """The weight of the speaker's bonus for the mean log-probability of its words or tokens."""
    listener_barrier: float = 0.5
    """The same for the builder's open cells and entries. All three bonuses fall to 0 as training goes on."""
    learning_rate: float = 0.006
    """It falls to 0 over the last third of training."""
    gamma: float = 0.7
    """The discount of the architect's choice of entry."""
    hidden: int = 128
    """Hidden units of the speaker and of the listener. The chooser has half as many."""
    envs: int = 1024
    """Copies of the environment."""
    n_steps: int = 4
    """Rounds of each copy between updates."""
    batch_size: int = 1024
    """Rounds in each minibatch."""
    reports: int = 10
    """Points on the learning curve, each with a checkpoint."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("rounds", "envs", "n_steps", "batch_size", "reports"):
            check_int(name, getattr(self, name), 1)
        check_int("population", self.population, 1, 100)
        check_int("hidden", self.hidden, 2, 10_000)
        for name in ("gamma", "consistency"):
            check_number(name, getattr(self, name), 0, 1)
        for name in ("distinctness", "entropy", "speaker_barrier", "listener_barrier"):
            check_number(name, getattr(self, name), 0, 1000)
        check_number("learning_rate", self.learning_rate, 0, 1e30)
        check_int("new_builder_every", self.new_builder_every, 0)

    @property
    def supervision(self) -> str:
        return "reward alone, with the environment's library"

    def supervision_of(self, run: Run) -> str:
        return self.supervision if run.capacity > 2 else "reward alone"

    def check_setup(self, setup: Setup, task: Task) -> None:
        every, rollout = self.new_builder_every, self.envs * self.n_steps
        if every and not rollout <= every <= self.rounds // 2:
            raise InputError(
                f"new_builder_every must be from a rollout's {rollout:,} rounds to half of the run's {self.rounds:,}"
            )
