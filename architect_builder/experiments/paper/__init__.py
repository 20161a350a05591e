"""The experiments of the PACE paper. Each writes its figure and data, and returns the claims that it tests."""

from collections.abc import Callable, Sequence

from architect_builder.errors import check_choice, check_int
from architect_builder.experiments.paper import adoption, entries, languages, learning
from architect_builder.experiments.paper.claims import Claim
from architect_builder.experiments.reports import QUICK, Report
from architect_builder.experiments.sweep import Sweep
from architect_builder.experiments.tables import markdown_table
from architect_builder.files import write_bytes
from architect_builder.pace import Pace
from architect_builder.runs.provenance import code_of

EXPERIMENTS: dict[str, Callable[[Sweep, int, Report], list[Claim]]] = {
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


def reproduce(sweep: Sweep, names: Sequence[str], seeds: int) -> tuple[list[list[str]], list[str]]:
    """Run the named experiments, whose claims go in `NAME.md`. Returns a row for each claim, and each NAME."""
    for name in names:
        check_choice("experiment", name, EXPERIMENTS)
    check_int("seeds", seeds, 1)
    rows, files = list[list[str]](), list[str]()
    for name in names:
        stems = [name, *["cross-play"] * (name == "languages")]
        report = Report.claim(sweep.out, [seeds, sweep.quick, code_of(Pace)], *stems)
        if claims := [[name, *claim] for claim in EXPERIMENTS[name](sweep, seeds, report)]:
            write_bytes(report / f"{name}.md", (f"{QUICK}\n\n" * sweep.quick + markdown_table(HEADER, claims)).encode())
        rows, files = rows + claims, [*files, (report / name).name]
    return rows, files
