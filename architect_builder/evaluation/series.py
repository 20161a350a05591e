"""The evaluator's part for the games in which an episode is a series."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from architect_builder.agents import Agent, Peeks
from architect_builder.envs.dialogue import DialogueAEC
from architect_builder.envs.series import SeriesAEC
from architect_builder.errors import check_int
from architect_builder.evaluation.dialogue import measure_dialogue, repetition_rows
from architect_builder.evaluation.episode import SeriesEpisode
from architect_builder.evaluation.match import Match
from architect_builder.evaluation.recorder import record
from architect_builder.evaluation.result import DialogueEvaluation, Evaluation, SeriesEvaluation, track_of
from architect_builder.files import PathLike
from architect_builder.game import ARCHITECT, BUILDER, DIALOGUE, Role
from architect_builder.game.stream import NUMBERED
from architect_builder.progress import tracked

YARDSTICK = "a yardstick"


def evaluate_series(
    agents: Mapping[Role, Agent],
    split: str | Sequence[str],
    seed: int,
    transcript: PathLike | None,
    supervision: str,
    *,
    test_series: int = NUMBERED,
    **options: Any,
) -> Evaluation:
    """Play the first so many numbered series, of the series game or the dialogue."""
    in_words = options["game"] == DIALOGUE
    env = (DialogueAEC if in_words else SeriesAEC)(split=split, **options)
    count = check_int("test_series", test_series, 1, NUMBERED)
    record(env, transcript, players={role: type(agent).__name__ for role, agent in agents.items()})
    match = Match(env, agents[ARCHITECT], agents[BUILDER])
    played: list[Any] = [match.play(seed=seed + i, series=i) for i in tracked(range(count), "playing series", count)]
    env.close()
    if not in_words and isinstance(agents[ARCHITECT], Peeks) and YARDSTICK not in supervision:
        supervision = f"the series in advance, as {YARDSTICK}"
    game = {"series_length": env.series_length, "novelty": env.novelty, "test_series": count}
    return (_of_dialogues if in_words else _of_series)(
        played,
        **dict.fromkeys(["instruction_accuracy", "frontier", "frontier_distance", "frontier_proven"]),
        scenes=count * env.series_length,
        track=track_of(env, agents, split, env.scenes[:1000], supervision, **game),
    )


def _of_dialogues(episodes: list[Any], **shared: Any) -> Evaluation:
    measures = measure_dialogue(episodes)
    return DialogueEvaluation(
        **shared,
        **{name: measures[name] for name in ("cost", "scene_accuracy", "score", "words", "characters", "malformed")},
        instructions=measures["messages"],
        library_size=2,
        entries_used=0,
        entry_uses=[],
        parts_recovered=None,
        episodes=episodes,
        repetitions=[repetition_rows(episode.end) for episode in episodes],
    )


def _of_series(episodes: list[Any], **shared: Any) -> Evaluation:
    ends, scenes = [episode.end for episode in episodes], shared["scenes"]
    uses = Counter(r.word for episode in episodes for r in episode.rounds if r.naming is None)
    return SeriesEvaluation(
        **shared,
        cost=fmean(end.cost for end in ends),
        instructions=sum(end.round for end in ends) / scenes,
        scene_accuracy=sum(end.tally.built for end in ends) / scenes,
        score=fmean(end.score for end in ends),
        library_size=max(end.game.architect.size for end in ends),
        entries_used=len(uses),
        entry_uses=[uses[slot] for slot in range(ends[0].game.architect.capacity)],
        parts_recovered=parts_recovered(episodes),
        episodes=episodes,
        namings=sum(r.named for episode in episodes for r in episode.rounds) / len(episodes),
        cost_by_series=[end.cost for end in ends],
        cost_by_scene=[fmean(costs) for costs in zip(*(episode.costs for episode in episodes), strict=True)],
    )


def parts_recovered(episodes: Sequence[SeriesEpisode]) -> float | None:
    """The share of the hidden parts that are in their series' last library."""
    found = [
        any(entry.drawn == part for entry in episode.end.game.architect.placements)
        for episode in episodes
        for part in episode.end.series.parts
    ]
    return fmean(found) if found else None


def measure_namings(episodes: Sequence[SeriesEpisode]) -> dict[str, Any]:
    """What was named, and what came of it. An entry lives from its naming until its slot is named again."""
    lives: list[list[int]] = []  # each entry's blocks, and its uses
    kinds, replaced = Counter[str](), 0
    for episode in episodes:
        living: dict[int, list[int]] = {}
        for r in episode.rounds:
            kinds["namings" if r.naming else "primitives" if r.word < 2 else "named_entries"] += 1
            if r.named:
                replaced += r.word < len(living) + episode.start.game.architect.size
                living[r.word] = [r.after.game.architect.placements[r.word].bits.bit_count() // 2, 0]
                lives.append(living[r.word])
            elif r.placed and r.word in living:
                living[r.word][1] += 1
    costs = [cost for episode in episodes for cost in episode.costs]
    return {
        "cost": fmean(costs) if costs else None,
        "namings": len(lives) / len(episodes),
        "replacements": replaced / len(episodes),
        "blocks_an_entry": fmean(blocks for blocks, _ in lives) if lives else None,
        "uses_an_entry": fmean(uses for _, uses in lives) if lives else None,
        "never_used": fmean(not uses for _, uses in lives) if lives else None,
        "parts_recovered": parts_recovered(episodes),
        **{f"share_of_{kind}": kinds[kind] / kinds.total() for kind in ("primitives", "named_entries", "namings")},
    }
