"""One seat of the game, for Gymnasium."""

import inspect
import math
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from architect_builder.agents import Agent, agreed_options, keep_seated, seat_agent
from architect_builder.agents.scripted import architect_move, builder_move
from architect_builder.envs import chance
from architect_builder.envs.base import FPS, NO_MASK, NOT_STARTED, RENDER_MODES
from architect_builder.envs.one_episode import OneEpisode
from architect_builder.envs.options import JsonSpec, too_late
from architect_builder.envs.partners import Partner, PartnerSeat, other
from architect_builder.errors import InputError, check_int
from architect_builder.game import ARCHITECT, BUILDER, GameState, Role, View
from architect_builder.meter import METER

Observation = NDArray[np.int8]


def _time_limit(env: gym.Env[Any, Any]) -> float:
    """The step at which a `TimeLimit` that is now resetting `env` will cut the episode.

    Gymnasium never tells an environment, so the wrapper is looked for among the `reset` calls that led here.
    """
    frame, limit = inspect.currentframe(), math.inf
    while frame and (frame := frame.f_back) and frame.f_code.co_name == "reset":
        wrapper = frame.f_locals.get("self")
        if isinstance(wrapper, gym.wrappers.TimeLimit) and wrapper.unwrapped is env and wrapper.spec:
            limit = min(limit, wrapper.spec.max_episode_steps or limit)
    return limit


class ArchitectBuilderEnv(OneEpisode, gym.Env[Observation, Any]):
    """The agent takes the seat `role`, and `partner` the other. One step is one round."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": FPS}  # noqa: RUF012
    spec: Any = JsonSpec()

    def __init__(self, *, role: Role = ARCHITECT, partner: Partner = None, **options: Any) -> None:
        OneEpisode.__init__(self)
        self._seat_opposite(role, partner)
        self._seeded_from: np.random.Generator | None = None
        self._cut_at: float | None = None
        self._opposite = PartnerSeat(self._partners)
        self._configure(agreed_options(self._partners, options), ["role", "partner"], other(self._other))
        self.metadata = dict(self.metadata)  # a vectoriser writes its autoreset mode there
        self._has_mask = self.has_mask(role)
        self._literal = role == ARCHITECT and not self._partners and self.rules.literal
        self.observation_space = self._agents_space()
        self.action_space = self._action_space_of(role)

    @property
    def partner(self) -> Agent | None:
        """The agent in the other seat this episode; None for the default scripted one."""
        return self._opposite.agent

    @partner.setter
    def partner(self, partner: object) -> None:
        raise too_late("partner")

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        if seed is not None:
            super().reset(seed=check_int("seed", seed, 0))
        reseeded = self.np_random is not self._seeded_from
        key = self._next_key(chance.seed_behind(self) if reseeded else None)
        partner = None
        if self._partners:
            partner = self._opposite.pick(chance.draw_partner(key, len(self._partners)), reseeded)
        state = self._begin(key, self._game_with(partner), options)
        self._seeded_from = self.np_random
        if self.role == BUILDER:  # its score is withheld until the episode is over, so it must know when that is
            self._cut_at = state.round + _time_limit(self)
        if partner is not None:
            self._opposite.agent = partner
            self._sat = seat_agent(partner, state.game.moves(self._other), self.briefing(self._other), self.rules)
        while state.turn == self._other:
            state, _ = self._partner_moves(state)
        self._stopped_at_once = state.turn is None  # a reset cannot report the end, so the next step does
        return self._observe(state)

    def close(self) -> None:
        self._opposite.busy = False
        super().close()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        state, action = self._state, self.checked_action(self.role, action)
        if state is None or state.turn is None:
            if state is None or not self._stopped_at_once:
                raise InputError(NOT_STARTED)
            self._stopped_at_once, reward = False, 0.0
        elif self._literal and self._watcher is None and state.game.architect is state.game.builder:
            state, reward = state.play(action)
            METER.rounds += 1
            self._state = state
            if state.turn is None:
                self._end(state)
        elif self.role == ARCHITECT:
            state, reward = self._partner_moves(self._speak(state, action))
        else:
            state, reward = self._build(state, action)
            while state.turn == ARCHITECT:
                state, _ = self._partner_moves(state)
        observation, info = self._observe(state)
        return observation, reward, state.turn is None, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, as sb3-contrib asks for them."""
        if (mask := self._mask(self.view(self.role))) is None:
            raise InputError(NO_MASK)
        return mask.view(np.bool_)

    def _partner_moves(self, state: GameState) -> tuple[GameState, float]:
        view = state.view(self._other)
        if (partner := self._opposite.agent) is not None:
            self._sat = keep_seated(partner, view.moves, self._sat)
            action = partner.act(self._seen(view), self._mask(view))
            if action is None and view.role == ARCHITECT:
                return self._stop(state), 0.0
            action = self.checked_action(view.role, action)
        else:
            action = self._scripted_move(view)
        return self._build(state, action) if view.role == BUILDER else (self._speak(state, action), 0.0)

    def _scripted_move(self, view: View) -> Any:
        if view.scene is None:
            return builder_move(view.moves, view.built, view.word, view.pointer, self.rules.builder_actions == "cells")
        return architect_move(view.moves, view.scene.goal, view.built)

    def _observe(self, state: GameState) -> tuple[Observation, dict[str, Any]]:
        self._opposite.busy = playing = state.turn is not None
        cut = self._cut_at is not None and state.round >= self._cut_at
        if self._watcher is not None:
            self._watcher.flush()
        if self.render_mode == "human":
            self.render()
        view, layout = state.view(self.role), self.layout
        if self._has_mask:
            both = layout.encode(view, view.legal(), layout.actions)
            observation, mask = both[: layout.size].copy(), both[layout.size :]  # so a kept observation is small
        else:
            observation, mask = self._seen(view), None
        return observation, self._info(state, view.role, view.moves.size, mask, not playing or cut)
