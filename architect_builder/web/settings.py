"""A study's settings file."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from architect_builder.agents import ChatModel
from architect_builder.agents.model import URL_VARIABLE, key_in
from architect_builder.errors import InputError, check_choice, check_int, check_name, check_number, reading, unknown
from architect_builder.experiments.pair import SCRIPTED, Cast
from architect_builder.files import read_text
from architect_builder.game import ROLES, Role

PERSON, EITHER = "person", "either"
FINISHED, NO_PARTNER, PARTNER_LOST = PAID = "finished", "no_partner", "partner_lost"
_GAME = ("task", "split", "series_length", "novelty", "max_characters", "max_rounds", "replies")
_FOR_A_MODEL = ("base_url", "key_variable", "tell_model", "picture", "request")
_TEXTS = ("consent", "title", "instructions", "question", "completion_url", "base_url", "key_variable", "tell_model")
_SWITCHES = ("ask_for_id", "picture", "numbers")
_MOST_BYTES = 200_000


@dataclass(frozen=True)
class Study:
    """The manual describes each setting. With no `consent` there is no study, and visitors only try the game."""

    consent: str = ""
    title: str = "Architect and builder"
    instructions: str = ""
    question: str = "How did you and your partner come to understand each other?"
    partner: str = PERSON
    seat: str = EITHER
    numbers: bool = True
    wait_minutes: float = 10
    idle_minutes: float = 3
    ask_for_id: bool = True
    most_participants: int = 10_000
    finished_code: str | None = None
    no_partner_code: str | None = None
    partner_lost_code: str | None = None
    completion_url: str = ""
    base_url: str = ""
    key_variable: str = ""
    tell_model: str = ""
    picture: bool = False
    request: Mapping[str, Any] = field(default_factory=dict)
    game: Mapping[str, Any] = field(default_factory=dict)

    @property
    def trying(self) -> bool:
        return not self.consent

    @property
    def codes(self) -> dict[str, str]:
        """Those that are given, by outcome."""
        return {outcome: code for outcome in PAID if (code := getattr(self, f"{outcome}_code"))}

    def cast(self, players: Mapping[Role, str]) -> Cast:
        """A visitor who only tries the game is told when the scripted builder did not understand."""
        game = {**self.game, "replies": True} if self.trying and players["builder"] == SCRIPTED else self.game
        return Cast(players, game, dict.fromkeys(ROLES, self.tell_model), self.picture, self.request)

    def model(self) -> ChatModel | None:
        if self.partner in (PERSON, SCRIPTED):
            return None
        if not (url := self.base_url or os.environ.get(URL_VARIABLE)):
            raise InputError(f'partner must be "person", "scripted", or a model with a base_url, not {self.partner!r}')
        return ChatModel(self.partner, url, key_in(self.key_variable or None, "key_variable"), **self.request)

    def fixed(self) -> dict[str, Any]:
        """What must stay the same for all who take part."""
        game = self.cast(dict.fromkeys(ROLES, self.partner)).to_json()
        ours = {"kind": "a try" if self.trying else "a study", "partner": self.partner, "numbers": self.numbers}
        return {**ours, **{name: value for name, value in game.items() if name not in ROLES}}


def read_study(path: Path) -> Study:
    with reading(path):
        try:
            given = tomllib.loads(read_text(path, _MOST_BYTES))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f'not TOML: {error}. Text goes between plain "quotes", or """ for many lines.') from None
        known = [*(one.name for one in fields(Study) if one.name != "game"), *_GAME]
        if strange := [name for name in given if name not in known]:
            raise unknown("setting", strange[0], known)
        game = {name: given.pop(name) for name in _GAME if name in given}
        if isinstance(task := game.get("task"), str) and (path.parent / task).is_file():
            game["task"] = path.parent / task
        study = Study(**{"numbers": given.get("partner", PERSON) != PERSON, **given}, game=game)
        _check(study, given)
        return Study(**{**vars(study), "game": {**game, "task": study.cast({"builder": PERSON}).env().task}})


def _check(study: Study, given: Mapping[str, Any]) -> None:
    for kind, names, wanted in ((str, _TEXTS, "text in quotes"), (bool, _SWITCHES, "true or false")):
        if wrong := [name for name in names if not isinstance(getattr(study, name), kind)]:
            raise InputError(f"{wrong[0]} must be {wanted}")
    if not study.consent.strip():
        raise InputError('a study needs consent = """the text that participants agree to"""')
    check_name("partner", study.partner or None)
    check_choice("seat", study.seat, (*ROLES, EITHER))
    check_int("most_participants", study.most_participants, 1, 100_000)
    for name in ("wait_minutes", "idle_minutes"):
        check_number(name, getattr(study, name), 0.01, 1440)
    for outcome, code in study.codes.items():
        check_name(f"{outcome}_code", code)
    if len(set(study.codes.values())) < len(study.codes):
        raise InputError("each completion code must differ from the others")
    if study.completion_url and not study.completion_url.startswith(("https://", "http://")):
        raise InputError("completion_url must begin with https://")
    if not isinstance(study.request, dict) or {"name", "base_url", "api_key"} & set(study.request):
        raise InputError("request takes fields of a request to the model, as in request = {temperature = 0.7}")
    idle = {PERSON: ("seat", *_FOR_A_MODEL), SCRIPTED: ("wait_minutes", *_FOR_A_MODEL)}
    if unused := [name for name in idle.get(study.partner, ("wait_minutes",)) if name in given]:
        raise InputError(f"{unused[0]} has no effect with partner = {study.partner!r}; leave it out")
    if study.picture and study.seat == "architect":
        raise InputError("picture is for a model in the architect's seat")
