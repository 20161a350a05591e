"""Behaviour cloning on the scenes' programs of single blocks."""

from __future__ import annotations

import random

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

import architect_builder
from architect_builder import Run
from architect_builder.abstraction import primitive_program
from architect_builder.game import Role

MOST_SCENES, BATCH = 2000, 128


def clone(
    policy: MaskableActorCriticPolicy,
    run: Run,
    roles: tuple[Role, ...],
    epochs: int,
    words: list[int],
    **options: object,
) -> int:
    """Train `policy` to play `roles` as the programs do, where `words` name the two blocks.

    Returns the samples trained on.
    """
    env = architect_builder.env(**run.env_options(library="primitives", **options))
    board, count, samples = run.task.board, len(env.scenes), []
    for index in random.Random(run.setup.seed).sample(range(count), min(count, MOST_SCENES)):
        env.reset(seed=index, options={"scene": env.scenes[index].name})
        for slot, cell in primitive_program(board, env.scenes[index].blocks):
            for role, choice in (("architect", words[slot]), ("builder", slot)):
                seen = env.observe(env.agent_selection)
                if role in roles:
                    samples.append(
                        (seen["observation"], np.packbits(seen["action_mask"]), board.codec.encode(choice, cell))
                    )
                env.step(board.codec.encode(choice, cell))
    observations, masks, actions = (np.array(column) for column in zip(*samples, strict=True))
    for _ in range(epochs):
        for rows in (batch.numpy() for batch in torch.randperm(len(actions)).split(BATCH)):
            legal = np.unpackbits(masks[rows], 1, run.capacity * board.cells).view(bool)
            _, log_p, _ = policy.evaluate_actions(
                *(torch.tensor(a, device=policy.device) for a in (observations[rows], actions[rows], legal))
            )
            policy.optimizer.zero_grad()
            (-log_p.mean()).backward()
            policy.optimizer.step()
    return epochs * len(actions)
