"""An SB3 method in a run directory. Policies are saved as safetensors, never as SB3's zip files, which unpickle."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import gymnasium as gym
import sb3_contrib
import stable_baselines3
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv

from architect_builder import Library, Run, ScriptedArchitect, Training
from architect_builder.game import ARCHITECT, BUILDER, ENV_ID, ROLES, SERIES, Role, SeriesLayout
from architect_builder.runs import Checkpoint, TrainingError, check_device, one_thread, own_randomness
from architect_builder_baselines.sb3.agent import PolicyAgent
from architect_builder_baselines.sb3.callbacks import FollowLibrary, GrowLibrary
from architect_builder_baselines.sb3.cloning import Move, clone, namer_moves, program_moves
from architect_builder_baselines.sb3.envs import BothSeats, make_vec_env
from architect_builder_baselines.sb3.policies import MaskableSpatialPolicy, SpatialPolicy, SpatialQPolicy
from architect_builder_baselines.sb3.series_memory import WithMemory
from architect_builder_baselines.sb3.series_policy import SeriesPolicy
from architect_builder_baselines.sb3.settings import DQNSettings, MaskablePPOSettings, PPOSettings, SB3Settings

SPATIAL_LEARNING_RATE = 3e-3
GROW_EVERY = 100


def _algorithm(method: SB3Settings) -> Any:
    return getattr(sb3_contrib if isinstance(method, MaskablePPOSettings) else stable_baselines3, method.algorithm)


def _policy(method: SB3Settings, run: Run, library: Library) -> tuple[type[BasePolicy], dict[str, Any]]:
    if method.policy == "mlp":
        return _algorithm(method).policy_aliases["MlpPolicy"], {}
    if run.setup.game == SERIES:
        return SeriesPolicy, {"layout": SeriesLayout(run.task.board, run.capacity)}
    spatial = (
        MaskableSpatialPolicy
        if isinstance(method, MaskablePPOSettings)
        else SpatialQPolicy
        if isinstance(method, DQNSettings)
        else SpatialPolicy
    )
    return spatial, {"board": run.task.board, "library": library}


def _needs(method: SB3Settings) -> dict[str, Any]:
    return {} if method.role == ARCHITECT else {"vocabulary": "free"}


def _env(method: SB3Settings, run: Run, saved: Library | None) -> VecEnv:
    options = run.env_options(instruction_cost=method.instruction_cost)
    if run.setup.game == SERIES:
        env = make_vec_env(method.envs, **options)
        return env if method.policy == "mlp" else WithMemory(env)
    library = (saved or "primitives") if method.library == "learned" else method.library
    options["library"] = library
    if library == "growing":  # with both seats, each copy counts its own solved episodes
        every = max(1, GROW_EVERY // method.envs) if method.role == "both" else GROW_EVERY
        options |= {"grow_from": len(saved) if saved else 2, "grow_every": every}
    if method.role == "both":
        return DummyVecEnv([partial(BothSeats, vocabulary="free", **options)] * method.envs)
    partner = method.partner(run, ARCHITECT, None) if method.role == BUILDER else None
    return make_vec_env(
        method.envs, role=method.role, partner=partner, masks=isinstance(method, MaskablePPOSettings), **options
    )


def _moves_to_clone(method: SB3Settings, run: Run) -> Iterator[Move]:
    if run.setup.game == SERIES:
        return namer_moves(run, method.steps, method.policy != "mlp")
    speaker = ScriptedArchitect(shuffle=run.setup.seed if method.role == BUILDER else None)
    words = [speaker.word_for(slot, run.capacity) for slot in (0, 1)]
    return program_moves(run, method.roles, words, **_needs(method))


def _load_weights(policy: BasePolicy, saved: Checkpoint) -> None:
    policy.load_state_dict({name: torch.from_numpy(array) for name, array in saved.arrays.items()})


class _Reports(BaseCallback):
    def __init__(
        self, method: SB3Settings, run: Training, libraries: FollowLibrary | None, earlier_samples: int
    ) -> None:
        super().__init__()
        self.method, self.run, self.libraries, self.earlier_samples = method, run, libraries, earlier_samples

    def _on_training_start(self) -> None:
        self._start = self._reported = self.model.num_timesteps
        if not self.run.totals["reports"]:
            self._report()

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        if self.model.num_timesteps >= self._reported + self.method.steps / self.method.reports:
            self._report()

    def _on_training_end(self) -> None:
        self._report()

    def _report(self) -> None:
        method, model = self.method, self.model
        library = self.libraries.library if self.libraries else Library(capacity=self.run.capacity)
        self._reported = steps = model.num_timesteps
        samples = (steps - self._start) * (method.n_epochs if isinstance(method, PPOSettings) else 1)
        if isinstance(method, DQNSettings):
            samples = method.batch_size * max(
                (int(state["step"]) for state in model.policy.optimizer.state.values()), default=0
            )
        self.run.report(
            *(PolicyAgent(model.policy, library, _needs(method)) if role in method.roles else None for role in ROLES),
            progress=min(1.0, steps / method.steps),
            interactions=steps // len(method.roles),
            samples_trained=self.earlier_samples + samples,
        )
        self.run.save(library, model.policy.state_dict(), {"steps": steps})


def train(method: SB3Settings, run: Training) -> None:
    """A resumed run goes on from the saved policy and library, with a fresh optimiser and replay buffer."""
    check_device(method.device)
    saved = run.restore()
    done = saved.state["steps"] if saved else 0
    if done >= method.steps:
        return
    run.start_clock()
    series = run.setup.game == SERIES
    env = _env(method, run, saved.library if saved else None)
    policy, policy_kwargs = _policy(method, run, env.get_attr("library")[0])
    rate = (
        SPATIAL_LEARNING_RATE if method.learning_rate is None and method.policy == "spatial" else method.learning_rate
    )
    arguments = {**method.arguments(), **({} if rate is None else {"learning_rate": rate})}
    with one_thread(), own_randomness():
        model = _algorithm(method)(
            policy,
            env,
            policy_kwargs=policy_kwargs,
            gamma=method.gamma,
            seed=(run.setup.seed + done) % 2**32,
            device=method.device,
            **arguments,
        )
        model.set_logger(Logger(None, []))  # SB3's own would leave a folder in the temporary directory
        if method.anneal:
            model.lr_schedule = LinearSchedule(model.lr_schedule(1), 0, 1)
        samples = run.totals["samples_trained"]
        if saved:
            _load_weights(model.policy, saved)
            model.num_timesteps = done
        elif isinstance(method, MaskablePPOSettings) and method.clone_epochs:
            samples = clone(model.policy, _moves_to_clone(method, run), method.clone_epochs)
        libraries = None if series else GrowLibrary(GROW_EVERY) if method.library == "learned" else FollowLibrary()
        reports = _Reports(method, run, libraries, samples)
        try:
            model.learn(method.steps - done, [libraries, reports] if libraries else reports, reset_num_timesteps=False)
        except (ValueError, RuntimeError) as error:  # PyTorch may meet a NaN before the next checkpoint does
            if isinstance(error, TrainingError) or not re.search(r"\bnan\b", str(error)):
                raise
            run.check_finite("the policy's output", float("nan"))


def load(method: SB3Settings, run: Run, role: Role) -> PolicyAgent:
    env = (
        _env(replace(method, envs=1), run, None) if run.setup.game == SERIES else gym.make(ENV_ID, **run.env_options())
    )
    policy, policy_kwargs = _policy(method, run, run.library)
    with own_randomness():
        loaded = policy(env.observation_space, env.action_space, lambda _: 0.0, **policy_kwargs)
    _load_weights(loaded, run.checkpoint)
    return PolicyAgent(loaded, run.library, _needs(method))
