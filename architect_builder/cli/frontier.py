from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from architect_builder.abstraction.frontier import CAVEAT, frontier
from architect_builder.cli.arguments import TaskOptions, parse, plot_path
from architect_builder.cli.console import say, say_json, say_table


@dataclass(frozen=True)
class Arguments:
    """Solve for the best library of each size, by integer programming."""

    sizes: tuple[int, ...] = ()
    """Library sizes, primitives included. By default, 2 to the task's capacity."""
    candidates: Literal["contiguous", "subsets"] = "contiguous"
    """Cut entries from contiguous runs of a shape's blocks, or from any subsets of them."""
    time_limit: float = 30.0
    """Seconds for each size. A point that runs out of time is bounded, not proven."""
    json: bool = False
    """Print JSON, with each library, in place of a table."""
    plot: Path | None = None
    """Where the plot goes. By default a new file under results, or nowhere with --json."""


def main(arguments: list[str]) -> None:
    args, task = parse("frontier", arguments, Arguments, TaskOptions)
    plot = plot_path(args.plot, "frontier", args.json)
    result = frontier(task.load(), args.sizes or None, candidates=args.candidates, time_limit=args.time_limit)
    if plot:
        from architect_builder.experiments.pictures import draw_frontier

        draw_frontier(plot, result)
    if args.json:
        say_json(result.to_json())
    else:
        rows = [(p.size, p.instructions, p.lower_bound, "proven" if p.proven else "bounded") for p in result.points]
        say_table(
            ["Library size", "Instructions", "Lower bound", "Status"],
            rows,
            f"{result.task}; candidates: {result.candidates}",
        )
        say(f"{CAVEAT}\nThe plot is {plot}")
