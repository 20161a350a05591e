from __future__ import annotations

import secrets
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from architect_builder.cli.arguments import parse, unused_path
from architect_builder.cli.console import say
from architect_builder.errors import require_extra
from architect_builder.play.sitting import Sitting


@dataclass(frozen=True)
class Arguments:
    """Play either seat in a window. Every move goes to a transcript as it happens."""

    role: Literal["architect", "builder"] = "architect"
    """Your seat."""
    partner: str = "scripted"
    """scripted, human (a second person at this screen), or a run directory."""
    learn: bool = False
    """A PACE partner keeps learning from you. Without a run, it is a pace-plus agent that knows only the two blocks."""
    task: str | None = None
    """A task or shape file. By default towers, or the partner's own."""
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

    path = args.transcript or unused_path(Path("transcripts") / time.strftime("play-%Y%m%d-%H%M%S.jsonl"))
    seed = secrets.randbits(31) if args.seed is None else args.seed
    sitting = Sitting(
        args.role,
        args.partner,
        task=args.task,
        learn=args.learn,
        study=args.study,
        seed=seed,
        player=args.player,
        transcript=path,
    )
    try:
        GameWindow(sitting).run()
    finally:
        if path.exists():
            say(f"The transcript is {path}")
