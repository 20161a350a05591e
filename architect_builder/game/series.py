"""One series in progress: scenes one after another, and the namings that change the library."""

from dataclasses import asdict
from operator import index
from typing import Any, NamedTuple

from architect_builder.errors import InputError, check_choice, check_format, check_int, check_number, check_switch
from architect_builder.game.blocks import Entry
from architect_builder.game.board import Board, cells_of
from architect_builder.game.library import Library
from architect_builder.game.limits import MAX_ROUNDS
from architect_builder.game.moves import moves_for
from architect_builder.game.naming import LONGEST, NAMINGS, Naming, may_name, naming_actions
from architect_builder.game.placements import Laid, joined, placements
from architect_builder.game.round import NOTHING, Message
from architect_builder.game.rules import ARCHITECT, BUILDER, SERIES_ID, Game, Role, Rules
from architect_builder.game.series_view import SeriesView, nameable
from architect_builder.game.state import GameState
from architect_builder.game.stream import Series
from architect_builder.game.tally import Tallied, Tally

FORMAT = 1
Move = int | tuple[int, int]


class _Fields(NamedTuple):
    series: Series
    now: GameState
    recent: tuple[Laid, ...] = ()
    namings: int = 0
    tally: Tally = Tally()
    naming: Naming | None = None
    named: bool = False


class SeriesState(_Fields, Tallied):
    """An immutable series in progress, with the methods of `GameState`. A move may also be a `Naming`.

    Attributes:
        now: The scene in progress or, at the end, the last one. Its `round` leaves out legal namings.
        recent: The placements that can be named, the latest last.
        namings: The legal ones of this scene.
        tally: The finished scenes.
        naming: The one that the architect said this round, while the builder is to move.
        named: Whether that was legal.
    """

    __slots__ = ()

    @classmethod
    def start(cls, game: Game, series: Series) -> SeriesState:
        return cls(series, GameState.start(game, series.scene_after(0)))

    @property
    def length(self) -> int:
        """How many scenes the series has."""
        return len(self.series.goals)

    @property
    def round(self) -> int:
        """The instructions of the series so far, namings included."""
        now = self.now
        return self.tally.instructions + (now.round + self.namings - self.named if now.turn else 0)

    def _naming_in(self, move: Move) -> Naming | None:
        if isinstance(move, tuple):
            return Naming(index(move[0]), index(move[1])) if isinstance(move, Naming) else None
        first = self.now.game.architect.actions
        return None if move < first else Naming.decode(index(move), first)

    def speak(self, action: Move, misheard: int | None = None) -> SeriesState:
        """A legal naming changes the library at once. Noise does not touch it."""
        series, now, recent, namings, tally, _, _ = self
        if (naming := self._naming_in(action)) is None:
            return SeriesState(series, now.speak(action, misheard), recent, namings, tally)
        game, moves = now.game, now.game.architect
        possible = naming.slot >= 2 and naming.last >= 2
        if named := possible and may_name(naming, nameable(moves, recent, namings), moves.size, moves.capacity):
            moves = moves.put(naming.slot, joined(moves.board, recent[-naming.last :]))
            game = Game(game.rules, moves, moves)
        now = GameState(game, now.scene, now.max_rounds, now.built, now.round, BUILDER, Message(naming.slot, NOTHING))
        return SeriesState(series, now, recent, namings + named, tally, naming, named)

    def answered(self, action: Move) -> tuple[GameState, float]:
        """The scene in progress after the builder's move, and the reward."""
        now = self.now
        if self.named:
            after = GameState(now.game, now.scene, now.max_rounds, now.built, now.round)
            return after, now.game.rules.pay(0, 1, False)
        return now.build(action)  # the slot of a naming's action lies past the library, so it lays nothing

    def build(self, action: Move) -> tuple[SeriesState, float]:
        after, reward = self.answered(action)
        return self._with(after, action), reward

    def play(self, action: Move) -> tuple[SeriesState, float]:
        """A whole round in which the builder does just as it is told."""
        if naming := self._naming_in(action):
            return self.speak(naming).build(0)
        after, reward = self.now.play(action)
        return self._with(after, action), reward

    def stop(self) -> SeriesState:
        """The architect has no more to say, which ends the scene at no cost."""
        return self._with(self.now.stop(), 0)

    def _with(self, after: GameState, action: Move) -> SeriesState:
        series, now, recent, namings, tally, _, _ = self
        if after.built != now.built:
            moves = now.game.builder
            slot, cell = action if isinstance(action, tuple) else moves.codec.decode(action)
            laid = moves.placements[slot], index(cell)
            recent = (*recent[1 - LONGEST :], laid) if now.built else (laid,)
        if after.turn is None:
            tally = tally.add(after.round + namings, after.solved, after.scene.goal.bit_count(), after.score)
            if tally.scenes < len(series.goals):
                after, namings = GameState.start(after.game, series.scene_after(tally.scenes)), 0
        return SeriesState(series, after, recent, namings, tally)

    def view(self, role: Role) -> SeriesView:
        view: Any = self.now.view(role, SeriesView)
        view.recent, view.namings, view.scenes = self.recent, self.namings, len(self.series.goals) - self.tally.scenes
        return view

    def to_json(self) -> dict[str, Any]:
        now, game = self.now, self.now.game
        return {
            "format": FORMAT,
            "rules": SERIES_ID,
            "board": game.board.to_json(),
            "options": asdict(game.rules),
            "library": game.architect.library.to_json(),
            "series": self.series.to_json(),
            "tally": self.tally._asdict(),
            "recent": [{**Entry(entry.blocks).to_json(), "cell": cell} for entry, cell in self.recent],
            "built": list(cells_of(now.built)),
            "round": now.round,
            "namings": self.namings,
            "named": self.named,
            "turn": now.turn,
            "sent": now.sent if self.naming is None else self.naming.encode(game.architect.actions),
            "heard": now.heard,
        }

    @classmethod
    def from_json(cls, data: Any) -> SeriesState:
        """The inverse of `to_json`."""
        check_format(data, FORMAT)
        check_choice("version of the rules", data["rules"], (SERIES_ID,))
        check_choice("turn", turn := data["turn"], (ARCHITECT, BUILDER, None))
        board = Board(**data["board"])
        moves, series = moves_for(board, Library.from_json(data["library"])), Series.from_json(board, data["series"])
        length, sums = len(series.goals), data["tally"]
        scenes = check_int("the finished scenes", sums["scenes"], 0 if turn else length, length - bool(turn))
        counts = (check_int(key, sums[key], 0, length * 2 * MAX_ROUNDS) for key in ("instructions", "cost", "built"))
        tally = Tally(scenes, *counts, check_number("score", sums["score"], 0, scenes))  # type: ignore[call-arg]
        now = GameState.start(Game(Rules(**data["options"]), moves, moves), series.scene_after(scenes))
        used = check_int("round", data["round"], 0, now.max_rounds - bool(turn))
        now = now._replace(built=board.bits_from_json(data["built"]), round=used, turn=turn)
        namings = check_int("namings", data["namings"], 0, NAMINGS)
        state = cls(series, now, _recent_from_json(board, data["recent"]), namings, tally)
        if turn != BUILDER:
            return state
        sent = check_int("sent", data["sent"], 0, moves.actions + naming_actions(moves.capacity) - 1)
        if naming := state._naming_in(sent):
            now = now._replace(message=Message(naming.slot, NOTHING))
            return state._replace(now=now, naming=naming, named=check_switch("named", data["named"]))
        heard = None if data["heard"] is None else check_int("heard", data["heard"], 0, moves.size - 1)
        return state._replace(now=now._replace(message=Message(*board.codec.decode(sent)), heard=heard))


def _recent_from_json(board: Board, data: Any) -> tuple[Laid, ...]:
    check_int("the number of recent placements", len(data), 0, LONGEST)
    recent, covered = list[Laid](), 0
    for one in data:
        entry, cell = placements(board, Entry.from_json(one).blocks), check_int("cell", one["cell"], 0, board.cells - 1)
        if not entry.inside >> cell & 1 or entry.bits << cell & covered:
            raise InputError("the recent placements overlap or leave the grid")
        recent.append((entry, cell))
        covered |= entry.bits << cell
    return tuple(recent)
