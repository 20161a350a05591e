"""What each view, pre-training, the curriculum and each search buys.

Run `python -m architect_builder_baselines.synthesis.report`. It trains what it needs, resumes, and writes synthesis.md.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import tyro

from architect_builder import Agent, Run, ScriptedArchitect, ScriptedBuilder, evaluate, load_task
from architect_builder.experiments import QUICK, Report, Sweep, markdown_table, mean
from architect_builder.game import ARCHITECT, Moves, moves_for
from architect_builder.runs import one_thread
from architect_builder_baselines.synthesis.architects import SEARCHES, SearchArchitect
from architect_builder_baselines.synthesis.methods import Learned
from architect_builder_baselines.synthesis.search import Advice, Guide, Node, Problem, unguided
from architect_builder_baselines.synthesis.training import load_network
from architect_builder_baselines.synthesis.tree import Tree

VARIANTS = [
    "reinforce:",
    "reinforce:view=both,",
    "reinforce:view=text,",
    "reinforce:pretrain=false,",
    "reinforce:curriculum=false,",
    "reinforce:pretrain=false,curriculum=false,",
    "reinforce:updates=0,",
    "alphazero:",
]
LIBRARIES = ("primitives", "full")
TREE_WIDTHS = 8  # its width is spent on every instruction
LARGER, SUCCESS, WIDTHS = 4, 0.95, [2**n for n in range(11)]


def _shown(values: Sequence[float | None], spec: str) -> str:
    estimate = mean(values)
    return (
        "not reached"
        if estimate is None
        else f"{estimate:{spec}}" + f" ({estimate.seeds} seeds)" * (estimate.seeds < len(values))
    )


def _score(run: Run, architect: Agent, **options: Any) -> tuple[float, float | None, float]:
    """Scene accuracy, length over the shortest on the scenes built, and milliseconds of processor time a scene."""
    options = {"task": run.task, "with_frontier": False, **options}
    shortest = evaluate(ScriptedArchitect(run.library), ScriptedBuilder(run.library), **options).episodes
    started = time.process_time()
    result = evaluate(architect, ScriptedBuilder(run.library), **options)
    seconds = (time.process_time() - started) / result.scenes
    built = [
        (len(ours.rounds), len(best.rounds))
        for ours, best in zip(result.episodes, shortest, strict=True)
        if ours.end.solved
    ]
    return result.scene_accuracy, sum(a for a, _ in built) / sum(b for _, b in built) if built else None, 1000 * seconds


def _guide(run: Run) -> Guide:
    assert isinstance(run.method, Learned)
    return load_network(run.method, run).guide


def _training_rows(groups: dict[tuple[str, str], list[Run]]) -> Iterator[list[str]]:
    for (library, variant), runs in groups.items():
        alone = [_score(run, replace(run.method, search="off").load(run, ARCHITECT)) for run in runs]  # type: ignore[call-arg]
        searched = [_score(run, run.agent(ARCHITECT)) for run in runs]
        columns = [
            *list(zip(*alone, strict=True))[:2],
            *zip(*searched, strict=True),
            [run.summary["cpu_seconds"] for run in runs],
        ]
        yield [
            library,
            variant.strip(":,"),
            *map(_shown, columns, (".3f", ".3f", ".3f", ".3f", ".0f", ".0f"), strict=True),
        ]


def _to_succeed(run: Run, guide: Guide, search: str) -> tuple[float | None, float | None]:
    """At the least width that builds 95% of larger scenes: expansions a scene, and length over the shortest."""
    for width in WIDTHS[: TREE_WIDTHS if search == "tree" else None]:
        architect = SearchArchitect(run.library, guide, search, width, run.setup.seed)
        accuracy, length, _ = _score(run, architect, task=load_task(shapes_per_scene=LARGER))
        if accuracy >= SUCCESS:
            return fmean(architect.expansions.values()), length
    return None, None


def _search_rows(groups: dict[tuple[str, str], list[Run]]) -> Iterator[list[str]]:
    for library in LIBRARIES:
        runs = groups[library, VARIANTS[0]]
        for search in SEARCHES:
            guided = zip(*(_to_succeed(run, _guide(run), search) for run in runs), strict=True)
            blind = zip(*(_to_succeed(run, unguided, search) for run in runs), strict=True)
            yield [library, search, *map(_shown, [*guided, *blind], (".0f", ".3f", ".0f", ".3f"), strict=True)]


def _simulations_a_second(run: Run, simulations: int = 256) -> float:
    """Tree search on the test scenes. The network's time is left out."""
    guide, in_guide = _guide(run), 0.0

    def timed(moves: Moves, nodes: Sequence[Node]) -> list[Advice]:
        nonlocal in_guide
        started = time.process_time()
        advice = guide(moves, nodes)
        in_guide += time.process_time() - started
        unguided(moves, nodes)  # listing a leaf's moves is the search's work, so it is done again on the clock
        return advice

    moves, scenes, started = moves_for(run.task.board, run.library), run.task.split("test"), time.process_time()
    for scene in scenes:
        Tree(Problem(moves, timed, Node(scene.goal))).simulate(Node(scene.goal), simulations)
    return simulations * len(scenes) / (time.process_time() - started - in_guide)


def main(out: Path = Path("results"), seeds: int = 5, workers: int | None = None, quick: bool = False) -> None:
    """Write synthesis.md under `out`."""
    sweep, keys = Sweep(out, quick, workers), [(library, variant) for library in LIBRARIES for variant in VARIANTS]
    trained = sweep.train([f"{variant}library={library}" for library, variant in keys], seeds)
    if sweep.failures:
        raise SystemExit("\n".join(f"failed: {directory}: {error}" for directory, error in sweep.failures.items()))
    groups = {key: group.runs for key, group in zip(keys, trained, strict=True)}
    with one_thread():
        header = [
            "Library",
            "Method",
            "Built, no search",
            "Length, no search",
            "Built",
            "Length",
            "ms a scene",
            "Core-seconds",
        ]
        text = f"{QUICK}\n\n" * quick + markdown_table(header, _training_rows(groups)) + "\n"
        header = [
            "Library",
            "Search",
            "Expansions, guided",
            "Length, guided",
            "Expansions, unguided",
            "Length, unguided",
        ]
        text += markdown_table(header, _search_rows(groups)) + "\n"
        rates = [
            [library, _shown([_simulations_a_second(run) for run in groups[library, "alphazero:"]], ",.0f")]
            for library in LIBRARIES
        ]
        text += markdown_table(["Library", "Simulations a second"], rates)
    request = [str(job.directory.relative_to(out)) for group in trained for job in group.jobs]
    (Report.claim(out, request, "synthesis") / "synthesis.md").write_text(text, "utf-8")
    print(text)


if __name__ == "__main__":
    tyro.cli(main)
