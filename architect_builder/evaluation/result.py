"""What the evaluator returns."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from architect_builder.agents import Agent, ScriptedArchitect, ScriptedBuilder, origin_of
from architect_builder.envs.base import GameEnv
from architect_builder.evaluation.episode import Episode
from architect_builder.game import GAMES, Role, Scene

LISTS = ("entry_uses", "cost_by_series", "cost_by_scene", "repetitions")  # the results that no cell of a table can hold


@dataclass(frozen=True)
class Evaluation:
    """How a pair did.

    Attributes:
        cost: The mean of a scene's instructions if it was built exactly, and otherwise of twice its blocks.
        instructions: Mean words sent per scene. Compare it only at like `scene_accuracy`.
        scene_accuracy: Share of scenes built exactly, the builder working on its own grid from empty.
        instruction_accuracy: Share of instructions carried out exactly, in a second pass from the correct grids.
            None unless the architect has an `intent`.
        score: Mean F1 of built cells against goal cells.
        library_size: Entries in the architect's library, primitives included.
        entries_used: Distinct entries meant or, without `intent`, words sent.
        entry_uses: For each slot, how many instructions meant it or, without `intent`, sent its word.
        frontier: The fewest instructions that a library of this size allows, from contiguous runs of single shapes.
            None unless each instruction placed one entry at its pointer, and None for whole scenes.
        frontier_distance: `instructions - frontier`. It can be negative if entries span or re-tile shapes.
            None unless the frontier is proven and every scene was built.
        frontier_proven: False if a fixed amount of work did not prove it, and `frontier` is only a lower bound.
        parts_recovered: For a generated task, the share of its hidden parts that are in the library.
        scenes: How many scenes were played.
        track: What must be the same for two results to be ranked together.
        episodes: The episodes of the first pass.
    """

    cost: float
    instructions: float
    scene_accuracy: float
    instruction_accuracy: float | None
    score: float
    library_size: int
    entries_used: int
    entry_uses: list[int]
    frontier: float | None
    frontier_distance: float | None
    frontier_proven: bool | None
    parts_recovered: float | None
    scenes: int
    track: dict[str, Any]
    episodes: list[Episode] = field(repr=False, compare=False)

    def to_json(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self) if f.name != "episodes"}


@dataclass(frozen=True)
class SeriesEvaluation(Evaluation):
    """How a pair did in the series game. `instructions` and `cost` are for a scene, and count namings.

    `library_size` is the largest that a series ended with. `parts_recovered` is the mean over the final libraries.

    Attributes:
        namings: Legal namings in a series.
        cost_by_series: Each series' mean cost.
        cost_by_scene: The mean cost of the first scene, of the second, and so on.
    """

    namings: float
    cost_by_series: list[float]
    cost_by_scene: list[float]


@dataclass(frozen=True)
class DialogueEvaluation(Evaluation):
    """How a pair did in the dialogue game. An instruction is a message, and the library is the two blocks.

    Attributes:
        words: The architect's, in a scene.
        characters: Likewise.
        malformed: How many of the builder's answers could not be read.
        repetitions: For each series, the rows of `repetition_rows`.
    """

    words: float
    characters: float
    malformed: int
    repetitions: list[list[dict[str, Any]]]


def track_of(
    env: GameEnv,
    agents: Mapping[Role, Agent],
    split: str | Sequence[str],
    scenes: Sequence[Scene],
    supervision: str,
    **options: Any,
) -> dict[str, Any]:
    scripted = [role for role, agent in agents.items() if isinstance(agent, ScriptedArchitect | ScriptedBuilder)]
    return {
        "rules": GAMES[env.game],
        "options": {**asdict(env.rules), "capacity": env.layout.capacity, **options},
        "task": env.task.name,
        "task_hash": env.task.hash,
        "split": _split_name(split, scenes, env, agents)
        if isinstance(split, str)
        else [scene.name for scene in env.scenes],
        "partner": f"scripted {' and '.join(scripted)}" if scripted else "no scripted seat",
        "supervision": supervision,
    }


def _split_name(split: str, scenes: Sequence[Scene], env: GameEnv, agents: Mapping[Role, Agent]) -> str:
    """Scenes are called "test" only if none was trained on: else "train" if all were, and otherwise "mixed"."""
    if split != "test":
        return split
    trained_on = [env.task, *(origin.task for origin in map(origin_of, agents.values()) if origin)]
    seen = sum(any(task.trains_on(scene) for task in trained_on) for scene in scenes)
    return "test" if not seen else "train" if seen == len(scenes) else "mixed"
