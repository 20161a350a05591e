"""Many episodes of the token game in progress, and the scripted partners in them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from architect_builder.agents import Agent
from architect_builder.envs.base import GameEnv
from architect_builder.envs.batch import Batch
from architect_builder.envs.batch_partners import BatchPartners
from architect_builder.envs.grids import Array, Rows
from architect_builder.game import BUILDER, GameState, Layout, Message, Role, Scene, TokenRules, TokenState
from architect_builder.game.round import NOTHING, misread
from architect_builder.game.tokens import code_for


class TokenBatch(Batch):
    """A `Batch` in which every word is 0, and stands for the tokens that are kept beside it.

    Attributes:
        sent: Each architect's last tokens, (N, message_length).
        arrived: Those tokens as they came out of the channel.
    """

    rules: TokenRules

    def __init__(self, count: int, layout: Layout, rules: TokenRules, grids: Any) -> None:
        super().__init__(count, layout, rules, grids)
        self.sent, self.arrived = np.zeros((2, count, rules.message_length), np.int64)

    def send(self, tokens: Array, speaking: Array, misheard: Array | int) -> None:
        """The architects of the episodes marked `speaking` move."""
        self.speak(Message(0, NOTHING), speaking)
        np.copyto(self.sent, tokens, where=speaking[:, None])
        np.copyto(self.arrived, misread(tokens, misheard), where=speaking[:, None])

    def restore(self, rows: NDArray[np.intp], state: GameState) -> None:
        super().restore(rows, state._replace(message=None, heard=state.message and 0))
        if state.message and state.heard:
            self.sent[rows], self.arrived[rows] = state.message.word, state.heard

    def state(self, row: int, scene: Scene, turn: Role) -> GameState:
        state = TokenState(*super().state(row, scene, turn))
        if state.message is None:
            return state
        heard: Any = tuple(self.arrived[row].tolist())
        return state._replace(message=Message(tuple(self.sent[row].tolist()), NOTHING), heard=heard)

    def _known_to(self, role: Role, rows: Rows) -> tuple[Any, Any, Any, Any]:
        goal, word, _, rounds = super()._known_to(role, rows)
        tokens = np.where(word[:, None] == NOTHING, NOTHING, self.arrived[rows]) if role == BUILDER else None
        return goal, tokens, None, rounds


class TokenPartners(BatchPartners):
    """The scripted partners speak the plain code."""

    batch: TokenBatch

    def __init__(self, env: GameEnv, batch: Batch, role: Role, agents: Sequence[Agent]) -> None:
        super().__init__(env, batch, role, agents)
        self._silence = (0,) * self.batch.rules.message_length

    def _scripted_answers(self) -> Array:
        batch = self.batch
        return batch.grids.gather(lambda game, rows: code_for(game.builder, batch.rules).read(batch.arrived[rows].T))

    def _scripted_instructions(self, speaking: Array) -> Array:
        batch, actions = self.batch, super()._scripted_instructions(speaking)
        return batch.grids.gather(
            lambda game, rows: np.stack(code_for(game.architect, batch.rules).say(actions[rows]), 1)
        )
