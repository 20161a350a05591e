"""Make the pictures in docs/images. The figures are copied from results/, where the commands write them."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

os.environ["SDL_VIDEODRIVER"] = "dummy"

import gymnasium as gym
import pygame
from PIL import Image

import architect_builder
from architect_builder import Namer, ScriptedBuilder
from architect_builder.cli import main
from architect_builder.evaluation import Match
from architect_builder.evaluation.film import save_gif, write_gif
from architect_builder.experiments.pictures import draw_shapes
from architect_builder.play.game import GameWindow
from architect_builder.play.human import HumanPlay
from architect_builder.play.human_series import HumanSeries
from architect_builder.play.series_game import SeriesWindow
from architect_builder.render import draw_view

IMAGES = Path(__file__).with_name("images")
FIGURES = ("challenge-paper", "figure3", "figure4", "figure5", "collisions", "study")


def film_play() -> None:
    """An architect builds a scene, names its two towers, and builds the next ones with them."""
    human, frames, times = HumanPlay("architect", seed=0), [], []
    window, board = GameWindow(human), human.env.task.board

    def shoot(milliseconds: int, kind: int = pygame.USEREVENT, **event: object) -> None:
        pygame.event.post(pygame.Event(kind, **event))
        window.frame()
        screen = window.canvas.screen
        frame = Image.frombytes("RGB", screen.get_size(), pygame.image.tobytes(screen, "RGB"))
        frames.append(frame.resize((770, 504), Image.Resampling.LANCZOS))
        times.append(milliseconds)

    def click(cell: int) -> None:
        shoot(350, pygame.MOUSEMOTION, pos=window.grid.centre_of(cell))
        shoot(100, pygame.MOUSEBUTTONDOWN, pos=window.grid.centre_of(cell), button=1)

    def press(key: int, milliseconds: int = 400) -> None:
        shoot(milliseconds, pygame.KEYDOWN, key=key, mod=0)

    shoot(800)
    while len(human.episodes) < 4:
        scene = human.view.scene
        for window.slot, cell in architect_builder.shortest_program(board, human.library, scene.goal):
            click(cell)
        shoot(1500)
        for shape, column in zip(scene.shapes, scene.columns, strict=True):
            if shape.entry not in human.library.entries:
                press(pygame.K_n)
                for block in shape.blocks:
                    cell = board.cell(block.x + column, block.y)
                    shoot(200, pygame.MOUSEBUTTONDOWN, pos=window.grid.centre_of(cell), button=1)
                press(pygame.K_RETURN)
                shoot(700, pygame.TEXTINPUT, text={"L": "boot", "C": "bracket", "Pi": "gate"}[shape.name])
                press(pygame.K_RETURN, 700)
        press(pygame.K_RETURN)
    save_gif(IMAGES / "play.gif", frames[:-1], times[:-1])


def walk_through_a_round() -> None:
    """The steps of tutorial.md."""
    env = architect_builder.env(library="primitives")

    def shoot(number: int, role: str) -> None:
        Image.fromarray(draw_view(env.view(role))).save(IMAGES / f"round-{number}.png")

    env.reset(options={"scene": "L+C"})
    shoot(1, "architect")
    for number, role in ((2, "builder"), (3, "architect")):
        env.step(81)
        shoot(number, role)
    env.set_library(env.library.add(env.game_state.scene.shapes[0].entry))
    env.reset(options={"scene": "L+C"})
    for _ in range(2):
        env.step(2 * 81)
    shoot(4, "architect")


def walk_through_a_series() -> None:
    """The steps of series.md, the namer's whole series, and a person's window at a naming."""
    env = gym.make("ArchitectBuilderSeries-v0", render_mode="rgb_array")
    env.reset(options={"series": 7})
    Image.fromarray(env.render()).save(IMAGES / "series-1.png")
    for number, actions in enumerate(([81 + 15, 81 + 23], [8 * 81, 2 * 81 + 2]), 2):
        for action in actions:
            env.step(action)
        Image.fromarray(env.render()).save(IMAGES / f"series-{number}.png")
    played = Match(architect_builder.env(game="series"), Namer(), ScriptedBuilder()).play(series=7)
    write_gif(IMAGES / "series.gif", [[("namer", played)]], most=50)
    window = SeriesWindow(human := HumanSeries(0))
    rival = Match(architect_builder.env(game="series", split="test"), Namer(), ScriptedBuilder()).play(series=0)
    for r in rival.rounds:
        if r.naming and human.episode.costs:
            window.last, window.slot = r.naming.last, r.word
            break
        human.name(*r.naming) if r.naming else human.place(*r.message)
    window.frame()
    pygame.image.save(pygame.transform.smoothscale_by(window.canvas.screen, 0.7), IMAGES / "series-window.png")


def photograph_the_architects_page() -> None:
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from browsers import Person, chromium
    from web_server import Server

    with tempfile.TemporaryDirectory() as folder, Server(Path(folder), {}) as server, chromium() as launch:
        architect = Person(browser := launch(), server.url, {"viewport": {"width": 1200, "height": 580}})
        architect.press("Invite a builder")
        architect.sees("Send this link")
        builder = Person(browser, architect.tab.get_by_role("textbox").input_value())
        for message, first in (("Two upright, at 1 and at 4", 0), ("Join them with two flat ones. That's the gate", 2)):
            architect.say(message)
            builder.sees(message)
            for block in architect.blocks("goal")[first : first + 2]:
                builder.lay(*block)
            builder.press("End my turn")
        architect.sees("Your turn")
        architect.tab.screenshot(path=IMAGES / "serve.png", animations="disabled")


IMAGES.mkdir(exist_ok=True)
photograph_the_architects_page()
film_play()
walk_through_a_round()
walk_through_a_series()
draw_shapes(IMAGES / "letters.png", architect_builder.load_task())
with tempfile.TemporaryDirectory() as out:
    architect_builder.train("pace-plus", out)
    for name in ("before-after.gif", "lexicon.png"):
        shutil.copy(Path(out, name), IMAGES)
with tempfile.TemporaryDirectory() as out:
    architect_builder.train("pace-plus", out, task="castles", given="pictures")
    for name in ("library.png", "coloured.png"):
        shutil.copy(Path(out, name), IMAGES / f"castles-{name}")
with tempfile.TemporaryDirectory() as out:
    architect_builder.train("ippo", out, game="tokens", task="scatter")
    shutil.copy(Path(out, "tokens.png"), IMAGES)
with tempfile.TemporaryDirectory() as out:
    main(["talk", "--pairs", "100", "--out", out])
    shutil.copy(Path(out, "repetitions.png"), IMAGES)
for name in FIGURES:
    if (figure := Path("results", f"{name}.png")).exists():
        shutil.copy(figure, IMAGES)
