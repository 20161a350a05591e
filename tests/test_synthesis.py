import random

import numpy as np
import oracles
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import architect_builder as ab
from architect_builder import Block, InputError, Library, ScriptedBuilder, evaluate, full_library, load_task
from architect_builder.game import Board, cells_of, moves_for
from architect_builder_baselines.synthesis import learning, report
from architect_builder_baselines.synthesis.architects import SEARCHES, SearchArchitect
from architect_builder_baselines.synthesis.network import Network
from architect_builder_baselines.synthesis.search import DISCOUNT, Advice, Node, Problem, fitting, unguided
from architect_builder_baselines.synthesis.tables import Table, policy_iteration, value_iteration
from architect_builder_baselines.synthesis.tree import Edges, Tree

# A tiny game: a bar of four cells on a 4 x 2 board. Its middle block is a dead end.
TINY, BAR = moves_for(Board(4, 2), Library(capacity=2)), 0b1111


@given(oracles.block_lists(5, 5), oracles.libraries(), st.booleans())
def test_both_tables_agree_with_the_shortest_program(blocks, library, support):
    board = Board(5, 5, support)
    goal = board.bits(blocks)
    table, shortest = Table(moves_for(board, library), goal), ab.shortest_program(board, library, goal)
    values = value_iteration(table)
    assert (values == policy_iteration(table)).all()
    assert values[0] == pytest.approx(0 if shortest is None else DISCOUNT ** len(shortest), rel=1e-5)
    assert len(table.program(values)) == len(shortest or ())


def test_a_table_holds_just_the_reachable_grids_and_refuses_too_many():
    assert Table(TINY, BAR).states.tolist() == [0, 0b0011, 0b0110, 0b1100, 0b1111]
    with pytest.raises(InputError, match="more than 4 grids"):
        Table(TINY, BAR, most_states=4)


@pytest.mark.parametrize("view", ["grid", "text", "both"])
def test_the_reinforce_gradient_is_that_of_the_exact_expected_worth(view):
    torch.manual_seed(0)
    network = Network(TINY.board, 2, view, 4)

    def trajectories(node, steps=(), chance=1.0):
        """Every trajectory with its probability."""
        options = network.options(TINY, node)
        for column, log_p in enumerate(network(TINY, [options])[0][0]):
            after, taken = (
                node.after(TINY, options.actions[column - 1]) if column else node,
                [*steps, (options, column)],
            )
            if column and after.open:
                yield from trajectories(after, taken, chance * log_p.exp())
            else:
                yield (taken, after), chance * log_p.exp()

    every = list(trajectories(Node(BAR)))
    assert sum(chance.item() for _, chance in every) == pytest.approx(1)
    expected_worth = sum(chance * DISCOUNT**2 for (_, end), chance in every if end.built == BAR)
    estimate = sum(chance.detach() * learning.reinforce_losses(network, TINY, [t])[0] for t, chance in every)
    exact, found = (
        torch.autograd.grad(x, list(network.parameters()), materialize_grads=True) for x in (expected_worth, -estimate)
    )
    assert max(gradient.abs().max() for gradient in exact) > 0.01
    torch.testing.assert_close(found, exact, rtol=1e-3, atol=1e-6)
    sampled = learning.roll_out(network, TINY, [BAR] * 4000, np.random.default_rng(0))
    assert np.mean([end.built == BAR for _, end in sampled]) == pytest.approx(
        expected_worth.item() / DISCOUNT**2, abs=0.015
    )


def test_the_text_view_is_not_shown_the_execution():
    network = Network(TINY.board, 2, "text", 4)
    ran, did_not = (network(TINY, [network.options(TINY, Node(BAR, built, (0,)))]) for built in (0b11, 0))
    torch.testing.assert_close(ran, did_not, rtol=0, atol=0)


@pytest.mark.parametrize("leaves", [1, 8])
def test_tree_backups_equal_the_exact_values(leaves):
    def exact(moves, nodes):
        return [
            advice._replace(value=DISCOUNT ** (1 + (node.built == 0)))
            for node, advice in zip(nodes, unguided(moves, nodes), strict=True)
        ]

    tree = Tree(Problem(TINY, exact, Node(BAR)))
    tree.simulate(Node(BAR), 201, leaves)
    root = tree.edges[0]
    values = {
        action: total / visits for action, total, visits in zip(root.actions, root.totals, root.visits, strict=True)
    }
    assert values == pytest.approx({0: DISCOUNT**2, 1: 0, 2: DISCOUNT**2})
    assert (sum(root.visits), tree.problem.expansions, root.visits[1] < 10) == (200, 4, True)


def test_the_puct_rule():
    edges = Edges(Advice([7, 8], [0.2, 0.8], 0))
    assert [edges.actions[edges.choose(1)] for _ in range(2)] == [8, 7]
    for total, expected in ((0.42, 8), (0.43, 7)):  # the priors are worth (0.8 - 0.2) * sqrt(2) / 2 = 0.424
        edges.visits, edges.totals, edges.count = [1, 1], [0.0, total], 2
        assert edges.actions[edges.choose(1)] == expected


@pytest.mark.parametrize("search", SEARCHES)
def test_each_search_builds_legal_programs_and_asks_about_a_grid_once(search):
    task, asked = load_task("towers"), []
    moves, goal = moves_for(task.board, Library()), task.scene("L+Pi").goal

    def guide(moves, nodes):
        asked.extend(node.built for node in nodes)
        return unguided(moves, nodes)

    problem, grid = Problem(moves, guide, Node(goal)), frozenset()
    for action in SEARCHES[search](problem, 200, random.Random(0)).program:
        grid = oracles.lay(task.board, Library(), grid, action)
    assert oracles.to_bits(task.board, grid) == goal
    assert len(asked) == len(set(asked)) == problem.expansions


def test_fitting_moves_misplace_nothing():
    assert fitting(TINY, BAR, 0) == [a for a in cells_of(TINY.legal(0)) if not TINY.stamps[a] & ~BAR] == [0, 1, 2]
    assert TINY.blocks(2) == (Block(2, 0, False),)


@pytest.fixture(scope="module")
def synthesiser(tmp_path_factory):
    return ab.train(
        "reinforce", tmp_path_factory.mktemp("reinforce"), updates=100, pretrain_updates=100, pictures=False
    )


def test_reinforce_writes_near_shortest_programs_even_for_larger_scenes(synthesiser):
    assert synthesiser.summary["scene_accuracy"] == 1
    assert synthesiser.summary["instructions"] <= 1.02 * 80 / 31
    library, larger = synthesiser.library, load_task(shapes_per_scene=4)
    guided = evaluate(synthesiser.agent("architect"), ScriptedBuilder(library), task=larger)
    blind = evaluate(SearchArchitect(library, unguided, "beam", 16), ScriptedBuilder(library), task=larger)
    assert guided.scene_accuracy > max(0.95, blind.scene_accuracy)


def test_alphazero_learns_from_its_own_searches(tmp_path):
    run = ab.train("alphazero", tmp_path, updates=25, search="off", pictures=False)
    assert run.metrics[0]["scene_accuracy"] < 0.7 < 0.9 < run.summary["scene_accuracy"]
    assert run.library == full_library(load_task())


def test_pace_takes_its_first_programs_from_a_synthesiser(synthesiser, tmp_path):
    run = ab.train("pace-plus", tmp_path, programs=synthesiser.path, most_scenes=150, capacity=8, pictures=False)
    assert run.summary["track"]["supervision"] == (
        "synthesised programs and target grids "
        "(written by reinforce, given goal pictures and the rules, with the environment's library)"
    )
    assert (run.summary["scene_accuracy"], run.summary["instructions"] < 7) == (1, True)
    scenes, architect = run.task.split("test"), run.agent("architect")
    assert any(architect.parts(scene)[0][1] != scene.shapes[0].blocks for scene in scenes)


def test_the_report(tmp_path, monkeypatch):
    for name, value in (("VARIANTS", ["reinforce:", "alphazero:"]), ("LIBRARIES", ["full"]), ("WIDTHS", [4])):
        monkeypatch.setattr(report, name, value)
    report.main(tmp_path, seeds=1, workers=1, quick=True)
    text = (tmp_path / "synthesis.md").read_text()
    assert all(f"| full | {name} |" in text for name in ("reinforce", "alphazero", *SEARCHES))
