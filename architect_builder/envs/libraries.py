"""Which library each seat will have at the next reset."""

from __future__ import annotations

import os

from architect_builder.abstraction import full_library
from architect_builder.errors import InputError, check_choice, check_int, unknown
from architect_builder.files import PathLike
from architect_builder.game import ARCHITECT, BUILDER, ROLES, Game, Library, Role, Rules, Task

NAMED = ("growing", "primitives", "full")


class Libraries:
    """Each seat's library, and the count of solved episodes that makes it grow."""

    def __init__(
        self,
        task: Task,
        rules: Rules,
        library: str | PathLike | Library,
        capacity: int | None,
        grow_every: int,
        grow_from: int,
        may_grow: bool,
    ) -> None:
        self._task, self._rules = task, rules
        self._every = check_int("grow_every", grow_every, 1)
        self._growing, self._solved = library == "growing", 0
        if isinstance(library, str) and library in NAMED:
            first = Library(capacity=task.capacity if capacity is None else capacity)
            first = full_library(task, first.capacity) if library == "full" else first
        elif isinstance(library, Library):
            first = library
        elif isinstance(library, str | os.PathLike) and os.path.exists(library):
            first = Library.load(library)
        else:
            raise InputError(f"{unknown('library', library, NAMED)}, or give a Library or the path of one")
        self.capacity = first.capacity if capacity is None else capacity
        self.by_role: dict[Role, Library] = dict.fromkeys(ROLES, self._checked(first))
        self._games: dict[tuple[int, int], tuple[Game, Library, Library]] = {}
        self.count_solved((check_int("grow_from", grow_from, 2) - 2) * self._every)
        self._growing &= may_grow

    def __getstate__(self) -> dict[str, object]:
        return {**self.__dict__, "_games": {}}  # its keys are ids, which a copy's libraries will not have

    def _checked(self, library: Library) -> Library:
        if not isinstance(library, Library):
            raise InputError(f"expected a Library, not {type(library).__name__}")
        if library.capacity != self.capacity:
            raise InputError(
                f"the library's capacity is {library.capacity}, but the environment's is {self.capacity!r}"
            )
        return library

    def set(self, library: Library, role: Role | None) -> None:
        check_choice("role", role, (*ROLES, None))
        self.by_role.update(dict.fromkeys(ROLES if role is None else [role], self._checked(library)))
        self._growing = False

    def count_solved(self, episodes: int) -> None:
        if self._growing:
            self._solved += episodes
            if (size := 2 + self._solved // self._every) > len(self.by_role[ARCHITECT]):
                order = full_library(self._task, self.capacity)
                self.by_role = dict.fromkeys(ROLES, Library(order.entries[:size], self.capacity))
                self._growing = size < len(order)

    def game(self, role: Role = BUILDER, partner: object = None) -> Game:
        """The next episode's game. A `partner` in the seat `role` brings its own library, if it has one."""
        architect, builder = self.by_role[ARCHITECT], self.by_role[BUILDER]
        if partner is not None and (own := getattr(partner, "library", None)) is not None:
            architect, builder = (own, builder) if role == ARCHITECT else (architect, own)
        key = id(architect), id(builder)
        if key not in self._games:
            if len(self._games) >= 64:
                self._games.clear()
            self._games[key] = Game.of(self._task.board, self._rules, architect, builder), architect, builder
        return self._games[key][0]
