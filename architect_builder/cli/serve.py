import socket
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tyro.conf import Positional

from architect_builder.cli.arguments import parse
from architect_builder.cli.console import complain, say
from architect_builder.errors import check_int, require_extra


@dataclass(frozen=True)
class Arguments:
    """Serve the dialogue game to browsers: to try it, or to run a study.

    The same command again puts everyone back in their seats.
    """

    settings: Positional[Path | None] = None
    """A study's settings, in TOML. Without them, visitors only try the game."""
    port: int = 8000
    """0 takes any that is free."""
    out: Path | None = None
    """Where the data goes. By default a directory under results, named after the settings."""
    host: str = "127.0.0.1"
    """The address to listen on. By default only this machine can connect. Beyond a trusted network, use HTTPS."""


def main(arguments: list[str]) -> None:
    (args,) = parse("serve", arguments, Arguments)
    require_extra("web")
    from architect_builder.web.server import serve
    from architect_builder.web.settings import Study, read_study

    study = read_study(args.settings) if args.settings else Study()
    out = args.out or Path("results", f"serve-{args.settings.stem}" if args.settings else "serve")

    def ready(port: int, secret: str) -> None:
        host = socket.gethostname() if args.host in ("0.0.0.0", "::", "") else args.host
        link = f"http://{f'[{host}]' if ':' in host else host}:{port}/"
        say(f"{'Play' if study.trying else 'Participants begin'} at {link}")
        say(f"The researcher's page, for you alone, is {link}researcher.html#{secret}")
        say(f"Data goes to {out}. Press Ctrl-C to stop; the same command goes on from there.")
        sys.stdout.flush()

    with suppress(KeyboardInterrupt):
        serve(study, out, args.host, check_int("--port", args.port, 0, 65_535), ready, complain)
