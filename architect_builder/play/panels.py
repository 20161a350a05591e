"""The parts of the game's screens that take no input."""

from collections.abc import Sequence

import pygame

from architect_builder.evaluation import Episode
from architect_builder.game import ARCHITECT, SERIES
from architect_builder.play.canvas import Box, Canvas
from architect_builder.play.human import HumanPlay
from architect_builder.render.pixels import BLUE, FAINT, GREY, INK, ORANGE, PAPER, RED

MOST_SCENES_PLOTTED = 40
HELP = {
    ARCHITECT: [
        "You see the goal, and the builder does not. Build it in as few instructions as you can.",
        "Choose an entry, then click where it should go. The builder hears its word.",
        "Tired of repeating yourself? Press N, select built blocks, and name them. From the next",
        "scene on, one word builds them all.",
    ],
    "builder": [
        "The architect sees a goal that you do not. Each round you hear a word and see a pointer.",
        "Choose the entry that you think the word means, and click on the grid to place it there.",
        "The word list shows your last guess for each word, and whether it helped.",
        "New words appear as the language grows. You see the goal when the scene ends.",
    ],
    SERIES: [
        "Build each goal in as few instructions as you can. Its shapes are made of the same few parts.",
        "Press N to name your last 2 to 8 placements. That costs one instruction, and from then on",
        "one click lays them all. The library is small, so a new entry may have to replace another.",
        "A scene that is not built exactly costs twice its blocks. Can you beat namer?",
    ],
}
KEYS = [
    ("Tab, wheel, 1 to 9", "choose an entry"),
    ("arrows", "move over the grid"),
    ("click, Enter, Space", "place it, or go on"),
    ("N", "make a new entry (architect)"),
    ("P", "end the scene (architect) or pass (builder)"),
    ("H, F1", "show or hide this help"),
]


def draw_help(canvas: Canvas, role: str) -> None:
    box = 150, 110, 800, 490
    canvas.screen.fill((200, 200, 200), special_flags=pygame.BLEND_RGB_MULT)
    canvas.panel(box, PAPER)
    canvas.text(f"How to play the {role}", 190, 155, 36)
    for i, line in enumerate(HELP[role]):
        canvas.text(line, 190, 205 + 28 * i, 23, most=740)
    for i, (keys, effect) in enumerate(KEYS):
        canvas.text(keys, 190, 345 + 30 * i, 23, BLUE)
        canvas.text(effect, 400, 345 + 30 * i, 23)
    canvas.text("Every move is saved as it happens, so close the window whenever you like.", 190, 560, 22, GREY)


def draw_words(canvas: Canvas, human: HumanPlay, box: Box) -> None:
    """Every word heard so far, with the last guess at it. Cards shrink so that all stay in view."""
    left, top, width, height = box
    columns = next(n for n in range(3, 40) if n * int(height // (width / n * 0.5)) >= len(human.guesses))
    wide = width / columns
    high, size = wide * 0.5, round(wide / 6.5)
    for i, (word, guess) in enumerate(human.guesses.items()):
        x, y = left + i % columns * wide, top + i // columns * high
        canvas.panel((x, y, wide - 6, high - 6))
        if word == human.view.word:
            canvas.panel((x, y, wide - 6, high - 6), INK, 2)
        canvas.text(human.name_of(word), x + wide * 0.07, y + high * 0.3, size + 2)
        verdict = {None: "new", True: "helped", False: "did not help"}[guess.helped]
        canvas.text(verdict, x + wide * 0.07, y + high * 0.65, size - 5, RED if guess.helped is False else GREY)
        if guess.entry:
            canvas.thumbnail(guess.entry, x + wide * 0.76, y + high / 2 - 3, high * 0.72, BLUE if guess.helped else RED)


def draw_chart(canvas: Canvas, episodes: Sequence[Episode], box: Box) -> None:
    """Instructions for each scene, as bars. A scene that was not built exactly is hollow."""
    left, top, width, height = box
    first = max(0, len(episodes) - MOST_SCENES_PLOTTED)
    shown, floor = episodes[first:], top + height - 18
    most, step = max(1, *(len(episode.rounds) for episode in shown)), width / max(12, len(shown))
    canvas.text("Instructions per scene (hollow: not built exactly)", left, top, 22, GREY)
    for i, episode in enumerate(shown):
        tall, x = len(episode.rounds) / most * (height - 58), left + (i + 0.5) * step
        bar = canvas.rect((x - 0.3 * step, floor - tall, 0.6 * step, tall))
        pygame.draw.rect(
            canvas.screen, BLUE if episode.end.solved else RED, bar, 0 if episode.end.solved else canvas.length(3)
        )
        canvas.text(str(len(episode.rounds)), x, floor - tall - 10, 22, anchor="center")
        canvas.text(str(first + i + 1), x, floor + 13, 18, GREY, "center")
    pygame.draw.line(
        canvas.screen, FAINT, canvas.point(left, floor), canvas.point(left + width, floor), canvas.length(2)
    )


def draw_rivalry(canvas: Canvas, costs: Sequence[int], rival: Sequence[int], box: Box) -> None:
    """Each scene's cost to the person, as a bar, beside its cost to namer."""
    left, top, width, height = box
    floor, most, step = top + height - 6, max(*costs, *rival), width / len(costs)
    canvas.text("Each scene's cost: yours on the left, namer's on the right", left, top, 22, GREY)
    for i, pair in enumerate(zip(costs, rival, strict=True)):
        for side, (cost, colour) in enumerate(zip(pair, (BLUE, ORANGE), strict=True)):
            tall, x = cost / most * (height - 44), left + (i + 0.42 * side) * step
            pygame.draw.rect(canvas.screen, colour, canvas.rect((x, floor - tall, 0.38 * step, tall)))
            canvas.text(str(cost), x + 0.19 * step, floor - tall - 8, 17, anchor="center")
