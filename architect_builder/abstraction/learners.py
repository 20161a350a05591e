"""Library learners: what decides which entry comes next, for PACE, the environments, the window and SB3 alike."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

from architect_builder.abstraction.corpus import Blocks, Corpus
from architect_builder.abstraction.programs import Program, best_candidate, blocks_of, primitive_program, rewrite
from architect_builder.errors import InputError
from architect_builder.game import Board, Entry, Library, moves_for
from architect_builder.plugins import find_plugin, plugin_names

GROUP = "architect_builder.learners"
TRIES = 300


class Examples:
    """What a learner learns from.

    Args:
        board: The board.
        sequences: Sequences of single blocks, such as shapes, and how often each occurs.
        programs: Gives the programs that are now preferred, as written with a library. By default they are the
            sequences, rewritten with each of its entries in turn.
        pictures: Whether only the cells were given, so that the sequences are merely one way to lay them.
    """

    def __init__(
        self,
        board: Board,
        sequences: Mapping[Blocks, int],
        programs: Callable[[Library], Iterable[Program]] | None = None,
        *,
        pictures: bool = False,
    ) -> None:
        self.board, self.sequences, self._programs, self.pictures = board, sequences, programs, pictures

    @classmethod
    def of_programs(cls, board: Board, library: Library, programs: Sequence[Program]) -> Examples:
        """From `programs` that are written with `library`."""
        moves = moves_for(board, library)
        return cls(board, Counter(blocks_of(moves, program) for program in programs), lambda _: programs)

    def programs(self, library: Library) -> Iterable[Program]:
        if self._programs is not None:
            return self._programs(library)
        moves, programs = moves_for(self.board, library), list[Program]()
        for blocks, count in self.sequences.items():
            program = primitive_program(self.board, blocks)
            for slot in range(2, len(library)):
                program = rewrite(moves, program, slot)
            programs += [program] * count
        return programs

    @cached_property
    def corpus(self) -> Corpus:
        """The sequences, ready to be parsed under any library."""
        return Corpus(self.sequences, Library())


class Proposal(NamedTuple):
    """Put `entry` in `slot`: the next free one, or in place of another entry."""

    slot: int
    entry: Entry


class LibraryLearner(ABC):
    """Chooses entries. Register a subclass in the entry-point group `architect_builder.learners` for `--learner`."""

    extra: ClassVar[str | None] = None
    """The extra that it needs installed."""
    searches: ClassVar[bool] = False
    """Whether `create` has a use for `tries`."""

    @classmethod
    def create(cls, *, seed: int, tries: int) -> Self:
        """The learner of a run with this `--seed` and `--search`."""
        return cls()

    @abstractmethod
    def propose(self, library: Library, examples: Examples) -> Proposal | None:
        """The next change to `library`, or None if none would help."""

    def grow(self, library: Library, examples: Examples) -> Library:
        """`library` after every change that it proposes."""
        while proposal := self.propose(library, examples):
            library = library.put(*proposal)
        return library


class PlanningLearner(LibraryLearner):
    """A learner that chooses all its entries at once. They are then proposed in order."""

    _planned: tuple[Examples, int, list[Entry]] | None = None

    @abstractmethod
    def plan(self, examples: Examples, count: int) -> Iterable[Entry]:
        """Up to `count` entries besides the two blocks."""

    def propose(self, library: Library, examples: Examples) -> Proposal | None:
        if library.is_full:
            return None
        if self._planned is None or self._planned[:2] != (examples, library.capacity):
            entries = list(self.plan(examples, library.capacity - 2))
            if not all(isinstance(entry, Entry) for entry in entries):
                raise InputError(f"{type(self).__name__}.plan must give Entry objects; make one with Entry(blocks)")
            object.__setattr__(self, "_planned", (examples, library.capacity, entries))  # a subclass may be frozen
            return self.propose(library, examples)
        return next((Proposal(len(library), e) for e in self._planned[2] if e not in library.entries), None)


@dataclass(frozen=True)
class RewritingLearner(LibraryLearner):
    """The paper's: the run of instructions that most shortens the preferred programs."""

    def propose(self, library: Library, examples: Examples) -> Proposal | None:
        entry = None if library.is_full else best_candidate(examples.board, library, examples.programs(library))
        return None if entry is None else Proposal(len(library), entry)


@dataclass(frozen=True)
class ParsingLearner(LibraryLearner):
    """The run of blocks that most shortens the sequences, when each is parsed afresh."""

    def propose(self, library: Library, examples: Examples) -> Proposal | None:
        best = None if library.is_full else examples.corpus.use(library).best()
        return best and Proposal(len(library), best[0])

    def grow(self, library: Library, examples: Examples) -> Library:
        return examples.corpus.use(library).fill(library)


class SwappingLearner(LibraryLearner):
    """Fills a library as `first` does, and then swaps one entry at a time towards the best that so many `tries` of a
    local search find.
    """

    searches = True

    @classmethod
    def create(cls, *, seed: int, tries: int) -> Self:
        return cls(ParsingLearner(), tries)

    def __init__(self, first: LibraryLearner, tries: int) -> None:
        self.first, self.tries = first, tries
        self._plan: tuple[Examples, Library, int] | None = None

    def propose(self, library: Library, examples: Examples) -> Proposal | None:
        if not library.is_full:
            return self.first.propose(library, examples)
        corpus = examples.corpus
        if self._plan is None or self._plan[0] is not examples or self._plan[1].capacity != library.capacity:
            greedy = ParsingLearner().grow(Library(capacity=library.capacity), examples)
            self._plan = examples, corpus.improve(greedy, self.tries), corpus.length
        _, plan, length = self._plan
        if corpus.use(library).length <= length:
            return None
        wanted = next(entry for entry in plan if entry not in library.entries)
        spare = [slot for slot, entry in enumerate(library) if entry not in plan.entries]
        return Proposal(min(spare, key=lambda slot: corpus.use(library.put(slot, wanted)).length), wanted)


def learner_names() -> list[str]:
    return plugin_names(GROUP)


def find_learner(name: str) -> type[LibraryLearner]:
    """The installed learner with this name. `module:Class` is found only in a module that is imported already."""
    return find_plugin(GROUP, "learner", name, LibraryLearner)  # type: ignore[type-abstract]
