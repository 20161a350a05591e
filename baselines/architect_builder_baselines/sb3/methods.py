"""`ppo`, `a2c`, `dqn` and `maskable-ppo` as method plug-ins. SB3 is imported only when one trains or loads."""

from dataclasses import dataclass

from architect_builder import Agent, Run, Training
from architect_builder.game import Role
from architect_builder_baselines.sb3.settings import DQNSettings, MaskablePPOSettings, PPOSettings, SB3Settings


@dataclass(frozen=True, kw_only=True)
class SB3Method(SB3Settings):
    def train(self, run: Training) -> None:
        from architect_builder_baselines.sb3.training import train

        train(self, run)

    def load(self, run: Run, role: Role) -> Agent:
        from architect_builder_baselines.sb3.training import load

        return load(self, run, role)


@dataclass(frozen=True, kw_only=True)
class PPO(PPOSettings, SB3Method):
    """Stable-Baselines3's PPO, which ignores masks."""


@dataclass(frozen=True, kw_only=True)
class MaskablePPO(MaskablePPOSettings, SB3Method):
    """sb3-contrib's PPO over legal actions."""


@dataclass(frozen=True, kw_only=True)
class A2C(SB3Method):
    """Stable-Baselines3's A2C, which ignores masks."""

    algorithm = "A2C"


@dataclass(frozen=True, kw_only=True)
class DQN(DQNSettings, SB3Method):
    """Stable-Baselines3's DQN, which ignores masks."""
