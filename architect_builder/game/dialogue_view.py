"""What one seat of a dialogue may know, as a value, as JSON and as an array. `narration` puts it into words."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from architect_builder.game.blocks import Block, blocks_to_json
from architect_builder.game.board import Board, lowest_of, pack, unpack
from architect_builder.game.moves import Moves
from architect_builder.game.observation import MOST_SHOWN, Layout
from architect_builder.game.rules import DialogueRules, Role
from architect_builder.game.scene import Scene


class Turn(NamedTuple):
    """What both seats know of a round: the architect's `message`, the blocks `laid`, and the builder's `reply`."""

    message: str
    laid: tuple[Block, ...] = ()
    reply: str = ""

    def to_json(self) -> dict[str, Any]:
        return {**self._asdict(), "laid": blocks_to_json(self.laid)}


def blocks_of(turns: Iterable[Turn]) -> list[Block]:
    return [block for turn in turns for block in turn.laid]


class Outcome(NamedTuple):
    """A finished scene, as both seats are shown it."""

    scene: Scene
    turns: tuple[Turn, ...]
    score: float

    def to_json(self) -> dict[str, Any]:
        turns = [turn.to_json() for turn in self.turns]
        return {"goal": blocks_to_json(self.scene.blocks), "turns": turns, "score": self.score}


@dataclass(slots=True, kw_only=True)
class DialogueView:
    """All that one seat of a dialogue may know. Its text, array, JSON and pixels are made from this alone.

    Attributes:
        moves: The two blocks on the board.
        scene: The goal; None for the builder.
        max_rounds: The scene's limit; None for the builder, since it would tell the goal's size.
        built: The bitboard of built cells.
        turns: Those of this scene.
        rounds: How many of them have ended.
        turn: Whose turn it is; None at the end.
        finished: How many of the `length` scenes have ended.
        outcome: The last of those.
        cut: For the architect, whether the message of the last round that ended was cut.
        skipped: For the builder, the blocks of that round that were not laid, each with the reason.
        malformed: For the builder, whether its answer in that round could not be read.
    """

    role: Role
    rules: DialogueRules
    moves: Moves
    scene: Scene | None
    max_rounds: int | None
    built: int
    turns: tuple[Turn, ...]
    rounds: int
    turn: Role | None
    finished: int
    length: int
    outcome: Outcome | None
    cut: bool
    skipped: tuple[tuple[Block, str], ...]
    malformed: bool

    @property
    def active(self) -> bool:
        """Whether it is this seat's turn."""
        return self.turn == self.role

    def to_json(self) -> dict[str, Any]:
        """Blocks are `[x, y, "h" or "v"]`. `goal` is null for the builder."""
        same = ("role", "turn", "rounds", "max_rounds", "finished", "length", "cut", "malformed")
        return {
            **{name: getattr(self, name) for name in same},
            "board": self.moves.board.to_json(),
            "max_characters": self.rules.max_characters,
            "replies": self.rules.replies,
            "goal": self.scene and blocks_to_json(self.scene.blocks),
            "turns": [turn.to_json() for turn in self.turns],
            "outcome": self.outcome and self.outcome.to_json(),
            "skipped": [[*blocks_to_json([block])[0], reason] for block, reason in self.skipped],
        }


class DialogueLayout(Layout):
    """Where each plane sits in the `observation` of a dialogue, which has `size` int8 values.

    In order: the cells of `goal`, `built` and `missing`; those that vertical blocks cover, `goal_vertical` and
    `built_vertical`; `seat` (architect, builder); the `rounds` played in this scene and the `scenes` left, which stop
    at 127. The builder's `goal`, `missing` and `goal_vertical` are zero.
    """

    grids = ("goal", "built", "missing", "goal_vertical", "built_vertical")

    def __init__(self, board: Board) -> None:
        super().__init__(board, 2)
        self.seat_at = self.word_at
        self.rounds_at, self.size = self.seat_at + 2, self.seat_at + 4
        self.counts = slice(self.rounds_at, self.size)

    def planes(self, observation: Any) -> dict[str, Any]:
        """Name the parts of an array of shape (..., size), without copying. The grids are (..., height, width)."""
        planes = {**super().planes(observation), "scenes": observation[..., -1]}
        del planes["word"]
        return planes

    def encode(self, view: Any, then: int = 0, count: int = 0) -> NDArray[np.int8]:
        goal, blocks = (view.scene.goal, view.scene.blocks) if view.scene else (0, ())
        vertical = (self.board.bits([b for b in some if b.vertical]) for some in (blocks, blocks_of(view.turns)))
        planes = goal, view.built, goal & ~view.built, *vertical, 1 if view.scene else 2
        observation = unpack(sum([bits << number * self.cells for number, bits in enumerate(planes)]), self.size)
        observation[self.counts] = min(view.rounds, MOST_SHOWN), min(view.length - view.finished, MOST_SHOWN)
        return observation

    def blocks(self, observation: Any, name: str) -> list[Block]:
        """The blocks of the `"goal"`, or those `"built"`, lowest first."""
        planes, board, blocks = self.planes(observation), self.board, []
        cells, vertical = pack(planes[name]), pack(planes[f"{name}_vertical"])
        while cells:
            cell = lowest_of(cells)
            blocks.append(Block(*board.xy(cell), bool(vertical >> cell & 1)))
            cells &= ~board.bits(blocks[-1:])
        return blocks
