"""Many series in progress: what `SeriesState` adds to a `GameState`, added to a `Batch`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from architect_builder.envs.batch import Batch
from architect_builder.envs.grids import ALL, Array, Rows, count_cells
from architect_builder.envs.named_grids import NamedGrids
from architect_builder.game import (
    ARCHITECT,
    BUILDER,
    Game,
    Message,
    Naming,
    Role,
    Rules,
    Series,
    SeriesLayout,
    SeriesState,
)
from architect_builder.game.board import to_words, unpack
from architect_builder.game.naming import LENGTHS, NAMINGS, may_name, open_lengths, open_slots
from architect_builder.game.observation import MOST_SHOWN
from architect_builder.game.round import NOTHING, open_to
from architect_builder.game.tally import Tally

_UNPACKED = np.array([unpack(lengths, LENGTHS) for lengths in range(1 << LENGTHS)])


class SeriesBatch(Batch):
    """N series in step. `done` marks those that are over, and the rest of a `Batch` is of their scenes in progress."""

    layout: SeriesLayout
    grids: Any

    def __init__(self, count: int, layout: SeriesLayout, rules: Rules, length: int) -> None:
        super().__init__(count, layout, rules, NamedGrids(count, layout.board, layout.capacity, rules))
        self.length, self.series = length, [Series(())] * count
        self._goals = np.zeros((count, length, len(self.goal)), np.uint64)
        self.tally = Tally(*np.zeros((4, count), np.int64), np.zeros(count))  # type: ignore[call-arg]
        self.namings, self.named = np.zeros(count, np.intp), np.zeros(count, bool)
        self._open: Array | None = None

    @property
    def instructions(self) -> Array:
        return self.tally.instructions + (self.round + self.namings - self.named) * ~self.done

    @property
    def shares_library(self) -> bool:
        return True

    def library_sizes(self, role: Role) -> Array:
        return self.grids.size.astype(np.int64)

    def words(self) -> Array:
        return self.library_sizes(ARCHITECT)

    def facts(self, told: Role, over: Array) -> dict[str, Array]:
        return self.tally.facts(self.length)

    def begin(self, rows: NDArray[np.intp], game: Game, series: Sequence[Series]) -> None:
        for row, one in zip(rows.tolist(), series, strict=True):
            self.series[row] = one
            self._goals[row] = to_words(one.goals, self.board.cells)
        for sums in self.tally:
            sums[rows] = 0
        self.grids.start(rows, game)
        self._next_scenes(rows)

    def _next_scenes(self, rows: NDArray[np.intp]) -> None:
        goals = self._goals[rows, self.tally.scenes[rows]].T
        self._set_goals(rows, goals, count_cells(goals))
        self.namings[rows], self.named[rows], self._open = 0, False, None
        self.grids.clear(rows)

    def restore(self, rows: NDArray[np.intp], state: Any) -> None:
        self.begin(rows, state.game, [state.series] * len(rows))
        super().restore(rows, state.now)
        if state.naming:
            sent = self.board.codec.decode(state.naming.encode(self.layout.placements))
            self.message.word[rows], self.message.pointer[rows] = sent
        for sums, value in zip(self.tally, state.tally, strict=True):
            sums[rows] = value
        self.namings[rows], self.named[rows] = state.namings, state.named
        self.grids.remember(rows, state.recent)

    def state(self, row: int, scene: Any, turn: Role) -> Any:
        tally = Tally(*(sums[row].item() for sums in self.tally))
        series, naming = self.series[row], None
        now = super().state(row, series.scene_after(tally.scenes), turn)
        if now.sent is not None and now.sent >= self.layout.placements:
            naming = Naming.decode(now.sent, self.layout.placements)
            now = now._replace(message=Message(naming.slot, NOTHING))
        recent, namings = self.grids.recent_of(row), int(self.namings[row])
        return SeriesState(series, now, recent, namings, tally, naming, bool(self.named[row]))

    def _lengths(self) -> Array:
        """The lengths that may be named. It also brings the legal placements up to date."""
        if self._open is None:
            self.grids.settle(self.built)
            self._open = open_lengths(self.grids.laid, self.grids.repeated(), self.namings)
        return self._open

    def _name(self, message: Message, speaking: Array) -> None:
        """A naming's action decodes to a word past the library, which is never heard."""
        grids, lengths = self.grids, self._lengths()
        rows = np.flatnonzero(speaking & (message.word >= grids.capacity))
        naming = Naming.decode(self.board.codec.encode(*(part[rows] for part in message)), self.layout.placements)
        legal = may_name(naming, lengths[rows], grids.size[rows], grids.capacity)
        if len(rows := rows[legal]):
            grids.name(rows, Naming(naming.slot[legal], naming.last[legal]), self.built)
            self.namings[rows] += 1
            self.named[rows] = True

    def speak(self, message: Message, speaking: Array, misheard: Array | int = NOTHING) -> None:
        self._name(message, speaking)
        super().speak(message, speaking, misheard)

    def build(self, slots: Array, cells: Array) -> Array:
        self._lengths()
        return super().build(slots, cells)

    def play(self, message: Message, playing: Array) -> Array:
        self._name(message, playing)
        return super().play(message, playing)

    def stop(self, stopping: Array) -> None:
        self._finish(stopping)

    def _end_round(self, built: Array) -> Array:
        over_before = self.done
        self.round -= self.named | over_before
        rewards = super()._end_round(built)
        self.named[:], self._open = False, None
        ended, self.done = self.done > over_before, over_before.copy()
        self._finish(ended)
        return rewards

    def _finish(self, ended: Array) -> None:
        """Add these episodes' scenes to their tallies, and go on to the next."""
        if not len(rows := np.flatnonzero(ended)):
            return
        outcome = self.round + self.namings, self.wrong == 0, self.goal_cells, self.scores()
        added = Tally(*(sums[rows] for sums in self.tally)).add(*(part[rows] for part in outcome))
        for sums, new in zip(self.tally, added, strict=True):
            sums[rows] = new
        self.done[rows] = last = added.scenes == self.length
        self._next_scenes(rows[~last])

    def observe(self, role: Role, rows: Rows = ALL) -> NDArray[np.int8]:
        layout, grids = self.layout, self.grids
        more = [
            (start + at * layout.cells, planes[:, at, rows])
            for start, planes in ((layout.entries_at, grids.drawn), (layout.recent_at, grids.stamps))
            for at in range(planes.shape[1])
        ]
        observations = layout.encode_many(self.built[:, rows], *self._known_to(role, rows), more)
        observations[:, layout.rounds_at + 1] = NAMINGS - self.namings[rows]
        observations[:, layout.rounds_at + 2] = np.minimum(self.length - self.tally.scenes[rows], MOST_SHOWN)
        return observations

    def masks(self, role: Role) -> NDArray[np.int8]:
        layout, lengths = self.layout, self._lengths()
        acts, _, pointed = open_to(role, self.rules, ~self.done, self.heard != NOTHING)
        masks = np.empty((self.count, layout.actions), np.int8)
        masks[:, : layout.placements], can = self.grids.placements(acts, self.message.pointer if pointed else None)
        lengths = lengths * (acts & (role != BUILDER))
        slots = np.arange(layout.capacity - 2) < open_slots(self.grids.size, layout.capacity)[:, None]
        masks[:, layout.placements :] = _UNPACKED.take(lengths[:, None] * slots, 0).reshape(self.count, -1)
        masks[:, layout.no_op] = ~(can | (lengths > 0) & (layout.capacity > 2))
        return masks
