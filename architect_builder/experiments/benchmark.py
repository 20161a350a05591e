"""The benchmark: every method on one footing, ranked only within a track."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from architect_builder.abstraction.frontier import CAVEAT
from architect_builder.evaluation import evaluate_run
from architect_builder.evaluation.result import LISTS
from architect_builder.experiments.reports import QUICK, Report
from architect_builder.experiments.statistics import Estimate, iqm, mean
from architect_builder.experiments.sweep import Group, Sweep
from architect_builder.experiments.tables import latex_table, markdown_table, markdown_text
from architect_builder.files import write_bytes, write_csv, write_json
from architect_builder.game import SERIES_ID, TOKENS_ID, Rules
from architect_builder.runs import Run
from architect_builder.runs.run import NESTED

FORMAT = 1
COLUMNS = {
    "cost": ("Cost", ".2f"),
    "cost_by_series": ("Cost, over series", ".2f"),
    "scene_accuracy": ("Scene accuracy", ".3f"),
    "score": ("F1", ".3f"),
    "instructions": ("Instructions", ".2f"),
    "namings": ("Namings", ".1f"),
    "instruction_accuracy": ("Instruction accuracy", ".3f"),
    "frontier_distance": ("From frontier", ".2f"),
    "parts_recovered": ("Parts recovered", ".2f"),
    "interactions": ("Interactions", ",.0f"),
    "interactions_to_converge": ("To converge", ",.0f"),
    "samples_trained": ("Samples trained", ",.0f"),
    "cpu_seconds": ("Core-seconds", ".1f"),
}
SCENES = {"test": "test", "train": "training", "novel": "novel", "mixed": "partly training"}
LIKE_ACCURACY = 0.05  # accuracies that round to the same multiple of this are alike


class Result(NamedTuple):
    """One variant on one task: the statistic of each column over its finished seeds."""

    group: Group
    track: dict[str, Any]
    summaries: list[dict[str, Any]]
    estimates: dict[str, Estimate | None]

    def rank(self) -> tuple[float, float]:
        if self.track["rules"] == SERIES_ID:
            return 0, getattr(self.estimates["cost"], "value", 0.0)
        accuracy, instructions = (
            getattr(self.estimates[name], "value", 0.0) for name in ("scene_accuracy", "instructions")
        )
        return -round(accuracy / LIKE_ACCURACY), instructions

    def cells(self, names: Sequence[str]) -> list[str]:
        def cell(estimate: Estimate | None, spec: str) -> str:
            partial = estimate and estimate.seeds < len(self.summaries)
            return (
                "n/a" if estimate is None else f"{estimate:{spec}}" + (f" ({estimate.seeds} seeds)" if partial else "")
            )

        resumed = sum("resumed_at" in summary for summary in self.summaries)
        return [
            self.group.label,
            f"{len(self.summaries)}" + f" ({resumed} resumed)" * bool(resumed),
            *(cell(self.estimates[name], COLUMNS[name][1]) for name in names),
        ]


def table(results: Sequence[Result]) -> tuple[list[str], list[list[str]]]:
    """The header and rows of one track, without the columns that no method has."""
    names = [name for name in COLUMNS if any(result.estimates[name] for result in results)]
    return ["Method", "Seeds", *(COLUMNS[name][0] for name in names)], [result.cells(names) for result in results]


def _summary(run: Run, split: str) -> dict[str, Any]:
    return run.summary if split == "test" else run.summarise(evaluate_run(run, split=split).to_json())


def _estimate(name: str, summaries: Sequence[dict[str, Any]], means: bool) -> Estimate | None:
    if name != "cost_by_series":
        return (mean if means else iqm)(summary.get(name) for summary in summaries)
    # Each series' mean over the seeds, so that a method with no chance in it has an interval too.
    estimate = mean(map(fmean, zip(*(summary.get(name, ()) for summary in summaries), strict=True)))
    return estimate and estimate._replace(seeds=len(summaries))


def track_title(track: dict[str, Any]) -> str:
    options = track["options"]
    rules = [f"{options['capacity']} words", f"{options['vocabulary']} vocabulary"]
    rules += ["builder answers in cells"] * (options["builder_actions"] == "cells") + ["no pointer"] * (
        not options["pointer"]
    )
    rules += [f"noise {track['training_noise']:g} in training"] * bool(track["training_noise"])
    if track["rules"] == SERIES_ID:
        rules[1] = f"{options['test_series']} series of {options['series_length']}"
        rules += [f"novelty {options['novelty']:g}"] if options["novelty"] is not None else []
    if track["rules"] == TOKENS_ID:
        rules[:3] = [f"{options['capacity']} entries", f"{options['message_length']} tokens of {options['vocab_size']}"]
    rules += ["permuted"] * options.get("permuted", False)
    usual = asdict(Rules())
    rules += [
        f"{name} {options[name]}"
        for name in ("reward", "instruction_cost", "max_rounds")
        if options[name] != usual[name]
    ]
    task = f"{track['task']} ({track['task_hash'][:6]}), {SCENES[track['split']]} scenes"
    return f"{task}; given {track['supervision']}; partner: {track['partner']}; {', '.join(rules)}"


def ranked(groups: Sequence[Group], means: bool = False, split: str = "test") -> dict[str, list[Result]]:
    """The finished runs by track; within one by accuracy and then, at like accuracy, by length. Series go by cost."""
    tracks: list[dict[str, Any]] = []
    results: list[Result] = []
    for group in groups:
        if summaries := [_summary(run, split) for run in group.runs]:
            estimates = {name: _estimate(name, summaries, means) for name in COLUMNS}
            results.append(Result(group, summaries[0]["track"], summaries, estimates))
            tracks += [results[-1].track] * (results[-1].track not in tracks)
    tables: dict[str, list[Result]] = {}
    for track in tracks:
        title = track_title(track) + f"; track {len(tables) + 1}" * (track_title(track) in tables)
        tables[title] = sorted((result for result in results if result.track == track), key=Result.rank)
    return tables


def write_report(
    sweep: Sweep, name: str, groups: Sequence[Group], means: bool = False, split: str = "test"
) -> tuple[Path, dict[str, list[Result]]]:
    """Write `name`.md, .tex, .csv (a row for each run), .json, .png and .pdf under the sweep's directory.

    The name gets a number if it is another benchmark's. Returns that path, without an ending, and the tables.
    """
    tracks, statistic = ranked(groups, means, split), "means" if means else "interquartile means"
    runs = [[group.label, [str(job.directory.relative_to(sweep.out)) for job in group.jobs]] for group in groups]
    report = Report.claim(sweep.out, [runs, means, split], name)
    method = f"{QUICK}\n\n" * sweep.quick + f"{statistic.capitalize()} over seeds, with 95% bootstrap intervals."
    text = f"{method} Compare methods only within a table. {CAVEAT}\n"
    for title, results in tracks.items():
        text += f"\n**{markdown_text(title)}**\n\n{markdown_table(*table(results))}"
    if sweep.failures:
        text += "\n" + markdown_table(
            ["Failed run", "Error"], [(path.relative_to(sweep.out), error) for path, error in sweep.failures.items()]
        )
    every = [(title, result) for title, results in tracks.items() for result in results]
    rows = [
        {
            "variant": result.group.label,
            "track": title,
            **{key: value for key, value in summary.items() if key not in ("track", "format", *NESTED, *LISTS)},
        }
        for title, result in every
        for summary in result.summaries
    ]
    entries = [
        {
            "variant": r.group.label,
            "track": r.track,
            **{k: e and e._asdict() for k, e in r.estimates.items()},
            "runs": r.summaries,
        }
        for _, r in every
    ]
    write_bytes(report / f"{name}.md", text.encode())
    latex = (latex_table(*table(results), f"{title}. {method}") for title, results in tracks.items())
    write_bytes(report / f"{name}.tex", "\n".join(latex).encode())
    write_csv(report / f"{name}.csv", rows)
    failures = {str(path.relative_to(sweep.out)): error for path, error in sweep.failures.items()}
    about = {"format": FORMAT, "statistic": statistic, **({"quick": True} if sweep.quick else {})}
    write_json(report / f"{name}.json", {**about, "results": entries, "failures": failures})
    _draw_curves(report / f"{name}.png", tracks, QUICK * sweep.quick)
    from architect_builder.experiments.sizes import draw_sizes

    draw_sizes(report / f"{name}-by-size.png", [(r.group.label, r.track, r.estimates) for _, r in every])
    return report / name, tracks


def _draw_curves(path: Path, tracks: dict[str, list[Result]], heading: str) -> None:
    from architect_builder.experiments.plotting import figure, on_one_axis, plot_band, styles_of

    logs = {
        # A curve is always of the scenes that its run was scored on as it trained.
        track_title({**results[0].track, "split": results[0].group.runs[0].summary["track"]["split"]})
        + title.removeprefix(track_title(results[0].track)): {
            r.group.label: [run.metrics for run in r.group.runs] for r in results
        }
        for title, results in tracks.items()
    }
    logs = {
        title: drawn
        for title, by_label in logs.items()
        if (drawn := {k: runs for k, runs in by_label.items() if all(runs)})
    }
    styles = styles_of(label for by_label in logs.values() for label in by_label)
    with figure(path, 2, max(1, len(logs)), (5.5, 3), heading, pdf=True) as axes:
        for (title, by_label), accuracy, length in zip(logs.items(), axes[::2], axes[1::2], strict=False):
            for one, metric in ((accuracy, "scene_accuracy"), (length, "instructions")):
                for label, runs in by_label.items():
                    curves = [([row["interactions"] for row in rows], [row[metric] for row in rows]) for rows in runs]
                    plot_band(one, *on_one_axis(curves), label, **styles[label])
                one.set(xlabel="interactions", ylabel=metric.replace("_", " "), ylim=(0, None))
            accuracy.set_title(title.replace("; partner", "\npartner"), loc="left", fontsize=7)
            length.legend(fontsize=7)
