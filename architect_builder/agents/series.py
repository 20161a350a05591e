"""Architects of the series game that play from their observations and masks alone."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

from architect_builder.abstraction.regions import Region, Regions
from architect_builder.agents.interface import not_seated
from architect_builder.game import SERIES, Board, Moves, Naming, Scene, SeriesLayout, pack
from architect_builder.game.board import lowest_of


class Seen(NamedTuple):
    """An observation and its mask, as bitboards.

    Attributes:
        missing: What is left of each of the goal's shapes, for those that are not finished.
        entries: The filled slots after the two blocks, each against the left edge and the floor.
        recent: The placements that can be named, the latest first.
        scenes: Scenes left, with this one.
        legal: The set of unmasked actions.
    """

    goal: int
    built: int
    missing: list[Region]
    entries: tuple[int, ...]
    recent: list[int]
    scenes: int
    legal: int


class SeriesArchitect:
    """Lays each shape in as few placements as the library allows, and never names. A subclass overrides `choose`.

    It stops a scene that can no longer be built.
    """

    options: ClassVar[Mapping[str, Any]] = {"game": SERIES}

    def __init__(self) -> None:
        self._layout: SeriesLayout | None = None
        self.reset(None)

    def sit(self, moves: Moves) -> None:
        """It takes only the board and the capacity from `moves`."""
        if self._layout is None or (self._layout.board, self._layout.capacity) != (moves.board, moves.capacity):
            self._layout = SeriesLayout(moves.board, moves.capacity)
            self.regions: Regions = Regions(moves.board)

    @property
    def layout(self) -> SeriesLayout:
        if self._layout is None:
            raise not_seated(self)
        return self._layout

    @property
    def board(self) -> Board:
        return self.layout.board

    def reset(self, scene: Scene | None) -> None:
        """A series begins, and all else is forgotten."""
        self._scene: tuple[int, int] | None = None  # its goal, and the scenes left
        if self._layout:
            self.regions.clear()

    def act(self, observation: Any, mask: Any) -> int | None:
        layout = self.layout
        goal, built, _, _ = layout.decode(observation)
        entries, recent = layout.decode_series(observation)
        shapes, scenes = self.board.shapes_in(goal), int(observation[layout.rounds_at + 2])
        if self._scene != (goal, scenes):
            self._scene = goal, scenes
            self.begin_scene([self.board.drawn(shape) for shape in shapes], scenes)
        missing = [self.regions[shape].part(~built) for shape in shapes if shape & ~built]
        if built & ~goal or any(region.cover(()) is None for region in missing):
            return None
        return self.choose(Seen(goal, built, missing, tuple(entries[2:]), recent, scenes, pack(mask)))

    def begin_scene(self, shapes: list[int], scenes: int) -> None:
        """Is shown each new goal's shapes, against the left edge and the floor."""

    def choose(self, seen: Seen) -> int | None:
        return self.lay(seen, seen.missing[0])

    def lay(self, seen: Seen, region: Region) -> int | None:
        """The lowest placement of the region's cover that is open or else, where support forbids them all, a block."""
        blocks = 3, 1 | 1 << self.board.width
        slots = {entry: slot for slot, entry in enumerate((*blocks, *seen.entries))}
        for entries in (seen.entries, ()):
            for stamp in sorted(region.cover(entries) or (), key=lowest_of):
                action = self.board.codec.encode(slots[self.board.drawn(stamp)], lowest_of(stamp))
                if seen.legal >> action & 1:
                    return action
        return None

    def nameable(self, seen: Seen) -> dict[int, int]:
        """The entries that could be named now, each with its number of placements."""
        found, cells = {}, 0
        for last, stamp in enumerate(seen.recent, 1):
            cells |= stamp
            if last > 1 and seen.legal >> self.name(2, last) & 1:
                found[self.board.drawn(cells)] = last
        return found

    def name(self, slot: int, last: int) -> int:
        return Naming(slot, last).encode(self.layout.placements)

    def free_slot(self, seen: Seen) -> int | None:
        return slot if (slot := 2 + len(seen.entries)) < self.layout.capacity else None


class ShapeNamer(SeriesArchitect):
    """Names every whole shape that it has laid in at most 8 placements, in place of the least recently used entry."""

    def reset(self, scene: Scene | None) -> None:
        super().reset(scene)
        self._shape = 0  # the one that it last laid something of
        self._used: list[int] = []  # slots, from the least recently used

    def choose(self, seen: Seen) -> int | None:
        if whole := [last for last in self.nameable(seen).values() if sum(seen.recent[:last]) == self._shape]:
            slot = self.free_slot(seen) or [*self._used, 2][0]
            action: int | None = self.name(slot, whole[0])
        else:
            self._shape = next(shape for shape in self.board.shapes_in(seen.goal) if shape & ~seen.built)
            action = self.lay(seen, seen.missing[0])
            slot = self.board.codec.decode(action or 0)[0]
        self._used = [used for used in self._used if used != slot] + [slot] * (slot > 1)
        return action
