"""Checks that a pair's score comes from its messages, and that its words are what they seem."""

from dataclasses import dataclass
from typing import Any

from architect_builder.agents import Agent, agreed_options
from architect_builder.errors import InputError
from architect_builder.evaluation.evaluator import evaluate
from architect_builder.evaluation.probes import ONE_PASS, scrambled_accuracy
from architect_builder.evaluation.result import Evaluation
from architect_builder.evaluation.rounds import Round
from architect_builder.game import DIALOGUE, PAPER, SERIES

SCRAMBLED_SERIES = 3
LITTLE = 0.1  # of the scenes. A pair may build so many with no message.


@dataclass(frozen=True)
class Audit:
    """How a pair did, and what it did it with.

    Attributes:
        test: On the test scenes.
        train: On up to 1,000 training scenes, or as many training series as test ones.
        scrambled_accuracy: The share of test scenes built with every word or token a random one, over 10 seeds.
        patterns: The sets of cells, up to translation, that single instructions laid in the scenes that were built
            exactly. None outside the paper's game.
        spanning: How many instructions laid cells of two shapes, in the test scenes that were built exactly. Likewise.
    """

    test: Evaluation
    train: Evaluation
    scrambled_accuracy: float
    patterns: int | None
    spanning: int | None

    @property
    def needs_its_messages(self) -> bool:
        return self.scrambled_accuracy <= max(LITTLE, self.test.scene_accuracy / 2)

    @property
    def keeps_to_its_words(self) -> bool:
        """If not, something else says what to lay, as the pointer can."""
        return (self.patterns or 0) <= self.test.track["options"]["capacity"]


def _change(played: Round) -> int:
    return played.after.built ^ played.spoken.built


def _spans_shapes(played: Round) -> bool:
    board, scene = played.spoken.game.board, played.spoken.scene
    shapes = (board.bits([block.moved(x, y) for block in shape.blocks]) for shape, x, y in scene.placed)
    return sum(bool(cells & _change(played)) for cells in shapes) > 1


def audit(architect: Agent, builder: Agent, **options: Any) -> Audit:
    """Evaluate a pair, and measure what a challenge checks. It takes the game's options, as `evaluate` does."""
    game = agreed_options([architect, builder], options).get("game", PAPER)
    if game == DIALOGUE:
        raise InputError("a dialogue has no words to scramble or count; enter its transcript in the challenge")

    test, train = (evaluate(architect, builder, **{**options, **ONE_PASS, "split": one}) for one in ("test", "train"))
    few = {"test_series": min(options.get("test_series", SCRAMBLED_SERIES), SCRAMBLED_SERIES)} if game == SERIES else {}
    scrambled = scrambled_accuracy(architect, builder, **options | few)
    if game != PAPER:
        return Audit(test, train, scrambled, None, None)
    tested, trained = (
        [played for episode in one.episodes if episode.end.solved for played in episode.rounds if _change(played)]
        for one in (test, train)
    )
    patterns = {played.spoken.game.board.drawn(_change(played)) for played in (*tested, *trained)}
    return Audit(test, train, scrambled, len(patterns), sum(map(_spans_shapes, tested)))
