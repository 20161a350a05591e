"""What the researcher is shown and given: who is where, and tidy tables under pseudonyms."""

from collections.abc import Callable, Iterator
from typing import Any

from architect_builder.evaluation import DialogueEpisode
from architect_builder.evaluation.dialogue_tables import Rows, block_rows, message_rows, trial_rows
from architect_builder.experiments.pair import dialogues_in
from architect_builder.game import ROLES
from architect_builder.web.lab import Lab
from architect_builder.web.roster import OVER, PLAYING, RECRUITERS, WAITING, Participant
from architect_builder.web.settings import FINISHED

_OF_DIALOGUES: dict[str, Callable[[DialogueEpisode], Rows]] = {
    "trials": trial_rows,
    "messages": message_rows,
    "blocks": block_rows,
}
TABLES = (*_OF_DIALOGUES, "participants", "recruiter-ids")
_SHOWN = ("stage", "outcome", "pair", "seat", "began", "consent", "quiz_tries", "practice_score", "waited", "answer")


def _status(lab: Lab, person: Participant) -> str:
    if person.outcome == FINISHED:
        return FINISHED
    if person.stage == OVER or lab.room.gone(person):
        return "gone"
    return person.stage if person.stage in (WAITING, PLAYING) else "preparing"


def _participant(lab: Lab, person: Participant) -> dict[str, Any]:
    facts = {name: getattr(person, name) for name in _SHOWN}
    return {"participant": person.name, "status": _status(lab, person), **facts}


def overview(lab: Lab) -> dict[str, Any]:
    def row(person: Participant) -> dict[str, Any]:
        table = lab.room.tables.get(person.pair or 0) if person.stage == PLAYING else None
        scene = table and f"{table.pair.state.tally.scenes + 1} of {table.pair.state.length}"
        return {**_participant(lab, person), "answer": None, "here": lab.room.away(person) is None, "scene": scene}

    people = sorted(lab.roster.named.values(), key=lambda person: person.began, reverse=True)
    codes = {} if lab.study.trying else lab.codes
    return {"title": lab.study.title, "codes": codes, "tables": TABLES, "participants": list(map(row, people))}


def table(lab: Lab, name: str) -> Iterator[Rows]:
    """The rows of one of the `TABLES`, a few at a time, so that games can go on in between."""
    roster = lab.roster
    if name == "participants":
        yield [_participant(lab, person) for person in sorted(roster.named.values(), key=lambda one: one.began)]
    elif name == "recruiter-ids":
        yield [
            {
                "participant": person.name,
                **{key: ids.get(key) for key in RECRUITERS},
                "outcome": person.outcome,
                "code": lab.codes.get(person.outcome),
            }
            for pseudonym, ids in roster.ids().items()
            if (person := roster.named.get(pseudonym))
        ]
    else:
        for pair in sorted(roster.paired):
            for episode in dialogues_in(roster.transcript(pair)):
                players = {str(role): episode.players[role] for role in ROLES}
                shared = {"pair": pair, **players, "pair_finished": episode.end.done}
                yield [shared | row for row in _OF_DIALOGUES[name](episode)]
