"""The two-seat game for PettingZoo, in its AEC and parallel APIs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv, ParallelEnv

from architect_builder.agents import Agent
from architect_builder.envs.base import FPS, NOT_STARTED, RENDER_MODES
from architect_builder.envs.one_episode import OneEpisode
from architect_builder.errors import InputError, check_int, check_switch, unknown
from architect_builder.game import ARCHITECT, BUILDER, ENV_ID, ROLES, Game, GameState, Library, Role, unpack

ARCHITECT_0, BUILDER_0 = "architect_0", "builder_0"
ROLE_OF: dict[str, Role] = {ARCHITECT_0: ARCHITECT, BUILDER_0: BUILDER}
METADATA = {"name": ENV_ID, "render_modes": RENDER_MODES, "render_fps": FPS, "is_parallelizable": False}


class _TwoSeats(OneEpisode):
    def __init__(self, *, max_cycles: int | None = None, fixed_info: bool = False, **options: Any) -> None:
        OneEpisode.__init__(self)
        self._configure(options, ["max_cycles", "fixed_info"])
        self.fixed_info = check_switch("fixed_info", fixed_info)
        self.max_cycles = None if max_cycles is None else check_int("max_cycles", max_cycles, 1)
        self.possible_agents = list(ROLE_OF)
        self.agents: list[str] = []
        self.action_spaces = {agent: self._action_space_of(role) for agent, role in ROLE_OF.items()}
        self.observation_spaces = {agent: self._seen_space(self.has_mask(role)) for agent, role in ROLE_OF.items()}
        no_op = unpack(1 << self.layout.no_op, self._actions)
        self._idle_masks: dict[str, Any] = {role: no_op if self.has_mask(role) else None for role in ROLES}
        box = self._observation_box()
        self.state_space = spaces.Box(np.tile(box.low, 2), np.tile(box.high, 2), dtype=np.int8)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def state(self) -> NDArray[np.int8]:
        """Both seats' observations, end to end, for a centralised critic. It holds the goal."""
        return np.concatenate([self.layout.encode(self.view(role)) for role in ROLE_OF.values()])

    def seen_by(self, role: Role) -> tuple[Any, Any]:
        """The observation and the mask that an `Agent` in that seat acts on."""
        seen, mask = self._seen(self.view(role)), self._masks[role]
        return seen, None if mask is None else mask.copy()

    def observe(self, agent: str) -> dict[str, Any]:
        if agent not in ROLE_OF:
            raise unknown("agent", agent, ROLE_OF)
        seen, mask = self.seen_by(ROLE_OF[agent])
        if mask is not None:
            return {"observation": seen, "action_mask": mask}
        return seen if isinstance(seen, dict) else {"observation": seen}

    def _restart(self, seed: int | None, options: dict[str, Any] | None, game: Game) -> GameState:
        state = self._begin(self._next_key(seed), game, options)
        self.agents = list(ROLE_OF)
        return state

    def _move(self, state: GameState, action: Any) -> tuple[GameState, float]:
        if state.turn == ARCHITECT:
            return self._speak(state, self.checked_action(ARCHITECT, action)), 0.0
        return self._build(state, self.checked_action(BUILDER, action))

    def _infos(self, state: GameState, cut: bool = False) -> dict[str, dict[str, Any]]:
        """Each agent's info in a new state. It also notes the masks, of which `observe` and `info` hand out copies."""
        if self.render_mode == "human":
            self.render()
        self._masks = masks = self._idle_masks.copy()
        if state.turn is not None:
            masks[state.turn] = self._mask(state.view(state.turn))
        infos = {}
        for agent, role in ROLE_OF.items():
            # TorchRL takes the mask in only one place.
            mask = None if self.fixed_info or masks[role] is None else masks[role].copy()
            infos[agent] = self._info(state, role, state.game.moves(role).size, mask, cut or state.done)
        return infos


class ArchitectBuilderAEC(_TwoSeats, AECEnv[str, Any, Any]):
    """The architect and the builder take turns. `max_cycles` truncates an episode after that many rounds."""

    metadata = METADATA

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._open(self._restart(seed, options, self._libraries.game()))

    def libraries_with(self, agents: Mapping[Role, Agent], share: bool = True) -> dict[Role, Library]:
        """Each seat's library in an episode that `reset_with` begins."""
        return self._libraries.seats(agents, share)

    def reset_with(
        self, agents: Mapping[Role, Agent], seed: int | None, options: dict[str, Any] | None, share: bool = True
    ) -> None:
        """Reset for an episode in which `agents` bring their own libraries; with `share`, for the other seat too."""
        self._open(self._restart(seed, options, self._libraries.game(agents, share)))

    def _open(self, state: GameState) -> None:
        self._cumulative_rewards = {ARCHITECT_0: 0.0, BUILDER_0: 0.0}
        self._skip_agent_selection = None
        self._show(state, 0.0)

    def step(self, action: Any) -> None:
        if not self.agents or self._state is None:
            raise InputError(NOT_STARTED)
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        state, reward = self._move(self._state, action)
        owed = self._cumulative_rewards
        owed[agent] = 0.0
        owed[ARCHITECT_0] += reward
        owed[BUILDER_0] += reward
        self._show(state, reward)

    def stop(self) -> None:
        """End the episode on the architect's turn, at no cost: it has no more to say."""
        if self.game_state.turn != ARCHITECT:
            raise InputError("only the architect can stop an episode, on its turn")
        self._cumulative_rewards[ARCHITECT_0] = 0.0
        self._show(self._stop(self.game_state), 0.0)

    def _show(self, state: GameState, reward: float) -> None:
        done = state.turn is None
        cut = not done and self.max_cycles is not None and state.round >= self.max_cycles
        self.agent_selection = BUILDER_0 if state.turn == BUILDER else ARCHITECT_0
        self.rewards = {ARCHITECT_0: reward, BUILDER_0: reward}
        self.terminations = {ARCHITECT_0: done, BUILDER_0: done}
        self.truncations = {ARCHITECT_0: cut, BUILDER_0: cut}
        self.infos = self._infos(state, cut)
        self._flush()


class ArchitectBuilderParallel(_TwoSeats, ParallelEnv[str, Any, Any]):
    """Turns alternate, and the idle seat's action is ignored.

    `max_cycles` truncates an episode after that many steps.
    """

    metadata = METADATA

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        state = self._restart(seed, options, self._libraries.game())
        self._steps = 0
        if state.done:
            self.agents = []
        infos = self._infos(state)
        self._flush()
        return {agent: self.observe(agent) for agent in ROLE_OF}, infos

    def step(
        self, actions: dict[str, Any]
    ) -> tuple[dict[str, Any], dict[str, float], dict[str, bool], dict[str, bool], dict[str, Any]]:
        if not self.agents or self._state is None:
            raise InputError(NOT_STARTED)
        mover = ARCHITECT_0 if self._state.turn == ARCHITECT else BUILDER_0
        for agent, action in actions.items():
            if agent not in ROLE_OF:
                raise unknown("agent", agent, ROLE_OF)
            if agent != mover:
                self.checked_action(ROLE_OF[agent], action)
        if mover not in actions:
            raise InputError(f"it is the turn of {mover!r}, but there is no action for it")
        state, reward = self._move(self._state, actions[mover])
        self._steps += 1
        cut = not state.done and self.max_cycles is not None and self._steps >= self.max_cycles
        if state.done or cut:
            self.agents = []
        infos, both = self._infos(state, cut), ROLE_OF
        self._flush()
        observations = {agent: self.observe(agent) for agent in both}
        return (
            observations,
            dict.fromkeys(both, reward),
            dict.fromkeys(both, state.done),
            dict.fromkeys(both, cut),
            infos,
        )
