"""What every plot shares."""

import colorsys
import io
import math
import re
import textwrap
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.rcsetup import cycler
from matplotlib.text import Text

from architect_builder.experiments.statistics import band
from architect_builder.files import write_bytes
from architect_builder.render.fonts import legible
from architect_builder.render.pixels import HUES, Image

COLOURS = ["#{:02x}{:02x}{:02x}".format(*hue) for hue in HUES[:6]]
DASHES = "-", "--", ":", "-."
METHOD_COLOURS = {  # from the palettes of Okabe and Ito, and of Tol, for colour-blind readers
    **{"pace": "#e69f00", "pace-plus": "#0072b2", "pace-greedy": "#009e73", "pace-primitives": "#999933"},
    **{"maskable-ppo": "#d55e00", "ppo": "#cc79a7", "a2c": "#882255", "dqn": "#aa4499", "ippo": "#44aa99"},
    **{"reinforce": "#cc6677", "alphazero": "#332288", "value-iteration": "#ddcc77", "policy-iteration": "#88ccee"},
    **{"namer": "#117733", "names-shapes": "#56b4e9", "told-parts": "#997700", "foresight": "#6699cc"},
    **{"dictionary": "#777777", "never-names": "#444444"},
}
MOST_PICTURES, CAPTION_WIDTH = 200, 14
STYLE: Any = {
    "text.parse_math": False,  # names stay text, dollar signs and all
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "axes.prop_cycle": cycler(linestyle=DASHES) * cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
}


@contextmanager
def figure(
    path: Path,
    columns: int = 1,
    rows: int = 1,
    size: tuple[float, float] = (4.2, 3.2),
    title: str = "",
    pdf: bool = False,
) -> Iterator[list[Axes]]:
    """A grid of axes, each `size` inches, saved to `path` afterwards and, with `pdf`, beside it as a PDF."""
    with matplotlib.rc_context(STYLE):
        sheet = Figure(figsize=(size[0] * columns, size[1] * rows + 0.3 * bool(title)), dpi=120, layout="constrained")
        yield list(sheet.subplots(rows, columns, squeeze=False).flat)
        if title:
            sheet.suptitle(title, fontsize=11)
        for text in sheet.findobj(Text):
            if not text.get_text().isascii():
                shown, font = legible(text.get_text())
                text.set(text=shown, fontproperties=FontProperties(fname=font, size=text.get_fontsize()))
        for target in {path, path.with_suffix(".pdf") if pdf else path}:
            sheet.savefig(data := io.BytesIO(), format=target.suffix[1:] or "png")
            write_bytes(target, data.getvalue())


def colour_of(method: str) -> str:
    """A method has the same in every figure. Another package's has a dark one, which follows from its name."""
    hue = zlib.crc32(method.encode(errors="replace")) / 2**32
    return METHOD_COLOURS.get(method) or to_hex(colorsys.hsv_to_rgb(hue, 0.85, 0.45))


def styles_of(variants: Iterable[str]) -> dict[str, dict[str, Any]]:
    """For each, its method's colour. Variants of one method differ in their dashes, and then in their marks."""
    styles, seen = {}, Counter[str]()
    for variant in dict.fromkeys(variants):
        method = re.split("[:, ]", variant)[0]
        mark, dash = divmod(seen[method], len(DASHES))
        marks = {"marker": "os^vD"[(mark - 1) % 5], "markevery": 0.1, "markersize": 4} if mark else {}
        styles[variant] = {"color": colour_of(method), "linestyle": DASHES[dash], **marks}
        seen[method] += 1
    return styles


def plot_band(axes: Axes, x: Any, samples: Any, label: str = "", **style: Any) -> tuple[Any, Any, Any]:
    """The mean over seeds, which are the rows of `samples`, with its 95% interval."""
    value, low, high = band(samples)
    (line,) = axes.plot(x, value, label=label, **style)
    axes.fill_between(x, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    return value, low, high


def on_one_axis(curves: Sequence[tuple[Sequence[float], Sequence[float]]], points: int = 40) -> tuple[Any, Any]:
    """Curves measured at different x, interpolated to common ones."""
    x = np.linspace(max(xs[0] for xs, _ in curves), max(xs[-1] for xs, _ in curves), points)
    return x, [np.interp(x, xs, ys) for xs, ys in curves]


def _wrapped(caption: str, width: int) -> str:
    shown, _ = legible(caption)
    if shown != caption:  # code points are 6 characters each
        width -= width % 6
    elif any(unicodedata.east_asian_width(letter) in "WF" for letter in shown):
        width //= 2
    return "\n".join(textwrap.fill(line, width) for line in shown.splitlines())


def gallery(path: Path, pictures: Sequence[tuple[str, Image]], title: str, columns: int = 10) -> None:
    """Captioned pictures in a grid, all at one scale.

    They are drawn as one image, which is far quicker than an axes each.
    """
    if len(pictures) > MOST_PICTURES:
        title, pictures = f"{title} (the first {MOST_PICTURES} of {len(pictures)})", pictures[:MOST_PICTURES]
    pictures = [(_wrapped(caption, max(CAPTION_WIDTH, image.shape[1] // 6)), image) for caption, image in pictures]
    columns = max(1, min(columns, len(pictures)))
    rows = max(1, math.ceil(len(pictures) / columns))
    lines = 1 + max((caption.count("\n") for caption, _ in pictures), default=0)
    high = max((image.shape[0] for _, image in pictures), default=0) + 14 * lines + 16
    wide = max([84, *(image.shape[1] + 16 for _, image in pictures)])
    sheet = np.full((rows * high, columns * wide, 3), 255, np.uint8)
    with figure(path, size=(max(5, columns * wide / 100), rows * high / 100 + 0.1), title=title) as (axes,):
        for number, (caption, image) in enumerate(pictures):
            floor, middle = (number // columns + 1) * high - 14 * lines - 8, number % columns * wide + wide // 2
            left = middle - image.shape[1] // 2
            sheet[floor - len(image) : floor, left : left + image.shape[1]] = image
            axes.text(middle, floor + 4, caption, ha="center", va="top", fontsize=8)
        axes.imshow(sheet)
        axes.set_axis_off()
