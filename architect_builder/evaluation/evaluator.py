"""The evaluator, which every published number comes from."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from statistics import fmean
from typing import Any

from architect_builder.abstraction import frontier
from architect_builder.abstraction.frontier import MAX_PLACEMENTS, count_placements
from architect_builder.agents import Agent, ScriptedArchitect, ScriptedBuilder, agreed_options
from architect_builder.envs.two_seats import ArchitectBuilderAEC
from architect_builder.errors import InputError, check_int
from architect_builder.evaluation.episode import Episode
from architect_builder.evaluation.match import Match, play_episode
from architect_builder.evaluation.recorder import record
from architect_builder.files import PathLike
from architect_builder.game import ARCHITECT, BUILDER, ENV_ID, Scene, Task
from architect_builder.runs import Run

FRONTIER_SECONDS = 20.0


@dataclass(frozen=True)
class Evaluation:
    """How a pair did.

    Attributes:
        instructions: Mean words sent per scene. Compare it only at like `scene_accuracy`.
        scene_accuracy: Share of scenes built exactly, the builder working on its own grid from empty.
        instruction_accuracy: Share of instructions carried out exactly, in a second pass from the correct grids.
            None unless the architect has an `intent`.
        score: Mean F1 of built cells against goal cells.
        library_size: Entries in the architect's library, primitives included.
        entries_used: Distinct entries meant or, without `intent`, words sent.
        frontier: The fewest instructions that a library of this size allows, from contiguous runs of single shapes.
            None unless each instruction placed one entry at its pointer.
        frontier_distance: `instructions - frontier`. It can be negative if entries span or re-tile shapes.
        frontier_proven: False if the solver ran out of time, and `frontier` is only a lower bound.
        parts_recovered: For a generated task, the share of its hidden parts that are in the library.
        scenes: How many scenes were played.
        track: What must be the same for two results to be ranked together.
        episodes: The episodes of the first pass.
    """

    instructions: float
    scene_accuracy: float
    instruction_accuracy: float | None
    score: float
    library_size: int
    entries_used: int
    frontier: float | None
    frontier_distance: float | None
    frontier_proven: bool | None
    parts_recovered: float | None
    scenes: int
    track: dict[str, Any]
    episodes: list[Episode] = field(repr=False, compare=False)

    def to_json(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self) if f.name != "episodes"}


def evaluate(
    architect: Agent,
    builder: Agent,
    *,
    split: str | Sequence[str] = "test",
    seed: int = 0,
    most_scenes: int = 1000,
    transcript: PathLike | None = None,
    supervision: str = "unstated",
    with_frontier: bool = True,
    **options: Any,
) -> Evaluation:
    """Play two live agents through the AEC environment, once on each scene, each agent with its own library.

    Args:
        architect: The architect.
        builder: The builder.
        split: "test", "train", "novel" or a list of scene names.
        seed: Seeds channel noise, and the sample of a large split.
        most_scenes: A split with more scenes than this is sampled.
        transcript: A file to append the episodes to.
        supervision: What the agents were given in training, for the track.
        with_frontier: Whether to solve for the distance from the frontier.
        options: Environment options. Those that an agent needs are filled in. An agent with no
            library gets `library` if that is given, or else the other agent's, or else the primitives.
    """
    either = getattr(architect, "library", None) or getattr(builder, "library", None)
    if options.setdefault("library", either or "primitives") == "growing":
        raise InputError("a library cannot grow during evaluation; give library='primitives', 'full' or a Library")
    env = ArchitectBuilderAEC(split=split, **agreed_options([architect, builder], options))
    scenes = env.scenes
    if len(scenes) > check_int("most_scenes", most_scenes, 1):
        scenes = [scenes[index] for index in random.Random(seed).sample(range(len(scenes)), most_scenes)]
    record(env, transcript, players={ARCHITECT: type(architect).__name__, BUILDER: type(builder).__name__})
    episodes = [
        play_episode(env, architect, builder, scene=scene.name, seed=seed + i) for i, scene in enumerate(scenes)
    ]
    rounds = [r for episode in episodes for r in episode.rounds]

    accuracy = None
    if rounds and all(r.intent is not None for r in rounds):
        record(env, None)
        accuracy = fmean(
            [
                right
                for i, s in enumerate(scenes)
                for right in _from_correct_grids(Match(env, architect, builder), s, seed + i)
            ]
        )
    library, instructions = episodes[-1].start.game.architect.library, len(rounds) / len(episodes)
    bound = proven = None
    if with_frontier and rounds and all(r.placed_an_entry for r in rounds):
        bound, proven = _frontier(env.task, len(library), scenes)
    scripted = [
        role
        for role, agent in ((ARCHITECT, architect), (BUILDER, builder))
        if isinstance(agent, ScriptedArchitect | ScriptedBuilder)
    ]
    evaluation = Evaluation(
        instructions=instructions,
        scene_accuracy=fmean(episode.end.solved for episode in episodes),
        instruction_accuracy=accuracy,
        score=fmean(episode.end.score for episode in episodes),
        library_size=len(library),
        entries_used=len({r.word if r.intent is None else r.intent for r in rounds}),
        frontier=bound,
        frontier_distance=None if bound is None else instructions - bound,
        frontier_proven=proven,
        parts_recovered=fmean(part in library.entries for part in env.task.parts) if env.task.parts else None,
        scenes=len(episodes),
        track={
            "rules": ENV_ID,
            "options": {**asdict(env.rules), "capacity": library.capacity},
            "task": env.task.name,
            "task_hash": env.task.hash,
            "split": split if isinstance(split, str) else [scene.name for scene in env.scenes],
            "partner": f"scripted {' and '.join(scripted)}" if scripted else "no scripted seat",
            "supervision": supervision,
        },
        episodes=episodes,
    )
    env.close()
    return evaluation


def _from_correct_grids(match: Match, scene: Scene, seed: int) -> list[bool]:
    """Whether each instruction is carried out exactly when every mistake is put right before the next."""
    env, right = match.env, list[bool]()
    match.begin(seed, {"scene": scene.name})
    while not env.game_state.done:
        match.move()
        if not env.game_state.done:
            match.move()
            last = match.recorder.episode.rounds[-1]
            right.append(last.placed != 0 and last.after.built == last.target)
            if last.target is not None and last.after.built != last.target:
                over = last.target == scene.goal or last.after.round == last.after.max_rounds
                env.reset(options={"state": last.after._replace(built=last.target, turn=None if over else ARCHITECT)})
    return right


def _frontier(task: Task, size: int, scenes: Sequence[Scene]) -> tuple[float | None, bool | None]:
    if (
        count_placements(Counter(shape.blocks for scene in scenes for shape in scene.shapes), "contiguous")
        > MAX_PLACEMENTS
    ):
        return None, None
    (point,) = frontier(task, [size], scenes=scenes, time_limit=FRONTIER_SECONDS).points
    return point.lower_bound, point.proven


def evaluate_run(
    run: Run | PathLike, *, architect: Agent | None = None, builder: Agent | None = None, **options: Any
) -> Evaluation:
    """Evaluate a saved run on its own task, over a clean channel. Either seat may be given to another agent."""
    run = run if isinstance(run, Run) else Run(run)
    options = run.env_options(**{"noise": 0.0, "supervision": run.method.supervision, **options})
    evaluation = evaluate(architect or run.agent(ARCHITECT), builder or run.agent(BUILDER), **options)
    evaluation.track["training_noise"] = run.setup.noise
    return evaluation
