"""Your own search over the public game state: best first, by the cells still missing."""

import heapq
import itertools

import architect_builder
from architect_builder import GameState
from architect_builder.game import cells_of


def search(start: GameState) -> list[int]:
    order = itertools.count()
    queue, seen = [(0, next(order), start, [])], set()
    while queue:
        _, _, state, program = heapq.heappop(queue)
        if state.solved:
            return program
        for action in cells_of(state.view("architect").legal()):
            after, _ = state.play(action)  # states are immutable, so there is nothing to copy or undo
            if after.built not in seen and not after.built & ~after.scene.goal:
                seen.add(after.built)
                missing = (after.scene.goal ^ after.built).bit_count()
                heapq.heappush(queue, (missing, next(order), after, [*program, action]))
    return []


env = architect_builder.env(library="full")
env.reset(options={"scene": "A+B"})
for action in search(env.game_state):
    env.step(action)  # the architect says it
    env.step(action)  # the builder does it
print(f"{env.game_state.round} instructions, score {env.game_state.score:.2f}")
