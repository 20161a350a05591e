"""Showing a name in any script, so that two names never look the same."""

import importlib.util
import zlib
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path


@cache
def usual_font() -> Path:
    """DejaVu Sans, which comes with matplotlib. It is found without the cost of importing that."""
    package = Path(getattr(importlib.util.find_spec("matplotlib"), "origin", "")).parent
    return package / "mpl-data/fonts/ttf/DejaVuSans.ttf"


@cache
def _installed_fonts() -> list[Path]:
    """Plain sans-serif fonts first. A last-resort font draws one sign for a whole script, so it is left out."""
    from matplotlib.font_manager import findSystemFonts

    fonts = [Path(name) for name in sorted(findSystemFonts()) if "lastresort" not in name.lower()]
    return sorted(fonts, key=lambda font: ("Sans" not in font.name, "Regular" not in font.name))


def _lacks(font: Path, text: str) -> set[str]:
    from matplotlib.font_manager import get_font

    try:
        face = get_font(str(font))
    except OSError, RuntimeError:
        return set(text)
    return {letter for letter in text if letter != "\n" and not (face.scalable and face.get_char_index(ord(letter)))}


@lru_cache(maxsize=4096)
def legible(text: str) -> tuple[str, Path]:
    """`text` and a font that has all of it or, if none is installed, with the missing letters as `[95E8]`."""
    if text.isascii() or not (missing := _lacks(usual_font(), text)):
        return text, usual_font()
    if font := next((font for font in _installed_fonts() if not _lacks(font, f"{text}…")), None):
        return text, font
    return "".join(f"[{ord(letter):04X}]" if letter in missing else letter for letter in text), usual_font()


def fitted(text: str, most: float, width: Callable[[str, Path], float]) -> tuple[str, Path]:
    """`legible`, and cut to at `most` that `width`. A text that is cut ends in a code that stands for all of it."""
    whole, font = legible(text)
    shown, kept = whole, len(whole)
    while kept and width(shown, font) > most:
        kept -= 1
        shown = f"{whole[:kept]}…{zlib.crc32(text.encode(errors='replace')) % 4096:03x}"
    return shown, font
