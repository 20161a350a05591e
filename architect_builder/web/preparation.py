"""A participant's quiz and practice scene."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from architect_builder.game import Block, DialogueRules, DialogueState, Game, Scene, Shape

_PRACTICE = Block(0, 0, False), Block(1, 1, True), Block(3, 0, True)


class Question(NamedTuple):
    text: str
    choices: Sequence[str]
    right: int


def quiz(rules: DialogueRules) -> list[Question]:
    return [
        Question("Who sees the goal while it is being built?", ["The builder", "The architect", "Both"], 1),
        Question("Can a block be moved once it is laid?", ["Yes", "Only in the same turn", "No"], 2),
        Question("Can the builder write to the architect?", ["Yes", "No"], int(not rules.replies)),
        Question("What does a scene's score measure?", ["How well it matches the goal", "How fast it was built"], 0),
    ]


def practice(game: Game, laid: Sequence[Block]) -> DialogueState:
    """A few blocks to copy from a picture. There is no message, which could suggest how to talk."""
    left = max(0, game.board.width // 2 - 2)
    shape = Shape("practice", tuple(block for block in _PRACTICE if game.board.holds([block.moved(left, 0)])))
    state = DialogueState.start(game, [Scene.of(game.board, [shape], [left])]).speak("")
    for block in laid:
        state, _ = state.place(block)
    return state


def wrong_answers(questions: Sequence[Question], answers: Any) -> list[int]:
    """The numbers of those questions, from 1."""
    given = dict(enumerate(answers))
    return [number + 1 for number, question in enumerate(questions) if given.get(number) != question.right]
