"""Two models' scores on the same rows."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from fourfold.aliases import Array
from fourfold.kernels import threads
from fourfold.kernels.sorting import in_order
from fourfold.metrics.ranking import Side, placements
from fourfold.results.comparison import Comparison
from fourfold.results.scores import Scores
from fourfold.stats.areas import auc_difference, shift_variance
from fourfold.stats.paired import Difference


class ScoreComparison(Comparison):
    metric = "roc_auc"

    def __init__(
        self,
        models: tuple[Scores, Scores],
        is_positive: Array,
        columns: Sequence[Array],
        amounts: Array | None,
        norms: Array | None,
        names: tuple[str, str],
        level: float,
    ) -> None:
        self.a, self.b = models
        self.value_a, self.value_b, self.total = self.a.roc_auc, self.b.roc_auc, self.a.total
        self.names, self.level, self._origin = names, level, self.a._origin
        self._rows = min(self.a._positives.effective_rows(), self.a._negatives.effective_rows())
        self._variance = 0.0
        if math.isnan(self.difference):
            return
        # The pairing of the rows is not kept, so its variance is taken now.
        for rows, others, sign in (
            (np.flatnonzero(is_positive), [model._negatives for model in models], 1),
            (np.flatnonzero(~is_positive), [model._positives for model in models], -1),
        ):
            jobs = [(column.take(rows), other) for column, other in zip(columns, others)]
            first, second = threads.each(_row_placements, jobs, len(rows))
            weights = Side(second, *(None if array is None else array.take(rows) for array in (amounts, norms)))
            self._variance += shift_variance(second - first - sign * self.difference, weights)

    def _test(self, level: float) -> Difference:
        return auc_difference(self.value_a, self.value_b, self._variance, self._rows, level)


def _row_placements(job: tuple[Array, Side]) -> Array:
    scores, other = job
    ordered, rows = in_order(scores.astype(other.scores.dtype, copy=False))
    placed = np.empty(len(rows))
    placed[rows] = placements(ordered, other)
    return placed
