"""The small English of the scripted partners in the dialogue game. Neither understands any other."""

import random
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from architect_builder.game import Block, DialogueLayout, DialogueRules, Moves
from architect_builder.game.answers import COLUMN, FILLER, NUMBER, ROW, WHERE, commands_for, plain_words, position_in
from architect_builder.game.dialogue import misfit
from architect_builder.game.narration import message_in
from architect_builder.render import word_name

UNDERSTOOD = (
    'Your builder is a program. It understands a block and its place, as in "Horizontal at 3 0", and a message may '
    'have several. A place may also be "on top of that" or "to its right". After "New shape" and some blocks, "Call '
    'that the fox" names them, and "Fox at column 7" then builds them again, with their left edge there. It '
    "understands nothing else."
)
"""For an architect that plays with the scripted builder."""

_NAMES = """acorn anchor apple badger banjo beacon beetle candle canoe comet daisy dragon ember falcon fern fox garnet
heron igloo jasper kettle koala lantern lemon maple meadow nutmeg olive otter panda pebble quilt raven robin saddle
tiger tulip violet walnut willow zebra"""
_WAYS = ("flat", "horizontal"), ("upright", "vertical")
_BLOCKS = "Lay {a} block {where}.", "Put {a} block {where}.", "Add {a} one {where}.", "{A} block {where}."
_PLACES = "at column {x}, row {y}", "at {x}, {y}", "in column {x}, row {y}"
_OPENINGS = "Here is a new shape.", "A new shape.", "Now a new shape."
_NAMINGS = "Call that the {name}.", "Call this shape the {name}.", "Let's name it the {name}.", "That is the {name}."
_USES = "The {name} at column {x}", "Put the {name} at column {x}", "The {name} from column {x}", "{Name} at column {x}"
_FINISHED = "That is all."
ROOM_TO_NAME = 40  # characters in a message


def _above(block: Block) -> tuple[int, int]:
    return block.x, block.y + 1 + block.vertical


def _beside(block: Block) -> tuple[int, int]:
    return block.x + 2 - block.vertical, block.y


def _corner(blocks: Sequence[Block]) -> tuple[int, int]:
    return min(block.x for block in blocks), min(block.y for block in blocks)


class _Clause(NamedTuple):
    """Its `wordings`, longest first, and what the architect notes once it has been `said`."""

    wordings: Sequence[str]
    said: Callable[[], object] = tuple


class Speaker:
    """The architect of one dialogue. It describes a new shape block by block, names it, and then uses the name.

    Where the builder has gone wrong, it asks for what is left in single blocks.
    """

    def __init__(self, moves: Moves, rules: DialogueRules, seed: int, mend: Callable[[int, int], int]) -> None:
        self._moves, self._layout, self._mend = moves, DialogueLayout(moves.board), mend
        self._room = rules.max_characters
        self._random = random.Random(seed)
        self._nouns = self._random.sample(_NAMES.split(), len(_NAMES.split()))
        self._names: dict[int, str] = {}  # by the shape's cells, against the left edge and the floor
        self._asked: set[int] = set()  # the shapes of this scene that were asked for by name
        self._open = 0  # the shape that is being described

    def act(self, seen: Mapping[str, Any]) -> str:
        observation, board = seen["observation"], self._moves.board
        if not self._layout.planes(observation)["rounds"]:
            self._asked, self._open = set(), 0
        goal, (_, built, _, _) = self._layout.blocks(observation, "goal"), self._layout.decode(observation)
        message = ""
        for wordings, said in self._clauses(goal, built):
            wording = self._fitting(wordings)
            if message and len(message) + 1 + len(wording) > self._room:
                break
            message = f"{message} {wording}".lstrip()
            said()
        return message or self._last_resort(board.bits(goal), built)

    def _clauses(self, goal: list[Block], built: int) -> Iterator[_Clause]:
        board = self._moves.board
        for cells in board.shapes_in(board.bits(goal)):
            blocks, left, after = [block for block in goal if board.bits([block]) & cells], [], built
            for block in blocks:
                if not misfit(self._moves, after, block):
                    left.append(block)
                    after |= board.bits([block])
            name = self._names.get(board.drawn(cells))
            if name and left == blocks and cells not in self._asked:
                yield _Clause(self._use(name, *_corner(blocks)), partial(self._asked.add, cells))
            else:
                new = not name and left == blocks and len(blocks) > 1 and self._room >= ROOM_TO_NAME
                yield from self._description(cells, left, new, whole=not cells & ~after)
            built = after

    def _description(self, cells: int, blocks: list[Block], new: bool, whole: bool) -> Iterator[_Clause]:
        """A naming goes with the last block, since that may end the scene. The blocks must make the shape `whole`."""
        choose = self._random.choice
        for number, block in enumerate(blocks):
            clause = _Clause(self._block(block, blocks[number - 1] if number else None))
            if new and not number:
                long, short, _ = clause.wordings
                opened = partial(setattr, self, "_open", cells)
                clause = _Clause([f"{choose(_OPENINGS)} {long}", f"New shape. {short}"], opened)
            elif number == len(blocks) - 1 and whole and self._open == cells:
                count, (long, short, _) = len(self._names), clause.wordings
                name = self._nouns[count] if count < len(self._nouns) else word_name(count)
                wordings = f"{long} {choose(_NAMINGS).format(name=name)}", f"{short} Call it {name}."
                clause = _Clause(wordings, partial(self._name, cells, name))
            yield clause

    def _name(self, cells: int, name: str) -> None:
        self._names[self._moves.board.drawn(cells)], self._open = name, 0
        self._asked.add(cells)

    def _block(self, block: Block, before: Block | None = None) -> tuple[str, str, str]:
        choose, (x, y, vertical) = self._random.choice, block
        way, relative = choose(_WAYS[vertical]), {}
        if before:
            relative = {_above(before): "on top of that", _beside(before): "to its right"}
        where, a = relative.get((x, y)) or choose(_PLACES).format(x=x, y=y), f"{'an' if way[0] == 'u' else 'a'} {way}"
        long = choose(_BLOCKS).format(a=a, A=a.capitalize(), where=where)
        return long, f"{way.capitalize()} at {x}, {y}.", f"{'hv'[vertical]} {x} {y}"

    def _use(self, name: str, x: int, y: int) -> tuple[str, str]:
        long, row = self._random.choice(_USES).format(name=name, Name=name.capitalize(), x=x), f", row {y}" * (y > 0)
        return f"{long}{row}.", f"{name.capitalize()} at {x}, {y}."

    def _last_resort(self, goal: int, built: int) -> str:
        """No block of the goal fits any more. Any other that covers a missing cell still raises the score."""
        moves = self._moves
        if not moves.after(built, action := self._mend(goal, built)) & goal & ~built:
            return _FINISHED[: self._room]
        return self._fitting(self._block(*moves.blocks(action)))

    def _fitting(self, wordings: Sequence[str]) -> str:
        return next((wording for wording in wordings if len(wording) <= self._room), wordings[-1])


_NAME = r"(?:(?:the|a|an) )?(?P<name>[^\W\d]+) "
_THAT = r"(?:it|that|this)(?: shape| tower| one)? "
_SENTENCES = (
    r"(?P<opening>(?:new|next) (?:shape|tower) )",
    rf"(?:(?:call|name) {_THAT}|(?:that|this)(?: shape| tower)? is (?:called |named |(?=the )))" + _NAME,
    rf"(?P<way>flat|horizontal|horizontally|h|upright|vertical|vertically|v) {FILLER}"
    rf"(?:{WHERE}|(?P<above>top of|above) |(?:to )?(?:its |the )?(?P<beside>right) "
    rf"|{COLUMN}(?P<dropped>{NUMBER}))",
    rf"(?P<shape>[^\W\d]+) (?:again |shape |tower )?{FILLER}"
    rf"(?:{WHERE.replace('where', 'corner')}|(?:{COLUMN})?(?P<column>{NUMBER})(?!{ROW}))",
)
_SENTENCE = rf"(?<![^ ])(?:{'|'.join(_SENTENCES[:3])})"


class Listener:
    """The builder of one dialogue. It follows the sentences that `UNDERSTOOD` lists, and passes over all else."""

    def __init__(self, moves: Moves, rules: DialogueRules) -> None:
        self._moves, self._layout, self._replies = moves, DialogueLayout(moves.board), rules.replies
        self._shapes: dict[str, list[Block]] = {}
        self._shape: list[Block] = []  # the blocks that a naming would be of
        self._last: Block | None = None

    def act(self, seen: Mapping[str, Any]) -> str:
        if not self._layout.planes(seen["observation"])["rounds"]:
            self._shape, self._last = [], None
        words, at, blocks, understood = plain_words(message_in(seen["text"])), 0, list[Block](), False
        sentence, use = re.compile(_SENTENCE), re.compile(_SENTENCES[3])
        _, built, _, _ = self._layout.decode(seen["observation"])
        while at < len(words):
            if (found := use.match(words, at)) and found["shape"] in self._shapes:
                more = self._again(found)
            else:
                more = self._follow(found, built) if (found := sentence.match(words, at)) else []
            for block in more:
                built |= 0 if misfit(self._moves, built, block) else self._moves.board.bits([block])
            blocks += more
            understood, at = understood or bool(found), found.end() if found else words.index(" ", at) + 1
        puzzled = ["say I did not understand that."] if self._replies and not understood else []
        return "\n".join(commands_for(blocks) or puzzled or ["end_turn"])

    def _again(self, found: re.Match[str]) -> list[Block]:
        shape, self._shape = self._shapes[found["shape"]], []
        if not shape:
            return []
        x, y = position_in(found["corner"]) if found["corner"] else (int(found["column"]), 0)
        left, bottom = _corner(shape)
        return [block.moved(x - left, y - bottom) for block in shape]

    def _follow(self, found: re.Match[str], built: int) -> list[Block]:
        if not found["way"]:
            if found["name"]:  # with no blocks yet, it names those to come
                self._shapes[found["name"]] = self._shape
            self._shape = [] if self._shape else self._shape
            return []
        vertical = found["way"][0] in "uv"
        if found["where"]:
            place = position_in(found["where"])
        elif found["dropped"]:  # the lowest row that it fits in
            x, rows = int(found["dropped"]), range(self._moves.board.height)
            place = x, next((y for y in rows if not misfit(self._moves, built, Block(x, y, vertical))), 0)
        elif self._last:
            place = (_above if found["above"] else _beside)(self._last)
        else:
            return []
        self._last = Block(*place, vertical)
        self._shape.append(self._last)
        return [self._last]
