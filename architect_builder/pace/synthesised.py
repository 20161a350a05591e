"""First programs written by another run's architect, so that PACE needs only pictures of the goals."""

from __future__ import annotations

import bisect
from collections.abc import Sequence

from architect_builder.agents import ScriptedBuilder, agreed_options
from architect_builder.envs.two_seats import ArchitectBuilderAEC
from architect_builder.errors import InputError
from architect_builder.evaluation import play_episode
from architect_builder.game import ARCHITECT, Block, Scene, Task
from architect_builder.pace.tables import Parts
from architect_builder.runs import Run


def synthesised_programs(source: str, task: Task, train: Sequence[Scene]) -> dict[str, Parts]:
    """For the scenes `train` and the held-out ones, the single blocks that the architect of `source` lays.

    They keep its order within each shape. Misplaced blocks are dropped, so a scene that it fails has a partial program.
    """
    architect = Run(source).agent(ARCHITECT)
    builder = ScriptedBuilder(getattr(architect, "library", None))
    env = ArchitectBuilderAEC(**agreed_options([architect], {"task": task, "library": "primitives"}))
    programs = {}
    for scene in [*train, *task.split("test"), *(task.split("novel") if task.novel else ())]:
        shapes: dict[int, list[Block]] = {}
        for r in play_episode(env, architect, builder, scene=scene.name).rounds:
            for block in r.after.game.builder.blocks(r.action) if r.placed else ():
                if not task.board.bits([block]) & ~scene.goal:
                    column = scene.columns[bisect.bisect_right(scene.columns, block.x) - 1]
                    shapes.setdefault(column, []).append(block.moved(-column, 0))
        programs[scene.name] = tuple((column, tuple(shapes[column])) for column in sorted(shapes))
    if not all(programs[scene.name] for scene in train):
        raise InputError(f"the architect of {source} lays no right block in some training scenes; train it for longer")
    return programs
