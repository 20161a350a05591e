"""The language of a saved run or a transcript, measured and drawn."""

from __future__ import annotations

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from architect_builder.errors import InputError, require_extra
from architect_builder.evaluation import (
    Episode,
    Life,
    cross_play,
    entry_lives,
    evaluate_run,
    interactions_to_learn,
    measure_language,
    measure_namings,
    read_transcript,
    scrambling_cost,
)
from architect_builder.evaluation.language import MOST_COMPARED, topographic_similarity
from architect_builder.experiments.pictures import (
    COLOURED,
    COSTS,
    LIBRARY,
    NAMINGS,
    REUSE,
    draw_cross_play,
    draw_lexicon,
    draw_lives,
)
from architect_builder.experiments.reports import Report
from architect_builder.experiments.reuse import write_reuse
from architect_builder.experiments.series_pictures import series_in, write_series
from architect_builder.files import write_csv
from architect_builder.game import ARCHITECT, BUILDER, PAPER
from architect_builder.pace import Pace, PacePlus
from architect_builder.pace.history import History
from architect_builder.pace.learner import settled
from architect_builder.render import shape_text
from architect_builder.runs import Run
from architect_builder.runs.run import scored_on

MOST_INTERACTIONS = 3000


def lives_of(run: Run, final: Sequence[Episode]) -> list[Life]:
    """By step for PACE, which records its training. Other methods show only their final language."""
    return History.of(run).lives(final) if isinstance(run.method, Pace) else entry_lives(final)


def life_rows(lives: Sequence[Life]) -> list[dict[str, Any]]:
    return [
        {**vars(life), "entry": shape_text(life.entry.blocks).replace("\n", "/"), "blocks": len(life.entry)}
        for life in lives
    ]


def measure_run(run: Run, episodes: Sequence[Episode], newcomer: bool = True) -> dict[str, Any]:
    """The measures of its scored `episodes`, and those that need the agents.

    The newcomer is a fresh pace-plus builder.
    """
    options, architect = run.env_options(noise=0.0), run.agent(ARCHITECT)
    measures = {
        **measure_language(episodes),
        "scrambling_cost": scrambling_cost(architect, run.agent(BUILDER), **options),
    }
    # No two test scenes share a shape in one position, so all their goals are equally far apart.
    sample = evaluate_run(run, split="train", most_scenes=MOST_COMPARED, with_frontier=False).episodes
    measures["topographic_similarity"] = topographic_similarity(sample)
    if newcomer and all(r.intent is not None for episode in episodes for r in episode.rounds):
        require_extra("pace")
        from architect_builder.pace.builder import PaceBuilder

        settings = settled(PacePlus(lesson=20), run.task)
        fresh = PaceBuilder(run.task.board, run.capacity, settings, run.setup.seed, pointer=run.setup.pointer)
        measures["newcomer_interactions"] = interactions_to_learn(
            architect, fresh, most=MOST_INTERACTIONS, seed=run.setup.seed, **options
        )
    return measures


def analyse(sources: Sequence[Path], out: Path, newcomer: bool = True) -> tuple[Path, list[dict[str, Any]]]:
    """Measure each run or transcript and write its pictures under `out`; with several runs of one game, their cross-
    play too. Returns the table of measures, with its path.
    """
    runs = {number: Run(source) for number, source in enumerate(sources, 1) if source.is_dir()}
    played, rows = [], []
    for number, source in enumerate(sources, 1):
        played.append(
            evaluate_run(runs[number], with_frontier=False).episodes if number in runs else read_transcript(source)
        )
        if not any(episode.rounds for episode in played[-1]):
            raise InputError(f"{source} holds no instruction to analyse")
        if 0 < len(series_in(played[-1])) < len(played[-1]):
            raise InputError(f"{source} holds episodes of two games, which have different measures")
    report = Report.claim(out, time.time_ns(), "measures", "cross-play")  # its sources may have changed since any other
    for number, (source, episodes) in enumerate(zip(sources, played, strict=True), 1):
        run = runs.get(number)
        if series := series_in(episodes):
            rows.append({"number": number, "source": str(source), **measure_namings(series)})
            costs, library, table = (report / f"{number}-{name}" for name in (COSTS, LIBRARY, NAMINGS))
            write_series(costs, library, table, series)
            continue
        rows.append(
            {
                "number": number,
                "source": str(source),
                **(measure_run(run, episodes, newcomer) if run else measure_language(episodes)),
            }
        )
        lives = lives_of(run, episodes) if run else entry_lives(episodes)
        draw_lexicon(report / f"{number}-lexicon.png", episodes)
        draw_lives(report / f"{number}-entries.png", lives)
        write_csv(report / f"{number}-entries.csv", life_rows(lives))
        library, coloured, table = (report / f"{number}-{name}" for name in (LIBRARY, COLOURED, REUSE))
        write_reuse(library, coloured, table, episodes)
    write_csv(report / "measures.csv", rows)
    runs = {number: run for number, run in runs.items() if run.setup.game == PAPER}  # a series has no lasting words
    if len(runs) > 1 and len({(run.task.hash, run.capacity, run.setup.pointer) for run in runs.values()}) == 1:
        write_cross_play(
            report / "cross-play", list(runs.values()), [f"{number} {run.method_name}" for number, run in runs.items()]
        )
    return report / "measures.csv", rows


def write_cross_play(stem: Path, runs: Sequence[Run], names: Sequence[str]) -> list[list[float]]:
    matrix = cross_play(runs)
    draw_cross_play(stem.with_suffix(".png"), matrix, names, scored_on(runs[0].task))
    write_csv(
        stem.with_suffix(".csv"),
        [{"architect": a, **dict(zip(names, row, strict=True))} for a, row in zip(names, matrix, strict=True)],
    )
    return matrix
