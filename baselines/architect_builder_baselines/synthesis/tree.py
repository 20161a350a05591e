"""Monte Carlo tree search with the PUCT rule and batched leaves."""

import math
import random
from collections.abc import Sequence

from architect_builder_baselines.synthesis.search import DISCOUNT, Advice, Node, Problem

EXPLORATION = 1.0
LEAVES = 8  # evaluated at once


class Edges:
    """The statistics of one grid's actions, likeliest first: `visits` is N(s, a), and `totals` is N(s, a) Q(s, a)."""

    __slots__ = ("actions", "count", "priors", "totals", "visits")

    def __init__(self, advice: Advice) -> None:
        order = sorted(range(len(advice.actions)), key=advice.priors.__getitem__, reverse=True)
        self.actions, self.priors = [advice.actions[i] for i in order], [advice.priors[i] for i in order]
        self.visits, self.totals = [0] * len(order), [0.0] * len(order)
        self.count = 0

    def choose(self, exploration: float) -> int:
        """The likeliest untried action or, once all are tried, the argmax of Q + C P sqrt(N(s)) / (1 + N(s, a)).

        It counts the visit.
        """
        chosen = self.count
        if chosen >= len(self.actions):
            scale = exploration * math.sqrt(self.count)
            scores = [
                total / n + scale * prior / (1 + n)
                for total, n, prior in zip(self.totals, self.visits, self.priors, strict=True)
            ]
            chosen = scores.index(max(scores))
        self.count += 1
        self.visits[chosen] += 1
        return chosen

    def most_visited(self) -> int:
        """Ties go to the higher total."""
        return max(zip(self.visits, self.totals, self.actions, strict=True))[2]

    def mix_priors(self, noise: Sequence[float], share: float) -> None:
        """Blend `noise` into the priors, so that self-play explores."""
        self.priors = [(1 - share) * prior + share * extra for prior, extra in zip(self.priors, noise, strict=True)]


Path = list[tuple[Edges, int]]


class Tree:
    """The search statistics of one problem, by grid, so that programs that reach the same grid share them."""

    def __init__(self, problem: Problem, exploration: float = EXPLORATION) -> None:
        self.problem, self.exploration = problem, exploration
        self.edges: dict[int, Edges] = {}

    def descend(self, root: Node) -> tuple[Path, Node] | None:
        """One simulation from `root`. Returns its path and leaf if the leaf needs the guide; otherwise it is backed up.

        A visit counts as worth nothing until it is backed up, which spreads the simulations of one batch.
        """
        stamps, built, path = self.problem.moves.stamps, root.built, Path()
        while (edges := self.edges.get(built)) is not None and edges.actions:
            chosen = edges.choose(self.exploration)
            path.append((edges, chosen))
            built |= stamps[edges.actions[chosen]]
        if edges is not None:  # a dead end, which adds nothing to the totals
            return None
        leaf = Node(root.goal, built, root.program + tuple([edges.actions[chosen] for edges, chosen in path]))
        if self.problem.unfinished([leaf]):
            return path, leaf
        _back_up(path, 1.0)
        return None

    def grow(self, path: Path, leaf: Node, advice: Advice) -> None:
        if leaf.built not in self.edges:
            self.edges[leaf.built] = Edges(advice)
        _back_up(path, advice.value if advice.actions else 0.0)

    def simulate(self, root: Node, simulations: int, leaves: int = LEAVES) -> None:
        while simulations > 0:
            batch = min(simulations, leaves if root.built in self.edges else 1)
            simulations -= batch
            waiting = [found for _ in range(batch) if (found := self.descend(root))]
            for (path, leaf), advice in zip(waiting, self.problem.expand([leaf for _, leaf in waiting]), strict=True):
                self.grow(path, leaf, advice)


def _back_up(path: Sequence[tuple[Edges, int]], value: float) -> None:
    for edges, chosen in reversed(path):
        value *= DISCOUNT
        edges.totals[chosen] += value


def tree_search(problem: Problem, width: int, rng: random.Random) -> Node:
    """Before each instruction, run `width` simulations; then take the most visited action."""
    tree, node = Tree(problem), problem.start
    while problem.unfinished([node]):
        tree.simulate(node, width)
        edges = tree.edges[node.built]
        if not edges.actions:
            break
        node = node.then(problem.moves, edges.most_visited())
    return problem.best
