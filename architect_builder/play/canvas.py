"""A resizable window drawn in fixed units, with clickable regions."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import pygame

from architect_builder.game import Board, Entry
from architect_builder.render.fonts import fitted
from architect_builder.render.pixels import BLUE, CELL, FAINT, INK, PAPER, Colour, Image, draw_entry
from architect_builder.render.window import open_window, to_surface

WIDTH, HEIGHT = 1100, 720
FPS = 60
Box = tuple[float, float, float, float]  # left, top, width, height


@lru_cache(maxsize=32)
def _font(file: Path, size: int) -> pygame.Font:
    return pygame.Font(file, round(0.68 * size))


@lru_cache(maxsize=512)
def _text(text: str, size: int, colour: Colour, most: int) -> pygame.Surface:
    shown, file = fitted(text, most, lambda text, file: _font(file, size).size(text)[0])
    return _font(file, size).render(shown, True, colour, None)


@lru_cache(maxsize=512)
def _thumbnail(entry: Entry, side: int, colour: Colour) -> pygame.Surface:
    xs, ys = zip(*entry.cells, strict=True)
    surface = to_surface(
        draw_entry(entry, max(2, side // max(5, max(xs) - min(xs) + 1, max(ys) + 1)), colour)
    ).convert()
    surface.set_colorkey(PAPER)
    return surface


class Grid(NamedTuple):
    """Where a board was drawn, in pixels."""

    board: Board
    rect: pygame.Rect
    scale: int

    def cell_at(self, position: tuple[int, int]) -> int | None:
        x, row = (position[0] - self.rect.x) // self.scale, (position[1] - self.rect.y) // self.scale
        return (
            self.board.cell(x, self.board.height - 1 - row)
            if 0 <= x < self.board.width and 0 <= row < self.board.height
            else None
        )

    def centre_of(self, cell: int) -> tuple[int, int]:
        x, y = self.board.xy(cell)
        return self.rect.x + x * self.scale + self.scale // 2, self.rect.y + (
            self.board.height - 1 - y
        ) * self.scale + self.scale // 2


class Canvas:
    """Draws one frame. The page is 1100 x 720 units, scaled to fit the window.

    Attributes:
        regions: By name, each clickable rectangle of this frame and what a click does.
    """

    def __init__(self, screen: pygame.Surface) -> None:
        self.screen = screen
        width, height = screen.get_size()
        self.zoom = min(width / WIDTH, height / HEIGHT)
        self._origin = (width - WIDTH * self.zoom) / 2, (height - HEIGHT * self.zoom) / 2
        self.regions: dict[str, tuple[pygame.Rect, Callable[[], None]]] = {}
        screen.fill(PAPER)

    def point(self, x: float, y: float) -> tuple[int, int]:
        return round(self._origin[0] + x * self.zoom), round(self._origin[1] + y * self.zoom)

    def length(self, units: float) -> int:
        return max(1, round(units * self.zoom))

    def rect(self, box: Box) -> pygame.Rect:
        return pygame.Rect(self.point(*box[:2]), (self.length(box[2]), self.length(box[3])))

    def text(
        self,
        text: str,
        x: float,
        y: float,
        size: int = 24,
        colour: Colour = INK,
        anchor: str = "midleft",
        most: float = 1040,
    ) -> None:
        surface = _text(text, max(4, self.length(size)), colour, self.length(most))
        self.screen.blit(surface, surface.get_rect(**{anchor: self.point(x, y)}))

    def panel(self, box: Box, colour: Colour = CELL, outline: float = 0) -> None:
        pygame.draw.rect(self.screen, colour, self.rect(box), self.length(outline) if outline else 0, self.length(8))

    def button(self, label: str, key: str, box: Box, action: Callable[[], None], main: bool = False) -> None:
        hovered = self.rect(box).collidepoint(pygame.mouse.get_pos())
        self.panel(box, BLUE if main else FAINT if hovered else CELL)
        self.text(
            f"{label}  [{key}]", box[0] + box[2] / 2, box[1] + box[3] / 2 + 1, 22, PAPER if main else INK, "center"
        )
        self.regions[label] = self.rect(box), action

    def thumbnail(self, entry: Entry, x: float, y: float, side: float, colour: Colour) -> None:
        surface = _thumbnail(entry, self.length(side), colour)
        self.screen.blit(surface, surface.get_rect(center=self.point(x, y)))

    def picture(self, box: Box, image: Image) -> None:
        """Draw an image as large as fits `box`."""
        surface, space = to_surface(image), self.rect(box)
        self.screen.blit(pygame.transform.smoothscale(surface, surface.get_rect().fit(space).size), space.topleft)

    def grid(self, board: Board, box: Box, draw: Callable[[int], Image]) -> Grid:
        """Draw a board as large as fits `box`. `draw` is given the pixels for each cell."""
        space = self.rect(box)
        scale = max(3, min(space.width // board.width, space.height // board.height))
        image = draw(scale)
        surface = pygame.image.frombuffer(image.data, (image.shape[1], image.shape[0]), "RGB")
        return Grid(board, self.screen.blit(surface, space.topleft), scale)


class Window(ABC):
    """The event loop: handle what happened, then draw a frame."""

    def __init__(self) -> None:
        self.canvas = Canvas(open_window((WIDTH, HEIGHT)))
        pygame.font.init()
        self.running = True

    @abstractmethod
    def draw(self) -> None: ...

    @abstractmethod
    def handle(self, event: pygame.Event) -> None: ...

    def frame(self) -> None:
        for event in pygame.event.get():
            clicked = event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT
            if event.type == pygame.QUIT:
                self.close()
            elif action := clicked and next(
                (act for rect, act in self.canvas.regions.values() if rect.collidepoint(event.pos)), None
            ):
                self.act(action)
            else:
                self.handle(event)
            if clicked or event.type == pygame.KEYDOWN:  # the next event must meet the screen that this one led to
                self._redraw()
        self._redraw()
        pygame.display.flip()

    def act(self, action: Callable[[], None]) -> None:
        action()

    def _redraw(self) -> None:
        self.canvas = Canvas(pygame.display.get_surface() or self.canvas.screen)
        self.draw()

    def close(self) -> None:
        self.running = False

    def run(self) -> None:
        clock = pygame.Clock()
        try:
            while self.running:
                self.frame()
                clock.tick(FPS)
        finally:
            pygame.display.quit()
