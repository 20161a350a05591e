"""The score so far, in the games whose episode is a series of scenes."""

from typing import Any, NamedTuple

from architect_builder.game.rules import Game, Role, scene_cost


class Tally(NamedTuple):
    """Sums over the finished scenes of a series."""

    scenes: Any = 0
    instructions: Any = 0
    cost: Any = 0
    built: Any = 0
    score: Any = 0.0

    def add(self, instructions: Any, solved: Any, goal_cells: Any, score: Any) -> Tally:
        cost = self.cost + scene_cost(instructions, solved, goal_cells)
        return Tally(self.scenes + 1, self.instructions + instructions, cost, self.built + solved, self.score + score)

    def mean(self, total: Any) -> Any:
        """One of its sums for each scene; 0 until one has finished."""
        return total / (self.scenes + (self.scenes == 0))

    def facts(self, length: int) -> dict[str, Any]:
        """What both seats are told, in a series of that many scenes. It says nothing of the scene in progress."""
        return {
            "is_success": self.built == length,
            "score": self.mean(self.score),
            "scenes": self.scenes + 0,  # a copy, if it is an array
            "cost": self.mean(self.cost),
        }


class Tallied:
    """What follows from a state's scene in progress, `now`, from its `tally`, and from its `length` in scenes."""

    __slots__ = ()

    @property
    def game(self: Any) -> Game:
        return self.now.game

    @property
    def turn(self: Any) -> Role | None:
        return self.now.turn

    @property
    def done(self: Any) -> bool:
        return self.now.turn is None

    @property
    def solved(self: Any) -> bool:
        """Whether every scene has been built."""
        return self.tally.built == self.length

    @property
    def score(self: Any) -> float:
        """The mean over the finished scenes."""
        return self.tally.mean(self.tally.score)

    @property
    def cost(self: Any) -> float:
        """The mean over the finished scenes."""
        return self.tally.mean(self.tally.cost)
