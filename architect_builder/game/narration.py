"""A view of a dialogue in words: the rules at first, and then whatever has happened since the seat's last move."""

from collections.abc import Sequence
from functools import lru_cache

from architect_builder.game.answers import block_text
from architect_builder.game.blocks import Block
from architect_builder.game.board import Board
from architect_builder.game.dialogue_view import DialogueView, Outcome, blocks_of
from architect_builder.game.rules import ARCHITECT, BUILDER

MESSAGE = "The architect says: "
MOST_REPORTED = 5  # of the blocks that were skipped
COMMANDS = '"place horizontal X Y" or "place vertical X Y"'
# A small model copies a bare command. Given the request too, it takes its numbers from the message.
EXAMPLE = 'For example, if asked for a vertical block at column 5, row 2, write "place vertical 5 2".'


def message_in(text: str) -> str:
    """The architect's message in the text of a builder's observation."""
    return next((line.removeprefix(MESSAGE) for line in text.split("\n") if line.startswith(MESSAGE)), "")


def rules_text(view: DialogueView) -> str:
    """It says nothing of being brief or of naming shapes, since whether players do that is the question."""
    board, rules = view.moves.board, view.rules
    support = ", and each must rest on the floor or on another block" * board.support
    if view.role == ARCHITECT:
        seat = (
            f"On each turn, send one message of at most {rules.max_characters} characters. All that you write goes to "
            "the builder, and anything longer is cut off. The builder then lays any number of blocks. It "
            f"{'can' if rules.replies else 'cannot'} reply."
        )
    else:
        seat = (
            "On each turn you get a message, and lay any number of blocks. Write each on a line of its own, as "
            f'{COMMANDS}, with numbers for X and Y. {EXAMPLE} To lay none, write "end_turn". '
        ) + (
            f'To reply, in at most {rules.max_characters} characters, begin a line with "say".'
            if rules.replies
            else "You cannot reply."
        )
    return (
        f"You are the {view.role} in a game for two, which has {_some(view.length, 'scene')}. In each scene the "
        "architect sees a goal made of blocks. The builder cannot see it, and builds it from the architect's "
        "messages.\n"
        f"The grid has columns X = 0 to {board.width - 1} from the left, and rows Y = 0 to {board.height - 1} from the "
        "floor. A horizontal block at X Y covers that cell and the one to its right, and is drawn with =. A vertical "
        f"block covers that cell and the one above, and is drawn with |. Blocks cannot overlap{support}. Nothing can "
        "be undone.\n"
        "A scene ends as soon as it has as many blocks as the goal, or when the architect runs out of messages. You "
        "both then see the goal and get the same score, from 0 to 1, for how well the built cells match it.\n" + seat
    )


def _some(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"


@lru_cache(maxsize=1024)
def drawing(board: Board, blocks: tuple[Block, ...]) -> str:
    """The grid up to the highest block, with its rows and columns numbered."""
    marks = {cell: "|" if block.vertical else "=" for block in blocks for cell in block.cells}
    columns, top = range(board.width), max(y for _, y in marks)
    rows = [[str(y), *(marks.get((x, y), ".") for x in columns)] for y in range(top, -1, -1)]
    widths = [len(str(top)), *(len(str(x)) for x in columns)]
    return "\n".join(" ".join(map(str.rjust, row, widths, strict=True)) for row in [*rows, ["", *map(str, columns)]])


def _shown(title: str, board: Board, blocks: Sequence[Block], drawn: bool, listed: bool = True) -> str:
    if not blocks:
        return f"{title}: nothing."
    heading = f"{title}: {', '.join(map(block_text, blocks))}." if listed else f"{title}:"
    return f"{heading}\n{drawing(board, tuple(blocks))}" if drawn else heading


def skipped_lines(skipped: Sequence[tuple[Block, str]]) -> list[str]:
    lines = [f"Skipped {block_text(block)}: {reason}." for block, reason in skipped[:MOST_REPORTED]]
    if len(skipped) > MOST_REPORTED:
        lines.append(f"Skipped {len(skipped) - MOST_REPORTED} more.")
    return lines


def _last_round(view: DialogueView) -> list[str]:
    turns = view.turns[: view.rounds] or (view.outcome.turns if view.outcome else ())
    lines = [f"Your message was too long. The builder got only: {turns[-1].message}"] if view.cut else []
    if view.malformed:
        lines.append(f"Your answer, or a part of it, could not be read. {EXAMPLE}")
    lines += skipped_lines(view.skipped)
    if view.role == ARCHITECT and turns and turns[-1].reply:
        lines.append(f"The builder says: {turns[-1].reply}")
    return lines


def _goal(title: str, view: DialogueView, blocks: Sequence[Block], drawn: bool) -> list[str]:
    form = view.rules.goal_text if view.role == ARCHITECT else "blocks"
    if form == "none":
        return []
    return [_shown(title, view.moves.board, blocks, drawn or form == "grid", form == "blocks")]


def _result(view: DialogueView, outcome: Outcome) -> list[str]:
    lines = [f"Scene {view.finished} is over. Score: {outcome.score:.2f}."]
    built = _shown("Built", view.moves.board, blocks_of(outcome.turns), False)
    return [*lines, *_goal("The goal was", view, outcome.scene.blocks, view.role == BUILDER), built]


def narrate(view: DialogueView) -> str:
    opening, parts = view.rounds == 0, [_last_round(view)]
    if opening and not view.finished:
        parts.insert(0, [rules_text(view)])
    if view.outcome and (opening or view.turn is None):
        parts[-1] += _result(view, view.outcome)
    parts.append(["That was the last scene."] if view.turn is None else _present(view, opening))
    return "\n\n".join(["\n".join(lines) for lines in parts if lines])


def _present(view: DialogueView, opening: bool) -> list[str]:
    lines = [f"Scene {view.finished + 1} of {view.length} begins, on an empty grid."] if opening else []
    if view.scene:
        lines += _goal("Goal", view, view.scene.blocks, opening)
    if (blocks := blocks_of(view.turns)) or not opening:
        changed = any(turn.laid for turn in view.turns[max(0, view.rounds - 1) :])
        lines.append(_shown("Built so far", view.moves.board, blocks, changed))
    if not view.active:
        return [*lines, f"Wait for the {view.turn}."]
    if view.max_rounds is None:
        return [*lines, MESSAGE + view.turns[-1].message, f"Write the blocks to lay, as {COMMANDS}."]
    return [*lines, f"Write your message to the builder. You have {view.max_rounds - view.rounds} left in this scene."]
