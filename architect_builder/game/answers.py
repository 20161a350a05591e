"""The text of the dialogue game: what a message becomes, and how a builder's answer is read."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any, NamedTuple

from architect_builder.errors import InputError, check_switch
from architect_builder.game.blocks import Block, blocks_from_json, blocks_to_json
from architect_builder.game.limits import MAX_TEXT

FARTHEST = 9999  # of a column or a row that is read as one

# These match the result of `plain_words`, in which every word is followed by one space.
NUMBER = r"-?\d{1,4} "
COLUMN, ROW = "(?:x|column|col) ", "(?:y|row) "
FILLER = (
    r"(?:(?:a|an|the|one|another|new|single|block|blocks|piece|it|at|on|in|from|with|starting|position|cell"
    r"|coordinates|orientation|direction|\n) ){0,6}"
)
_AND = r"(?:(?:and|\n) )?"
WHERE = rf"(?P<where>{COLUMN}{NUMBER}{_AND}{ROW}{NUMBER}|{ROW}{NUMBER}{_AND}{COLUMN}{NUMBER}|(?:x y )?{NUMBER}{NUMBER})"
_WAY = r"(?:horizontal(?:ly)?|vertical(?:ly)?|h|v) "
_BLOCK = rf"(?<![^ ])(?=(?P<way>{_WAY})|(?<=place )|(?<=place at ))(?:{_WAY}{FILLER})?{WHERE}(?(way)|(?P<after>{_WAY}))"
_LIST = r"(?:(?:and|then|also|these|following|\.|\d{1,3}) " + f"|{FILLER.removesuffix('{0,6}')})" + "{0,12}"
_VERB = r"(?<![^ ])(?<!not )(?<!n't )(?<!never )place "
_ATTEMPT = rf"{_VERB}(?:(?:[^\W\d]+ ){{0,4}}\S*\d {_AND}(?:y )?\S*\d |{FILLER}{_WAY}{FILLER}(?:x y |(?:x )?\S*\d ))"
_NOTHING = r"(?<![^ ])(?:end (?:(?:of|my|the) ){0,2}turn |endturn )|^(?:pass|none|nothing|done)(?: \.)?[ \n]*$"

# This matches the text itself, where a command may begin: on a new line, or after a stop, a number or "and".
_COMMAND = (
    r"(?im)(?:^|(?<=[.,;!\d)\]])|(?<=\band)|(?<=\bthen))[ \t*`>-]{0,8}"
    r"(?:(?P<end>end[ _]turn)\b|say\b[*`]{0,2}(?P<said>[^\n]*))"
)
_SEPARATOR = r"^(?:[:=(\[]|\s*[:=]\s)?\s*"
_QUOTES = r"""["“](.*?)["”](.*)"""


def checked_text(what: str, text: Any, most: int | None = MAX_TEXT) -> str:
    """`text`, with '?' for half a surrogate pair, which no file could hold."""
    if not isinstance(text, str):
        raise InputError(f"{what} must be text, not {' '.join(repr(text).split()):.60}")
    if most is not None and len(text) > most:
        raise InputError(f"{what} has {len(text):,} characters, and the limit is {most:,}")
    return text.encode(errors="replace").decode()


def one_line(text: str) -> str:
    """What a chat box would send. On one line, a message cannot pass for the game's own words."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def plain_words(text: str) -> str:
    """The words, numbers, line breaks and stops of `text`, in lower case and each followed by a space."""
    folded = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'").replace("\u2212", "-")
    found = re.findall(r"(?:(?<!\w)-)?\d+(?:\.\d+)?|[^\W\d_]+(?:'t\b)?|[\n.]", folded)
    return "".join([f"{word} " for word in found])


def position_in(where: str) -> tuple[int, int]:
    """The x and y of what `WHERE` matched."""
    first, second = map(int, re.findall(NUMBER, where))
    return (second, first) if re.match(ROW, where) else (first, second)


def block_text(block: Block) -> str:
    return f"{'vertical' if block.vertical else 'horizontal'} {block.x} {block.y}"


def commands_for(blocks: Iterable[Block]) -> list[str]:
    return [f"place {block_text(block)}" for block in blocks]


class Answer(NamedTuple):
    """Some moves of the builder, in a row.

    Attributes:
        blocks: Those that it asks to place.
        reply: What it says.
        ends_turn: Whether it then ends its turn, as a text action always does.
        text: The text action that these were read from, if any.
        malformed: Whether that held no move that could be read, or a `place` that could not.
    """

    blocks: tuple[Block, ...] = ()
    reply: str = ""
    ends_turn: bool = True
    text: str = ""
    malformed: bool = False

    @classmethod
    def read(cls, text: str, replies: bool = False) -> Answer:
        """The moves in a text action. Without `replies`, what is said reaches nobody, and is no move."""
        text = checked_text("the builder's action", text)
        rest, said, ended = _commands_in(text)
        blocks, unread = _blocks_in(words := plain_words(rest))
        if not (blocks or unread or ended):  # the rules' own verb, which beside a `place` is likely to be prose
            blocks, unread = _blocks_in(re.sub(r"(?<![^ ])lay ", "place ", words))
        reply = one_line(" ".join(said)) if replies else ""
        understood = blocks or reply or ended or not text.strip() or re.search(_NOTHING, words)
        return cls(blocks, reply, True, text, unread or not understood)

    def then(self, more: Answer) -> Answer:
        """These moves and then `more`."""
        reply, malformed = one_line(f"{self.reply} {more.reply}"), self.malformed or more.malformed
        return Answer(self.blocks + more.blocks, reply, more.ends_turn, self.text + more.text, malformed)

    def to_json(self) -> dict[str, Any]:
        return {**self._asdict(), "blocks": blocks_to_json(self.blocks)}

    @classmethod
    def from_json(cls, data: Any) -> Answer:
        reply, text = (checked_text(key, data[key], None) for key in ("reply", "text"))
        ends_turn, malformed = (check_switch(key, data[key]) for key in ("ends_turn", "malformed"))
        return cls(blocks_from_json(data["blocks"], FARTHEST), reply, ends_turn, text, malformed)


def _commands_in(text: str) -> tuple[str, list[str], bool]:
    """The text up to any `end_turn`, without what it says; what it says; and whether there was an `end_turn`.

    A `say` takes the rest of its line or, if that opens with a quotation mark, what is quoted.
    """
    kept, said, at, command = [], [], 0, re.compile(_COMMAND)
    while (found := command.search(text, at)) and not found["end"]:
        kept.append(text[at : found.start()])
        line = re.sub(_SEPARATOR, "", found["said"])
        quoted = re.match(_QUOTES, line)
        said.append(quoted[1] if quoted else line)
        at = found.end() - (len(quoted[2]) if quoted else 0)
    return "\n".join([*kept, text[at : found.start() if found else None]]), said, found is not None


def _blocks_in(words: str) -> tuple[tuple[Block, ...], bool]:
    """The blocks that follow `place`, or go on a list of such; and whether any `place` could not be read."""
    blocks, gaps, at, listing = [], [], 0, True
    for found in re.finditer(_BLOCK, words):
        gap, at = words[at : found.start()], found.end()
        listing = bool(re.search(f"{_VERB}{_LIST}\\Z", gap[-200:]) or (listing and re.fullmatch(_LIST, gap)))
        if listing:
            blocks.append(Block(*position_in(found["where"]), (found["way"] or found["after"])[0] == "v"))
        gaps.append(gap if listing else gap + found[0])
    return tuple(blocks), any(re.search(_ATTEMPT, gap) for gap in [*gaps, words[at:]])
