"""What one seat may know, as a value, as text and as JSON. `Layout.encode` gives its array form."""

from dataclasses import dataclass
from typing import Any

from architect_builder.game.blocks import blocks_to_json
from architect_builder.game.board import cells_of
from architect_builder.game.moves import Moves
from architect_builder.game.round import open_to
from architect_builder.game.rules import ARCHITECT, Role, Rules
from architect_builder.game.scene import Scene


@dataclass(slots=True, unsafe_hash=True)  # not frozen, which would slow each step; no view is ever changed
class View:
    """All that one seat may know. Observations, text, JSON and pixels are made from this alone.

    Attributes:
        moves: The seat's own library on the board.
        scene: The goal; None for the builder.
        built: The bitboard of built cells.
        word: This round's word, as the architect sent it or the builder heard it; None if there is none. In the
            token game it is a tuple of tokens.
        pointer: This round's pointed cell, likewise.
        rounds: Rounds left for the architect; rounds used for the builder.
        active: Whether it is this seat's turn.
    """

    role: Role
    rules: Rules
    moves: Moves
    scene: Scene | None
    built: int
    word: Any
    pointer: int | None
    rounds: int
    active: bool

    def legal(self) -> int:
        """The set of unmasked actions: those the rules accept or, if there are none, the no-op."""
        moves = self.moves
        acts, must_fit, pointed = open_to(self.role, self.rules, self.active, self.word is not None)
        if not acts:
            return 1 << moves.no_op
        legal = moves.legal(self.built) if must_fit else (1 << moves.actions) - 1
        if pointed and self.pointer is not None:
            legal &= moves.column << self.pointer
        return legal or 1 << moves.no_op

    def to_json(self) -> dict[str, Any]:
        """Cells are numbered as in actions. `goal` is a list of blocks, or null for the builder."""
        return {
            "role": self.role,
            "active": self.active,
            "board": self.moves.board.to_json(),
            "library": self.moves.library.to_json(),
            "goal": None if self.scene is None else blocks_to_json(self.scene.blocks),
            "built": list(cells_of(self.built)),
            "word": self.word,
            "pointer": self.pointer,
            "rounds": self.rounds,
        }

    def to_text(self) -> str:
        """The built grid and, for the architect, the goal. '#' is a cell, 'x' a wrong one, '*' the pointer."""
        board = self.moves.board
        goal = self.built if self.scene is None else self.scene.goal

        def row(y: int, bits: int, pointer: int | None) -> str:
            cells = range(y * board.width, (y + 1) * board.width)
            return " ".join(
                "*" if c == pointer else "." if not bits >> c & 1 else "#" if goal >> c & 1 else "x" for c in cells
            )

        panels = [("built", self.built, self.pointer)]
        if self.scene is not None:
            panels.insert(0, ("goal", goal, None))
        lines = ["   ".join(title.ljust(2 * board.width - 1) for title, _, _ in panels).rstrip()]
        lines += [
            "   ".join(row(y, bits, pointer) for _, bits, pointer in panels) for y in reversed(range(board.height))
        ]
        said = "tokens" if isinstance(self.word, tuple) else "word"
        status = f"rounds {'left' if self.role == ARCHITECT else 'used'}: {self.rounds}"
        return "\n".join([*lines, status + ("" if self.word is None else f", {said}: {self.word}")])
