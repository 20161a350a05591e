from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from tyro.conf import Positional

from architect_builder.cli.arguments import parse
from architect_builder.cli.console import say, say_table
from architect_builder.cli.sweeps import Workers, sweeping


@dataclass(frozen=True)
class Arguments:
    """Compare agents, and your own participants, with the people in the human study."""

    transcripts: Positional[tuple[Path, ...]] = ()
    """Transcripts from 'play --study', one for each pair."""
    methods: tuple[str, ...] = ("pace", "pace-plus")
    """PACE methods to play the study, each with any options after a colon. Give none for people alone."""
    seeds: int = 16
    """Pairs of each method."""
    out: Path = Path("results")
    """Where the table, data and plot go."""


def main(arguments: list[str]) -> int:
    args, workers = parse("study", arguments, Arguments, Workers)
    from architect_builder.experiments.study import UNITS, run_study

    with sweeping(args.out, workers) as sweep:
        stem, header, rows = run_study(sweep, args.methods, args.seeds, args.transcripts)
    say_table(header, rows)
    say(f"{UNITS}\nWritten to {stem}.md, .csv and .png")
    return int(bool(sweep.failures))
