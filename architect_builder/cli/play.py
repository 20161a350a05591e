import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from architect_builder.cli.arguments import parse, unused_path
from architect_builder.cli.console import say
from architect_builder.errors import InputError, check_int, require_extra
from architect_builder.game.stream import NUMBERED
from architect_builder.play.human import HumanPlay
from architect_builder.play.human_series import HumanSeries


@dataclass(frozen=True)
class Arguments:
    """Play either seat in a window. Every move goes to a transcript as it happens."""

    game: Literal["paper", "series"] = "paper"
    """In the series game you are the architect of one test series, and see your cost beside namer's."""
    series: int | None = None
    """Which of the 100 test series, from 0. By default, one that --seed picks."""
    role: Literal["architect", "builder"] = "architect"
    """Your seat."""
    partner: str = "scripted"
    """scripted, human (a second person at this screen), or a run directory."""
    learn: bool = False
    """A PACE partner keeps learning from you. Without a run, it is a pace-plus agent that knows only the two blocks."""
    task: str | None = None
    """A task or shape file. By default towers, the partner's own, or stream for a series."""
    study: bool = False
    """Play the 12 trials of the human study."""
    seed: int | None = None
    """Seeds the scenes and the nonsense words. By default, random."""
    player: str = "person"
    """Your id in the transcript."""
    transcript: Path | None = None
    """The transcript to append to. By default a new file under transcripts."""


def main(arguments: list[str]) -> None:
    (args,) = parse("play", arguments, Arguments)
    require_extra("play")
    from architect_builder.play.game import GameWindow
    from architect_builder.play.series_game import SeriesWindow

    path = args.transcript or unused_path(Path("transcripts") / time.strftime("play-%Y%m%d-%H%M%S.jsonl"))
    seed = secrets.randbits(31) if args.seed is None else check_int("seed", args.seed, 0)
    idle = ("role", "partner", "learn", "study") if args.game == "series" else ("series",)
    if given := [name for name in idle if getattr(args, name) != getattr(Arguments, name)]:
        raise InputError(f"--{given[0]} does not apply to --game {args.game}; leave it out")
    shared: dict[str, Any] = {"task": args.task, "player": args.player, "transcript": path}
    window: Callable[[], GameWindow | SeriesWindow]
    if args.game == "series":
        window = partial(SeriesWindow, HumanSeries(seed % NUMBERED if args.series is None else args.series, **shared))
    else:
        human = HumanPlay(args.role, args.partner, learn=args.learn, study=args.study, seed=seed, **shared)
        window = partial(GameWindow, human)
    try:
        window().run()
    finally:
        if path.exists():
            say(f"The transcript is {path}")
