"""Library learners: what decides which entry comes next, for PACE, the environments, the window and SB3 alike."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from architect_builder.abstraction.corpus import Blocks, Corpus
from architect_builder.abstraction.programs import Program, best_candidate, blocks_of, primitive_program, rewrite
from architect_builder.game import Board, Entry, Library, moves_for


class Examples:
    """What a learner learns from.

    Args:
        board: The board.
        sequences: Sequences of single blocks, such as shapes, and how often each occurs.
        programs: Gives the programs that are now preferred, as written with a library. By default they are the
            sequences, rewritten with each of its entries in turn.
    """

    def __init__(
        self,
        board: Board,
        sequences: Mapping[Blocks, int],
        programs: Callable[[Library], Iterable[Program]] | None = None,
    ) -> None:
        self.board, self.sequences, self._programs = board, sequences, programs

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
    @abstractmethod
    def propose(self, library: Library, examples: Examples) -> Proposal | None:
        """The next change to `library`, or None if none would help."""

    def grow(self, library: Library, examples: Examples) -> Library:
        """`library` after every change that it proposes."""
        while proposal := self.propose(library, examples):
            library = library.put(*proposal)
        return library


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
