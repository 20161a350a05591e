"""How a language of tokens is put together, by the measures of Chaabouni and others (2020).

A language maps meanings, which are tuples of attributes, to messages of one length. Each meaning counts once.
"""

import itertools
import random
from collections.abc import Hashable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from architect_builder.errors import InputError
from architect_builder.evaluation.episode import Episode
from architect_builder.evaluation.information import commonest, distance_correlation, entropy, shared_information

Language = Mapping[tuple[Hashable, ...], Sequence[int]]
MOST_MEANINGS = 500  # for topographic similarity, which compares every pair


def token_language(episodes: Iterable[Episode]) -> dict[tuple[int, int, int], tuple[int, ...]]:
    """The commonest message for each (entry, x, y) meant. Unless the architect says, it meant what the builder laid."""
    return commonest(
        ((r.meant[0], *r.spoken.game.board.xy(r.meant[1])), r.word) for e in episodes for r in e.rounds if r.meant
    )


def topsim(language: Language) -> float | None:
    """Topographic similarity: Spearman's correlation, over pairs of meanings, between the number of attributes in which
    they differ and the edit distance of their messages.

    Of more than 500 meanings, a fixed sample is compared. None if either distance never varies.
    """
    pairs = sorted(language.items(), key=repr)
    return distance_correlation(random.Random(0).sample(pairs, min(len(pairs), MOST_MEANINGS)))


def posdis(language: Language) -> float | None:
    """Positional disentanglement: how far each position of a message tells of one attribute and no other.

    For each position, take the information that it shares with the attribute that it tells most about, less that for
    the next attribute, over its entropy. This is the mean over the positions that vary; None if there is none.
    """
    return _mean_gap(language, zip(*language.values(), strict=True))


def bosdis(language: Language) -> float | None:
    """Bag-of-symbols disentanglement: as `posdis`, with the count of each token in place of each position."""
    tokens = sorted(set(itertools.chain(*language.values())))
    return _mean_gap(language, ([list(message).count(token) for message in language.values()] for token in tokens))


def _mean_gap(language: Language, features: Iterable[Sequence[int]]) -> float | None:
    attributes, gaps = list(zip(*language, strict=True)), []
    if len(attributes) == 1:
        raise InputError("disentanglement needs meanings of at least two attributes")
    for feature in features:
        if len(set(feature)) > 1:
            *_, second, first = sorted(shared_information(feature, attribute) for attribute in attributes)
            gaps.append((first - second) / entropy(feature))
    return fmean(gaps) if gaps else None


def agreement(languages: Sequence[Language]) -> float | None:
    """Over each pair of languages and the meanings that both have: the share of positions with the same token."""
    same = [
        ours == theirs
        for one, other in itertools.combinations(languages, 2)
        for meaning in one.keys() & other.keys()
        for ours, theirs in zip(one[meaning], other[meaning], strict=True)
    ]
    return fmean(same) if same else None


def measure_tokens(episodes: Sequence[Episode]) -> dict[str, Any]:
    """Each measure of the episodes' `token_language`, and how many meanings and distinct messages it has."""
    language: Any = token_language(episodes)
    counts = {"meanings": len(language), "messages": len(set(language.values()))}
    return {**counts, **{measure.__name__: measure(language) for measure in (topsim, posdis, bosdis)}}
