"""Two agents playing one episode through the AEC environment."""

from typing import Any

from architect_builder.agents import Agent, Explores, Learns, keep_seated, seat_agent
from architect_builder.envs.partners import PartnerSeat
from architect_builder.envs.two_seats import ArchitectBuilderAEC
from architect_builder.evaluation.episode import Episode
from architect_builder.evaluation.recorder import Recorder, record
from architect_builder.game import ARCHITECT, BUILDER, Moves, Role


class Match:
    """Seats agents in an AEC environment, and moves them one turn at a time.

    Args:
        env: The environment. If it is being recorded, the episodes go to that transcript.
        architect: The architect.
        builder: The builder.
        learn: Whether agents that have `learn` are shown each episode when it ends.
        share: Whether an agent with no library has the other agent's, and not the environment's.
    """

    def __init__(
        self, env: ArchitectBuilderAEC, architect: Agent, builder: Agent, *, learn: bool = False, share: bool = True
    ) -> None:
        self.env, self.learn, self.share = env, learn, share
        self.agents: dict[Role, Agent] = {ARCHITECT: architect, BUILDER: builder}
        self._sat: dict[Role, Moves] = {}
        self.recorder = env.next_watcher if isinstance(env.next_watcher, Recorder) else record(env, None)

    def begin(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.recorder.architect = self.agents[ARCHITECT]
        for agent in self.agents.values():
            PartnerSeat.free(agent)
            if isinstance(agent, Explores):
                agent.learning = self.learn
        self.env.reset_with(self.agents, seed, options, self.share)
        game = self.env.game_state.game
        self._sat = {
            role: seat_agent(agent, game.moves(role), self.env.briefing(role), game.rules)
            for role, agent in self.agents.items()
        }

    @property
    def over(self) -> bool:
        return self.env.game_state.done or any(self.env.truncations.values())

    def play(self, scene: str | None = None, seed: int | None = None, series: int | None = None) -> Episode:
        """One whole episode: of that `scene` or, where an episode is a series, the `series` with that number."""
        self.begin(seed, {"scene": scene, "series": series})
        while not self.over:
            self.move()
        return self.finish()

    def move(self) -> None:
        """Let the agent whose turn it is act."""
        env = self.env
        role = env.game_state.turn or ARCHITECT
        self._sat[role] = keep_seated(self.agents[role], env.game_state.game.moves(role), self._sat.get(role))
        action = self.agents[role].act(*env.seen_by(role))
        if action is None and role == ARCHITECT:
            env.stop()
        else:
            env.step(action)

    def finish(self) -> Episode:
        for role, agent in self.agents.items():
            if self.learn and isinstance(agent, Learns):
                agent.learn(self.recorder.episode.exchanges(role))
        return self.recorder.episode


def play_episode(
    env: ArchitectBuilderAEC,
    architect: Agent,
    builder: Agent,
    *,
    scene: str | None = None,
    seed: int | None = None,
    learn: bool = False,
) -> Episode:
    """Play one episode. An agent with no library has the other's. With `learn`, they learn from it afterwards."""
    return Match(env, architect, builder, learn=learn).play(scene, seed)
