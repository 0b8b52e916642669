"""Intervals from the four counts, for one class or for each of many."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from fourfold.aliases import Array
from fourfold.errors import InputError, shown
from fourfold.metrics.metric import Metric
from fourfold.stats.distributions import z_for
from fourfold.stats.interval import effective_rows
from fourfold.stats.proportions import as_equal_rows, clopper_pearson, modified_wilson

DRAWS = 4000
# Beyond this level the tails hold too few draws, and are stretched from here.
_HIGHEST_DRAWN_LEVEL = 0.99
_local = threading.local()


def seeded() -> np.random.RandomState:
    """The same draws on every call. NumPy promises that this generator's streams never change."""
    if not hasattr(_local, "generator"):
        _local.generator = np.random.RandomState()
    _local.generator.seed(4)
    return _local.generator  # type: ignore[no-any-return]


def check_method(metric: Metric, method: str | None, average: str | None = None) -> None:
    if method not in (None, "exact"):
        raise InputError(f"method is 'exact', or None for the default; got {shown(method)}.")
    if method and (not metric.binomial or average in ("macro", "weighted")):
        name = f"{average} {metric.name}" if average else metric.name
        raise InputError(f"method='exact' is for proportions, such as recall, and {name} is not one. Leave it out.")


def share_limits(
    terms: Sequence[Any], squares: Sequence[Any] | None, level: float, method: str | None
) -> tuple[Any, Any, str]:
    hits, misses = terms if squares is None else as_equal_rows(*terms, *squares)
    if method == "exact":
        return *clopper_pearson(hits, misses, level), "Clopper-Pearson"
    return *modified_wilson(hits, misses, level), "modified Wilson"


def binary_limits(
    metric: Metric, four: Array, squares: Array | None, level: float, method: str | None
) -> tuple[Any, Any, str]:
    """Lower and upper limits and the method's name, for counts of shape (4, classes)."""
    if metric.binomial:
        terms = None if squares is None else metric.binary_terms(*squares)
        low, high, name = share_limits(metric.binary_terms(*four), terms, level, method)
        return metric.combine(low, 1 - low), metric.combine(high, 1 - high), name
    each = [
        _drawn_limits(metric, four[:, k], None if squares is None else squares[:, k], level)
        for k in range(four.shape[1])
    ]
    return *np.array(each).reshape(-1, 2).T, "Dirichlet"  # type: ignore[return-value]


def _drawn_limits(metric: Metric, four: Array, squares: Array | None, level: float) -> tuple[float, float]:
    """The outer limits of two sets of draws: with half a row more of each error, and of each right answer."""
    generator = seeded()
    rows, weights = effective_rows(four, squares), row_weights(four, squares, np.array([0, 1, 0, 1]))
    seen = np.array([generator.standard_gamma(shape, DRAWS) for shape in rows]) * weights[:, None]
    halves = generator.standard_normal((2, DRAWS)) ** 2 / 2
    leanings = np.stack([seen, seen], axis=1)
    leanings[1:3, 0] += halves * weights[1:3, None]
    leanings[::3, 1] += halves * weights[::3, None]
    if not metric.scale_free:
        leanings *= four.sum() / leanings.sum(axis=0)
    limits = np.array([drawn_range(draws, level, metric.low == 0 and metric.high > 1) for draws in metric(leanings)])
    return np.fmin(*limits[:, 0]), np.fmax(*limits[:, 1])


def row_weights(amounts: Array, squares: Array | None, actual: Array) -> Array:
    """The weight of a row in each cell. An empty cell takes that of the rows of the same actual class."""
    if squares is None:
        return np.ones(len(amounts))
    of_class = (np.bincount(actual, squares) / np.bincount(actual, amounts))[actual]
    return np.where(amounts > 0, squares / amounts, np.nan_to_num(of_class, nan=1.0))


def drawn_range(draws: Array, level: float, ratio: bool = False) -> tuple[float, float]:
    draws = np.sort(draws)
    count = int(draws.searchsorted(np.nan))
    if not count:
        return np.nan, np.nan
    tail = int(count * (1 - min(level, _HIGHEST_DRAWN_LEVEL)) / 2)
    low, middle, high = draws[tail], draws[count // 2], draws[count - 1 - tail]
    if level <= _HIGHEST_DRAWN_LEVEL:
        return low, high
    stretch = z_for(level) / z_for(_HIGHEST_DRAWN_LEVEL)
    if ratio and middle > 0:
        return middle * (low / middle) ** stretch, middle * (high / middle) ** stretch
    return middle + (low - middle) * stretch, middle + (high - middle) * stretch
