"""Which library each seat will have at the next reset."""

import os
from collections.abc import Mapping

from architect_builder.abstraction import full_library
from architect_builder.agents import ScriptedBuilder, library_of, origin_of
from architect_builder.envs.options import Options
from architect_builder.errors import InputError, check_choice, check_int, reading, unknown
from architect_builder.game import ARCHITECT, BUILDER, ROLES, Game, Library, Role, Rules, Task

NAMED = ("growing", "primitives", "full")


class Libraries:
    """Each seat's library, and the count of solved episodes that makes it grow.

    Args:
        task: The task.
        rules: The rules.
        options: The environment's options.
        may_grow: False where the scenes are held out. A growing library is then the full one.

    Attributes:
        chosen: Whether the user said which library to have.
    """

    def __init__(self, task: Task, rules: Rules, options: Options, may_grow: bool) -> None:
        self._task, self._rules = task, rules
        library, capacity = "growing" if options.library is None else options.library, options.capacity
        paced = (options.grow_every, options.grow_from) != (Options.grow_every, Options.grow_from)
        self.chosen = paced or options.library is not None
        self._automatic = library == "growing"
        if paced and not self._automatic:
            raise InputError("grow_every and grow_from apply only to library='growing', and this library is fixed")
        if isinstance(library, str) and library in NAMED:
            first = Library(capacity=task.capacity if capacity is None else capacity)
            if library == "full" or (self._automatic and not may_grow):
                first = full_library(task, first.capacity)
        elif isinstance(library, Library):
            first = library
        elif isinstance(library, dict):
            with reading("the library"):
                first = Library.from_json(library)
        elif isinstance(library, str | os.PathLike) and os.path.exists(library):
            first = Library.load(library)
        else:
            raise InputError(f"{unknown('library', library, NAMED)}, or give a Library or the path of one")
        self.capacity = first.capacity if capacity is None else capacity
        self.by_role: dict[Role, Library] = dict.fromkeys(ROLES, self._checked(first))
        self._blocks = Library(capacity=self.capacity)
        self._games: dict[tuple[int, int], tuple[Game, Library, Library]] = {}
        self._every = check_int("grow_every", options.grow_every, 1)
        self._growing, self._solved = self._automatic and may_grow, 0
        self.count_solved((check_int("grow_from", options.grow_from, 2, self.capacity) - 2) * self._every)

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
        self._growing = self._automatic = False
        self.chosen = True

    def resume(self, library: Library) -> None:
        if not self._automatic or self.by_role[ARCHITECT].extends(self._checked(library)):
            return
        if full_library(self._task, self.capacity).extends(library):
            self.count_solved((len(library) - 2) * self._every - self._solved)
        else:
            self.set(library, None)

    def count_solved(self, episodes: int) -> None:
        if self._growing:
            self._solved += episodes
            if (size := 2 + self._solved // self._every) > len(self.by_role[ARCHITECT]):
                order = full_library(self._task, self.capacity)
                self.by_role = dict.fromkeys(ROLES, Library(order.entries[:size], self.capacity))
                self._growing = size < len(order)

    def seats(self, agents: Mapping[Role, object], share: bool) -> dict[Role, Library]:
        """Each seat's library with `agents` in them. An agent brings its own; with `share`, a seat that has none takes
        the other's.

        A builder that answers in cells must learn what the words mean, so it takes nobody's entries. Only the scripted
        builder is excepted, since it learns nothing, and a result's track says that it played.
        """
        architect, builder = agents.get(ARCHITECT), agents.get(BUILDER)
        architects, builders = library_of(architect), library_of(builder)
        if builders is None and self._rules.builder_actions == "cells" and type(builder) is not ScriptedBuilder:
            builders = self.by_role[BUILDER] if builder is None else self._blocks
            shared = origin.library if (origin := origin_of(builder)) else None
        else:
            shared = architects or builders
        shared = shared if share else None
        return {
            ARCHITECT: architects or shared or self.by_role[ARCHITECT],
            BUILDER: builders or shared or self.by_role[BUILDER],
        }

    def game(self, agents: Mapping[Role, object] | None = None, share: bool = False) -> Game:
        """The next episode's game."""
        seats = self.seats(agents, share) if agents else self.by_role
        architect, builder = seats[ARCHITECT], seats[BUILDER]
        key = id(architect), id(builder)
        if key not in self._games:
            if len(self._games) >= 64:
                self._games.clear()
            self._games[key] = Game.of(self._task.board, self._rules, architect, builder), architect, builder
        return self._games[key][0]
