"""Two models' scores on the same rows."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from fourfold.metrics.ranking import Ranked
from fourfold.results.comparison import Comparison
from fourfold.results.scores import Scores
from fourfold.stats.areas import auc_difference, paired_variance
from fourfold.stats.paired import Difference


class ScoreComparison(Comparison):
    metric = "roc_auc"

    def __init__(
        self, models: Sequence[Scores], classes: Sequence[Sequence[Ranked]], names: tuple[str, str], level: float
    ) -> None:
        """`classes` has each model's positives and negatives, row by row."""
        self.a, self.b = models
        self.value_a, self.value_b, self.total = self.a.roc_auc, self.b.roc_auc, self.a.total
        self.names, self.level, self._origin = names, level, self.a._origin
        self._rows = min(self.a._positives.effective_rows(), self.a._negatives.effective_rows())
        self._variance = 0.0
        if math.isnan(self.difference):
            return
        # The pairing of the rows is not kept, so its variance is taken now.
        (a_positives, a_negatives), (b_positives, b_negatives) = classes
        placed = np.empty(len(a_positives.rows) + len(a_negatives.rows))
        negatives, positives = (self.a._negatives, self.b._negatives), (self.a._positives, self.b._positives)
        self._variance += paired_variance(a_positives, b_positives, negatives, self.difference, placed)
        self._variance += paired_variance(a_negatives, b_negatives, positives, -self.difference, placed)

    def _test(self, level: float) -> Difference:
        return auc_difference(self.value_a, self.value_b, self._variance, self._rows, level)
