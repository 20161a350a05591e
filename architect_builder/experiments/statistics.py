"""Averages over seeds, with 95% bootstrap intervals."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np


class Estimate(NamedTuple):
    """A statistic of so many `seeds` and its 95% interval. One seed has no interval."""

    value: float
    low: float | None
    high: float | None
    seeds: int

    def __format__(self, spec: str) -> str:
        """An interval that would show no width is left out."""
        if f"{self.low or 0:{spec}}" == f"{self.high or 0:{spec}}":
            return f"{self.value:{spec}}"
        return f"{self.value:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"


def band(samples: Any, statistic: Callable[..., Any] = np.mean) -> tuple[Any, Any, Any]:
    """The statistic over axis 0, and the ends of its percentile bootstrap interval."""
    from scipy.stats import bootstrap

    samples = np.asarray(samples, float)
    value = statistic(samples, axis=0)
    if len(samples) < 2 or (samples == samples[0]).all():
        return value, value, value
    interval = bootstrap(
        (samples,), statistic, n_resamples=2000, batch=250, method="percentile", rng=0
    ).confidence_interval
    return value, interval.low, interval.high


def _estimate(values: Iterable[float | None], statistic: Callable[..., Any]) -> Estimate | None:
    known = [value for value in values if value is not None]
    if len(known) < 2:
        return Estimate(float(known[0]), None, None, 1) if known else None
    value, low, high = map(float, band(known, statistic))
    return Estimate(value, low, high, len(known))


def mean(values: Iterable[float | None]) -> Estimate | None:
    """The mean of the values that are not None."""
    return _estimate(values, np.mean)


def iqm(values: Iterable[float | None]) -> Estimate | None:
    """The interquartile mean: the mean of the middle half (Agarwal and others, 2021)."""
    from scipy.stats import trim_mean

    return _estimate(values, lambda samples, axis: trim_mean(samples, 0.25, axis))
