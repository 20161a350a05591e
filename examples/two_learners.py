"""Two independent learners invent words for the two blocks, from reward alone, in PettingZoo's parallel API.

The architect is told where to point, and learns which word to say. The builder learns which block a word means.
"""

import numpy as np

import architect_builder

env = architect_builder.parallel_env(task="towers", library="primitives", vocabulary="free", capacity=4)
cells, rng, built = env.layout.cells, np.random.default_rng(0), []
says, builds = np.zeros((2, 4)), np.zeros((4, 2))  # the value of each word for a block, and of each block for a word
for episode in range(1500):
    env.reset(seed=episode)
    wobble = max(0, 1 - episode / 1000) / 10
    for block in env.view("architect").scene.blocks:
        kind = int(block.vertical)
        word = (says[kind] + rng.normal(0, wobble, 4)).argmax()
        seen, *_ = env.step({"architect_0": word * cells + env.task.board.cell(block.x, block.y)})
        planes = env.layout.planes(seen["builder_0"]["observation"])
        heard = planes["word"].argmax()
        slot = (builds[heard] + rng.normal(0, wobble, 2)).argmax()
        _, rewards, _, _, infos = env.step({"builder_0": slot * cells + planes["pointer"].argmax()})
        says[kind, word] += 0.05 * (rewards["architect_0"] - says[kind, word])
        builds[heard, slot] += 0.05 * (rewards["builder_0"] - builds[heard, slot])
    built.append(infos["builder_0"]["is_success"])
print(f"words for the horizontal and vertical blocks: {says.argmax(1)}")
print(f"last 500 episodes: {np.mean(built[-500:]):.0%} built")
