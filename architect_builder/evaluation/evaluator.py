"""The evaluator, which every published number comes from."""

import random
from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from architect_builder.abstraction.frontier import repeatable_point
from architect_builder.agents import Agent, agreed_options
from architect_builder.envs.tokens import TokensAEC
from architect_builder.envs.two_seats import ArchitectBuilderAEC
from architect_builder.errors import InputError, check_int, plain
from architect_builder.evaluation.match import Match
from architect_builder.evaluation.recorder import record
from architect_builder.evaluation.result import Evaluation, track_of
from architect_builder.evaluation.series import evaluate_series
from architect_builder.files import PathLike
from architect_builder.game import ARCHITECT, BUILDER, DIALOGUE, SERIES, TOKENS, Role, Scene
from architect_builder.progress import tracked
from architect_builder.runs import Run

MOST_SCENES = 1000


def evaluate(
    architect: Agent,
    builder: Agent,
    *,
    split: str | Sequence[str] = "test",
    seed: int = 0,
    most_scenes: int = MOST_SCENES,
    transcript: PathLike | None = None,
    supervision: str = "unstated",
    with_frontier: bool = True,
    with_second_pass: bool = True,
    **options: Any,
) -> Evaluation:
    """Play two live agents through the AEC environment, once on each scene, each agent with its own library.

    With `game="series"`, which a series agent brings, they play the 100 numbered series of the split, or the first
    `test_series` of them, and the result is a `SeriesEvaluation`. `game="dialogue"`, which a `ChatAgent` brings,
    is played likewise, and gives a `DialogueEvaluation`. With `game="tokens"` they play the token game.

    Args:
        architect: The architect.
        builder: The builder.
        split: "test", "train", "novel" or a list of scene names.
        seed: Seeds channel noise, and the sample of a large split.
        most_scenes: A split with more scenes than this is sampled.
        transcript: A file to append the episodes to.
        supervision: What the agents were given in training, for the track.
        with_frontier: Whether to solve for the distance from the frontier.
        with_second_pass: Whether to play again from the correct grids, for `instruction_accuracy`.
        options: Environment options. Those that an agent needs are filled in, and a run's agents play the task that
            they were trained on. An agent with no library gets `library` if that is given, or else the other agent's,
            or else the primitives, or the token game's usual one. A builder that answers in cells gets none of these,
            unless it is `ScriptedBuilder`.
    """
    agents: dict[Role, Agent] = {ARCHITECT: architect, BUILDER: builder}
    split, seed, share = plain(split), check_int("seed", seed, 0), options.get("library") is None
    options = agreed_options(agents.values(), options)
    if options.get("game") in (SERIES, DIALOGUE):
        if most_scenes != MOST_SCENES:
            raise InputError("a series is played whole; give test_series in place of most_scenes")
        return evaluate_series(agents, split, seed, transcript, supervision, **options)
    if options.get("library") == "growing":
        raise InputError("a library cannot grow during evaluation; give library='primitives', 'full' or a Library")
    env = two_seats(split=split, **options)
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
    if with_second_pass and rounds and all(r.intent is not None for r in rounds):
        record(env, None)
        match = Match(env, architect, builder, share=share)
        again = enumerate(tracked(scenes, "playing from the correct grids", len(scenes)))
        accuracy = fmean([right for i, s in again for right in _from_correct_grids(match, s, seed + i)])
    library, instructions = episodes[-1].start.game.architect.library, len(rounds) / len(episodes)
    built = fmean(episode.end.solved for episode in episodes)
    point = None
    if env.game == TOKENS:
        uses = Counter(r.meant[0] for r in rounds if r.meant)
    else:
        uses = Counter(r.word if r.intent is None else r.intent for r in rounds)
    if with_frontier and not env.task.whole_scenes and rounds and all(r.placed_an_entry for r in rounds):
        point = repeatable_point(scenes, len(library))
    evaluation = Evaluation(
        cost=fmean(episode.end.cost for episode in episodes),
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
        track=track_of(env, agents, split, scenes, supervision),
        episodes=episodes,
    )
    env.close()
    return evaluation


def two_seats(**options: Any) -> ArchitectBuilderAEC:
    """The word game or the token game. Unless a library is given, it has a fixed one."""
    if options.get("game") == TOKENS:
        return TokensAEC(**options)
    if options.get("library") is None:
        options["library"] = "primitives"
    return ArchitectBuilderAEC(**options)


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


def scoring_options(run: Run, **changes: Any) -> dict[str, Any]:
    """Those of `evaluate` under which a run is scored."""
    series = {"test_series": run.setup.test_series} if run.setup.test_series else {}
    return run.env_options(**{"noise": 0.0, "supervision": run.supervision, **series, **changes})


def evaluate_run(
    run: Run | PathLike, *, architect: Agent | None = None, builder: Agent | None = None, **options: Any
) -> Evaluation:
    """Evaluate a saved run on its own task, over a clean channel. Either seat may be given to another agent."""
    run = run if isinstance(run, Run) else Run(run)
    options = scoring_options(run, **options)
    evaluation = evaluate(architect or run.agent(ARCHITECT), builder or run.agent(BUILDER), **options)
    evaluation.track["training_noise"] = run.setup.noise
    return evaluation
