"""A language of tokens, measured and drawn."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from architect_builder.evaluation import Episode, TokenEpisode, evaluate_run, measure_tokens, token_language
from architect_builder.evaluation.compositionality import agreement
from architect_builder.evaluation.probes import ONE_PASS, scrambled_accuracy
from architect_builder.experiments.plotting import gallery
from architect_builder.files import write_csv
from architect_builder.game import ARCHITECT, BUILDER, Board
from architect_builder.game.scatter import Scatter
from architect_builder.render import paint, word_colour
from architect_builder.render.pixels import CELL, Image
from architect_builder.runs import Run

TOKENS_PICTURE, MESSAGES = "tokens.png", "messages.csv"
MOST_SHOWN = 20


def in_tokens(episodes: Sequence[Episode]) -> bool:
    return isinstance(episodes[0], TokenEpisode)


def channel_of(episode: Episode) -> tuple[Board, int]:
    """What the episodes of one language share: the board and the length of a message."""
    game: Any = episode.start.game
    return game.board, game.rules.message_length


def measure_token_run(run: Run, episodes: Sequence[Episode]) -> dict[str, Any]:
    """The measures of its scored `episodes`, and those that need the agents."""
    architect, builder = run.agent(ARCHITECT), run.agent(BUILDER)
    measures = {
        "scene_accuracy": fmean(episode.end.solved for episode in episodes),
        "scrambled_accuracy": scrambled_accuracy(architect, builder, **run.env_options()),
    }
    if run.task.novelties:
        novel = evaluate_run(run, architect=architect, builder=builder, split="novel", **ONE_PASS)
        measures["novel_accuracy"] = novel.scene_accuracy
        if isinstance(run.task, Scatter):
            measures["novel_triples"] = _laid_whole(novel.episodes)
    return measures | measure_tokens(episodes)


def _laid_whole(episodes: Sequence[Episode]) -> float:
    """The share of the scenes' entries that one instruction laid. Two blocks can build an entry without naming it."""
    return fmean(
        any(
            r.placed == r.spoken.game.board.bits(shape.blocks) << r.spoken.game.board.cell(x, y) for r in episode.rounds
        )
        for episode in episodes
        for shape, x, y in episode.start.scene.placed
    )


def architects_agreement(run: Run) -> float | None:
    """How far the architects of a population send the same tokens for the same meaning."""
    played = (evaluate_run(run, architect=one, **ONE_PASS).episodes for one in run.members(ARCHITECT))
    return agreement([token_language(episodes) for episodes in played])  # type: ignore[misc]


def write_tokens(picture: Path, table: Path, episodes: Sequence[Episode]) -> None:
    """What each token makes the builder do, and a table of the language."""
    game = episodes[-1].start.game
    laid: dict[tuple[int, int], Counter[tuple[int, int]]] = defaultdict(Counter)
    rounds = [r for episode in episodes for r in episode.rounds]
    for r in rounds:
        for place in enumerate(r.heard) if r.laid else ():
            laid[place][r.laid] += 1  # type: ignore[index]
    tokens = sorted(token for token, _ in Counter(t for r in rounds for t in r.heard).most_common(MOST_SHOWN))
    pictures = [
        (f"{token} at {position + 1}\nheard {laid[position, token].total()}", _heat(game.board, laid[position, token]))
        for position in range(max(len(r.heard) for r in rounds))
        for token in tokens
    ]
    title = "Where each token, at each position, makes the builder anchor an entry. Each entry has a colour."
    gallery(picture, pictures, title, len(tokens))
    rows = [
        {"slot": slot, "x": x, "y": y, **{f"token_{position}": token for position, token in enumerate(message, 1)}}
        for (slot, x, y), message in sorted(token_language(episodes).items())
    ]
    write_csv(table, rows)


def _heat(board: Board, laid: Counter[tuple[int, int]]) -> Image:
    """Each cell has the colour of its commonest entry, and is as strong as that was laid there often."""
    most, pieces = max(laid.values(), default=1), []
    for (slot, cell), count in reversed(laid.most_common()):
        strength = 0.35 + 0.65 * count / most
        red, green, blue = np.rint(strength * np.array(word_colour(slot)) + (1 - strength) * np.array(CELL)).astype(int)
        pieces.append((1 << cell, (red, green, blue)))
    return paint(board, pieces, 8)
