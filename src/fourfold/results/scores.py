"""The four counts at every threshold."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from fourfold.aliases import Array, Label, Table
from fourfold.errors import InputError, shown
from fourfold.kernels.ranking import merge_down
from fourfold.metrics import ranking
from fourfold.metrics.catalog import ClassMetrics
from fourfold.metrics.metric import Metric, MetricLike, quietly
from fourfold.metrics.ranking import Side
from fourfold.results.base import Origin, Result, cached, joined_amounts
from fourfold.results.classes import counts_table
from fourfold.results.counts import Counts, shared_negative, shared_positive
from fourfold.results.printing import count_text

if TYPE_CHECKING:
    from fourfold.results.thresholds import Choice
    from fourfold.stats.interval import Interval

_AREAS = {
    "roc_auc": Metric(name="roc_auc", undefined="only one class actually occurs"),
    "average_precision": Metric(name="average_precision", undefined="no row is actually positive"),
}


class Scores(Result):
    """Made by `scores`. A row is flagged where `score >= threshold`, as NumPy evaluates that for the scores."""

    def __init__(
        self,
        positives: Side,
        negatives: Side,
        dtype: np.dtype[Any],
        grid: Array | None,
        positive: Label,
        negative: Label,
        origin: Origin,
    ) -> None:
        self._positives, self._negatives, self._dtype, self._grid = positives, negatives, dtype, grid
        self._positive, self._negative, self._origin = positive, negative, origin

    @property
    def positive(self) -> Label:
        return self._positive

    @property
    def total(self) -> Any:
        return self._positives.total + self._negatives.total

    @cached
    def roc_auc(self) -> float:
        """The chance that a random positive outscores a random negative, a tie counting half."""
        return ranking.roc_auc(self._positives, self._negatives)

    @cached
    def average_precision(self) -> float:
        """The mean precision at each positive's own score, with no interpolation."""
        return ranking.average_precision(self._positives, self._negatives)

    def _area(self, name: object) -> Metric:
        name = "roc_auc" if name in ("auc", "auroc") else name
        if name not in _AREAS:
            raise InputError(
                f"Scores have 'roc_auc' and 'average_precision'; got {shown(name)}. "
                "Other metrics need a threshold: use s.at(0.5), or s.sweep() for all thresholds."
            )
        return _AREAS[str(name)]

    def metric(self, metric: str) -> float:
        return getattr(self, self._area(metric).name)  # type: ignore[no-any-return]

    def interval(self, metric: str = "roc_auc", *, level: float = 0.95, independent: bool | None = None) -> Interval:
        from fourfold.stats import areas, distributions, interval

        distributions.check_level(level)
        area, estimate = self._area(metric), self.metric(metric)
        if obstacle := self._origin.obstacle_unless(independent):
            return interval.without_interval(estimate, level, obstacle)
        with quietly():
            if math.isnan(estimate):
                limits = estimate, estimate, "none"
            elif area.name == "roc_auc":
                limits = areas.auc_limits(estimate, self._positives, self._negatives, level)
                if self._grid is not None:
                    limits = limits[0] - self._unordered(), limits[1] + self._unordered(), limits[2]
            else:
                limits = (
                    *areas.share_of_rows(estimate, self._positives.effective_rows(), level),
                    "Wilson on the positives",
                )
        return interval.around(estimate, *limits, level, area)

    def _unordered(self) -> float:
        """The most by which a grid's ROC AUC can be off: half the share of pairs that fall in one step."""
        positives, negatives = self._positives.distinct(), self._negatives.distinct()
        _, here, there = np.intersect1d(positives.scores, negatives.scores, True, return_indices=True)
        return float((positives.each()[here] / positives.total) @ (negatives.each()[there] / negatives.total)) / 2

    def at(self, threshold: float) -> Counts:
        """The counts when rows that score this or more are flagged."""
        if not isinstance(threshold, Real) or threshold != threshold:
            raise InputError(f"A threshold is a number; got {shown(threshold)}.")
        if self._grid is not None:
            threshold = self._on_grid(float(threshold))
        kind = self._dtype.type
        with quietly():
            cuts = [
                side.position(lambda score: kind(score) >= threshold) for side in (self._positives, self._negatives)
            ]
        return self._cut(*cuts)

    def _on_grid(self, threshold: float) -> float:
        assert self._grid is not None
        nearest = self._grid.item(np.abs(self._grid - threshold).argmin()) if math.isfinite(threshold) else threshold
        if nearest != threshold:
            raise InputError(
                f"These scores were counted on a grid that lacks {threshold!r}. The nearest is {nearest!r}."
            )
        return threshold

    def _cut(self, first_positive: int, first_negative: int) -> Counts:
        sides = (self._positives, self._negatives) * 2
        parts = (slice(first_positive, None), slice(first_negative, None), slice(first_positive), slice(first_negative))
        four = [len(s.scores[part]) if s.amounts is None else s.amounts[part].sum() for s, part in zip(sides, parts)]
        norms = None
        if self._positives.norms is not None:
            norms = np.array([side.norm(part) for side, part in zip(sides, parts)])
        return Counts._of(np.array(four), norms, self._positive, self._negative, self._origin)

    def _entries(self) -> tuple[Array, Array, Array]:
        """Every distinct score, descending after a place for infinity, and each side's entries flagged at it."""
        return merge_down(self._positives.scores, self._negatives.scores)

    def _four(self, hits: Array, alarms: Array) -> Array:
        positives, negatives = self._positives, self._negatives
        misses, rejections = len(positives.scores) - hits, len(negatives.scores) - alarms
        return np.array(
            [positives.top(hits), negatives.top(alarms), positives.below(misses), negatives.below(rejections)]
        )

    def _thresholds(self, scores: Array) -> Array:
        if scores.dtype.kind != "f":
            exact = len(scores) < 2 or max(abs(int(scores[1])), abs(int(scores[-1]))) <= 2**53
            scores = scores.astype(np.float64 if exact else object)
        scores[0] = math.inf
        return scores

    def sweep(self, *metrics: MetricLike) -> Table:
        """Counts and metrics at each distinct score, from flagging nobody, at infinity, to flagging everybody."""
        return self._swept(metrics or ("precision", "recall", "false_positive_rate", "f1"), ())

    def _curve(self, *metrics: Metric) -> Table:
        return self._swept(metrics, ("tp", "fp", "fn", "tn"))

    def _swept(self, metrics: Sequence[MetricLike], unwanted: Sequence[str]) -> Table:
        scores, hits, alarms = self._entries()
        columns: dict[str, Array] = {}
        for start in range(0, len(scores), ranking.BLOCK):
            rows = slice(start, start + ranking.BLOCK)
            block = counts_table(self._four(hits[rows], alarms[rows]), self.total, metrics)
            if not start:
                columns = {name: np.empty(len(scores), block[name].dtype) for name in block if name not in unwanted}
            for name, column in columns.items():
                column[rows] = block[name]
        return {"threshold": self._thresholds(scores), **columns}

    def roc_curve(self) -> Table:
        return self._curve(ClassMetrics.false_positive_rate, ClassMetrics.recall)

    def precision_recall_curve(self) -> Table:
        return self._curve(ClassMetrics.recall, ClassMetrics.precision)

    def det_curve(self) -> Table:
        return self._curve(ClassMetrics.false_positive_rate, ClassMetrics.false_negative_rate)

    def cheapest(self, *, fp: float, fn: float, prevalence: float | None = None) -> Choice:
        """The threshold whose errors cost least, at the `prevalence` in use if given. Ties go to the highest."""
        from fourfold.results.thresholds import cheapest

        return cheapest(self, fp, fn, prevalence)

    def best(
        self,
        metric: MetricLike,
        *,
        at_least: Mapping[Any, float] | None = None,
        at_most: Mapping[Any, float] | None = None,
        beta: float | None = None,
        prevalence: float | None = None,
    ) -> Choice:
        """The threshold with the best value of a metric, among those within the limits. Ties go to the highest."""
        from fourfold.results.thresholds import best

        return best(self, metric, at_least or {}, at_most or {}, beta, prevalence)

    @classmethod
    def _merge(cls, parts: Sequence[Scores]) -> Self:
        grid = parts[0]._grid
        if not all(np.array_equal(part._grid, grid) for part in parts):  # type: ignore[arg-type]
            raise InputError(
                "These scores were counted at different thresholds. Count every part with the same thresholds=."
            )
        sides = [part._positives for part in parts], [part._negatives for part in parts]

        dtype = np.result_type(*(part._dtype for part in parts))
        positives, negatives = (_joined(each, ranking.working_type(dtype)) for each in sides)
        return cls(
            positives,
            negatives,
            dtype,
            grid,
            shared_positive([part._positive for part in parts]),
            shared_negative([part._negative for part in parts if part._negatives.total]),
            Origin.of_all(parts),
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Scores):
            return NotImplemented
        sides = (self._positives, other._positives), (self._negatives, other._negatives)
        alike = self._positive == other._positive and self.skipped == other.skipped
        return alike and all(mine.same_as(theirs) for mine, theirs in sides)

    def __hash__(self) -> int:
        return hash(self._positive)

    def __repr__(self) -> str:
        positives, negatives = count_text(self._positives.total), count_text(self._negatives.total)
        return (
            f"<Scores of {positives} positive ({shown(self._positive)}) and {negatives} negative; ROC "
            f"AUC {self.roc_auc:.4f}>"
        )


def _joined(sides: Sequence[Side], dtype: np.dtype[Any]) -> Side:
    scores = np.concatenate([side.scores.astype(dtype, copy=False) for side in sides])
    plain = all(side.amounts is None for side in sides)
    amounts, norms = (None, None) if plain else joined_amounts([(side.each(), side.norms) for side in sides])
    whole, _ = ranking.sides_of(scores, np.zeros(len(scores), np.uint8), [True], amounts, norms)
    return whole if plain else whole.distinct()
