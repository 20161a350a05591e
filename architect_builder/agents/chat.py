"""An agent of the dialogue game, made from any function from chat messages to text."""

import base64
import random
import re
from collections.abc import Callable, Mapping
from typing import Any, cast

from architect_builder.agents.scripted import SeatedAgent
from architect_builder.errors import InputError, check_switch
from architect_builder.game import DIALOGUE, DialogueLayout, Scene
from architect_builder.game.answers import checked_text

Messages = list[dict[str, Any]]
"""In the form of OpenAI's chat API: a `role`, "user" or "assistant", and a `content`."""


def without_thoughts(text: str) -> str:
    """Some servers leave a model's reasoning in its answer. It is no part of the move."""
    return re.sub(r"(?s)\A\s*<think>.*", "", text.rpartition("</think>")[2]).strip()


class ChatAgent(SeatedAgent):
    """Plays either seat. Each observation is a message from the user, and the history is the whole series.

    Args:
        complete: Returns the next answer, given the messages so far.
        instructions: Text to put before the rules, such as a request to be brief.
        picture: For an architect. Each goal is shown as a picture, and is left out of the text.

    Attributes:
        messages: The history of its latest episode.
    """

    def __init__(self, complete: Callable[[Messages], str], *, instructions: str = "", picture: bool = False) -> None:
        super().__init__()
        if not callable(complete):
            raise InputError(f"a ChatAgent needs a function from messages to text, not {complete!r:.60}")
        self.complete, self.instructions = complete, checked_text("instructions", instructions)
        self.picture = check_switch("picture", picture)
        self.options = {"game": DIALOGUE, **({"goal_text": "none"} if picture else {})}
        self.messages: Messages = []

    def reset(self, scene: Scene | None) -> None:
        self.messages = []

    def act(self, observation: Mapping[str, Any], mask: Any = None) -> str:
        """If `complete` raises, the history stays as it was."""
        asked = {"role": "user", "content": self._content(observation)}
        answer = self.complete([dict(message) for message in (*self.messages, asked)])
        answer = without_thoughts(checked_text("what a ChatAgent's function returns", answer, None))
        self.messages += [asked, {"role": "assistant", "content": answer}]
        return answer

    def _content(self, observation: Mapping[str, Any]) -> Any:
        text = observation["text"]
        if self.instructions and not self.messages:
            text = f"{self.instructions}\n\n{text}"
        if not self.picture:
            return text
        layout, numbers = cast(DialogueLayout, self.layout), observation["observation"]
        if not (goal := layout.blocks(numbers, "goal")):
            raise InputError("picture=True shows the goal, so it is only for the architect")
        if layout.planes(numbers)["rounds"]:
            return text
        from architect_builder.render.diagram import diagram_png

        url = f"data:image/png;base64,{base64.b64encode(diagram_png(layout.board, goal)).decode()}"
        caption = f"{text}\nThe picture shows the goal. Horizontal blocks are blue, and vertical ones orange."
        return [{"type": "text", "text": caption}, {"type": "image_url", "image_url": {"url": url}}]


def guess(messages: Messages) -> str:
    """A floor for either seat of a `ChatAgent`: random blocks near the floor, of which those that fit are laid.

    What it has been told only seeds its choice.
    """
    rng = random.Random(f"{len(messages)} {messages[-1]['content']}")
    return "\n".join(f"place {rng.choice('hv')} {rng.randrange(12)} {rng.randrange(5)}" for _ in range(100))
