"""Rows that may each have several labels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from fourfold.aliases import Array, Label
from fourfold.errors import InputError, plural, shown
from fourfold.metrics.catalog import MatrixMetrics
from fourfold.metrics.metric import Metric, MetricLike, find, quietly
from fourfold.metrics.summaries import AVERAGES, values_to_average
from fourfold.results.base import Origin
from fourfold.results.cells import Cells, added
from fourfold.results.classes import PerClass
from fourfold.results.counts import Counts, worth
from fourfold.results.printing import count_text

if TYPE_CHECKING:
    from fourfold.stats.interval import Interval


class Multilabel(PerClass):
    """Made by `multilabel`. `result[label]` has that label's `Counts`."""

    def __init__(
        self, labels: tuple[Label, ...], four: Array, norms: Array | None, rows: Cells, origin: Origin
    ) -> None:
        """`rows` tallies the rows by their own tp, fp and fn."""
        self._labels, self._four, self._norms, self._by_row, self._origin = labels, four, norms, rows, origin

    def _row_counts(self) -> Array:
        tp, fp, fn = self._by_row.codes
        return np.array([tp, fp, fn, len(self._labels) - tp - fp - fn], np.float64)

    def _exact_matches(self) -> Counts:
        """Rows with every label right as tp, and the others as fn."""
        _, fp, fn = self._by_row.codes
        return Counts._of(*self._by_row.dense(2 * (fp + fn > 0), 4), None, None, self._origin)

    @property
    def subset_accuracy(self) -> float:
        """The share of rows with every label right."""
        return self._exact_matches().accuracy

    @property
    def hamming_loss(self) -> float:
        """The share of all (row, label) answers that are wrong."""
        return self.metric(MatrixMetrics.error_rate, "micro")  # type: ignore[no-any-return]

    def metric(
        self,
        metric: MetricLike,
        average: Literal["macro", "micro", "weighted", "samples"] | None = None,
        *,
        beta: float | None = None,
        prevalence: float | None = None,
    ) -> Any:
        """{label: value}, or an average over the labels, or with "samples" over the rows."""
        if metric in ("subset_accuracy", "hamming_loss"):
            return getattr(self, str(metric))
        found = find(metric, beta, prevalence)
        if average is None:
            return self._each_value(found)
        if average == "micro":
            return float(found.values(self._four.sum(axis=1, dtype=np.float64), self.total))
        if average == "samples":
            return self._over_rows(found)
        if average not in AVERAGES:
            raise InputError(f"average is 'macro', 'micro', 'weighted', 'samples' or None; got {shown(average)}.")
        return self._summarised(found, average)

    def _over_rows(self, metric: Metric) -> float:
        with quietly():
            four = self._row_counts()
            values, included = values_to_average(metric, four)
            # A row with no labels at all is still a row, wherever the metric can judge it.
            included |= ~four[:3].any(axis=0) & ~np.isnan(metric(four))
            shares = self._by_row.amounts[included] / self.total
            return float((values[included] * shares).sum() / shares.sum())

    def interval(
        self,
        metric: MetricLike,
        average: str | None = None,
        *,
        level: float = 0.95,
        method: str | None = None,
        beta: float | None = None,
        prevalence: float | None = None,
    ) -> Any:
        """{label: Interval}, or one for "subset_accuracy". Averages have none: a row's labels are not independent."""
        from fourfold.stats.distributions import check_level
        from fourfold.stats.interval import without_interval

        check_level(level)
        if metric == "subset_accuracy":
            return self._exact_matches().interval("accuracy", level=level, method=method)
        if average is None and metric != "hamming_loss":
            return self._each_interval(find(metric, beta, prevalence), level, method, None)
        estimate = self.metric(metric, average, beta=beta, prevalence=prevalence)  # type: ignore[arg-type]
        nothing: Interval = without_interval(estimate, level, "the labels of one row are not independent")
        return nothing

    def _rows(self) -> float | None:
        return worth(self.total, self._by_row.norms, None)

    def _columns_for(self, labels: Sequence[Label]) -> list[int]:
        if set(labels) != set(self._labels):
            raise InputError("These multilabel results have different labels. Count every part with the same labels=.")
        return [self._position(label) for label in labels]

    @classmethod
    def _merge(cls, parts: Sequence[Multilabel]) -> Self:
        labels = parts[0]._labels
        orders = [part._columns_for(labels) for part in parts]
        rows = added([part._by_row for part in parts])
        four = np.sum([part._four[:, order] for part, order in zip(parts, orders)], axis=0)
        norms = None
        if rows.norms is not None:
            each = [np.sqrt(part._four) if part._norms is None else part._norms for part in parts]
            norms = np.hypot.reduce([array[:, order] for array, order in zip(each, orders)])
        return cls(labels, four, norms, rows, Origin.of_all(parts))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Multilabel):
            return NotImplemented
        if set(self._labels) != set(other._labels) or not self._by_row.same_as(other._by_row):
            return False
        return np.array_equal(self._four, other._four[:, other._columns_for(self._labels)])

    def __hash__(self) -> int:
        return hash(frozenset(self._labels))

    def __repr__(self) -> str:
        labels = plural(len(self._labels), "label")
        return f"<Multilabel of {labels}, total {count_text(self.total)}; subset accuracy {self.subset_accuracy:.4f}>"
