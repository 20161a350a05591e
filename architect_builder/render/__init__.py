"""Views as text and as pixels. NumPy alone; only `render.window` needs pygame."""

from architect_builder.render.pixels import draw_entry, draw_scene, draw_view, paint, word_colour
from architect_builder.render.text import shape_text, view_text, word_name

__all__ = ["draw_entry", "draw_scene", "draw_view", "paint", "shape_text", "view_text", "word_colour", "word_name"]
