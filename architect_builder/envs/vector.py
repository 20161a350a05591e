"""The native vector environment, behind `gym.make_vec`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from architect_builder.agents import agreed_options
from architect_builder.envs import chance
from architect_builder.envs.base import FPS, NO_MASK, NOT_STARTED, RENDER_MODES
from architect_builder.envs.batch_partners import BatchPartners
from architect_builder.envs.copies import Copies
from architect_builder.envs.grids import Array
from architect_builder.envs.options import Fixed, JsonSpec
from architect_builder.envs.partners import Partner, other
from architect_builder.errors import InputError, check_choice, check_int, check_switch
from architect_builder.game import ARCHITECT, BUILDER, GameState, Message, Role
from architect_builder.meter import METER


class ArchitectBuilderVectorEnv(Copies, VectorEnv[Any, Any, Any]):
    """`num_envs` copies of the single-seat environment, stepped as arrays. They share one library and one count.

    Args:
        num_envs: How many. With `reset(seed=s)`, copy i plays as a single environment seeded `s + i` does.
        role: As in the single environment.
        partner: Likewise. Each copy gets its own deep copy of an agent.
        masks: Whether `info` holds `action_mask`. Without it, a step is several times faster.
        autoreset_mode: A Gymnasium `AutoresetMode`, or its value.
        max_episode_steps: Truncates an episode after that many steps.
    """

    spec: Any = JsonSpec()
    masks: Any = Fixed("masks")
    autoreset_mode: Any = Fixed("autoreset_mode")
    _partners_form: Any = BatchPartners
    _seeded_from: np.random.Generator | None = None

    def __init__(
        self,
        num_envs: int = 1,
        *,
        role: Role = ARCHITECT,
        partner: Partner = None,
        masks: bool = True,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        self._seat_opposite(role, partner)
        own = ["role", "partner", "masks", "autoreset_mode", "max_episode_steps"]
        self._configure(agreed_options(self._partners, options), own, other(self._other))
        self.masks = check_switch("masks", masks)
        self.max_episode_steps = (
            None if max_episode_steps in (None, -1) else check_int("max_episode_steps", max_episode_steps, 1)
        )
        if not isinstance(autoreset_mode, AutoresetMode):
            check_choice("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self._masked = self.masks and self.has_mask(role)
        masked = {seat for seat, wanted in ((self.role, self.masks), (self._other, self._partners)) if wanted}
        self._make_copies(num_envs, masked, {ARCHITECT} if role == BUILDER and not self._partners else set())
        self.metadata = {"render_modes": RENDER_MODES, "render_fps": FPS, "autoreset_mode": self.autoreset_mode}
        self.single_observation_space, self.single_action_space = self._observation_box(), self._action_space_of(role)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._opposite: BatchPartners = self._partners_form(self, self._batch, self._other, self._partners)
        self._steps = np.zeros(self.num_envs, np.int64)
        self._ended = np.zeros(self.num_envs, bool)  # the end was reported, and no reset has followed
        self._seeds: list[Any] = []  # each copy's latest
        self._seeded_apart = False

    @property
    def np_random_seed(self) -> Any:
        """The seed that `reset` would repeat the episodes from: one for each copy, if they were seeded one by one."""
        apart = self._seeded_apart and self.np_random is self._seeded_from
        return tuple(self._seeds) if apart else super().np_random_seed

    def _new_seeds(self, seed: Any) -> list[int | None]:
        """The new seed of each copy, or None for one that goes on with its stream."""
        seeds = self._listed_seeds(seed)
        if seed is not None and np.ndim(seed) == 0:
            super().reset(seed=int(seed))
        if fresh := self.np_random is not self._seeded_from:
            self._seeded_from, self._seeded_apart = self.np_random, False
            self._seeds = self._listed_seeds(chance.seed_behind(self))
        merged = [usual if one is None else one for one, usual in zip(seeds, self._seeds, strict=True)]
        self._seeds, self._seeded_apart = merged, self._seeded_apart or merged != self._seeds
        return merged if fresh else seeds

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Reset every copy, or those marked in `options["reset_mask"]`. A "scene" or "state" applies to all of them."""
        count = self.num_envs
        marked = np.asarray((options or {}).get("reset_mask", np.ones(count, bool)))
        if marked.shape != (count,) or marked.dtype != bool or not (self._turn or marked.all()):
            raise InputError(f"reset_mask must be {count} booleans, and the first reset must cover every copy")
        asked = self._asked_state(options, self._libraries.game())
        if asked and (asked.turn, self.role) == (BUILDER, ARCHITECT):
            raise InputError(
                "a vector environment of architects restores only states in which it is the architect's turn"
            )
        self._seed(rows := np.flatnonzero(marked), self._new_seeds(seed))
        if marked.all():
            self._opposite.start_over()
        self._begin(rows, asked, whole=bool(options and options.get("state")))
        self._turn = self.role
        if self.role == BUILDER and not (asked and asked.turn == BUILDER):
            self._be_instructed(marked & ~self._batch.done)
        return self._observe(marked)

    def _begin(self, rows: NDArray[np.intp], asked: GameState | None = None, whole: bool = False) -> None:
        """Start new episodes: drawn ones, or else `asked`, which keeps its own libraries if `whole`."""
        keys, own = self._next_keys(rows), asked.game if asked and whole else None
        self._ended[rows], self._steps[rows] = False, 0
        if not self._partners:
            self._start(rows, own or self._libraries.game(), asked)
            return
        drawn = chance.draw_partner(keys, len(self._partners))
        for number in np.unique(drawn).tolist():
            chosen, game = rows[drawn == number], own or self._game_with(self._partners[number])
            self._start(chosen, game, asked)
            for row in chosen.tolist():
                self._opposite.seat(row, number, game, self._scene(row))

    def _be_instructed(self, speaking: Array) -> None:
        actions, stopping = self._opposite.instructions(speaking)
        self._speak(actions, speaking > stopping)
        while stopping.any():  # in a series, another scene follows
            self._batch.stop(stopping)
            actions, stopping = self._opposite.instructions(speaking := stopping > self._batch.done)
            self._speak(actions, speaking > stopping)

    def _be_answered(self, actions: Array, playing: Array) -> Array:
        if self.rules.literal and not self._partners and self._batch.shares_library:
            return self._batch.play(Message(*self.layout.board.codec.decode(actions)), playing)
        self._speak(actions, playing)
        return self._build(self._opposite.answers(playing))

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        batch, mode = self._batch, self.autoreset_mode
        if self._turn is None or (mode is AutoresetMode.DISABLED and self._ended.any()):
            raise InputError(NOT_STARTED)
        actions, over = self._checked_actions(self.role, actions), batch.done | self._ended
        METER.rounds += self.num_envs - int(np.count_nonzero(over))
        stopped = (over > self._ended).nonzero()[0]
        played = batch.round[stopped]
        rewards = self._be_answered(actions, ~over) if self.role == ARCHITECT else self._build(actions)
        self._libraries.count_solved(int(np.count_nonzero((batch.wrong == 0) > over)))
        if len(stopped):  # the episode was over at its reset, which could not report that
            rewards[stopped], batch.done[stopped], batch.round[stopped] = 0, True, played
        self._steps += 1
        if len(rows := self._ended.nonzero()[0]):  # only in NEXT_STEP mode
            rewards[rows] = 0
            self._begin(rows)
        if self.role == BUILDER:
            self._be_instructed(~batch.done)
        terminated, limit = batch.done.copy(), self.max_episode_steps
        terminated[rows] = False
        truncated = np.zeros(self.num_envs, bool) if limit is None else self._steps >= limit
        self._ended = terminated | truncated
        final = self._restart_ended() if mode is AutoresetMode.SAME_STEP and self._ended.any() else {}
        observations, info = self._observe(np.ones(self.num_envs, bool))
        return observations, rewards, terminated, truncated, info | final

    def _restart_ended(self) -> dict[str, Any]:
        """Returns their last observations and infos."""
        ended, rows = self._ended.copy(), np.flatnonzero(self._ended)
        last = np.zeros(self.observation_space.shape or (), np.int8)
        last[rows] = self._batch.observe(self.role, rows)
        final = {"final_obs": last, "final_info": self._info(ended), "_final_obs": ended, "_final_info": ended.copy()}
        self._begin(rows)
        if self.role == BUILDER:
            self._be_instructed(ended)
        return final

    def _info(self, present: Array) -> dict[str, Any]:
        """Gymnasium's form: beside each key, `_key` marks the copies that have it."""
        info = self._facts(self.role, self._batch.done | self._ended)
        for key in info.keys() - {"instructions", "library_size"}:
            info[key] *= present
        return info | {f"_{key}": present.copy() for key in info}

    def _observe(self, present: Array) -> tuple[Array, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        info = self._info(present)
        if self._masked:
            info["action_mask"], info["_action_mask"] = self._batch.masks(self.role), present.copy()
        return self._batch.observe(self.role), info

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, of shape (num_envs, actions)."""
        if not self._masked:
            raise InputError("masks=False keeps no masks" if self.has_mask(self.role) else NO_MASK)
        if self._turn is None:
            raise InputError(NOT_STARTED)
        return self._batch.masks(self.role).view(np.bool_)

    def close_extras(self, **kwargs: Any) -> None:
        self._close_window()
