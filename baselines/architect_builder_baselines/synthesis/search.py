"""Searching for a program. Every search takes a `Problem`, a width and a random generator, and returns a `Node`."""

import math
import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

from architect_builder.game import Moves, Rules, cells_of, rounds_allowed, settle

_RULES = Rules()
DISCOUNT = 0.95  # a program that builds the goal in n instructions is worth DISCOUNT ** n, and any other nothing


class Node(NamedTuple):
    """A partial program, as actions, and the grid that it has built towards `goal`."""

    goal: int
    built: int = 0
    program: tuple[int, ...] = ()

    def then(self, moves: Moves, action: int) -> Node:
        """The node after a legal action."""
        return Node(self.goal, self.built | moves.stamps[action], (*self.program, action))

    def after(self, moves: Moves, action: int) -> Node:
        """The node after any action. As in the game, an illegal one places nothing."""
        return Node(self.goal, moves.after(self.built, action), (*self.program, action))

    @property
    def open(self) -> bool:
        """Whether it may yet build the goal: its episode is not over, and it has misplaced nothing."""
        cells, wrong = self.goal.bit_count(), (self.built ^ self.goal).bit_count()
        _, over = settle(_RULES, cells, wrong, wrong, len(self.program), rounds_allowed(_RULES, cells))
        return not over and not self.built & ~self.goal

    def rank(self) -> tuple[int, int]:
        """More built is better, and then shorter."""
        return self.built.bit_count(), -len(self.program)


class Advice(NamedTuple):
    """The actions worth trying from a node, a probability for each, and the node's value."""

    actions: list[int]
    priors: list[float]
    value: float


Guide = Callable[[Moves, Sequence[Node]], list[Advice]]


def fitting(moves: Moves, goal: int, built: int) -> list[int]:
    """The legal actions that misplace no block."""
    fits = moves.within(goal & ~built)
    return list(cells_of(fits & moves.legal(built) if moves.board.support else fits))


def unguided(moves: Moves, nodes: Sequence[Node]) -> list[Advice]:
    """The guide that knows only not to misplace a block."""
    options = [fitting(moves, node.goal, node.built) for node in nodes]
    return [Advice(actions, [1 / max(1, len(actions))] * len(actions), 0.5) for actions in options]


class Problem:
    """One goal to build. Programs that reach the same grid are merged: the guide is asked about each grid once.

    Attributes:
        best: The best node met so far.
    """

    def __init__(self, moves: Moves, guide: Guide, start: Node) -> None:
        self.moves, self.guide, self.start, self.best = moves, guide, start, start
        self._advice: dict[int, Advice] = {}

    @property
    def expansions(self) -> int:
        """How many grids the guide has been asked about."""
        return len(self._advice)

    def expand(self, nodes: Sequence[Node]) -> list[Advice]:
        if new := list({node.built: node for node in nodes if node.built not in self._advice}.values()):
            self._advice.update(zip((node.built for node in new), self.guide(self.moves, new), strict=True))
        return [self._advice[node.built] for node in nodes]

    def unfinished(self, nodes: Sequence[Node]) -> list[Node]:
        """Note the best of `nodes`, and return those that have not built the goal."""
        self.best = max([self.best, *nodes], key=Node.rank)
        return [node for node in nodes if node.built != node.goal]

    @property
    def solved(self) -> bool:
        return self.best.built == self.best.goal

    def sample_steps(self, nodes: Sequence[Node], rng: random.Random) -> list[Node]:
        """One sampled instruction further for each node that has one, less those that finish."""
        advised = zip(nodes, self.expand(nodes), strict=True)
        return self.unfinished(
            [node.then(self.moves, rng.choices(a.actions, a.priors)[0]) for node, a in advised if a.actions]
        )


Search = Callable[[Problem, int, random.Random], Node]


def best_of(problem: Problem, width: int, rng: random.Random) -> Node:
    """Sample `width` programs from the policy in step, and take the first to build the goal."""
    nodes = [problem.start] * width
    while nodes and not problem.solved:
        nodes = problem.sample_steps(nodes, rng)
    return problem.best


def value_sampling(problem: Problem, width: int, rng: random.Random) -> Node:
    """Sample `width` programs, and after each instruction resample them in proportion to their learned value."""
    nodes = [problem.start] * width
    while (nodes := problem.sample_steps(nodes, rng)) and not problem.solved:
        weights = [(advice.value + 1e-12) * bool(advice.actions) for advice in problem.expand(nodes)]
        nodes = rng.choices(nodes, weights, k=width) if any(weights) else []
    return problem.best


def beam(problem: Problem, width: int, rng: random.Random) -> Node:
    """Keep the `width` likeliest grids after each instruction. Ties break at random."""
    chances, nodes = {problem.start.built: 1.0}, [problem.start]
    while nodes and not problem.solved:
        reached: dict[int, tuple[Node, int]] = {}
        total = sum(chances[node.built] for node in nodes)
        before, chances = chances, {}
        for node, advice in zip(nodes, problem.expand(nodes), strict=True):
            for action, prior in zip(advice.actions, advice.priors, strict=True):
                built = node.built | problem.moves.stamps[action]
                chances[built] = chances.get(built, 0.0) + before[node.built] / total * prior
                reached.setdefault(built, (node, action))
        kept = sorted(chances, key=lambda built: (built != problem.start.goal, -chances[built], rng.random()))[:width]
        nodes = problem.unfinished([reached[built][0].then(problem.moves, reached[built][1]) for built in kept])
    return problem.best


def worth(node: Node) -> float:
    return math.pow(DISCOUNT, len(node.program)) if node.built == node.goal else 0.0
