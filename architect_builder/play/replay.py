"""The window that steps through a transcript."""

from collections.abc import Sequence
from functools import partial

import pygame

from architect_builder.evaluation import Episode, SeriesEpisode
from architect_builder.evaluation.episode import ManyScenes
from architect_builder.evaluation.film import draw_library_at, draw_progress
from architect_builder.play.canvas import Window
from architect_builder.render import draw_scene
from architect_builder.render.pixels import GREY

KEYS = {
    pygame.K_UP: (-1, 0),
    pygame.K_LEFT: (0, -1),
    pygame.K_RIGHT: (0, 1),
    pygame.K_SPACE: (0, 1),
    pygame.K_DOWN: (1, 0),
}
BUTTONS = {
    "Previous episode": ("Up", -1, 0),
    "Back": ("Left", 0, -1),
    "Forward": ("Right", 0, 1),
    "Next episode": ("Down", 1, 0),
}


class ReplayWindow(Window):
    """Shows episode `number`, counted from 0, after so many `rounds`."""

    def __init__(self, episodes: Sequence[Episode]) -> None:
        super().__init__()
        self.episodes, self.number, self.rounds = episodes, 0, 0

    def move(self, episodes: int, rounds: int) -> None:
        if episodes == 0 and 0 <= self.rounds + rounds <= len(self.episodes[self.number].rounds):
            self.rounds += rounds
        elif 0 <= self.number + episodes + rounds < len(self.episodes):
            self.number += episodes + rounds
            self.rounds = len(self.episodes[self.number].rounds) if rounds < 0 else 0

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.KEYDOWN and event.key in KEYS:
            self.move(*KEYS[event.key])

    def draw(self) -> None:
        canvas, episode = self.canvas, self.episodes[self.number]
        board, last = episode.start.game.board, episode.rounds[self.rounds - 1] if self.rounds else None
        scene, series = episode.moment(self.rounds)[0], isinstance(episode, SeriesEpisode)
        canvas.text(f"Episode {self.number + 1} of {len(self.episodes)}: {episode.title}", 40, 36, 38)
        canvas.text(",  ".join(f"{role}: {player}" for role, player in episode.players.items()), 40, 72, 23, GREY)
        canvas.text(f"Goal {episode.scene_number(scene)}" if isinstance(episode, ManyScenes) else "Goal", 40, 107)
        canvas.text(f"Built after {self.rounds} of {len(episode.rounds)} instructions", 570, 107)
        high, pointer = 360 if series else 470, last.pointer if last and last.has_pointer else None
        canvas.grid(board, (40, 122, 490, high), partial(draw_scene, board, scene.start.scene))
        canvas.grid(board, (570, 122, 490, high), partial(draw_progress, episode, self.rounds, pointer=pointer))
        if series:
            canvas.picture((40, 490, 1020, 112), draw_library_at(episode, self.rounds, 900))
        if last:
            seed = episode.metadata.get("seed")  # the names that a person was shown
            seed = seed if isinstance(seed, int) else 0
            said = f"Said {last.caption(seed)}"
            if not last.naming and last.heard != last.word:
                said += ", which did not arrive" if last.heard is None else f", heard {last.quoted(last.heard, seed)}"
            canvas.text(f"{said}   ·   {sum(last.seconds):.1f} s   ·   score {last.after.score:.2f}", 40, 625, 28)
        for place, (label, (key, *step)) in enumerate(BUTTONS.items()):
            canvas.button(label, key, (40 + 258 * place, 668, 246, 38), partial(self.move, *step))
