"""The seat that the user does not take, in every episode of a batch."""

from __future__ import annotations

from typing import Any

import numpy as np

from architect_builder.agents import Agent, copy_of, seat_agent
from architect_builder.agents.scripted import architect_move, builder_move
from architect_builder.envs import chance
from architect_builder.envs.base import Base
from architect_builder.envs.batch import Array, Batch, to_ints
from architect_builder.game import ARCHITECT, BUILDER, Game, Role, Scene


class BatchPartners:
    """Plays the seat `role` with `agents` or, if there are none, as the default scripted partner.

    `tickets` is shared with `env`.
    """

    def __init__(self, env: Base, batch: Batch, tickets: Array, role: Role, agents: list[Agent]) -> None:
        self.env, self.batch, self.tickets, self.role, self.agents = env, batch, tickets, role, agents
        self._copies: dict[tuple[int, int], Agent] = {}
        self._seated: dict[int, Agent] = {}

    def start_over(self) -> None:
        """Take new copies from now on."""
        self._copies.clear()

    def seat(self, row: int, number: int, game: Game, scene: Scene) -> None:
        """Begin episode `row` with its own copy of agent `number`."""
        agent, known = self.agents[number], self._copies.get((row, number))
        if known is None or getattr(known, "library", None) != getattr(agent, "library", None):
            self._copies[row, number] = copy_of(agent)
        self._seated[row] = self._copies[row, number]
        seat_agent(self._seated[row], game.moves(self.role), scene if self.role == ARCHITECT else None)

    def _speak(self, actions: Array, speaking: Array) -> None:
        noise, batch = None, self.batch
        if self.env.rules.noise:
            words = batch.per_game(lambda game: game.words).view(np.uint64)
            noise = chance.draw_noise(self.tickets, batch.round.astype(np.uint64), self.env.rules.noise, words)
        batch.speak(actions, speaking, noise)

    def answer(self, actions: Array, over: Array) -> Array:
        """Play a round for the architects' `actions`, except in episodes that are `over`. Returns the rewards."""
        batch, rules, cells = self.batch, self.env.rules, self.env.layout.cells
        if not self.agents and rules.literal and all(game.architect is game.builder for game in batch.games.values()):
            # The builder does what it is told, and the same moves are legal for both.
            return batch.place(actions, ~over)
        self._speak(actions, ~over)
        if not self.agents and rules.pointer and rules.builder_actions == "library":
            return batch.build(np.maximum(batch.heard, 0) * cells + actions % cells)
        in_cells = rules.builder_actions == "cells"
        if self.agents:
            answers = [
                self.env.checked_action(BUILDER, answer) if playing else 0
                for playing, answer in zip(~over, self._ask(~over), strict=True)
            ]
        else:
            words = [None if word < 0 else word for word in batch.heard.tolist()]
            pointers = (actions % cells).tolist() if rules.pointer else [None] * self.batch.count
            seen = zip(batch.game_of_each(), to_ints(batch.built), words, pointers, strict=True)
            answers = [
                builder_move(game.builder, built, word, pointer, in_cells) for game, built, word, pointer in seen
            ]
        return batch.build(self.env.task.board.words(answers) if in_cells else np.array(answers))

    def instruct(self, speaking: Array) -> None:
        """Move as the architect in the episodes marked `speaking`."""
        batch, actions, rows = self.batch, np.zeros(self.batch.count, np.int64), np.flatnonzero(speaking)
        if self.agents:
            said = self._ask(speaking)
            stopping = speaking & [action is None for action in said]
            batch.done, speaking = batch.done | stopping, speaking & ~stopping
            actions[speaking] = [self.env.checked_action(ARCHITECT, action) for action in said if action is not None]
        else:
            seen = zip(
                batch.version[rows].tolist(), to_ints(batch.goal[:, rows]), to_ints(batch.built[:, rows]), strict=True
            )
            actions[rows] = [
                architect_move(batch.games[version].architect, goal, built) for version, goal, built in seen
            ]
        self._speak(actions, speaking)

    def _ask(self, asked: Array) -> list[Any]:
        observations = self.batch.observe(self.role)
        masks: Any = [None] * self.batch.count if self.env.answers_in_cells(self.role) else self.batch.masks(self.role)
        return [
            self._seated[row].act(observations[row], masks[row]) if asked[row] else None
            for row in range(self.batch.count)
        ]
