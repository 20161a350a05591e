"""What the windows in which a person places entries share."""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial

import pygame

from architect_builder.errors import InputError
from architect_builder.game import Moves
from architect_builder.play.canvas import Box, Grid, Window
from architect_builder.render.pixels import BLUE, GREY, INK, ORANGE, SKY, Colour, Image, paint

LEFT: Box = 40, 122, 490, 362
RIGHT: Box = 570, 122, 490, 362
BELOW: Box = 40, 512, 1020, 140
FIRST_BUTTON: Box = 670, 668, 185, 38
SECOND_BUTTON: Box = 869, 668, 185, 38
PER_PAGE = 10
CONFIRM = pygame.K_RETURN, pygame.K_KP_ENTER, pygame.K_SPACE
ARROWS = {pygame.K_LEFT: (-1, 0), pygame.K_RIGHT: (1, 0), pygame.K_UP: (0, 1), pygame.K_DOWN: (0, -1)}


class BoardWindow(Window):
    """A grid with a cursor, and a library to choose from.

    Attributes:
        slot: The chosen entry.
        cursor: The cell under the mouse or the arrow keys.
        grid: Where the built grid is on the screen.
        message: Why the last move was refused, or what it did.
    """

    def __init__(self) -> None:
        super().__init__()
        self.slot = self.cursor = 0
        self.grid: Grid | None = None
        self.helping, self.message = False, ""

    @property
    @abstractmethod
    def moves(self) -> Moves: ...

    @abstractmethod
    def _key(self, key: int, modifiers: int) -> None: ...

    @abstractmethod
    def _use_cursor(self) -> None: ...

    @property
    def _slots(self) -> int:
        """How many there are to choose from."""
        return self.moves.size

    def act(self, action: Callable[[], None]) -> None:
        self.message = ""
        try:
            action()
        except InputError as error:
            self.message = str(error)

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.KEYDOWN:
            self.act(partial(self._key, event.key, event.mod))
        elif self.helping:
            self.helping = event.type != pygame.MOUSEBUTTONDOWN
        elif event.type == pygame.MOUSEWHEEL:
            self._choose(self.slot - event.y)
        elif (
            event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN)
            and self.grid
            and (cell := self.grid.cell_at(event.pos)) is not None
        ):
            self.cursor = cell
            if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
                self.act(self._use_cursor)

    def _steer(self, key: int, modifiers: int) -> None:
        """Move the cursor or choose an entry, if that is what the key is for."""
        board = self.moves.board
        if key == pygame.K_TAB:
            self._choose(self.slot + (-1 if modifiers & pygame.KMOD_SHIFT else 1))
        elif key in ARROWS:
            (x, y), (dx, dy) = board.xy(self.cursor), ARROWS[key]
            self.cursor = board.cell((x + dx) % board.width, (y + dy) % board.height)
        elif pygame.K_1 <= key <= pygame.K_9:
            self._choose(self.slot // PER_PAGE * PER_PAGE + key - pygame.K_1)

    def _toggle_help(self) -> None:
        self.helping = not self.helping

    def _choose(self, slot: int) -> None:
        self.slot = slot % self._slots

    def _paint_placing(self, pieces: list[tuple[int, Colour]], wrong: int, cell: int, fits: bool, scale: int) -> Image:
        """`pieces`, under the chosen entry as it would lie at `cell`."""
        ghost = self.moves.stamp(self.slot, cell)
        pieces = [*pieces, (ghost, SKY if fits else ORANGE)]
        return paint(self.moves.board, pieces, scale, crosses=wrong | (0 if fits else ghost), pointer=cell)

    def _draw_help_button(self) -> None:
        self.canvas.button("Help", "H", (40, 668, 130, 38), self._toggle_help)

    def _draw_library(self, captions: Callable[[int], tuple[str, str]] | None) -> None:
        """`captions` gives the two lines under each entry."""
        canvas, library, count, first = self.canvas, self.moves.library, self._slots, self.slot // PER_PAGE * PER_PAGE
        left, top, width, height = BELOW
        pages = f"  ({first + 1} to {min(count, first + PER_PAGE)} of {count})" if count > PER_PAGE else ""
        canvas.text(f"Library{pages}", left, top, 24)
        if pages:
            following = first + PER_PAGE if first + PER_PAGE < count else 0
            canvas.button("More", "Tab", (left + width - 120, top - 13, 114, 26), partial(self._choose, following))
        for place, slot in enumerate(range(first, min(count, first + PER_PAGE))):
            x, wide = left + place * width / PER_PAGE, width / PER_PAGE - 6
            box = x, top + 18, wide, height - 18
            canvas.panel(box)
            if slot == self.slot:
                canvas.panel(box, INK, 3)
            canvas.text(str(place + 1) if place < 9 else "", x + 8, top + 31, 17, GREY)
            if slot < len(library):
                canvas.thumbnail(library[slot], x + wide / 2, top + (64 if captions else 78), 66, BLUE)
            if captions:
                upper, lower = captions(slot)
                canvas.text(upper, x + wide / 2, top + 110, 19, anchor="center", most=wide - 8)
                canvas.text(lower, x + wide / 2, top + 127, 18, GREY, "center")
            canvas.regions[f"slot {slot}"] = canvas.rect(box), partial(self._choose, slot)
