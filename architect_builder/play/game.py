"""The window in which people play."""

from collections.abc import Callable
from functools import partial

import pygame

from architect_builder.errors import InputError
from architect_builder.game import ARCHITECT, Block, Moves
from architect_builder.play import panels
from architect_builder.play.board_window import BELOW, CONFIRM, FIRST_BUTTON, LEFT, RIGHT, SECOND_BUTTON, BoardWindow
from architect_builder.play.human import HumanPlay
from architect_builder.render.pixels import BLUE, FAINT, GREY, ORANGE, RED, Image, draw_scene, paint

NAME_LENGTH = 24


class GameWindow(BoardWindow):
    """Shows a `HumanPlay` from the view of the person who has the screen.

    Attributes:
        picked: The blocks selected for a new entry; None unless one is being made.
        name: Its name so far; None until its blocks are chosen.
    """

    def __init__(self, human: HumanPlay) -> None:
        super().__init__()
        self.human = human
        self.picked: set[Block] | None = None
        self.name: str | None = None
        human.start()

    @property
    def moves(self) -> Moves:
        return self.human.view.moves

    def act(self, action: Callable[[], None]) -> None:
        seat = self.human.seat
        super().act(action)
        if self.human.seat != seat:  # the next person must not see what this one chose
            self.slot = self.cursor = 0

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.TEXTINPUT and self.name is not None and not self.helping:
            self.name = (self.name + event.text)[:NAME_LENGTH]
        else:
            super().handle(event)

    def _key(self, key: int, modifiers: int) -> None:
        if self.helping or key == pygame.K_F1 or (key == pygame.K_h and self.name is None):
            self._toggle_help()
        elif key == pygame.K_ESCAPE:
            self._cancel()
        elif self.picked is not None and key in CONFIRM[:2]:
            self._go_on_with_entry()
        elif self.name is not None and key != pygame.K_TAB:
            self.name = self.name[:-1] if key == pygame.K_BACKSPACE else self.name
        elif key in CONFIRM:
            self._use_cursor() if self.picked is not None or self.human.phase == "turn" else self._go_on()
        elif key == pygame.K_n and self.picked is None and self._may_make_entry:
            self._begin_entry()
        elif key == pygame.K_p and self.picked is None and self.human.phase == "turn":
            self.human.pass_turn()
        else:
            self._steer(key, modifiers)

    @property
    def _may_make_entry(self) -> bool:
        return (
            self.human.can_make_entries
            and self.human.seat == ARCHITECT
            and self.human.phase != "hand-over"
            and not self.human.over
        )

    @property
    def _target(self) -> int:
        """Where the chosen entry would go: at the builder's pointer, or else under the cursor."""
        view = self.human.view
        return self.cursor if view.role == ARCHITECT or view.pointer is None else view.pointer

    def _use_cursor(self) -> None:
        if self.picked is not None:
            cell = self.human.env.task.board.xy(self.cursor)
            self.picked ^= {block for block in self.human.built_blocks() if cell in block.cells}
        elif self.human.phase == "turn":
            self.human.place(self.slot, self._target)

    def _go_on(self) -> None:
        if self.human.phase == "hand-over":
            self.human.take_over()
        elif self.human.over:
            self.close()
        else:
            self.human.next_scene()

    def _begin_entry(self) -> None:
        self.picked = set()

    def _cancel(self) -> None:
        self.picked = self.name = None
        pygame.key.stop_text_input()

    def _go_on_with_entry(self) -> None:
        if len(self.picked or ()) < 2:
            raise InputError("Select at least two blocks.")
        if self.name is None:
            self.name = ""
            pygame.key.start_text_input()
        else:
            slot = self.human.make_entry(self.picked or (), self.name, self.slot)
            self._cancel()
            self.message = (
                f"Added. From the next scene on, its word is “{self.human.name_of(self.human.word_for(slot))}”."
            )

    def draw(self) -> None:
        canvas, human = self.canvas, self.human
        self.grid = None
        if human.phase == "hand-over":
            canvas.text(f"Hand over to the {human.seat}", 550, 290, 56, anchor="center")
            canvas.text(
                "The builder must look away." if human.seat == ARCHITECT else "The goal is hidden.",
                550,
                345,
                28,
                GREY,
                "center",
            )
            canvas.button("Ready", "Enter", (450, 395, 200, 48), self._go_on, main=True)
        else:
            self._draw_game()
        if self.helping:
            canvas.regions.clear()
            panels.draw_help(canvas, human.seat)

    def _draw_game(self) -> None:
        canvas, human, view = self.canvas, self.human, self.human.view
        board, scoring = view.moves.board, human.phase == "score"
        scene = human.episode.end.scene if scoring else view.scene
        number = len(human.episodes) + (not scoring)
        rounds = "" if scoring else f"   ·   rounds {'left' if view.role == ARCHITECT else 'used'}: {view.rounds}"
        canvas.text(
            f"Scene {number}{f' of {len(human.trials)}' if human.trials else ''}{rounds}",
            1060,
            36,
            24,
            GREY,
            "midright",
        )
        title, hint = self._heading()
        canvas.text(title, 40, 36, 38, most=740)
        canvas.text(
            self.message or hint, 40, 72, 23, RED if self.message and not self.message.startswith("Added") else GREY
        )
        canvas.text("Goal" if scene else "Words heard", LEFT[0], 107, 24)
        canvas.text("Built", RIGHT[0], 107, 24)
        if scene:
            canvas.grid(board, LEFT, partial(draw_scene, board, scene))
        else:
            panels.draw_words(canvas, human, LEFT)
        self.grid = canvas.grid(board, RIGHT, partial(self._paint_built, scene.goal if scene else None))
        if scoring and self.picked is None:
            panels.draw_chart(canvas, human.episodes, BELOW)
        else:  # names and words would tell the builder what each word means
            self._draw_library(self._captions if view.role == ARCHITECT else None)
        self._draw_buttons()

    def _heading(self) -> tuple[str, str]:
        human, view = self.human, self.human.view
        full = " The library is full, so it replaces the chosen entry." if human.library.is_full else ""
        if self.name is not None:
            return f"Name it: {self.name}_", f"Type a name, then press Enter.{full}"
        if self.picked is not None:
            return "Select blocks for a new entry", "Click the built blocks that belong together, then press Enter."
        if human.phase == "score":
            end = human.episode.end
            hint = (
                "That was the last scene. Thank you."
                if human.over
                else "Name a shape with New entry, and one word will build it." * self._may_make_entry
            )
            return f"{'Built' if end.solved else 'Not quite'}: {end.round} instructions, score {end.score:.2f}", hint
        if view.role == ARCHITECT:
            return "You are the architect", "Choose an entry below, then click on the Built grid where it should go."
        word = "nothing" if view.word is None else f"“{human.name_of(view.word)}”"
        return f"The architect says {word}", "Choose the entry that you think it means, then click on the grid."

    def _paint_built(self, goal: int | None, scale: int) -> Image:
        """`goal` is None while it is hidden."""
        human, view = self.human, self.human.view
        board, wrong = view.moves.board, 0 if goal is None else view.built & ~goal
        blocks = [(board.bits([block]), block in (self.picked or ())) for block in human.built_blocks()]
        pieces = [((goal or 0) & ~view.built, FAINT), (view.built & ~sum(bits for bits, _ in blocks), BLUE)]
        pieces += [(bits, ORANGE if picked else BLUE) for bits, picked in blocks] + [(wrong, RED)]
        if human.phase == "turn" and self.picked is None:
            return self._paint_placing(pieces, wrong, self._target, human.fits(self.slot, self._target), scale)
        return paint(board, pieces, scale, crosses=wrong, pointer=None if self.picked is None else self.cursor)

    def _captions(self, slot: int) -> tuple[str, str]:
        return self.moves.library[slot].name, f"“{self.human.name_of(self.human.word_for(slot))}”"

    def _draw_buttons(self) -> None:
        human, canvas = self.human, self.canvas
        self._draw_help_button()
        first, second = FIRST_BUTTON, SECOND_BUTTON
        if self.picked is not None:
            canvas.button("Cancel", "Esc", first, self._cancel)
            canvas.button("Name it" if self.name is None else "Add", "Enter", second, self._go_on_with_entry, main=True)
            return
        if self._may_make_entry:
            canvas.button("New entry", "N", first, self._begin_entry)
        if human.phase == "score":
            canvas.button("Close" if human.over else "Next scene", "Enter", second, self._go_on, main=True)
        else:
            canvas.button("End scene" if human.seat == ARCHITECT else "Pass", "P", second, human.pass_turn)
