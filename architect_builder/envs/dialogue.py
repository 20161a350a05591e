"""`ArchitectBuilderDialogue-v0` in each API: the usual environments, with text for actions."""

import string
from typing import Any, cast

from gymnasium import spaces
from gymnasium.error import CustomSpaceError
from gymnasium.vector.utils import create_shared_memory

from architect_builder.agents import Agent
from architect_builder.agents.scripted import scripted_agent
from architect_builder.envs import chance
from architect_builder.envs.libraries import Libraries
from architect_builder.envs.many_scenes import ManyScenesEnv
from architect_builder.envs.one_episode import OneEpisode
from architect_builder.envs.options import DialogueOptions, Fixed, Options
from architect_builder.envs.single import ArchitectBuilderEnv
from architect_builder.envs.two_seats import METADATA, ArchitectBuilderAEC, ArchitectBuilderParallel
from architect_builder.errors import check_int
from architect_builder.game import (
    ARCHITECT,
    BUILDER,
    DIALOGUE,
    DIALOGUE_ID,
    Answer,
    DialogueLayout,
    DialogueRules,
    DialogueState,
    Game,
    Role,
)
from architect_builder.game.answers import checked_text
from architect_builder.game.limits import MAX_TEXT
from architect_builder.game.narration import narrate
from architect_builder.game.stream import NUMBERED
from architect_builder.game.trials import Trials
from architect_builder.render import draw_dialogue


class AnyText(spaces.Text):
    """Text in any script. Its samples are up to 100 ASCII characters."""

    def __init__(self, max_length: int) -> None:
        super().__init__(max_length, min_length=0, charset=string.ascii_letters + string.digits + " .,")

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and len(x) <= self.max_length

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        if mask is None and probability is None:
            mask = int(self.np_random.integers(min(self.max_length, 100) + 1)), None
        return super().sample(mask, probability)


@create_shared_memory.register(AnyText)
def _no_shared_memory(space: AnyText, n: int = 1, ctx: Any = None) -> Any:
    """Gymnasium's holds only a fixed alphabet, and is read just once. It answers this error with what to do."""
    raise CustomSpaceError("text in any script cannot be put in shared memory")


class _Dialogue(ManyScenesEnv, OneEpisode):
    """Its options and spaces, and the states that its episodes start from."""

    game = DIALOGUE
    _options, _rule_options, _state_form = DialogueOptions, DialogueOptions.RULES, DialogueState
    _rules_form = DialogueRules
    _why_no_library = "a dialogue has no library: whatever its players agree on is in the conversation"
    max_characters: Any = Fixed("max_characters")
    replies: Any = Fixed("replies")
    goal_text: Any = Fixed("goal_text")
    rules: DialogueRules
    layout: DialogueLayout

    def _set_up(self, o: Any) -> dict[str, Any]:
        self._trials = Trials(self.task, o.split, o.series_length, o.novelty)
        self.scenes = self._trials.source.scenes
        self._libraries = Libraries(self.task, self.rules, Options(library="primitives", capacity=2), False)
        self.layout = DialogueLayout(self.task.board)
        return {"novelty": self._trials.source.novelty}

    def _usual_partners(self) -> list[Agent]:
        return [scripted_agent(self._other)]

    @property
    def game_state(self) -> DialogueState:  # type: ignore[override]
        """The immutable state of the dialogue. `reset(options={"state": ...})` restores it or its JSON form."""
        return cast(DialogueState, super().game_state)

    def has_mask(self, role: Role) -> bool:
        return False

    def _seen_space(self, masked: bool) -> spaces.Space[Any]:
        return spaces.Dict({"text": AnyText(MAX_TEXT), "observation": self._observation_box()})

    def _agents_space(self) -> spaces.Space[Any]:
        return self._seen_space(False)

    def _action_space_of(self, role: Role) -> spaces.Space[Any]:
        return AnyText(self.max_characters if role == ARCHITECT else MAX_TEXT)

    def checked_action(self, role: Role, action: Any) -> Any:
        if role == ARCHITECT:
            return checked_text("the architect's action", action, None)
        return Answer.read(action, self.replies)

    def _seen(self, view: Any) -> Any:
        return {"text": narrate(view), "observation": self.layout.encode(view)}

    def _drawn_start(self, key: int, game: Game) -> Any:
        return DialogueState.start(game, self._trials.drawn(chance.draw_series(key)))

    def _numbered_start(self, number: Any, game: Game) -> Any:
        return DialogueState.start(game, self._trials.drawn(check_int("series", number, 0, NUMBERED - 1)))

    def briefing(self, role: Role) -> Any:
        """The architect gets a seed for its wording. The builder gets none, since the goals come from the same."""
        return chance.draw_wording(self._key) if role == ARCHITECT else None

    def _info(self, state: Any, role: Role, size: int, mask: Any, over: bool) -> dict[str, Any]:
        return {"instructions": state.round, **state.tally.facts(self.series_length)}

    def _text(self, view: Any) -> str:
        return narrate(view)

    def _pixels(self, view: Any, scale: int) -> Any:
        return draw_dialogue(view, scale)


class DialogueAEC(_Dialogue, ArchitectBuilderAEC):
    """The dialogue game in PettingZoo's AEC API. The builder's action may be an `Answer`, which can keep its turn."""

    metadata = {**METADATA, "name": DIALOGUE_ID}  # noqa: RUF012

    def checked_action(self, role: Role, action: Any) -> Any:
        if role == BUILDER and isinstance(action, Answer):
            return Answer.from_json(action.to_json())
        return super().checked_action(role, action)


class DialogueParallel(_Dialogue, ArchitectBuilderParallel):
    """The dialogue game in PettingZoo's parallel API."""

    metadata = DialogueAEC.metadata


class DialogueEnv(_Dialogue, ArchitectBuilderEnv):
    """One seat of the dialogue game. The default partners speak the scripted English."""
