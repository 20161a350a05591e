"""A person at the game: who moves next, and what they have made and heard. It draws nothing."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, NamedTuple

from architect_builder.agents import agreed_options, library_of
from architect_builder.envs.partners import other
from architect_builder.envs.two_seats import ArchitectBuilderAEC
from architect_builder.errors import InputError, check_int, check_name
from architect_builder.evaluation import Episode, Match, record, study_scenes
from architect_builder.game import ARCHITECT, BUILDER, ROLES, Block, Board, Entry, Library, Role, Scene, View
from architect_builder.play.partners import Teacher, find_partner
from architect_builder.render import word_name


class Person:
    """The agent through which a person's choices reach the environment."""

    def __init__(self) -> None:
        self.action: int | None = None
        self.intent: int | None = None
        self.library: Library | None = None

    def reset(self, scene: Scene | None) -> None:
        """A person keeps their own notes."""

    def act(self, observation: Any, mask: Any) -> int | None:
        return self.action


def does_not_fit(board: Board) -> InputError:
    support = ": each block needs the floor or a block under it" * board.support
    return InputError(f"That does not fit there{support}.")


class Guess(NamedTuple):
    """What the builder last placed on hearing a word, and whether the reward said that it helped."""

    entry: Entry | None
    helped: bool | None


class HumanPlay:
    """Drives the AEC environment for a person in `role`, and for a second person if `partner` is "human".

    Attributes:
        phase: "turn" while a person is to move, "hand-over" while the screen changes hands, and "score" after a scene.
        seat: The seat of the person who has the screen, or is about to.
        library: The library of the next scene.
        episodes: The finished scenes.
        guesses: The words that a person in the builder's seat has heard.
    """

    def __init__(
        self,
        role: Role = ARCHITECT,
        partner: str = "scripted",
        *,
        task: str | None = None,
        learn: bool = False,
        study: bool = False,
        seed: int = 0,
        player: str = "person",
        transcript: Path | None = None,
    ) -> None:
        check_name("a player's id", player)
        if study and task not in (None, "towers"):
            raise InputError("the study is played on towers; leave out --task")
        self.seed = check_int("seed", seed, 0)
        found = find_partner(partner, other(role), "towers" if study else task, learn, seed)
        self.people = {seat: Person() for seat in ROLES if seat == role or found.agent is None}
        agents: dict[Role, Any] = {other(role): found.agent, **self.people}
        self.library, self._words, self._agents = found.library, found.words, agents
        options = {"task": found.task, "library": found.library, **found.options}
        if found.words != list(range(len(found.words))) or learn:
            options["vocabulary"] = "free"
        self.env = ArchitectBuilderAEC(**agreed_options(agents.values(), options))
        self._learn, self._transcript = learn or isinstance(found.agent, Teacher), transcript
        self._players = {role: player, other(role): found.name}
        self.trials = study_scenes(seed) if study else None
        self.can_make_entries = ARCHITECT in self.people and library_of(found.agent) is None
        self.phase: Literal["turn", "hand-over", "score"] = "turn"
        self.seat = role
        self.episodes: list[Episode] = []
        self.guesses: dict[int, Guess] = {}

    def start(self) -> None:
        """Open the transcript, and begin the first scene."""
        record(self.env, self._transcript, players=self._players, metadata={"seed": self.seed})  # type: ignore[arg-type]
        self._match = Match(self.env, self._agents[ARCHITECT], self._agents[BUILDER], learn=self._learn)
        self.next_scene()

    @property
    def episode(self) -> Episode:
        return self._match.recorder.episode

    @property
    def view(self) -> View:
        """What the person with the screen may see."""
        return self.env.view(self.seat)

    @property
    def over(self) -> bool:
        return self.trials is not None and len(self.episodes) == len(self.trials)

    def name_of(self, word: int) -> str:
        return word_name(word, self.seed)

    def word_for(self, slot: int) -> int:
        return self._words[slot]

    def next_scene(self) -> None:
        self.library = library_of(self._agents[ARCHITECT]) or self.library
        self.env.set_library(self.library)
        scene = None
        if self.trials is not None:
            self._match.recorder.metadata["repetition"], scene = self.trials[len(self.episodes)]
        self._match.begin(None if self.episodes else self.seed, {"scene": scene})
        self._advance()

    def _advance(self) -> None:
        """Let the partner move, until a person must or the scene is over."""
        while (turn := self.env.game_state.turn) is not None and turn not in self.people:
            self._match.move()
        if turn is None:
            self.episodes.append(self._match.finish())
            self.phase, self.seat = "score", ARCHITECT if ARCHITECT in self.people else BUILDER
            return
        self.phase, self.seat = "hand-over" if len(self.people) == 2 else "turn", turn
        if turn == BUILDER and (word := self.view.word) is not None:
            self.guesses.setdefault(word, Guess(None, None))

    def take_over(self) -> None:
        """The next person has the screen."""
        self.phase = "turn"
        self.restart_clock()

    def restart_clock(self) -> None:
        self._match.recorder.restart_clock()

    def fits(self, slot: int, cell: int) -> bool:
        view = self.view
        return view.moves.fits(view.built, slot, cell) and (view.role == ARCHITECT or view.pointer in (None, cell))

    def place(self, slot: int, cell: int) -> None:
        """As architect, say the word for `slot` and point at `cell`. As builder, put that entry there."""
        view, person = self.view, self.people[self.seat]
        if not self.fits(slot, cell):
            raise does_not_fit(view.moves.board)
        person.intent, person.action = (
            slot,
            view.moves.codec.encode(self._words[slot] if view.role == ARCHITECT else slot, cell),
        )
        self._match.move()
        if view.role == BUILDER and view.word is not None:
            self.guesses[view.word] = Guess(
                view.moves.library[slot], self.episode.rounds[-1].reward + view.rules.instruction_cost > 1e-9
            )
        self._advance()

    def pass_turn(self) -> None:
        """The architect ends the scene; the builder places nothing this round."""
        self.people[self.seat].action = None if self.seat == ARCHITECT else self.view.moves.no_op
        self._match.move()
        self._advance()

    def built_blocks(self) -> list[Block]:
        """The blocks on the grid, in the order laid. Loose cells from a network builder are no block."""
        game, blocks = self.episode.start.game, list[Block]()
        for r in self.episode.rounds:
            if game.rules.builder_actions == "library":
                blocks += game.builder.blocks(r.action) if r.placed else ()
            elif r.intent is not None and r.after.built == r.target:
                blocks += game.architect.blocks_at(r.intent, r.pointer)
        return [block for block in blocks if not game.board.bits([block]) & ~self.view.built]

    def make_entry(self, blocks: Iterable[Block], name: str, replacing: int) -> int:
        """Add an entry from the next scene on, and return its slot. A full library gives up the slot `replacing`."""
        chosen = set(blocks)
        if len(chosen) < 2:
            raise InputError("Select at least two blocks.")
        entry = Entry([block for block in self.built_blocks() if block in chosen], name.strip())
        if entry in self.library.entries:
            raise InputError("The library already has that shape.")
        if self.library.is_full and replacing < 2:
            raise InputError("The library is full. Choose an entry to replace, other than the two blocks.")
        slot = replacing if self.library.is_full else len(self.library)
        self.library = self.library.put(slot, entry)
        if slot == len(self._words):
            self._words.append(min(set(range(self.library.capacity)) - set(self._words)))
        self._match.recorder.note(f"new_entry_{slot}", entry.to_json())
        return slot
