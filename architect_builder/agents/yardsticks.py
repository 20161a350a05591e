"""Architects of the series game that are shown what no player is. They are there to be measured against."""

import itertools
from typing import Any

from architect_builder.abstraction.regions import Region, Regions
from architect_builder.agents.namer import Forecast, Namer, Planner
from architect_builder.agents.series import SeriesArchitect
from architect_builder.errors import InputError
from architect_builder.game import ARCHITECT, Game, Moves, Rules, Series, SeriesState

USES = 100.0  # of a part, to one who counts on it
WIDTH, MOST_AHEAD = 6, 48  # libraries in the beam; scenes
PATIENCES, MARGINS = (0.6, 0.85, 1.0), (-0.5, 1.5)  # the ways to play a scene


class PartNamer(Planner):
    """Is told the hidden parts, and names each one when it first lies in a goal."""

    _parts: tuple[int, ...] = ()

    def peek(self, series: Series) -> None:
        if not series.parts:
            raise InputError("this task has no hidden parts to be told")
        self._parts = series.parts

    def foresee(self, shapes: list[int], scenes: int) -> Forecast:
        return Forecast({self.regions[part]: USES for part in self._parts}, [], 0, list(self._parts))


class _Informed(Planner):
    """Plays one scene under a forecast that it is given."""

    def __init__(self, moves: Moves, regions: Regions, forecast: Forecast, margin: float) -> None:
        super().__init__()
        self.sit(moves)
        self.regions, self._given, self.margin = regions, forecast, margin

    def foresee(self, shapes: list[int], scenes: int) -> Forecast:
        return self._given

    def scene_from(self, state: SeriesState) -> tuple[SeriesState, list[int | None]]:
        """The state after it has played the scene in progress, and its moves."""
        layout, scene, moves = self.layout, state.tally.scenes, list[int | None]()
        while state.tally.scenes == scene:
            view = state.view(ARCHITECT)
            both = layout.encode(view, view.legal(), layout.actions)
            moves.append(move := self.act(both[: layout.size], both[layout.size :]))
            state = state.stop() if move is None else state.play(move)[0]
        return state, moves


class Foresight(SeriesArchitect):
    """Sees the whole series in advance, and plans it by a beam search over ways to play each scene.

    What it finds is a cost that can be reached, not the least that is possible. It counts on a literal builder.
    """

    _plan: list[int | None] | None = None

    def sit(self, moves: Moves) -> None:
        super().sit(moves)
        self._moves = moves

    def _forecast(self, later: list[list[int]], patience: float, candidates: list[int]) -> Forecast:
        """Each scene counts for `patience` times as much as the one before."""
        expected: dict[Region, float] = {}
        for wait, shapes in enumerate(later[:MOST_AHEAD]):
            for region in (self.regions[shape] for shape in shapes):
                expected[region] = expected.get(region, 0) + patience**wait
        return Forecast(expected, [], 0, list(dict.fromkeys([*candidates, *(region.cells for region in expected)])))

    def peek(self, series: Series) -> None:
        board, moves, namer = self.board, self._moves, Namer()
        namer.sit(moves)
        namer.regions = self.regions
        scenes = [[board.drawn(shape) for shape in board.shapes_in(goal)] for goal in series.goals]
        beam = [(SeriesState.start(Game(Rules(), moves, moves), series), list[int | None]())]
        for done, shapes in enumerate(scenes, 1):
            namer.begin_scene(shapes, len(scenes) - done + 1)
            candidates = [*series.parts, *namer.forecast.candidates]
            forecasts = [self._forecast(scenes[done:], patience, candidates) for patience in PATIENCES]
            reached: dict[frozenset[int], tuple[float, SeriesState, list[int | None]]] = {}
            for (state, before), forecast, margin in itertools.product(beam, forecasts, MARGINS):
                after, played = _Informed(moves, self.regions, forecast, margin).scene_from(state)
                entries = frozenset(entry.drawn for entry in after.game.architect.placements[2:])
                ahead = sum(times * region.length(entries) for region, times in forecasts[0].expected.items())
                if entries not in reached or after.tally.cost + ahead < reached[entries][0]:
                    reached[entries] = after.tally.cost + ahead, after, before + played
            beam = [found[1:] for found in sorted(reached.values(), key=lambda found: found[0])[:WIDTH]]
        self._plan = beam[0][1][::-1]

    def act(self, observation: Any, mask: Any) -> int | None:
        return self._plan.pop() if self._plan else None
