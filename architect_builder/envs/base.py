"""What every environment has: its options, spaces, libraries and rendering."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

import numpy as np
from gymnasium import spaces

from architect_builder.agents import Agent, library_of
from architect_builder.envs.libraries import Libraries
from architect_builder.envs.live import LIVE
from architect_builder.envs.options import OPTIONS, RULE_OPTIONS, Fixed, Options
from architect_builder.envs.partners import Partner, load_partners, other
from architect_builder.errors import InputError, check_choice, plain, reading
from architect_builder.game import (
    ARCHITECT,
    BUILDER,
    DialogueState,
    Game,
    GameState,
    Layout,
    Library,
    Role,
    Rules,
    SeriesState,
    View,
    load_task,
)
from architect_builder.game.board import pack
from architect_builder.game.observation import MOST_SHOWN
from architect_builder.game.rules import GAMES, PAPER, game_named
from architect_builder.render import draw_view

RENDER_MODES = ["ansi", "rgb_array", "human"]
FPS = 4
NO_MASK = "this seat has no mask: it answers in cells, or speaks in tokens or text"
NOT_STARTED = "no episode is in progress; call reset() first"


class GameEnv:
    """The part of an environment that does not depend on its API.

    Attributes:
        game: "paper", "series", "tokens" or "dialogue".
        task: The `Task`.
        rules: The `Rules`.
        scenes: The scenes of its split.
        layout: The `Layout` of an observation; `layout.planes(observation)` names its parts.
    """

    game = PAPER
    _options: Any = Options
    _rule_options: Sequence[str] = RULE_OPTIONS
    _rules_form: Any = Rules
    _state_form: Any = GameState
    _starts: tuple[str, ...] = ("scene", "state")  # what a reset may ask for
    _other: Role = BUILDER
    _partners: Sequence[Agent] = ()
    _scripted = False  # whether the built-in partner has the other seat

    def _configure(self, given: Mapping[str, Any], also: Sequence[str], role: Role = ARCHITECT) -> None:
        given, self.role = plain(given), role
        if (asked := game_named(given.pop("game", self.game))) != self.game:
            raise InputError(f"these options or agents are for {GAMES[asked]}, and this is {GAMES[self.game]}")
        for name in given:
            check_choice("option", name, [*(field.name for field in fields(self._options)), *self._rule_options, *also])
        o = self._options(**{name: value for name, value in given.items() if name not in self._rule_options})
        check_choice("render_mode", o.render_mode, [*RENDER_MODES, None])
        self.render_mode = o.render_mode
        self.rules: Rules = self._rules_from(o, {name: given[name] for name in self._rule_options if name in given})
        self.task = load_task(
            o.task, width=o.width, height=o.height, shapes_per_scene=o.shapes_per_scene, task_seed=o.task_seed
        )
        board, found = self.task.board, self._set_up(o)
        self._actions = self.layout.actions
        self._viewer: Any = None
        found |= {"width": board.width, "height": board.height, "shapes_per_scene": self.task.shapes_per_scene}
        for name, value in {**vars(o), **asdict(self.rules), **found, "capacity": self.layout.capacity}.items():
            if name not in ("task", "library"):
                setattr(self, name, value)
        LIVE.add(self)

    def _rules_from(self, o: Any, given: Mapping[str, Any]) -> Rules:
        return self._rules_form(**given)

    def _set_up(self, o: Any) -> dict[str, Any]:
        """Make what is particular to the game. Returns the values of any options that this has settled."""
        self.scenes = self.task.split(o.split)
        may_grow = o.split == "train" if isinstance(o.split, str) else all(map(self.task.trains_on, self.scenes))
        self._libraries = Libraries(self.task, self.rules, o, may_grow)
        self.layout = Layout(self.task.board, self._libraries.capacity)
        return {}

    def _seat_opposite(self, role: Role, partner: Partner) -> None:
        self._other = other(role)
        self._partners = load_partners(partner, self._other) or self._usual_partners()
        self._scripted = not self._partners

    def _usual_partners(self) -> list[Agent]:
        """None stands for the scripted partner that is built in."""
        return []

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        LIVE.add(self)

    def openings(self) -> list[GameState]:
        """The state of each episode that is in its first round."""
        raise NotImplementedError

    @property
    def library(self) -> Library:
        """The library that the next episode will have: this seat's or, with two seats, the architect's."""
        libraries = self._libraries
        seats = [libraries.seats({self._other: partner}, not libraries.chosen) for partner in self._partners]
        return max((seat[self.role] for seat in seats), key=len, default=libraries.by_role[self.role])

    @library.setter
    def library(self, library: Library) -> None:
        self.set_library(library)

    def set_library(self, library: Library, role: Role | None = None) -> None:
        """Use `library` from the next reset on, for one seat or both. This ends automatic growth."""
        if role == self._other and self._partners and all(map(library_of, self._partners)):
            raise InputError(f"the partner in the {role}'s seat brings a library of its own; change that one")
        self._libraries.set(library, role)

    def resume_library(self, library: Library) -> None:
        """Let a growing library go on from `library`, as when training resumes. A fixed one stays as it is."""
        self._libraries.resume(library)

    def _game_with(self, partner: Agent | None) -> Game:
        """The next episode's game. Unless a library was chosen, this seat has the partner's."""
        return self._libraries.game(None if partner is None else {self._other: partner}, not self._libraries.chosen)

    def answers_in_cells(self, role: Role) -> bool:
        return role == BUILDER and self.rules.builder_actions == "cells"

    def has_mask(self, role: Role) -> bool:
        return not self.answers_in_cells(role)

    def _observation_box(self) -> Any:
        high = np.ones(self.layout.size, np.int8)
        high[self.layout.counts] = MOST_SHOWN
        return spaces.Box(np.zeros_like(high), high, dtype=np.int8)

    def _seen_space(self, masked: bool) -> spaces.Space[Any]:
        mask = {"action_mask": spaces.Box(0, 1, (self._actions,), np.int8)} if masked else {}
        return spaces.Dict({"observation": self._observation_box(), **mask})

    def _agents_space(self) -> spaces.Space[Any]:
        """That of `_seen`."""
        return self._observation_box()

    def _seen(self, view: View) -> Any:
        """The observation that an agent or a Gymnasium client is given."""
        return self.layout.encode(view)

    def _action_space_of(self, role: Role) -> spaces.Space[Any]:
        return spaces.MultiBinary(self.layout.cells) if self.answers_in_cells(role) else spaces.Discrete(self._actions)

    def checked_action(self, role: Role, action: Any) -> Any:
        """An action as the rules take it. One that is out of range raises."""
        if role == BUILDER and self.rules.builder_actions == "cells":
            return pack(self._checked_grids(action, (self.layout.cells,)))
        try:
            if 0 <= (index := operator.index(action)) < self._actions:
                return index
        except TypeError:
            pass
        raise self._bad_action(role, action)

    def _bad_action(self, role: Role, action: object, form: str = "") -> InputError:
        shown = " ".join(repr(action).split())[:60]
        form = f"slot * {self.layout.cells} + cell{form}"
        return InputError(
            f"the {role}'s action must be a whole number from 0 to {self._actions - 1} ({form}), not {shown}"
        )

    def _checked_grids(self, grids: Any, shape: tuple[int, ...]) -> Any:
        grids = np.asarray(grids)
        if grids.shape != shape or not ((grids == 0) | (grids == 1)).all():
            raise InputError(
                f"with builder_actions='cells' the builder's action must be 0s and 1s in an array of shape {shape}"
            )
        return grids

    def _asked_state(self, options: Mapping[str, Any] | None, game: Game) -> Any:
        """The state that the options of a reset ask for, if any. Other options are ignored, as PettingZoo expects."""
        if not options or not (asked := [name for name in self._starts if options.get(name) is not None]):
            return None
        if len(asked) > 1:
            raise InputError(f"give reset either a {asked[0]!r} or a {asked[1]!r}, not both")
        if asked != ["state"]:
            return self._asked_start(asked[0], options[asked[0]], game)
        if type(state := options["state"]) is not self._state_form:
            with reading("the state to restore"):
                state = self._state_form.from_json(
                    state.to_json() if isinstance(state, GameState | SeriesState | DialogueState) else state
                )
        ours = self._fixed_parts(None, game)
        for what, their in self._fixed_parts(state, state.game).items():
            if their != ours[what]:
                raise InputError(f"the state to restore has {what} {their}, but this environment has {ours[what]}")
        return state

    def _asked_start(self, name: str, value: Any, game: Game) -> Any:
        return self._state_form.start(game, self.task.scene(value))

    def _fixed_parts(self, state: Any, game: Game) -> dict[str, object]:
        """What a restored `state` must share with this environment, whose own are those of None."""
        return {"board": game.board, "capacity": game.architect.capacity, "rules": game.rules}

    def _text(self, view: View) -> str:
        return view.to_text()

    def _pixels(self, view: View, scale: int) -> Any:
        return draw_view(view, scale)

    def _draw(self, view: View) -> Any:
        if self.render_mode == "ansi":
            return self._text(view)
        if self.render_mode == "rgb_array":
            return self._pixels(view, 24)
        if self.render_mode == "human":
            from architect_builder.render.window import Viewer

            self._viewer = self._viewer or Viewer(FPS)
            self._viewer.show(self._pixels(view, 48))
        return None

    def _close_window(self) -> None:
        if self._viewer is not None:
            self._viewer.close()


for _name in {*OPTIONS, "role", "rules", "scenes", "layout"} - {"library", "render_mode"}:
    setattr(GameEnv, _name, Fixed(_name))
