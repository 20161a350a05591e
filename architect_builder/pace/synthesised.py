"""First programs written by another run's architect, in place of each scene's own."""

import bisect
import shutil
from pathlib import Path

from architect_builder.agents import ScriptedBuilder, agreed_options
from architect_builder.envs.two_seats import ArchitectBuilderAEC
from architect_builder.evaluation import Match
from architect_builder.game import ARCHITECT, Block, GameState, Scene, Task, cells_of
from architect_builder.pace.tables import Parts
from architect_builder.runs import Run

WRITER = "writer"  # where a run keeps its copy of that other run


def keep_writer(source: Run, directory: Path) -> None:
    """Copy what loads the architect of `source` into a run's `directory`, which then needs nothing outside it."""
    unneeded = shutil.ignore_patterns("*.jsonl", "*.png", "*.gif", "summary.json", "tensorboard", ".*")
    shutil.copytree(source.path, directory / WRITER, ignore=unneeded, dirs_exist_ok=True)


class Writer:
    """Writes a scene's first program: the single blocks that the architect of `source` lays, in its order.

    They are grouped at the picture's empty columns. Misplaced blocks are dropped, so a scene that it fails has a
    partial program.
    """

    def __init__(self, source: Run, task: Task) -> None:
        architect = source.agent(ARCHITECT)
        options = agreed_options([architect], {"task": task, "library": "primitives", "pointer": True})
        self._match = Match(ArchitectBuilderAEC(**options), architect, ScriptedBuilder())
        self._match.begin(0)
        self._game = self._match.env.game_state.game

    def __deepcopy__(self, memo: object) -> Writer:
        return self

    def __call__(self, scene: Scene) -> Parts:
        board, match = self._game.board, self._match
        filled = {board.xy(cell)[0] for cell in cells_of(scene.goal)}
        starts = sorted(x for x in filled if x - 1 not in filled)
        match.begin(0, {"state": GameState.start(self._game, scene)})
        while not match.over:
            match.move()
        groups: dict[int, list[Block]] = {}
        for r in match.finish().rounds:
            for block in self._game.builder.blocks(r.action) if r.placed else ():
                if not board.bits([block]) & ~scene.goal:
                    column = starts[bisect.bisect_right(starts, block.x) - 1]
                    groups.setdefault(column, []).append(block.moved(-column, 0))
        return tuple((column, tuple(groups[column])) for column in sorted(groups))
