from dataclasses import dataclass
from pathlib import Path

from tyro.conf import Positional

from architect_builder.cli.arguments import parse
from architect_builder.cli.console import say
from architect_builder.errors import InputError, require_extra
from architect_builder.evaluation import DialogueEpisode, read_episode, read_transcript, transcript_rows
from architect_builder.files import write_csv
from architect_builder.game import ARCHITECT
from architect_builder.runs.run import transcripts_in


@dataclass(frozen=True)
class Arguments:
    """Step through a transcript in a window, or export it."""

    transcript: Positional[Path]
    """A transcript, a run directory for its test episodes, or a directory of talk."""
    episode: int | None = None
    """Only this episode, counting from 1."""
    gif: Path | None = None
    """Write a GIF, and open no window."""
    csv: Path | None = None
    """Write a table with a row for each round, and open no window."""
    html: Path | None = None
    """Write dialogues as a page with their grids, and open no window."""
    text: bool = False
    """Print each round, and open no window."""


def main(arguments: list[str]) -> None:
    (args,) = parse("replay", arguments, Arguments)
    if len(sources := transcripts_in(args.transcript)) != 1:
        raise InputError(f"{args.transcript} has a transcript for each pair, {len(sources)} in all; name one of them")
    (source,) = sources
    if not (episodes := read_transcript(source) if args.episode is None else [read_episode(source, args.episode)]):
        raise InputError(f"{source} holds no episode")
    if any(target and target.exists() and target.samefile(source) for target in (args.gif, args.csv, args.html)):
        raise InputError(f"that would overwrite the transcript {source}; choose another file")
    chosen = dict(enumerate(episodes, args.episode or 1))
    if args.html:
        from architect_builder.evaluation.pages import write_page

        if len(dialogues := [episode for episode in episodes if isinstance(episode, DialogueEpisode)]) < len(episodes):
            raise InputError(f"--html shows dialogues, and {source} holds another game; use --gif or --text")
        write_page(args.html, dialogues, args.episode or 1)
    if args.csv:
        write_csv(args.csv, transcript_rows(episodes, args.episode or 1))
    if args.gif:
        from architect_builder.evaluation.film import write_gif

        write_gif(args.gif, [[(f"{number}: {episode.title}", episode)] for number, episode in chosen.items()])
    for number, episode in chosen.items() if args.text else ():
        for count, r in enumerate(episode.rounds, episode.start.round + 1):
            say(f"episode {number}, round {count}: {r.described()}\n{r.after.view(ARCHITECT).to_text()}\n")
        say(f"episode {number}, {episode.title}: {episode.end.round} instructions, score {episode.end.score:.3f}\n")
    if not (args.csv or args.gif or args.html or args.text):
        require_extra("play")
        from architect_builder.play.replay import ReplayWindow

        ReplayWindow(list(chosen.values())).run()
