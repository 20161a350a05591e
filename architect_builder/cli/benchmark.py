from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from architect_builder.abstraction.frontier import CAVEAT
from architect_builder.cli.arguments import parse
from architect_builder.cli.console import say, say_table
from architect_builder.cli.sweeps import Workers, sweeping
from architect_builder.errors import InputError, check_choice
from architect_builder.experiments.benchmark import table, write_report
from architect_builder.experiments.presets import PRESETS, Preset
from architect_builder.game import PAPER, game_named
from architect_builder.runs.method import Setup


@dataclass(frozen=True)
class Arguments:
    """Run a challenge, or any methods x tasks x seeds. Run it again to go on where it stopped."""

    challenge: str | None = None
    """paper, structures, series, tokens or dialogue: one fixed game and budget, and one ranked table."""
    methods: tuple[str, ...] = ()
    """Methods, each with any options after a colon, as in maskable-ppo:role=builder,steps=40000.

    In the dialogue challenge, directories of talk or transcripts.
    """
    preset: str | None = None
    """A named list of methods.

    quick (the default without --methods), full, pace, games, ablation, unseen, large, structures, sizes,
    series and tokens (the defaults with those games), series-ppo, series-worlds or scatter.
    """
    game: str | None = None
    """paper, series or tokens. By default each method's usual one."""
    tasks: tuple[str, ...] | None = None
    """Task names or shape files. By default letters or stream, or the task that a method's options name."""
    seeds: int | None = None
    """Seeds for each method, from 0. By default the preset's number, or 5."""
    quick: bool = False
    """Use each method's quick settings, which only check that it runs."""
    means: bool = False
    """Report means in place of interquartile means."""
    split: Literal["test", "train", "novel"] = "test"
    """The scenes that the tables score. The curves are always those of training."""
    out: Path = Path("results")
    """Where runs and reports go."""


def main(arguments: list[str]) -> int:
    args, workers = parse("benchmark", arguments, Arguments, Workers)
    if args.challenge is not None:
        return _challenge(args, workers)
    game = game_named(args.game or PAPER)
    Setup(game=game)  # which refuses a game that no method trains on
    name = args.preset or (None if args.methods else "quick" if game == PAPER else game)
    if name is not None:
        check_choice("preset", name, PRESETS)
    if args.tasks == ():
        raise InputError("--tasks needs at least one task")
    preset = Preset([], 5) if name is None else PRESETS[name]
    with sweeping(args.out, workers, args.quick or preset.quick) as sweep:
        sweep.game = args.game
        groups = sweep.train(
            [*preset.variants, *args.methods],
            preset.seeds if args.seeds is None else args.seeds,
            args.tasks,
            args.split,
        )
    stem = "benchmark" + (f"-{name}" if name else "") + ("" if args.split == "test" else f"-{args.split}")
    path, tables = write_report(sweep, stem, groups, args.means, args.split)
    for title, results in tables.items():
        say_table(*table(results), title)
    say(
        f"{'Means' if args.means else 'Interquartile means'} and 95% bootstrap intervals. "
        f"Compare only within a table. {CAVEAT}"
    )
    say(
        f"Written to {path}.md, .tex, .csv, .json, .png and .pdf"
        + (". Quick settings only check that methods run." if sweep.quick else "")
    )
    return int(bool(sweep.failures))


def _challenge(args: Arguments, workers: Workers) -> int:
    from architect_builder.experiments.challenges import run_challenge

    for name, value in vars(replace(args, challenge=None, methods=(), seeds=None, quick=False, means=False)).items():
        if name != "out" and value != getattr(Arguments, name):
            raise InputError(f"a challenge fixes --{name}; leave it out")
    with sweeping(args.out, workers, args.quick) as sweep:
        board = run_challenge(sweep, str(args.challenge), args.methods, args.seeds)
    say_table(*board.table(), board.caption)
    for remark in board.remarks():
        say(remark)
    say(f"Written to {board.path}.md, .tex, .csv, .json, .png and .pdf")
    return int(bool(sweep.failures))
