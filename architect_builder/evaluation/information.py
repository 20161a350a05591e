"""The statistics that the measures of words and of tokens share."""

import itertools
import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence


def commonest[Meaning, Said](uses: Iterable[tuple[Meaning, Said]]) -> dict[Meaning, Said]:
    """What was most often said for each meaning."""
    language: dict[Meaning, Said] = {}
    for (meaning, said), _ in Counter(uses).most_common():
        language.setdefault(meaning, said)
    return language


def entropy(items: Iterable[Hashable]) -> float:
    """In bits."""
    counts = Counter(items)
    total = counts.total()
    return sum(count * math.log2(total / count) for count in counts.values()) / max(1, total)


def shared_information(first: Sequence[Hashable], second: Sequence[Hashable]) -> float:
    """The mutual information of two columns, in bits."""
    return max(0.0, entropy(first) + entropy(second) - entropy(zip(first, second, strict=True)))


def distance_correlation(examples: Sequence[tuple[Sequence[object], Sequence[int]]]) -> float | None:
    """Spearman's correlation, over pairs of examples, between the number of places at which their first parts differ
    and the edit distance of their second. None if either never varies.
    """
    from scipy.stats import spearmanr

    pairs = list(itertools.combinations(examples, 2))
    differences = [sum(x != y for x, y in itertools.zip_longest(a[0], b[0])) for a, b in pairs]
    edits = [_edit_distance(a[1], b[1]) for a, b in pairs]
    return float(spearmanr(differences, edits).statistic) if len(set(differences)) > 1 < len(set(edits)) else None


def _edit_distance(a: Sequence[int], b: Sequence[int]) -> int:
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        above, row = row, [i]
        for j, y in enumerate(b):
            row.append(min(row[j] + 1, above[j + 1] + 1, above[j] + (x != y)))
    return row[-1]
