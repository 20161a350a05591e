"""The way through a study, from consent to a completion code. It knows nothing of sockets or pages."""

import secrets
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from architect_builder.errors import InputError, check_choice, check_name
from architect_builder.experiments.pair import SCRIPTED
from architect_builder.game import ARCHITECT, BUILDER, ROLES, DialogueState, Role
from architect_builder.game.answers import checked_text
from architect_builder.game.blocks import blocks_from_json, blocks_to_json
from architect_builder.web.preparation import practice, quiz, wrong_answers
from architect_builder.web.room import Room
from architect_builder.web.roster import (
    CLOSING,
    INSTRUCTIONS,
    OVER,
    PERSON_ID,
    PLAYING,
    PRACTICE,
    QUIZ,
    RECRUITERS,
    WAITING,
    Participant,
)
from architect_builder.web.settings import PAID, PERSON
from architect_builder.web.table import fitting_block, shown

CONSENT, WELCOME, REFUSED = "consent", "welcome", "refused"  # pages for someone of whom nothing is stored
LONGEST_ANSWER = 2000
Link = Mapping[str, str]


class Lab:
    """What a browser is shown, and what its actions do. It is known by a `key`, and came by a `link` with a query."""

    def __init__(self, room: Room) -> None:
        self.room, self.study, self.roster = room, room.study, room.roster
        (env := self.study.cast(dict.fromkeys(ROLES, self.study.partner)).env()).reset(seed=0)
        self._game, self._quiz = env.game_state.game, quiz(env.rules)
        self.codes = {outcome: self.roster.digest(outcome)[:8].upper() for outcome in PAID} | self.study.codes
        self._about = {
            **{name: getattr(self.study, name) for name in ("instructions", "idle_minutes")},
            "partner": PERSON if self.study.partner == PERSON else "program",
            "scenes": env.series_length,
            "max_characters": env.max_characters,
            "replies": env.replies,
            "support": self._game.board.support,
        }
        self._steps: dict[str, Callable[[Participant, Mapping[str, Any]], None]] = {
            INSTRUCTIONS: lambda person, _: room.save(person._replace(stage=QUIZ)),
            QUIZ: self._answer_quiz,
            PRACTICE: self._practise,
            PLAYING: room.play,
            CLOSING: self._close,
        }

    def arrive(self, key: str, link: Link) -> None:
        """A visitor who tries the game is seated by the link alone."""
        if self.study.trying and key not in self.roster.keyed and not self._refusal(link):
            if host := self.room.host_of(link.get("invitation")):
                self.room.pair_up(host, self._newcomer(key, {}))
            elif link.get("seat") in ROLES:
                person = self._newcomer(key, {})._replace(seat=link["seat"])  # type: ignore[arg-type]
                self.room.wait(person._replace(invitation=secrets.token_urlsafe(16) * (link.get("with") == "friend")))

    def _newcomer(self, key: str, ids: Mapping[str, str]) -> Participant:
        recruit = self._recruit(ids)
        began = datetime.now(UTC).isoformat(timespec="seconds")
        return Participant(self.roster.new_name(ids), key, recruit, began=began)

    def _recruit(self, link: Link) -> str:
        return (given := link.get(PERSON_ID, "").strip().casefold()) and self.roster.digest(f"id {given}")

    def _refusal(self, link: Link) -> str:
        if self.study.trying:
            if "invitation" in link and not self.room.host_of(link["invitation"]):
                return "This invitation has been used, or is no longer open."
        elif "%" in link.get(PERSON_ID, "") or "{" in link.get(PERSON_ID, ""):
            return "Your ID is missing from this link. Please open the study from the recruiter's site."
        elif (recruit := self._recruit(link)) and recruit in self.roster.recruits:
            return "This ID has already taken part. To go on, open your first link in the browser that you began in."
        return "There is no room for more players." * (len(self.roster.named) >= self.study.most_participants)

    def act(self, key: str, link: Link, action: Mapping[str, Any]) -> None:
        """An action names the `stage` that it was made in, so one that is sent twice is taken once."""
        if (person := self.roster.keyed.get(key)) is None:
            return self._consent(key, link, action)
        if action["do"] == "withdraw":
            return self.room.withdraw(person)
        if action["stage"] != person.stage or person.stage not in self._steps:
            raise InputError("that can no longer be done")
        return self._steps[person.stage](person, action)

    def _consent(self, key: str, link: Link, action: Mapping[str, Any]) -> None:
        check_choice("action", action["do"], () if self.study.trying else ("agree",))
        check_name("your ID", typed := action.get("recruit", ""))
        ids = {name: value.strip() for name in RECRUITERS if (value := link.get(name, "")).strip()}
        if self.study.ask_for_id and not ids.setdefault(PERSON_ID, typed.strip()):
            raise InputError("please enter your participant ID")
        if refusal := self._refusal(ids):
            raise InputError(refusal)
        self.room.save(self._newcomer(key, ids)._replace(consent=self.roster.keep_consent(self.study.consent)))

    def _answer_quiz(self, person: Participant, action: Mapping[str, Any]) -> None:
        wrong = wrong_answers(self._quiz, action["answers"])
        self.room.save(person._replace(stage=QUIZ if wrong else PRACTICE, quiz_tries=person.quiz_tries + 1))
        if wrong:
            raise InputError(f"not quite: please look again at question {' and '.join(map(str, wrong))}")

    def _practice_of(self, person: Participant) -> DialogueState:
        return practice(self._game, blocks_from_json(person.practice))

    def _practise(self, person: Participant, action: Mapping[str, Any]) -> None:
        state = self._practice_of(person)
        check_choice("action", action["do"], ("continue" if state.done else "place",))
        if state.done:
            self.room.wait(person._replace(practice_score=state.score))
        else:
            block = blocks_to_json([fitting_block(state, action["block"])])
            self.room.save(person._replace(practice=(*person.practice, *block)))

    def _close(self, person: Participant, action: Mapping[str, Any]) -> None:
        check_choice("action", action["do"], ("answer",))
        answer = checked_text("your answer", action["text"], LONGEST_ANSWER).strip()
        self.room.save(person._replace(stage=OVER, answer=answer))

    def page(self, key: str, link: Link) -> dict[str, Any]:
        """All that a browser is told."""
        study = self.study
        if (person := self.roster.keyed.get(key)) is None:
            if refusal := self._refusal(link):
                return {"stage": REFUSED, "title": study.title, "refusal": refusal}
            asks = study.ask_for_id and not self._recruit(link)
            stage = WELCOME if study.trying else CONSENT
            return {"stage": stage, "title": study.title, "consent": study.consent, "asks_for_id": asks}
        page = {"stage": person.stage, "title": study.title, "trying": study.trying, "numbers": study.numbers}
        return {**page, "name": person.name, **self._details(person)}

    def _details(self, person: Participant) -> dict[str, Any]:
        if person.stage in (INSTRUCTIONS, QUIZ):
            return {"about": self._about, "quiz": [question[:2] for question in self._quiz]}
        if person.stage == PRACTICE:
            state = self._practice_of(person)
            return {"game": {**shown(state, BUILDER), "goal": shown(state, ARCHITECT)["goal"]}}
        if person.stage == WAITING:
            return {"invitation": person.invitation, "seconds": self.room.seconds_left(person)}
        details: dict[str, Any] = {"outcome": person.outcome, "question": self.study.question}
        if person.stage == OVER and not self.study.trying and (code := self.codes.get(person.outcome)):
            details |= {"code": code, "completion_url": self.study.completion_url.replace("{code}", quote(code))}
        if table := self.room.table_of(person):
            seat: Role = person.seat or ARCHITECT
            details |= {"game": shown(table.pair.state, seat), "seconds": self.room.seconds_left(person)}
            details["scripted"] = SCRIPTED in table.pair.episode.players.values()
        return details
