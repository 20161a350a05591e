"""One round of an episode, in each game: what happened, and how it reads in a table, a caption and a line of text."""

from typing import Any, NamedTuple

from architect_builder.game import GameState, Message, Naming
from architect_builder.game.round import NOTHING
from architect_builder.render import word_name


class Round(NamedTuple):
    """One instruction and its answer.

    Attributes:
        spoken: The state after the architect's move.
        after: The state after the builder's.
        action: The builder's action; with `builder_actions="cells"`, the bitboard of its grid.
        intent: The slot that the architect meant, if it says.
        seconds: How long the architect took, and the builder.
        naming: What the architect said, if it was a naming. Its slot is then the `word`, and there is no pointer.
        named: Whether that was legal.
        aim: In the token game, the cell of the `intent`.
    """

    spoken: GameState
    after: GameState
    action: Any
    reward: float
    intent: int | None
    seconds: tuple[float, float]
    naming: Naming | None = None
    named: bool = False
    aim: int | None = None

    @property
    def message(self) -> Message:
        assert self.spoken.message is not None
        return self.spoken.message

    @property
    def word(self) -> Any:
        """The word sent, which in the token game is a tuple of tokens."""
        return self.message.word

    @property
    def heard(self) -> Any:
        return self.spoken.heard

    @property
    def pointer(self) -> int:
        return self.message.pointer

    @property
    def has_pointer(self) -> bool:
        """A naming has none, and nor has a message of tokens."""
        return self.pointer != NOTHING

    @property
    def laid(self) -> tuple[int, int] | None:
        """The slot and cell of what a builder that picks entries laid, if anything."""
        return self.spoken.game.board.codec.decode(self.action) if self.placed else None

    @property
    def meant(self) -> tuple[int, int] | None:
        """In the token game, the slot and cell of the intent or, if the architect does not say, what was `laid`."""
        return self.laid if self.intent is None or self.aim is None else (self.intent, self.aim)

    @property
    def placed(self) -> int:
        """The bitboard of the cells added."""
        return self.after.built & ~self.spoken.built

    @property
    def target(self) -> int | None:
        """The correct next grid, if the intent is known."""
        moves, cell = self.spoken.game.architect, self.pointer if self.aim is None else self.aim
        return None if self.intent is None else self.spoken.built | moves.stamp(self.intent, cell)

    @property
    def placed_an_entry(self) -> bool:
        """Whether the builder did nothing but lay one of the architect's entries at the pointer."""
        moves, change = self.spoken.game.architect, self.after.built ^ self.spoken.built
        stamps = (moves.stamp(slot, self.pointer) for slot in range(moves.size))
        return self.has_pointer and change == self.placed != 0 and change in stamps

    @property
    def hue(self) -> int:
        """The number of the colour that its cells are drawn in."""
        return self.heard or 0

    def quoted(self, word: Any, seed: int = 0) -> str:
        """What was sent or heard, as a person is shown it. `seed` gives the words their names."""
        return f'"{word_name(word, seed)}"'

    def caption(self, seed: int = 0) -> str:
        word = self.quoted(self.word, seed)
        if self.naming is None:
            return word
        return f"the last {self.naming.last} are {word}" + " (masked)" * (not self.named)

    def described(self) -> str:
        if self.naming:
            return f"the last {self.naming.last} placements for slot {self.word}, {'named' if self.named else 'masked'}"
        return f"word {self.word}, heard {self.heard}, pointer {self.spoken.game.board.xy(self.pointer)}"

    def _said(self) -> dict[str, Any]:
        x, y = self.spoken.game.board.xy(self.pointer) if self.has_pointer else (None, None)
        return {"word": self.word, "heard": self.heard, "pointer_x": x, "pointer_y": y}

    def _done(self) -> dict[str, Any]:
        return {
            "intent": self.intent,
            "intent_name": None if self.intent is None else self.spoken.game.architect.library[self.intent].name,
            "cells_placed": self.placed.bit_count(),
            "as_intended": None if self.target is None else self.target == self.after.built,
        }

    def row(self) -> dict[str, Any]:
        times = {"architect_seconds": self.seconds[0], "builder_seconds": self.seconds[1]}
        return {"round": self.after.round, **self._said(), **self._done(), "reward": self.reward, **times}


class TokenRound(Round):
    """A round whose word is a tuple of tokens."""

    __slots__ = ()

    @property
    def hue(self) -> int:
        return self.laid[0] if self.laid else 0

    def quoted(self, word: Any, seed: int = 0) -> str:
        return f'"{" ".join(map(str, word))}"'

    def described(self) -> str:
        return f"tokens {list(self.word)}, heard {list(self.heard)}"

    def _said(self) -> dict[str, Any]:
        channel = ("token", self.word), ("heard", self.heard)
        said = {f"{name}_{n}": token for name, tokens in channel for n, token in enumerate(tokens, 1)}
        slot, cell = self.laid or (None, None)
        laid, aim = ((None, None) if at is None else self.spoken.game.board.xy(at) for at in (cell, self.aim))
        return {**said, "laid": slot, "laid_x": laid[0], "laid_y": laid[1], "intent_x": aim[0], "intent_y": aim[1]}
