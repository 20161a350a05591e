import json
from collections import Counter

import numpy as np
import oracles
import pytest
from conftest import SHAPES
from hypothesis import given, settings
from hypothesis import strategies as st

from architect_builder import InputError, Library, Task, full_library, load_task
from architect_builder.game import Board, Shape
from architect_builder.game.shape_file import parse_shapes
from architect_builder.render import shape_text


def test_letters():
    task = load_task("letters")
    train, test = task.split("train"), task.split("test")
    assert (len(task.shapes), len(train), len(test), task.board) == (31, 930, 31, Board(9, 9))
    assert [scene.name for scene in test[:2]] == ["A+H", "B+I"]
    assert len({scene.name for scene in [*train, *test]}) == 961
    assert sum(len(scene.blocks) for scene in train) == 9300
    assert task.scene("L+C").columns == (0, 4)


def test_towers():
    task = load_task("towers")
    assert task.board == Board(12, 10, support=True)
    columns = {"L+C": (1, 8), "L+Pi": (1, 7), "C+L": (2, 7), "C+Pi": (2, 7), "Pi+L": (1, 7), "Pi+C": (1, 8)}
    for split in ("train", "test"):
        assert {scene.name: scene.columns for scene in task.split(split)} == columns


@pytest.mark.parametrize("count", [2, 3, 7, 8, 14])
@pytest.mark.parametrize("each", [2, 3])
def test_splits_are_balanced_and_apart(count, each):
    shapes = tuple(Shape(f"s{i}", shape.blocks) for i, shape in enumerate(load_task().shapes[:count]))
    task = Task("some", Board(20, 9), shapes, each)
    train, test = ([scene.name for scene in task.split(split)] for split in ("train", "test"))
    assert len(set(train + test)) == len(train + test) == count**each
    for names in (train, test):
        for position in range(each):
            assert set(Counter(name.split("+")[position] for name in names).values()) == {len(names) // count}


def test_generated_tasks_are_seeded_and_made_of_their_parts():
    task = load_task("procedural", task_seed=1)
    assert task.hash != load_task("procedural").hash
    parts = {part.cells for part in task.parts}
    assert all(oracles.parse_length(shape.blocks, parts) <= 3 for shape in task.shapes + task.novel)
    novel = {shape.entry for scene in task.split("novel") for shape in scene.shapes}
    assert len(novel) == 16
    assert novel.isdisjoint(shape.entry for shape in task.shapes)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("letters", "206aa5f1eb46"),
        ("towers", "5689112765a4"),
        ("procedural", "512e03355b4e"),
        ("large", "29ca024f47f3"),
    ],
)
def test_the_built_in_tasks_never_change(name, expected):
    task = load_task(name)
    assert task.hash == expected
    assert Task.from_json(json.loads(json.dumps(task.to_json()))) == task


def test_large():
    task = load_task("large")
    train = task.split("train")
    assert (task.board, len(task.shapes), task.capacity, len(train) + len(task.split("test"))) == (
        Board(16, 16),
        100,
        128,
        10**6,
    )
    assert train[-1].name == "s99+s99+s99"
    assert train[123_456].goal == task.board.bits(train[123_456].blocks)


def test_the_grid_grows_to_hold_every_scene(tmp_path):
    (tmp_path / "wide.txt").write_text("[wide]\nXXXXXX\n[tall]\n" + "X\n" * 12)
    assert load_task(tmp_path / "wide.txt").board == Board(13, 12)
    assert load_task(tmp_path / "wide.txt", shapes_per_scene=3, height=20).board == Board(20, 20)
    with pytest.raises(InputError, match="at least 13 x 12, not 12 x 12"):
        load_task(tmp_path / "wide.txt", width=12)


@pytest.mark.parametrize(
    "saved",
    [
        SHAPES.replace("\n", "\r\n"),
        SHAPES.replace("\n", "\r"),
        "\ufeff" + SHAPES,
        SHAPES.rstrip(),
        SHAPES.replace("\n", " \t\n\n  "),
        SHAPES.replace("\n", "\u00a0\n"),
        SHAPES.replace("b.\n", "b\n"),
        SHAPES.replace("aabb", "......\n.aabb.\n."),
        "# mine\n" + SHAPES.replace("[L]", "[ L ]"),
        SHAPES.replace("aabb", "AABB"),
    ],
)
def test_a_file_as_people_save_it_is_the_same_task(shapes, saved):
    clean = load_task(shapes)
    shapes.write_bytes(saved.encode())
    assert load_task(shapes) == clean
    assert (len(clean.split("train")), len(clean.split("test")), [len(s.blocks) for s in clean.shapes]) == (
        6,
        3,
        [2, 2, 4],
    )


@given(oracles.block_lists(8, 6))
def test_drawings_and_silhouettes_read_back(blocks):
    text = shape_text(blocks)
    drawn, outline = parse_shapes(f"[a]\n{text}\n[A]\n" + "".join("X" if c.isalpha() else c for c in text))[None]
    assert drawn == Shape("a", blocks)
    assert outline.entry == drawn.entry


def test_names_are_text_however_they_are_composed(shapes):
    shapes.write_text("[O\u0308]\naa\n[ö]\na\na\n[=门 $x$]\naabb\n", "utf-8")
    task = load_task(shapes)
    assert [shape.name for shape in task.shapes] == ["Ö", "ö", "=门 $x$"]
    assert task.scene("O\u0308+=门 $x$").name == "Ö+=门 $x$"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[bar]\naabb\n\n[tee]\nXXX\n.X.\n", "line 4, shape 'tee': blocks cannot tile it"),
        ("[two]\nX.X\n...\n.X.X\n", "shape 'two': blocks cannot tile it"),
        ("[bar]\naabb\n\n[gap]\na.a\n", "line 5, shape 'gap': the cells of block 'a' are not adjacent"),
        ("[bar]\naabb\n\n[bar]\na\na\n", "line 4, shape 'bar': the name is already used on line 1"),
        ("[long]\naaa\n", "line 2, shape 'long': block 'a' needs two cells and has 3"),
        ("[S]\n XX\nXX\n", "line 3, shape 'S': this row is indented unlike"),
        ("[L]\n\tb\n b\n\taa\n", "line 3, shape 'L': this row is indented unlike"),
        ("[a]\n[b]\naa\n", "line 1, shape 'a': it has no cells"),
        ("[a]\naa bb\n", "line 2, shape 'a': ' ' is not a letter"),
        ("[a+b]\naa\n", "shape 'a[+]b': .* cannot be in it"),
        ("[\x1b[31m]\naa\n", "control character"),
        ("aa\n", "line 1: a row comes before"),
        ("# nothing\n", "holds no shape"),
        ("", "holds no shape"),
        ("[a]\n" + "X" * 40, "limit of 32 x 32"),
        ("[a]\n" + ("X" * 24 + "\n") * 24, "limit of 256 blocks"),
        ("".join(f"[{i}]\naa\n" for i in range(2001)), "limit of 2,000 shapes"),
        ("#" * 1_000_001, "limit of 1,000,000 bytes"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named_with_its_cause(shapes, text, message):
    shapes.write_text(text)
    with pytest.raises(InputError, match=message) as error:
        load_task(shapes)
    assert str(error.value).startswith(str(shapes))


def test_another_encoding_gets_a_message(shapes):
    shapes.write_text(SHAPES, "utf-16")
    with pytest.raises(InputError, match="save it as UTF-8"):
        load_task(shapes)


def returns_or_refuses(parse, data):
    try:
        return parse(data) is not None
    except InputError as error:
        return len(str(error).splitlines()) == 1


@settings(max_examples=400)
@given(st.text() | st.text("[]abX. \n#+\r") | st.text("abX.\n").map("[a]\n{}".format))
def test_any_text_gives_shapes_or_our_error(text):
    assert returns_or_refuses(parse_shapes, text)


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=300)
@given(st.data())
def test_any_damage_to_a_library_file_gives_a_library_or_our_error(tmp_path_factory, data):
    path, stored = tmp_path_factory.getbasetemp() / "fuzz.json", full_library(load_task("towers")).to_json()
    node = stored
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not isinstance(node[key], dict | list) or data.draw(st.integers(0, 3)) == 0:
            node[key] = data.draw(JSON)
            break
        node = node[key]
    path.write_bytes(data.draw(st.just(json.dumps(stored).encode()) | st.binary()))
    assert returns_or_refuses(Library.load, path)


def test_a_library_file_as_editors_save_it(tmp_path):
    library = full_library(load_task())
    library.save(tmp_path / "library.json")
    text = (tmp_path / "library.json").read_text()
    (tmp_path / "library.json").write_bytes(("\ufeff\n" + text.replace("\n", " \r\n").rstrip()).encode())
    assert Library.load(tmp_path / "library.json") == library
    (tmp_path / "library.json").write_text(json.dumps(json.loads(text, parse_int=float)))
    assert Library.load(tmp_path / "library.json") == library


def test_numpy_numbers_are_options_too():
    assert (
        json.dumps(load_task(width=np.int64(12), shapes_per_scene=np.int32(2)).to_json()["board"])
        == '{"width": 12, "height": 9, "support": false}'
    )
