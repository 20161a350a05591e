"""Dialogues by repetition, beside the people of the human study: a summary, a table, a plot and pages."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from architect_builder.evaluation import DialogueEpisode, measure_dialogue, repetition_rows
from architect_builder.evaluation.dialogue import COUNTS, MEANS
from architect_builder.evaluation.pages import write_pages
from architect_builder.evaluation.protocol import HUMANS
from architect_builder.experiments.plotting import figure
from architect_builder.experiments.statistics import mean
from architect_builder.experiments.study_table import NUMBERS, PEOPLE
from architect_builder.files import write_csv
from architect_builder.game import ROLES, DialogueRules, load_task
from architect_builder.game.trials import TRIALS

PLOT, TABLE, PAGES = "repetitions.png", "repetitions.csv", "conversations"
_PANELS = {"words": "words a scene", "messages": "messages a scene", "score": "score (F1)"}


def _estimates(rows: Sequence[Mapping[str, Any]], names: Sequence[str]) -> dict[str, Any]:
    """Each mean over pairs, and its 95% bootstrap interval. One pair has none."""
    found = {name: mean(row[name] for row in rows) for name in names}
    intervals = {name: [e.low, e.high] for name, e in found.items() if e and e.low is not None}
    return {**{name: e and e.value for name, e in found.items()}, "intervals": intervals}


def summarise(episodes: Sequence[DialogueEpisode]) -> dict[str, Any]:
    """`measure_dialogue`, with intervals, and the same for each repetition, over the pairs that finished it."""
    rows, repetitions = [row for episode in episodes for row in repetition_rows(episode.end)], []
    for number in sorted({row["repetition"] for row in rows}):
        own = [row for row in rows if row["repetition"] == number]
        counts = {name: sum(row[name] for row in own) for name in COUNTS}
        repetitions.append(
            {"repetition": number, "pairs": len(own), **counts, **_estimates(own, [*MEANS, "new_words"])}
        )
    overall = _estimates([measure_dialogue([episode]) for episode in episodes], MEANS)
    return {**measure_dialogue(episodes), "intervals": overall["intervals"], "repetitions": repetitions}


def as_in_the_study(episodes: Sequence[DialogueEpisode]) -> bool:
    """Whether they have the scenes that people had, and the same channel."""
    towers, usual = {scene.goal for scene in load_task("towers").split("train")}, DialogueRules()
    return all(
        state.length == TRIALS
        and (state.rules.max_characters, state.rules.replies) == (usual.max_characters, usual.replies)
        and towers.issuperset(scene.goal for scene in state.scenes)
        for state in (episode.start for episode in episodes)
    )


def draw_repetitions(path: Path, summaries: Mapping[str, Mapping[str, Any]], same_game: bool) -> None:
    """A line for each of the `summaries`, by its label, and one for people."""
    with figure(path, len(_PANELS), size=(3.3, 3.2), pdf=True) as panels:
        for axes, (name, title) in zip(panels, _PANELS.items(), strict=True):
            for label, summary in summaries.items():
                if rows := summary["repetitions"]:
                    x, pairs = [row["repetition"] for row in rows], sorted({row["pairs"] for row in rows})
                    counted = f"{pairs[0]}{f' to {pairs[-1]}' * (len(pairs) > 1)} pair{'s' * (pairs != [1])}"
                    (line,) = axes.plot(x, [row[name] for row in rows], marker="o", label=f"{counted} of {label}")
                    low, high = zip(*(row["intervals"].get(name, [row[name]] * 2) for row in rows), strict=True)
                    axes.fill_between(x, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
            people = PEOPLE if same_game else f"{PEOPLE}, in another game: the study's"
            axes.plot(
                NUMBERS, HUMANS[name], "k--", marker="s", markersize=4, label=people, alpha=1 if same_game else 0.4
            )
            axes.set(title=title, xlabel="repetition", xticks=NUMBERS, ylim=(0, 1.03 if name == "score" else None))
        axes.get_figure().legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)  # type: ignore[union-attr]


def players_of(episodes: Sequence[DialogueEpisode]) -> str:
    def seats(episode: DialogueEpisode) -> str:
        people = episode.metadata.get("people", ())
        if people == list(ROLES):
            return "participants"
        return " and ".join("a person" if role in people else f"{name!s:.40}" for role, name in episode.players.items())

    names = set(map(seats, episodes))
    return (len(names) == 1 and names.pop()) or "these players"


def write_report(plot: Path, table: Path, pages: Path, episodes: Sequence[DialogueEpisode]) -> dict[str, Any]:
    """The three go in one directory. Returns the summary."""
    summary = summarise(episodes)
    draw_repetitions(plot, {players_of(episodes): summary}, as_in_the_study(episodes))
    write_csv(table, [{"pair": n, **row} for n, one in enumerate(episodes, 1) for row in repetition_rows(one.end)])
    write_pages(pages, episodes, f"../{plot.name}")
    return summary
