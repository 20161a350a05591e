"""One dialogue in progress: scenes one after another, built from free text in single blocks."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from architect_builder.errors import InputError, check_choice, check_format, check_int
from architect_builder.game.answers import Answer, checked_text, one_line
from architect_builder.game.blocks import Block
from architect_builder.game.board import Board
from architect_builder.game.dialogue_view import DialogueView, Outcome, Turn
from architect_builder.game.library import Library
from architect_builder.game.limits import MAX_SERIES_LENGTH, MAX_TEXT
from architect_builder.game.moves import Moves
from architect_builder.game.round import NOTHING, Message
from architect_builder.game.rules import ARCHITECT, BUILDER, DIALOGUE_ID, ROLES, DialogueRules, Game, Role
from architect_builder.game.scene import Scene
from architect_builder.game.state import GameState
from architect_builder.game.tally import Tallied, Tally

FORMAT = 1
TOO_LATE = "the scene was over"


class Aside(NamedTuple):
    """What only one seat knows of a round.

    Attributes:
        sent: What the architect wrote.
        cut: Whether the message is only the start of that.
        answer: The builder's moves so far.
        skipped: Those of its blocks that were not laid, each with the reason.
    """

    sent: str
    cut: bool
    answer: Answer = Answer(ends_turn=False)
    skipped: tuple[tuple[Block, str], ...] = ()


class Trial(NamedTuple):
    """One scene of a dialogue: its `state`, and a turn and an aside for each round that has begun."""

    state: GameState
    turns: tuple[Turn, ...] = ()
    asides: tuple[Aside, ...] = ()

    @classmethod
    def start(cls, game: Game, scene: Scene) -> Trial:
        """By default it has two rounds for each block, which is one for each cell."""
        return cls(GameState(game, scene, game.rules.max_rounds or scene.goal.bit_count()))


def misfit(moves: Moves, built: int, block: Block) -> str | None:
    """Why `block` cannot be laid, if it cannot."""
    board = moves.board
    if not board.holds([block]):
        return "it leaves the grid"
    if board.bits([block]) & built:
        return "it overlaps a block"
    return None if moves.fits(built, block.vertical, board.cell(block.x, block.y)) else "nothing holds it up"


class _Fields(NamedTuple):
    scenes: tuple[Scene, ...]
    trials: tuple[Trial, ...]
    tally: Tally = Tally()


class DialogueState(_Fields, Tallied):
    """An immutable dialogue in progress, with the methods of `GameState`. It holds all that has been said and done.

    Attributes:
        scenes: The goals.
        trials: The scenes that have begun.
        tally: The finished ones.
    """

    __slots__ = ()

    @classmethod
    def start(cls, game: Game, scenes: Sequence[Scene]) -> DialogueState:
        return cls(tuple(scenes), (Trial.start(game, scenes[0]),))

    @property
    def now(self) -> GameState:
        """The scene in progress or, at the end, the last one."""
        return self.trials[-1].state

    @property
    def rules(self) -> DialogueRules:
        return self.now.game.rules  # type: ignore[return-value]

    @property
    def length(self) -> int:
        """How many scenes the dialogue has."""
        return len(self.scenes)

    @property
    def round(self) -> int:
        """The messages that have been answered."""
        return self.tally.instructions + (0 if self.done else self.now.round)

    @property
    def asides(self) -> list[Aside]:
        """Those of every round so far, in order."""
        return [aside for trial in self.trials for aside in trial.asides]

    def _trial_for(self, role: Role) -> Trial:
        if self.turn != role:
            raise InputError(f"it is the {self.turn}'s turn" if self.turn else "the dialogue is over")
        return self.trials[-1]

    def speak(self, action: str, misheard: None = None) -> DialogueState:
        """The architect sends a message. It is put on one line, and cut at `max_characters`."""
        now, turns, asides = self._trial_for(ARCHITECT)
        sent = checked_text("the architect's action", action, None)[:MAX_TEXT]
        whole = one_line(sent)
        message = whole[: self.rules.max_characters]
        now = GameState(*now[:5], BUILDER, Message(message, NOTHING), message)  # type: ignore[arg-type]
        trial = Trial(now, (*turns, Turn(message)), (*asides, Aside(sent, message != whole)))
        return DialogueState(self.scenes, (*self.trials[:-1], trial), self.tally)

    def build(self, action: str | Answer) -> tuple[DialogueState, float]:
        """The builder makes the moves of a text action or an `Answer`. Returns the next state and the reward."""
        now, turns, asides = self._trial_for(BUILDER)
        rules, moves, wanted = self.rules, now.game.builder, now.scene.goal.bit_count()
        answer = action if isinstance(action, Answer) else Answer.read(action, rules.replies)
        if answer.reply and not rules.replies:
            raise InputError("the builder can say something only with replies=True")
        built, laid, skipped = now.built, list(turns[-1].laid), list(asides[-1].skipped)
        for block in answer.blocks:
            if reason := TOO_LATE if built.bit_count() == wanted else misfit(moves, built, block):
                skipped.append((block, reason))
            else:
                built |= moves.board.bits([block])
                laid.append(block)
        so_far = asides[-1].answer.then(answer)
        turn = Turn(turns[-1].message, tuple(laid), so_far.reply[: rules.max_characters])
        aside = Aside(*asides[-1][:2], so_far, tuple(skipped))
        full, played = built.bit_count() == wanted, now.round + 1
        if full or answer.ends_turn:
            now = GameState(*now[:3], built, played, None if full or played >= now.max_rounds else ARCHITECT)
        else:
            now = now._replace(built=built)
        trials = (*self.trials[:-1], Trial(now, (*turns[:-1], turn), (*asides[:-1], aside)))
        if not now.done:
            return DialogueState(self.scenes, trials, self.tally), 0.0
        following = [Trial.start(now.game, scene) for scene in self.scenes[len(trials) : len(trials) + 1]]
        tally = self.tally.add(played, now.solved, wanted, now.score)
        return DialogueState(self.scenes, (*trials, *following), tally), now.score

    def place(self, block: Block) -> tuple[DialogueState, float]:
        """The builder lays one block, and keeps its turn unless that ends the scene."""
        return self.build(Answer((block,), ends_turn=False))

    def say(self, text: str) -> DialogueState:
        """With `replies`, the builder says something, and keeps its turn."""
        return self.build(Answer(reply=one_line(checked_text("a reply", text)), ends_turn=False))[0]

    def end_turn(self) -> tuple[DialogueState, float]:
        return self.build(Answer())

    def stop(self) -> DialogueState:
        raise InputError("the architect's action must be text: a dialogue has no move that stops a scene")

    def view(self, role: Role) -> DialogueView:
        """What that seat may know. This is the one place that hides the goal, and each seat's asides."""
        if role not in ROLES:
            check_choice("role", role, ROLES)
        (now, turns, _), finished, sees = self.trials[-1], self.tally.scenes, role == ARCHITECT
        before = self.trials[finished - 1] if finished else None
        lately = [aside for trial in self.trials[-2:] for aside in trial.asides[-2:]]
        last = next(reversed(lately[:-1] if now.turn == BUILDER else lately), None)
        return DialogueView(
            role=role,
            rules=self.rules,
            moves=now.game.builder,
            scene=now.scene if sees else None,
            max_rounds=now.max_rounds if sees else None,
            built=now.built,
            turns=turns,
            rounds=now.round,
            turn=now.turn,
            finished=finished,
            length=len(self.scenes),
            outcome=before and Outcome(before.state.scene, before.turns, before.state.score),
            cut=bool(sees and last and last.cut),
            skipped=last.skipped if last and not sees else (),
            malformed=bool(not sees and last and last.answer.malformed),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "rules": DIALOGUE_ID,
            "board": self.game.board.to_json(),
            "options": asdict(self.rules),
            "scenes": [scene.to_json() for scene in self.scenes],
            "rounds": [[aside.sent, aside.answer.to_json()] for aside in self.asides],
        }

    @classmethod
    def from_json(cls, data: Any) -> DialogueState:
        """The inverse of `to_json`."""
        check_format(data, FORMAT)
        check_choice("version of the rules", data["rules"], (DIALOGUE_ID,))
        check_int("the number of scenes", len(data["scenes"]), 1, MAX_SERIES_LENGTH)
        board, blocks = Board(**data["board"]), Library(capacity=2)
        game = Game.of(board, DialogueRules(**data["options"]), blocks, blocks)
        state = cls.start(game, [Scene.from_json(board, scene) for scene in data["scenes"]])
        for sent, answer in data["rounds"]:
            state, _ = state.speak(sent).build(Answer.from_json(answer))
        return state
