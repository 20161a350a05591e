"""Views as pixels, and shapes and words as text. NumPy alone; only `render.window` needs pygame."""

from architect_builder.render.pixels import draw_dialogue, draw_entry, draw_scene, draw_view, paint, word_colour
from architect_builder.render.text import shape_line, shape_text, word_name

__all__ = [
    "draw_dialogue", "draw_entry", "draw_scene", "draw_view", "paint", "shape_line", "shape_text", "word_colour",
    "word_name",
]  # fmt: skip
