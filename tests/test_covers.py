"""Programs as covers of cells, the learners that plug in, and learning from pictures."""

import random
import sys
from dataclasses import replace

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from towns import TOWNS

import architect_builder as ab
from architect_builder import Block, Entry, InputError, Library, PlanningLearner, Shape, load_task
from architect_builder.abstraction import CoverLearner, Examples, StitchLearner, learner_names, short_programs
from architect_builder.game import Board, moves_for
from architect_builder.game.tiling import Tiling

BOARD = Board(20, 21, True)
EXAMPLES = Examples(BOARD, dict.fromkeys(TOWNS, 1))
GOALS = [BOARD.bits(blocks) for blocks in TOWNS]


def built_by(board, library, program, grid=frozenset()):
    for slot, cell in program:
        grid = oracles.lay(board, library, grid, slot * board.cells + cell)
        assert grid is not None
    return oracles.to_bits(board, grid)


def mean_length(library):
    programs = short_programs(BOARD, library, GOALS)
    assert [built_by(BOARD, library, program) for program in programs] == GOALS
    return np.mean([len(program) for program in programs])


@given(oracles.libraries(), oracles.block_lists(6), st.booleans())
def test_on_small_goals_the_beam_finds_a_shortest_legal_program_or_that_there_is_none(library, blocks, support):
    board, goal = Board(4, 4, support), oracles.cells(blocks)
    (program,) = short_programs(board, library, [board.bits(blocks)])
    assert (program and len(program)) == oracles.shortest_length(board, library, goal)
    assert program is None or built_by(board, library, program) == board.bits(blocks)


def heap(rng, board, count):
    moves, built, blocks = moves_for(board, Library(capacity=2)), 0, []
    for _ in range(count):
        action = rng.choice(list(ab.game.cells_of(moves.legal(built))))
        built, blocks = moves.after(built, action), [*blocks, *moves.blocks(action)]
    return blocks


@pytest.mark.parametrize("seed", range(6))
def test_large_goals_get_legal_programs_from_any_start_whatever_else_is_searched(seed):
    rng, board = random.Random(seed), Board(8, 20, True)
    heaps = [heap(rng, board, 30) for _ in range(5)]
    parts = [Entry(sorted(rng.sample(blocks, 3), key=lambda b: b.y)) for blocks in heaps for _ in range(5)]
    library, goals = Library().add(*dict.fromkeys(parts)), list(map(board.bits, heaps))
    programs = short_programs(board, library, goals, width=1 + seed)
    assert [built_by(board, library, program) for program in programs] == goals
    assert programs == [short_programs(board, library, [goal], width=1 + seed)[0] for goal in goals]
    assert all(len(program) < 30 for program in short_programs(board, library, goals))
    for blocks, goal in zip(heaps, goals, strict=True):
        program = ab.shortest_program(board, library, goal, board.bits(blocks[:4]), proven=False)
        assert built_by(board, library, program, oracles.cells(blocks[:4])) == goal


def test_entries_that_hold_each_other_up_are_not_laid_together():
    """Each is a foot of one column and the head of the other."""
    board = Board(10, 4, True)
    left, right = ([Block(x, 0, True), Block(1 - x, 2, True)] for x in (0, 1))
    library = Library().add(Entry(left), Entry(right))
    for columns in (1, 5):
        goal = board.bits([block.moved(2 * x, 0) for x in range(columns) for block in left + right])
        for program in (
            *short_programs(board, library, [goal]),
            ab.shortest_program(board, library, goal, proven=False),
        ):
            assert built_by(board, library, program) == goal
            assert 2 * columns < len(program) <= 3 * columns


def test_an_entry_that_can_never_be_laid_does_not_lengthen_programs():
    """These legs of two storeys would need the beams between them, which need the lower legs."""
    legs, beams = [Block(0, 0, True), Block(3, 0, True)], [Block(0, 0, False), Block(2, 0, False)]
    library = Library().add(Entry(legs), Entry(beams))
    assert mean_length(library.add(Entry([*legs, *(leg.moved(0, 3) for leg in legs)]))) == mean_length(library)


@pytest.mark.parametrize("pictures", [False, True])
def test_the_cover_learner_finds_the_parts_that_the_goals_are_made_of(pictures):
    sequences = {Tiling(BOARD, goal, goal).blocks if pictures else b: 1 for goal, b in zip(GOALS, TOWNS, strict=True)}
    examples = Examples(BOARD, sequences, pictures=pictures)
    library = CoverLearner(10).grow(Library(capacity=10), examples)
    towers = Library(capacity=10).add(*(Entry(blocks) for blocks in TOWNS if max(b.x for b in blocks) < 5))
    assert mean_length(library) <= mean_length(towers) == 2
    assert library == CoverLearner(10).grow(Library(capacity=10), examples)


def test_the_cover_learner_adds_no_entry_that_nothing_uses():
    assert len(CoverLearner().grow(Library(), Examples(BOARD, {TOWNS[5]: 1}))) == 3
    assert len(CoverLearner().grow(Library(), Examples(BOARD, {TOWNS[0][:1]: 1}))) == 2


def test_stitch_gives_runs_of_the_programs():
    pytest.importorskip("stitch_core")
    library = StitchLearner().grow(Library(capacity=8), EXAMPLES)
    assert library.is_full
    assert {entry.cells for entry in library.entries[2:]} <= oracles.run_patterns(TOWNS)
    assert mean_length(library) < mean_length(Library()) / 5


@pytest.mark.parametrize("learner", [*learner_names(), "pair_merging:PairMerging"])
def test_each_learner_plugs_in(learner, towns_file, tmp_path, root, monkeypatch):
    if learner == "stitch":
        pytest.importorskip("stitch_core")
    monkeypatch.syspath_prepend(root / "examples/own_method")
    __import__("pair_merging")
    options = {"search": 5} if learner in ("cover", "contiguous") else {}
    run = ab.train("dictionary", tmp_path, task=towns_file, learner=learner, capacity=8, pictures=False, **options)
    assert (run.summary["scene_accuracy"], run.summary["instructions"] < 12) == (1, True)  # of 24 single blocks
    monkeypatch.delitem(sys.modules, "pair_merging")
    assert ab.evaluate(run.agent("architect"), run.agent("builder")).instructions == run.summary["instructions"]


class Sloppy(PlanningLearner):
    def plan(self, examples, count):
        return list(examples.sequences)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"learner": "stich"}, "did you mean 'stitch'"),
        ({"learner": "this:Learner"}, "not installed"),
        ({"learner": CoverLearner()}, "must be a name"),
        ({"learner": "paper", "search": 9}, "search has no effect with the learner 'paper'"),
        ({"learner": f"{__name__}:Sloppy"}, "must give Entry objects"),
    ],
)
def test_a_bad_learner_is_refused(options, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        ab.train("dictionary", tmp_path, task="towers", **options)


def test_given_pictures_pace_plus_knows_only_the_training_cells_and_obeys_support(towns_file, tmp_path):
    """Other blocks in another order, and other test scenes, change nothing that it learns."""
    task = load_task(towns_file, width=15, height=13)
    rowwise = [Shape(shape.name, sorted(shape.blocks, key=lambda b: (b.y, -b.x))) for shape in task.shapes]
    other = replace(task, shapes=(*rowwise[:-1], Shape("new", [Block(0, 0, True)])))
    options = {"given": "pictures", "capacity": 6, "search": 3, "final_epochs": 30, "pictures": False}
    run, twin = (ab.train("pace-plus", tmp_path / str(n), task=t, **options) for n, t in enumerate((task, other)))
    assert all((array == twin.checkpoint.arrays[name]).all() for name, array in run.checkpoint.arrays.items())
    assert (run.summary["scene_accuracy"], run.summary["instructions"] < 5) == (1, True)
    assert run.summary["track"]["supervision"] == "pictures, rules and target grids"
    for episode in ab.read_transcript(run.path / "test.jsonl"):
        program = [(r.intent, r.pointer) for r in episode.rounds]
        assert built_by(task.board, run.library, program) == episode.start.scene.goal
    del options["final_epochs"]
    floor = ab.train("dictionary", tmp_path / "floor", task=task, **options)
    assert (floor.library, floor.summary["instructions"]) == (run.library, run.summary["instructions"])


def test_pictures_have_no_shape_boundaries(shapes, tmp_path):
    run = ab.train("dictionary", tmp_path / "run", task=shapes, given="pictures", pictures=False)
    result = ab.evaluate(run.agent("architect"), run.agent("builder"), split="train")
    assert (result.instructions, result.scene_accuracy) == (1, 1)
