"""A labelled confusion matrix, kept as its non-zero cells."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, overload

import numpy as np

from fourfold import labels as label_rules
from fourfold.aliases import Array, Label
from fourfold.errors import InputError, listed, plural, shown
from fourfold.kernels.encoding import recode
from fourfold.kernels.margins import four_counts
from fourfold.metrics.catalog import MatrixMetrics
from fourfold.metrics.metric import Metric, MetricLike, find, known, quietly
from fourfold.results.base import NATURAL, Average, Origin, as_counts, cached
from fourfold.results.cells import Cells, added
from fourfold.results.classes import PerClass
from fourfold.results.counts import Counts, class_intervals, worth
from fourfold.results.prices import Prices
from fourfold.results.printing import count_text, label_text, matrix_text

if TYPE_CHECKING:
    from fourfold.results.baseline import Baseline
    from fourfold.stats.interval import Interval
    from fourfold.stats.multiclass import Matrix

_MOST_PRINTED = 12
_MOST_DENSE = 30_000


class Confusion(NamedTuple):
    actual: Label
    predicted: Label
    count: Any


class ConstantGuess(NamedTuple):
    label: Label
    cost: float


def right_and_wrong(four: Array) -> Array:
    """The four counts of each class, along the last axis, as those of a whole: right answers are tp, wrong ones fn."""
    sums: Array = four.sum(axis=-1)
    sums[1::2] = 0
    return sums


class ConfusionMatrix(PerClass, MatrixMetrics):
    """Rows are actual labels and columns predicted ones. Made by `confusion` or `from_array`."""

    def __init__(self, labels: tuple[Label, ...], cells: Cells, ordered: bool, origin: Origin) -> None:
        self._labels, self._cells, self._ordered, self._origin = labels, cells, ordered, origin

    @classmethod
    def from_array(cls, counts: Any, labels: Iterable[Label] | None = None) -> Self:
        """From a square table whose rows are actual and columns predicted. Labels default to 0, 1, ..."""
        if hasattr(counts, "reindex") and hasattr(counts, "columns"):
            # A pandas crosstab lists only the labels that each side has, so it is read by label.
            if labels is None:
                labels = label_rules.union([counts.index.tolist(), counts.columns.tolist()])
            labels = list(labels)
            if set(counts.index) | set(counts.columns) <= set(labels):
                counts = counts.reindex(index=labels, columns=labels, fill_value=0)
        table = as_counts(counts.toarray() if hasattr(counts, "toarray") else counts, "The cells of a matrix")
        if table.ndim != 2 or table.shape[0] != table.shape[1]:
            raise InputError(
                f"A confusion matrix is square, with a row and a column for each label; got {table.shape}."
            )
        if not table.any():
            raise InputError("Every cell of the matrix is 0, so there are no rows to judge.")
        names = tuple(range(len(table))) if labels is None else label_rules.declared(labels)
        if len(names) != len(table):
            raise InputError(
                f"The matrix has {plural(len(table), 'row')} but labels= has {plural(len(names), 'label')}."
            )
        places = np.nonzero(table)
        return cls(
            names, Cells([codes.astype(np.int32) for codes in places], table[places]), labels is not None, Origin()
        )

    @classmethod
    def _of_counts(cls, counts: Counts) -> Self:
        """Two by two, with the positive class first."""
        sides = zip((counts._positive, counts._negative), counts._side_names())
        cells = Cells([np.array([0, 1, 0, 1], np.int32), np.array([0, 0, 1, 1], np.int32)], counts._four, counts._norms)
        labels = tuple(name if label is None else label for label, name in sides)
        return cls(labels, cells.take(counts._four > 0), True, counts._origin)

    @cached
    def _four(self) -> Array:
        (actual, predicted), amounts, _ = self._cells
        return four_counts(actual, predicted, amounts, len(self._labels))

    @cached
    def _norms(self) -> Array | None:
        (actual, predicted), _, norms = self._cells
        if norms is None:
            return None
        unit = self.total or 1.0
        return np.sqrt(four_counts(actual, predicted, (norms / unit) ** 2, len(self._labels))) * unit  # type: ignore[no-any-return]

    def _opposite(self, position: int) -> Label:
        return self._labels[1 - position] if len(self._classes) == 2 and position < 2 else None

    def _binary(self, positive: Label) -> Counts:
        """Like `self[positive]`, but the label may be absent, and a missing prediction is wrong on either side."""
        if positive not in self._labels:
            return self._relabelled((positive, *self._labels), self._ordered)._binary(positive)
        at = self._labels.index(positive)
        if self._labels[-1] is not None:
            norms = None if self._cells.norms is None else self._norms[:, at]
            return Counts._of(self._four[:, at], norms, positive, self._opposite(at), self._origin)
        actual, predicted = self._cells.codes
        flagged = np.where(predicted == len(self._classes), actual != at, predicted == at)
        four, norms = self._cells.dense((actual != at) + 2 * ~flagged, 4)
        return Counts._of(four, norms, positive, self._opposite(at), self._origin)

    def cell(self, *, actual: Label, predicted: Label) -> Any:
        rows, columns = self._cells.codes
        here = (rows == self._position(actual)) & (columns == self._position(predicted))
        return self._cells.amounts[here].sum().item()

    def to_numpy(self, normalize: Literal["row", "column", "total"] | None = None) -> Array:
        """The dense table; as shares of each row, each column or the total if asked. An empty line gives NaN."""
        axes = {None: None, "row": 1, "actual": 1, "column": 0, "predicted": 0, "total": None}
        if normalize not in axes:
            raise InputError(f"normalize is 'row', 'column', 'total' or None; got {shown(normalize)}.")
        size = len(self._labels)
        if size > _MOST_DENSE:
            raise InputError(f"A dense table of {size:,} classes needs {size * size * 8e-9:,.0f} GB. Use to_dict().")
        table = np.zeros((size, size), self._cells.amounts.dtype)
        table[tuple(self._cells.codes)] = self._cells.amounts
        if normalize is None:
            return table
        with quietly():
            return table / table.sum(axis=axes[normalize], keepdims=True)  # type: ignore[no-any-return]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.to_numpy(), dtype)

    def _records(self, cells: Cells) -> Iterable[tuple[Label, Label, Any]]:
        actual, predicted = (map(self._labels.__getitem__, codes.tolist()) for codes in cells.codes)
        return zip(actual, predicted, cells.amounts.tolist())

    def to_dict(self) -> dict[tuple[Label, Label], Any]:
        """{(actual, predicted): count} for the non-zero cells."""
        return {(actual, predicted): count for actual, predicted, count in self._records(self._cells.in_order())}

    def most_confused(self, n: int | None = 10) -> list[Confusion]:
        """The commonest errors, or all of them for None. Ties go in the order of the labels."""
        if n is not None and n < 0:
            raise InputError(f"most_confused takes how many pairs to list, 0 or more; got {n}.")
        (actual, predicted), amounts, _ = self._cells
        wrong = actual != predicted
        if n and len(amounts) > 50 * n:
            # The n-th largest of a sample is a floor that spares sorting the rest.
            sample = amounts[:: 1 + len(amounts) // 20_000][wrong[:: 1 + len(amounts) // 20_000]]
            wrong &= amounts >= (np.sort(sample)[-n] if len(sample) >= n else 0)
        errors = self._cells.take(np.flatnonzero(wrong))
        order = np.lexsort((errors.codes[1], errors.codes[0], -errors.amounts))[:n]
        return [Confusion(*record) for record in self._records(errors.take(order))]

    def _most_involved(self, most: int) -> Array:
        """The positions of all the classes or, if they are too many, of those in the commonest errors, pair by pair."""
        if len(self._labels) <= most:
            return np.arange(len(self._labels))
        involved = (self._positions[label] for pair in self.most_confused(8 * most) for label in pair[:2])
        return np.array(list(dict.fromkeys([*involved, *range(most)]))[:most])

    def _submatrix(self, positions: Array) -> Array:
        places = np.full(len(self._labels), len(positions))
        places[positions] = np.arange(len(positions))
        table = np.zeros((len(positions) + 1,) * 2, self._cells.amounts.dtype)
        table[tuple(places[codes] for codes in self._cells.codes)] = self._cells.amounts
        return table[:-1, :-1]

    @overload
    def metric(
        self,
        metric: MetricLike,
        average: Literal["macro", "micro", "weighted"],
        *,
        beta: float | None = None,
        prevalence: float | None = None,
    ) -> float: ...
    @overload
    def metric(
        self,
        metric: MetricLike,
        average: Average = NATURAL,
        *,
        beta: float | None = None,
        prevalence: float | None = None,
    ) -> Any: ...
    def metric(
        self,
        metric: MetricLike,
        average: Average = NATURAL,
        *,
        beta: float | None = None,
        prevalence: float | None = None,
    ) -> Any:
        """A metric averaged over the classes, or {label: value} with `average=None`.

        With no average, accuracy, MCC and the like judge the whole matrix, and the others each class.
        """
        found = find(metric, beta, prevalence)
        if average is None or (average is NATURAL and not found.whole):
            return self._each_value(found)
        if average is NATURAL and found.distance_power:
            from fourfold.metrics.ordinal import disagreement

            amounts = found.prepare(self._cells.amounts, self.total)
            with quietly():
                return disagreement(*self._cells.codes, amounts, self._places(), found.distance_power).kappa()  # type: ignore[arg-type, call-arg]
        return self._summarised(found, None if average is NATURAL else average)

    def _places(self) -> Array:
        """Each label's position on the scale that weighted kappa measures distance on."""
        labels = self._labels
        if None in labels:
            raise InputError(
                "A missing prediction has no distance from a label. Use missing='drop' for weighted kappa."
            )
        if all(isinstance(label, Real) for label in labels):
            lowest = min(labels, default=0)
            return np.array([label - lowest for label in labels], np.float64)
        if len(labels) > 2 and not self._ordered:
            raise InputError(f"Weighted kappa needs the order of {listed(labels)}. Give it with labels=.")
        return np.arange(len(labels), dtype=np.float64)

    def interval(
        self,
        metric: MetricLike,
        average: Average = NATURAL,
        *,
        level: float = 0.95,
        method: str | None = None,
        beta: float | None = None,
        prevalence: float | None = None,
        independent: bool | None = None,
    ) -> Any:
        """An `Interval` wherever `metric` gives a value. `method="exact"` is Clopper-Pearson, for proportions."""
        found = find(metric, beta, prevalence)
        if average is None or (average is NATURAL and not found.whole):
            return self._each_interval(found, level, method, independent)
        return self._summary_interval(found, average, level, method, self._obstacle(independent))

    def _summary_interval(
        self, metric: Metric, average: Average, level: float, method: str | None, obstacle: str | None
    ) -> Interval:
        from fourfold.stats import binary, distributions, interval, multiclass

        estimate = self.metric(metric, average)
        name = None if average is NATURAL else average
        distributions.check_level(level)
        binary.check_method(metric, method, name)
        if obstacle:
            return interval.without_interval(estimate, level, obstacle)
        if name is None and len(self._labels) == 2:
            norms = None if self._norms is None else self._norms[:, 1:]
            return class_intervals(metric, self._four[:, 1:], norms, None, level, method)[0]
        if name is None and metric.binomial and self._norms is None:
            return class_intervals(metric, right_and_wrong(self._four[:, None]), None, None, level, method)[0]
        with quietly():
            matrix = self._in_rows
            if metric.distance_power and name is None:
                matrix = matrix._replace(places=self._places())
            summary = self._summary(interval.for_rows(metric, matrix.cells.unit), name)
            return multiclass.summary_interval(summary, matrix, estimate, level, method)

    @cached
    def _in_rows(self) -> Matrix:
        from fourfold.stats.interval import in_rows
        from fourfold.stats.multiclass import Matrix

        (actual, predicted), amounts, norms = self._cells
        cells = in_rows(amounts, norms)
        squares = None if norms is None else (self._norms / cells.unit) ** 2
        return Matrix(actual, predicted, cells, self._four / cells.unit, squares, None)

    def _rows(self) -> float | None:
        """How many independent, equal rows the counts are worth."""
        return worth(self.total, self._cells.norms, self._obstacle())

    @property
    def baseline(self) -> Baseline:
        """Always answering the commonest class, and whether this model does better."""
        from fourfold.results.baseline import baseline

        tp, _, fn, _ = self._four
        return baseline(self._labels, tp + fn, tp.sum().item(), self._rows())

    def cost(self, costs: Any, *, default: float | None = None) -> float:
        """The total cost, from {(actual, predicted): cost} or a table. `default` prices the errors not listed."""
        return Prices(self, costs, default).total(self._cells)

    def constant_cost(self, costs: Any, *, default: float | None = None) -> ConstantGuess:
        """The label that costs least as the answer to every row, and that cost."""
        totals = Prices(self, costs, default).of_constant_guesses(self._four)[: len(self._classes)]
        return ConstantGuess(self._labels[totals.argmin()], float(totals.min()))

    def _relabelled(self, labels: tuple[Label, ...], ordered: bool) -> ConfusionMatrix:
        """The same cells, under more labels or another order."""
        cells = self._cells
        if labels != self._labels:
            positions = dict(zip(labels, range(len(labels))))
            moves = [positions[label] for label in self._labels]
            cells = cells._replace(codes=[recode(codes, moves) for codes in cells.codes])
        return ConfusionMatrix(labels, cells, ordered, self._origin)

    @classmethod
    def _merge(cls, parts: Sequence[ConfusionMatrix]) -> Self:
        labels, ordered = label_rules.merged([(part._labels, part._ordered) for part in parts])
        cells = added([part._relabelled(labels, ordered)._cells for part in parts])
        return cls(labels, cells, ordered, Origin.of_all(parts))

    def __eq__(self, other: object) -> bool:
        """The same labels, in any order, with the same cells and as many rows skipped."""
        if not isinstance(other, ConfusionMatrix):
            return NotImplemented
        if set(self._labels) != set(other._labels) or self.skipped != other.skipped:
            return False
        return self._cells.same_as(other._relabelled(self._labels, False)._cells)

    def __hash__(self) -> int:
        return hash(frozenset(self._labels))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._labels, self._cells, self._ordered, self._origin)

    def __repr__(self) -> str:
        if len(self._labels) <= _MOST_PRINTED:
            return matrix_text([label_text(label) for label in self._labels], self.to_numpy().tolist())
        corner = matrix_text([label_text(label) for label in self._labels[:8]], self._submatrix(np.arange(8)).tolist())
        return f"{corner}\n(the first 8 of {len(self._labels):,} classes; total {count_text(self.total)})"

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> float:
            if name.startswith("_") or not (metric := known(name)):
                raise AttributeError(f"ConfusionMatrix has no attribute {name!r}")
            if metric.whole:
                return self.metric(metric)
            raise AttributeError(
                f"Each class has its own {name}. Use cm[label].{name} or cm.metric({name!r}, 'macro')."
            )
