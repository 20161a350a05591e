"""The scripted partners."""

import random
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from architect_builder.abstraction import solver_for
from architect_builder.agents.english import Listener, Speaker
from architect_builder.agents.interface import Agent, not_seated
from architect_builder.errors import plain
from architect_builder.game import ARCHITECT, DialogueRules, Layout, Library, Moves, Role, Rules, Scene, TokenRules
from architect_builder.game.board import lowest_of, unpack
from architect_builder.game.tokens import code_for, layout_for


def architect_move(moves: Moves, goal: int, built: int) -> int:
    """The next action of a shortest program or, once none is left, the legal action that gains most."""
    if program := solver_for(moves).solve(goal, built).actions:
        return program[0]
    legal = moves.legal(built)
    for level in _by_gain(moves, goal):
        if legal & level:
            return lowest_of(legal & level)
    return moves.no_op


def by_gain(moves: Moves, goals: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """For each of `goals` (64-bit words, n): sets of actions, from those that gain most (right cells minus wrong cells)
    to those that gain least. Shape (n, levels, 64-bit words).
    """
    gains = -(moves.sizes // 2)  # all are halved, since every entry has an even number of cells
    for stamps, goal in zip(moves.stamp_words, goals, strict=True):
        gains = gains + np.bitwise_count(stamps & goal[:, None])
    below = np.full((len(gains), moves.stride), -1, gains.dtype)
    below[:, : moves.actions] = gains.max(1, keepdims=True) - gains
    levels = np.arange(int(moves.sizes.max()) + 1, dtype=below.dtype)
    return np.packbits(below[:, None] == levels[:, None], 2, "little").view(np.uint64)


@lru_cache(maxsize=4096)
def _by_gain(moves: Moves, goal: int) -> list[int]:
    return [int.from_bytes(level.tobytes(), "little") for level in by_gain(moves, moves.board.words([goal]))[0]]


def builder_move(moves: Moves, built: int, word: int | None, pointer: int | None, cells: bool = False) -> int:
    """Take word k as entry k, at the pointer or else the lowest legal cell. With `cells`, answer with the next grid."""
    if word is not None and pointer is None and (anchors := moves.anchors(moves.legal(built), word)):
        pointer = lowest_of(anchors)
    if word is None or pointer is None:
        return built if cells else moves.no_op
    return moves.lay(built, word, pointer) if cells else moves.codec.encode(word, pointer)


class SeatedAgent:
    """A base for agents that need to know their board and library. `sit` provides `moves` and `layout`.

    `rules` are those of its episode, or None until one begins.

    Args:
        library: The library that its seat uses; by default, the environment's.
    """

    rules: Rules | None = None

    def __init__(self, library: Library | None = None) -> None:
        self.library = library
        self._seat: tuple[Moves, Layout] | None = None

    def read_rules(self, rules: Rules) -> None:
        if rules is not self.rules:
            self.rules = rules
            self._seat = self._seat and (self.moves, layout_for(self.moves.board, self.moves.capacity, rules))

    def sit(self, moves: Moves) -> None:
        if self._seat is None or self._seat[0] is not moves:
            self._seat = moves, layout_for(moves.board, moves.capacity, self.rules)

    @property
    def moves(self) -> Moves:
        return self._seated()[0]

    @property
    def layout(self) -> Layout:
        return self._seated()[1]

    def _seated(self) -> tuple[Moves, Layout]:
        if self._seat is None:
            raise not_seated(self)
        return self._seat

    def reset(self, scene: Scene | None) -> None:
        """An episode begins."""


class ScriptedArchitect(SeatedAgent):
    """Plays a shortest program or, once none is left, the move that gains most. Its tokens are the plain code.

    In a dialogue it speaks a small English: it describes a new shape, names it, and afterwards uses the name.

    Args:
        library: The library that its seat uses; by default, the environment's.
        shuffle: A seed for a secret, fixed shuffle of its words. Without it, word k means entry k.
    """

    def __init__(self, library: Library | None = None, *, shuffle: int | None = None) -> None:
        super().__init__(library)
        self.shuffle = plain(shuffle)
        self.options = {} if shuffle is None else {"vocabulary": "free"}
        self.intent: Any = None
        self.vary(0)

    def reset(self, scene: Scene | None) -> None:
        self._speaker: Speaker | None = None

    def vary(self, seed: int) -> None:
        self._seed, self._speaker = seed, None

    def act(self, observation: Any, mask: Any) -> Any:
        moves = self.moves
        if isinstance(self.rules, DialogueRules):
            self._speaker = self._speaker or Speaker(moves, self.rules, self._seed, partial(architect_move, moves))
            return self._speaker.act(observation)
        goal, built, _, _ = self.layout.decode(observation)
        self.intent, cell = moves.codec.decode(action := architect_move(moves, goal, built))
        if isinstance(self.rules, TokenRules):
            self.intent = self.intent, cell
            return np.array(code_for(moves, self.rules).say(action))
        return moves.codec.encode(self.word_for(self.intent, moves.capacity), cell)

    def word_for(self, slot: int, capacity: int) -> int:
        return slot if self.shuffle is None else _shuffled(self.shuffle, capacity)[slot]


@lru_cache(maxsize=64)
def _shuffled(seed: int, count: int) -> list[int]:
    draw = random.Random(seed).random
    return sorted(range(count), key=lambda _: draw())


class ScriptedBuilder(SeatedAgent):
    """Takes word k as entry k, at the pointer or else the lowest legal cell. It reads tokens as the plain code.

    In a dialogue it follows the scripted architect's few kinds of sentence. It does not understand free English.
    """

    _listener: Listener | None = None

    def reset(self, scene: Scene | None) -> None:
        self._listener = None

    def act(self, observation: Any, mask: Any) -> Any:
        if isinstance(self.rules, DialogueRules):
            self._listener = self._listener or Listener(self.moves, self.rules)
            return self._listener.act(observation)
        _, built, word, pointer = self.layout.decode(observation)
        if isinstance(self.rules, TokenRules):
            return code_for(self.moves, self.rules).read(word)  # type: ignore[arg-type]
        answer = builder_move(self.moves, built, word, pointer, cells=mask is None)
        return unpack(answer, self.moves.cells) if mask is None else answer


def scripted_agent(role: Role, library: Library | None = None) -> Agent:
    return ScriptedArchitect(library) if role == ARCHITECT else ScriptedBuilder(library)
