"""The window on a real X server. Mouse and key events come from xdotool, through that server."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pygame
import pytest

import architect_builder as ab
from architect_builder import InputError, read_transcript
from architect_builder.evaluation import study_rows
from architect_builder.play.game import GameWindow
from architect_builder.play.human import HumanPlay
from architect_builder.play.human_series import HumanSeries
from architect_builder.play.replay import ReplayWindow
from architect_builder.play.series_game import SeriesWindow


class Hands:
    def __init__(self, window):
        self.window = window
        window.frame()
        self.id = pygame.display.get_wm_info()["window"]
        subprocess.run(["xdotool", "windowfocus", "--sync", str(self.id)], check=True, timeout=30)
        self.do(None, "mousemove", "--window", self.id, 5, 5)

    def do(self, last, *command):
        """Send input, wait until the window has the event type `last`, and draw a frame."""
        subprocess.run(["xdotool", *map(str, command)], check=True, timeout=30)
        deadline = time.monotonic() + 30
        while last and not pygame.event.peek(last):
            assert time.monotonic() < deadline
            time.sleep(0.002)
        self.window.frame()

    def click_at(self, position):
        self.do(pygame.MOUSEBUTTONUP, "mousemove", "--window", self.id, *position, "click", "--delay", 1, 1)

    def click(self, label):
        self.click_at(self.window.canvas.regions[label][0].center)

    def click_cell(self, cell):
        self.click_at(self.window.grid.centre_of(cell))

    def press(self, *keys):
        for key in keys:
            self.do(pygame.KEYUP, "key", "--delay", 1, key)

    def pixels(self):
        return pygame.image.tobytes(self.window.canvas.screen, "RGB")


@pytest.fixture
def sit(display, tmp_path):
    def start(*arguments, **options):
        human = HumanPlay(*arguments, transcript=tmp_path / "play.jsonl", **options)
        return human, Hands(GameWindow(human))

    return start


def shortest(human):
    view = human.view
    return ab.shortest_program(view.moves.board, view.moves.library, view.scene.goal, view.built)


def build_by_mouse(human, hands):
    for slot, cell in shortest(human):
        hands.click(f"slot {slot}")
        hands.click_cell(cell)


def test_an_architect_builds_names_a_tower_and_uses_it(sit, tmp_path):
    human, hands = sit("architect", player="p1")
    hands.click_cell(100)
    assert ("does not fit" in hands.window.message, human.episode.rounds) == (True, [])
    build_by_mouse(human, hands)
    assert (human.phase, human.episode.end.score) == ("score", 1)
    scene, board = human.episode.end.scene, human.env.task.board
    hands.click("New entry")
    for block in scene.blocks[:4]:
        hands.click_cell(board.cell(block.x, block.y))
    hands.press("Return", "h", "n", "x", "BackSpace", "space", "p", "Return")
    assert (human.library[2], human.library[2].name) == (scene.shapes[0].entry, "hn p")
    assert read_transcript(tmp_path / "play.jsonl")[0].metadata["new_entry_2"]["name"] == "hn p"
    while len(human.episodes[-1].rounds) == 8:
        hands.press("Return")
        build_by_mouse(human, hands)
    replayed = read_transcript(tmp_path / "play.jsonl")
    assert [(e.end.round, e.end.score) for e in replayed] == [(e.end.round, 1) for e in human.episodes]
    assert (replayed[-1].end.round, replayed[0].players["architect"]) == (5, "p1")
    assert all(r.seconds[0] > 0 for r in replayed[0].rounds)


def test_a_structure_is_built_and_named_on_its_own_board(sit, towns_file, tmp_path):
    human, hands = sit("architect", task=str(towns_file), seed=1)
    hands.click_cell(human.env.task.board.cells - 2)
    assert "does not fit" in hands.window.message
    build_by_mouse(human, hands)
    human.make_entry(human.built_blocks(), "town", 0)
    hands.click("Next scene")
    first, _ = read_transcript(tmp_path / "play.jsonl")
    assert (first.end.solved, first.start.game.board.height) == (True, 21)
    assert human.view.moves.library[2] == first.start.scene.shapes[0].entry


def test_a_builder_plays_by_keyboard_and_the_language_grows(sit, tmp_path):
    human, hands = sit("builder")
    wrong = next(slot for slot in (0, 1) if slot != human.view.word)
    hands.press(str(wrong + 1), "Return")
    while human.phase == "turn":
        hands.press(str(human.view.word + 1), "space")
    (replayed,) = read_transcript(tmp_path / "play.jsonl")
    assert (replayed.end, set(human.guesses)) == (human.episode.end, {0, 1})
    assert 0 < replayed.end.score < 1
    hands.click("Next scene")
    assert len(human.view.moves.library) == 3
    while human.phase == "turn":
        hands.click(f"slot {human.view.word}")
        hands.click_cell(0)
    assert [episode.end.score for episode in read_transcript(tmp_path / "play.jsonl")] == [replayed.end.score, 1]


def test_two_people_never_show_the_builder_the_goal(sit):
    screens = []
    for scene in ("L+C", "Pi+L"):
        human, hands = sit("architect", "human")
        human.env.reset(options={"scene": scene})
        hands.window.frame()
        seen = {"before": hands.pixels()}
        hands.press("Return")
        seen["architect"] = hands.pixels()
        hands.press("Right", "2", "Return")
        assert (human.phase, human.seat) == ("hand-over", "builder")
        seen["between"] = hands.pixels()
        hands.press("Return")
        assert (human.view.pointer, hands.window.slot) == (1, 0)
        screens.append({**seen, "builder": hands.pixels()})
    assert [name for name in screens[0] if screens[0][name] != screens[1][name]] == ["architect"]


def test_help_resizing_and_closing_in_mid_scene(sit, tmp_path):
    _, hands = sit("architect")
    plain = hands.pixels()
    hands.press("h")
    assert hands.pixels() != plain
    hands.press("Escape")
    assert hands.pixels() == plain
    deadline = time.monotonic() + 10
    while hands.window.canvas.screen.get_size() != (700, 800):
        assert time.monotonic() < deadline
        hands.do(None, "windowsize", hands.id, 700, 800)
    hands.click_cell(3)
    pygame.event.post(pygame.Event(pygame.QUIT))
    hands.window.run()
    (episode,) = read_transcript(tmp_path / "play.jsonl")
    assert (episode.end.built, episode.end.done) == (0b11000, False)


def test_the_replay_window_steps(display, towers_run):
    hands = Hands(ReplayWindow(read_transcript(towers_run.path / "test.jsonl")))
    start = hands.pixels()
    hands.press("Right", "Right")
    assert (hands.window.number, hands.window.rounds, hands.pixels() != start) == (0, 2, True)
    hands.click("Forward")
    assert (hands.window.number, hands.window.rounds) == (1, 0)
    hands.press("Up")
    assert hands.window.number == 0


def test_a_person_plays_a_test_series_beside_the_namer(display, tmp_path):
    human = HumanSeries(3, player="p1", transcript=tmp_path / "series.jsonl")
    hands = Hands(SeriesWindow(human))
    hands.press("n")
    assert "at least two" in hands.window.message
    rival = ab.evaluate(ab.Namer(), ab.ScriptedBuilder(), test_series=4).episodes[3]
    for r in (r for scene in rival.scenes[:3] for r in scene.rounds):
        if r.naming:
            hands.click("Name")
            hands.press(*["Right"] * (r.naming.last - 2), str(r.word + 1), "Return")
        else:
            hands.click(f"slot {r.word}")
            hands.click_cell(r.pointer)
    assert human.episode.costs == human.rival[:3] == rival.costs[:3]
    assert len(human.view.moves.library) > 2
    hands.press(*["p"] * 21)
    assert (human.over, "Close" in hands.window.canvas.regions) == (True, True)
    (replayed,) = read_transcript(tmp_path / "series.jsonl")
    assert (replayed.costs, replayed.players["architect"]) == (human.episode.costs, "p1")
    hands = Hands(ReplayWindow([replayed]))
    start = hands.pixels()
    hands.press(*["Right"] * 20)
    assert (hands.window.rounds, hands.pixels() != start) == (20, True)


def play_well(human):
    if human.seat == "architect":
        for instruction in shortest(human):
            if human.phase == "turn":
                human.place(*instruction)
    while human.phase == "turn":
        if human.seat == "architect":
            human.pass_turn()
        else:
            human.place(human._agents["architect"].intent, human.view.pointer)


@pytest.mark.parametrize("role", ["architect", "builder"])
def test_a_saved_run_is_a_partner(towers_run, role):
    human = HumanPlay(role, str(towers_run.path))
    human.start()
    play_well(human)
    assert (human.episode.end.round, human.episode.end.solved) == (2, True)


def test_a_pace_builder_learns_a_persons_new_word(tmp_path):
    human = HumanPlay("architect", learn=True, study=True, transcript=tmp_path / "study.jsonl")
    human.start()
    play_well(human)
    human.make_entry(human.episode.end.scene.blocks[:4], "tower", 0)
    while not human.over:
        human.next_scene()
        play_well(human)
    uses = [r.after.built == r.target for episode in human.episodes for r in episode.rounds if r.intent == 2]
    assert uses == [False] + [True] * 6
    assert study_rows(read_transcript(tmp_path / "study.jsonl"))[3] == {
        "repetition": 4,
        "instructions": 6,
        "score": 1,
        "whole_towers": 2 / 18,
    }


def test_a_pace_architect_shortens_its_language_for_a_person():
    human = HumanPlay("builder", learn=True, study=True)
    human.start()
    while play_well(human) or not human.over:
        human.next_scene()
    assert [len(human.episodes[i].rounds) for i in (0, -1)] == [8, 2]
    with pytest.raises(InputError, match="needs a partner that can learn"):
        HumanPlay("builder", "human", learn=True)


def test_with_no_display_it_exits_with_one_line(tmp_path):
    bare = {
        name: value
        for name, value in os.environ.items()
        if name not in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
    }
    done = subprocess.run(
        [sys.executable, "-m", "architect_builder", "play"], capture_output=True, text=True, env=bare, cwd=tmp_path
    )
    assert (done.returncode, done.stdout, done.stderr.count("\n"), "no display" in done.stderr) == (2, "", 1, True)
    assert not list(tmp_path.iterdir())


def test_text_input_is_on_only_while_a_name_is_typed(sit):
    """While it is on, an input method may swallow keys."""
    human, hands = sit("architect")
    build_by_mouse(human, hands)
    typed, handle = [], hands.window.handle
    hands.window.handle = lambda event: (typed.extend(getattr(event, "text", "")), handle(event))
    hands.press("n")
    for block in human.episode.end.scene.blocks[:2]:
        hands.click_cell(human.env.task.board.cell(block.x, block.y))
    hands.press("a", "Return", "b", "Return", "c")
    assert (typed, human.library[2].name) == (["b"], "b")


@pytest.mark.parametrize("names", [("门", "桥"), ("บ้าน", "ม้าน"), ("大" * 40 + "门", "大" * 40 + "桥")])
def test_names_in_any_script_can_be_told_apart(sit, cli, shapes, names):
    pictures = []
    for name in names:
        shapes.write_text(f"[{name}]\naabb\n", "utf-8")
        human, hands = sit("architect", task=str(shapes))
        build_by_mouse(human, hands)
        human.make_entry(human.built_blocks()[:2], name, 0)
        hands.press("Return")
        ab.evaluate(ab.ScriptedArchitect(), ab.ScriptedBuilder(), task=shapes, transcript=f"{name[-2:]}{name[0]}.jsonl")
        cli("replay", f"{name[-2:]}{name[0]}.jsonl", "--gif", "film.gif")
        cli("scenes", "--task", shapes, "--plot", "plot.png")
        pictures.append([hands.pixels(), Path("film.gif").read_bytes(), Path("plot.png").read_bytes()])
    assert [first != second for first, second in zip(*pictures, strict=True)] == [True] * 3
