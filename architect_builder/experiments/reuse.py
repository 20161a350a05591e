"""A library as it is used: how often each entry is, and which entries make up some scenes."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np

from architect_builder.evaluation import Episode
from architect_builder.evaluation.language import meaning
from architect_builder.experiments.plotting import figure, gallery
from architect_builder.files import write_csv
from architect_builder.game import Library
from architect_builder.game.board import lowest_of
from architect_builder.render import draw_entry, paint, shape_line
from architect_builder.render.pixels import FAINT, Colour

SHOWN, SCALE = 4, 16


def _library(episodes: Sequence[Episode]) -> Library:
    return episodes[-1].start.game.architect.library


def _slots(episodes: Sequence[Episode]) -> list[list[int | None]]:
    """For each round of each episode, the slot of the last library that it meant, if any."""
    slots = {entry.cells: slot for slot, entry in enumerate(_library(episodes))}
    return [[slots.get(meaning(r)) for r in episode.rounds] for episode in episodes]


def reuse_rows(episodes: Sequence[Episode]) -> list[dict[str, Any]]:
    """For each entry of the last library: its `uses`, and the number of `scenes` that use it."""
    meant = _slots(episodes)
    uses, scenes = (Counter(slot for slots in meant for slot in once(slots)) for once in (list, set))
    return [
        {
            "slot": slot,
            "blocks": len(entry),
            "uses": uses[slot],
            "scenes": scenes[slot],
            "entry": shape_line(entry.blocks),
        }
        for slot, entry in enumerate(_library(episodes))
    ]


def _colour(slot: int | None) -> Colour:
    """Forty colours, of which near slots have unlike ones. Numbers tell apart what colours cannot."""
    if slot is None:
        return FAINT
    red, green, blue, _ = matplotlib.colormaps[("tab20", "tab20b")[slot // 20 % 2]](slot * 7 % 20, bytes=True)
    return int(red), int(green), int(blue)


def write_reuse(library: Path, coloured: Path, table: Path, episodes: Sequence[Episode]) -> None:
    """Two pictures and a table."""
    _draw_library(library, episodes)
    _draw_coloured(coloured, episodes)
    write_csv(table, reuse_rows(episodes))


def _draw_library(path: Path, episodes: Sequence[Episode]) -> None:
    pictures = [
        (f"{row['slot']}: used {row['uses']}", draw_entry(entry, 8, _colour(row["slot"])))
        for row, entry in zip(reuse_rows(episodes), _library(episodes), strict=True)
    ]
    gallery(path, pictures, f"Each entry, and its uses in {len(episodes)} scenes", 8)


def _draw_coloured(path: Path, episodes: Sequence[Episode]) -> None:
    """Scenes from small to large as they were built, each instruction in the colour and number of its entry."""
    by_size = sorted(zip(episodes, _slots(episodes), strict=True), key=lambda one: one[0].start.scene.goal.bit_count())
    shown = [by_size[index] for index in np.unique((np.arange(SHOWN) + 0.5) * len(by_size) // SHOWN).astype(int)]
    with figure(path, len(shown), size=(3, 3.6)) as all_axes:
        for axes, (episode, slots) in zip(all_axes, shown, strict=True):
            board = episode.start.game.board
            laid = [(r.placed, slot) for r, slot in zip(episode.rounds, slots, strict=True) if r.placed]
            wrong = episode.end.built & ~episode.start.scene.goal
            image = paint(board, [(cells, _colour(slot)) for cells, slot in laid], SCALE, crosses=wrong)
            axes.imshow(image, extent=(0, board.width, 0, board.height))
            for cells, slot in laid:
                x, y = board.xy(lowest_of(cells))
                box = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 0.5}
                axes.text(
                    x + 0.5, y + 0.5, "?" if slot is None else str(slot), ha="center", va="center", size=6, bbox=box
                )
            axes.set_title(f"{episode.start.scene.name[:20]}: {len(episode.rounds)} instructions")
            axes.set_axis_off()
