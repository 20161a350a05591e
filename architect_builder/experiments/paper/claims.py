"""Claims, and the rules that give their verdicts."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from architect_builder.errors import InputError
from architect_builder.experiments.statistics import Estimate, mean
from architect_builder.experiments.sweep import Sweep
from architect_builder.runs import Run

Verdict = Literal["holds", "differs", "inconclusive"]


class Claim(NamedTuple):
    claim: str
    figure: str
    verdict: Verdict


def within(estimate: Estimate | None, low: float, high: float) -> Verdict:
    """ "holds" if the whole interval lies in the range, "differs" if none of it does, and otherwise "inconclusive"."""
    if estimate is None or estimate.low is None or estimate.high is None:
        return "inconclusive"
    if low <= estimate.low and estimate.high <= high:
        return "holds"
    return "differs" if estimate.high < low or estimate.low > high else "inconclusive"


def exceeds(first: Iterable[float | None], second: Iterable[float | None]) -> Verdict:
    """Whether `first` is above `second`, from the interval of their difference seed by seed."""
    return within(
        mean(a - b for a, b in zip(first, second, strict=True) if a is not None and b is not None), 1e-9, float("inf")
    )


def shown(values: Iterable[float | None], spec: str = ".2f") -> str:
    estimate = mean(values)
    return "n/a" if estimate is None else f"{estimate:{spec}}"


def stop_on_failure(sweep: Sweep) -> None:
    for directory, error in sweep.failures.items():
        raise InputError(f"{directory} failed: {error}. Finished runs are kept; run the command again to go on")


def trained(sweep: Sweep, seeds: int, *variants: str) -> list[list[Run]]:
    """Each variant's runs. A figure needs them all."""
    groups = sweep.train(variants, seeds)
    stop_on_failure(sweep)
    return [group.runs for group in groups]
