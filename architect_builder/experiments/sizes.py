"""Instructions against library size, for a benchmark that has methods at several capacities."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from architect_builder.experiments.plotting import figure, styles_of
from architect_builder.experiments.statistics import Estimate
from architect_builder.experiments.sweep import parse_variant

EXACT = 0.98  # the scene accuracy from which lengths are comparable


def draw_sizes(path: Path, results: Iterable[tuple[str, dict[str, Any], dict[str, Estimate | None]]]) -> None:
    """From each variant's label, track and estimates. Nothing is drawn unless one method has two capacities."""
    tasks: dict[str, dict[str, list[tuple[int, Estimate, bool]]]] = {}
    for variant, track, estimates in results:
        name, options = parse_variant(variant)
        label = ", ".join([name, *(f"{k}={v}" for k, v in options.items() if k not in ("task", "capacity"))])
        if (length := estimates["instructions"]) and (accuracy := estimates["scene_accuracy"]):
            point = track["options"]["capacity"], length, accuracy.value >= EXACT - 1e-9
            tasks.setdefault(track["task"], {}).setdefault(label, []).append(point)
    if not any(len(points) > 1 for curves in tasks.values() for points in curves.values()):
        return
    labels = sorted({label for curves in tasks.values() for label in curves})
    styles = styles_of(labels)
    title = f"A hollow point built under {EXACT:.0%} of the scenes"
    with figure(path, len(tasks), size=(4.2, 4), title=title, pdf=True) as all_axes:
        for axes, (task, curves) in zip(all_axes, tasks.items(), strict=True):
            for label in labels:
                points = sorted(curves.get(label, ()), key=lambda point: point[0])
                (line,) = axes.plot([p[0] for p in points], [p[1].value for p in points], label=label, **styles[label])
                for size, length, exact in points:
                    axes.vlines(size, length.low or length.value, length.high or length.value, line.get_color())
                    axes.plot(size, length.value, "o", color=line.get_color(), fillstyle="full" if exact else "none")
            sizes = sorted({point[0] for points in curves.values() for point in points})
            axes.set(title=task, xlabel="words", ylabel="instructions a scene", xscale="log", ylim=(0, None))
            axes.set_xticks(sizes, list(map(str, sizes)))
            axes.minorticks_off()
        all_axes[0].figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
