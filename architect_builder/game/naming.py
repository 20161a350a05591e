"""What the series game adds to a round. As in `round`, it is written once, for numbers and for arrays.

A set of lengths is a number whose bit k - 2 stands for the last k placements.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from architect_builder.game.rules import scene_cost

LONGEST = 8  # placements in one naming
LENGTHS = LONGEST - 1
NAMINGS = 8  # in one scene


class Naming(NamedTuple):
    """The architect makes the `last` so many placements the entry in `slot`."""

    slot: Any
    last: Any

    def encode(self, placements: int) -> Any:
        """Its action. Namings come after the `capacity * cells` actions that are `placements`."""
        return placements + (self.slot - 2) * LENGTHS + self.last - 2

    @classmethod
    def decode(cls, action: Any, placements: int) -> Naming:
        slot, last = divmod(action - placements, LENGTHS)
        return cls(slot + 2, last + 2)


def naming_actions(capacity: int) -> int:
    """How many actions are namings."""
    return (capacity - 2) * LENGTHS


def open_lengths(laid: Any, repeated: Any, namings: Any) -> Any:
    """The lengths that may be named, of so many placements, where those `repeated` would be an entry again."""
    return (1 << laid) - 1 >> 1 & ~repeated & -1 * (namings < NAMINGS)


def open_slots(size: Any, capacity: int) -> Any:
    """How many slots, from slot 2 on, a naming may go into: the filled ones, and the first empty one."""
    return size - 1 - (size == capacity)


def may_name(naming: Naming, lengths: Any, size: Any, capacity: int) -> Any:
    return (naming.slot - 2 < open_slots(size, capacity)) & (lengths >> naming.last - 2 & 1 == 1)


class Tally(NamedTuple):
    """Sums over the finished scenes of a series."""

    scenes: Any = 0
    instructions: Any = 0
    cost: Any = 0
    built: Any = 0
    score: Any = 0.0

    def add(self, instructions: Any, solved: Any, goal_cells: Any, score: Any) -> Tally:
        cost = self.cost + scene_cost(instructions, solved, goal_cells)
        return Tally(self.scenes + 1, self.instructions + instructions, cost, self.built + solved, self.score + score)

    def mean(self, total: Any) -> Any:
        """One of its sums for each scene; 0 until one has finished."""
        return total / (self.scenes + (self.scenes == 0))

    def facts(self, length: int) -> dict[str, Any]:
        """What both seats are told, in a series of that many scenes. It says nothing of the scene in progress."""
        return {
            "is_success": self.built == length,
            "score": self.mean(self.score),
            "scenes": self.scenes + 0,  # a copy, if it is an array
            "cost": self.mean(self.cost),
        }
