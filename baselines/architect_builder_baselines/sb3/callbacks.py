"""Callbacks that keep the library, the workers and the policy in step."""

from __future__ import annotations

from collections import defaultdict, deque

from stable_baselines3.common.callbacks import BaseCallback

from architect_builder import Library
from architect_builder.abstraction import Instruction, Program, best_candidate, rewrite
from architect_builder.errors import check_int
from architect_builder.game import moves_for, pack
from architect_builder_baselines.sb3.policies import set_policy_library


class FollowLibrary(BaseCallback):
    """Gives a spatial policy the environment's library as it grows. Algorithms that ignore masks need this.

    Attributes:
        library: The largest library that any worker has.
    """

    library: Library

    def _on_training_start(self) -> None:
        self._use(max(self.training_env.get_attr("library"), key=len))

    def _use(self, library: Library) -> None:
        self.library = library
        set_policy_library(self.model, library)

    def _on_step(self) -> bool:
        if max(info["library_size"] for info in self.locals["infos"]) > len(self.library):
            self._use(max(self.training_env.get_attr("library"), key=len))
        return True


class GrowLibrary(FollowLibrary):
    """Grows the library from an architect's own solved episodes with PACE's library learner, and tells every worker.

    Args:
        every: Solved episodes between new entries.
        remember: How many of the latest solved programs the learner reads.
    """

    def __init__(self, every: int = 100, remember: int = 500) -> None:
        super().__init__()
        self.every = check_int("every", every, 1)
        self._programs: deque[Program] = deque(maxlen=check_int("remember", remember, 1))
        self._actions: dict[int, list[int]] = defaultdict(list)
        self._solved = 0

    def _on_training_start(self) -> None:
        super()._on_training_start()
        self._layout = self.training_env.get_attr("layout")[0]
        self._actions.clear()
        self._use(self.library)

    def _use(self, library: Library) -> None:
        super()._use(library)
        self.training_env.env_method("set_library", library)

    def _on_step(self) -> bool:
        for worker, (action, done, info) in enumerate(
            zip(*(self.locals[key] for key in ("actions", "dones", "infos")), strict=True)
        ):
            self._actions[worker].append(int(action))
            if done:
                actions = self._actions.pop(worker)
                if info["is_success"]:
                    self._keep(
                        actions, info["library_size"], pack(self._layout.planes(info["terminal_observation"])["built"])
                    )
        if self._solved >= self.every and not self.library.is_full:
            self._solved = 0
            self._grow()
        return True

    def _keep(self, actions: list[int], entries: int, goal: int) -> None:
        moves, built, program = moves_for(self._layout.board, self.library), 0, []
        for action in actions:
            if action < entries * moves.cells and moves.accepts(built, action):
                built |= moves.stamps[action]
                program.append(Instruction(*divmod(action, moves.cells)))
        if built == goal:  # otherwise the builder did something other than what was said
            if not moves.board.support:  # order is free, so put neighbours together
                program.sort(key=lambda instruction: moves.board.xy(instruction.cell))
            self._programs.append(tuple(program))
            self._solved += 1

    def _grow(self) -> None:
        if entry := best_candidate(self._layout.board, self.library, self._programs):
            self._use(self.library.add(entry))
            moves = moves_for(self._layout.board, self.library)
            self._programs = deque(
                (rewrite(moves, program, moves.size - 1) for program in self._programs), self._programs.maxlen
            )
