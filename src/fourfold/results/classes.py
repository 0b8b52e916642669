"""What a confusion matrix and a multilabel result share: four counts for each label."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fourfold import labels as label_rules
from fourfold.aliases import Array, Label, Table
from fourfold.errors import InputError
from fourfold.metrics.metric import Metric, MetricLike, find, quietly
from fourfold.metrics.summaries import Summary, summary
from fourfold.results.base import Counted, cached
from fourfold.results.counts import Counts, class_intervals

if TYPE_CHECKING:
    from fourfold.stats.interval import Interval


class UnknownKey(InputError, KeyError):
    """A label or group that the result does not have."""

    __str__ = InputError.__str__


class PerClass(Counted):
    _labels: tuple[Label, ...]

    @property
    def labels(self) -> tuple[Label, ...]:
        return self._labels

    @cached
    def total(self) -> Any:
        """The number of rows counted, or the sum of their weights."""
        return sum(self._four[:, 0].tolist()) if self._labels else 0

    @cached
    def _positions(self) -> dict[Label, int]:
        return dict(zip(self._labels, range(len(self._labels))))

    @property
    def _classes(self) -> tuple[Label, ...]:
        """The labels, less the None that stands for predictions kept though missing."""
        return self._labels[:-1] if self._labels and self._labels[-1] is None else self._labels

    def _position(self, label: Label) -> int:
        try:
            return self._positions[label]  # type: ignore[no-any-return]
        except (KeyError, TypeError):
            raise UnknownKey(label_rules.unknown(label, self._labels)) from None

    def __getitem__(self, label: Label) -> Counts:
        """The counts of this label against the rest."""
        at = self._position(label)
        norms = None if self._norms is None else self._norms[:, at]
        return Counts._of(self._four[:, at], norms, self._labels[at], self._opposite(at), self._origin)

    def _opposite(self, position: int) -> Label:
        return None

    def __iter__(self) -> Iterator[Label]:
        return iter(self._labels)

    def __contains__(self, label: Label) -> bool:
        return label in self._positions

    def _summary(self, metric: Metric, average: str | None) -> Summary:
        if self._labels and self._labels[-1] is None:
            return summary(metric, average, np.arange(len(self._labels)) < len(self._classes))
        return summary(metric, average)

    def _summarised(self, metric: Metric, average: str | None) -> float:
        with quietly():
            return float(self._summary(metric, average)(metric.prepare(self._four, self.total)))

    def _each_value(self, metric: Metric) -> dict[Label, float]:
        return dict(zip(self._classes, metric.values(self._four, self.total).tolist()))

    def _each_interval(
        self, metric: Metric, level: float, method: str | None, independent: bool | None
    ) -> dict[Label, Interval]:
        obstacle = self._obstacle(independent)
        return dict(zip(self._classes, class_intervals(metric, self._four, self._norms, obstacle, level, method)))

    def table(self, metrics: Sequence[MetricLike] = ("precision", "recall", "f1")) -> Table:
        """A row for each label, with its counts and these metrics: `pandas.DataFrame(cm.table())`."""
        four: Array = self._four[:, : len(self._classes)]
        return {"label": list(self._classes), "support": four[0] + four[2], **counts_table(four, self.total, metrics)}


def counts_table(four: Array, total: float, metrics: Sequence[MetricLike] | MetricLike) -> Table:
    found = map(find, metrics if isinstance(metrics, Sequence) and not isinstance(metrics, str) else [metrics])
    return dict(zip(("tp", "fp", "fn", "tn"), four.copy())) | {
        metric.name: metric.values(four, total) for metric in found
    }
