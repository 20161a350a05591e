"""Goals to train on: random programs, and the training scenes."""

import random
from collections.abc import Sequence

from architect_builder import Scene
from architect_builder.game import Moves, cells_of
from architect_builder_baselines.synthesis.search import Node


class Goals:
    def __init__(self, moves: Moves, scenes: Sequence[Scene], rng: random.Random) -> None:
        self.moves, self.scenes, self.rng = moves, scenes, rng
        self.most_blocks = max(self.scene().bit_count() for _ in range(100)) // 2
        self._actions = list(cells_of(moves.inside))

    def scene(self) -> int:
        """The picture of a training scene. Its program is not used."""
        return self.rng.choice(self.scenes).goal

    def random_program(self, blocks: int) -> Node:
        """Random legal instructions that lay at most so many `blocks`, and at least one. Its grid is its goal."""
        moves, node = self.moves, Node(0)
        for _ in range(20 * blocks):
            action = self.rng.choice(self._actions)
            if moves.accepts(node.built, action) and (node.built | moves.stamps[action]).bit_count() <= 2 * blocks:
                node = node.then(moves, action)
        if not node.program:
            node = node.then(
                moves, self.rng.choice(list(cells_of(moves.legal(0) & (1 << moves.codec.encode(2, 0)) - 1)))
            )
        return node._replace(goal=node.built)

    def curriculum(self, stage: float) -> int:
        """A goal whose size grows with `stage`, from 0 to 1: a training scene if it is small enough, or else a random
        program's.
        """
        blocks, goal = 1 + int(stage * self.most_blocks), self.scene()
        return (
            goal
            if stage >= 1 or goal.bit_count() <= 2 * blocks
            else self.random_program(self.rng.randint(1, blocks)).goal
        )
