"""A view as a flat array, and back."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from architect_builder.game.board import Board, pack, unpack
from architect_builder.game.view import View

MOST_SHOWN = 127  # of any count


class Layout:
    """Where each plane sits in an observation of `size` int8 values.

    In order: `goal`, `built`, `missing` and `pointer` (a grid each, cell 0 first), `word` (one-hot), `seat`
    (architect, builder) and `rounds` (a count that stops at 127). The builder's `goal` and `missing` are zero.
    """

    grids: tuple[str, ...] = ("goal", "built", "missing", "pointer")

    def __init__(self, board: Board, capacity: int, word_size: int | None = None) -> None:
        self.board, self.capacity, self.cells = board, capacity, board.cells
        self.actions, self.no_op = capacity * self.cells, self.cells - 1
        self.pointer_at, self.word_at = Layout.grids.index("pointer") * self.cells, len(self.grids) * self.cells
        self.seat_at = self.word_at + (word_size or capacity)
        self.rounds_at = self.seat_at + 2
        self.size = self.rounds_at + 1
        self.counts = slice(self.rounds_at, self.size)  # all else is 0 or 1

    def planes(self, observation: Any) -> dict[str, Any]:
        """Name the parts of an array or tensor of shape (..., size), without copying.

        Returns:
            `goal`, `built`, `missing` and `pointer` of shape (..., height, width), with row 0 at the bottom;
            `word` (..., capacity); `seat` (..., 2); `rounds` (...).
        """
        shape = (*observation.shape[:-1], self.board.height, self.board.width)
        planes = {
            name: observation[..., i * self.cells : (i + 1) * self.cells].reshape(shape)
            for i, name in enumerate(self.grids)
        }
        word, seat = observation[..., self.word_at : self.seat_at], observation[..., self.seat_at : self.rounds_at]
        return {**planes, "word": word, "seat": seat, "rounds": observation[..., self.rounds_at]}

    def encode(self, view: View, then: int = 0, count: int = 0) -> NDArray[np.int8]:
        """The observation, followed by `count` bits of the set `then`. Unpacking a mask with it saves a call."""
        cells, built, word, pointer, rounds = self.cells, view.built, view.word, view.pointer, view.rounds
        if view.scene is None:
            bits = built << cells | 2 << self.seat_at
        else:
            goal = view.scene.goal
            bits = goal | (built | (goal & ~built) << cells) << cells | 1 << self.seat_at
        if word is not None:
            bits |= self._word_bits(word)
        if pointer is not None:
            bits |= 1 << self.pointer_at + pointer
        observation = unpack(then << self.rounds_at + 1 | bits, self.rounds_at + 1 + count)
        observation[self.rounds_at] = rounds if rounds < MOST_SHOWN else MOST_SHOWN
        return observation

    def encode_many(
        self, built: Any, goal: Any, word: Any, pointer: Any, rounds: Any, more: Sequence[tuple[int, Any]] = ()
    ) -> NDArray[np.int8]:
        """`encode` for N episodes, from grids of shape (64-bit words, N) and the rest of shape (N,).

        `goal` is None for builders. `word` and `pointer` are None, or negative where an episode has none.
        `more` are further grids, each with its place.
        """
        words, count = built.shape
        packed = np.zeros((-(-self.size // 64) + 1, count), np.uint64)
        planes = [(self.cells, built), *more]
        if goal is not None:
            packed[:words] = goal
            planes.append((2 * self.cells, goal & ~built))
        for start, plane in planes:
            at, bit = divmod(start, 64)
            packed[at : at + words] |= plane << bit
            packed[at + 1 : at + words + 1] |= plane >> 64 - bit
        at, bit = divmod(self.seat_at + (goal is None), 64)
        packed[at] |= 1 << bit
        observations = np.unpackbits(packed.T.copy().view(np.uint8), 1, self.size, "little").view(np.int8)
        observations[:, self.rounds_at] = np.minimum(rounds, MOST_SHOWN)
        for start, marked in self._marks(word, pointer):
            if marked is not None:
                rows = np.flatnonzero(marked >= 0)
                observations.ravel()[rows * self.size + start + marked[rows]] = 1
        return observations

    def _word_bits(self, word: Any) -> int:
        return 1 << self.word_at + word

    def _marks(self, word: Any, pointer: Any) -> Iterable[tuple[int, Any]]:
        """Each one-hot part's place, and its values."""
        return (self.word_at, word), (self.pointer_at, pointer)

    def decode(self, observation: Any) -> tuple[int, int, int | None, int | None]:
        """The goal and built bitboards, the word and the pointer of one observation."""
        bits, cells = pack(observation[: self.seat_at]), self.cells
        grid = (1 << cells) - 1
        word, pointer = bits >> self.word_at, bits >> self.pointer_at & grid
        return (
            bits & grid,
            bits >> cells & grid,
            word.bit_length() - 1 if word else None,
            pointer.bit_length() - 1 if pointer else None,
        )
