from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from tyro.conf import Positional

from architect_builder.cli.console import parse, say_json, say_scores
from architect_builder.evaluation import evaluate_run
from architect_builder.runs import Run


@dataclass(frozen=True)
class Arguments:
    """Score a saved run, by playing its agents through the environment."""

    directory: Positional[Path]
    """The run directory."""
    json: bool = False
    """Print JSON in place of a table."""
    split: str = "test"
    """test, train or, for a generated task, novel."""
    task: str | None = None
    """Another task or shape file to play. By default the run's own."""
    noise: float = 0.0
    """Chance that a word is changed at random."""
    transcript: Path | None = None
    """Append the episodes to this transcript."""


def main(arguments: list[str]) -> None:
    (args,) = parse("evaluate", arguments, Arguments)
    run = Run(args.directory)
    evaluation = evaluate_run(run, split=args.split, task=args.task or run.task, noise=args.noise, transcript=args.transcript)
    scores = run.summarise(evaluation.to_json())
    if args.json:
        say_json(scores)
    else:
        unfinished = "" if run.finished else " Training did not finish; this is its last checkpoint."
        title = f"{run.method_name} on {evaluation.track['task']}, {args.split} scenes. It was given {run.method.supervision}."
        say_scores(scores, title + unfinished)
