"""The library: which entry sits in which slot."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from architect_builder.errors import InputError, check_format, check_int
from architect_builder.files import PathLike, read_json, write_json
from architect_builder.game.blocks import HORIZONTAL, VERTICAL, Entry
from architect_builder.game.limits import MAX_CAPACITY

FORMAT = 1


def _number(text: str) -> float:
    """Some tools write every number with a decimal point."""
    return int(value) if (value := float(text)).is_integer() else value


@dataclass(frozen=True)
class Library:
    """An immutable list of distinct entries. Slot 0 is the horizontal block and slot 1 the vertical.

    `len(library)` counts the filled slots; `capacity` counts all of them.
    """

    entries: tuple[Entry, ...] = (HORIZONTAL, VERTICAL)
    capacity: int = 30

    def __post_init__(self) -> None:
        object.__setattr__(self, "entries", tuple(self.entries))
        object.__setattr__(self, "capacity", check_int("capacity", self.capacity, 2, MAX_CAPACITY))
        if not all(isinstance(entry, Entry) for entry in self.entries):
            raise InputError("a library holds Entry objects; make one with Entry(blocks)")
        if self.entries[:2] != (HORIZONTAL, VERTICAL):
            raise InputError("a library starts with the horizontal block, then the vertical block")
        if len(self.entries) > self.capacity:
            raise InputError(
                f"the library is full: {len(self.entries)} entries do not fit its capacity of {self.capacity}"
            )
        slots: dict[Entry, int] = {}
        for slot, entry in enumerate(self.entries):
            if slots.setdefault(entry, slot) != slot:
                raise InputError(f"slots {slots[entry]} and {slot} of the library cover the same cells")

    def __deepcopy__(self, memo: object) -> Library:
        return self

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.entries)

    def __getitem__(self, slot: int) -> Entry:
        return self.entries[slot]

    @property
    def is_full(self) -> bool:
        return len(self.entries) == self.capacity

    def extends(self, other: Library) -> bool:
        """Whether it has each of the other's entries, in the same slot."""
        return self.entries[: len(other)] == other.entries

    def add(self, *entries: Entry) -> Library:
        """A library with `entries` in the next free slots."""
        return Library((*self.entries, *entries), self.capacity)

    def put(self, slot: int, entry: Entry) -> Library:
        """A library with `entry` in `slot`: the next free one, or in place of another entry."""
        check_int("the slot", slot, 2, len(self))
        return Library((*self.entries[:slot], entry, *self.entries[slot + 1 :]), self.capacity)

    def to_json(self) -> dict[str, Any]:
        return {"format": FORMAT, "capacity": self.capacity, "entries": [entry.to_json() for entry in self.entries]}

    @classmethod
    def from_json(cls, data: Any) -> Library:
        check_format(data, FORMAT)
        check_int("the number of entries", len(data["entries"]), 2, MAX_CAPACITY)
        return cls(tuple(map(Entry.from_json, data["entries"])), data["capacity"])

    def save(self, path: PathLike) -> None:
        write_json(path, self.to_json())

    @classmethod
    def load(cls, path: PathLike) -> Library:
        return read_json(path, cls.from_json, most_bytes=16_000_000, parse_float=_number)
