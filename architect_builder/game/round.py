"""What happens in a round. It is written once, for one episode or for many.

Words, cells, counts and conditions are numbers, or arrays with an item for each episode; so conditions are multiplied
in, not branched on. Whatever is done to grids is asked of a `World`, which has a form for each case.
"""

from typing import Any, NamedTuple, Protocol

from architect_builder.game.rules import ARCHITECT, Role, Rules

NOTHING = -1  # in place of a word or a cell


class Message(NamedTuple):
    """What the architect says: a word, and the cell that it points at."""

    word: Any
    pointer: Any


class World(Protocol):
    """One seat's library on the board. It places entries, and knows nothing of what is said."""

    def fits(self, built: Any, slot: Any, cell: Any) -> Any:
        """Whether that entry can be laid there."""

    def lay(self, built: Any, slot: Any, cell: Any, wanted: Any) -> Any:
        """The grid with that entry laid there, if it is `wanted` and fits."""

    def redraw(self, built: Any, grid: Any, wanted: Any) -> Any:
        """`grid` if it is `wanted`, and otherwise `built`."""


def misread(word: Any, misheard: Any) -> Any:
    """The word that comes out of the channel, where noise puts `misheard` in its place."""
    return word + (misheard != NOTHING) * (misheard - word)


def hear(rules: Rules, architect: World, built: Any, word: Any, pointer: Any, misheard: Any = NOTHING) -> Any:
    """The word that reaches the builder. Unless the vocabulary is free, none does if its entry would not fit."""
    arrives = rules.vocabulary == "free" or architect.fits(built, word, pointer)
    return arrives * (misread(word, misheard) - NOTHING) + NOTHING


def place(rules: Rules, builder: World, built: Any, heard: Any, pointer: Any, slot: Any, cell: Any) -> Any:
    """The grid after the builder picks an entry and a cell. It must have heard a word, and keep to any pointer."""
    return builder.lay(built, slot, cell, (heard != NOTHING) & ((cell == pointer) | (not rules.pointer)))


def draw(builder: World, built: Any, heard: Any, grid: Any) -> Any:
    """The grid after a builder answers with the whole of it. It must have heard a word."""
    return builder.redraw(built, grid, heard != NOTHING)


def rounds_allowed(rules: Rules, goal_cells: Any) -> Any:
    """By default, one for each of the goal's blocks."""
    return rules.max_rounds or goal_cells // 2


def settle(rules: Rules, goal_cells: Any, wrong_before: Any, wrong: Any, played: Any, allowed: Any) -> tuple[Any, Any]:
    """A round's reward, and whether the episode is over. `wrong` counts the cells that differ from the goal's."""
    solved = wrong == 0
    return rules.pay(wrong_before - wrong, goal_cells, solved), solved | (played >= allowed)


def open_to(role: Role, rules: Rules, has_turn: Any, has_word: Any) -> tuple[Any, bool, bool]:
    """Whether a seat has a move to make, whether its entry must fit, and whether that must be at the pointer."""
    if role == ARCHITECT:
        return has_turn, rules.vocabulary != "free", False
    return has_turn & has_word, True, rules.pointer


def sees(
    role: Role, rules: Rules, goal: Any, message: Message, heard: Any, played: Any, allowed: Any
) -> tuple[Any, Any, Any, Any]:
    """The goal (None if it is hidden), the word, the pointer and the count of rounds that a seat may know.

    This is the one place that hides the goal. The builder counts the rounds played, since the limit would tell it the
    goal's size.
    """
    if role == ARCHITECT:
        return goal, message.word, message.pointer, allowed - played
    return None, heard, ((heard != NOTHING) & rules.pointer) * (message.pointer - NOTHING) + NOTHING, played


def told_score(role: Role, score: Any, over: Any) -> Any:
    """A running score would tell the builder about the goal, so it is told 0 until the episode is over."""
    return score if role == ARCHITECT else score * over
