from dataclasses import dataclass
from pathlib import Path

from tyro.conf import Positional

from architect_builder.cli.arguments import parse
from architect_builder.cli.console import say, say_table
from architect_builder.cli.sweeps import Workers, sweeping


@dataclass(frozen=True)
class Arguments:
    """Run the experiments of the PACE paper, and write each figure with its data.

    Run it again to go on where it stopped.
    """

    experiment: Positional[tuple[str, ...]] = ()
    """figure3 to figure10, collisions or languages. By default, all."""
    quick: bool = False
    """Check the whole path in minutes, with short runs and 2 seeds."""
    seeds: int | None = None
    """By default 16."""
    out: Path | None = None
    """By default results, or results/quick."""


def main(arguments: list[str]) -> None:
    args, workers = parse("reproduce", arguments, Arguments, Workers)
    from architect_builder.experiments.paper import EXPERIMENTS, HEADER, reproduce

    out = args.out or Path("results/quick" if args.quick else "results")
    names = [f"figure{name}" if name.isdigit() else name for name in args.experiment or EXPERIMENTS]
    with sweeping(out, workers, args.quick) as sweep:
        rows, files = reproduce(sweep, names, (2 if args.quick else 16) if args.seeds is None else args.seeds)
    if rows:
        say_table(HEADER, rows)
    say(
        f"Figures and data are in {out}: {', '.join(files)}."
        + (" Quick runs are too short for these verdicts to mean anything." if args.quick else "")
    )
