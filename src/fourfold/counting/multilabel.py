"""Counting rows that may each have several labels."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from fourfold import labels as label_rules
from fourfold.aliases import Array, Label
from fourfold.counting.rules import check_not_empty
from fourfold.errors import InputError, listed, plural
from fourfold.kernels.encoding import recode
from fourfold.kernels.tally import tally
from fourfold.results.base import Origin
from fourfold.results.cells import Cells
from fourfold.results.multilabel import Multilabel
from fourfold.sources import indicators, memory
from fourfold.sources.batches import check_weights
from fourfold.sources.columns import as_numbers, column_names, in_column_order, one_dimensional, unwrapped
from fourfold.sources.kinds import check_aligned
from fourfold.sources.names import folded


def multilabel(
    actual: Any, predicted: Any, *, labels: Iterable[Label] | None = None, weights: Any = None
) -> Multilabel:
    """Counts for each label, from two matrices of 0 and 1 with a column for each label: dense, sparse or frames.

    labels: the name of each column. Frames have their own, and are matched by them.
    """
    check_aligned({"actual": actual, "predicted": predicted, "weights": weights})
    named = [columns for columns in map(column_names, (actual, predicted)) if columns is not None]
    named = [columns for columns in named if labels is None or columns != list(range(len(columns)))]
    names = label_rules.declared(labels) if labels is not None else label_rules.declared(named[0]) if named else None
    if len(named) == 2 and set(named[0]) != set(named[1]) and {*map(folded, named[0])} & {*map(folded, named[1])}:
        raise InputError(
            f"actual has the columns {listed(named[0])} and predicted has {listed(named[1])}. Pass the same ones."
        )
    order = list(names) if names and named and set(names) == set(named[0]) else named[0] if named else []
    actual, predicted = in_column_order(actual, order), in_column_order(predicted, order)
    matrices = indicators.as_matrix(actual, "actual"), indicators.as_matrix(predicted, "predicted")
    rows, width = shape = matrices[0].shape
    if matrices[1].shape != shape:
        raise InputError(
            f"actual has shape {shape} and predicted has shape {matrices[1].shape}. They must be the same."
        )
    if names is not None and len(names) != width:
        raise InputError(f"The matrices have {plural(width, 'column')} but labels= has {plural(len(names), 'label')}.")
    row_weights = checked_weights(weights, rows, "weights")
    check_not_empty(rows, Origin(), None)
    check_not_empty(row_weights is None or row_weights.any(), Origin(), "weights")
    return counted(indicators.count(*matrices, row_weights), names or tuple(range(width)), row_weights)


def checked_weights(weights: Any, rows: int, name: str) -> Array | None:
    if weights is None:
        return None
    column = one_dimensional(as_numbers(unwrapped(weights, name, True), name), name, False, True).astype(
        np.float64, copy=False
    )
    memory.check_same_length(["actual", name], [rows, len(column)])
    check_weights(column, name, lambda row: memory.row_name(None, row))
    return column


def counted(counts: indicators.IndicatorCounts, labels: tuple[Label, ...], weights: Array | None) -> Multilabel:
    rows = tally(list(counts.by_row), None, weights)
    codes = [recode(column, values) for column, values in zip(rows.codes, rows.values)]
    if rows.weights is None:
        return Multilabel(labels, counts.four, None, Cells(codes, rows.rows), Origin())  # type: ignore[arg-type]
    by_row = Cells(codes, rows.weights, rows.norms).take(rows.weights > 0)
    return Multilabel(labels, counts.four, counts.norms, by_row, Origin())
