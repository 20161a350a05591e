"""The waiting room and the tables: who plays with whom, and who has kept the other waiting too long."""

import random
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from architect_builder.agents import ChatModel
from architect_builder.experiments.pair import SCRIPTED, Pair, dialogues_in
from architect_builder.game import ROLES, Role
from architect_builder.web.roster import CLOSING, IDLE, OVER, PLAYING, WAITING, WITHDRAWN, Participant, Roster
from architect_builder.web.settings import EITHER, FINISHED, NO_PARTNER, PARTNER_LOST, PERSON, Study
from architect_builder.web.table import Table


class Room:
    """Every clock starts again with the server, so time that it was down is held against nobody.

    Attributes:
        tables: Those in use, by their pairs' numbers. Any other is read from its transcript when it is needed.
        changed: Is called with the key of each participant who has something new to see.
        ask: Is called with a table at which it is an agent's turn.
    """

    def __init__(self, study: Study, roster: Roster, model: ChatModel | None) -> None:
        self.study, self.roster, self._model = study, roster, model
        self.changed: Callable[[str], object] = str
        self.ask: Callable[[Table], object] = str
        self.tables: dict[int, Table] = {}
        self._started, self._pairs = time.monotonic(), max(roster.paired, default=0)
        self._left: dict[str, float | None] = {}  # by key; None for those who are here
        self._waiting = {name: self._started for name, one in roster.named.items() if one.stage == WAITING}
        for person in roster.named.values():
            if person.stage == PLAYING and not study.trying:
                self.table_of(person)

    def save(self, *people: Participant) -> None:
        self.roster.save(*people)
        self._show(*people)

    def _show(self, *people: Participant) -> None:
        for person in people:
            if person.stage != WAITING:
                self._waiting.pop(person.name, None)
            self.changed(person.key)

    def presence(self, key: str, here: bool) -> None:
        self._left[key] = None if here else time.monotonic()
        if not here and key not in self.roster.keyed:
            del self._left[key]

    def away(self, person: Participant) -> float | None:
        """For how many seconds they have had no page open, if they have none."""
        left = self._left.get(person.key, self._started)
        return None if left is None else time.monotonic() - left

    def gone(self, person: Participant) -> bool:
        return (self.away(person) or 0) > 60 * self.study.idle_minutes

    def seconds_left(self, person: Participant) -> float | None:
        """In the waiting room, or for the move that their table waits for."""
        if self.study.trying or person.stage not in (WAITING, PLAYING):
            return None
        if person.stage == WAITING:
            return self._waiting[person.name] + 60 * self.study.wait_minutes - time.monotonic()
        return self.tables[person.pair or 0].since + 60 * self.study.idle_minutes - time.monotonic()

    def wait(self, person: Participant) -> None:
        """Someone is ready to play. With an agent for a partner, they begin at once."""
        if person.invitation or (self.study.partner == PERSON and not self.study.trying):
            self.save(person._replace(stage=WAITING))
            self._waiting[person.name] = time.monotonic()
            self._match()
        else:
            seat: Any = ROLES[self._pairs % 2] if self.study.seat == EITHER else self.study.seat
            self.pair_up(person._replace(seat=person.seat or seat))

    def host_of(self, invitation: str | None) -> Participant | None:
        waiting = map(self.roster.named.__getitem__, self._waiting if invitation else ())
        return next((person for person in waiting if person.invitation == invitation), None)

    def _match(self) -> None:
        waiting = map(self.roster.named.__getitem__, () if self.study.trying else self._waiting)
        here = [person for person in waiting if self.away(person) is None]
        for first, second in zip(here[::2], here[1::2], strict=False):
            self.pair_up(first, second)

    def pair_up(self, *people: Participant) -> None:
        """The first may have chosen a seat. Otherwise the seats are drawn."""
        chosen, pair = people[0].seat or random.choice(ROLES), self._pairs + 1
        seated = [
            person._replace(stage=PLAYING, pair=pair, seat=seat, invitation="", waited=self._waited(person))
            for person, seat in zip(people, sorted(ROLES, key=lambda seat: seat != chosen), strict=False)
        ]
        self.save(*seated)
        self._pairs = pair
        self.table_of(seated[0])

    def _waited(self, person: Participant) -> float:
        return round(time.monotonic() - self._waiting[person.name], 1) if person.name in self._waiting else 0.0

    def _members(self, pair: int | None) -> list[Participant]:
        return list(self.roster.paired[pair].values()) if pair else []

    def table_of(self, person: Participant) -> Table | None:
        """Theirs, if they are playing or have finished, and nobody at it has withdrawn."""
        if not person.pair or person.outcome not in ("", FINISHED):
            return None
        if person.pair not in self.tables:
            members = self._members(person.pair)
            if any(one.outcome == WITHDRAWN for one in members):
                return None
            people: dict[Role, str] = {one.seat: one.name for one in members if one.seat}
            players = dict.fromkeys(ROLES, SCRIPTED if self.study.trying else self.study.partner) | people
            models = {role: self._model for role in ROLES if self._model and role not in people}
            earlier = next(iter(dialogues_in(path := self.roster.transcript(person.pair))), None)
            pair = Pair(self.study.cast(players), person.pair, models, path, earlier, sorted(people))
            self.tables[person.pair] = Table(pair)
        return self.tables[person.pair]

    def play(self, person: Participant, action: Mapping[str, Any]) -> None:
        if (table := self.table_of(person)) and person.seat:
            with self.moving(table):
                table.ready(person.seat) if action["do"] == "continue" else table.play(person.seat, action)

    @contextmanager
    def moving(self, table: Table) -> Iterator[None]:
        """A move that cannot be written is not shown: the table is then read again from its transcript."""
        try:
            yield
        except OSError:
            del self.tables[table.pair.number]
            raise
        self._show(*self._members(table.pair.number))
        self._go_on(table)

    def _go_on(self, table: Table) -> None:
        if table.pair.state.done:
            self._end(table, FINISHED)
        elif table.pair.state.turn in table.pair.agents and not table.thinking:
            table.thinking = True
            self.ask(table)

    def _end(self, table: Table, outcome: str) -> None:
        stage = CLOSING if outcome == FINISHED and not self.study.trying else OVER
        if playing := [one for one in self._members(table.pair.number) if one.stage == PLAYING]:
            late = None if outcome == FINISHED else table.pair.state.turn
            self.save(*(one._replace(stage=stage, outcome=IDLE if one.seat == late else outcome) for one in playing))

    def give_up(self, table: Table) -> None:
        """The seat whose turn it is will not move."""
        self._end(table, PARTNER_LOST)
        del self.tables[table.pair.number]

    def withdraw(self, person: Participant) -> None:
        if person.outcome == WITHDRAWN:
            return
        others = [one for one in self._members(person.pair) if one.name != person.name]
        others = [one._replace(stage=OVER, outcome=PARTNER_LOST) if one.stage == PLAYING else one for one in others]
        self.roster.withdraw(person, *others)
        self.tables.pop(person.pair or 0, None)
        self._show(self.roster.named[person.name], *others)

    def tick(self) -> None:
        """Act on the time that has passed."""
        self._match()
        for person in [self.roster.named[name] for name in self._waiting if not self.study.trying]:
            if self.gone(person) or (self.seconds_left(person) or 0) <= 0:
                outcome = IDLE if self.gone(person) else NO_PARTNER
                self.save(person._replace(stage=OVER, outcome=outcome, waited=self._waited(person)))
        for number, table in list(self.tables.items()):
            self._go_on(table)
            if self.study.trying or table.pair.state.done:
                if not table.thinking and all(self.away(one) is not None for one in self._members(number)):
                    del self.tables[number]
            elif time.monotonic() - table.since > 60 * self.study.idle_minutes:
                self.give_up(table)
