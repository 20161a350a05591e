"""The three ways that the network learns. They are imitation, REINFORCE, and its own tree searches."""

import random
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from architect_builder.game import Moves
from architect_builder_baselines.synthesis.network import Choices, Network
from architect_builder_baselines.synthesis.search import DISCOUNT, Node, Problem, worth
from architect_builder_baselines.synthesis.tree import Tree

ROOT_NOISE = 0.25
Trajectory = tuple[list[tuple[Choices, int]], Node]
"""Each step's options and the column chosen, and where it ended."""


def imitation_loss(network: Network, moves: Moves, programs: Sequence[Node], rng: random.Random) -> Tensor:
    """From a random point in each program, make its remaining instructions likely. Any of them may come next."""
    batch, wanted = [], []
    for program in programs:
        done, node = rng.randrange(len(program.program)), Node(program.goal)
        for action in program.program[:done]:
            node = node.then(moves, action)
        batch.append(network.options(moves, node))
        wanted.append([False] + [action in program.program[done:] for action in batch[-1].actions])
    log_p, _ = network(moves, batch)
    targets = torch.tensor([row + [False] * (log_p.shape[1] - len(row)) for row in wanted])
    return -log_p.masked_fill(~targets, -torch.inf).logsumexp(1).mean()


def roll_out(network: Network, moves: Moves, goals: Sequence[int], rng: np.random.Generator) -> list[Trajectory]:
    """Sample a program for each goal.

    It ends when the goal is built, the rounds run out, or it can no longer succeed.
    """
    steps: list[list[tuple[Choices, int]]] = [[] for _ in goals]
    nodes, live = [Node(goal) for goal in goals], list(range(len(goals)))
    while live:
        batch = [network.options(moves, nodes[i]) for i in live]
        with torch.inference_mode():
            log_p = network(moves, batch)[0].numpy()
        chosen, going = (log_p + rng.gumbel(size=log_p.shape)).argmax(1).tolist(), []
        for i, options, column in zip(live, batch, chosen, strict=True):
            steps[i].append((options, column))
            if column:
                nodes[i] = nodes[i].after(moves, options.actions[column - 1])
                if nodes[i].open:
                    going.append(i)
        live = going
    return list(zip(steps, nodes, strict=True))


def reinforce_losses(
    network: Network, moves: Moves, trajectories: Sequence[Trajectory]
) -> tuple[Tensor, Tensor, Tensor]:
    """The policy loss, whose gradient estimates minus that of the expected worth; the value loss; and the entropy.

    The learned value is the baseline.
    """
    steps = [(options, column, worth(end)) for taken, end in trajectories for options, column in taken]
    batch, columns, worths = zip(*steps, strict=True)
    log_p, values = network(moves, batch)
    so_far = DISCOUNT ** torch.tensor([len(options.node.program) for options in batch])
    advantages = torch.tensor(worths) - so_far * values.detach()
    policy = -(advantages * log_p.gather(1, torch.tensor(columns)[:, None])[:, 0]).sum() / len(trajectories)
    return policy, _value_loss(values, torch.tensor(worths) / so_far), -(log_p.exp() * log_p).sum(1).mean()


def _value_loss(values: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy. PyTorch's own raises on a NaN, which the run should report instead."""
    return -(targets * (values + 1e-30).log() + (1 - targets) * (1 + 1e-6 - values).log()).mean()


Example = tuple[Choices, list[float], float]
"""A node's options, the search's share of visits to each action, and the discounted result of the game."""


def self_play(
    network: Network, moves: Moves, goals: Sequence[int], simulations: int, rng: np.random.Generator
) -> list[Example]:
    """Build each goal by tree search. The games go in step, so that their leaves are evaluated together."""
    trees = [Tree(Problem(moves, network.guide, Node(goal))) for goal in goals]
    nodes, live = [Node(goal) for goal in goals], list(range(len(goals)))
    seen: list[tuple[int, Choices, list[float]]] = []

    def simulate() -> None:
        waiting = [(trees[i], *found) for i in live if (found := trees[i].descend(nodes[i]))]
        for (tree, path, leaf), advice in zip(
            waiting, network.guide(moves, [leaf for *_, leaf in waiting]) if waiting else (), strict=True
        ):
            tree.grow(path, leaf, advice)

    while live:
        simulate()
        live = [i for i in live if trees[i].edges[nodes[i].built].actions]
        for edges in (trees[i].edges[nodes[i].built] for i in live):
            edges.mix_priors(rng.dirichlet(np.ones(len(edges.actions))).tolist(), ROOT_NOISE)
        for _ in range(simulations):
            simulate()
        for i in live:
            edges, options = trees[i].edges[nodes[i].built], network.options(moves, nodes[i])
            shares = dict(zip(edges.actions, (visits / edges.count for visits in edges.visits), strict=True))
            seen.append((i, options, [shares.get(action, 0.0) for action in options.actions]))
            nodes[i] = nodes[i].then(moves, edges.most_visited())
        live = [i for i in live if nodes[i].built != nodes[i].goal]
    return [(options, shares, worth(nodes[i]) / DISCOUNT ** len(options.node.program)) for i, options, shares in seen]


def search_loss(network: Network, moves: Moves, examples: Sequence[Example]) -> Tensor:
    """Move the policy towards the search's visits, and the value towards the game's result."""
    batch, shares, results = zip(*examples, strict=True)
    log_p, values = network(moves, batch)
    targets = torch.tensor([[0.0, *row] + [0.0] * (log_p.shape[1] - 1 - len(row)) for row in shares])
    return -(targets * log_p).sum(1).mean() + _value_loss(values, torch.tensor(results))
