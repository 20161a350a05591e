from dataclasses import dataclass
from pathlib import Path

from tyro.conf import Positional

from architect_builder.cli.arguments import parse, unused_path
from architect_builder.cli.console import say, say_json, say_table
from architect_builder.errors import InputError


@dataclass(frozen=True)
class Arguments:
    """Measure and draw the languages of saved runs or transcripts. Several runs of one game also play across."""

    sources: Positional[tuple[Path, ...]]
    """Run directories, directories of talk or serve, or transcripts."""
    out: Path | None = None
    """Where pictures and tables go. By default a new directory under results."""
    newcomer: bool = True
    """For a run of the word game, count the interactions that a fresh builder needs to learn its language."""
    json: bool = False
    """Print JSON in place of a table."""


def main(arguments: list[str]) -> None:
    (args,) = parse("analyse", arguments, Arguments)
    if not args.sources:
        raise InputError("name at least one run directory or transcript")
    from architect_builder.experiments.analysis import analyse, over_seeds

    out = args.out or unused_path(Path("results/analysis"))
    table, rows = analyse(args.sources, out, args.newcomer)
    if args.json:
        say_json(rows)
    else:
        names, means = list(dict.fromkeys(name for row in rows for name in row))[1:], over_seeds(args.sources, rows)
        header = ["", *(str(row["number"]) for row in rows)]
        say_table(header, [[name, *(row.get(name) for row in rows)] for name in names])
        if means:
            shown = [(name, estimate and f"{estimate:.3f}") for name, estimate in means.items()]
            say_table(["", "mean [95% interval]"], shown, f"Over {len(rows)} seeds:")
        say(f"The table is {table}, with the pictures beside it.")
