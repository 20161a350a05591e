"""A person at one test series, as its architect. It draws nothing."""

from pathlib import Path
from typing import cast

from architect_builder.agents import Namer, ScriptedBuilder
from architect_builder.envs.series import SeriesAEC
from architect_builder.errors import InputError, check_name
from architect_builder.evaluation import Match, SeriesEpisode, record
from architect_builder.game import ARCHITECT, BUILDER, Naming, SeriesView
from architect_builder.game.naming import NAMINGS
from architect_builder.game.stream import STREAM
from architect_builder.play.human import Person, does_not_fit


class HumanSeries:
    """Drives the series game for a person, opposite the scripted builder.

    Attributes:
        number: Which of the test series it is.
        rival: What each of its scenes costs `Namer`.
    """

    def __init__(
        self, number: int, *, task: str | None = None, player: str = "person", transcript: Path | None = None
    ) -> None:
        check_name("a player's id", player)
        self.number = number
        self.env = SeriesAEC(task=task or STREAM, split="test")
        self.rival = cast(SeriesEpisode, Match(self.env, Namer(), ScriptedBuilder()).play(series=number)).costs
        self._person, self._player, self._transcript = Person(), player, transcript

    def start(self) -> None:
        """Open the transcript, and begin."""
        players = {ARCHITECT: self._player, BUILDER: "scripted"}
        record(self.env, self._transcript, players=players, metadata={"series": self.number})
        self._match = Match(self.env, self._person, ScriptedBuilder())
        self._match.begin(0, {"series": self.number})

    @property
    def episode(self) -> SeriesEpisode:
        return cast(SeriesEpisode, self._match.recorder.episode)

    @property
    def view(self) -> SeriesView:
        return self.env.game_state.view(ARCHITECT)

    @property
    def over(self) -> bool:
        return self.env.game_state.done

    def _move(self, action: int | None) -> None:
        self._person.action = action
        self._match.move()
        if self.env.game_state.turn == BUILDER:
            self._match.move()

    def place(self, slot: int, cell: int) -> None:
        moves = self.view.moves
        if not moves.fits(self.view.built, slot, cell):
            raise does_not_fit(moves.board)
        self._move(moves.codec.encode(slot, cell))

    def check_naming(self) -> None:
        if len(self.view.recent) < 2:
            raise InputError("Place at least two entries first: a name stands for your last placements.")
        if self.view.namings == NAMINGS:
            raise InputError(f"A scene allows {NAMINGS} namings.")

    def name(self, slot: int, last: int) -> None:
        self.check_naming()
        if slot < 2:
            raise InputError("The two blocks stay. Choose another slot.")
        if not self.view.legal() >> (action := Naming(slot, last).encode(self.view.moves.actions)) & 1:
            raise InputError("The library already has that shape.")
        self._move(action)

    def give_up(self) -> None:
        """End the scene in progress."""
        self._move(None)
