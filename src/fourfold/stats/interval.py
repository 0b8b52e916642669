"""An estimate with its interval, and the counts that intervals are made from."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fourfold.aliases import Array
from fourfold.metrics.metric import Metric


@dataclass(frozen=True, slots=True)
class Interval:
    """Where no interval can be trusted, `low` and `high` are NaN and `reason` says why."""

    estimate: float
    low: float
    high: float
    method: str
    level: float = 0.95
    reason: str | None = None

    def __str__(self) -> str:
        if self.reason:
            return f"{self.estimate:.4g} (no interval: {self.reason})"
        return f"{self.estimate:.4g} ({100 * self.level:g}% interval {self.low:.4g} to {self.high:.4g})"


def around(estimate: float, low: float, high: float, method: str, level: float, metric: Metric) -> Interval:
    """The interval, made to hold the estimate and to stay in the metric's range."""
    if math.isnan(estimate):
        return without_interval(estimate, level, f"{metric.name} is undefined when {metric.undefined}")
    if math.isnan(low) or math.isnan(high):
        return without_interval(estimate, level, f"a few rows more or fewer would leave {metric.name} undefined")
    low, high = max(min(low, estimate), metric.low), min(max(high, estimate), metric.high)
    return Interval(float(estimate), float(low), float(high), method, level)


def without_interval(estimate: float, level: float, reason: str) -> Interval:
    return Interval(float(estimate), math.nan, math.nan, "none", level, reason)


class Sample(NamedTuple):
    """Amounts in rows. Weights are rescaled so that they sum to the number of equal rows that they are worth."""

    amounts: Array
    # The sums of squared weights, or None for plain rows, where they are the amounts again.
    squares: Array | None
    # What one of these rows weighs in the caller's own units.
    unit: float


def in_rows(amounts: Array, norms: Array | None) -> Sample:
    if norms is None:
        return Sample(amounts.astype(np.float64), None, 1.0)
    total = float(amounts.sum())
    if not total:
        return Sample(amounts, norms, 1.0)
    squares = (norms / total) ** 2
    rows = 1 / float(squares.sum())
    return Sample(amounts / total * rows, squares * rows * rows, total / rows)


def effective_rows(amounts: Array, squares: Array | None) -> Array:
    """The equal rows that weights are worth: Kish's effective sample size."""
    return amounts if squares is None else np.where(squares > 0, amounts * amounts / squares, 0.0)


def for_rows(metric: Metric, unit: float) -> Metric:
    """The metric, for counts rescaled to rows. Only a user's own can tell the difference."""
    if metric.scale_free or unit == 1:
        return metric
    return replace(metric, combine=lambda *four: metric.combine(*(count * unit for count in four)))
