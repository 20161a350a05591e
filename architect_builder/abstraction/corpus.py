"""Description length when sequences of blocks are parsed afresh, and how an entry would change it."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Self

from architect_builder.abstraction.programs import pattern_bits, runs
from architect_builder.errors import InputError
from architect_builder.game import Block, Entry, Library
from architect_builder.progress import tracked

Blocks = tuple[Block, ...]
MOST_DROPPED = 8
MAX_RUNS = 4_100_000


def spans_of(blocks: Blocks) -> list[tuple[int, int, int]]:
    """(start, end, pattern) for each run of two or more blocks, by its end."""
    left, bottom = min(block.x for block in blocks), min(block.y for block in blocks)
    return list(runs([pattern_bits([block.moved(-left, -bottom)]) for block in blocks]))


def _shortest(spans: Iterable[tuple[int, int]], length: int) -> list[int]:
    """The fewest instructions for each prefix, given the spans (sorted by end) that one instruction can cover."""
    cost = [0]
    for start, end in spans:
        while len(cost) <= end:
            cost.append(cost[-1] + 1)
        cost[end] = min(cost[end], cost[start] + 1)
    return cost + [cost[-1] + extra for extra in range(1, length + 2 - len(cost))]


class _Sequence:
    def __init__(self, blocks: Blocks, weight: int) -> None:
        self.blocks, self.weight = blocks, weight
        self.spans: dict[int, list[tuple[int, int]]] = {}
        for start, end, pattern in spans_of(blocks):
            self.spans.setdefault(pattern, []).append((start, end))
        self.cost = 0
        self.savings: dict[int, int] = {}

    def parse(self, known: set[int]) -> None:
        length = len(self.blocks)
        usable = sorted((span for pattern in known & self.spans.keys() for span in self.spans[pattern]), key=_end)
        before = _shortest(usable, length)
        after = _shortest(sorted(((length - end, length - start) for start, end in usable), key=_end), length)
        self.cost, self.savings = before[-1], {}
        for pattern, spans in self.spans.items():
            if len(spans) == 1:
                cost = before[spans[0][0]] + 1 + after[length - spans[0][1]]
            else:
                cost = _shortest(sorted(usable + spans, key=_end), length)[-1]
            if cost < self.cost:
                self.savings[pattern] = self.cost - cost


def _patterns(entries: Iterable[Entry]) -> set[int]:
    return {pattern_bits(entry.blocks) for entry in entries}


def _end(span: tuple[int, int]) -> int:
    return span[1]


class Corpus:
    """Sequences of blocks, each with a count, parsed into the fewest instructions under a library.

    An entry may stand for any contiguous run of blocks that covers its cells. A change of library re-parses only the
    sequences that it touches.
    """

    def __init__(self, counts: Mapping[Blocks, int], library: Library) -> None:
        if (total := sum(math.comb(len(blocks), 2) for blocks in counts)) > MAX_RUNS:
            raise InputError(
                f"these programs have {total:,} runs of blocks, and the limit is {MAX_RUNS:,}; "
                "the learner 'cover' has no such limit"
            )
        self._sequences = [_Sequence(*one) for one in tracked(counts.items(), "listing runs of blocks", len(counts))]
        self._holders: dict[int, list[_Sequence]] = {}
        for sequence in self._sequences:
            for pattern in sequence.spans:
                self._holders.setdefault(pattern, []).append(sequence)
        self._rank = {pattern: rank for rank, pattern in enumerate(self._holders)}
        self._known = _patterns(library)
        self._savings = Counter[int]()
        self.length = 0
        self._reparse(self._sequences)

    def _reparse(self, sequences: Iterable[_Sequence]) -> None:
        for sequence in sequences:
            self._tally(sequence, -sequence.weight)
            sequence.parse(self._known)
            self._tally(sequence, sequence.weight)

    def _tally(self, sequence: _Sequence, weight: int) -> None:
        self.length += weight * sequence.cost
        for pattern, saving in sequence.savings.items():
            self._savings[pattern] += weight * saving
            if not self._savings[pattern]:
                del self._savings[pattern]

    def _toggle(self, patterns: set[int]) -> None:
        self._known ^= patterns
        self._reparse(dict.fromkeys(sequence for pattern in patterns for sequence in self._holders.get(pattern, ())))

    def use(self, entries: Iterable[Entry]) -> Self:
        """Parse with these entries in place of those so far."""
        self._toggle(self._known ^ _patterns(entries))
        return self

    def best(self, rng: random.Random | None = None, avoid: Entry | None = None) -> tuple[Entry, int] | None:
        """The new entry, other than `avoid`, that saves the most instructions, and how many; None if none saves any.

        Ties go to the first met or, with `rng`, to any.
        """
        savings: dict[int, int] = self._savings
        if avoid is not None:
            savings = dict(savings)
            savings.pop(pattern_bits(avoid.blocks), None)
        if not savings:
            return None
        most = max(savings.values())
        tied = sorted((pattern for pattern, saving in savings.items() if saving == most), key=self._rank.__getitem__)
        pattern = rng.choice(tied) if rng else tied[0]
        sequence = self._holders[pattern][0]
        start, end = sequence.spans[pattern][0]
        return Entry(sequence.blocks[start:end]), most

    def fill(self, library: Library) -> Library:
        """Add the best entry again and again, until `library` is full or none saves anything."""
        added: list[Entry] = []
        for _ in tracked(range(room := library.capacity - len(library)), "filling a library", room):
            if not (best := self.best()):
                break
            self._toggle(_patterns([best[0]]))
            added.append(best[0])
        return library.add(*added)

    def improve(self, library: Library, tries: int) -> Library:
        """Search for a library of this size that gives shorter programs. It is `library` itself unless one is found.

        Each try drops a few entries at random and refills greedily, with another entry first, and is kept unless it is
        worse. Single swaps would stall where a shared part is worth giving up only if several other entries change too.
        """
        rng, current, best, shortest = random.Random(0), library, library, self.length
        for _ in tracked(range(tries if len(library) > 2 and self._savings else 0), "searching for a library", tries):
            entries, length = list(current.entries[2:]), self.length
            dropped = rng.sample(entries, rng.randint(1, min(len(entries), MOST_DROPPED)))
            self._toggle(_patterns(dropped))
            added: list[Entry] = []
            while len(added) < len(dropped) and (found := self.best(rng, avoid=dropped[0])):
                self._toggle(_patterns([found[0]]))
                added.append(found[0])
            if self.length <= length:
                current = Library(capacity=library.capacity).add(
                    *(entry for entry in entries if entry not in dropped), *added
                )
                best, shortest = (current, self.length) if self.length < shortest else (best, shortest)
            else:
                self._toggle(_patterns(added) ^ _patterns(dropped))
        self.use(best)
        return best
