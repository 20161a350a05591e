"""Beyond the paper: why PACE stops growing, and what its languages are like."""

from statistics import fmean

from architect_builder.evaluation import read_transcript
from architect_builder.experiments.analysis import measure_run, write_cross_play
from architect_builder.experiments.paper.claims import Claim, exceeds, shown, trained, within
from architect_builder.experiments.paper.entries import lives
from architect_builder.experiments.plotting import figure, plot_band, styles_of
from architect_builder.experiments.reports import QUICK, Report
from architect_builder.experiments.statistics import mean
from architect_builder.experiments.sweep import Sweep
from architect_builder.experiments.tables import markdown_table
from architect_builder.files import write_bytes, write_csv
from architect_builder.game import ARCHITECT
from architect_builder.runs.run import TRANSCRIPT

CROSS_PLAY_SEEDS = 4


def collisions(sweep: Sweep, seeds: int, report: Report) -> list[Claim]:
    """An entry collides if, at the end, an earlier entry has its word.

    The intervention gives each new entry a free word.
    """
    variants = ("pace", "pace:fresh_words=true")
    plain, fresh = groups = trained(sweep, seeds, *variants)
    rows = []
    for run in plain:
        words = run.agent(ARCHITECT).words  # type: ignore[attr-defined]
        for slot, life in enumerate(lives(run), 2):
            rows.append(
                {
                    "seed": run.setup.seed,
                    "slot": slot,
                    "word": words[slot],
                    "collides": words[slot] in words[:slot],
                    "adopted": life.fate == "adopted",
                }
            )
    write_csv(report / "collisions.csv", rows)
    styles = styles_of(variants)
    with figure(
        report / "collisions.png", 2, title="With and without a free word for each new entry", pdf=True
    ) as all_axes:
        for axes, name in zip(all_axes, ("words_used", "instructions"), strict=True):
            for label, runs in zip(variants, groups, strict=True):
                logs = [run.metrics for run in runs]
                steps = [row["step"] for row in min(logs, key=len)]
                curves = [[row[name] for row in log[: len(steps)]] for log in logs]
                plot_band(axes, steps, curves, label, **styles[label])
            axes.set(xlabel="step", ylabel=name.replace("_", " "), ylim=(0, None))
        all_axes[0].legend()

    def adoption(collides: bool) -> list[float | None]:
        chosen = (
            [row["adopted"] for row in rows if row["seed"] == seed and row["collides"] == collides]
            for seed in range(seeds)
        )
        return [fmean(adopted) if adopted else None for adopted in chosen]

    used = [run.metrics[-1]["words_used"] for run in plain]
    before, after = ([run.summary["instructions"] for run in runs] for runs in groups)
    accuracy = shown([run.summary["scene_accuracy"] for run in fresh])
    return [
        Claim("The speaker uses under half of its 30 words", shown(used, ".1f"), within(mean(used), 0, 15)),
        Claim(
            "Entries that collide are adopted less",
            f"{shown(adoption(True))} against {shown(adoption(False))}",
            exceeds(adoption(False), adoption(True)),
        ),
        Claim(
            "Free words alone shorten the language",
            f"{shown(after)} instructions, at scene accuracy {accuracy}",
            exceeds(before, after),
        ),
    ]


def measures(sweep: Sweep, seeds: int, report: Report) -> list[Claim]:
    """Writes languages.md and cross-play.png. The paper makes no claim about these."""
    variants = ("pace", "pace-greedy", "pace-plus")
    groups = trained(sweep, seeds, *variants)
    measured = [[measure_run(run, read_transcript(run.path / TRANSCRIPT)) for run in runs] for runs in groups]
    table = [
        [name, *(shown([row[name] for row in rows], ".0f" if "interactions" in name else ".2f") for rows in measured)]
        for name in measured[0][0]
    ]
    table.append(
        [
            "newcomers that learnt it",
            *(f"{sum(row['newcomer_interactions'] is not None for row in rows)} of {seeds}" for rows in measured),
        ]
    )
    write_bytes(
        report / "languages.md", (f"{QUICK}\n\n" * sweep.quick + markdown_table(["Measure", *variants], table)).encode()
    )
    write_csv(
        report / "languages.csv",
        [
            {"method": v, "seed": i, **row}
            for v, rows in zip(variants, measured, strict=True)
            for i, row in enumerate(rows)
        ],
    )
    runs = [*groups[0][:CROSS_PLAY_SEEDS], *groups[2][:CROSS_PLAY_SEEDS]]
    write_cross_play(report / "cross-play", runs, [f"{run.method_name} {run.setup.seed}" for run in runs])
    return []
