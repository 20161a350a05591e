"""The experiments of the PACE paper. Each writes its figure and data, and returns the claims that it tests."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from architect_builder.errors import check_choice
from architect_builder.experiments.paper import adoption, entries, languages, learning
from architect_builder.experiments.paper.claims import Claim
from architect_builder.experiments.sweep import Sweep
from architect_builder.experiments.tables import markdown_table
from architect_builder.files import write_bytes

EXPERIMENTS: dict[str, Callable[[Sweep, int], list[Claim]]] = {
    "figure3": learning.over_time,
    "figure4": adoption.adoption,
    "figure5": entries.two_entries,
    "figure6": entries.kinds,
    "figure7": entries.programs,
    "figure8": learning.regret,
    "figure9": entries.introduced,
    "figure10": entries.shapes,
    "collisions": languages.collisions,
    "languages": languages.measures,
}
HEADER = ["Experiment", "Claim", "Our figure", "Verdict"]


def reproduce(sweep: Sweep, names: Sequence[str], seeds: int) -> list[list[str]]:
    """Run the named experiments, and return a row for each claim. Each experiment's claims go in `NAME.md` too."""
    for name in names:
        check_choice("experiment", name, EXPERIMENTS)
    sweep.out.mkdir(parents=True, exist_ok=True)

    def rows() -> Iterator[list[str]]:
        for name in names:
            if claims := [[name, *claim] for claim in EXPERIMENTS[name](sweep, seeds)]:
                write_bytes(sweep.out / f"{name}.md", markdown_table(HEADER, claims).encode())
            yield from claims

    return list(rows())
