import json
import random

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st

import architect_builder as ab
from architect_builder import Block, Entry, GameState, InputError, Library
from architect_builder.game import Board, Game, Layout, Message, Rules, Scene, Shape, cells_of, moves_for


@given(oracles.boards, oracles.libraries(), st.integers(0, 99), st.sampled_from(["dense", "sparse"]))
def test_the_rules_agree_with_a_naive_grid(board, library, seed, reward):
    rng, goal = random.Random(seed), {(0, 0), (1, 0)}
    game = Game.of(board, Rules(reward=reward, max_rounds=12), library, library)
    state, grid = GameState.start(game, Scene.of(board, [Shape("bar", (Block(0, 0, False),))], [0])), frozenset()
    while not state.done:
        laid = [oracles.lay(board, library, grid, action) for action in range(game.architect.actions)]
        legal = [action for action, after in enumerate(laid) if after is not None]
        assert list(cells_of(state.view("architect").legal())) == (legal or [board.cells - 1])
        action = rng.choice(legal) if legal and rng.random() < 0.8 else rng.randrange(len(laid))
        at_pointer = [a for a in legal if action in legal and a % board.cells == action % board.cells]
        assert list(cells_of(state.speak(action).view("builder").legal())) == (at_pointer or [board.cells - 1])
        before, grid = grid, grid if laid[action] is None else laid[action]
        assert state.play(action) == state.speak(action).build(action)
        state, paid = state.play(action)
        gain = len((grid - before) & goal) - len(grid - before - goal)
        assert state.built == oracles.to_bits(board, grid)
        assert paid == pytest.approx((gain / 2 if reward == "dense" else grid == goal) - 0.02)
        assert state.score == pytest.approx(2 * len(grid & goal) / (len(grid) + 2))
        assert state.done == (grid == goal or state.round == 12)


def test_equal_entries_keep_their_own_order_of_laying():
    low, high = Block(0, 0, True), Block(0, 2, True)
    assert Entry([low, high]) == Entry([high, low])
    board = Board(support=True)
    assert moves_for(board, Library().add(Entry([low, high]))).accepts(0, 2 * 81)
    assert not moves_for(board, Library().add(Entry([high, low]))).accepts(0, 2 * 81)


def test_an_entry_is_anchored_at_its_lowest_then_leftmost_cell():
    assert Entry([Block(3, 5, True), Block(4, 4, False)]).cells == {(0, 0), (1, 0), (-1, 1), (-1, 2)}


@given(oracles.libraries())
def test_a_library_survives_json(library):
    again = Library.from_json(json.loads(json.dumps(library.to_json())))
    assert [entry.blocks for entry in again] == [entry.blocks for entry in library]
    assert again == library


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Library().add(Entry([Block(4, 4, True)])), "cover the same cells"),
        (lambda: Library(capacity=2).add(Entry([Block(0, 0, True), Block(1, 0, True)])), "full"),
        (lambda: Entry([Block(0, 0, True), Block(0, 1, True)]), "overlap"),
        (lambda: Entry([]), "at least one block"),
        (lambda: Library(capacity=10**9), "from 2 to 512"),
    ],
)
def test_a_bad_library_is_refused(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_the_planes_of_an_observation():
    env = ab.env()
    env.reset(options={"scene": "L+l"})
    env.step(81)
    heard = env.layout.planes(env.observe("builder_0")["observation"])
    assert (heard["word"].argmax(), heard["pointer"][0, 0], heard["seat"].tolist(), heard["rounds"]) == (
        1,
        1,
        [0, 1],
        0,
    )
    env.step(81)
    seen = env.layout.planes(env.observe("architect_0")["observation"])
    assert seen["goal"][:4, :5].tolist() == [[1, 1, 1, 0, 1], [1, 0, 0, 0, 1], [1, 0, 0, 0, 1], [1, 0, 0, 0, 1]]
    assert np.argwhere(seen["built"]).tolist() == [[0, 0], [1, 0]]
    assert (seen["missing"] == seen["goal"] - seen["built"]).all()
    assert seen["rounds"] == 4
    assert Layout(Board(), 30).size == 357


def test_a_move_is_a_pair_or_its_action():
    env = ab.env(library="full")
    env.reset(options={"scene": "L+C"})
    state, action = env.game_state, env.task.board.codec.encode(1, 9)
    spoken = state.speak(Message(word=1, pointer=9))
    assert (spoken, spoken.message, spoken.sent) == (state.speak(action), (1, 9), 90)
    assert spoken.build((1, 9)) == spoken.build(action) == state.play((1, 9)) == state.play(action)


def test_every_form_of_the_builders_view_hides_the_goal():
    forms = {}
    for scene in ("L+A", "B+B"):
        env = ab.env()
        env.reset(options={"scene": scene})
        for action in (81, 81, 3):
            env.step(action)
        for role in ("architect", "builder"):
            view = env.view(role)
            forms[role, scene] = (
                view.to_text(),
                env.layout.encode(view).tolist(),
                json.loads(json.dumps(view.to_json())),
            )
    assert forms["builder", "L+A"] == forms["builder", "B+B"]
    assert all(a != b for a, b in zip(forms["architect", "L+A"], forms["architect", "B+B"], strict=True))
    facts = forms["builder", "L+A"][2]
    assert [facts[key] for key in ("goal", "built", "word", "pointer", "rounds")] == [None, [0, 9], 0, 3, 1]
