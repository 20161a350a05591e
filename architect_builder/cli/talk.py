import json
import os
import re
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from architect_builder.agents import ChatModel
from architect_builder.agents.model import URL_VARIABLE, checked_url, key_in
from architect_builder.cli.arguments import parse
from architect_builder.cli.console import complain, progress_bar, say, say_dialogues, say_json
from architect_builder.errors import InputError, check_int, check_name, check_number, reading
from architect_builder.game import ARCHITECT, BUILDER, Role


@dataclass(frozen=True)
class Arguments:
    """Play the dialogue game with language models or scripted agents, and compare them with people.

    The same command again goes on where it stopped, and asks for no answer twice.
    """

    architect: str = "scripted"
    """scripted, or a model's name on the server."""
    builder: str = "scripted"
    """Likewise."""
    pairs: int = 8
    """How many pairs play. Each has its own series."""
    out: Path | None = None
    """Where the transcript, plot and pages go. By default a directory under results, named by these options."""
    json: bool = False
    """Print JSON in place of a table."""
    seed: int | None = None
    """Seeds the scripted architect's wording and, only if it is given, is sent to the models."""


@dataclass(frozen=True)
class Server:
    HELP_TITLE = "server"

    base_url: str | None = None
    """An OpenAI-compatible server, such as http://127.0.0.1:8080/v1. By default OPENAI_BASE_URL, if that is set."""
    key_variable: str | None = None
    """The environment variable with its key. By default OPENAI_API_KEY, if that is set."""
    builder_url: str | None = None
    """Another server for the builder. It is not sent the first one's key."""
    builder_key_variable: str | None = None
    """The environment variable with the builder's key."""
    at_once: int = 32
    """How many pairs play side by side."""
    timeout: float = 600
    """Seconds to wait for an answer."""
    retries: int = 6
    """Further tries after a rate limit, a time-out or a server's error."""


@dataclass(frozen=True)
class Prompting:
    HELP_TITLE = "prompt"

    tell_architect: str = ""
    """Text that the architect's model gets before the rules."""
    tell_builder: str = ""
    """Likewise."""
    picture: bool = False
    """Show the architect each goal as a picture, and not as text."""
    temperature: float | None = None
    """By default the server's."""
    max_tokens: int | None = None
    """The longest answer. One that reaches this is played as it stands."""
    request: str = "{}"
    """More fields of each request, as a JSON object."""


@dataclass(frozen=True)
class GameOptions:
    HELP_TITLE = "game"

    task: str = "towers"
    """towers, as in the human study; stream; or any other task or file."""
    split: str = "test"
    """test or train."""
    series_length: int = 12
    """Scenes for each pair."""
    novelty: float | None = None
    """On stream, the chance that a shape is a new one. By default 0.5."""
    max_characters: int = 100
    """Where a message is cut."""
    max_rounds: int | None = None
    """Messages in a scene. By default twice its blocks."""
    replies: bool = False
    """Let the builder say something too."""
    goal_text: Literal["blocks", "grid"] = "blocks"
    """Give the architect the goal as a list of blocks and a grid, or as the grid alone."""


def _request(prompting: Prompting) -> dict[str, Any]:
    with reading("--request"):
        request = json.loads(prompting.request)
    if not isinstance(request, dict):
        raise InputError('--request takes a JSON object, such as {"top_p": 0.9}')
    if taken := {"seed", "temperature", "max_tokens", "timeout", "retries", "base_url", "api_key", "name"} & {*request}:
        raise InputError(f"--request cannot set {min(taken)!r}; use its own option")
    if prompting.temperature is not None:
        request["temperature"] = check_number("--temperature", prompting.temperature, 0, 100)
    if prompting.max_tokens is not None:
        request["max_tokens"] = check_int("--max-tokens", prompting.max_tokens, 1)
    return request


def _address(role: Role, server: Server) -> tuple[str, str]:
    """A seat's server and its key."""
    url = server.base_url or os.environ.get(URL_VARIABLE)
    key = key_in(server.key_variable, "--key-variable")
    if role == BUILDER:
        key = key_in(server.builder_key_variable, "--builder-key-variable", "" if server.builder_url else key)
        url = server.builder_url or url
    if not url:
        raise InputError(f"the {role} is a model, so give its server with --base-url, as in http://127.0.0.1:8080/v1")
    return checked_url(url), key


def _refuse_idle(given: Mapping[str, object], seats: list[Role]) -> None:
    """An option for a model, where no model would get it, is a mistake."""
    defaults = vars(Prompting()) | vars(Server())
    for name, value in given.items():
        needs = BUILDER if "builder" in name else ARCHITECT if name in ("tell_architect", "picture") else None
        if value != defaults[name] and not (needs in seats if needs else seats):
            whom = f"the {needs} is" if needs else "both seats are"
            raise InputError(f"--{name.replace('_', '-')} is for a model, and {whom} scripted; leave it out")


def main(arguments: list[str]) -> int:
    args, server, prompting, game = parse("talk", arguments, Arguments, Server, Prompting, GameOptions)
    from architect_builder.experiments.dialogue_report import PAGES
    from architect_builder.experiments.pair import SCRIPTED, Cast
    from architect_builder.experiments.reports import digest
    from architect_builder.experiments.talk import MOST_PAIRS, talk

    players: dict[Role, str] = {ARCHITECT: args.architect.strip(), BUILDER: args.builder.strip()}
    for role, name in players.items():
        check_name(f"--{role}", name or None)
    seats = [role for role, name in players.items() if name != SCRIPTED]
    _refuse_idle({**vars(prompting), "builder_url": server.builder_url}, seats)
    if prompting.picture and game.goal_text != GameOptions.goal_text:
        raise InputError("--picture leaves the goal out of the text, so --goal-text would have no effect")
    pairs = check_int("--pairs", args.pairs, 1, MOST_PAIRS)
    at_once = check_int("--at-once", server.at_once, 1, MOST_PAIRS)
    told = {ARCHITECT: prompting.tell_architect, BUILDER: prompting.tell_builder}
    seed = None if args.seed is None else check_int("--seed", args.seed, 0, 2**30)
    cast = Cast(players, vars(game), told, prompting.picture, _request(prompting), seed)  # type: ignore[arg-type]
    addresses = {role: _address(role, server) for role in seats}
    stem = "-".join(re.sub(r"[^A-Za-z0-9.-]+", "_", name.rpartition("/")[2])[:40] for name in players.values())
    urls = [url for url, _ in addresses.values()]
    out = args.out or Path("results") / f"talk-{stem}-{digest([cast.to_json(), urls])}"
    with ExitStack() as held:
        settings: dict[str, Any] = {"timeout": server.timeout, "retries": server.retries, **cast.request}
        models = {
            role: held.enter_context(closing(ChatModel(players[role], url, key, **settings)))
            for role, (url, key) in addresses.items()
        }
        summary = talk(cast, models, pairs, out, at_once, held.enter_context(progress_bar()), _waiting)
    if args.json:
        say_json({**summary, "out": str(out)})
    else:
        say_dialogues(summary)
        say(f"The plot and the conversations are at {out / PAGES / 'index.html'}")
    _report_faults(summary["unfinished"])
    return int(bool(summary["unfinished"]))


def _waiting() -> None:
    complain("waiting for the answers that are under way; press Ctrl-C again to give them up")


def _report_faults(unfinished: list[dict[str, Any]]) -> None:
    for cause in dict.fromkeys(pair["cause"] for pair in unfinished):
        numbers = [str(pair["pair"]) for pair in unfinished if pair["cause"] == cause]
        complain(f"error: pair{'s' * (len(numbers) > 1)} {', '.join(numbers)} stopped at {cause}")
    if unfinished:
        complain("A pair that stopped is not scored. The same command goes on from where each stopped.")
