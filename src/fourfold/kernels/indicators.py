"""Two indicator matrices, counted down each label and along each row.

`by_label[label, state]` gains a weight and its square, where the state is 2 * actual + predicted.
`by_row[:, row]` is set to the row's tp, fp and fn.
"""

import cython
from cython.cimports.libc.stdint import int32_t, int64_t, uint8_t


@cython.cfunc
def check(rows: cython.Py_ssize_t, weights, by_label: cython.double[:, :, ::1], by_row: int32_t[:, :]):
    if by_label.shape[1] != 4 or by_label.shape[2] != 2 or by_row.shape[0] != 3 or by_row.shape[1] != rows:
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
                cell: cython.p_double = cells + 8 * label + 4 * truth + 2 * guess
                cell[0] += weight
                cell[1] += weight * weight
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
    """Rows in compressed sparse form, with sorted labels. True negatives are left to the caller."""
    rows: cython.Py_ssize_t = actual_starts.shape[0] - 1
    check(rows, weights, by_label, by_row)
    if predicted_starts.shape[0] != rows + 1:
        raise ValueError("arrays differ in shape")
    weighted: cython.bint = weights is not None
    given: cython.const[cython.double][:] = weights
    labels: cython.size_t = by_label.shape[0]
    cells: cython.p_double = cython.address(by_label[0, 0, 0])
    damaged: cython.bint = False
    row: cython.Py_ssize_t
    with cython.nogil:
        for row in range(rows):
            weight: cython.double = given[row] if weighted else 1.0
            a: int64_t = actual_starts[row]
            p: int64_t = predicted_starts[row]
            a_end: int64_t = actual_starts[row + 1]
            p_end: int64_t = predicted_starts[row + 1]
            if not (0 <= a <= a_end <= actual_labels.shape[0] and 0 <= p <= p_end <= predicted_labels.shape[0]):
                damaged = True
                break
            truths: int32_t = a_end - a
            guesses: int32_t = p_end - p
            hits: int32_t = 0
            while a < a_end or p < p_end:
                next_truth: cython.size_t = actual_labels[a] if a < a_end else labels
                next_guess: cython.size_t = predicted_labels[p] if p < p_end else labels
                label: cython.size_t = min(next_truth, next_guess)
                if label >= labels:
                    damaged = True
                    break
                truth: cython.int = next_truth == label
                guess: cython.int = next_guess == label
                cell: cython.p_double = cells + 8 * label + 4 * truth + 2 * guess
                cell[0] += weight
                cell[1] += weight * weight
                hits += truth & guess
                a += truth
                p += guess
            by_row[0, row], by_row[1, row], by_row[2, row] = hits, guesses - hits, truths - hits
    if damaged:
        raise ValueError("a sparse matrix points outside itself")
