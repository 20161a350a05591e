"""`ippo` as a method plug-in. `algorithm` is all of it, and imports PyTorch only when it trains or loads."""

from dataclasses import dataclass

from architect_builder import Agent, Run, Training
from architect_builder.game import Role
from architect_builder_baselines.ippo.settings import Settings


@dataclass(frozen=True, kw_only=True)
class IPPO(Settings):
    """An architect and a builder with separate networks, who invent their language by independent PPO."""

    def train(self, run: Training) -> None:
        from architect_builder_baselines.ippo.algorithm import train

        train(self, run)

    def load(self, run: Run, role: Role) -> Agent:
        return self.members(run, role)[0]

    def members(self, run: Run, role: Role) -> list[Agent]:
        from architect_builder_baselines.ippo.algorithm import load

        return load(self, run, role)
