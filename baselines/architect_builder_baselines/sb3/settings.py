"""The options of the SB3 methods."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from architect_builder import Agent, InputError, Library, Method, Run, ScriptedArchitect, Task
from architect_builder.errors import check_int, check_number
from architect_builder.game import ARCHITECT, PAPER, ROLES, SERIES, Role, Rules
from architect_builder.runs import Setup


@dataclass(frozen=True, kw_only=True)
class SB3Settings(Method):
    extra = "sb3"
    algorithm: ClassVar[str]
    quick: ClassVar[Mapping[str, Any]] = {"steps": 4096}

    role: Literal["architect", "builder", "both"] = "architect"
    """The seat to learn. A builder faces an architect whose words are secretly shuffled.

    Only maskable-ppo takes both.
    """
    policy: Literal["spatial", "mlp"] = "spatial"
    """Our policy for the game, or SB3's stock MlpPolicy."""
    library: Literal["growing", "learned", "primitives", "full"] = "growing"
    """The environment's library, or one learned from the architect's own solved episodes."""
    steps: int = 80_000
    """Environment steps."""
    envs: int = 16
    """Copies of the environment."""
    learning_rate: float | None = None
    """By default 0.003 for the spatial policy, and SB3's own for the stock one."""
    anneal: bool = False
    """Whether the learning rate falls evenly to 0."""
    instruction_cost: float = Rules.instruction_cost
    """What each instruction takes from the reward in training."""
    gamma: float = 0.8
    """The discount."""
    reports: int = 12
    """Points on the learning curve, each with a checkpoint."""
    device: Literal["cpu", "cuda"] = "cpu"
    """Where the networks run."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("steps", "envs", "reports"):
            check_int(name, getattr(self, name), 1)
        Rules(instruction_cost=self.instruction_cost)
        check_number("gamma", self.gamma, 0, 1)
        check_number("learning_rate", self.learning_rate or 0, 0, 1e30)
        if self.role == "both" and not isinstance(self, MaskablePPOSettings):
            raise InputError("only maskable-ppo can learn both seats; choose role 'architect' or 'builder'")
        if self.library == "learned" and self.role != ARCHITECT:
            raise InputError("a learned library needs role 'architect'; choose from 'growing', 'primitives', 'full'")

    @property
    def roles(self) -> tuple[Role, ...]:
        return ROLES if self.role == "both" else (self.role,)

    @property
    def supervision(self) -> str:
        return "reward alone" + (
            "" if self.library in ("learned", "primitives") else ", with the environment's library"
        )

    def arguments(self) -> dict[str, Any]:
        """The algorithm's own constructor arguments."""
        return {}

    def partner(self, run: Run, role: Role, library: Library | None) -> Agent:
        return (
            ScriptedArchitect(library, shuffle=run.setup.seed)
            if role == ARCHITECT
            else super().partner(run, role, library)
        )


@dataclass(frozen=True, kw_only=True)
class PPOSettings(SB3Settings):
    algorithm = "PPO"

    n_steps: int = 64
    """Steps of each copy between updates."""
    batch_size: int = 128
    """Samples in each minibatch."""
    n_epochs: int = 3
    """Passes over each rollout."""
    ent_coef: float = 0.003
    """The weight of the entropy bonus."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, low in (("n_steps", 2), ("batch_size", 2), ("n_epochs", 1)):
            check_int(name, getattr(self, name), low)

    def arguments(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("n_steps", "batch_size", "n_epochs", "ent_coef")}


@dataclass(frozen=True, kw_only=True)
class MaskablePPOSettings(PPOSettings):
    algorithm = "MaskablePPO"
    games: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        PAPER: {},
        SERIES: {
            "steps": 2_000_000,
            "envs": 64,
            "batch_size": 512,
            "n_epochs": 1,
            "gamma": 0.98,
            "ent_coef": 0.01,
            "anneal": True,
            "instruction_cost": 0.2,
        },
    }

    clone_epochs: int = 0
    """Epochs of behaviour cloning before any reward: on the programs that PACE is given or, in a series, on namer."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_int("clone_epochs", self.clone_epochs, 0)

    def check_setup(self, setup: Setup, task: Task) -> None:
        if setup.game == SERIES:
            self.refuse_idle("in the series game, where an architect learns to name", "role", "library")

    def supervision_of(self, run: Run) -> str:
        if run.setup.game != SERIES:
            return self.supervision
        return "namer's moves, then reward" if self.clone_epochs else "reward alone"

    @property
    def supervision(self) -> str:
        return (
            super().supervision.replace("reward alone", "programs, then reward")
            if self.clone_epochs
            else super().supervision
        )


@dataclass(frozen=True, kw_only=True)
class DQNSettings(SB3Settings):
    algorithm = "DQN"

    batch_size: int = 64
    """Samples in each update."""
    buffer_size: int = 50_000
    """Steps kept for replay."""
    target_update_interval: int = 1000
    """Steps between copies to the target network."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("batch_size", "buffer_size", "target_update_interval"):
            check_int(name, getattr(self, name), 1)

    def arguments(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("batch_size", "buffer_size", "target_update_interval")}
        return {**own, "train_freq": 2, "exploration_fraction": 0.3}
