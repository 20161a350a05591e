"""The scripted partners."""

from __future__ import annotations

import random
from functools import lru_cache
from typing import Any

import numpy as np

from architect_builder.abstraction import solver_for
from architect_builder.errors import InputError, plain
from architect_builder.game import Layout, Library, Moves, Scene
from architect_builder.game.board import lowest_of, pack, unpack


def architect_move(moves: Moves, goal: int, built: int) -> int:
    """The next action of a shortest program or, once none is left, the legal action that gains most."""
    if program := solver_for(moves).solve(goal, built).actions:
        return program[0]
    legal = moves.legal(built)
    for level in _by_gain(moves, goal):
        if legal & level:
            return lowest_of(legal & level)
    return moves.no_op


@lru_cache(maxsize=4096)
def _by_gain(moves: Moves, goal: int) -> list[int]:
    """Sets of actions, from those that gain most (right cells minus wrong cells) to those that gain least."""
    words = moves.stamp_words
    right = np.bitwise_count(words & moves.board.words([goal])).sum(0, dtype=np.int16)
    gains = 2 * right - moves.sizes
    return [pack(gains == gain) for gain in range(int(gains.max()), int(gains.min()) - 1, -2)]


def builder_move(moves: Moves, built: int, word: int | None, pointer: int | None, cells: bool = False) -> int:
    """Take word k as entry k, at the pointer or else the lowest legal cell. With `cells`, answer with the next grid."""
    if word is None:
        action = moves.no_op
    elif pointer is not None:
        action = word * moves.cells + pointer
    else:
        legal = moves.legal(built) >> word * moves.cells & (1 << moves.cells) - 1
        action = word * moves.cells + lowest_of(legal) if legal else moves.no_op
    if cells:
        return built | moves.stamps[action] if moves.accepts(built, action) else built
    return action


class SeatedAgent:
    """A base for agents that need to know their board and library. `sit` provides `moves` and `layout`.

    Args:
        library: The library that its seat uses; by default, the environment's.
    """

    def __init__(self, library: Library | None = None) -> None:
        self.library = library
        self._seat: tuple[Moves, Layout] | None = None

    def sit(self, moves: Moves) -> None:
        if self._seat is None or self._seat[0] is not moves:
            self._seat = moves, Layout(moves.board, moves.library.capacity)

    @property
    def moves(self) -> Moves:
        return self._seated()[0]

    @property
    def layout(self) -> Layout:
        return self._seated()[1]

    def _seated(self) -> tuple[Moves, Layout]:
        if self._seat is None:
            raise InputError(
                f"{type(self).__name__} is not seated; first call agent.sit(env.unwrapped.view(role).moves)"
            )
        return self._seat

    def reset(self, scene: Scene | None) -> None:
        """An episode begins."""


class ScriptedArchitect(SeatedAgent):
    """Plays a shortest program or, once none is left, the move that gains most.

    Args:
        library: The library that its seat uses; by default, the environment's.
        shuffle: A seed for a secret, fixed shuffle of its words. Without it, word k means entry k.
    """

    def __init__(self, library: Library | None = None, *, shuffle: int | None = None) -> None:
        super().__init__(library)
        self.shuffle = plain(shuffle)
        self.options = {} if shuffle is None else {"vocabulary": "free"}
        self.intent: int | None = None

    def act(self, observation: Any, mask: Any) -> int:
        moves = self.moves
        goal, built, _, _ = self.layout.decode(observation)
        self.intent, cell = divmod(architect_move(moves, goal, built), moves.cells)
        return self.word_for(self.intent, moves.library.capacity) * moves.cells + cell

    def word_for(self, slot: int, capacity: int) -> int:
        return slot if self.shuffle is None else _shuffled(self.shuffle, capacity)[slot]


@lru_cache(maxsize=64)
def _shuffled(seed: int, count: int) -> list[int]:
    draw = random.Random(seed).random
    return sorted(range(count), key=lambda _: draw())


class ScriptedBuilder(SeatedAgent):
    """Takes word k as entry k, at the pointer or else the lowest legal cell."""

    def act(self, observation: Any, mask: Any) -> Any:
        _, built, word, pointer = self.layout.decode(observation)
        answer = builder_move(self.moves, built, word, pointer, cells=mask is None)
        return unpack(answer, self.moves.cells) if mask is None else answer
