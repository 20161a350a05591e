from dataclasses import dataclass
from pathlib import Path

from tyro.conf import Positional

from architect_builder.cli.arguments import parse
from architect_builder.cli.console import say, say_table
from architect_builder.cli.sweeps import Workers, sweeping
from architect_builder.errors import InputError


@dataclass(frozen=True)
class Arguments:
    """Compare agents, and your own participants, with the people in the human study."""

    transcripts: Positional[tuple[Path, ...]] = ()
    """Transcripts from 'play --study', one for each pair; or directories or transcripts of serve and talk."""
    methods: tuple[str, ...] = ("pace", "pace-plus")
    """PACE methods to play the study, each with any options after a colon. They do not play beside dialogues."""
    seeds: int = 16
    """Pairs of each method."""
    out: Path = Path("results")
    """Where the table, data and plot go."""


def main(arguments: list[str]) -> int:
    args, workers = parse("study", arguments, Arguments, Workers)
    from architect_builder.evaluation.transcript import episodes_in
    from architect_builder.experiments.dialogue_study import compare, dialogues_among
    from architect_builder.experiments.study import run_study
    from architect_builder.experiments.study_table import HEADER

    sources, failed = [(source, episodes_in(source)) for source in args.transcripts], False
    if dialogues := dialogues_among(sources):
        if (args.methods or Arguments.methods, args.seeds, workers) != (Arguments.methods, Arguments.seeds, Workers()):
            raise InputError("PACE does not speak in words, so beside dialogues give no --methods, --seeds or workers")
        table = compare(dialogues, args.out)
    else:
        with sweeping(args.out, workers) as sweep:
            table = run_study(sweep, args.methods, args.seeds, sources)
        failed = bool(sweep.failures)
    say_table(HEADER, table.rows)
    say(f"{table.remarks}\nWritten to {table.path}.md, .tex, .csv, .png and .pdf")
    return int(failed)
