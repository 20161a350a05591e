"""What the series policy remembers of its own observations and actions."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from architect_builder import InputError
from architect_builder.game import Naming, SeriesLayout

Array = NDArray[Any]
GOALS = 5
FADING = np.array([[0.6], [0.9], [0.8]])  # with each scene: of a slot's uses, twice, and of how new its entry is
SCALE = np.array([[16], [4], [100]])  # of each, in an int8


def size_with_memory(layout: SeriesLayout) -> int:
    return layout.size + len(FADING) * layout.capacity + GOALS * layout.cells


def recalled(layout: SeriesLayout, observations: Array) -> tuple[Array, Array]:
    """The traces, of shape (batch, 3, capacity), and the earlier goals, of shape (batch, 5, cells)."""
    traces, goals = np.split(observations[:, layout.size :], [len(FADING) * layout.capacity], 1)
    return traces.reshape(len(traces), len(FADING), -1) / SCALE, goals.reshape(len(goals), GOALS, -1) > 0


class Memory:
    """For each of `count` series: its last few goals, and fading traces of each slot's uses since it was named."""

    def __init__(self, layout: SeriesLayout, count: int) -> None:
        self.layout = layout
        self._traces = np.zeros((count, len(FADING), layout.capacity))
        self._goals = np.zeros((count, 1 + GOALS, layout.cells), np.int8)
        self._scenes = np.zeros(count, np.int8)

    def forget(self, rows: Any) -> None:
        self._traces[rows], self._goals[rows] = 0, 0

    def note(self, actions: Array) -> None:
        layout, rows = self.layout, np.arange(len(actions))
        naming = actions >= layout.placements
        self._traces[rows[~naming], :2, layout.board.codec.decode(actions[~naming])[0]] += 1
        self._traces[rows[naming], :, Naming.decode(actions[naming], layout.placements).slot] = 0, 0, 1

    def beside(self, observations: Array) -> Array:
        """The latest `observations`, with what it remembers after them."""
        goals, scenes = observations[:, : self.layout.cells], self.layout.planes(observations)["scenes"]
        new = np.flatnonzero((scenes != self._scenes) | (goals != self._goals[:, 0]).any(1))
        self._goals[new] = np.concatenate([goals[new, None], self._goals[new, :-1]], 1)
        self._traces[new] *= FADING
        self._scenes[:] = scenes
        parts = np.minimum(self._traces * SCALE, 127).astype(np.int8), self._goals[:, 1:]
        return np.concatenate([observations, *(part.reshape(len(part), -1) for part in parts)], 1)


class WithMemory(VecEnvWrapper):
    """A `VecEnv` of series architects, with a `Memory` after each observation. `SeriesPolicy` learns on this."""

    def __init__(self, venv: VecEnv) -> None:
        if not isinstance(layout := venv.get_attr("layout")[0], SeriesLayout):
            raise InputError("WithMemory wraps a VecEnv of the series game")
        self.layout, self._memory = layout, Memory(layout, venv.num_envs)
        super().__init__(venv, spaces.Box(0, 127, (size_with_memory(layout),), np.int8))

    def reset(self) -> Array:
        self._memory.forget(slice(None))
        return self._memory.beside(np.asarray(self.venv.reset()))

    def step_async(self, actions: Array) -> None:
        self._memory.note(actions)
        self.venv.step_async(actions)

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        if len(ended := np.flatnonzero(dones)):
            last = np.array(observations)
            last[ended] = [infos[row]["terminal_observation"] for row in ended]
            last = self._memory.beside(last)
            for row in ended:
                infos[row]["terminal_observation"] = last[row].copy()
            self._memory.forget(ended)
        return self._memory.beside(np.asarray(observations)), rewards, dones, infos
