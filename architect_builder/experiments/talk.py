"""Pairs of scripted agents and language models, playing dialogues side by side into one directory."""

import threading
from collections.abc import Callable, Mapping, Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

from architect_builder.agents import ChatModel, ModelError
from architect_builder.errors import InputError
from architect_builder.evaluation import DialogueEpisode
from architect_builder.experiments.dialogue_report import PAGES, PLOT, TABLE, summarise, write_report
from architect_builder.experiments.directory import claimed, settings_in
from architect_builder.experiments.pair import USAGE, Cast, Pair, dialogues_in
from architect_builder.files import write_json
from architect_builder.game import Role
from architect_builder.progress import Update
from architect_builder.runs.run import SUMMARY, TALK, TALK_TRANSCRIPT

FORMAT = 1
MOST_PAIRS = 1000


def _with_usage(summary: Mapping[str, Any], episodes: Sequence[DialogueEpisode]) -> dict[str, Any]:
    return {**summary, **{name: sum(e.metadata.get("usage", {}).get(name, 0) for e in episodes) for name in USAGE}}


def summary_of(out: Path) -> dict[str, Any]:
    """That of all the pairs in a directory, from their transcript."""
    episodes = dialogues_in(out / TALK_TRANSCRIPT)
    return {"format": FORMAT, "settings": settings_in(out / TALK, FORMAT), **_with_usage(summarise(episodes), episodes)}


def talk(
    cast: Cast,
    models: Mapping[Role, ChatModel],
    pairs: int,
    out: Path,
    at_once: int,
    update: Update,
    interrupted: Callable[[], None],
) -> dict[str, Any]:
    """Play the first so many pairs, as far as `out` lacks them, and write their report. Returns its summary.

    A pair whose model fails is listed as `unfinished`, and is in no mean of a repetition that it did not finish.
    """
    settings = cast.to_json()
    with claimed(out / TALK, FORMAT, settings):
        earlier = {episode.metadata.get("pair"): episode for episode in dialogues_in(out / TALK_TRANSCRIPT)}
        playing = [Pair(cast, n, models, out / TALK_TRANSCRIPT, earlier.get(n)) for n in range(1, pairs + 1)]
        faults = _play(playing, at_once if models else 1, update, interrupted)
        episodes = [pair.episode for pair in playing]
        unfinished = [
            {"pair": pair.number, "scenes": pair.state.tally.scenes, "cause": fault}
            for pair, fault in zip(playing, faults, strict=True)
            if fault
        ]
        report = _with_usage(write_report(out / PLOT, out / TABLE, out / PAGES, episodes), episodes)
        summary = {"format": FORMAT, "settings": settings, **report, "unfinished": unfinished}
        write_json(out / SUMMARY, summary)
    return summary


def _play_one(pair: Pair, stop: threading.Event) -> str | None:
    """Returns the fault that stopped it, if any."""
    try:
        while not pair.state.done and not stop.is_set():
            try:
                pair.move(pair.think())
            finally:
                pair.note_usage()
    except (ModelError, InputError) as error:
        return f"the {pair.state.turn}: {error}"
    return None


def _play(pairs: Sequence[Pair], at_once: int, update: Update, interrupted: Callable[[], None]) -> list[str | None]:
    """After Ctrl-C it waits for the answers that are being paid for. A second Ctrl-C gives them up."""
    stop, total, shown = threading.Event(), sum(pair.state.length for pair in pairs), ""
    with ThreadPool(min(at_once, len(pairs))) as pool:
        result = pool.map_async(lambda pair: _play_one(pair, stop), pairs, 1)
        try:
            while result.wait(1) or not result.ready():  # type: ignore[func-returns-value]
                scenes = sum(pair.state.tally.scenes for pair in pairs)
                tokens = sum(pair.usage[name] for pair in pairs for name in USAGE[:2])
                if (text := f"{scenes} of {total} scenes, {tokens:,} tokens") != shown:
                    update(scenes / total, shown := text)
        except KeyboardInterrupt:
            stop.set()
            interrupted()
            result.wait()
            raise
        return result.get()
