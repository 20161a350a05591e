"""Many copies of the game with both seats open, behind `architect_builder.vector_env`."""

import secrets
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from architect_builder.envs.base import NOT_STARTED
from architect_builder.envs.copies import Copies
from architect_builder.envs.grids import Array
from architect_builder.envs.options import Fixed
from architect_builder.errors import InputError, check_choice, check_int, check_switch
from architect_builder.game import ARCHITECT, BUILDER, ROLES, Role
from architect_builder.meter import METER

Seen = dict[str, NDArray[np.int8]]


class BothSeatsVectorEnv(Copies):
    """`num_envs` copies of the two-seat game, in which each seat acts in all of them at once.

    A round is `speak`, then `build`. What a seat sees is a dict of `observation` (copies, size) and `action_mask`
    (copies, actions). The copies share one library and one count of solved episodes.

    Args:
        num_envs: How many. With `reset(seed=s)`, copy i plays as an AEC environment seeded `s + i` does.
        masks: Whether the seats see an `action_mask`. A "cells" builder never does.
        max_cycles: Truncates an episode after that many rounds.
    """

    masks: Any = Fixed("masks")

    def __init__(self, num_envs: int, *, masks: bool = True, max_cycles: int | None = None, **options: Any) -> None:
        self._configure(options, ["masks", "max_cycles"])
        self.masks = check_switch("masks", masks)
        self.max_cycles = None if max_cycles is None else check_int("max_cycles", max_cycles, 1)
        self._masked = {role for role in ROLES if self.masks and self.has_mask(role)}
        self._make_copies(num_envs, self._masked, set())
        self._everyone = np.ones(self.num_envs, bool)
        self._spaces = {role: (self._seen_space(role in self._masked), self._action_space_of(role)) for role in ROLES}

    def observation_space(self, role: Role) -> spaces.Space[Any]:
        """What that seat sees in one copy."""
        check_choice("role", role, ROLES)
        return self._spaces[role][0]

    def action_space(self, role: Role) -> spaces.Space[Any]:
        """That seat's action in one copy."""
        check_choice("role", role, ROLES)
        return self._spaces[role][1]

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Seen, dict[str, Array]]:
        """Start every copy afresh. Returns what the architects see, and the info.

        A "scene" or a "state" in `options` applies to every copy.
        """
        rows, seeds = np.arange(self.num_envs), self._listed_seeds(seed)
        game = self._libraries.game()
        if (asked := self._asked_state(options, game)) and asked.turn != ARCHITECT:
            raise InputError("vector_env restores only states in which it is the architect's turn")
        if self._turn is None:
            seeds = [secrets.randbits(64) if one is None else one for one in seeds]
        self._seed(rows, seeds)
        self._next_keys(rows)
        self._start(rows, asked.game if asked else game, asked)
        return self._show(ARCHITECT), self._info(~self._everyone)

    def speak(self, actions: Any) -> Seen:
        """The architects move, with actions of shape (copies,). Returns what the builders see."""
        self._check_turn(ARCHITECT)
        self._speak(self._checked_actions(ARCHITECT, actions), self._everyone)
        return self._show(BUILDER)

    def build(self, actions: Any) -> tuple[Seen, Array, Array, Array, dict[str, Array]]:
        """The builders move, with actions of shape (copies,), or (copies, cells) if they answer in cells.

        Returns:
            What the architects see, which is a new episode where one has ended; then the team's rewards, `terminated`,
            `truncated` and the info, which are all of the round just played. Either seat may be shown the info, so its
            `score` is 0 until the episode is over. With `max_cycles` it also has each architect's `final_observation`.
        """
        self._check_turn(BUILDER)
        batch = self._batch
        rewards = self._build(self._checked_actions(BUILDER, actions))
        METER.rounds += self.num_envs
        terminated = batch.done.copy()
        truncated = ~self._everyone if self.max_cycles is None else (batch.instructions >= self.max_cycles) > terminated
        info = self._info(over := terminated | truncated)
        self._libraries.count_solved(int(np.count_nonzero(info["is_success"])))
        if len(rows := np.flatnonzero(over)):
            self._next_keys(rows)
            self._start(rows, self._libraries.game())
        return self._show(ARCHITECT), rewards, terminated, truncated, info

    def close(self) -> None:
        self._close_window()

    def _check_turn(self, role: Role) -> None:
        if self._turn != role:
            call = "speak" if self._turn == ARCHITECT else "build"
            raise InputError(NOT_STARTED if self._turn is None else f"it is the {self._turn}s' turn; call {call}()")

    def _info(self, over: Array) -> dict[str, Array]:
        last = {} if self.max_cycles is None else {"final_observation": self._batch.observe(ARCHITECT)}
        return self._facts(BUILDER, over) | last

    def _show(self, role: Role) -> Seen:
        self._turn = role
        if self.render_mode == "human":
            self.render()
        seen = {"observation": self._batch.observe(role)}
        if role in self._masked:
            seen["action_mask"] = self._batch.masks(role)
        return seen
