"""The evaluator, which every published number comes from."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from statistics import fmean
from typing import Any

from architect_builder.abstraction.frontier import repeatable_point
from architect_builder.agents import Agent, ScriptedArchitect, ScriptedBuilder, agreed_options, origin_of
from architect_builder.envs.two_seats import ArchitectBuilderAEC
from architect_builder.errors import InputError, check_int, plain
from architect_builder.evaluation.episode import Episode
from architect_builder.evaluation.match import Match
from architect_builder.evaluation.recorder import record
from architect_builder.files import PathLike
from architect_builder.game import ARCHITECT, BUILDER, ENV_ID, Role, Scene, Task
from architect_builder.progress import tracked
from architect_builder.runs import Run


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
        options: Environment options. Those that an agent needs are filled in, and a run's agents play the task that
            they were trained on. An agent with no library gets `library` if that is given, or else the other agent's,
            or else the primitives. A builder that answers in cells gets none of these, unless it is `ScriptedBuilder`.
    """
    agents: dict[Role, Agent] = {ARCHITECT: architect, BUILDER: builder}
    split, seed, share = plain(split), check_int("seed", seed, 0), options.get("library") is None
    options = agreed_options(agents.values(), {**options, "library": "primitives"} if share else options)
    if options["library"] == "growing":
        raise InputError("a library cannot grow during evaluation; give library='primitives', 'full' or a Library")
    env = ArchitectBuilderAEC(split=split, **options)
    if not share and env.library not in env.libraries_with(agents, share).values():
        raise InputError("library= would reach neither agent: each has its own, or must learn what the words mean")
    scenes = env.scenes
    if len(scenes) > check_int("most_scenes", most_scenes, 1):
        scenes = [scenes[index] for index in random.Random(seed).sample(range(len(scenes)), most_scenes)]
    record(env, transcript, players={role: type(agent).__name__ for role, agent in agents.items()})
    match = Match(env, architect, builder, share=share)
    episodes = [match.play(scene.name, seed + i) for i, scene in enumerate(tracked(scenes, "playing", len(scenes)))]
    rounds = [r for episode in episodes for r in episode.rounds]

    accuracy = None
    if rounds and all(r.intent is not None for r in rounds):
        record(env, None)
        match = Match(env, architect, builder, share=share)
        again = enumerate(tracked(scenes, "playing from the correct grids", len(scenes)))
        accuracy = fmean([right for i, s in again for right in _from_correct_grids(match, s, seed + i)])
    library, instructions = episodes[-1].start.game.architect.library, len(rounds) / len(episodes)
    built = fmean(episode.end.solved for episode in episodes)
    point = None
    uses = Counter(r.word if r.intent is None else r.intent for r in rounds)
    if with_frontier and not env.task.whole_scenes and rounds and all(r.placed_an_entry for r in rounds):
        point = repeatable_point(scenes, len(library))
    scripted = [role for role, agent in agents.items() if isinstance(agent, ScriptedArchitect | ScriptedBuilder)]
    trained_on = [env.task, *(origin.task for origin in map(origin_of, agents.values()) if origin)]
    evaluation = Evaluation(
        instructions=instructions,
        scene_accuracy=built,
        instruction_accuracy=accuracy,
        score=fmean(episode.end.score for episode in episodes),
        library_size=len(library),
        entries_used=len(uses),
        entry_uses=[uses[slot] for slot in range(max(len(library), 1 + max(uses, default=0)))],
        frontier=point.lower_bound if point else None,
        frontier_distance=instructions - point.lower_bound if point and point.proven and built == 1 else None,
        frontier_proven=point.proven if point else None,
        parts_recovered=fmean(part in library.entries for part in env.task.parts) if env.task.parts else None,
        scenes=len(episodes),
        track={
            "rules": ENV_ID,
            "options": {**asdict(env.rules), "capacity": library.capacity},
            "task": env.task.name,
            "task_hash": env.task.hash,
            "split": _split_name(split, scenes, trained_on)
            if isinstance(split, str)
            else [scene.name for scene in env.scenes],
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
    while not match.over:
        match.move()
        if not match.over:
            match.move()
            last = match.recorder.episode.rounds[-1]
            right.append(last.placed != 0 and last.after.built == last.target)
            if last.target is not None and last.after.built != last.target:
                over = last.target == scene.goal or last.after.round == last.after.max_rounds
                env.reset(options={"state": last.after._replace(built=last.target, turn=None if over else ARCHITECT)})
    return right


def _split_name(split: str, scenes: Sequence[Scene], trained_on: Sequence[Task]) -> str:
    """Scenes are called "test" only if none was trained on: else "train" if all were, and otherwise "mixed"."""
    if split != "test":
        return split
    seen = sum(any(task.trains_on(scene) for task in trained_on) for scene in scenes)
    return "test" if not seen else "train" if seen == len(scenes) else "mixed"


def evaluate_run(
    run: Run | PathLike, *, architect: Agent | None = None, builder: Agent | None = None, **options: Any
) -> Evaluation:
    """Evaluate a saved run on its own task, over a clean channel. Either seat may be given to another agent."""
    run = run if isinstance(run, Run) else Run(run)
    options = run.env_options(**{"noise": 0.0, "supervision": run.supervision, **options})
    evaluation = evaluate(architect or run.agent(ARCHITECT), builder or run.agent(BUILDER), **options)
    evaluation.track["training_noise"] = run.setup.noise
    return evaluation
