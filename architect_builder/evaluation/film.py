"""Episodes as pictures and GIFs. Each instruction's cells take the colour of its word or, in tokens, its entry."""

import io
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from PIL import Image as PIL
from PIL import ImageDraw, ImageFont

from architect_builder.errors import InputError
from architect_builder.evaluation.episode import Episode, ManyScenes, SeriesEpisode
from architect_builder.files import PathLike, write_bytes
from architect_builder.progress import tracked
from architect_builder.render import draw_scene, paint, word_colour
from architect_builder.render.fonts import fitted
from architect_builder.render.pixels import GREY, INK, PAPER, Image, draw_slots, side_by_side, stacked

MOST_FRAMES = 2000
CAPTION = 34


def draw_progress(
    episode: Episode, rounds: int, scale: int, *, pointer: int | None = None, mistakes: bool = True
) -> Image:
    """The grid after so many rounds. With `mistakes`, which tell of the goal, wrong cells are crossed."""
    episode, rounds = episode.moment(rounds)
    played = episode.rounds[:rounds]
    built = played[-1].after.built if played else episode.start.built
    pieces = [(episode.start.built & built, INK), *((r.placed & built, word_colour(r.hue)) for r in played)]
    return paint(
        episode.start.game.board,
        pieces,
        scale,
        crosses=built & ~episode.start.scene.goal if mistakes else 0,
        pointer=pointer,
    )


@cache
def _font(file: Path) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, 15)


def draw_library_at(episode: Episode, rounds: int, width: int) -> Image:
    return draw_slots((episode.rounds[rounds - 1].after if rounds else episode.start).game.architect, width)


def _frame(episode: Episode, rounds: int, title: str, scale: int) -> PIL.Image:
    rounds = min(rounds, len(episode.rounds))
    last = episode.rounds[rounds - 1] if rounds else None
    over, (scene, _) = rounds == len(episode.rounds), episode.moment(rounds)
    built = draw_progress(
        episode, rounds, scale, pointer=last.pointer if last and last.has_pointer and not over else None
    )
    image = side_by_side(draw_scene(scene.start.game.board, scene.start.scene, scale), built, scale // 2)
    outcome = f"{rounds} instructions, score {episode.end.score:.2f}"
    if isinstance(episode, SeriesEpisode):
        image = stacked(image, draw_library_at(episode, rounds, image.shape[1]))
    if isinstance(episode, ManyScenes):
        title, outcome = f"{title}, scene {episode.scene_number(scene)}", f"cost {episode.end.cost:.2f} a scene"
    grids = PIL.fromarray(image)
    frame = PIL.new("RGB", (grids.width + scale, grids.height + 2 * CAPTION + scale), PAPER)
    frame.paste(grids, (scale // 2, CAPTION + scale))
    caption = outcome if over else f"{episode.moment(rounds)[1]}: {last.caption()}" if last else ""
    labels = [("goal", 1, CAPTION + scale // 2, GREY), ("built", 3, CAPTION + scale // 2, GREY)]
    for text, quarter, y, colour in [
        *labels,
        (title, 2, CAPTION // 2, INK),
        (caption, 2, frame.height - CAPTION // 2, INK),
    ]:
        shown, file = fitted(text, frame.width, lambda text, file: _font(file).getlength(text))
        ImageDraw.Draw(frame).text((frame.width * quarter // 4, y), shown, colour, _font(file), "mm")
    return frame


def write_gif(
    path: PathLike, reels: Iterable[Sequence[tuple[str, Episode]]], scale: int = 20, most: int = sys.maxsize
) -> None:
    """Each reel is some (title, episode) pairs, played side by side for at `most` so many frames. Reels follow one
    another.
    """
    reels = list(reels)
    lengths = [min(most, 1 + max(len(episode.rounds) for _, episode in reel)) for reel in reels]
    if not 0 < sum(lengths) <= MOST_FRAMES:
        raise InputError(
            f"a GIF holds 1 to {MOST_FRAMES:,} frames, and this would have {sum(lengths):,}; choose one with --episode"
        )
    frames, durations = [], []
    for reel, length in tracked(zip(reels, lengths, strict=True), "drawing frames", len(reels)):
        frames += [[_frame(episode, rounds, title, scale) for title, episode in reel] for rounds in range(length)]
        durations += [600] * (length - 1) + [2200]
    size = (
        max(sum(part.width for part in parts) for parts in frames),
        max(part.height for parts in frames for part in parts),
    )
    sheets = [PIL.new("RGB", size, PAPER) for _ in frames]
    for sheet, parts in zip(sheets, frames, strict=True):
        for number, part in enumerate(parts):
            sheet.paste(part, (sum(earlier.width for earlier in parts[:number]), 0))
    save_gif(path, sheets, durations)


def save_gif(path: PathLike, frames: Sequence[PIL.Image], milliseconds: Sequence[int]) -> None:
    method = PIL.Quantize.MEDIANCUT  # Pillow's default merges the grid's grey with the page's white
    first, *rest = (frame.quantize(64, method) for frame in tracked(frames, "packing frames", len(frames)))
    data = io.BytesIO()
    first.save(data, "GIF", save_all=True, append_images=rest, duration=list(milliseconds), loop=0)
    write_bytes(path, data.getvalue())
