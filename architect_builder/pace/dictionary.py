"""The floor under pace-plus: its library and its words, with a lookup table for a builder. It needs no extra."""

import itertools
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, cast

from architect_builder.abstraction import Program
from architect_builder.agents import Agent, Exchange, SeatedAgent, check_board
from architect_builder.errors import InputError, check_int
from architect_builder.game import ARCHITECT, Board, Entry, Library, Moves, Role, Scene, Task, cells_of, unpack
from architect_builder.pace.learner import (
    check_learner,
    examples_of,
    first_parts,
    learner_for,
    settled,
    tables_for,
    training_scenes,
)
from architect_builder.pace.methods import PacePlus
from architect_builder.pace.settings import Settings
from architect_builder.pace.tables import Change, ParsedTables
from architect_builder.runs import Method, Run, Setup, Training

NOISY_HEARINGS = 15
STEPS_BETWEEN_REPORTS = 4


class DictionaryArchitect:
    """Says the shortest parse of each scene's program, with word k for entry k, and then stops."""

    def __init__(self, board: Board, library: Library, settings: Settings = PacePlus()) -> None:  # noqa: B008
        self.options = {"vocabulary": "free"}
        self.intent: int | None = None
        self._tables, self._settings = cast(ParsedTables, tables_for(board, library.capacity, settings)), settings
        self._to_say: list[tuple[int, int]] = []
        for slot, entry in enumerate(library.entries[2:], 2):
            self.introduce(slot, entry)

    @property
    def moves(self) -> Moves:
        return self._tables.moves

    @property
    def library(self) -> Library:
        return self.moves.library

    def introduce(self, slot: int, entry: Entry) -> None:
        self._tables.introduce(Change(slot, entry, []))

    def program(self, scene: Scene) -> Program:
        return self._tables.shortest(first_parts(self._tables.board, scene, self._settings))

    def sit(self, moves: Moves) -> None:
        check_board(self, self._tables.board, moves)

    def reset(self, scene: Scene | None) -> None:
        if scene is None:
            raise InputError("an architect was put in the builder's seat")
        self._to_say = list(reversed(self.program(scene)))

    def act(self, observation: Any, mask: Any) -> int | None:
        if not self._to_say:
            return None
        self.intent, cell = self._to_say.pop()
        return self.moves.codec.encode(self.intent, cell)


class DictionaryBuilder(SeatedAgent):
    """Adds the cells, from the pointer, that were most often right in the last `memory` exchanges with the word.

    Attributes:
        table: For each word, those exchanges' cells as bitboards shifted down to the pointer.
    """

    def __init__(self, board: Board, memory: int, table: dict[int, list[int]] | None = None) -> None:
        super().__init__()
        self.board, self.memory, self.table = board, memory, table or {}
        self.options = {"builder_actions": "cells", "pointer": True}

    def sit(self, moves: Moves) -> None:
        check_board(self, self.board, moves)
        super().sit(moves)

    def act(self, observation: Any, mask: Any) -> Any:
        _, built, word, pointer = self.layout.decode(observation)
        if word in self.table and pointer is not None:
            built |= Counter(self.table[word]).most_common(1)[0][0] << pointer
        return unpack(built & (1 << self.board.cells) - 1, self.board.cells)

    def learn(self, exchanges: Sequence[Exchange]) -> None:
        for e in exchanges:
            self.table[e.word] = [*self.table.get(e.word, ()), (e.target ^ e.grid) >> (e.pointer or 0)][-self.memory :]


def _exchanges(moves: Moves, program: Program, noise: float, rng: random.Random) -> Iterator[Exchange]:
    """A program's signalling games as the builder hears them, each from the correct grid, as in PACE's training."""
    grid = 0
    for slot, cell in program:
        target = grid | moves.stamp(slot, cell)
        yield Exchange(
            grid, rng.randrange(moves.library.capacity) if rng.random() < noise else slot, cell, grid, target, None
        )
        grid = target


@dataclass(frozen=True, kw_only=True)
class Dictionary(Method):
    """The library of pace-plus with a lookup table for a builder: the floor that a learner must be compared with."""

    resumes_exactly = True

    given: Literal["programs", "pictures"] = "programs"
    """What the architect gets of each scene: its blocks in order, shape by shape, or only its cells."""
    learner: str | None = None
    """The library learner: paper, contiguous, cover, stitch, or one that you installed. By default, pace-plus's."""
    hearings: int | None = None
    """How often each new entry is said in training, and remembered. By default once, or 15 times under noise."""
    most_scenes: int = PacePlus.most_scenes
    """A training split with more scenes than this is sampled once."""
    search: int = PacePlus.search
    """Tries in the search for a better library."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._plus()
        if self.hearings is not None:
            check_int("hearings", self.hearings, 1)

    def _plus(self) -> PacePlus:
        return PacePlus(given=self.given, learner=self.learner, most_scenes=self.most_scenes, search=self.search)

    @property
    def supervision(self) -> str:
        return self._plus().supervision

    def plugins(self) -> list[type]:
        return self._plus().plugins()

    def check_setup(self, setup: Setup, task: Task) -> None:
        check_learner(self, self.learner)
        if not setup.pointer:
            raise InputError("a dictionary looks up cells from the pointer, so it cannot play without one")

    def _hearings(self, run: Run) -> int:
        return self.hearings or (NOISY_HEARINGS if run.setup.noise else 1)

    def train(self, run: Training) -> None:
        if run.restore():
            return
        board, hearings, rng = run.task.board, self._hearings(run), random.Random(run.setup.seed)
        scenes = training_scenes(run.task, self.most_scenes, run.setup.seed)
        settings = settled(self._plus(), run.task)
        learner = learner_for(settings, run.setup.seed)
        examples = examples_of(board, [first_parts(board, scene, settings) for scene in scenes], given=self.given)
        architect, builder = (
            DictionaryArchitect(board, Library(capacity=run.capacity), settings),
            DictionaryBuilder(board, hearings),
        )
        interactions, unsaid = 0, set[int]()

        def teach(slots: Iterable[int]) -> None:
            """Play training scenes that use these entries, until each has been said often enough."""
            nonlocal interactions
            owed = Counter(dict.fromkeys(slots, hearings))
            unsaid.update(owed)
            for program in (architect.program(s) for _ in range(hearings) for s in rng.sample(scenes, len(scenes))):
                if owed.keys() & (said := [slot for slot, _ in program]):
                    builder.learn(list(_exchanges(architect.moves, program, run.setup.noise, rng)))
                    owed, interactions = owed - Counter(said), interactions + len(program)
                    unsaid.difference_update(said)
                if not owed:
                    return

        teach([0, 1])
        between_reports = max(STEPS_BETWEEN_REPORTS, settings.covers * run.capacity // 2)  # covers are slow to score
        for step in itertools.count():
            if not (proposal := learner.propose(architect.library, examples)):
                break
            if step % between_reports == 0:
                run.report(architect, builder, progress=min(1, step / run.capacity), interactions=interactions)
            architect.introduce(*proposal)
            teach([proposal[0]])
        if run.setup.noise:  # misheard words have crowded out those that were taught early and are seldom said
            teach(range(len(architect.library)))
        elif unsaid:  # of use only beside later entries
            teach(sorted(unsaid))
        run.report(architect, builder, progress=1, interactions=interactions)
        table = [[word, [list(cells_of(bits)) for bits in heard]] for word, heard in builder.table.items()]
        run.save(architect.library, state={"table": table})

    def load(self, run: Run, role: Role) -> Agent:
        board = run.task.board
        if role == ARCHITECT:
            return DictionaryArchitect(board, run.library, settled(self._plus(), run.task))
        table = {word: list(map(board.bits_from_json, heard)) for word, heard in run.checkpoint.state["table"]}
        return DictionaryBuilder(board, self._hearings(run), table)
