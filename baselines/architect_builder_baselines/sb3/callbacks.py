"""Callbacks that keep the library, the workers and the policy in step."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback, CallbackList, EvalCallback, EventCallback
from stable_baselines3.common.vec_env import VecEnv

from architect_builder import Library
from architect_builder.abstraction import Examples, Instruction, LibraryLearner, Program, RewritingLearner, rewrite
from architect_builder.errors import check_int
from architect_builder.game import moves_for, pack
from architect_builder_baselines.sb3.policies import set_policy_library, trained_of

STORED = "architect_builder_library"  # the model's attribute; SB3 saves it with the rest


def _evaluation_envs(callback: object) -> Iterator[Any]:
    if isinstance(callback, EvalCallback):
        yield callback.eval_env
    if isinstance(callback, EventCallback | CallbackList):
        for inner in callback.callbacks if isinstance(callback, CallbackList) else [callback.callback]:
            yield from _evaluation_envs(inner)


class FollowLibrary(BaseCallback):
    """Keeps a model and its evaluation environments at the training environment's library.

    The library is saved with the model. When a trained model learns on, a growing library goes on from the model's.

    Args:
        evaluation_envs: Any besides those of the `EvalCallback`s that are passed to `learn` with this one.

    Attributes:
        library: The largest library that any worker has.
    """

    library: Library

    def __init__(self, *evaluation_envs: Any) -> None:
        super().__init__()
        self._given = evaluation_envs

    def _on_training_start(self) -> None:
        self._followers = [*self._given, *_evaluation_envs(self.locals["callback"])]
        if (earlier := self._earlier()) is not None:
            self._resume(earlier)
        if trained := trained_of(self.model.policy):
            trained.attach(self.training_env, follows=False)
        self._use(self._largest())

    def _earlier(self) -> Library | None:
        """The library that the model was trained with before this."""
        if trained := trained_of(self.model.policy):
            return trained.library if self.model.policy.optimizer.state else None
        stored = getattr(self.model, STORED, None)
        return stored and Library.from_json(stored)

    def _resume(self, library: Library) -> None:
        self.training_env.env_method("resume_library", library)

    def _largest(self) -> Library:
        return max(self.training_env.get_attr("library"), key=len)

    def _use(self, library: Library) -> None:
        self.library = library
        set_policy_library(self.model, library)
        setattr(self.model, STORED, library.to_json())
        for env in self._followers:
            env.env_method("set_library", library) if isinstance(env, VecEnv) else env.unwrapped.set_library(library)

    def _on_rollout_start(self) -> None:
        if not (library := self._largest()).extends(self.library):  # it was replaced, which its size need not show
            self._use(library)

    def _on_step(self) -> bool:
        if max(info["library_size"] for info in self.locals["infos"]) > len(self.library):
            self._use(self._largest())
        return True


class GrowLibrary(FollowLibrary):
    """Grows the library from an architect's own solved episodes, and tells every worker.

    Args:
        every: Solved episodes between new entries.
        remember: How many of the latest solved programs the learner reads.
        learner: By default, PACE's.
    """

    def __init__(self, every: int = 100, remember: int = 500, learner: LibraryLearner | None = None) -> None:
        super().__init__()
        self.learner = learner or RewritingLearner()
        self.every = check_int("every", every, 1)
        self._programs: deque[Program] = deque(maxlen=check_int("remember", remember, 1))
        self._actions: dict[int, list[int]] = defaultdict(list)
        self._solved = 0

    def _on_training_start(self) -> None:
        super()._on_training_start()
        self._layout = self.training_env.get_attr("layout")[0]
        self._actions.clear()

    def _resume(self, library: Library) -> None:
        if library.extends(self._largest()):
            self.training_env.env_method("set_library", library)

    def _use(self, library: Library) -> None:
        self.training_env.env_method("set_library", library)
        super()._use(library)

    def _on_step(self) -> bool:
        for worker, (action, done, info) in enumerate(
            zip(*(self.locals[key] for key in ("actions", "dones", "infos")), strict=True)
        ):
            self._actions[worker].append(int(action))
            if done:
                actions = self._actions.pop(worker)
                if info["is_success"]:
                    self._keep(actions, info["library_size"], self._built(info["terminal_observation"]))
        if self._solved >= self.every and not self.library.is_full:
            self._solved = 0
            self._grow()
        return True

    def _built(self, observation: Any) -> int:
        empty = np.zeros_like(observation)
        if normalise := self.model.get_vec_normalize_env():
            empty = normalise.normalize_obs(empty)
        return pack(self._layout.planes(observation > empty)["built"])

    def _keep(self, actions: list[int], entries: int, goal: int) -> None:
        moves, built, program = moves_for(self._layout.board, self.library), 0, []
        for action in actions:
            slot, cell = moves.codec.decode(action)
            if (after := moves.lay(built, slot, cell, slot < entries)) != built:
                built = after
                program.append(Instruction(slot, cell))
        if built == goal:  # otherwise the builder did something other than what was said
            if not moves.board.support:  # order is free, so put neighbours together
                program.sort(key=lambda instruction: moves.board.xy(instruction.cell))
            self._programs.append(tuple(program))
            self._solved += 1

    def _grow(self) -> None:
        examples = Examples.of_programs(self._layout.board, self.library, self._programs)
        if proposal := self.learner.propose(self.library, examples):
            self._use(self.library.put(*proposal))
            moves = moves_for(self._layout.board, self.library)
            self._programs = deque(
                (rewrite(moves, program, proposal.slot) for program in self._programs), self._programs.maxlen
            )
