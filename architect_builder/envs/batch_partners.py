"""The seat that the user does not take, in every episode of a batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from architect_builder.agents import Agent, copy_of, keep_seated, library_of, seat_agent
from architect_builder.agents.scripted import builder_move
from architect_builder.envs.base import GameEnv
from architect_builder.envs.batch import Batch
from architect_builder.envs.batch_architect import BatchArchitect
from architect_builder.envs.grids import Array, to_ints
from architect_builder.game import ARCHITECT, BUILDER, Game, Moves, Role, Scene
from architect_builder.game.round import NOTHING


class BatchPartners:
    """Chooses the moves of the seat `role`, by asking `agents` or, if there are none, as the scripted partner."""

    _silence: Any = 0  # stands in for the action of an architect that has none

    def __init__(self, env: GameEnv, batch: Batch, role: Role, agents: Sequence[Agent]) -> None:
        self.env, self.batch, self.role, self.agents = env, batch, role, agents
        self._scripted = BatchArchitect(batch)
        self._copies: dict[tuple[int, int], Agent] = {}
        self._seated: dict[int, Agent] = {}
        self._sat: dict[int, Moves] = {}

    def start_over(self) -> None:
        """Take new copies from now on."""
        self._copies.clear()

    def seat(self, row: int, number: int, game: Game, scene: Scene) -> None:
        """Begin episode `row` with its own copy of agent `number`."""
        agent, known = self.agents[number], self._copies.get((row, number))
        if known is None or library_of(known) != library_of(agent):
            self._copies[row, number] = copy_of(agent)
        self._seated[row] = self._copies[row, number]
        briefing = scene if self.role == ARCHITECT else None
        self._sat[row] = seat_agent(self._seated[row], game.moves(self.role), briefing, game.rules)

    def answers(self, playing: Array) -> Array:
        """The builders' actions, in the form that a checked batch of them has."""
        if not self.agents:
            return self._scripted_answers()
        asked = zip(playing, self._ask(playing), strict=True)
        return self._batched([self.env.checked_action(BUILDER, answer) if plays else 0 for plays, answer in asked])

    def _batched(self, answers: list[int]) -> Array:
        return self.batch.board.words(answers) if self.env.answers_in_cells(BUILDER) else np.array(answers)

    def _scripted_answers(self) -> Array:
        batch, rules, in_cells = self.batch, self.env.rules, self.env.answers_in_cells(BUILDER)
        if rules.pointer and not in_cells:  # word k is entry k, at the pointer
            return batch.board.codec.encode(np.maximum(batch.heard, 0), batch.message.pointer)
        words = [None if word == NOTHING else word for word in batch.heard.tolist()]
        pointers = batch.message.pointer.tolist() if rules.pointer else [None] * batch.count
        each = enumerate(zip(to_ints(batch.built), words, pointers, strict=True))
        return self._batched([builder_move(batch.grids.game_of(row).builder, *seen, in_cells) for row, seen in each])

    def instructions(self, speaking: Array) -> tuple[Array, Array]:
        """The architects' actions in the episodes marked `speaking`, and which of them stop instead."""
        if not self.agents:
            return self._scripted_instructions(speaking), np.zeros(self.batch.count, bool)
        said = self._ask(speaking)
        actions = [self._silence if action is None else self.env.checked_action(ARCHITECT, action) for action in said]
        return np.array(actions), speaking & [action is None for action in said]

    def _scripted_instructions(self, speaking: Array) -> Array:
        return self._scripted.act(speaking)

    def _ask(self, asked: Array) -> list[Any]:
        observations = self.batch.observe(self.role)
        masks: Any = self.batch.masks(self.role) if self.env.has_mask(self.role) else [None] * self.batch.count
        for row in np.flatnonzero(asked).tolist():
            moves = self.batch.grids.game_of(row).moves(self.role)
            self._sat[row] = keep_seated(self._seated[row], moves, self._sat[row])
        return [
            self._seated[row].act(observations[row], masks[row]) if asked[row] else None
            for row in range(self.batch.count)
        ]
