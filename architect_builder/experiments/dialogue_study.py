"""Dialogues from `serve` and `talk` in one table and one plot, beside the people of the human study."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from architect_builder.errors import InputError
from architect_builder.evaluation import DialogueEpisode, Episode, repetition_rows
from architect_builder.evaluation.protocol import HUMANS
from architect_builder.experiments.dialogue_report import as_in_the_study, draw_repetitions, players_of, summarise
from architect_builder.experiments.study_table import StudyTable, write_study
from architect_builder.runs.run import SERVE


def dialogues_among(sources: Sequence[tuple[Path, Sequence[Episode]]]) -> dict[str, list[DialogueEpisode]]:
    """By who played and, among several sources, by directory. Nothing if the sources are of another game."""
    groups, others = defaultdict[str, list[DialogueEpisode]](list), []
    for source, episodes in sources:
        if not episodes and (source / SERVE).exists():
            raise InputError(f"no pair has played in {source} yet")
        for episode in episodes:
            if isinstance(episode, DialogueEpisode):
                groups[players_of([episode]) + f" in {source}" * (source.is_dir() and len(sources) > 1)].append(episode)
            else:
                others.append(source)
    if groups and others:
        raise InputError(f"{others[0]} is not in words, so it cannot stand beside dialogues; study it apart")
    return groups


def compare(groups: Mapping[str, Sequence[DialogueEpisode]], out: Path) -> StudyTable:
    """Write the files named study, of the pairs that finished."""
    whole = {label: done for label, pairs in groups.items() if (done := [pair for pair in pairs if pair.end.done])}
    if not whole:
        raise InputError("no pair has finished its series yet")
    same_game = as_in_the_study([pair for pairs in whole.values() for pair in pairs])
    left_out = sum(map(len, groups.values())) - sum(map(len, whole.values()))
    remarks = "Means for a scene, with 95% bootstrap intervals over pairs."
    remarks += f" Pairs that did not finish are left out: {left_out}." * bool(left_out)
    remarks += " The 49 pairs played another game: 12 scenes of towers, in 100 characters." * (not same_game)
    players = {
        label: [(pair.metadata.get("pair", place), repetition_rows(pair.end)) for place, pair in enumerate(pairs, 1)]
        for label, pairs in whole.items()
    }
    table = write_study(out, players, {name: name.capitalize() for name in HUMANS}, remarks)
    summaries = {label: summarise(pairs) for label, pairs in whole.items()}
    draw_repetitions(table.path.with_suffix(".png"), summaries, same_game)
    return table
