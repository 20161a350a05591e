"""The window in which a person plays a series."""

from functools import partial
from statistics import fmean

import pygame

from architect_builder.game import SERIES, Moves
from architect_builder.play import panels
from architect_builder.play.board_window import (
    ARROWS,
    BELOW,
    CONFIRM,
    FIRST_BUTTON,
    LEFT,
    RIGHT,
    SECOND_BUTTON,
    BoardWindow,
)
from architect_builder.play.human_series import HumanSeries
from architect_builder.render import word_name
from architect_builder.render.pixels import BLUE, FAINT, GREEN, GREY, RED, Image, draw_scene, paint


class SeriesWindow(BoardWindow):
    """Shows a `HumanSeries`.

    Attributes:
        last: How many placements are about to be named, for the chosen slot; None unless a naming is being made.
    """

    def __init__(self, human: HumanSeries) -> None:
        super().__init__()
        self.human = human
        self.last: int | None = None
        human.start()

    @property
    def moves(self) -> Moves:
        return self.human.view.moves

    @property
    def _slots(self) -> int:
        return min(self.moves.capacity, self.moves.size + (self.last is not None))

    def _key(self, key: int, modifiers: int) -> None:
        if self.helping or key in (pygame.K_F1, pygame.K_h):
            self._toggle_help()
        elif self.human.over:
            self.running = key not in CONFIRM
        elif key in CONFIRM:
            self._use_cursor() if self.last is None else self._name()
        elif self.last is None and key == pygame.K_n:
            self._begin_naming()
        elif self.last is None and key == pygame.K_p:
            self.human.give_up()
        elif self.last is not None and key == pygame.K_ESCAPE:
            self._cancel()
        elif self.last is not None and key in ARROWS:
            self._take(self.last + sum(ARROWS[key]))
        else:
            self._steer(key, modifiers)

    def _use_cursor(self) -> None:
        if self.last is not None:
            stamps = enumerate(self.human.view.stamps, 1)
            self._take(next((age for age, stamp in stamps if stamp >> self.cursor & 1), self.last))
        elif not self.human.over:
            self.human.place(self.slot, self.cursor)

    def _begin_naming(self) -> None:
        self.human.check_naming()
        self.last = 2
        self.slot = self._slots - 1

    def _take(self, last: int) -> None:
        self.last = max(2, min(last, len(self.human.view.recent)))

    def _cancel(self) -> None:
        self.last = None
        self._choose(self.slot)

    def _name(self) -> None:
        self.human.name(self.slot, self.last or 2)
        self.last = None

    def draw(self) -> None:
        canvas, human, view = self.canvas, self.human, self.human.view
        board, costs, length = view.moves.board, human.episode.costs, len(human.rival)
        title, hint = self._heading()
        canvas.text(title, 40, 36, 38, most=640)
        canvas.text(self.message or hint, 40, 72, 23, RED if self.message else GREY)
        status = f"Scene {len(costs) + 1} of {length}   ·   rounds left: {view.rounds}"
        canvas.text(f"Test series {human.number}" if human.over else status, 1060, 36, 24, GREY, "midright")
        canvas.text("Goal", LEFT[0], 107, 24)
        canvas.text("The last scene's placements" if self.last and not view.built else "Built", RIGHT[0], 107, 24)
        canvas.grid(board, LEFT, partial(draw_scene, board, human.env.game_state.now.scene))
        self.grid = canvas.grid(board, RIGHT, self._paint_built)
        self._draw_help_button()
        if human.over:
            panels.draw_rivalry(canvas, costs, human.rival, BELOW)
            canvas.button("Close", "Enter", SECOND_BUTTON, self.close, main=True)
        else:
            self._draw_library(lambda slot: ("", f"“{word_name(slot)}”" if slot < view.moves.size else "empty"))
            self._draw_choices()
        if self.helping:
            canvas.regions.clear()
            panels.draw_help(canvas, SERIES)

    def _draw_choices(self) -> None:
        canvas, costs = self.canvas, self.human.episode.costs
        if costs:
            canvas.text(f"Cost so far: you {sum(costs)}, namer {sum(self.human.rival[: len(costs)])}", 195, 688, 24)
        if self.last is None:
            canvas.button("Name", "N", FIRST_BUTTON, self._begin_naming)
            canvas.button("Give up scene", "P", SECOND_BUTTON, self.human.give_up)
        else:
            canvas.button("Cancel", "Esc", FIRST_BUTTON, self._cancel)
            canvas.button("Name them", "Enter", SECOND_BUTTON, self._name, main=True)

    def _heading(self) -> tuple[str, str]:
        costs, rival = self.human.episode.costs, self.human.rival
        if self.human.over:
            return f"A scene cost you {fmean(costs):.2f}, and namer {fmean(rival):.2f}", "That was the last scene."
        if self.last is not None:
            return f"Name the last {self.last} placements", "Arrows or a click take more or fewer. Choose a slot below."
        hint = "Choose an entry below, then click on the Built grid where it should go."
        if costs and not self.human.episode.scenes[-1].rounds:
            outcome = "cost" if self.human.episode.scenes[-2].end.solved else "was not built, and cost"
            hint = (
                f"That scene {outcome} you {costs[-1]}; namer paid {rival[len(costs) - 1]}. You can still name from it."
            )
        return "You are the architect", hint

    def _paint_built(self, scale: int) -> Image:
        view, state = self.human.view, self.human.env.game_state.now
        moves, goal, stamps = view.moves, state.scene.goal, view.stamps
        wrong, older = view.built & ~goal, view.built & ~sum(stamps)
        if self.last is not None:
            chosen = [(stamp, GREEN if age < self.last else BLUE) for age, stamp in enumerate(stamps)]
            return paint(moves.board, [(goal & ~view.built if view.built else 0, FAINT), (older, BLUE), *chosen], scale)
        pieces = [(goal & ~view.built, FAINT), (older, BLUE), *((s & view.built, BLUE) for s in stamps), (wrong, RED)]
        if self.human.over:
            return paint(moves.board, pieces, scale, crosses=wrong)
        return self._paint_placing(pieces, wrong, self.cursor, moves.fits(view.built, self.slot, self.cursor), scale)
