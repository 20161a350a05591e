"""Figures 5, 6, 7, 9 and 10: the entries that PACE introduces, and what becomes of them."""

from collections import Counter

import numpy as np

from architect_builder.abstraction import candidates, primitive_program
from architect_builder.evaluation import Life, read_transcript
from architect_builder.evaluation.film import draw_progress
from architect_builder.evaluation.language import KINDS, kind_of, meaning, whole_shapes
from architect_builder.experiments.analysis import life_rows
from architect_builder.experiments.paper.claims import Claim, exceeds, shown, trained, within
from architect_builder.experiments.pictures import draw_lives, draw_shapes
from architect_builder.experiments.plotting import figure, gallery, plot_band
from architect_builder.experiments.reports import Report
from architect_builder.experiments.statistics import mean
from architect_builder.experiments.sweep import Sweep
from architect_builder.files import write_csv
from architect_builder.game import Block, Entry, Library, load_task
from architect_builder.pace.history import History
from architect_builder.render import draw_entry, shape_line
from architect_builder.runs import Run
from architect_builder.runs.run import FIRST_TRANSCRIPT, TRANSCRIPT

TOWER = Entry([Block(0, 0, True), Block(0, 2, True)])
PHASES_SHOWN = 3


def lives(run: Run) -> list[Life]:
    """Those of the entries that it introduced."""
    return History.of(run).lives(read_transcript(run.path / TRANSCRIPT))[2:]


def two_entries(sweep: Sweep, seeds: int, report: Report) -> list[Claim]:
    """The rare entry is chosen without regard to its fate: the least frequent that half the runs introduce, then the
    largest.
    """
    (runs,) = trained(sweep, seeds, "pace")
    task, fates = runs[0].task, [{life.entry: life for life in lives(run)} for run in runs]
    programs = [primitive_program(task.board, scene.blocks) for scene in task.split("train")]
    occurrences = {entry: count for entry, _, count in candidates(task.board, Library(), programs)}
    introduced = Counter(entry for fate in fates for entry in fate)
    rare = min(
        introduced, key=lambda entry: (2 * introduced[entry] < len(runs), occurrences.get(entry, 0), -len(entry))
    )
    rows, claims = [], []
    with figure(report / "figure5.png", 2, 2, (4.2, 2.4), "After an entry is introduced", pdf=True) as axes:
        for column, (kind, entry) in enumerate((("common", TOWER), ("rare", rare))):
            curves: dict[str, list[list[float]]] = {"q": [], "uses": []}
            for run, fate in zip(runs, fates, strict=True):
                if life := fate.get(entry):
                    history = History.of(run)
                    epochs = (history.step >= life.proposed) & (history.step < life.proposed + PHASES_SHOWN)
                    slot = history.libraries[life.proposed].entries.index(entry)
                    for name, samples in curves.items():
                        samples.append(getattr(history, name)[epochs, slot].tolist())
                    points = enumerate(zip(curves["q"][-1], curves["uses"][-1], strict=True), 1)
                    rows += [
                        {"entry": kind, "seed": run.setup.seed, "epoch": epoch, "q": q, "uses": uses}
                        for epoch, (q, uses) in points
                    ]
            for one, label, samples in zip(axes[column::2], ("Q", "uses in the epoch"), curves.values(), strict=True):
                if length := min(map(len, samples), default=0):
                    plot_band(one, range(1, length + 1), [sample[:length] for sample in samples])
                one.set(xlabel="epoch", ylabel=label, ylim=(0, 1.05 if label == "Q" else None))
            axes[column].set_title(f"{kind}: {occurrences.get(entry, 0)} occurrences, {introduced[entry]} runs")
            inset = axes[column].inset_axes((0.8, 0.35, 0.18, 0.4))
            inset.imshow(draw_entry(entry))
            inset.set_axis_off()
            adopted = [float(fate[entry].fate == "adopted") for fate in fates if entry in fate]
            claim, span = (
                ("The common tower is adopted", (0.5, 1.0))
                if kind == "common"
                else ("A rare, complex entry is dropped", (0.0, 0.5))
            )
            claims.append(
                Claim(
                    f"{claim} (in most runs)",
                    f"share of runs that adopt it: {shown(adopted)}",
                    within(mean(adopted), *span),
                )
            )
    write_csv(report / "figure5.csv", rows)
    return claims


def kinds(sweep: Sweep, seeds: int, report: Report) -> list[Claim]:
    (runs,) = trained(sweep, seeds, "pace")
    whole, shares = whole_shapes(runs[0].task), []
    for history in map(History.of, runs):
        counts = np.zeros((len(history.libraries), len(KINDS)))
        for step, library in enumerate(history.libraries):
            np.add.at(
                counts[step],
                [KINDS.index(kind_of(entry.cells, whole)) for entry in library],
                history.uses[history.step == step][-1, : len(library)],
            )
        shares.append(counts / counts.sum(1, keepdims=True))
    with figure(
        report / "figure6.png", size=(5, 3.2), title="Instructions in the last epoch of each step", pdf=True
    ) as (axes,):
        for i, kind in enumerate(KINDS):
            plot_band(axes, range(len(shares[0])), [share[:, i] for share in shares], kind.replace("_", " "))
        axes.set(xlabel="step", ylabel="share")
        axes.legend()
    rows = [
        {"seed": seed, "step": step, **dict(zip(KINDS, row, strict=True))}
        for seed, s in enumerate(shares)
        for step, row in enumerate(s.tolist())
    ]
    write_csv(report / "figure6.csv", rows)
    tests = [read_transcript(run.path / TRANSCRIPT) for run in runs]
    final = [Counter(kind_of(meaning(r), whole) for episode in test for r in episode.rounds) for test in tests]
    claims = []
    for kind, share in zip(KINDS, (0.4, 0.4, 0.2), strict=True):
        values = [run[kind] / run.total() for run in final]
        claim = f"{kind.replace('_', ' ').capitalize()} end near {share} of instructions (± 0.1)"
        claims.append(Claim(claim, shown(values), within(mean(values), share - 0.1, share + 0.1)))
    return claims


def programs(sweep: Sweep, seeds: int, report: Report) -> list[Claim]:
    (runs,) = trained(sweep, seeds, "pace")
    stages = {
        stage: [read_transcript(run.path / name) for run in runs]
        for stage, name in (("first", FIRST_TRANSCRIPT), ("final", TRANSCRIPT))
    }
    examples = [(stage, episode) for stage, by_run in stages.items() for episode in by_run[0][:5]]
    pictures = [
        (f"{e.start.scene.name}, {stage}: {len(e.rounds)}", draw_progress(e, len(e.rounds), 16))
        for stage, e in examples
    ]
    gallery(report / "figure7.png", pictures, "First and final programs of seed 0; a colour is a word", 5)
    rows = [
        {"stage": stage, "scene": e.start.scene.name, "slot": r.intent, "word": r.word, "pointer": r.pointer}
        for stage, e in examples
        for r in e.rounds
    ]
    write_csv(report / "figure7.csv", rows)
    shorter = [
        float(np.mean([len(b.rounds) < len(a.rounds) for a, b in zip(*run, strict=True)]))
        for run in zip(*stages.values(), strict=True)
    ]
    return [Claim("Final programs are shorter (for most test scenes)", shown(shorter), within(mean(shorter), 0.5, 1))]


def introduced(sweep: Sweep, seeds: int, report: Report) -> list[Claim]:
    (runs,) = trained(sweep, seeds, "pace")
    by_run = [lives(run) for run in runs]
    draw_lives(report / "figure9.png", by_run[0])
    write_csv(
        report / "figure9.csv", [{"seed": seed, **row} for seed, run in enumerate(by_run) for row in life_rows(run)]
    )
    adopted, proposed = [sum(life.fate == "adopted" for life in run) for run in by_run], [len(run) for run in by_run]
    return [
        Claim("Only some entries are adopted", f"{shown(adopted, '.1f')} of {proposed[0]}", exceeds(proposed, adopted))
    ]


def shapes(sweep: Sweep, seeds: int, report: Report) -> list[Claim]:
    task = load_task()
    draw_shapes(report / "figure10.png", task)
    rows = [
        {"shape": shape.name, "blocks": len(shape.blocks), "rows": shape_line(shape.blocks)} for shape in task.shapes
    ]
    write_csv(report / "figure10.csv", rows)
    return []
