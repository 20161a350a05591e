"""The life of each entry: proposed, tried, and adopted or dropped."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from architect_builder.evaluation.episode import Episode
from architect_builder.evaluation.language import meaning
from architect_builder.game import Entry


@dataclass
class Life:
    """What became of one entry. Times count stages from 0: episodes of a transcript, or phases of training.

    Attributes:
        proposed: The first stage at which it was in the library.
        tried: The first stage at which it was used, if any.
        last_used: The last.
        uses: How often it was used in all.
        fate: "adopted" if the final language uses it; otherwise "dropped" if it was ever tried, or else "proposed".
    """

    entry: Entry
    proposed: int
    tried: int | None = None
    last_used: int | None = None
    uses: int = 0
    fate: str = "proposed"

    def use(self, stage: int, times: int = 1) -> None:
        if times:
            self.tried = stage if self.tried is None else self.tried
            self.last_used, self.uses, self.fate = stage, self.uses + times, "dropped"


def adopt(lives: Iterable[Life], final: Iterable[Episode]) -> list[Life]:
    """Mark the entries that the `final` episodes use as adopted."""
    used, marked = {meaning(r) for episode in final for r in episode.rounds}, list(lives)
    for life in marked:
        life.fate = "adopted" if life.entry.cells in used else life.fate
    return marked


def entry_lives(episodes: Sequence[Episode]) -> list[Life]:
    """From episodes in the order played. The final language is that of the last episode of each scene."""
    lives: dict[frozenset[tuple[int, int]], Life] = {}
    for stage, episode in enumerate(episodes):
        for entry in episode.start.game.architect.library:
            lives.setdefault(entry.cells, Life(entry, stage))
        for cells in map(meaning, episode.rounds):
            if cells in lives:
                lives[cells].use(stage)
    return adopt(lives.values(), {episode.start.scene.name: episode for episode in episodes}.values())
