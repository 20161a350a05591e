"""Figures 3 and 8: how length, accuracy and regret change in training."""

import numpy as np

from architect_builder.experiments.paper.claims import Claim, exceeds, shown, trained, within
from architect_builder.experiments.plotting import figure, plot_band, styles_of
from architect_builder.experiments.reports import Report
from architect_builder.experiments.statistics import mean
from architect_builder.experiments.sweep import Sweep
from architect_builder.files import write_csv
from architect_builder.pace.history import History
from architect_builder.runs import Run

VARIANTS = ("pace", "pace-greedy", "pace-primitives")


def _by_step(run: Run, name: str, steps: int) -> list[float]:
    rows = run.metrics
    return np.interp(range(steps), [row["step"] for row in rows], [row[name] for row in rows]).tolist()


def over_time(sweep: Sweep, seeds: int, report: Report) -> list[Claim]:
    groups = dict(zip(VARIANTS, trained(sweep, seeds, *VARIANTS), strict=True))
    steps = 1 + int(max(run.metrics[-1]["step"] for runs in groups.values() for run in runs))
    names, styles = ("instructions", "instruction_accuracy"), styles_of(groups)
    with figure(report / "figure3.png", 2, title="Test scenes over training", pdf=True) as all_axes:
        for axes, name in zip(all_axes, names, strict=True):
            for label, runs in groups.items():
                plot_band(axes, range(steps), [_by_step(run, name, steps) for run in runs], label, **styles[label])
            axes.set(xlabel="step", ylabel=name.replace("_", " "), ylim=(0, None))
        all_axes[0].legend()
    rows = [
        {"method": label, "seed": run.setup.seed, **row}
        for label, runs in groups.items()
        for run in runs
        for row in run.metrics
    ]
    write_csv(report / "figure3.csv", rows)

    (length, greedy_length, plain_length), (right, greedy_right, _) = (
        [[run.summary[n] for run in runs] for runs in groups.values()] for n in names
    )
    late = [
        curve[-min(steps, 6)] - curve[-1] for curve in (_by_step(run, "instructions", steps) for run in groups["pace"])
    ]
    ratios = [a / b for a, b in zip(length, plain_length, strict=True)]
    return [
        Claim("PACE ends at 4.92 ± 0.20 instructions", shown(length), within(mean(length), 4.72, 5.12)),
        Claim(
            "It about halves the length without abstractions (0.4 to 0.6)",
            shown(ratios),
            within(mean(ratios), 0.4, 0.6),
        ),
        Claim("Its accuracy stays near 1 (0.95 or more)", shown(right, ".3f"), within(mean(right), 0.95, 1)),
        Claim(
            "It converges (under 0.1 instructions gained in the last 5 steps)",
            shown(late),
            within(mean(late), -0.1, 0.1),
        ),
        Claim("Greedy is shorter than PACE", shown(greedy_length), exceeds(length, greedy_length)),
        Claim("Greedy's accuracy fails to recover", shown(greedy_right, ".3f"), exceeds(right, greedy_right)),
    ]


def regret(sweep: Sweep, seeds: int, report: Report) -> list[Claim]:
    """Regret in an epoch is 1 less its mean reward. It is summed over the phase that follows the first new entry."""
    curves = []
    for runs in trained(sweep, seeds, "pace:steps=1,q_init=0", "pace:steps=1,q_init=1"):
        curves.append([(1 - h.right.sum(1) / h.uses.sum(1))[h.step == 1].cumsum() for h in map(History.of, runs)])
    with figure(report / "figure8.png", title="Regret after the first new entry", pdf=True) as (axes,):
        for q_init, samples in enumerate(curves):
            plot_band(axes, range(1, len(samples[0]) + 1), samples, f"q_init = {q_init}")
        axes.set(xlabel="epoch", ylabel="cumulative regret")
        axes.legend()
    rows = [
        {"q_init": q_init, "seed": seed, "epoch": epoch, "regret": value}
        for q_init, samples in enumerate(curves)
        for seed, curve in enumerate(samples)
        for epoch, value in enumerate(curve.tolist(), 1)
    ]
    write_csv(report / "figure8.csv", rows)
    pessimistic, optimistic = ([curve[-1] for curve in samples] for samples in curves)
    return [
        Claim(
            "q_init 0 has less regret than q_init 1",
            f"{shown(pessimistic)} against {shown(optimistic)}",
            exceeds(optimistic, pessimistic),
        )
    ]
