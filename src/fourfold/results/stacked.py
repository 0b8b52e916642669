"""Metrics and intervals of many groups in one pass, from their four counts side by side.

A stack has tp, fp, fn and tn along its first axis, groups along its second and, for matrices, classes along a third.
Each function gives None for what it leaves to the groups one by one.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np

from fourfold.aliases import Array
from fourfold.metrics.metric import ORDINARY_TOTALS, MetricLike, find, quietly
from fourfold.results.base import NATURAL, Average
from fourfold.results.counts import Counts, class_intervals
from fourfold.results.matrix import ConfusionMatrix, right_and_wrong

if TYPE_CHECKING:
    from fourfold.stats.interval import Interval


def is_affordable(groups: int, classes: int, cells: int) -> bool:
    """Memory is to follow the cells, and a stack has room for every class in every group."""
    return groups * classes <= 4 * cells + (1 << 16)


def stack_of(parts: Collection[Any]) -> Array | None:
    first = next(iter(parts))
    if isinstance(first, ConfusionMatrix):
        cells = sum(len(part._cells.amounts) for part in parts)
        if not is_affordable(len(parts), len(first.labels), cells) or any(p.labels != first.labels for p in parts):
            return None
    elif not isinstance(first, Counts):
        return None
    return np.stack([part._four for part in parts], axis=1)


def values(
    stack: Array, example: Any, metric: MetricLike, average: Average = NATURAL, **options: float | None
) -> list[Any] | None:
    """What `metric` gives on each group, of which `example` is one."""
    found = find(metric, **options)
    if stack.dtype.kind == "f":
        totals = (stack if stack.ndim == 2 else stack[:, :, 0]).sum(axis=0)
        if not ORDINARY_TOTALS[0] < totals[totals > 0].min(initial=1) <= totals.max() < ORDINARY_TOTALS[1]:
            return None
    four = stack.astype(np.float64, copy=False)
    with quietly():
        if four.ndim == 2:
            return list(found(four).tolist())
        if average is None or (average is NATURAL and not found.whole):
            return [dict(zip(example._classes, row)) for row in found(four).tolist()]
        if average is NATURAL and found.distance_power:
            return None
        return list(example._summary(found, None if average is NATURAL else average)(four).tolist())


def intervals(
    stack: Array,
    overall: Any,
    metric: MetricLike,
    average: Average = NATURAL,
    *,
    level: float = 0.95,
    method: str | None = None,
    independent: bool | None = None,
    **options: float | None,
) -> list[Interval] | None:
    """What `interval` gives on each group."""
    found = find(metric, **options)
    if stack.dtype.kind == "f" or overall._obstacle(independent) or not found.binomial:
        return None
    if stack.ndim == 3 and not (found.whole and average is NATURAL):
        return None
    return class_intervals(found, stack if stack.ndim == 2 else right_and_wrong(stack), None, None, level, method)
