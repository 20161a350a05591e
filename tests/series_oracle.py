"""The series game, slowly and plainly, on sets of (x, y) and lists of blocks."""

import oracles

from architect_builder import Block, Entry


class PlainSeries:
    """Played with a literal builder."""

    def __init__(self, board, goals, capacity, max_rounds=None, cost=0.02):
        self.board, self.capacity, self.limit, self.price = board, capacity, max_rounds, cost
        self.goals = [frozenset(board.xy(cell) for cell in range(board.cells) if goal >> cell & 1) for goal in goals]
        self.library = [Entry([Block(0, 0, False)]), Entry([Block(0, 0, True)])]
        self.recent, self.recent_scene, self.costs, self.instructions = [], 0, [], 0
        self.grid, self.rounds, self.namings = frozenset(), 0, 0

    @property
    def over(self):
        return len(self.costs) == len(self.goals)

    @property
    def goal(self):
        return self.goals[min(len(self.costs), len(self.goals) - 1)]

    @property
    def rounds_left(self):
        return (self.limit or len(self.goal) // 2) - self.rounds

    def named_by(self, action):
        """The slot and entry of a legal naming, or None."""
        slot, k = (2 + part for part in divmod(action - self.capacity * self.board.cells, 7))
        if k > len(self.recent) or slot > len(self.library) or self.namings == 8:
            return None
        blocks = [block for placement in self.recent[-k:] for block in placement]
        if any(oracles.pattern(blocks) == oracles.pattern(entry.blocks) for entry in self.library):
            return None
        return slot, Entry(blocks)

    def accepts(self, action):
        if action >= self.capacity * self.board.cells:
            return self.named_by(action) is not None
        return oracles.lay(self.board, self.library, self.grid, action) is not None

    def step(self, action):
        self.instructions += 1
        before, goal, legal = self.grid, self.goal, self.accepts(action)
        if legal and action >= self.capacity * self.board.cells:
            slot, entry = self.named_by(action)
            self.library[slot : slot + 1] = [entry]
            self.namings += 1
            return -self.price
        if legal:
            slot, cell = divmod(action, self.board.cells)
            self.grid = oracles.lay(self.board, self.library, self.grid, action)
            self.recent = self.recent * (self.recent_scene == len(self.costs)) + [
                self.library[slot].at(*self.board.xy(cell))
            ]
            self.recent_scene = len(self.costs)
        self.rounds += 1
        reward = (len(before ^ goal) - len(self.grid ^ goal)) / len(goal) - self.price
        if self.grid == goal or not self.rounds_left:
            self.costs.append(self.rounds + self.namings if self.grid == goal else len(goal))
            if not self.over:
                self.grid, self.rounds, self.namings = frozenset(), 0, 0
        return reward
