"""Many copies of the game in step: what the one-seat and the two-seat vector environments share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from architect_builder.envs import chance
from architect_builder.envs.base import NOT_STARTED, GameEnv
from architect_builder.envs.batch import Batch
from architect_builder.envs.grids import Array, Grids, count_cells
from architect_builder.errors import InputError, check_int, plain
from architect_builder.game import BUILDER, Game, GameState, Message, Role, Scene
from architect_builder.game.limits import MAX_VECTOR_BYTES
from architect_builder.game.round import NOTHING, open_to

LISTED_SCENES = 10_000  # the goals of a larger split are made as they are drawn


class Copies(GameEnv):
    """Holds `num_envs` episodes in progress, with one library and one count of solved episodes."""

    _batch_form: Any = Batch

    def _make_copies(self, count: int, masked: set[Role], planned: set[Role]) -> None:
        """`masked` names the seats that are shown masks, and `planned` those played by a script that needs them."""
        self.num_envs = check_int("num_envs", count, 1, self._most_copies(masked))
        fitting = {role for role in masked if open_to(role, self.rules, True, True)[1] and self.has_mask(role)}
        self._batch = self._new_batch(fitting | planned)
        self._keys = np.zeros(self.num_envs, np.uint64)
        self._asked: dict[int, tuple[int, Scene]] = {}  # by copy: the key and scene of a reset that asked for one
        self._turn: Role | None = None  # whose turn it is when the user has control; None before the first reset

    def _most_copies(self, masked: set[Role]) -> int:
        return MAX_VECTOR_BYTES // (self.layout.size + self.layout.actions * bool(masked or self.task.board.support))

    def _new_batch(self, masked: set[Role]) -> Batch:
        self._goals = self._goals_of(range(len(self.scenes))) if len(self.scenes) <= LISTED_SCENES else None
        return self._batch_form(self.num_envs, self.layout, self.rules, Grids(self.num_envs, self.layout, masked))

    def _goals_of(self, indices: Sequence[int]) -> tuple[Array, Array]:
        goals = self.task.board.words([self.scenes[index].goal for index in indices])
        return goals, count_cells(goals)

    def _scene(self, row: int) -> Scene:
        key = int(self._keys[row])
        asked_at, scene = self._asked.get(row, (None, None))
        return scene if scene and asked_at == key else self.scenes[chance.draw_scene(key, len(self.scenes))]

    def _state_of(self, row: int) -> GameState:
        if self._turn is None:
            raise InputError(NOT_STARTED)
        return self._batch.state(row, self._scene(row), self._turn)

    @property
    def game_states(self) -> list[Any]:
        """The state of each copy."""
        return [self._state_of(row) for row in range(self.num_envs)]

    def openings(self) -> list[GameState]:
        return [self._state_of(row) for row in np.flatnonzero(self._batch.round == 0).tolist() if self._turn]

    def _listed_seeds(self, seed: Any) -> list[int | None]:
        """Each copy's seed, from one for the first copy or a list of them; None where there is none."""
        if isinstance(seed := plain(seed), Sequence):
            check_int("the number of seeds", len(seed), self.num_envs, self.num_envs)
            return [None if one is None else check_int("seed", one, 0) for one in seed]
        if seed is None:
            return [None] * self.num_envs
        return list(range(check_int("seed", seed, 0), seed + self.num_envs))

    def _seed(self, rows: NDArray[np.intp], seeds: Sequence[int | None]) -> None:
        for row in rows.tolist():
            self._asked.pop(row, None)
            if (seed := seeds[row]) is not None:
                self._keys[row] = chance.first_key(seed)

    def _next_keys(self, rows: NDArray[np.intp]) -> Array:
        self._keys[rows] = keys = chance.next_key(self._keys[rows])
        return keys

    def _start(self, rows: NDArray[np.intp], game: Game, asked: GameState | None = None) -> None:
        """Start the episodes that these copies' keys draw, or else `asked`."""
        if asked:
            self._asked.update((row, (int(self._keys[row]), asked.scene)) for row in rows.tolist())
            self._batch.restore(rows, asked._replace(game=game))
            return
        indices = chance.draw_scene(self._keys[rows], len(self.scenes)).view(np.int64)
        if self._goals is None:
            self._batch.start(rows, game, *self._goals_of(indices.tolist()))
        else:
            self._batch.start(rows, game, *(part.take(indices, -1) for part in self._goals))

    def _speak(self, actions: Array, speaking: Array) -> None:
        """The architects of the copies marked `speaking` take their checked actions."""
        batch, misheard = self._batch, NOTHING
        if self.rules.noise:
            played, words = batch.instructions.view(np.uint64), batch.words().view(np.uint64)
            misheard = chance.draw_misheard(self._keys, played, self.rules.noise, words).view(np.int64)
        batch.speak(Message(*self.layout.board.codec.decode(actions)), speaking, misheard)

    def _build(self, actions: Array) -> Array:
        """Every builder takes its checked action. Returns the rewards."""
        if self.answers_in_cells(BUILDER):
            return self._batch.draw(actions)
        return self._batch.build(*self.layout.board.codec.decode(actions))

    def _checked_actions(self, role: Role, actions: Any) -> Array:
        if self.answers_in_cells(role):
            grids = np.zeros((self.num_envs, 64 * len(self._batch.built)), bool)
            grids[:, : self.layout.cells] = self._checked_grids(actions, (self.num_envs, self.layout.cells))
            return np.packbits(grids, 1, "little").view(np.uint64).T
        whole = self._whole_numbers(actions, (self.num_envs,))
        if whole.view(np.uint64).max() >= self._actions:
            raise self._bad_action(role, int(np.asarray(actions)[whole.view(np.uint64).argmax()]))
        return whole

    @staticmethod
    def _whole_numbers(actions: Any, shape: tuple[int, ...]) -> Array:
        actions = np.asarray(actions)
        if actions.shape != shape or actions.dtype.kind not in "iu":
            count = " x ".join(map(str, shape))
            raise InputError(f"actions must be {count} whole numbers, not {actions.dtype} of shape {actions.shape}")
        whole: Array = actions.astype(np.int64, order="C", copy=False)
        return whole

    def _facts(self, told: Role, over: Array) -> dict[str, Array]:
        """The info of each copy, with the score that the seat `told` may know."""
        batch = self._batch
        counts = {"instructions": batch.instructions, "library_size": batch.library_sizes(self.role)}
        return counts | batch.facts(told, over)

    def render(self) -> Any:
        """A frame for each copy. The "human" window shows the first."""
        if self.render_mode == "human":
            return self._draw(self._state_of(0).view(self.role))
        return tuple(self._draw(state.view(self.role)) for state in self.game_states)
