"""Behaviour cloning: on the scenes' programs of single blocks or, in the series game, on `Namer`."""

import random
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

import architect_builder
from architect_builder import Namer, Run
from architect_builder.abstraction import primitive_program
from architect_builder.game import ARCHITECT, SERIES_ID, Role
from architect_builder_baselines.sb3.series_memory import Memory

MOST_SCENES, MOST_MOVES, BATCH = 2000, 30_000, 128
Move = tuple[Any, Any, int]
"""An observation, its mask, and the action to take."""


def program_moves(run: Run, roles: tuple[Role, ...], words: list[int], **options: Any) -> Iterator[Move]:
    """Those of `roles` in the programs, where `words` name the two blocks."""
    env = architect_builder.env(**run.env_options(library="primitives", **options))
    board, count = run.task.board, len(env.scenes)
    for index in random.Random(run.setup.seed).sample(range(count), min(count, MOST_SCENES)):
        env.reset(seed=index, options={"scene": env.scenes[index].name})
        for slot, cell in primitive_program(board, env.scenes[index].blocks):
            for role, choice in (("architect", words[slot]), ("builder", slot)):
                seen = env.observe(env.agent_selection)
                if role in roles:
                    yield seen["observation"], seen["action_mask"], board.codec.encode(choice, cell)
                env.step(board.codec.encode(choice, cell))


def namer_moves(run: Run, most: int, remembered: bool) -> Iterator[Move]:
    """Up to `most` of its moves in training series, over a clean channel; if `remembered`, with a `Memory`."""
    env: Any = gym.make(SERIES_ID, **run.env_options(noise=0.0))
    namer, memory, over = Namer(), Memory(env.layout, 1), True
    for move in range(min(most, MOST_MOVES)):
        if over:
            observation, info = env.reset(seed=None if move else run.setup.seed)
            namer.sit(env.view(ARCHITECT).moves)
            namer.reset(None)
            memory.forget(0)
        over = True
        if (action := namer.act(observation, info["action_mask"])) is not None:
            yield memory.beside(observation[None])[0] if remembered else observation, info["action_mask"], action
            memory.note(np.array([action]))
            observation, _, over, _, info = env.step(action)


def clone(policy: MaskableActorCriticPolicy, moves: Iterator[Move], epochs: int) -> int:
    """Train `policy` to make these moves. Returns the samples trained on."""
    samples = [(observation, np.packbits(mask), action) for observation, mask, action in moves]
    observations, masks, actions = (np.array(column) for column in zip(*samples, strict=True))
    for _ in range(epochs):
        for rows in (batch.numpy() for batch in torch.randperm(len(actions)).split(BATCH)):
            legal = np.unpackbits(masks[rows], 1, policy.action_space.n).view(bool)  # type: ignore[attr-defined]
            _, log_p, _ = policy.evaluate_actions(
                *(torch.tensor(a, device=policy.device) for a in (observations[rows], actions[rows], legal))
            )
            policy.optimizer.zero_grad()
            (-log_p.mean()).backward()
            policy.optimizer.step()
    return epochs * len(actions)
