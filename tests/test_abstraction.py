import itertools
import random
import sys
from collections import Counter
from types import SimpleNamespace

import gymnasium as gym
import oracles
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from architect_builder import Entry, InputError, Library, frontier, full_library, load_task, shortest_program
from architect_builder.abstraction import (
    Corpus,
    Examples,
    LibraryLearner,
    ParsingLearner,
    RewritingLearner,
    Solver,
    SwappingLearner,
    best_candidate,
    blocks_of,
    primitive_program,
    rewrite,
    shortest,
)
from architect_builder.game import Board, moves_for


@given(st.booleans(), oracles.libraries(), st.integers(0, 999), st.booleans())
def test_shortest_programs_against_brute_force(support, library, seed, spoil):
    board, rng, goal = Board(5, 4, support), random.Random(seed), frozenset()
    for _ in range(30):
        after = oracles.lay(board, library, goal, rng.randrange(len(library) * board.cells))
        goal = after if after and len(after) <= 12 else goal
    goal ^= {(rng.randrange(5), rng.randrange(4)) for _ in range(2 * spoil)}
    program = shortest_program(board, library, oracles.to_bits(board, goal))
    assert (None if program is None else len(program)) == oracles.shortest_length(board, library, goal)
    if program is not None:
        grid = frozenset()
        for slot, cell in program:
            grid = oracles.lay(board, library, grid, slot * board.cells + cell)
        assert grid == goal


@given(st.lists(oracles.block_lists(7, 6), min_size=1, max_size=4))
def test_the_library_learner_against_brute_force(sequences):
    def length(pattern):
        return sum(oracles.parse_length(blocks, {pattern}) for blocks in sequences)

    board, patterns = Board(), oracles.run_patterns(sequences)
    programs = [primitive_program(board, blocks) for blocks in sequences]
    entry = best_candidate(board, Library(), programs)
    assert (entry is None) == (not patterns)
    if entry:
        assert length(entry.cells) == min(map(length, patterns))
        moves = moves_for(board, Library().add(entry))
        rewritten = [rewrite(moves, program, 2) for program in programs]
        assert sum(map(len, rewritten)) == length(entry.cells)
        assert [oracles.cells(blocks_of(moves, program)) for program in rewritten] == list(
            map(oracles.cells, sequences)
        )


@given(oracles.tasks(6))
def test_growth_against_brute_force(task):
    sequences = [shape.blocks for scene in task.split("train") for shape in scene.shapes]

    def length(patterns):
        return sum(oracles.parse_length(blocks, patterns) * count for blocks, count in Counter(sequences).items())

    known, patterns = set(), oracles.run_patterns(set(sequences))
    for entry in full_library(task).entries[2:]:
        assert length(known) > length(known | {entry.cells}) == min(length(known | {pattern}) for pattern in patterns)
        known.add(entry.cells)
    assert all(length(known | {pattern}) == length(known) for pattern in patterns)


def test_the_full_library_of_letters():
    task = load_task()
    library = full_library(task)
    assert sum(len(shortest_program(task.board, library, scene.goal)) for scene in task.split("test")) == 80
    assert full_library(task, 12).entries == library.entries[:12]


def test_improving_a_library_escapes_the_greedy_one():
    corpus = Corpus(Counter(shape.blocks for shape in load_task().shapes), Library())
    greedy = corpus.fill(Library())
    assert corpus.length == 40
    better = corpus.improve(greedy, 300)
    assert (
        corpus.length
        == sum(oracles.parse_length(s.blocks, {e.cells for e in better}) for s in load_task().shapes)
        == 34
    )


@pytest.mark.parametrize(
    ("candidates", "expected"),
    [
        ("contiguous", [8.258, 7.484, 6.323, 5.613, 4.581, 3.806, 3.161, 2.645, 2.194]),
        ("subsets", [8.258, 7.484, 6.323, 5.484, 4.194, 3.613, 3.097, 2.581, 2.194]),
    ],
)
def test_the_frontier_of_letters(candidates, expected):
    points = frontier("letters", [3, 4, 6, 8, 12, 16, 20, 24, 30], candidates=candidates, time_limit=300).points
    assert [round(point.instructions, 3) for point in points] == expected
    assert all(point.proven and len(point.library) <= point.size for point in points)


@settings(max_examples=25)
@given(oracles.tasks(), st.integers(2, 4), st.sampled_from(["contiguous", "subsets"]))
def test_the_frontier_against_brute_force(task, size, candidates):
    shapes = [shape.blocks for shape in task.shapes]
    patterns, cost = oracles.run_patterns(shapes), oracles.parse_length
    if candidates == "subsets":
        subsets = (s for blocks in shapes for n in range(2, 5) for s in itertools.combinations(blocks, n))
        patterns, cost = set(map(oracles.pattern, subsets)), oracles.cover_length

    def length(chosen):
        return 2 * sum(cost(blocks, set(chosen)) for blocks in shapes) / len(shapes)

    (point,) = frontier(task, [size], candidates=candidates).points
    best = min(map(length, itertools.combinations(patterns, min(len(patterns), size - 2))))
    assert point.proven
    assert point.instructions == pytest.approx(best) == length([entry.cells for entry in point.library])


def test_a_point_out_of_time_is_bounded_not_proven():
    (point,) = frontier("large", [21], time_limit=0).points
    assert not point.proven
    assert 3 <= point.lower_bound < point.instructions


def test_too_many_candidates_are_refused(shapes):
    shapes.write_text("[slab]\n" + "XXXXXXXX\n" * 8)
    with pytest.raises(InputError, match="limit is 200,000"):
        frontier(shapes, candidates="subsets")


def test_a_solid_shape_is_solved_without_trying_every_tiling(shapes):
    shapes.write_text("[slab]\n" + ("X" * 12 + "\n") * 10)
    task = load_task(shapes)
    goal = task.scene("slab+slab").goal
    assert len(shortest_program(task.board, Library(), goal)) == 120
    assert len(shortest_program(task.board, Library().add(Entry(task.shapes[0].blocks)), goal)) == 2


def test_past_a_fixed_amount_of_work_the_architect_plays_the_best_program_found(shapes, monkeypatch):
    shapes.write_text("[square]\n" + ("X" * 10 + "\n") * 10)
    library = full_library(load_task())
    env = gym.make("ArchitectBuilder-v0", task=shapes, role="builder", library=library)
    env.reset()
    while not env.game_state.done:
        env.step(env.game_state.sent)
    assert (env.game_state.solved, env.game_state.round) == (True, 36)
    monkeypatch.setattr(shortest, "PROVING_WORK", 1000)
    with pytest.raises(InputError, match="no program was proven shortest"):
        shortest_program(env.task.board, library, env.game_state.scene.goal)


@given(st.booleans(), oracles.libraries(), oracles.block_lists(9, 5))
def test_a_search_out_of_work_still_finds_a_legal_program(support, library, blocks):
    board, grid = Board(5, 5, support), frozenset()
    actions = Solver(moves_for(board, library), work=0).solve(board.bits(blocks)).actions
    assert support or actions
    for action in actions or ():
        grid = oracles.lay(board, library, grid, action)
    assert actions is None or grid == oracles.cells(blocks)


def test_the_frontiers_time_limit_counts_its_setting_up(monkeypatch):
    import scipy.optimize

    clock, real, limits = itertools.count(), scipy.optimize.milp, []
    monkeypatch.setattr(sys.modules[frontier.__module__], "time", SimpleNamespace(monotonic=lambda: next(clock)))
    monkeypatch.setattr(
        scipy.optimize, "milp", lambda *a, **k: limits.append(k["options"]["time_limit"]) or real(*a, **k)
    )
    assert [frontier("letters", [8], time_limit=limit).points[0].proven for limit in (50, 1)] == [True, False]
    assert limits == [48]


@pytest.mark.parametrize(
    ("learner", "length"),
    [(RewritingLearner(), 42), (ParsingLearner(), 40), (SwappingLearner(ParsingLearner(), 300), 34)],
)
def test_each_learner_fills_a_library_through_one_interface(learner, length):
    task = load_task()
    examples = Examples(task.board, Counter(shape.blocks for shape in task.shapes))
    library = LibraryLearner.grow(learner, Library(), examples)
    assert (library.is_full, library, learner.propose(library, examples)) == (
        True,
        learner.grow(Library(), examples),
        None,
    )
    assert sum(oracles.parse_length(s.blocks, {entry.cells for entry in library}) for s in task.shapes) == length
