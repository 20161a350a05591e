"""The task `scatter`: a few entries of one library, anywhere on the grid and apart from each other."""

import itertools
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from architect_builder.errors import InputError, check_choice, check_int
from architect_builder.game.blocks import Block
from architect_builder.game.board import Board
from architect_builder.game.library import Library
from architect_builder.game.scene import Scene, Shape
from architect_builder.game.split import Row, Split
from architect_builder.game.task import Task, withheld

FORMAT = 5
SCATTER = "scatter"
MOST_ENTRIES, NOVEL_EVERY = 3, 10
TRAINING_OF_EACH_SIZE, HELD_OUT = 2_000, 200  # scenes

# Each has a cell in its bottom left corner, so its column and row are its anchor.
SHAPES = tuple(
    Shape(name, tuple(Block(*block) for block in blocks))
    for name, blocks in {
        "horizontal": [(0, 0, False)],
        "vertical": [(0, 0, True)],
        "square": [(0, 0, False), (0, 1, False)],
        "corner": [(0, 0, False), (0, 1, True)],
        "step": [(0, 0, False), (1, 1, False)],
        "bar": [(0, 0, False), (2, 0, False)],
    }.items()
)


class Triple(NamedTuple):
    """One entry at one place, with the bitboards of its `cells` and of all that are `near`: on them, or touching."""

    shape: Shape
    x: int
    y: int
    cells: int
    near: int


@dataclass(frozen=True)
class Scatter(Task):
    """`seed` draws the tenth of the (entry, x, y) triples that only the "novel" split has, and all the scenes.

    The test scenes are combinations of training triples that no training scene is.
    """

    seed: int = 0

    def __post_init__(self) -> None:
        check_int("task_seed", self.seed, 0)
        if self.shapes_per_scene != MOST_ENTRIES:
            raise InputError(f"a scene of {SCATTER!r} has 1 to {MOST_ENTRIES} entries; leave out shapes_per_scene")
        self._check_room()

    @classmethod
    def on(cls, board: Board, seed: int) -> Scatter:
        return cls(SCATTER, board, SHAPES, MOST_ENTRIES, len(SHAPES), seed=seed)

    @property
    def extents(self) -> tuple[Shape, ...]:
        """It needs a grid of 8 x 8, on which any entry leaves room for others."""
        return (Shape("corners", (Block(0, 0, False), Block(0, 6, True))),)

    @property
    def novelties(self) -> int:
        return len(self._triples) // NOVEL_EVERY

    @property
    def library(self) -> Library:
        return Library(capacity=len(SHAPES)).add(*(shape.entry for shape in SHAPES[2:]))

    @cached_property
    def _triples(self) -> list[Triple]:
        board, triples = self.board, []
        for shape in SHAPES:
            across, up = range(board.width - shape.width + 1), range(board.height - shape.height + 1)
            for y, x in itertools.product(up, across):
                cells = board.bits(shape.blocks) << board.cell(x, y)
                wide = cells | (cells & board.left_of[-2]) << 1 | (cells & ~board.left_of[1]) >> 1
                triples.append(Triple(shape, x, y, cells, wide | wide << board.width | wide >> board.width))
        return triples

    @cached_property
    def _rows(self) -> dict[str, list[Row]]:
        """The scenes of each split, as the numbers of their triples."""
        draw = random.Random(self.seed).random  # the one stream that every Python keeps the same
        order = sorted(range(len(self._triples)), key=lambda _: draw())
        novel, known = order[: self.novelties], order[self.novelties :]
        each = max(TRAINING_OF_EACH_SIZE, len(known))
        train = [row for size in (1, 2, 3) for row in itertools.islice(self._drawn(known, [size], draw), each)]
        test = _first_new(self._drawn(known, [2, 3], draw), train)
        alone = [(one,) for one in novel[: HELD_OUT // 3]]
        unseen = _first_new(itertools.chain(alone, self._drawn(novel, [2, 3], draw)), [])
        return {"train": train, "test": test, "novel": unseen}

    def _drawn(self, pool: list[int], sizes: list[int], draw: Callable[[], float]) -> Iterator[Row]:
        """Endless scenes of each of `sizes` in turn. Their first triples go round the pool, so none is left out."""
        triples = self._triples
        for first, size in zip(itertools.cycle(pool), itertools.cycle(sizes)):
            row, near = [first], triples[first].near
            for _ in range(100):  # the first two may leave no room for a third
                if len(row) == size:
                    yield tuple(sorted(row))
                    break
                if not triples[new := pool[int(draw() * len(pool))]].cells & near:
                    row.append(new)
                    near |= triples[new].near

    def _compose(self, triples: Iterable[Triple]) -> Scene:
        shapes, columns, rows, cells, _ = zip(*triples, strict=True)
        return Scene(shapes, columns, sum(cells), rows)

    @cached_property
    def _splits(self) -> dict[str, Split]:
        return {name: Split(self._compose, self._triples, rows) for name, rows in self._rows.items()}

    @cached_property
    def _training_goals(self) -> set[int]:
        return {sum(self._triples[one].cells for one in row) for row in self._rows["train"]}

    @cached_property
    def holds_out(self) -> bool:
        return True

    def trains_on(self, scene: Scene) -> bool:
        return self.board.holds(scene.blocks) and self.board.bits(scene.blocks) in self._training_goals

    @cached_property
    def training_shapes(self) -> dict[Shape, int]:
        return dict.fromkeys(self.shapes, 1)

    def for_training(self) -> Task:
        return replace(self, sealed=True)

    @cached_property
    def _named(self) -> dict[str, Triple]:
        return {self._compose([triple]).name: triple for triple in self._triples}

    def scene(self, name: str) -> Scene:
        """The scene with this name, such as "step@0,3+bar@4,0": each entry at its x and y."""
        parts = str(name).replace(" ", "").split("+")
        if len(parts) > MOST_ENTRIES or not all(part in self._named for part in parts):
            raise InputError(
                f"unknown scene {name!r:.80}; join 1 to {MOST_ENTRIES} of {', '.join(self._by_name)} with '+', each at "
                "an x and y where it fits the grid, as in 'step@0,3+bar@4,0'"
            )
        triples = [self._named[part] for part in parts]
        if any(one.cells & other.near for one, other in itertools.combinations(triples, 2)):
            raise InputError(f"the entries of scene {name!r} touch, and in {SCATTER!r} they lie apart")
        scene = self._compose(triples)
        if self.sealed and not self.trains_on(scene):
            raise withheld(f"the scene {name!r}")
        return scene

    def split(self, split: str | Sequence[str]) -> Sequence[Scene]:
        if isinstance(split, Iterable) and not isinstance(split, str):
            return super().split(split)
        check_choice("split", split, self._rows)
        if self.sealed and split != "train":
            raise withheld(f"the {split} split")
        return self._splits[split]

    def _identity(self) -> dict[str, Any]:
        return {SCATTER: self.seed, "board": self.board.to_json()}

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, "name": self.name, **self._identity()}


def _first_new(rows: Iterable[Row], taken: list[Row]) -> list[Row]:
    found, old = dict[Row, None](), set(taken)
    for row in rows:
        if row not in old:
            found[row] = None
        if len(found) == HELD_OUT:
            break
    return list(found)
