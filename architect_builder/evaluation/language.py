"""Measures of a language, from the episodes of any method."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from architect_builder.errors import InputError
from architect_builder.evaluation.episode import Episode
from architect_builder.evaluation.information import commonest, distance_correlation, entropy, shared_information
from architect_builder.evaluation.rounds import Round
from architect_builder.game import Board, Task, cells_of

Cells = frozenset[tuple[int, int]]
KINDS = ("primitives", "whole_shapes", "sub_shapes")
MOST_COMPARED = 200  # scenes, for topographic similarity


def _rounds(episodes: Iterable[Episode]) -> list[Round]:
    return [r for episode in episodes for r in episode.rounds]


def _relative(board: Board, bits: int, pointer: int) -> Cells:
    left, bottom = board.xy(pointer)
    return frozenset((x - left, y - bottom) for x, y in map(board.xy, cells_of(bits)))


def meaning(r: Round) -> Cells:
    """The cells of the entry meant or, if the architect does not say, of what the builder placed; from the pointer."""
    game = r.spoken.game
    if type(r) is not Round:
        raise InputError("these are measures of words; for the other games, use measure_tokens or measure_dialogue")
    return _relative(game.board, r.placed, r.pointer) if r.intent is None else game.architect.library[r.intent].cells


def word_entropy(episodes: Iterable[Episode]) -> float:
    """The entropy of the words sent, in bits."""
    return entropy(r.word for r in _rounds(episodes))


def mutual_information(episodes: Iterable[Episode]) -> float:
    """Between the word sent and the entry meant, in bits."""
    rounds = _rounds(episodes)
    return shared_information([r.word for r in rounds], [meaning(r) for r in rounds])


def word_collisions(episodes: Iterable[Episode]) -> float:
    """The share of the entries meant whose commonest word is also another's."""
    words = commonest((meaning(r), r.word) for r in _rounds(episodes)).values()
    return sum(count for count in Counter(words).values() if count > 1) / max(1, len(words))


def topographic_similarity(episodes: Iterable[Episode]) -> float | None:
    """Spearman's correlation, over pairs of scenes, between how far apart their goals are and how far apart their
    words.

    Goals differ by the number of positions that hold different shapes, and word sequences by their edit distance.
    The first 200 distinct scenes are compared. None if either distance never varies.
    """
    latest = {episode.start.scene.name: episode for episode in episodes}
    scenes = [
        (e.start.scene.shapes, [r.word for r in e.rounds]) for e in itertools.islice(latest.values(), MOST_COMPARED)
    ]
    return distance_correlation(scenes)


def word_effects(episodes: Iterable[Episode]) -> dict[int, tuple[int, dict[tuple[int, int], float]]]:
    """For each word heard: how many times, and how often the builder then added each cell, as (dx, dy) from the
    pointer.
    """
    placed: dict[int, list[Cells]] = {}
    for r in _rounds(episodes):
        if r.heard is not None:
            placed.setdefault(r.heard, []).append(_relative(r.spoken.game.board, r.placed, r.pointer))
    return {
        word: (len(sets), {cell: count / len(sets) for cell, count in Counter(itertools.chain(*sets)).items()})
        for word, sets in sorted(placed.items())
    }


def kind_of(cells: Cells, whole: set[Cells]) -> str:
    return "primitives" if len(cells) == 2 else "whole_shapes" if cells in whole else "sub_shapes"


def whole_shapes(task: Task) -> set[Cells]:
    return {shape.entry.cells for shape in task.shapes}


def kind_shares(episodes: Iterable[Episode]) -> dict[str, float]:
    """The shares of instructions that mean a single block, a whole shape of their scene, or anything else."""
    kinds = Counter(
        kind_of(meaning(r), {shape.entry.cells for shape in r.spoken.scene.shapes}) for r in _rounds(episodes)
    )
    return {kind: kinds[kind] / max(1, kinds.total()) for kind in KINDS}


def measure_language(episodes: Sequence[Episode]) -> dict[str, Any]:
    """Every measure of this module that is one number."""
    measures = (word_entropy, mutual_information, word_collisions, topographic_similarity)
    return {**{measure.__name__: measure(episodes) for measure in measures}, **kind_shares(episodes)}
