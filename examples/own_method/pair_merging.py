"""A library learner that merges the commonest pair of entries at one offset, again and again."""

from collections import Counter

from architect_builder import Entry, Library, LibraryLearner
from architect_builder.abstraction import Examples, Proposal, blocks_of, short_programs
from architect_builder.game import moves_for


class PairMerging(LibraryLearner):
    def propose(self, library: Library, examples: Examples) -> Proposal | None:
        if library.is_full:
            return None
        board, moves, pairs = examples.board, moves_for(examples.board, library), Counter[Entry]()
        programs = short_programs(board, library, [board.bits(blocks) for blocks in examples.sequences])
        for program, count in zip(programs, examples.sequences.values(), strict=True):
            for start in range(len(program or ())):
                for later in program[start + 1 : start + 5]:  # near in the order of laying
                    pairs[Entry(blocks_of(moves, (program[start], later)))] += count
        new = (entry for entry, _ in pairs.most_common() if entry not in library.entries)
        return next((Proposal(len(library), entry) for entry in new), None)
