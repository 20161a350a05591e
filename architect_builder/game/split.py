"""Which of a task's scenes train, and which are held out."""

import bisect
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, overload

from architect_builder.errors import check_choice, check_int
from architect_builder.game.board import Board
from architect_builder.game.scene import Scene, Shape

TEST_OFFSET = 7
LONE_SHAPE_EVERY = 5
KEPT_SCENES = 2_500  # a split no larger than this keeps the scenes that it has made

Row = tuple[int, ...]
"""A scene, as the index of each of its shapes."""


def rotations(shapes: Sequence[int], each: int) -> tuple[Row, ...]:
    """Row i has shapes i, i + 7, i + 14 and so on, round the list (i + 1 and so on with exactly 7 shapes).

    So each shape is equally common at each position.
    """
    count = len(shapes)
    offset = TEST_OFFSET % count or 1
    return tuple(tuple(shapes[(first + place * offset) % count] for place in range(each)) for first in range(count))


class HeldOut(NamedTuple):
    """The test scenes. Training has every other scene, less those that are the same as one `by` cells or by shapes."""

    scenes: tuple[Row, ...] = ()
    by: Literal["cells", "shapes"] = "cells"

    @classmethod
    def usual(cls, shapes: Sequence[Shape], each: int) -> HeldOut:
        """The rule for a task that brings no split. Of shapes that look the same, the first stands for all."""
        firsts: dict[object, int] = {}
        for index, shape in enumerate(shapes):
            firsts.setdefault(shape.entry, index)
        distinct = list(firsts.values())
        if each == 1:
            return cls(tuple((index,) for index in distinct[LONE_SHAPE_EVERY - 1 :: LONE_SHAPE_EVERY]))
        return cls(rotations(distinct, each) if len(distinct) > 1 else ())

    def to_json(self) -> dict[str, Any]:
        return {"scenes": [list(row) for row in self.scenes], "by": self.by}

    @classmethod
    def from_json(cls, data: Any) -> HeldOut:
        return cls(tuple(map(tuple, data["scenes"])), data["by"])

    def check(self, shapes: int, each: int) -> None:
        check_choice("way to tell scenes apart", self.by, ("cells", "shapes"))
        for row in self.scenes:
            check_int("the number of shapes in a test scene", len(row), each, each)
            for index in row:
                check_int("a test scene's shape", index, 0, shapes - 1)


class TrainingRows:
    """Every row of `each` shapes but those `held_out`, in order. They are counted, not listed: there may be 10 ** 16.

    Shapes that `held_out` does not tell apart are of one kind, which is named by the first of them.
    """

    def __init__(self, board: Board, shapes: Sequence[Shape], each: int, held_out: HeldOut) -> None:
        self._shapes, self._each = shapes, each
        self._bits = [board.bits(shape.blocks) for shape in shapes]
        self._widths = sorted({shape.width for shape in shapes})
        self._left = (*board.left_of, board.left_of[-1])
        self._kinds_by_look: dict[tuple[int, int], list[int]] = defaultdict(list)
        self._members: dict[int, list[int]] = defaultdict(list)
        self._kind = []
        for index, shape in enumerate(shapes):
            kinds = self._kinds_by_look[shape.width, self._bits[index]]
            if held_out.by == "shapes" or not kinds:
                kinds.append(index)
            self._kind.append(kinds[-1])
            self._members[kinds[-1]].append(index)
        self._absent = set(held_out.scenes)
        if held_out.by == "cells":
            self._absent = {alike for row in held_out.scenes for alike in self._readings(self._goal(row), each)}
        # After each start of an absent row: how many rows are absent that go on with one shape of each kind.
        lost: dict[Row, Counter[int]] = defaultdict(Counter)
        for row in self._absent:
            for place, kind in enumerate(row):
                lost[row[:place]][kind] += math.prod(len(self._members[later]) for later in row[place + 1 :])
        self._gaps = {start: self._gaps_of(counts, each - 1 - len(start)) for start, counts in lost.items()}
        self.count: int = len(shapes) ** each - self._gaps.get((), ([], [0]))[1][-1]

    def _gaps_of(self, lost: Counter[int], later: int) -> tuple[list[int], list[int]]:
        """For each next shape that loses rows: where its rows end, and how many are lost before it (and in all)."""
        shapes = sorted(shape for kind in lost for shape in self._members[kind])
        totals = list(itertools.accumulate((lost[self._kind[shape]] for shape in shapes), initial=0))
        rows = len(self._shapes) ** later
        return [(shape + 1) * rows - total for shape, total in zip(shapes, totals[1:], strict=True)], totals

    def __getitem__(self, index: int) -> Row:
        row: Row = ()
        kinds: Row = ()
        for later in reversed(range(self._each)):
            if gaps := self._gaps.get(kinds):
                index += gaps[1][bisect.bisect_right(gaps[0], index)]
            shape, index = divmod(index, len(self._shapes) ** later)
            row, kinds = (*row, shape), (*kinds, self._kind[shape])
        return row

    def _goal(self, row: Row) -> int:
        columns = itertools.accumulate((self._shapes[index].width + 1 for index in row), initial=0)
        return sum(self._bits[index] << column for index, column in zip(row, columns, strict=False))

    def _readings(self, goal: int, shapes: int) -> Iterator[Row]:
        """Each row of kinds that draws `goal`. Shapes with gaps in them can draw one goal in several ways."""
        if not shapes or not goal:
            yield from [()] * (not shapes and not goal)
            return
        for width in self._widths:
            part = goal & self._left[width + 1]
            for kind in self._kinds_by_look.get((width, part), ()):
                yield from ((kind, *rest) for rest in self._readings((goal ^ part) >> width + 1, shapes - 1))

    def occurrences(self) -> list[int]:
        """How often each shape stands in these rows."""
        lost = Counter[int]()
        for row in self._absent:
            rows = math.prod(len(self._members[kind]) for kind in row)
            for kind in row:
                lost[kind] += rows // len(self._members[kind])
        return [self._each * len(self._shapes) ** (self._each - 1) - lost[kind] for kind in self._kind]

    def draws(self, goal: int) -> bool:
        """Whether one of these rows, side by side, has just the cells of the bitboard `goal`."""
        return any(row not in self._absent for row in self._readings(goal, self._each))


class Split(Sequence[Scene]):
    """The scenes of one split, each made when asked for, so that a million cost nothing to hold."""

    def __init__(
        self, compose: Callable[[list[Any]], Scene], shapes: Sequence[Any], rows: TrainingRows | Sequence[Row]
    ) -> None:
        self._compose, self._shapes, self._rows = compose, shapes, rows
        self._count = rows.count if isinstance(rows, TrainingRows) else len(rows)
        self._made: dict[int, Scene] = {}

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, index: int) -> Scene: ...
    @overload
    def __getitem__(self, index: slice) -> list[Scene]: ...
    def __getitem__(self, index: int | slice) -> Scene | list[Scene]:
        if type(index) is int and index in self._made:
            return self._made[index]
        picked = range(self._count)[index]
        if isinstance(picked, range):
            return [self[i] for i in picked]
        scene = self._compose([self._shapes[i] for i in self._rows[picked]])
        if self._count <= KEPT_SCENES:
            self._made[picked] = scene
        return scene
