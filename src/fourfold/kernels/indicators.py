"""Two indicator matrices, counted down each label and along each row.

`by_label[label, state]` gains a weight and its square, where the state is 2 * actual + predicted.
`by_row[:, row]` is set to the row's tp, fp and fn.
"""

import cython
import numpy as np
from cython.cimports.libc.stdint import int32_t, int64_t, uint8_t

from fourfold.errors import InputError

DAMAGED = "A sparse matrix points outside itself, so it is damaged. Build it again."


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def add(cell: cython.p_double, weight: cython.double) -> cython.void:
    cell[0] += weight
    cell[1] += weight * weight


@cython.cfunc
def check(rows: cython.Py_ssize_t, weights, by_label: cython.double[:, :, ::1], by_row: int32_t[:, :]):
    if (
        not by_label.shape[0]
        or by_label.shape[1] != 4
        or by_label.shape[2] != 2
        or by_row.shape[0] != 3
        or by_row.shape[1] != rows
    ):
        raise ValueError("arrays differ in shape")
    if weights is not None and len(weights) != rows:
        raise ValueError("arrays differ in length")


def count_dense(
    actual: cython.const[uint8_t][:, ::1],
    predicted: cython.const[uint8_t][:, ::1],
    weights,
    by_label: cython.double[:, :, ::1],
    by_row: int32_t[:, :],
):
    rows: cython.Py_ssize_t = actual.shape[0]
    labels: cython.Py_ssize_t = by_label.shape[0]
    check(rows, weights, by_label, by_row)
    if predicted.shape[0] != rows or actual.shape[1] != labels or predicted.shape[1] != labels:
        raise ValueError("arrays differ in shape")
    weighted: cython.bint = weights is not None
    given: cython.const[cython.double][:] = weights
    cells: cython.p_double = cython.address(by_label[0, 0, 0])
    row: cython.Py_ssize_t
    label: cython.Py_ssize_t
    with cython.nogil:
        for row in range(rows):
            weight: cython.double = given[row] if weighted else 1.0
            truths: int32_t = 0
            guesses: int32_t = 0
            hits: int32_t = 0
            for label in range(labels):
                truth: cython.int = actual[row, label] != 0
                guess: cython.int = predicted[row, label] != 0
                add(cells + 8 * label + 4 * truth + 2 * guess, weight)
                truths += truth
                guesses += guess
                hits += truth & guess
            by_row[0, row], by_row[1, row], by_row[2, row] = hits, guesses - hits, truths - hits


def count_sparse(
    actual_starts: cython.const[int64_t][::1],
    actual_labels: cython.const[int32_t][::1],
    predicted_starts: cython.const[int64_t][::1],
    predicted_labels: cython.const[int32_t][::1],
    weights,
    by_label: cython.double[:, :, ::1],
    by_row: int32_t[:, :],
):
    """Rows in compressed sparse form, with no label twice. True negatives are left to the caller."""
    rows: cython.Py_ssize_t = actual_starts.shape[0] - 1
    check(rows, weights, by_label, by_row)
    if predicted_starts.shape[0] != rows + 1:
        raise ValueError("arrays differ in shape")
    weighted: cython.bint = weights is not None
    given: cython.const[cython.double][:] = weights
    labels: cython.size_t = by_label.shape[0]
    cells: cython.p_double = cython.address(by_label[0, 0, 0])
    # For each label, the last row that actually has it and has not been seen to predict it.
    unmatched: cython.Py_ssize_t[::1] = np.full(labels, -1, np.intp)
    row: cython.Py_ssize_t
    at: int64_t
    label: cython.size_t
    if rows < 1:
        return
    check_sparse(actual_starts, actual_labels.shape[0])
    check_sparse(predicted_starts, predicted_labels.shape[0])
    highest: cython.size_t = 0
    with cython.nogil:
        for row in range(rows):
            weight: cython.double = given[row] if weighted else 1.0
            hits: int32_t = 0
            for at in range(actual_starts[row], actual_starts[row + 1]):
                unmatched[min(cython.cast(cython.size_t, actual_labels[at]), labels - 1)] = row
            for at in range(predicted_starts[row], predicted_starts[row + 1]):
                label = predicted_labels[at]
                highest, label = max(highest, label), min(label, labels - 1)
                hit: cython.int = unmatched[label] == row
                unmatched[label] = -1
                hits += hit
                add(cells + 8 * label + 4 * hit + 2, weight)
            for at in range(actual_starts[row], actual_starts[row + 1]):
                label = actual_labels[at]
                highest, label = max(highest, label), min(label, labels - 1)
                # A matched label goes to the true negatives, which the caller overwrites.
                add(cells + 8 * label + 4 * (unmatched[label] == row), weight)
            by_row[0, row] = hits
            by_row[1, row] = predicted_starts[row + 1] - predicted_starts[row] - hits
            by_row[2, row] = actual_starts[row + 1] - actual_starts[row] - hits
    if highest >= labels:
        raise InputError(DAMAGED)


@cython.cfunc
def check_sparse(starts: cython.const[int64_t][::1], size: cython.Py_ssize_t):
    row: cython.Py_ssize_t
    falling: cython.bint = starts[0] < 0 or starts[starts.shape[0] - 1] > size
    for row in range(1, starts.shape[0]):
        falling |= starts[row] < starts[row - 1]
    if falling:
        raise InputError(DAMAGED)
