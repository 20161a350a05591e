"""Opening a pygame window."""

from __future__ import annotations  # so that signatures can be read without the imports for type checking

import os
import sys
from typing import TYPE_CHECKING

from architect_builder.errors import InputError, require_extra
from architect_builder.render.pixels import Image

if TYPE_CHECKING:
    import pygame


def open_window(size: tuple[int, int]) -> pygame.Surface:
    """A resizable window. With no display, an error that says so."""
    require_extra("play")
    import pygame

    no_display = InputError(
        "there is no display to open a window on; use a desktop, or draw with render_mode='rgb_array' or 'ansi'"
    )
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"))):
        raise no_display  # before SDL's own search prints its complaints
    try:
        pygame.display.init()
    except pygame.error:
        raise no_display from None
    if pygame.display.get_driver() in ("offscreen", "dummy") and not os.environ.get("SDL_VIDEODRIVER"):
        pygame.display.quit()  # SDL found no screen and fell back to drawing where nobody can see
        raise no_display
    if pygame.display.get_driver() == "x11":
        # Otherwise SDL loads OpenGL, whose copy of LLVM crashes the process when a PyTorch optimiser loads Triton's.
        os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
    pygame.display.set_caption("architect-builder")
    screen = pygame.display.set_mode(size, pygame.RESIZABLE)
    pygame.key.stop_text_input()  # while it is on, an input method may take the keys for itself
    return screen


def to_surface(image: Image) -> pygame.Surface:
    import pygame

    return pygame.image.frombytes(image.tobytes(), (image.shape[1], image.shape[0]), "RGB")


class Viewer:
    """Shows frames in a window, for `render_mode="human"`. A copy opens a window of its own when it first draws."""

    def __init__(self, fps: int) -> None:
        self.fps = fps
        self._clock: pygame.Clock | None = None

    def __reduce__(self) -> tuple[type[Viewer], tuple[int]]:
        return Viewer, (self.fps,)

    def show(self, image: Image) -> None:
        require_extra("play")
        import pygame

        screen = (self._clock and pygame.display.get_surface()) or open_window((image.shape[1], image.shape[0]))
        self._clock = self._clock or pygame.Clock()
        pygame.event.pump()
        screen.blit(pygame.transform.scale(to_surface(image), screen.get_size()))
        pygame.display.flip()
        self._clock.tick(self.fps)

    def close(self) -> None:
        if self._clock is not None:
            import pygame

            pygame.display.quit()
            self._clock = None
