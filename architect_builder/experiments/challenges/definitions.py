"""The challenges. Each fixes a game, its tasks, what may be given and a budget, so that two papers' numbers compare."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from architect_builder.game import DIALOGUE, PAPER, SERIES, TOKENS

FLOOR, REFERENCE = "floor", "reference"
SEEDS = 5


class Entrant(NamedTuple):
    """A method of ours. One with no chance in it has one seed."""

    variant: Any
    role: str | None = None
    seeds: int = SEEDS


@dataclass(frozen=True)
class Challenge:
    """The rules of one table.

    Attributes:
        options: Those of the game that it sets. A method may have a smaller `capacity`.
        budget: The interactions that one run may take.
        by: The measures that rank it, each with 1 if less is better and -1 if more is.
        beside: Tasks that are shown if their data is here, and never ranked.
        counts_patterns: Whether a pair must lay no more patterns than it has words.
        keeps_shapes_apart: Whether an instruction must keep to one shape.
        programs_apart: Whether methods that were given programs are ranked apart.
    """

    name: str
    game: str
    tasks: Sequence[str]
    about: str
    given: str
    options: Mapping[str, Any] = field(default_factory=dict)
    budget: int | None = None
    by: Mapping[str, int] = field(default_factory=lambda: {"cost": 1})
    entrants: Sequence[Entrant] = ()
    beside: Sequence[str] = ()
    counts_patterns: bool = False
    keeps_shapes_apart: bool = False
    programs_apart: bool = False


_ALL = (
    Challenge(
        "paper",
        PAPER,
        ["letters"],
        "letters, with 30 words",
        "anything about the training scenes",
        {"capacity": 30},
        12_000_000,
        entrants=[
            Entrant("dictionary:capacity=2", FLOOR, 1),
            Entrant("pace-plus", REFERENCE),
            *map(Entrant, ["dictionary", "pace", "maskable-ppo", "maskable-ppo:library=learned", "ppo", "a2c", "dqn"]),
            Entrant("ippo"),
        ],
        counts_patterns=True,
        keeps_shapes_apart=True,
    ),
    Challenge(
        "structures",
        PAPER,
        ["bridges", "cities", "castles"],
        "bridges, cities and castles, with 30 words",
        "pictures and the rules (or programs, which are ranked apart)",
        {"capacity": 30},
        1_000_000,
        entrants=[
            Entrant("dictionary:capacity=2,given=pictures", FLOOR, 1),
            Entrant("pace-plus:given=pictures", REFERENCE),
            Entrant("pace-plus"),
        ],
        beside=["houses"],
        counts_patterns=True,
        programs_apart=True,
    ),
    Challenge(
        "series",
        SERIES,
        ["stream"],
        "the series game on stream",
        "anything but the hidden parts and the test series",
        {"capacity": 8},
        30_000_000,
        entrants=[
            Entrant("never-names", FLOOR, 1),
            Entrant("namer", REFERENCE, 1),
            Entrant("names-shapes", seeds=1),
            Entrant("maskable-ppo", seeds=3),
            Entrant("foresight", seeds=1),
        ],
    ),
    Challenge(
        "tokens",
        TOKENS,
        ["letters"],
        "the token game on letters, with each run's tokens permuted",
        "each seat's own observations and rewards",
        {"capacity": 2, "permuted": True},
        30_000_000,
        {"scene_accuracy": -1},
        [Entrant("ippo:learning_rate=0,rounds=1", FLOOR), Entrant("ippo", REFERENCE)],
    ),
    Challenge(
        "dialogue",
        DIALOGUE,
        ["stream"],
        "the dialogue game on the first 20 test series of stream, opposite the scripted partner",
        "the rules",
        {"test_series": 20},
        by={"score": -1, "characters": 1},
    ),
)
CHALLENGES = {challenge.name: challenge for challenge in _ALL}
