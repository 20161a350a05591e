"""A challenge's one figure: each method's result, and the interactions that it took."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.ticker import EngFormatter, NullFormatter

from architect_builder.experiments.plotting import figure, styles_of

_AXES = {"cost": "cost a scene", "scene_accuracy": "scenes built exactly", "score": "score (F1)"}


def draw(path: Path, rows: Sequence[Any], measure: str, title: str, quick: bool) -> None:
    """An unranked row is hollow. A tick marks the result on training scenes."""
    styles = styles_of(row.method for row in rows)
    trained = any((one := row.estimates.get("interactions")) and one.value for row in rows)
    size = 7.5 / (1 + trained), 1 + 0.3 * len(rows)
    with figure(path, 1 + trained, size=size, title=title + ", with quick settings" * quick, pdf=True) as panels:
        for axes, name in zip(panels, (measure, "interactions"), strict=False):
            for place, row in enumerate(rows):
                if one := row.estimates.get(name):
                    colour = styles[row.method]["color"]
                    axes.barh(place, one.value, 0.65, color=colour if row.ranked else "none", edgecolor=colour)
                    if one.low is not None and one.low != one.high:
                        axes.plot([one.low, one.high], [place] * 2, "k-", linewidth=1)
                if train := row.estimates.get(f"train_{name}"):
                    axes.plot(train.value, place, "k|", markersize=9)
            axes.set(ylim=(len(rows) - 0.4, -0.6), yticks=[])
        notes = (
            f"{row.label:.50}" + (f", {row.group}" * bool(row.group) if row.ranked else ", unranked") for row in rows
        )
        panels[0].set_yticks(range(len(rows)), list(notes))
        ticked = any(row.estimates.get(f"train_{measure}") for row in rows)
        panels[0].set(xlabel=_AXES[measure] + " (tick: training)" * ticked, xlim=(0, None))
        if trained:
            panels[1].set(xlabel="interactions", xscale="log", xlim=(1, None))
            panels[1].xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=NullFormatter())
