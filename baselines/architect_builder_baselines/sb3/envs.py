"""The game in SB3's `VecEnv` API."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

import architect_builder
from architect_builder.errors import plain
from architect_builder.game import ENV_ID, GAMES, game_named

KEYS, SERIES_KEYS = ("instructions", "library_size", "is_success", "score"), ("scenes", "cost")


def make_vec_env(n_envs: int = 16, *, game: str = ENV_ID, **options: Any) -> VecEnv:
    """The native vector environment as an SB3 `VecEnv`. It takes a game's id, and `gym.make_vec`'s options."""
    return NativeVecEnv(
        gym.make_vec(GAMES[game_named(game)], n_envs, autoreset_mode=AutoresetMode.SAME_STEP, **options)
    )


class NativeVecEnv(VecEnv):
    """All copies share one library, so `env_method` and `set_attr` act once, on all of them.

    An episode's last info also has SB3's `terminal_observation`, and `episode` as `Monitor` gives it.
    """

    def __init__(self, env: Any) -> None:
        self.env = env
        self._returns, self._lengths = np.zeros(env.num_envs), np.zeros(env.num_envs, int)
        self._masks: NDArray[np.int8] | None = None
        self._next_seeds: list[int | None] | None = None
        self._next_options: dict[str, Any] | None = None
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)
        self.metadata = {**self.metadata, "render_fps": env.metadata["render_fps"]}

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        self._next_seeds = list(super().seed(plain(seed)))
        return self._next_seeds

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        each = options if isinstance(options, list) else [options]
        if any(one != each[0] for one in each):
            raise architect_builder.InputError("this VecEnv takes the same reset options for every copy")
        self._next_options = each[0]

    def _copies(self, indices: VecEnvIndices) -> list[int]:
        return [indices] if isinstance(indices, int) else list(range(self.num_envs) if indices is None else indices)

    def reset(self) -> NDArray[np.int8]:
        observations, info = self.env.reset(seed=self._next_seeds, options=self._next_options)
        self._next_seeds = self._next_options = None
        self._returns[:], self._lengths[:], self._masks = 0, 0, info.get("action_mask")
        self.reset_infos = self._infos(info, np.zeros(self.num_envs, bool))
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self.env.step(self._actions)
        self._masks = info.get("action_mask")
        self._returns += rewards
        self._lengths += 1
        dones = terminated | truncated
        last = {
            key: np.where(dones, info.get("final_info", info)[key], info[key])
            for key in KEYS + SERIES_KEYS
            if key in info
        }
        infos, rows = self._infos(last, truncated > terminated), np.flatnonzero(dones)
        for row, total, length in zip(
            rows.tolist(), self._returns[rows].tolist(), self._lengths[rows].tolist(), strict=True
        ):
            infos[row].update(episode={"r": total, "l": length}, terminal_observation=info["final_obs"][row])
        self._returns[rows], self._lengths[rows] = 0, 0
        return observations, rewards.astype(np.float32), dones, infos

    @staticmethod
    def _infos(info: dict[str, Any], cut: NDArray[np.bool_]) -> list[dict[str, Any]]:
        columns = (info[key].tolist() for key in KEYS)
        infos = [
            {
                "instructions": count,
                "library_size": size,
                "is_success": built,
                "score": score,
                "TimeLimit.truncated": limit,
            }
            for count, size, built, score, limit in zip(*columns, cut.tolist(), strict=True)
        ]
        for key in SERIES_KEYS:
            for one, value in zip(infos, info[key].tolist(), strict=True) if key in info else ():
                one[key] = value
        return infos

    def close(self) -> None:
        self.env.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.env, attr_name)] * len(self._copies(indices))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._check_all(attr_name, indices)
        setattr(self.env, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        if method_name == "action_masks":
            masks = self.env.action_masks() if self._masks is None else self._masks.view(bool)
            return [masks[row] for row in self._copies(indices)]
        self._check_all(method_name, indices)
        return [getattr(self.env, method_name)(*args, **kwargs)] * self.num_envs

    def _check_all(self, name: str, indices: VecEnvIndices) -> None:
        if sorted(self._copies(indices)) != list(range(self.num_envs)):
            raise architect_builder.InputError(
                f"{name} applies to every copy of this VecEnv at once; leave out indices"
            )

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [wrapper_class.__name__ == "Monitor"] * len(self._copies(indices))  # it reports episodes as Monitor does

    def get_images(self) -> Sequence[np.ndarray | None]:
        return list(self.env.render())


class BothSeats(gym.Env[Any, Any]):
    """One agent plays the two seats in turn, and sees on each turn only what that seat may."""

    def __init__(self, **options: Any) -> None:
        self.game = architect_builder.env(**options)
        self.task, self.layout, self.set_library = self.game.task, self.game.layout, self.game.set_library
        self.rules, self.resume_library = self.game.rules, self.game.resume_library
        self.observation_space = self.game.observation_spaces["architect_0"]["observation"]  # type: ignore[index]
        self.action_space = self.game.action_space("architect_0")

    @property
    def library(self) -> architect_builder.Library:
        return self.game.library

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.game.reset(seed, options)
        seen, _, _, _, info = self.game.last()
        return seen["observation"], info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.game.step(action)
        seen, _, terminated, truncated, info = self.game.last()
        return seen["observation"], self.game.rewards["architect_0"], terminated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        return self.game.infos[self.game.agent_selection]["action_mask"].view(bool)
