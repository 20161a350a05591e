"""Whole scenes with their own split: their files, their download, and the commands at their size."""

import hashlib
import http.server
import json
import threading
from functools import partial
from typing import ClassVar

import gymnasium as gym
import pytest
from hypothesis import given
from hypothesis import strategies as st
from towns import TOWNS, listed, rows, text_of

import architect_builder as ab
from architect_builder import Block, InputError, Shape, Task, load_task, progress
from architect_builder.game import Board, structures
from architect_builder.game.structures import Published

CLEAN = text_of(rows())
FILE = structures.STRUCTURES["houses"].file


def loaded(folder, text, name="towns.csv"):
    (folder / name).write_bytes(text.encode())
    return load_task(folder / name)


def with_cell(column, change):
    header, *body = rows()
    at = header.index(column)
    return [header, *([*row[:at], change(row[at]), *row[at + 1 :]] for row in body)]


def test_a_csv_brings_its_split_its_order_and_support(towns_file):
    task = load_task(towns_file)
    assert (task.board, task.shapes_per_scene, task.holds_out) == (Board(20, 21, True), 1, True)
    assert [scene.name for scene in task.split("test")] == ["3", "8", "13", "18", "23"]
    assert [scene.blocks for scene in task.split("train")] == [b for n, b in enumerate(TOWNS) if n % 5 != 3]
    assert Task.from_json(json.loads(json.dumps(task.to_json()))) == task
    with pytest.raises(InputError, match="held out"):
        task.for_training().split("test")
    with pytest.raises(InputError, match="whole scenes, so shapes_per_scene must be 1"):
        load_task(towns_file, shapes_per_scene=2)
    assert len(load_task(towns_file, width=15, height=13).split("test")) == 5


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\r\n", "\r"),
        "sep=;\n" + text_of(rows(), delimiter=";"),
        text_of(rows(), delimiter="\t"),
        text_of(rows(), quoting=1),
        text_of([["Our blocks", "", ""], [], *rows(), ["", "", "", "", ""], []]),
        text_of([row[::-1] for row in rows()]),
        text_of([["", " Type ", " Blocks ", "Structure Number", "TRAIN", ""], *rows()[1:]]),
        text_of(with_cell("train", lambda truth: str(truth).upper())),
        text_of(with_cell("train", lambda truth: "WAHR" if truth else "FALSCH"), delimiter=";"),
        text_of(with_cell("train", float)),
        text_of(with_cell("structure_number", "{},00".format), delimiter=";"),
        text_of(with_cell("blocks", json.dumps)),
        text_of(with_cell("blocks", lambda blocks: [{k: float(v) for k, v in b.items()} for b in blocks])),
        text_of(with_cell("blocks", lambda blocks: blocks + blocks[:2])),
        text_of(rows() + rows()[1:]),
    ],
    ids=range(16),
)
def test_a_file_saved_another_way_is_the_same_task(text, tmp_path, towns_file):
    assert loaded(tmp_path, text).hash == load_task(towns_file).hash


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ([], "no line names the columns"),
        ([row[:-1] for row in rows()], "one column 'train'"),
        (rows()[:1], "no scene to train on"),
        (with_cell("train", lambda _: False), "no scene to train on"),
        (with_cell("train", lambda _: ""), "line 2: 'train' must be True or False"),
        (with_cell("structure_number", lambda _: 7), "line 3: an earlier row is also named '7'"),
        (with_cell("blocks", lambda blocks: str(blocks)[:-9]), "line 2: 'blocks' must be a list"),
        (with_cell("blocks", lambda _: "__import__('os')"), "'blocks' must be a list"),
        (with_cell("blocks", lambda blocks: [{**blocks[0], "width": 3}]), "one is 3 x 2 at (0, 0)"),
        (with_cell("blocks", lambda blocks: [{**blocks[0], "x": 0.5}]), "at (0.5, 0)"),
        (with_cell("blocks", lambda blocks: blocks[::-1]), "scene '0': its block at (2, 2) is laid on nothing"),
        (with_cell("blocks", lambda _: listed([Block(0, 0, True), Block(0, 0, False)])), "overlap"),
        (rows([[Block(x, y, False) for y in range(17) for x in range(0, 32, 2)]]), "from 1 to 256, not 272"),
        (rows([TOWNS[0]] * 2001), "limit of 2,000 scenes"),
    ],
    ids=range(14),
)
def test_a_bad_file_names_its_fault(table, cause, tmp_path):
    with pytest.raises(InputError) as error:
        loaded(tmp_path, text_of(table))
    assert cause in str(error.value)
    assert "towns.csv" in str(error.value)


@given(st.integers(0, 900), st.integers(0, 9), st.text(",;\"'[]{}:0x \n\0", max_size=3))
def test_a_damaged_file_loads_or_is_refused(tmp_path_factory, at, lost, added):
    text = text_of(rows(TOWNS[:4]))
    try:
        task = loaded(tmp_path_factory.getbasetemp(), text[:at] + added + text[at + lost :], "damaged.csv")
    except InputError as error:
        assert "\n" not in str(error)  # noqa: PT017
    else:
        assert task.split("train")


def test_a_shape_file_can_bring_its_split(tmp_path):
    slab = ("X" * 32 + "\n") * 16
    task = loaded(tmp_path, f"train:\n[bar]\nXX\n[twin]\nX\nX\nTest :\n[post]\na\na\ntrain:\n[slab]\n{slab}", "own.txt")
    assert [[scene.name for scene in task.split(split)] for split in ("train", "test")] == [["bar", "slab"], ["post"]]
    assert (task.board, len(task.scene("slab").blocks)) == (Board(32, 16), 256)
    with pytest.raises(InputError, match="line 1, shape 'bar': it comes before 'test:'"):
        loaded(tmp_path, "[bar]\nXX\ntest:\n[post]\nX\nX\n", "own.txt")


def test_the_largest_scenes_are_played_with_support():
    def wall(vertical, rows):
        return [Block(x, y, vertical) for y in range(0, rows, 1 + vertical) for x in range(0, 32, 2 - vertical)]

    task = Task.of_scenes("walls", [Shape("low", wall(False, 4))], [Shape("high", wall(True, 16))], Board(support=True))
    for library, length in (("primitives", 256), ("full", 4)):
        result = ab.evaluate(ab.ScriptedArchitect(), ab.ScriptedBuilder(), task=task, library=library)
        assert (result.instructions, result.scene_accuracy, result.track["split"]) == (length, 1, "test")


def test_the_scripted_architect_gives_the_same_moves_alone_and_in_a_batch(towns_file):
    options = {"task": towns_file, "role": "builder", "library": "full", "capacity": 5}
    many, one = gym.make_vec("ArchitectBuilder-v0", 3, **options), gym.make("ArchitectBuilder-v0", **options)
    seen, info = many.reset(seed=0)
    assert (seen[0] == one.reset(seed=0)[0]).all()
    for _ in range(6):
        actions = info["action_mask"].argmax(1)
        seen, _, ended, _, info = many.step(actions)
        assert (seen[0] == one.step(actions[0])[0]).all()
        if ended[0]:
            break


class Server(http.server.SimpleHTTPRequestHandler):
    asked: ClassVar[list[str]] = []

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.asked.append(self.path)
        super().do_GET()


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder that stands for the authors' repository, whose houses are our towns."""
    (folder := tmp_path / "served").mkdir()
    (folder / FILE).write_bytes(CLEAN.encode())
    known = Published(FILE, hashlib.sha256(CLEAN.encode()).hexdigest(), load_task(folder / FILE).hash)
    monkeypatch.setitem(structures.STRUCTURES, "houses", known)
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
    Server.asked.clear()
    with http.server.HTTPServer(("127.0.0.1", 0), partial(Server, directory=folder)) as server:
        monkeypatch.setattr(structures, "SOURCE", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield folder
        server.shutdown()


def test_a_file_is_downloaded_once_with_a_bar(served, cli):
    code, output, errors = cli("scenes", "--task", "houses", "--json")
    facts = json.loads(output)
    assert (code, facts["task"], facts["train"], facts["test"], "Wong" in facts["credit"]) == (0, "houses", 19, 5, True)
    assert "100%" in errors
    assert (cli("scenes", "--task", "houses", "--json")[1:], Server.asked) == ((output, ""), [f"/{FILE}"])


def test_a_wrong_download_is_not_kept(served, tmp_path):
    (served / FILE).write_text(CLEAN[:-200])
    with pytest.raises(InputError, match="wrong checksum"):
        load_task("houses")
    assert not list((tmp_path / "cache").iterdir())


def test_the_users_folder_comes_first_and_must_hold_the_published_scenes(served, tmp_path, monkeypatch):
    monkeypatch.setenv("ARCHITECT_BUILDER_DATA", str(tmp_path))
    assert loaded(tmp_path, text_of(rows(), delimiter=";"), FILE).hash == load_task("houses").hash
    loaded(tmp_path, text_of(rows()[:-1]), FILE)
    with pytest.raises(InputError, match="not the published file of houses"):
        load_task("houses")
    assert not Server.asked


def test_offline_one_line_says_where_to_get_the_file_and_where_to_put_it(cli):
    code, _, errors = cli("train", "dictionary", "--task", "bridges", "--out", "run")
    (line,) = errors.splitlines()
    assert (code, f"{structures.SOURCE}/bridge_programs_all.csv" in line, "ARCHITECT_BUILDER_DATA" in line) == (2, 1, 1)


def test_the_commands_work_on_structures_and_show_progress(cli, towns_file, tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "PATIENCE", 0)
    task = "--task", towns_file
    code, _, errors = cli("train", "dictionary", *task, "--capacity", 6, "--search", 3, "--out", "run")
    assert (code, "searching for a library" in errors) == (0, True)
    summary = ab.Run("run").summary
    assert (summary["scene_accuracy"], summary["frontier"], summary["track"]["split"]) == (1, None, "test")
    assert sum(summary["entry_uses"]) == round(5 * summary["instructions"])
    uses = [int(line.split(",")[2]) for line in (tmp_path / "run/reuse.csv").read_text().splitlines()[1:]]
    assert uses == summary["entry_uses"]
    for command in (
        ("analyse", "run", "--no-newcomer", "--out", "seen"),
        ("replay", "run", "--episode", 1, "--gif", "one.gif"),
        ("frontier", *task, "--sizes", 4, "--time-limit", 0, "--json"),
        ("scenes", *task, "--stitch", "programs.json"),
    ):
        assert cli(*command)[0] == 0
    assert all((tmp_path / name).exists() for name in ("run/library.png", "run/coloured.png", "seen/1-reuse.csv"))
    programs = json.loads((tmp_path / "programs.json").read_text())
    assert (len(programs), programs[0]) == (19, "(v (move_3_0 (v (move_-3_2 (h (move_2_0 (h end)))))))")
    assert "up to 62 cells" in cli("train", "value-iteration", *task)[2]


def test_a_benchmark_draws_length_against_library_size(cli, towns_file, tmp_path):
    methods = [f"dictionary:learner=paper,capacity={size}" for size in (2, 4)]
    assert cli("benchmark", "--methods", *methods, "--tasks", towns_file, "--seeds", 1, "--workers", 1)[0] == 0
    lengths = [
        row["instructions"]["value"] for row in json.loads((tmp_path / "results/benchmark.json").read_text())["results"]
    ]
    assert lengths[0] == sum(len(TOWNS[n]) for n in range(3, 24, 5)) / 5 > 2 * lengths[1]
    assert (tmp_path / "results/benchmark-by-size.png").exists()
