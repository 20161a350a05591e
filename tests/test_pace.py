import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import architect_builder as ab
from architect_builder import Block, Entry, InputError, Library, evaluate, load_task
from architect_builder.abstraction import blocks_of
from architect_builder.evaluation import play_study, study_rows
from architect_builder.game import Board, unpack
from architect_builder.pace import Pace, PaceGreedy, PacePlus, PacePrimitives
from architect_builder.pace.bandit import Bandit
from architect_builder.pace.builder import PaceBuilder
from architect_builder.pace.history import History
from architect_builder.pace.networks import Builder, Games, Speaker, signalling_loss, signalling_term
from architect_builder.pace.optimiser import AdamState, descend
from architect_builder.pace.tables import Arms, Change, ParsedTables, Tables, parts_of
from architect_builder.pace.trainer import Trainer, primed_pair, transitions

TOWER = Entry([Block(0, 0, True), Block(0, 2, True)])
DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]


def trained(settings, task="letters", **options):
    trainer = Trainer.new(load_task(task), settings, **options)
    for _ in trainer.phases():
        pass
    return trainer


@given(st.lists(st.tuples(st.integers(0, 3), st.booleans())), st.sampled_from([0.0, 0.1, 0.5, 1.0]))
def test_q_is_updated_once_per_sample_in_order(samples, alpha):
    bandit, q = Bandit(4, Pace(alpha=alpha, q_init=0.3)), [0.3] * 4
    bandit.update([slot for slot, _ in samples], [reward for _, reward in samples])
    for slot, reward in samples:
        q[slot] += alpha * (reward - q[slot])
    assert bandit.q == pytest.approx(q)


def test_the_bandit_values_products_and_explores_with_chance_epsilon():
    bandit = Bandit(3, Pace())
    bandit.q[:] = 1, 0.9, 0.5
    worth = Arms.of([[((1, 0), (1, 18)), ((2, 0),)], [((0, 0),)]]).worth(bandit.factors())
    assert worth == pytest.approx(np.array([[(0.99 * 0.9) ** 2, 0.99 * 0.5], [0.99, -1]]))
    assert bandit.choose(worth).tolist() == [0, 0]
    chosen = bandit.choose(np.tile(worth, (20_000, 1)), np.random.default_rng(0))
    assert (chosen[::2].mean(), chosen[1::2].max()) == (pytest.approx(0.05, abs=0.005), 0)


def test_tables_are_pruned_and_every_program_builds_its_scene():
    task, rng = load_task(), np.random.default_rng(0)
    for tables in (Tables(task.board, 30, 3), ParsedTables(task.board, 30, 3)):
        entries = ab.full_library(task).entries[2:]
        for slot, entry in [*enumerate(entries[:12], 2), (2, entries[12]), (5, entries[13])]:
            tables.introduce(Change(slot, entry, rng.random(30).tolist()))
            for scene in task.split("test"):
                programs = tables.programs(parts_of(scene), [0.9] * 30)
                assert 1 <= len(set(programs)) == len(programs) <= 6
                for blocks in (blocks_of(tables.moves, program) for program in programs):
                    assert (task.board.bits(blocks), len(blocks)) == (scene.goal, len(scene.blocks))


def test_pruning_keeps_the_best_programs():
    task = load_task()
    parts, tables = parts_of(task.scene("l+l")), Tables(task.board, 30, 1)
    tables.introduce(Change(2, TOWER, [1.0] * 30))
    assert [len(program) for program in tables.programs(parts, [])] == [4, 2]
    tables.introduce(Change(3, task.shapes[0].entry, [0.9, 0.9, 0.1] + [0.0] * 27))
    assert [len(program) for program in tables.programs(parts, [])] == [4]


def test_the_batched_games_are_the_environments_transitions(plus_run):
    architect = plus_run.agent("architect")
    env = ab.env(vocabulary="free", builder_actions="cells", library=architect.library)
    scenes = env.scenes[::37]
    arms = Arms.of([[program] for program in architect.preferred([parts_of(scene) for scene in scenes])])
    games = zip(*transitions(architect.tables.moves, arms.slots[:, 0], arms.cells[:, 0]), strict=True)
    for scene in scenes:
        env.reset(options={"scene": scene.name})
        architect.reset(scene)
        while not env.game_state.done:
            grid, slot, pointer, target = next(games)
            env.step(architect.act(None, None))
            seen = env.layout.planes(env.observe("builder_0")["observation"])
            assert (seen["built"].ravel() == grid).all()
            assert (architect.intent, seen["word"].argmax(), seen["pointer"].argmax()) == (
                slot,
                architect.words[slot],
                pointer,
            )
            env.step(target)
        assert env.game_state.solved
    assert next(games, None) is None


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("noisy", [False, True])
def test_the_speaker_learns_through_the_hard_words_that_the_builder_hears(device, noisy):
    rng, board = np.random.default_rng(0), Board(5, 4)
    speaker, builder = (
        Speaker(7, 24, rng).to(device),
        Builder(board, 7, 24, rng, relative=False, pointer=True).to(device),
    )
    grids, targets = rng.integers(2, size=(2, 16, 20), dtype=np.uint8)
    arrays = [
        grids,
        rng.integers(3, size=16),
        rng.integers(20, size=16),
        targets,
        rng.gumbel(size=(16, 7)).astype(np.float32),
    ]
    games = Games(*(torch.from_numpy(array).to(device) for array in [*arrays, *[np.full(16, 5)] * noisy]))
    loss, heard, guesses = signalling_loss(speaker, builder, games, 3, Pace(signalling=0))
    assert heard.tolist() == ([5] * 16 if noisy else (speaker(3)[games.slots] + games.gumbel).argmax(1).tolist())
    torch.testing.assert_close(guesses, builder(games.grids, torch.eye(7, device=device)[heard], games.pointers))
    loss.backward()
    assert (speaker.weight2.grad.any().item(), builder.weight2.grad.any().item()) == (not noisy, True)


def test_a_step_is_that_of_torchs_own_optimiser():
    theirs, ours = (Speaker(4, 8, np.random.default_rng(0)) for _ in range(2))
    optimiser, state = torch.optim.Adam(theirs.parameters(), 0.1), AdamState(ours)
    for _ in range(4):
        optimiser.zero_grad()
        signalling_term(theirs(4)).backward()
        optimiser.step()
        descend(signalling_term(ours(4)), 0.1, state)
    torch.testing.assert_close(list(ours.parameters()), list(theirs.parameters()), atol=1e-4, rtol=0)


def test_positive_signalling_rewards_sure_and_distinct_words():
    distinct, shared, unsure = 50 * torch.eye(4), 50 * torch.eye(4)[[0, 0, 0, 0]], torch.zeros(4, 4)
    assert [signalling_term(x).item() for x in (distinct, shared, unsure)] == pytest.approx(
        [-math.log(4), 0, 0], abs=1e-6
    )


@pytest.mark.parametrize("device", DEVICES)
def test_pace_learns_its_first_entry(device):
    trainer = trained(Pace(steps=1, device=device))
    result = evaluate(trainer.architect, trainer.builder)
    assert trainer.architect.library.entries[2:] == (TOWER,)
    assert result.instructions == pytest.approx(8.258, abs=1e-3)
    assert result.instruction_accuracy >= 0.98


def test_greedy_uses_entries_that_are_not_understood_and_primitives_has_none():
    greedy, plain = (trained(method(steps=5, epochs=1)) for method in (PaceGreedy, PacePrimitives))
    result = evaluate(greedy.architect, greedy.builder)
    assert result.instructions < 7
    assert result.instruction_accuracy < 0.5
    assert (len(plain.architect.library), plain.interactions) == (2, 6 * 9300)
    assert evaluate(plain.architect, plain.builder).instructions == 10


def test_pace_plus_reaches_the_frontier(plus_run):
    summary = plus_run.summary
    assert summary["instructions"] <= 2.3
    assert summary["scene_accuracy"] == 1
    assert summary["interactions"] <= 60_000 < summary["samples_trained"]
    assert summary["frontier_distance"] == pytest.approx(summary["instructions"] - 68 / 31)
    assert len(set(plus_run.agent("architect").words)) == 30
    libraries = History.of(plus_run).libraries
    assert libraries[-1] == plus_run.library != libraries[28]


def test_the_bandit_gives_up_an_entry_that_the_builder_gets_wrong(plus_run):
    architect, scene = plus_run.agent("architect"), parts_of(plus_run.task.scene("B+B"))
    (before,) = architect.preferred([scene])
    architect.bandit.update([before[0].slot] * 50, [0] * 50)
    (after,) = architect.preferred([scene])
    assert before[0].slot not in [instruction.slot for instruction in after]


def test_a_new_builder_knows_no_word(plus_run):
    fresh = PaceBuilder(plus_run.task.board, 30, PacePlus())
    assert evaluate(plus_run.agent("architect"), fresh).instruction_accuracy == 0


def test_a_relative_builder_carries_a_word_to_new_places():
    builder, env = PaceBuilder(Board(), 30, PacePlus()), ab.env(builder_actions="cells", vocabulary="free")
    stamps = ab.game.moves_for(Board(), Library().add(TOWER)).stamps[2 * 81 :]
    builder.learn([ab.agents.Exchange(0, 9, cell, 0, stamps[cell], None) for cell in (0, 8, 45, 44)])
    env.reset()
    env.step(9 * 81 + 21)
    assert (builder.act(env.observe("builder_0")["observation"], None) == unpack(stamps[21], 81)).all()


def test_evaluating_on_test_scenes_does_not_steer_training():
    settings = Pace(steps=3, epochs=2, most_scenes=100)
    watched = Trainer.new(load_task(), settings)
    for _ in watched.phases():
        evaluate(watched.architect, watched.builder)
    alone = trained(settings)
    assert watched.architect.library == alone.architect.library
    torch.testing.assert_close(watched.builder.arrays(), alone.builder.arrays(), rtol=0, atol=0)
    assert set(alone.scenes).isdisjoint(map(parts_of, load_task().split("test")))


def test_pace_plus_learns_the_study_at_a_human_pace():
    first, *_, last = study_rows(play_study(*primed_pair(load_task("towers"), PacePlus())))
    assert first["instructions"] > last["instructions"] == 2
    assert (last["score"], last["whole_towers"]) == (1, 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"alpha": 2}, "from 0 to 1"),
        ({"epochs": 0}, "at least 1"),
        ({"selector": "x"}, "'bandit'"),
        ({"reparse": "yes"}, "True, False"),
    ],
)
def test_bad_settings(options, cause):
    with pytest.raises(InputError, match=cause):
        Pace(**options)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_without_a_gpu_says_so_and_leaves_no_run(tmp_path):
    with pytest.raises(InputError, match="no GPU"):
        ab.train("pace", tmp_path / "run", device="cuda")
    assert not (tmp_path / "run" / "config.json").exists()
