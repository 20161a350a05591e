"""Grow a library of your own: each entry is the run of instructions that most shortens the programs so far."""

import gymnasium as gym

from architect_builder import shortest_program
from architect_builder.abstraction import best_candidate

env = gym.make("ArchitectBuilder-v0", library="primitives").unwrapped
board = env.task.board
env.reset(seed=0)
for _ in range(8):
    programs = []
    for _ in range(100):
        env.reset()
        programs.append(shortest_program(board, env.library, env.game_state.scene.goal))
        for slot, cell in programs[-1]:
            env.step(slot * board.cells + cell)
    print(f"{len(env.library)} entries: {sum(map(len, programs)) / len(programs):.2f} instructions")
    env.set_library(env.library.add(best_candidate(board, env.library, programs)))
