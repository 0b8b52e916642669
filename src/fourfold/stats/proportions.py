"""Limits for a share of hits, for any array of hits and misses."""

from __future__ import annotations

from typing import Any

import numpy as np

from fourfold.aliases import Array
from fourfold.stats.distributions import gamma_quantile, z_for

# How much heavier than the rest a kind of row is taken to be when the weights vary and none of it was seen.
_UNSEEN_WEIGHT = 3


def wilson(share: Any, rows: Any, level: float) -> tuple[Any, Any]:
    pull = z_for(level) ** 2 / rows
    centre, half = share + pull / 2, np.sqrt(pull * (share * (1 - share) + pull / 4))
    return (centre - half) / (1 + pull), (centre + half) / (1 + pull)


def modified_wilson(hits: Any, misses: Any, level: float) -> tuple[Any, Any]:
    """Wilson's limits, moved out to Poisson ones at up to three hits or misses, where they fall short."""
    rows = hits + misses
    low, high = wilson(hits / rows, rows, level)
    if not (np.minimum(hits, misses) < 4).any():
        return low, high
    poisson = np.array([0.0, *(gamma_quantile(shape, 1 - level) for shape in (1, 2, 3)), np.inf])

    def bound(events: Any) -> Any:
        whole = np.fmin(events + 1e-6, 4).astype(np.intp)
        return poisson[whole + ((whole == 3) & (rows <= 50))] / rows

    return np.minimum(low, bound(hits)), np.maximum(high, 1 - bound(misses))


def clopper_pearson(hits: Any, misses: Any, level: float) -> tuple[Any, Any]:
    from scipy.special import betaincinv

    tail = (1 - level) / 2
    return (
        np.where(hits > 0, betaincinv(hits, misses + 1, tail), 0.0),
        np.where(misses > 0, 1 - betaincinv(misses, hits + 1, tail), 1.0),
    )


def as_equal_rows(hits: Any, misses: Any, hit_squares: Any, miss_squares: Any) -> tuple[Array, Array]:
    """Weighted hits and misses as equal rows: as few as either Kish's rule or the variance says they are worth."""
    total = hits + misses
    right, wrong = hits / total, misses / total
    kish = total * total / (hit_squares + miss_squares)
    by_variance = hits * misses / (hit_squares * wrong**2 + miss_squares * right**2)
    # Only equal weights make the mean weight 1 on this scale and the effective rows whole.
    equal = (np.abs(kish - total) < 1e-6) & (np.abs(kish - np.rint(kish)) < 1e-6)
    rows = np.where(hits * misses > 0, np.fmin(kish, by_variance), kish / np.where(equal, 1, _UNSEEN_WEIGHT))
    return right * rows, wrong * rows
