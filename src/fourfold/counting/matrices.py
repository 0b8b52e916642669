"""Counting predicted labels against actual ones."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any, Unpack, overload

from fourfold import labels as label_rules
from fourfold import sources
from fourfold.aliases import Array, Label
from fourfold.counting import rules
from fourfold.counting.options import Options, request_for
from fourfold.counting.rules import Labelled
from fourfold.kernels.encoding import recode, tally_if_plain
from fourfold.kernels.margins import four_counts
from fourfold.results.base import NOTHING_LEFT_OUT
from fourfold.results.cells import Cells
from fourfold.results.counts import Counts
from fourfold.results.matrix import ConfusionMatrix
from fourfold.sources.kinds import kind_of

if TYPE_CHECKING:
    from fourfold.results.groups import Groups

# A named tuple's own constructor is a Python function, and a tenth of a small call.
_new = tuple.__new__


def plain_matrix(actual: Any, predicted: Any) -> ConfusionMatrix | None:
    if (plain := tally_if_plain(actual, predicted)) is None:
        view = type(actual) is type(predicted) and getattr(kind_of(type(actual)), "view", None)
        if not view or (plain := tally_if_plain(view(actual), view(predicted))) is None:
            return None
    counted, labels = plain
    return ConfusionMatrix(labels, _new(Cells, (counted.codes, counted.rows, None)), False, NOTHING_LEFT_OUT)


def labelled_rows(given: dict[str, Any], by: Any, options: Options) -> tuple[Labelled, int]:
    request = request_for(given, by, options)
    reading = sources.read(request, options.get("data"))
    return rules.apply(request, reading, options.get("missing", "error")), request.by


def cells_of(labelled: Labelled, columns: int) -> tuple[Cells, bool]:
    """The cells by position among the labels, and whether each is certainly listed once."""
    tally, labels = labelled.reading.tally, labelled.labels
    codes, distinct = tally.codes[:columns], True
    positions = None
    for column, values in enumerate(tally.values[:columns]):
        if values is not labels and tuple(values) != labels:
            positions = positions or dict(zip(labels, range(len(labels))))
            codes[column] = recode(codes[column], list(map(positions.__getitem__, values)))
            distinct = distinct and len(set(values)) == len(values)
        elif codes[column].itemsize != 4:
            codes[column] = codes[column].astype("i4")
    if tally.weights is None:
        return Cells(codes, tally.rows), distinct  # type: ignore[arg-type]
    return Cells(codes, tally.weights, tally.norms), distinct


def settled(cells: Cells, distinct: bool) -> Cells:
    """With each cell listed once, and none that weighs nothing."""
    if cells.norms is not None and not cells.amounts.all():
        cells = cells.take(cells.amounts > 0)
    return cells if distinct else cells.by(*cells.codes)


def results_of(labelled: Labelled, by: int, columns: int, make: Any) -> Any:
    """`make(labels, cells, ordered, origin)` of all the rows, or of each group."""
    cells, distinct = cells_of(labelled, columns)
    if not by:
        return make(labelled.labels, settled(cells, distinct), labelled.ordered, labelled.origin)
    return _grouped(labelled, by, cells, distinct, make)


def _grouped(labelled: Labelled, by: int, cells: Cells, distinct: bool, make: Any) -> Groups[Any]:
    from fourfold.counting.grouping import Grouping
    from fourfold.results import stacked
    from fourfold.results.groups import Groups

    grouping = Grouping(labelled, by)
    labels, ordered, origin = labelled.labels, labelled.ordered, labelled.origin
    by_group = cache(lambda: cells.take(grouping.order))

    def build(position: int) -> Any:
        own = settled(by_group().take(grouping.span(position)), distinct and grouping.is_distinct)
        return make(labels, own, ordered, grouping.origin(position))

    def stack() -> Array | None:
        if make is not ConfusionMatrix or not stacked.is_affordable(
            len(grouping.keys), len(labels), len(cells.amounts)
        ):
            return None
        (actual, predicted), amounts, _ = by_group()
        return four_counts(actual, predicted, amounts, len(labels), grouping.bounds)

    return Groups(grouping.keys, build, lambda: make(labels, settled(cells, False), ordered, origin), stack)


def positive_of(labelled: Labelled, positive: Label, options: Options) -> Label:
    spell = labelled.reading.spell or label_rules.plain
    wanted = label_rules.as_positive(positive, spell)
    return label_rules.choose_positive(wanted, labelled.labels, options.get("labels") is not None)


@overload
def confusion(
    actual: Any = None, predicted: Any = None, *, by: None = None, **options: Unpack[Options]
) -> ConfusionMatrix: ...
@overload
def confusion(
    actual: Any = None, predicted: Any = None, *, by: Any, **options: Unpack[Options]
) -> Groups[ConfusionMatrix]: ...
def confusion(actual: Any = None, predicted: Any = None, *, by: Any = None, **options: Unpack[Options]) -> Any:
    """The confusion matrix of two columns: rows are actual labels, columns predicted ones.

    data: a frame, or the path of a file, files or a folder. Columns are then given by name.
    by: one or more columns to group by. The result is then a mapping of groups, with `.overall`.
    labels: the labels, in order. Any other is refused.
    weights: a weight for each row. counts: how many rows each row stands for.
    ignore: one or more actual labels whose rows are left out.
    missing: "error", "drop" to leave out rows with a missing label, or "keep" to count such a prediction as wrong.
    flatten: count arrays of any one shape, such as segmentation masks.
    case, encoding, sheet: how to read a file.
    """
    if not options and by is None and (matrix := plain_matrix(actual, predicted)):
        return matrix
    labelled, groups = labelled_rows({"actual": actual, "predicted": predicted}, by, options)
    return results_of(labelled, groups, 2, ConfusionMatrix)


@overload
def binary(
    actual: Any = None, predicted: Any = None, *, positive: Label = None, by: None = None, **options: Unpack[Options]
) -> Counts: ...
@overload
def binary(
    actual: Any = None, predicted: Any = None, *, positive: Label = None, by: Any, **options: Unpack[Options]
) -> Groups[Counts]: ...
def binary(
    actual: Any = None, predicted: Any = None, *, positive: Label = None, by: Any = None, **options: Unpack[Options]
) -> Any:
    """The four counts of `positive` against every other label. Takes the keywords of `confusion`.

    `positive` may be left out only when the labels are within {0, 1} or {-1, 1}.
    """
    if not options and by is None and (matrix := plain_matrix(actual, predicted)):
        return matrix._binary(label_rules.choose_positive(label_rules.as_positive(positive), matrix._labels, False))
    labelled, groups = labelled_rows({"actual": actual, "predicted": predicted}, by, options)
    chosen = positive_of(labelled, positive, options)
    return results_of(labelled, groups, 2, ConfusionMatrix)._binary(chosen)


@overload
def accuracy(actual: Any = None, predicted: Any = None, *, by: None = None, **options: Unpack[Options]) -> float: ...
@overload
def accuracy(
    actual: Any = None, predicted: Any = None, *, by: Any, **options: Unpack[Options]
) -> dict[Label, float]: ...
def accuracy(actual: Any = None, predicted: Any = None, *, by: Any = None, **options: Unpack[Options]) -> Any:
    """The share of rows predicted right; with `by`, {group: share}. Takes the keywords of `confusion`."""
    return confusion(actual, predicted, by=by, **options).metric("accuracy")


@overload
def balanced_accuracy(
    actual: Any = None, predicted: Any = None, *, by: None = None, **options: Unpack[Options]
) -> float: ...
@overload
def balanced_accuracy(
    actual: Any = None, predicted: Any = None, *, by: Any, **options: Unpack[Options]
) -> dict[Label, float]: ...
def balanced_accuracy(actual: Any = None, predicted: Any = None, *, by: Any = None, **options: Unpack[Options]) -> Any:
    """The mean recall of the classes that occur; with `by`, {group: value}. Takes the keywords of `confusion`."""
    return confusion(actual, predicted, by=by, **options).metric("balanced_accuracy")
