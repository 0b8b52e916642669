"""The four counts of one class against the rest."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fourfold.aliases import Array, Label
from fourfold.errors import InputError, shown
from fourfold.metrics.catalog import ClassMetrics
from fourfold.metrics.metric import Metric, MetricLike, at_prevalence, check_prevalence, find, known, quietly
from fourfold.results.base import Counted, Origin, as_counts, check_costs, joined_amounts
from fourfold.results.printing import label_text, matrix_text

if TYPE_CHECKING:
    from fourfold.results.baseline import Baseline
    from fourfold.stats.interval import Interval

NAMES = ("true_positive", "false_positive", "false_negative", "true_negative")


class Counts(Counted, ClassMetrics):
    """True and false positives and negatives. Every metric is a property: `c.recall`, `c.mcc`, ..."""

    __slots__ = ("_four", "_negative", "_norms", "_origin", "_positive")

    def __init__(self, *, tp: float, fp: float, fn: float, tn: float) -> None:
        self._four = as_counts([tp, fp, fn, tn], "tp, fp, fn and tn")
        if self._four.shape != (4,):
            raise InputError(
                "tp, fp, fn and tn are single numbers. For several classes use ConfusionMatrix.from_array."
            )
        if not self._four.any():
            raise InputError("tp, fp, fn and tn are all 0, so there are no rows to judge.")
        self._norms: Array | None = None
        self._positive: Label = None
        self._negative: Label = None
        self._origin = Origin()

    @classmethod
    def _of(cls, four: Array, norms: Array | None, positive: Label, negative: Label, origin: Origin) -> Self:
        counts = cls.__new__(cls)
        counts._four, counts._norms, counts._origin = four, norms, origin
        counts._positive, counts._negative = positive, negative
        return counts

    @property
    def tp(self) -> Any:
        """Positives that were predicted positive."""
        return self._four.item(0)

    @property
    def fp(self) -> Any:
        """False alarms: negatives that were predicted positive."""
        return self._four.item(1)

    @property
    def fn(self) -> Any:
        """Misses: positives that were predicted negative."""
        return self._four.item(2)

    @property
    def tn(self) -> Any:
        """Negatives that were predicted negative."""
        return self._four.item(3)

    @property
    def total(self) -> Any:
        return sum(self._four.tolist())

    @property
    def support(self) -> Any:
        """The rows that are actually positive."""
        return self.tp + self.fn

    @property
    def positive(self) -> Label:
        """The positive label, or None for counts that were typed in."""
        return self._positive

    def to_dict(self) -> dict[str, Any]:
        return dict(zip(NAMES, self._four.tolist()))

    def metric(self, metric: MetricLike, *, beta: float | None = None, prevalence: float | None = None) -> float:
        """A metric by name, or your own function of tp, fp, fn and tn; at another `prevalence` if given."""
        return float(find(metric, beta, prevalence).values(self._four, self.total))

    def at_prevalence(self, prevalence: float) -> Counts:
        """The counts to expect from as many rows if this share of them were positive."""
        check_prevalence(prevalence)
        if not (self.tp + self.fn and self.fp + self.tn):
            raise InputError("Only one class occurs, so the error rate on the other is not known at any prevalence.")
        four = at_prevalence(self._four.astype(np.float64), prevalence)
        return self._of(four, None, self._positive, self._negative, self._origin)

    def cost(self, *, fp: float, fn: float) -> float:
        """The total cost of the errors, given the cost of one of each kind."""
        check_costs(fp=fp, fn=fn)
        return float(fp) * self.fp + float(fn) * self.fn  # type: ignore[no-any-return]

    def constant_cost(self, *, fp: float, fn: float) -> float:
        """The cost of flagging nobody or of flagging everybody, whichever is less."""
        check_costs(fp=fp, fn=fn)
        return min(float(fn) * self.support, float(fp) * (self.fp + self.tn))  # type: ignore[no-any-return]

    def interval(
        self,
        metric: MetricLike,
        *,
        level: float = 0.95,
        method: str | None = None,
        beta: float | None = None,
        prevalence: float | None = None,
        independent: bool | None = None,
    ) -> Interval:
        """The metric with its confidence interval. `method="exact"` is Clopper-Pearson, for proportions."""
        norms = None if self._norms is None else self._norms[:, None]
        found = find(metric, beta, prevalence)
        return class_intervals(found, self._four[:, None], norms, self._obstacle(independent), level, method)[0]

    def _rows(self) -> float | None:
        """How many independent, equal rows the counts are worth."""
        return worth(self.total, self._norms, self._obstacle())

    @property
    def baseline(self) -> Baseline:
        """Always answering the commoner side. Its label is False for "negative" when that has no one label."""
        from fourfold.results.baseline import baseline

        sides = (
            False if self._negative is None else self._negative,
            True if self._positive is None else self._positive,
        )
        return baseline(sides, self._four[[1, 0]] + self._four[[3, 2]], self.tp + self.tn, self._rows())

    def _side_names(self) -> tuple[str, str]:
        if self._positive is None:
            return "positive", "negative"
        name = label_text(self._positive)
        return name, f"not {name}" if self._negative is None else label_text(self._negative)

    @classmethod
    def _merge(cls, parts: Sequence[Counts]) -> Self:
        amounts, norms = joined_amounts([(part._four, part._norms) for part in parts])
        return cls._of(
            amounts.reshape(-1, 4).sum(axis=0),
            None if norms is None else np.hypot.reduce(norms.reshape(-1, 4)),
            shared_positive([part._positive for part in parts]),
            shared_negative([part._negative for part in parts if part.fp + part.tn + part.fn]),
            Origin.of_all(parts),
        )

    def __eq__(self, other: object) -> bool:
        return self._four.tolist() == other._four.tolist() if isinstance(other, Counts) else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(self._four.tolist()))

    def __repr__(self) -> str:
        return f"Counts(tp={self.tp}, fp={self.fp}, fn={self.fn}, tn={self.tn})"

    def __str__(self) -> str:
        return matrix_text(self._side_names(), [[self.tp, self.fn], [self.fp, self.tn]])

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> float:
            if name.startswith("_") or not (metric := known(name)):
                raise AttributeError(f"Counts has no attribute {name!r}. `fourfold metrics` lists the metrics.")
            return self.metric(metric)


def shared_positive(positives: Sequence[Label]) -> Label:
    named = list(dict.fromkeys(label for label in positives if label is not None))
    if len(named) > 1:
        raise InputError(
            f"One part takes {shown(named[0])} as positive and another {shown(named[1])}, so they cannot be added. "
            "Count both with the same positive=."
        )
    return named[0] if named else None


def shared_negative(negatives: Sequence[Label]) -> Label:
    return negatives[0] if len(set(negatives)) == 1 else None


def worth(total: float, norms: Array | None, obstacle: str | None) -> float | None:
    if obstacle:
        return None
    return total if norms is None or not total else 1 / float(((norms / total) ** 2).sum())


def class_intervals(
    metric: Metric, four: Array, norms: Array | None, obstacle: str | None, level: float, method: str | None
) -> list[Interval]:
    """An interval for each column of counts. All columns divide up the same rows."""
    from fourfold.stats import binary, distributions, interval

    distributions.check_level(level)
    binary.check_method(metric, method)
    total = four[:, :1].sum().item()
    estimates = metric.values(four, total).tolist()
    if obstacle:
        return [interval.without_interval(estimate, level, obstacle) for estimate in estimates]
    unit = 1.0 if norms is None or not total else total / (worth(total, norms[:, 0], None) or math.nan)
    with quietly():
        squares = None if norms is None else (norms / unit) ** 2
        lows, highs, name = binary.binary_limits(interval.for_rows(metric, unit), four / unit, squares, level, method)
    return [interval.around(*limits, name, level, metric) for limits in zip(estimates, lows.tolist(), highs.tolist())]
