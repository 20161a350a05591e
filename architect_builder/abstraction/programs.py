"""Programs, and PACE's library learner over them: candidates, the best one, and rewriting."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from architect_builder.game import Block, Board, Entry, Library, Moves, moves_for


class Instruction(NamedTuple):
    """Place the entry in `slot` with its anchor at `cell`."""

    slot: int
    cell: int


Program = tuple[Instruction, ...]


def primitive_program(board: Board, blocks: Iterable[Block]) -> Program:
    return tuple(Instruction(int(block.vertical), board.cell(block.x, block.y)) for block in blocks)


def blocks_of(moves: Moves, program: Iterable[Instruction]) -> tuple[Block, ...]:
    return tuple(block for slot, cell in program for block in moves.blocks_at(slot, cell))


# A pattern is a set of cells up to translation: a bitboard whose rows are too long to wrap, shifted down to its anchor.
ROW = 64
LONGEST_RUN = 64  # instructions, in a candidate


def pattern_bits(blocks: Iterable[Block]) -> int:
    return sum((1 | 1 << (ROW if vertical else 1)) << (y * ROW + x) for x, y, vertical in blocks)


def normal(bits: int) -> int:
    return bits >> (bits & -bits).bit_length() - 1


def runs(pieces: Sequence[int], longest: int | None = None) -> Iterator[tuple[int, int, int]]:
    """(start, end, pattern) for each run of two or more pieces, by its end and then its start."""
    before = [0]
    for piece in pieces:
        before.append(before[-1] | piece)
    for end in range(2, len(before)):
        for start in range(max(0, end - (longest or end)), end - 1):
            bits = before[end] ^ before[start]
            yield start, end, bits >> (bits & -bits).bit_length() - 1


def candidates(board: Board, library: Library, programs: Iterable[Program]) -> list[tuple[Entry, int, int]]:
    """Each run of instructions that is not yet an entry, as (entry, instructions saved, occurrences), best first."""
    moves = moves_for(board, library)
    saved, found, first = _count(moves, programs)
    return [
        (Entry(blocks_of(moves, first[pattern])), saving, found[pattern]) for pattern, saving in saved.most_common()
    ]


def best_candidate(board: Board, library: Library, programs: Iterable[Program]) -> Entry | None:
    """The new entry that most shortens `programs`, or None if none does. Ties go to the one met first."""
    moves = moves_for(board, library)
    saved, _, first = _count(moves, programs)
    return Entry(blocks_of(moves, first[max(saved, key=saved.__getitem__)])) if saved else None


def _count(moves: Moves, programs: Iterable[Program]) -> tuple[Counter[int], Counter[int], dict[int, Program]]:
    patterns = [pattern_bits(entry.blocks) for entry in moves.library]
    known, width = set(patterns), moves.board.width
    saved, found, first = Counter[int](), Counter[int](), dict[int, Program]()
    for program, copies in Counter(programs).items():
        spans: dict[int, list[tuple[int, int]]] = {}
        for start, end, pattern in runs(
            [patterns[slot] << (cell // width * ROW + cell % width) for slot, cell in program], LONGEST_RUN
        ):
            if pattern not in known:
                spans.setdefault(pattern, []).append((start, end))
        for pattern, where in spans.items():
            start, end = where[0]
            if pattern not in first:
                first[pattern] = program[start:end]
            chosen = where if len(where) == 1 else _best_spans(where)
            saved[pattern] += copies * sum([end - start - 1 for start, end in chosen])
            found[pattern] += copies * len(chosen)
    return saved, found, first


def _best_spans(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The spans, sorted by end, that save the most without overlapping."""
    best: list[tuple[int, list[tuple[int, int]]]] = [
        (0, [])
    ]  # (saving, spans), each better and ending later than the last
    for start, end in spans:
        saving, chosen = next(option for option in reversed(best) if not option[1] or option[1][-1][1] <= start)
        if saving + end - start - 1 > best[-1][0]:
            best.append((saving + end - start - 1, [*chosen, (start, end)]))
    return best[-1][1]


def rewrite(moves: Moves, program: Program, slot: int) -> Program:
    """The shortest form of `program` in which runs of instructions are replaced by the entry in `slot`."""
    size, pieces = 2 * len(moves.library[slot]), [moves.stamp(used, cell) for used, cell in program]
    anchors: dict[tuple[int, int], int] = {}
    for start, bits in enumerate(pieces):
        for end in range(start + 2, len(pieces) + 1):
            bits |= pieces[end - 1]
            if bits.bit_count() >= size:
                anchor = (bits & -bits).bit_length() - 1
                if moves.stamp(slot, anchor) == bits:
                    anchors[start, end] = anchor
                break
    if not anchors:
        return program
    for start, end in reversed(_best_spans(list(anchors))):
        program = (*program[:start], Instruction(slot, anchors[start, end]), *program[end:])
    return program
