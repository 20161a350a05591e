"""Who has taken part, on disk. A change is stored before anyone is shown it."""

import hmac
import json
import secrets
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from architect_builder.errors import InputError, reading
from architect_builder.files import read_text, write_bytes
from architect_builder.game import Role
from architect_builder.runs.run import TRANSCRIPTS

INSTRUCTIONS, QUIZ, PRACTICE, WAITING = "instructions", "quiz", "practice", "waiting"
PLAYING, CLOSING, OVER = "playing", "closing", "over"
IDLE, WITHDRAWN = "idle", "withdrawn"
PERSON_ID = "PROLIFIC_PID"
RECRUITERS = PERSON_ID, "STUDY_ID", "SESSION_ID"


class Participant(NamedTuple):
    """One person, with nothing that a recruiter knows them by.

    Attributes:
        name: A pseudonym.
        key: The digest of their browser's token, which alone lets anyone act for them.
        recruit: The digest of their recruiter's id, by which a second visit is known.
        outcome: Why they have stopped, once they have.
        began: When they agreed, in UTC.
        consent: The file with the text that they agreed to.
        practice: The blocks that they laid in the practice scene.
        invitation: What lets a friend take the other seat.
        waited: Seconds in the waiting room.
        answer: To the closing question.
    """

    name: str
    key: str
    recruit: str = ""
    stage: str = INSTRUCTIONS
    outcome: str = ""
    pair: int | None = None
    seat: Role | None = None
    began: str = ""
    consent: str = ""
    quiz_tries: int = 0
    practice: tuple[Any, ...] = ()
    practice_score: float | None = None
    invitation: str = ""
    waited: float | None = None
    answer: str = ""


class _Records:
    """JSON values by name, in an SQLite file."""

    def __init__(self, path: Path) -> None:
        self._path, self._file = path, sqlite3.connect(path)
        with self._change():
            for setting in ("journal_mode = WAL", "synchronous = NORMAL", "secure_delete = ON"):
                self._file.execute(f"PRAGMA {setting}")
            self._file.execute("CREATE TABLE IF NOT EXISTS records (name TEXT PRIMARY KEY, json TEXT)")

    @contextmanager
    def _change(self) -> Iterator[None]:
        try:
            with self._file:
                yield
        except sqlite3.Error as error:
            raise OSError(f"{self._path}: {error}") from None

    def read(self) -> dict[str, Any]:
        with self._change(), reading(self._path):
            return {name: json.loads(text) for name, text in self._file.execute("SELECT name, json FROM records")}

    def write(self, values: Mapping[str, Any]) -> None:
        """All of them, or none."""
        with self._change():
            rows = [(name, json.dumps(value)) for name, value in values.items()]
            self._file.executemany("INSERT OR REPLACE INTO records VALUES (?, ?)", rows)

    def erase(self, name: str | None = None) -> None:
        """Leave no trace of that record, or of any value that was written over."""
        with self._change():
            self._file.execute("DELETE FROM records WHERE name = ?", [name])
        with self._change():
            self._file.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._file.close()


class Roster:
    """The participants of the directory `out`, by `named`, `keyed` and `paired`. Their recruiters' ids lie apart.

    Attributes:
        secret: It opens the researcher's page.
        recruits: The digests of the recruiters' ids.
    """

    def __init__(self, out: Path) -> None:
        self.out, private = out, out / "private"
        private.mkdir(mode=0o700, exist_ok=True)
        self.secret, self._salt = _kept_secret(private / "secret.txt"), _kept_secret(private / "salt.txt")
        self._people, self._ids = _Records(out / "participants.sqlite"), _Records(private / "recruiter-ids.sqlite")
        self.named: dict[str, Participant] = {}
        self.keyed: dict[str, Participant] = {}
        self.paired: dict[int, dict[str, Participant]] = defaultdict(dict)
        self.recruits: set[str] = set()
        for data in self._people.read().values():
            self._index(Participant(**data))
        ids = self.ids()
        for person in self.named.values():  # in case a withdrawal was cut short
            if person.outcome == WITHDRAWN and (person.name in ids or self.transcript(person.pair).exists()):
                self._erase(person)

    def digest(self, text: str) -> str:
        return hmac.new(self._salt.encode(), text.encode(errors="replace"), "sha256").hexdigest()[:32]

    def transcript(self, pair: int | None) -> Path:
        return self.out / TRANSCRIPTS / f"pair-{pair or 0:04}.jsonl"

    def keep_consent(self, text: str) -> str:
        """Returns the name of the file that has that text."""
        if not (path := self.out / f"consent-{self.digest(text)[:8]}.txt").exists():
            write_bytes(path, text.encode())
        return path.name

    def ids(self) -> dict[str, dict[str, str]]:
        return self._ids.read()

    def _index(self, person: Participant) -> None:
        self.named[person.name] = self.keyed[person.key] = person
        self.recruits.add(person.recruit)
        if person.pair:
            self.paired[person.pair][person.name] = person

    def save(self, *people: Participant) -> None:
        self._people.write({person.name: person._asdict() for person in people})
        for person in people:
            self._index(person)

    def new_name(self, ids: Mapping[str, str]) -> str:
        """A pseudonym, under which those ids are now stored."""
        while (name := f"p-{secrets.token_hex(4)}") in self.named:
            pass
        if ids:
            self._ids.write({name: ids})
        return name

    def withdraw(self, person: Participant, *others: Participant) -> None:
        """Save the `others`, and keep only what tells that this `person` has been here. Their dialogue goes too."""
        self.save(gone := Participant(*person[:3], OVER, WITHDRAWN, person.pair), *others)
        self._erase(gone)

    def _erase(self, person: Participant) -> None:
        self._people.erase()
        self.transcript(person.pair).unlink(missing_ok=True)
        self._ids.erase(person.name)

    def close(self) -> None:
        self._people.close()
        self._ids.close()


def _kept_secret(path: Path) -> str:
    if not path.exists():
        write_bytes(path, f"{secrets.token_urlsafe(24)}\n".encode())
    with reading(path):
        if len(secret := read_text(path, 1000).strip()) < 16:
            raise InputError("a secret needs 16 characters or more; delete the file to get a new one")
    return secret
