"""Pictures of played series."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from architect_builder.evaluation import Episode, SeriesEpisode
from architect_builder.experiments.plotting import figure, gallery, plot_band
from architect_builder.files import write_csv
from architect_builder.game import Board
from architect_builder.render import paint, shape_line, word_colour
from architect_builder.render.pixels import GREY, PAPER, Colour, Image

LIBRARIES_SHOWN = 6


def series_in(episodes: Sequence[Episode]) -> list[SeriesEpisode]:
    return [episode for episode in episodes if isinstance(episode, SeriesEpisode)]


def write_series(costs: Path, libraries: Path, table: Path, episodes: Sequence[SeriesEpisode]) -> None:
    """Two pictures and a table."""
    _draw_costs(costs, episodes)
    _draw_libraries(libraries, episodes)
    write_csv(table, _naming_rows(episodes))


def _draw_costs(path: Path, episodes: Sequence[SeriesEpisode]) -> None:
    """Of those series that got furthest."""
    longest = max(len(episode.costs) for episode in episodes)
    costs = [episode.costs for episode in episodes if len(episode.costs) == longest]
    with figure(path, size=(5.5, 3.2), title=f"Cost by scene, over {len(costs)} series") as (axes,):
        plot_band(axes, np.arange(1, longest + 1), costs, marker=".")
        axes.set(xlabel="scene", ylabel="cost", ylim=(0, None))


def _cropped(board: Board, drawn: int, colour: Colour) -> Image:
    scale, rows = max(3, 90 // board.height), board.xy(drawn.bit_length() - 1)[1] + 1
    image = paint(board, [(drawn, colour)], scale, empty=PAPER)
    return image[(board.height - rows) * scale :, : board.columns(drawn).bit_length() * scale + 1]


def _draw_libraries(path: Path, episodes: Sequence[SeriesEpisode]) -> None:
    """A row for each of the first series: the entries that it ended with, and then any hidden parts."""
    rows = []
    for episode in episodes[:LIBRARIES_SHOWN]:
        moves = episode.end.game.architect
        named = [(f"slot {slot}", entry.drawn, word_colour(slot)) for slot, entry in enumerate(moves.placements)][2:]
        shown = [*named, *(("hidden part", part, GREY) for part in episode.end.series.parts)]
        rows.append([(caption, _cropped(moves.board, drawn, colour)) for caption, drawn, colour in shown])
    columns, blank = min(12, max(1, *map(len, rows))), ("", np.full((1, 1, 3), 255, np.uint8))
    pictures = itertools.chain(*(row + [blank] * (-len(row) % columns) for row in rows))
    gallery(path, list(pictures), "The library at the end of each of the first series", columns)


def _naming_rows(episodes: Sequence[SeriesEpisode]) -> list[dict[str, Any]]:
    """One for each legal naming."""
    return [
        {
            "episode": number,
            "scene": place,
            "slot": r.naming.slot,
            "placements": r.naming.last,
            "blocks": len(entry.blocks),
            "is_hidden_part": entry.drawn in episode.end.series.parts,
            "entry": shape_line(entry.blocks),
        }
        for number, episode in enumerate(episodes, 1)
        for place, scene in enumerate(episode.scenes, 1)
        for r in scene.rounds
        if r.naming and r.named and (entry := r.after.game.architect.placements[r.word])
    ]
