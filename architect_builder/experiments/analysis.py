"""The language of a saved run or a transcript, measured and drawn."""

import itertools
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from architect_builder.errors import InputError, require_extra
from architect_builder.evaluation import (
    DialogueEpisode,
    Episode,
    Life,
    cross_play,
    entry_lives,
    evaluate_run,
    interactions_to_learn,
    measure_dialogue,
    measure_language,
    measure_namings,
    measure_tokens,
    population_play,
    scrambling_cost,
)
from architect_builder.evaluation.language import MOST_COMPARED, topographic_similarity
from architect_builder.evaluation.probes import ONE_PASS, game_of
from architect_builder.evaluation.transcript import episodes_in
from architect_builder.experiments.dialogue_report import PAGES, PLOT, TABLE, write_report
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
from architect_builder.experiments.statistics import Estimate, mean
from architect_builder.experiments.token_analysis import (
    MESSAGES,
    TOKENS_PICTURE,
    architects_agreement,
    channel_of,
    in_tokens,
    measure_token_run,
    write_tokens,
)
from architect_builder.files import write_csv
from architect_builder.game import ARCHITECT, BUILDER, ROLES, SERIES, TOKENS
from architect_builder.pace import Pace, PacePlus
from architect_builder.pace.history import History
from architect_builder.pace.learner import settled
from architect_builder.render import shape_line
from architect_builder.runs import Run
from architect_builder.runs.run import SERVE, TALK, scored_on

MOST_INTERACTIONS = 3000


def lives_of(run: Run, final: Sequence[Episode]) -> list[Life]:
    """By step for PACE, which records its training. Other methods show only their final language."""
    return History.of(run).lives(final) if isinstance(run.method, Pace) else entry_lives(final)


def life_rows(lives: Sequence[Life]) -> list[dict[str, Any]]:
    return [{**vars(life), "entry": shape_line(life.entry.blocks), "blocks": len(life.entry)} for life in lives]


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
    sample = evaluate_run(run, split="train", most_scenes=MOST_COMPARED, **ONE_PASS).episodes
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


def _is_run(source: Path) -> bool:
    return source.is_dir() and not any((source / marker).exists() for marker in (TALK, SERVE))


def analyse(sources: Sequence[Path], out: Path, newcomer: bool = True) -> tuple[Path, list[dict[str, Any]]]:
    """Measure each run or transcript and write its pictures under `out`; with several runs of one game, their cross-
    play too. Returns the table of measures, with its path.
    """
    runs = {number: Run(source) for number, source in enumerate(sources, 1) if _is_run(source)}
    played, rows = [], dict[int, dict[str, Any]]()
    for number, source in enumerate(sources, 1):
        played.append(evaluate_run(runs[number], **ONE_PASS).episodes if number in runs else episodes_in(source))
        if not any(episode.rounds for episode in played[-1]):
            raise InputError(f"{source} holds no instruction to analyse")
        if len(set(map(type, played[-1]))) > 1:
            raise InputError(f"{source} holds episodes of two games, which have different measures")
        if in_tokens(played[-1]) and len(set(map(channel_of, played[-1]))) > 1:
            raise InputError(f"{source} holds episodes of different grids or messages, which are not one language")
    report = Report.claim(out, time.time_ns(), "measures", "cross-play")  # its sources may have changed since any other
    for number, (source, episodes) in enumerate(zip(sources, played, strict=True), 1):
        run, path = runs.get(number), partial(_numbered, report, number)
        measures = _analyse_one(run, episodes, path, newcomer) | (_analyse_population(run, path) if run else {})
        rows[number] = {"number": number, "source": str(source), **measures}
    runs = {number: run for number, run in runs.items() if run.setup.game != SERIES}  # a series has no lasting words
    if len(runs) > 1 and len(set(map(game_of, runs.values()))) == 1:
        names = [f"{number} {run.method_name}" for number, run in runs.items()]
        matrix = write_cross_play(report / "cross-play", list(runs.values()), names)
        for own, (number, row) in enumerate(zip(runs, matrix, strict=True)):
            rows[number]["with_other_runs"] = fmean(row[:own] + row[own + 1 :])
    write_csv(report / "measures.csv", list(rows.values()))
    return report / "measures.csv", list(rows.values())


def _numbered(report: Report, number: int, name: str) -> Path:
    return report / f"{number}-{name}"


def _analyse_one(
    run: Run | None, episodes: list[Episode], path: Callable[[str], Path], newcomer: bool
) -> dict[str, Any]:
    if dialogues := [episode for episode in episodes if isinstance(episode, DialogueEpisode)]:
        write_report(path(PLOT), path(TABLE), path(PAGES), dialogues)
        return measure_dialogue(dialogues)
    if series := series_in(episodes):
        write_series(path(COSTS), path(LIBRARY), path(NAMINGS), series)
        return measure_namings(series)
    if in_tokens(episodes):
        write_tokens(path(TOKENS_PICTURE), path(MESSAGES), episodes)
        return measure_token_run(run, episodes) if run else measure_tokens(episodes)
    measures = measure_run(run, episodes, newcomer) if run else measure_language(episodes)
    lives = lives_of(run, episodes) if run else entry_lives(episodes)
    draw_lexicon(path("lexicon.png"), episodes)
    draw_lives(path("entries.png"), lives)
    write_csv(path("entries.csv"), life_rows(lives))
    write_reuse(path(LIBRARY), path(COLOURED), path(REUSE), episodes)
    return measures


def _analyse_population(run: Run, path: Callable[[str], Path]) -> dict[str, Any]:
    sizes = {len(run.members(role)) for role in ROLES}
    if sizes == {1}:
        return {}
    matrix = population_play(run)
    _write_matrix(path("population"), matrix, [str(number + 1) for number in range(max(sizes))], run)
    alike = {"architects_agree": architects_agreement(run)} if run.setup.game == TOKENS else {}
    return {"within_population": fmean(itertools.chain(*matrix)), **alike}


def over_seeds(sources: Sequence[Path], rows: Sequence[dict[str, Any]]) -> dict[str, Estimate | None]:
    """The mean of each measure, if the sources are several runs that differ in their seeds alone."""
    runs = [Run(source) for source in sources if _is_run(source)]
    kinds = {repr([run.method, replace(run.setup, seed=0), run.task.hash]) for run in runs}
    if len(kinds) != 1 or not 1 < len({run.setup.seed for run in runs}) == len(sources):
        return {}
    return {name: mean(row.get(name) for row in rows) for name in rows[0] if name not in ("number", "source")}


def write_cross_play(stem: Path, runs: Sequence[Run], names: Sequence[str]) -> list[list[float]]:
    _write_matrix(stem, matrix := cross_play(runs), names, runs[0])
    return matrix


def _write_matrix(stem: Path, matrix: list[list[float]], names: Sequence[str], run: Run) -> None:
    draw_cross_play(stem.with_suffix(".png"), matrix, names, scored_on(run.task))
    rows = [{"architect": a, **dict(zip(names, row, strict=False))} for a, row in zip(names, matrix, strict=False)]
    write_csv(stem.with_suffix(".csv"), rows)
