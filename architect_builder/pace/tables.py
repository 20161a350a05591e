"""The programs that the architect can choose between for each scene."""

import copy
import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from architect_builder.abstraction import Instruction, Program, blocks_of, primitive_program, rewrite, short_programs
from architect_builder.abstraction.corpus import Blocks, spans_of
from architect_builder.abstraction.programs import pattern_bits
from architect_builder.game import Board, Entry, Library, Moves, Scene, moves_for
from architect_builder.game.blocks import anchor_of

TRUSTED = 0.9  # the least factor of an entry in a cautious program

Parts = tuple[tuple[int, Blocks], ...]
"""A scene's first program: for each shape, its column and its single blocks, counted from that column."""


def parts_of(scene: Scene) -> Parts:
    return tuple(
        (x, tuple(block.moved(0, y) for block in shape.blocks) if y else shape.blocks) for shape, x, y in scene.placed
    )


def first_program(board: Board, parts: Parts) -> Program:
    return primitive_program(board, (block.moved(column, 0) for column, blocks in parts for block in blocks))


class Change(NamedTuple):
    """One abstraction phase: `entry` went into `slot`, at a time when the bandit's factors were `factors`."""

    slot: int
    entry: Entry
    factors: list[float]


class Arms(NamedTuple):
    """Some scenes' tables as arrays. Both have shape (scenes, programs, instructions), padded with -1."""

    slots: NDArray[np.intp]
    cells: NDArray[np.intp]

    @classmethod
    def of(cls, tables: Sequence[Sequence[Program]]) -> Arms:
        counts = np.zeros((len(tables), max(map(len, tables))), int)
        for row, table in zip(counts, tables, strict=True):
            row[: len(table)] = [len(program) for program in table]
        filled = np.arange(max(1, counts.max())) < counts[..., None]
        arrays = np.full((2, *filled.shape), -1)
        flat = [number for table in tables for program in table for instruction in program for number in instruction]
        arrays[:, filled] = np.array(flat, int).reshape(-1, 2).T
        return cls(*arrays)

    def worth(self, factors: NDArray[np.float64]) -> NDArray[np.float64]:
        """The worth of each program, or -1 for padding. Shape (scenes, programs)."""
        worth = np.append(factors, 1.0)[self.slots].prod(2)
        worth[:, 1:][self.slots[:, 1:, 0] < 0] = -1
        return worth


class Tables:
    """PACE's program tables. Each new entry prunes a table to its `keep` best programs, and adds their rewritings.

    A table depends only on its scene and on `changes`. So a scene met for the first time, such as a test scene, gets
    the table that it would have had all along, and influences nothing.
    """

    def __init__(self, board: Board, capacity: int, keep: int) -> None:
        self.board, self.keep = board, keep
        self.changes: list[Change] = []
        self._moves = [moves_for(board, Library(capacity=capacity))]
        self._tables: dict[Parts, tuple[int, list[Program]]] = {}
        self._arms: tuple[Sequence[Parts], Arms] | None = None

    def __deepcopy__(self, memo: object) -> Self:
        twin = copy.copy(self)  # what its lists and dicts hold is never changed
        vars(twin).update({name: copy.copy(value) for name, value in vars(self).items() if type(value) in (list, dict)})
        return twin

    @property
    def moves(self) -> Moves:
        return self._moves[-1]

    def introduce(self, change: Change) -> None:
        """Put an entry in the next free slot, or in place of another."""
        self._moves.append(moves_for(self.board, self.moves.library.put(change.slot, change.entry)))
        self.changes.append(change)
        self._arms = None

    def programs(self, parts: Parts, factors: Sequence[float]) -> list[Program]:
        """The table of one scene."""
        done, table = self._tables.get(parts) or (0, [first_program(self.board, parts)])
        for number, (slot, _, then) in enumerate(self.changes[done:], done):
            before, after = self._moves[number : number + 2]
            table = sorted(table, key=lambda program: -math.prod([then[used] for used, _ in program]))[: self.keep]
            if slot < before.size:
                table = [_without(before, program, slot) for program in table]
            table = list(dict.fromkeys(table + [rewrite(after, program, slot) for program in table]))
        self._tables[parts] = len(self.changes), table
        return table

    def of_all(self, scenes: Sequence[Parts], factors: Sequence[float]) -> list[list[Program]]:
        return [self.programs(parts, factors) for parts in scenes]

    def arms(self, scenes: Sequence[Parts], factors: Sequence[float]) -> Arms:
        if self._arms is None or self._arms[0] is not scenes:
            self._arms = scenes, Arms.of(self.of_all(scenes, factors))
        return self._arms[1]


def _without(moves: Moves, program: Program, slot: int) -> Program:
    """`program` with a retired entry spelt out in single blocks."""
    spelt: Iterable[Program] = (
        primitive_program(moves.board, blocks_of(moves, [i])) if i.slot == slot else (i,) for i in program
    )
    return tuple(instruction for part in spelt for instruction in part)


_spans = lru_cache(maxsize=4096)(spans_of)


class ParsedTables(Tables):
    """Tables parsed afresh from single blocks: the parse that is worth most now, and the shortest."""

    def __init__(self, board: Board, capacity: int, keep: int) -> None:
        super().__init__(board, capacity, keep)
        self._lattices: dict[Blocks, list[tuple[int, int, int, int]]] = {}
        self._slots: dict[int, int] = {}

    def introduce(self, change: Change) -> None:
        super().introduce(change)
        del self._moves[:-1]
        self._lattices = {}
        self._slots = {pattern_bits(entry.blocks): slot for slot, entry in enumerate(self.moves.library)}

    def _lattice(self, blocks: Blocks) -> list[tuple[int, int, int, int]]:
        """(start, end, slot, anchor cell) for each run of `blocks` that is an entry, by its end."""
        if blocks not in self._lattices:
            spans = [
                (start, end, self._slots[pattern]) for start, end, pattern in _spans(blocks) if pattern in self._slots
            ]
            spans += [(i, i + 1, int(block.vertical)) for i, block in enumerate(blocks)]
            spans.sort(key=lambda span: span[1])
            self._lattices[blocks] = [(*span, self.board.cell(*anchor_of(blocks[span[0] : span[1]]))) for span in spans]
        return self._lattices[blocks]

    def _parse(self, parts: Parts, factors: Sequence[float]) -> Program:
        program: Program = ()
        for column, blocks in parts:
            best: dict[int, tuple[float, Program]] = {0: (1.0, ())}
            for start, end, slot, cell in self._lattice(blocks):
                worth = best[start][0] * factors[slot]
                if end not in best or worth > best[end][0]:
                    best[end] = worth, (*best[start][1], Instruction(slot, cell + column))
            program += best[len(blocks)][1]
        return program

    def shortest(self, parts: Parts) -> Program:
        return self._parse(parts, [0.5] * self.moves.size)

    def programs(self, parts: Parts, factors: Sequence[float]) -> list[Program]:
        return list(dict.fromkeys([self._parse(parts, factors), self.shortest(parts)]))

    def arms(self, scenes: Sequence[Parts], factors: Sequence[float]) -> Arms:
        return Arms.of(self.of_all(scenes, factors))


class CoverTables(ParsedTables):
    """Tables of covers of each shape's cells, whatever its blocks: a short one, and one with only trusted entries."""

    def __init__(self, board: Board, capacity: int, keep: int) -> None:
        super().__init__(board, capacity, keep)
        self._covers: dict[tuple[Blocks, tuple[int, ...]], Program] = {}

    def introduce(self, change: Change) -> None:
        super().introduce(change)
        self._covers = {}

    def _trusted(self, factors: Sequence[float]) -> tuple[int, ...]:
        least = TRUSTED * max(factors[: self.moves.size])
        return tuple(slot for slot in range(2, self.moves.size) if factors[slot] >= least)

    def _find(self, scenes: Iterable[Parts], slots: tuple[int, ...]) -> None:
        """Searching for many at once is far quicker, and finds the same."""
        new = list({blocks: None for parts in scenes for _, blocks in parts if (blocks, slots) not in self._covers})
        found = short_programs(self.board, self.moves.library, list(map(self.board.bits, new)), slots=slots)
        for blocks, program in zip(new, found, strict=True):
            self._covers[blocks, slots] = program or primitive_program(self.board, blocks)

    def _parse(self, parts: Parts, factors: Sequence[float]) -> Program:
        self._find([parts], slots := self._trusted(factors))
        return tuple(Instruction(slot, cell + x) for x, blocks in parts for slot, cell in self._covers[blocks, slots])

    def of_all(self, scenes: Sequence[Parts], factors: Sequence[float]) -> list[list[Program]]:
        for slots in (self._trusted(factors), tuple(range(2, self.moves.size))):
            self._find(scenes, slots)
        return super().of_all(scenes, factors)
