"""Counting a score for every class of every row."""

from __future__ import annotations

from collections.abc import Sequence, Sized
from typing import Any, Unpack

import numpy as np

from fourfold import labels as label_rules
from fourfold.aliases import Array, Label
from fourfold.counting import rules
from fourfold.counting.options import Options, request_for
from fourfold.counting.scoring import cell_arrays
from fourfold.errors import InputError
from fourfold.kernels.encoding import recode
from fourfold.metrics.ranking import sides_of
from fourfold.results.cells import Cells
from fourfold.results.class_scores import ClassScores
from fourfold.results.groups import Groups
from fourfold.results.matrix import ConfusionMatrix
from fourfold.results.scores import Scores
from fourfold.sources import batches, memory
from fourfold.sources.columns import as_numbers, check_class_axis, column_names, in_column_order, unwrapped
from fourfold.sources.kinds import check_aligned

_CELLS_A_BLOCK = 1 << 16


def score_matrix(scores: Any, labels: Sized, name: str, flatten: bool = False) -> Array:
    """Scores with the classes along axis 1, as in scikit-learn and PyTorch."""
    matrix = as_numbers(unwrapped(scores, name, True), name)
    check_class_axis(matrix.shape, len(labels), name, flatten)
    if matrix.dtype.kind == "f" and matrix.size and not matrix.max() < np.inf:
        highest = matrix.max(axis=1)
        batches.check_scores(
            highest.ravel(), name, lambda row: memory.row_name(highest.shape if flatten else None, row)
        )
    return matrix


def in_label_order(actual: Any, scores: Any, labels: Sequence[Label] | None) -> Any:
    """A frame whose columns are named after the labels is read by name. Columns 0, 1, 2, ... are not names."""
    check_aligned({"actual": actual, "scores": scores})
    names = column_names(scores)
    return scores if labels is None or names == list(range(len(names or ()))) else in_column_order(scores, labels)


def class_scores(actual: Any, scores: Any, **options: Unpack[Options]) -> ClassScores:
    """From a matrix with a column of scores for each of `labels`: the top class, top-k, and each class's scores.

    `labels` is the model's `classes_`. It may be left out for a frame whose columns are named after the labels,
    or, with `data=`, when `scores` lists such columns.
    """
    if (data := options.pop("data", None)) is not None:
        actual, scores = _from_frame(actual, scores, data, options)
    labels, named = options.get("labels"), column_names(scores)
    if labels is None and named is None:
        raise InputError(
            "Say which label each column of scores stands for, with labels=model.classes_ or labels=range(k)."
        )
    options["labels"] = labels = label_rules.declared(list(named) if labels is None else labels)  # type: ignore[arg-type]
    scores = in_label_order(actual, scores, labels)
    matrix = score_matrix(scores, labels, "scores")
    # Row numbers go through as the scores, so that the rules on labels choose the rows.
    request = request_for({"actual": actual}, None, options, {"scores": np.arange(len(matrix))})
    labelled = rules.apply(request, memory.read(request), options.get("missing", "error"))
    codes, (rows,), amounts, norms = cell_arrays(labelled.reading, None)
    matrix = matrix.take(rows, axis=0)
    positions = dict(zip(labels, range(len(labels))))
    truth = recode(codes, [positions[value] for value in labelled.reading.tally.values[0]])
    top, ranks = _top_and_ranks(matrix, truth)
    amounts, norms = (None if array is None else array.copy() for array in (amounts, norms))
    cells = Cells([truth, top], np.ones(len(truth), np.int64) if amounts is None else amounts, norms)
    summed = cells.by(truth, top)
    confusion = ConfusionMatrix(labels, summed.take(summed.amounts > 0), True, labelled.origin)

    def against_the_rest(column: int) -> Scores:
        sides = sides_of(matrix[:, column], (truth == column).view(np.uint8), [False, True], amounts, norms)
        return Scores(*sides, matrix.dtype, None, labels[column], confusion._opposite(column), labelled.origin)

    return ClassScores(confusion, cells.dense(ranks, len(labels))[0], Groups(labels, against_the_rest, NotImplemented))


def _from_frame(actual: Any, columns: Any, data: Any, options: Options) -> tuple[Any, Any]:
    from fourfold.sources import frames, names

    if (
        isinstance(data, (str, list))
        or hasattr(data, "__fspath__")
        or isinstance(columns, str)
        or not hasattr(data, "__len__")
    ):
        raise InputError("class_scores takes a frame in memory as data=, and a list of its columns as scores.")
    header = frames.header_of(data)

    def column(role: str, name: Any) -> Any:
        return data[header[names.choose({role: name}, header, "the data")[0]]]

    if options.get("labels") is None:
        options["labels"] = list(columns)
    elif set(labels := label_rules.declared(options["labels"])) == set(columns):  # type: ignore[arg-type]
        options["labels"] = columns = labels
    if options.get("weights") is not None:
        options["weights"] = column("weights", options["weights"])
    if options.get("counts") is not None:
        options["counts"] = column("counts", options["counts"])
    each = [as_numbers(unwrapped(column("scores", name), "scores", True), "scores") for name in columns]
    return column("actual", actual), np.stack(each, axis=1)


def _top_and_ranks(matrix: Array, truth: Array) -> tuple[Array, Array]:
    """Each row's top class, and how many classes come before its actual one. A tie goes to the earlier column."""
    top, ranks = matrix.argmax(axis=1), np.zeros(len(matrix), np.int32)
    wrong, columns = np.flatnonzero(top != truth), np.arange(matrix.shape[1])
    step = 1 + _CELLS_A_BLOCK // matrix.shape[1]
    for start in range(0, len(wrong), step):
        rows = wrong[start : start + step]
        block, actual = matrix.take(rows, axis=0), truth[rows, None]
        own = np.take_along_axis(block, actual, axis=1)
        ranks[rows] = ((block > own) | ((block == own) & (columns < actual))).sum(axis=1)
    return top, ranks
