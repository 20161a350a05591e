"""Pictures of one run, one task or one frontier."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from architect_builder.abstraction import Frontier
from architect_builder.evaluation import Episode, Evaluation, Life, read_transcript, word_effects
from architect_builder.evaluation.film import write_gif
from architect_builder.experiments.plotting import figure, gallery
from architect_builder.experiments.reuse import write_reuse
from architect_builder.experiments.series_pictures import series_in, write_series
from architect_builder.experiments.token_analysis import MESSAGES, TOKENS_PICTURE, in_tokens, write_tokens
from architect_builder.game import Task
from architect_builder.render import draw_entry, word_colour, word_name
from architect_builder.render.pixels import BLUE, FAINT, GREEN, INK, PAPER, Image
from architect_builder.runs import Run
from architect_builder.runs.run import FIRST_TRANSCRIPT, scored_on

CURVES, LEXICON, FILM = "curves.png", "lexicon.png", "before-after.gif"
LIBRARY, COLOURED, REUSE = "library.png", "coloured.png", "reuse.csv"
COSTS, NAMINGS, SERIES_FILM, MOST_SERIES_FRAMES = "costs.png", "namings.csv", "series.gif", 300


def draw_run(run: Run, evaluation: Evaluation) -> None:
    """The learning curves, the lexicon, the library in use, and a test scene at the first report and at the end.

    For a series run: the curves, costs by scene, some last libraries, and the first test series. For the token game,
    what each token means takes the place of the lexicon and the library.
    """
    rows = run.metrics
    panels = {
        "instructions a scene": ["instructions", "cost"],
        "accuracy": ["scene_accuracy", "instruction_accuracy"],
        "entries": ["library_size", "entries_used"],
    }
    with figure(
        run.path / CURVES, 3, size=(3.8, 3), title=f"{run.method_name} on {run.task.name}, {scored_on(run.task)} scenes"
    ) as all_axes:
        for axes, (title, names) in zip(all_axes, panels.items(), strict=True):
            for name in names:
                values = np.array([row.get(name) for row in rows], float)
                axes.plot([row["interactions"] for row in rows], values, marker=".", label=name.replace("_", " "))
            axes.set(title=title, xlabel="interactions", ylim=(0, None))
            if len(names) > 1:
                axes.legend()
    if series := series_in(evaluation.episodes):
        write_series(run.path / COSTS, run.path / LIBRARY, run.path / NAMINGS, series)
        write_gif(run.path / SERIES_FILM, [[(run.method_name, series[0])]], most=MOST_SERIES_FRAMES)
        return
    if in_tokens(evaluation.episodes):
        write_tokens(run.path / TOKENS_PICTURE, run.path / MESSAGES, evaluation.episodes)
    else:
        draw_lexicon(run.path / LEXICON, evaluation.episodes)
        write_reuse(run.path / LIBRARY, run.path / COLOURED, run.path / REUSE, evaluation.episodes)
    first = read_transcript(run.path / FIRST_TRANSCRIPT) if rows else []
    shown = sorted(range(len(evaluation.episodes)), key=lambda i: len(evaluation.episodes[i].rounds))[
        len(evaluation.episodes) // 2
    ]
    write_gif(
        run.path / FILM,
        [[*(("before", episode) for episode in first[shown : shown + 1]), ("after", evaluation.episodes[shown])]],
    )


def draw_lexicon(path: Path, episodes: Sequence[Episode]) -> None:
    """What each word makes the builder do. A cell is as strong as it is often added, and a dot marks the pointer."""
    effects = word_effects(episodes)
    pictures = [
        (f"{word_name(word)} ({word})\nheard {count}", _heat(cells, word)) for word, (count, cells) in effects.items()
    ]
    gallery(path, pictures, "What each word makes the builder add, from the pointer")


def _heat(cells: dict[tuple[int, int], float], word: int, scale: int = 12) -> Image:
    xs, ys = zip((0, 0), *cells, strict=True)
    strength = np.zeros((max(ys) - min(ys) + 1, max(xs) - min(xs) + 1, 1))
    for (x, y), share in cells.items():
        strength[max(ys) - y, x - min(xs)] = share
    image = (strength * word_colour(word) + (1 - strength) * PAPER).astype(np.uint8).repeat(scale, 0).repeat(scale, 1)
    top, left = max(ys) * scale + scale // 3, -min(xs) * scale + scale // 3
    image[top : top + scale // 3, left : left + scale // 3] = INK
    return image


def draw_lives(path: Path, lives: Sequence[Life]) -> None:
    pictures = [
        (f"{life.proposed}: {life.fate}", draw_entry(life.entry, 12, GREEN if life.fate == "adopted" else FAINT))
        for life in lives
    ]
    gallery(path, pictures, "Each entry, when it was proposed, and its fate")


def draw_shapes(path: Path, task: Task) -> None:
    pictures = [(shape.name, draw_entry(shape.entry, 12, BLUE)) for shape in task.shapes]
    gallery(path, pictures, f"{task.name}: {len(task.shapes)} shapes")


def draw_frontier(path: Path, frontier: Frontier) -> None:
    points = sorted(frontier.points, key=lambda point: point.size)
    sizes, bounds = [point.size for point in points], [point.lower_bound for point in points]
    with figure(
        path, size=(5.5, 3.8), title=f"The frontier of {frontier.task}: {frontier.candidates} blocks of single shapes"
    ) as (axes,):
        axes.plot(sizes, [point.instructions for point in points], marker=".", label="best library found")
        axes.fill_between(sizes, 0, bounds, color="0.9", label="out of reach, unless entries span or re-tile shapes")
        if open_points := [point for point in points if not point.proven]:
            axes.scatter(
                [p.size for p in open_points],
                [p.instructions for p in open_points],
                marker="x",
                color="k",
                label="not proven",
            )
        axes.set(xlabel="library size", ylabel="instructions a scene", ylim=(0, None))
        axes.legend()


def draw_cross_play(path: Path, matrix: Sequence[Sequence[float]], names: Sequence[str], scenes: str) -> None:
    side = 2.5 + 0.35 * len(names)
    with figure(path, size=(side + 0.8, side), title=f"Cross-play: accuracy on {scenes} scenes") as (axes,):
        image = axes.imshow(np.array(matrix), vmin=0, vmax=1, cmap="cividis")
        axes.set_xticks(range(len(names)), names, rotation=90)
        axes.set_yticks(range(len(names)), names)
        axes.set(xlabel="builder", ylabel="architect")
        axes.figure.colorbar(image)
