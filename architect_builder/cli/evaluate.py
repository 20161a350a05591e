from dataclasses import dataclass
from pathlib import Path

from tyro.conf import Positional

from architect_builder.cli.arguments import parse
from architect_builder.cli.console import complain, say_dialogues, say_json, say_scores
from architect_builder.errors import InputError
from architect_builder.evaluation import evaluate_run
from architect_builder.runs import Run
from architect_builder.runs.run import TALK


@dataclass(frozen=True)
class Arguments:
    """Score a saved run, by playing its agents through the environment."""

    directories: Positional[tuple[Path, ...]]
    """A run directory, or several to show side by side. A directory of talk is scored from its transcript."""
    json: bool = False
    """Print JSON in place of a table: an object, or a list of them for several runs."""
    split: str = "test"
    """test, train or, for a generated task, novel."""
    task: str | None = None
    """Another task or shape file to play. By default the run's own. It keeps the run's sizes."""
    noise: float = 0.0
    """Chance that a word or a token is changed at random."""
    transcript: Path | None = None
    """Append the episodes to this transcript."""


def main(arguments: list[str]) -> None:
    (args,) = parse("evaluate", arguments, Arguments)
    if not args.directories:
        raise InputError("name a run directory")
    if any((directory / TALK).exists() for directory in args.directories):
        return _score_talk(args)
    runs, summaries = [Run(directory) for directory in args.directories], []
    tasks = [run.origin.load_task(args.task) for run in runs]
    for task in tasks:
        task.listed(args.split)
    for run, task in zip(runs, tasks, strict=True):
        options = {"split": args.split, "task": task, "noise": args.noise}
        summaries.append(run.summarise(evaluate_run(run, transcript=args.transcript, **options).to_json()))
        if not run.finished:
            complain(f"{run.path} did not finish training; these are the scores of its last checkpoint")
    if args.json:
        say_json(summaries if len(summaries) > 1 else summaries[0])
    else:
        say_scores(summaries)


def _score_talk(args: Arguments) -> None:
    from architect_builder.experiments.talk import summary_of

    if args != Arguments(args.directories[:1], args.json):
        raise InputError("a directory of talk is scored alone and as it was played, so it takes only --json")
    (say_json if args.json else say_dialogues)(summary_of(args.directories[0]))
