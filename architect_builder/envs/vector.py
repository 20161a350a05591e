"""The native vector environment, behind `gym.make_vec`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from architect_builder.agents import agreed_options
from architect_builder.envs import chance
from architect_builder.envs.base import FPS, NOT_STARTED, RENDER_MODES, Base
from architect_builder.envs.batch import Array, Batch, count_cells
from architect_builder.envs.batch_partners import BatchPartners
from architect_builder.envs.options import Fixed, JsonSpec
from architect_builder.envs.partners import Partner, load_partners, other
from architect_builder.envs.single import NO_MASK
from architect_builder.errors import InputError, check_choice, check_int, check_switch, plain
from architect_builder.game import ARCHITECT, BUILDER, Game, GameState, Role, Scene
from architect_builder.game.limits import MAX_VECTOR_BYTES
from architect_builder.game.rules import f1

LISTED_SCENES = 10_000  # the goals of a larger split are made as they are drawn


class ArchitectBuilderVectorEnv(Base, VectorEnv[Any, Any, Any]):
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
    _seeded_from: np.random.Generator | None = None
    _own_seeds: tuple[int, ...] = ()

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
        self._other = other(role)
        self._partners = load_partners(partner, self._other)
        own = ["role", "partner", "masks", "autoreset_mode", "max_episode_steps"]
        self._configure(agreed_options(self._partners, options), own, other(self._other))
        self.masks = masks = check_switch("masks", masks)
        self.max_episode_steps = (
            None if max_episode_steps in (None, -1) else check_int("max_episode_steps", max_episode_steps, 1)
        )
        check_choice(
            "autoreset_mode", getattr(autoreset_mode, "value", autoreset_mode), [mode.value for mode in AutoresetMode]
        )
        self._masks = masks and not self.answers_in_cells(role)
        most = MAX_VECTOR_BYTES // (
            self.layout.size + (self._actions if masks or self._partners or self.task.board.support else 0)
        )
        self.num_envs = count = check_int("num_envs", num_envs, 1, most)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {"render_modes": RENDER_MODES, "render_fps": FPS, "autoreset_mode": self.autoreset_mode}
        self.single_observation_space, self.single_action_space = self._observation_box(), self._action_space_of(role)
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)

        masked = {seat for seat, wanted in ((role, masks), (self._other, self._partners)) if wanted}
        self._batch = Batch(count, self.layout, self.rules, masked)
        self._tickets = np.zeros(count, np.uint64)
        self._steps = np.zeros(count, np.int64)
        # For each copy, the ticket and scene of the last reset that asked for one.
        self._asked: dict[int, tuple[int, Scene]] = {}
        self._opposite = BatchPartners(self, self._batch, self._tickets, self._other, list(self._partners))
        self._ended = np.zeros(count, bool)  # the end was reported, and no reset has followed
        self._started = False
        self._goals = self._goals_of(range(len(self.scenes))) if len(self.scenes) <= LISTED_SCENES else None

    def _goals_of(self, indices: Sequence[int]) -> tuple[Array, Array]:
        goals = self.task.board.words([self.scenes[index].goal for index in indices])
        return goals, count_cells(goals)

    def _scene(self, row: int) -> Scene:
        ticket = int(self._tickets[row])
        asked_at, scene = self._asked.get(row, (None, None))
        return scene if scene and asked_at == ticket else self.scenes[chance.draw_scene(ticket, len(self.scenes))]

    @property
    def game_states(self) -> list[GameState]:
        """The state of each copy."""
        if not self._started:
            raise InputError(NOT_STARTED)
        return [self._batch.state(row, self._scene(row), self.role) for row in range(self.num_envs)]

    def openings(self) -> list[GameState]:
        rows = np.flatnonzero(self._batch.round == 0).tolist() if self._started else []
        return [self._batch.state(row, self._scene(row), self.role) for row in rows]

    @property
    def np_random_seed(self) -> Any:
        """The seed that `reset` would repeat the episodes from: one for each copy, if they were seeded one by one."""
        return self._own_seeds if self._own_seeds and self.np_random is self._seeded_from else super().np_random_seed

    def _seeds(self, seed: Any) -> list[int | None]:
        """The new seed of each copy, or None for one that goes on with its stream."""
        count, seed = self.num_envs, plain(seed)
        seeds: list[int | None] = [None] * count
        if isinstance(seed, Sequence):
            seeds = [None if one is None else check_int("seed", one, 0) for one in seed]
            check_int("the number of seeds", len(seeds), count, count)
        elif seed is not None:
            super().reset(seed=check_int("seed", seed, 0))
        if fresh := self.np_random is not self._seeded_from:
            self._first_seed, self._seeded_from, self._own_seeds = chance.seed_behind(self), self.np_random, ()
        usual = self._own_seeds or range(self._first_seed, self._first_seed + count)
        merged = [other if one is None else one for one, other in zip(seeds, usual, strict=True)]
        if any(one is not None for one in seeds):
            self._own_seeds = tuple(merged)
        return [*merged] if fresh else seeds

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Reset every copy, or those marked in `options["reset_mask"]`. A "scene" or "state" applies to all of them."""
        count = self.num_envs
        marked = np.asarray((options or {}).get("reset_mask", np.ones(count, bool)))
        if marked.shape != (count,) or marked.dtype != bool or not (self._started or marked.all()):
            raise InputError(f"reset_mask must be {count} booleans, and the first reset must cover every copy")
        asked = self._asked_state(options, self._libraries.game())
        if asked and (asked.turn, self.role) == (BUILDER, ARCHITECT):
            raise InputError(
                "a vector environment of architects restores only states in which it is the architect's turn"
            )
        rows, seeds = np.flatnonzero(marked), self._seeds(seed)
        if marked.all():
            self._opposite.start_over()
        for row in rows.tolist():
            self._asked.pop(row, None)
            if (one := seeds[row]) is not None:
                self._tickets[row] = chance.first_ticket(one)
        self._begin(rows, asked, whole=bool(options and options.get("state")))
        self._started = True
        if self.role == BUILDER and not (asked and asked.turn == BUILDER):
            self._opposite.instruct(marked & ~self._batch.done)
        return self._observe(marked)

    def _begin(self, rows: NDArray[np.intp], asked: GameState | None = None, whole: bool = False) -> None:
        """Start new episodes: drawn ones, or else `asked`, which keeps its own libraries if `whole`."""
        self._tickets[rows] = tickets = chance.next_ticket(self._tickets[rows])
        self._ended[rows], self._steps[rows] = False, 0
        if asked:
            self._asked.update(
                (row, (ticket, asked.scene)) for row, ticket in zip(rows.tolist(), tickets.tolist(), strict=True)
            )
        if not self._partners:
            self._start(rows, self._libraries.game(), asked, whole)
            return
        drawn = chance.draw_partner(tickets, len(self._partners))
        for number in np.unique(drawn).tolist():
            partner, chosen = self._partners[number], rows[drawn == number]
            game = self._start(chosen, self._game_with(partner), asked, whole)
            for row in chosen.tolist():
                self._opposite.seat(row, number, game, self._scene(row))

    def _start(self, rows: NDArray[np.intp], game: Game, asked: GameState | None, whole: bool) -> Game:
        if asked:
            self._batch.restore(rows, asked if whole else asked._replace(game=game))
            return asked.game if whole else game
        indices = chance.draw_scene(self._tickets[rows], len(self.scenes)).view(np.int64)
        goals, cells = (
            self._goals_of(indices.tolist())
            if self._goals is None
            else (part.take(indices, -1) for part in self._goals)
        )
        self._batch.start(rows, game, goals, cells)
        return game

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        batch, mode = self._batch, self.autoreset_mode
        if not self._started or (mode is AutoresetMode.DISABLED and self._ended.any()):
            raise InputError(NOT_STARTED)
        actions, over = self._checked_actions(actions), batch.done | self._ended
        stopped = np.flatnonzero(over > self._ended) if self._partners or self._asked else ()
        rewards = self._opposite.answer(actions, over) if self.role == ARCHITECT else batch.build(actions)
        solved = batch.distance == 0
        self._libraries.count_solved(int(np.count_nonzero(solved > over)))
        if len(stopped):  # the episode was over at its reset, which could not report that
            rewards[stopped], batch.done[stopped] = 0, True
            batch.round[stopped] -= 1
        self._steps += 1
        if len(rows := self._ended.nonzero()[0]):  # only in NEXT_STEP mode
            rewards[rows] = 0
            self._begin(rows)
        if self.role == BUILDER:
            self._opposite.instruct(~batch.done)
        terminated = batch.done.copy()
        terminated[rows] = False
        limit = self.max_episode_steps
        truncated = np.zeros(self.num_envs, bool) if limit is None else self._steps >= limit
        self._ended = terminated | truncated
        final: dict[str, Any] = {}
        if mode is AutoresetMode.SAME_STEP and len(rows := self._ended.nonzero()[0]):
            ended = self._ended.copy()
            final = {
                "final_obs": np.zeros(self.observation_space.shape or (), np.int8),
                "final_info": self._info(ended),
            }
            final["final_obs"][rows] = batch.observe(self.role, rows)
            final["_final_obs"], final["_final_info"] = ended, ended.copy()
            self._begin(rows)
            if self.role == BUILDER:
                self._opposite.instruct(ended)
        observations, info = self._observe(np.ones(self.num_envs, bool))
        return observations, rewards, terminated, truncated, info | final

    def _checked_actions(self, actions: Any) -> Array:
        if self.answers_in_cells(self.role):
            grids = np.zeros((self.num_envs, 64 * len(self._batch.built)), bool)
            grids[:, : self.layout.cells] = self._checked_grids(actions, (self.num_envs, self.layout.cells))
            return np.packbits(grids, 1, "little").view(np.uint64).T
        actions = np.asarray(actions)
        if actions.shape != (self.num_envs,) or actions.dtype.kind not in "iu":
            raise InputError(
                f"actions must be {self.num_envs} whole numbers, not {actions.dtype} of shape {actions.shape}"
            )
        whole: Array = actions.astype(np.int64, order="C", copy=False)
        if whole.view(np.uint64).max() >= self._actions:
            raise self._bad_action(self.role, int(actions[whole.view(np.uint64).argmax()]))
        return whole

    def _info(self, present: Array) -> dict[str, Any]:
        """Gymnasium's form: beside each key, `_key` marks the copies that have it."""
        batch = self._batch
        built = count_cells(batch.built)
        score = f1((built + batch.goal_cells - batch.distance) / 2.0, built.astype(float), batch.goal_cells)
        info = {
            "instructions": batch.round.astype(np.int64),
            "library_size": batch.per_game(lambda game: game.moves(self.role).size),
            "is_success": (batch.distance == 0) & present,
            # A running score would tell the builder about the goal.
            "score": score * (present if self.role == ARCHITECT else present & (batch.done | self._ended)),
        }
        return info | {f"_{key}": present.copy() for key in info}

    def _observe(self, present: Array) -> tuple[Array, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        info = self._info(present)
        if self._masks:
            info["action_mask"], info["_action_mask"] = self._batch.masks(self.role), present.copy()
        return self._batch.observe(self.role), info

    def action_masks(self) -> NDArray[np.bool_]:
        """The legal actions, of shape (num_envs, actions)."""
        if not self._masks:
            raise InputError(NO_MASK if self.answers_in_cells(self.role) else "masks=False keeps no masks")
        if not self._started:
            raise InputError(NOT_STARTED)
        return self._batch.masks(self.role).view(np.bool_)

    def render(self) -> Any:
        """A frame for each copy. The "human" window shows the first."""
        if self.render_mode == "human":
            return self._draw(self._batch.state(0, self._scene(0), self.role).view(self.role))
        return tuple(self._draw(state.view(self.role)) for state in self.game_states)

    def close_extras(self, **kwargs: Any) -> None:
        self._close_window()
