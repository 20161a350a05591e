"""Exact value and policy iteration over the grids that one scene can reach without a misplaced block."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from architect_builder import InputError
from architect_builder.game import Moves, cells_of
from architect_builder_baselines.synthesis.search import DISCOUNT

Array = NDArray[Any]
MOST_STATES = 2_000_000
MOST_CELLS = 62


class Table:
    """One scene as a decision process. A state is a reachable grid, kept as one bit for each missing cell.

    Attributes:
        states: The grids, sorted, so the empty one is first and every move leads to a later one.
        moves: For each action that fits the goal: the action, the states that allow it, and the states that it leads
            to.
    """

    def __init__(self, moves: Moves, goal: int, built: int = 0, most_states: int = MOST_STATES) -> None:
        cells = list(cells_of(goal ^ built))
        refusal = InputError(
            f"this scene reaches more than {most_states:,} grids, too many for a table; use reinforce or alphazero"
        )
        if len(cells) > MOST_CELLS:
            raise refusal
        stamps = {
            a: sum(1 << cells.index(cell) for cell in cells_of(moves.stamps[a]))
            for a in cells_of(moves.within(goal ^ built))
        }

        def allows(states: Array, action: int) -> Array:
            if not moves.board.support:
                return states & stamps[action] == 0
            return np.array(
                [moves.accepts(built | sum(1 << cells[i] for i in cells_of(s)), action) for s in states.tolist()], bool
            )

        self.states: Array = np.zeros(1, np.int64)
        while True:  # one pass finds every state unless support makes order matter
            known = len(self.states)
            for action, stamp in stamps.items():
                merged = np.sort(
                    np.concatenate([self.states, self.states[allows(self.states, action)] | stamp]), kind="stable"
                )
                self.states = merged[np.diff(merged, prepend=-1) > 0]
                if len(self.states) > most_states:
                    raise refusal
            if not moves.board.support or len(self.states) == known:
                break
        self.moves = []
        for action, stamp in stamps.items():
            sources = np.flatnonzero(allows(self.states, action))
            self.moves.append((action, sources, np.searchsorted(self.states, self.states[sources] | stamp)))
        self.rewards = (self.states == (1 << len(cells)) - 1).astype(np.float32)

    def improve(self, values: Array) -> tuple[Array, Array, Array]:
        """One Bellman step: each state's best value, and the action and next state that give it (-1 for none)."""
        best = self.rewards.copy()
        actions, following = np.full((2, len(values)), -1, np.int32)
        discounted = values * np.float32(DISCOUNT)
        for action, sources, targets in self.moves:
            better = np.flatnonzero(discounted[targets] > best[sources])
            sources, targets = sources[better], targets[better]
            best[sources], actions[sources], following[sources] = discounted[targets], action, targets
        return best, actions, following

    def program(self, values: Array) -> tuple[int, ...]:
        _, actions, following = self.improve(values)
        state, program = 0, []
        while actions[state] >= 0:
            program.append(int(actions[state]))
            state = following[state]
        return tuple(program)


def value_iteration(table: Table) -> Array:
    """The optimal value of each state."""
    values = table.rewards
    while not np.array_equal(improved := table.improve(values)[0], values):
        values = improved
    return values


def policy_iteration(table: Table) -> Array:
    """The same, by evaluating a policy exactly and then improving it, from the policy that takes the first action
    allowed.
    """
    following = np.full(len(table.states), -1)
    for _, sources, targets in reversed(table.moves):
        following[sources] = targets
    while True:
        values = table.rewards
        while not np.array_equal(
            next_values := np.where(following < 0, table.rewards, values[following] * np.float32(DISCOUNT)), values
        ):
            values = next_values
        best, _, greedy = table.improve(values)
        if not (best > values).any():
            return values
        following = np.where(best > values, greedy, following)
