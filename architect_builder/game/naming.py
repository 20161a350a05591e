"""What the series game adds to a round. As in `round`, it is written once, for numbers and for arrays.

A set of lengths is a number whose bit k - 2 stands for the last k placements.
"""

from typing import Any, NamedTuple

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
