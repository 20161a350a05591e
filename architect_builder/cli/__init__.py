"""The `architect-builder` command: arguments in, tables and progress bars out."""

import importlib
import io
import os
import sys
from collections.abc import Sequence

from architect_builder import __version__
from architect_builder.errors import InputError, check_choice
from architect_builder.progress import DISPLAY

COMMANDS = {
    "train": "Train a method into a run directory",
    "evaluate": "Score a saved run",
    "benchmark": "Run methods x tasks x seeds, and compare them",
    "reproduce": "Run the experiments of the PACE paper",
    "analyse": "Measure and draw the languages of runs or transcripts",
    "frontier": "Solve for the best library of each size",
    "scenes": "Check a task, count its scenes and draw it",
    "play": "Play either seat in a window",
    "replay": "Step through a transcript, or export it as a GIF, a CSV or a page",
    "talk": "Play the dialogue game with language models, and compare them with people",
    "serve": "Serve the dialogue game to browsers, to try it or to run a study online",
    "study": "Compare agents and people in the human study's protocol",
}
_GOING_ON = {"train": ", and --resume goes on from it", "talk": ", and the same command goes on from it"}


def main(arguments: Sequence[str] | None = None) -> int:
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if name in ("-h", "--help"):
        listed = "\n".join(f"  {command:<11}{purpose}" for command, purpose in COMMANDS.items())
        print(f"usage: architect-builder COMMAND [options]\n\n{listed}\n\nEach command has its own --help.")
        return 0
    if name == "--version":
        print(__version__)
        return 0
    from architect_builder.cli.console import complain, progress_bar
    from architect_builder.runs import TrainingError

    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal cannot show is escaped, not fatal
        sys.stdout.reconfigure(errors="backslashreplace")
    shown = DISPLAY.set(progress_bar)
    try:
        check_choice("command", name, COMMANDS)
        code = importlib.import_module(f"{__name__}.{name}").main(rest) or 0
        sys.stdout.flush()
        return code
    except InputError as error:
        complain(f"error: {error}")
        return 2
    except BrokenPipeError:  # whoever was reading has seen enough, as `head` has
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (TrainingError, OSError) as error:
        complain(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        complain(f"interrupted; what was saved is kept{_GOING_ON.get(name, '')}")
        return 130
    finally:
        DISPLAY.reset(shown)
