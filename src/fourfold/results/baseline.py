"""The model that never looks: it always answers the commonest class."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from fourfold.aliases import Array, Label
from fourfold.stats.distributions import binomial_tail


@dataclass(frozen=True, slots=True)
class Baseline:
    """`p_value` is the chance of a model with this accuracy getting as many rows right as yours did."""

    label: Label
    accuracy: float
    p_value: float


def baseline(labels: Sequence[Label], support: Array, correct: float, rows: float | None) -> Baseline:
    """`rows` is how many independent rows the counts are worth, or None if that is not known."""
    total = support.sum().item()
    if not total:
        return Baseline(None, math.nan, math.nan)
    commonest = int(support.argmax())
    most = support[commonest].item()
    if rows is None:
        return Baseline(labels[commonest], most / total, math.nan)
    trials, hits = (total, correct) if isinstance(total, int) else (round(rows), correct / total * round(rows))
    p_value = binomial_tail(round(hits), trials, most / total, (total - most) / total)
    return Baseline(labels[commonest], most / total, p_value)
