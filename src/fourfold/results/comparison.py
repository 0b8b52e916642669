"""Two models on the same rows, or several against the best."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from fourfold.aliases import Label
from fourfold.metrics.catalog import MatrixMetrics
from fourfold.metrics.metric import Metric, quietly
from fourfold.results.base import NATURAL, Average, Origin, Result, cached
from fourfold.results.cells import Cells
from fourfold.results.matrix import ConfusionMatrix
from fourfold.results.printing import label_text
from fourfold.results.wording import number, p_text
from fourfold.stats import paired
from fourfold.stats.interval import for_rows, in_rows
from fourfold.stats.multiclass import too_thin
from fourfold.stats.paired import Difference


class ClassChange(NamedTuple):
    """How many more of a class's rows b got right than a."""

    label: Label
    change: Any
    support: Any


class Comparison(Result):
    """Model b less model a. `a` and `b` are their own results, and `value_a` and `value_b` their metric."""

    metric: str
    names: tuple[str, str]
    level: float
    a: Any
    b: Any
    value_a: float
    value_b: float
    total: Any
    _higher_is_better: bool | None = True
    _span: float = 1.0
    # The p-value is multiplied by this, and the interval widened to match.
    _comparisons: int = 1
    _test: Callable[[float], Difference]

    @cached
    def _outcome(self) -> Difference:
        if math.isnan(self.difference):
            return paired.untested(f"{self.metric} is undefined for a model")
        if obstacle := self._origin.obstacle():
            return paired.untested(obstacle)
        with quietly():
            return self._test(1 - (1 - self.level) / self._comparisons)

    @property
    def difference(self) -> float:
        return self.value_b - self.value_a

    @property
    def low(self) -> float:
        return float(np.clip(self._outcome.low, -self._span, self.difference))

    @property
    def high(self) -> float:
        return float(np.clip(self._outcome.high, self.difference, self._span))

    @property
    def p_value(self) -> float:
        """Two-sided: how often two equally good models would differ this much."""
        return float(np.minimum(self._outcome.p_value * self._comparisons, 1.0))

    @property
    def method(self) -> str:
        return self._outcome.method  # type: ignore[no-any-return]

    @property
    def winner(self) -> str | None:
        """The better model's name, or None if these rows cannot tell."""
        if not (self.p_value < 1 - self.level and (self.low > 0 or self.high < 0)):
            return None
        return self.names[(self.difference > 0) == (self._higher_is_better is not False)]

    @property
    def verdict(self) -> str:
        a, b = map(label_text, self.names)
        spread = self.high - self.low
        values = f"{self.metric} is {number(self.value_a, spread)} for {a} and {number(self.value_b, spread)} for {b}"
        if self._outcome.reason:
            return f"Cannot tell: {values}, and there is no test, because {self._outcome.reason}."
        low, high = (number(limit, spread, signed=True) for limit in (self.low, self.high))
        evidence = f"{values} (difference {low} to {high}, {p_text(self.p_value)})"
        if self.winner is None:
            return f"Cannot tell on this much data: {evidence}."
        better, worse = (a, b) if self.winner == self.names[0] else (b, a)
        return f"{better} is {'higher' if self._higher_is_better is None else 'better'} than {worse}: {evidence}."

    def __repr__(self) -> str:
        return self.verdict


class LabelComparison(Comparison):
    def __init__(
        self,
        labels: tuple[Label, ...],
        cells: Cells,
        ordered: bool,
        origin: Origin,
        metric: Metric,
        average: Average,
        positive: Label,
        names: tuple[str, str],
        level: float,
    ) -> None:
        self._labels, self._cells, self._ordered, self._origin = labels, cells, ordered, origin
        self._metric, self._average, self._positive = metric, average, positive
        self.names, self.level = names, level
        self.metric = metric.name if average is NATURAL else f"{average} {metric.name}"
        self._higher_is_better, self._span = metric.higher_is_better, metric.high - metric.low

    def _joint(self, model: int) -> ConfusionMatrix:
        """A model's matrix that lists the joint cells one by one, so a cell of its own may recur."""
        cells = self._cells._replace(codes=[self._cells.codes[0], self._cells.codes[model]])
        return ConfusionMatrix(self._labels, cells, self._ordered, self._origin)

    @cached
    def _joints(self) -> tuple[ConfusionMatrix, ConfusionMatrix]:
        return self._joint(1), self._joint(2)

    def _own(self, joint: ConfusionMatrix) -> Any:
        if self._positive is not None:
            return joint._binary(self._positive)
        return ConfusionMatrix(self._labels, joint._cells.by(*joint._cells.codes), self._ordered, self._origin)

    def _value(self, joint: ConfusionMatrix) -> Any:
        if self._positive is None:
            return joint.metric(self._metric, self._average)
        return self._own(joint).metric(self._metric)

    @cached
    def a(self) -> Any:
        return self._own(self._joints[0])

    @cached
    def b(self) -> Any:
        return self._own(self._joints[1])

    @cached
    def value_a(self) -> Any:
        return self._value(self._joints[0])

    @cached
    def value_b(self) -> Any:
        return self._value(self._joints[1])

    @cached
    def total(self) -> Any:
        return self._joints[0].total

    @cached
    def _sides(self) -> tuple[Any, Any, Any]:
        """Each cell's actual class and two answers: as they are, or as positive and not."""
        actual, a, b = self._cells.codes
        if self._positive is None and len(self._labels) != 2:
            return actual, a, b
        positive = self._labels[1] if self._positive is None else self._positive
        at = self._labels.index(positive) if positive in self._labels else -1
        missing = len(self._labels) - 1 if self._labels[-1] is None else -1
        return actual == at, *(np.where(model == missing, actual != at, model == at) for model in (a, b))

    @cached
    def _agreement(self) -> Any:
        actual, a, b = self._sides
        return self._cells.dense((a == actual).view(np.uint8) * np.uint8(2) + (b == actual), 4)

    @property
    def only_a(self) -> Any:
        """The rows that a alone got right."""
        return self._agreement[0][2].item()

    @property
    def only_b(self) -> Any:
        """The rows that b alone got right."""
        return self._agreement[0][1].item()

    def _changes(self, sign: int, n: int) -> list[ClassChange]:
        actual, a, b = self._sides
        signs = (b == actual).astype(np.int8) - (a == actual)
        change = np.zeros(len(self._labels), self._cells.amounts.dtype)
        np.add.at(change, self._cells.codes[0], signs * self._cells.amounts)
        support = self._joints[0]._four[[0, 2]].sum(axis=0)
        order = np.argsort(-sign * change, kind="stable")[:n]
        return [ClassChange(self._labels[k], change.item(k), support.item(k)) for k in order if sign * change[k] > 0]

    def gained(self, n: int = 5) -> list[ClassChange]:
        """The classes in which b got the most rows more right."""
        return self._changes(1, n)

    def lost(self, n: int = 5) -> list[ClassChange]:
        """The classes in which b got the most rows fewer right."""
        return self._changes(-1, n)

    def _test(self, level: float) -> Difference:
        metric, average = self._metric, None if self._average is NATURAL else self._average
        if average is None and metric in (MatrixMetrics.accuracy, MatrixMetrics.error_rate):
            amounts, norms = self._agreement
            order = [0, 1, 2, 3] if metric.higher_is_better else [0, 2, 1, 3]
            return paired.accuracy_difference(in_rows(amounts[order], norms if norms is None else norms[order]), level)
        if average is None and (self._positive is not None or len(self._labels) == 2):
            actual, a, b = self._sides
            sample = in_rows(*self._cells.dense(4 * actual + 2 * a + b, 8))
            return paired.binary_difference(for_rows(metric, sample.unit), sample, level)
        places = self._joints[0]._places() if metric.distance_power and average is None else None
        first, second = (joint._in_rows._replace(places=places) for joint in self._joints)
        summary = self._joints[0]._summary(for_rows(metric, first.cells.unit), average)
        if reason := too_thin(summary, first):
            return paired.untested(reason)
        return paired.summary_difference(summary, first, second, self.difference, level)


class Ranking(Result, Mapping[str, Comparison]):
    """Each other model's comparison with the best, corrected for every pair that could have been compared."""

    def __init__(self, best: str, values: dict[str, float], comparisons: dict[str, Comparison]) -> None:
        self.best, self.scores, self._comparisons = best, values, comparisons
        self._origin = next(iter(comparisons.values()))._origin

    def __getitem__(self, name: str) -> Comparison:
        return self._comparisons[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._comparisons)

    def __len__(self) -> int:
        return len(self._comparisons)

    @property
    def verdict(self) -> str:
        best = label_text(self.best)
        close = [label_text(name) for name, comparison in self.items() if comparison.winner != self.best]
        if not close:
            return f"{best} is better than every other model."
        return f"{best} scores best, but cannot be told from {', '.join(close)} on this much data."

    def __repr__(self) -> str:
        return "\n".join([self.verdict, *(comparison.verdict for comparison in self.values())])
