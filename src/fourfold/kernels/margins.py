"""From the cells of a matrix to its classes, and back."""

import cython
import numpy as np
from cython.cimports import numpy as cnp
from cython.cimports.libc.stdint import int32_t, int64_t

cnp.import_array()

Amount = cython.fused_type(int64_t, cython.double)


@cython.cfunc
def packed(array: cnp.ndarray, kind: cython.int, length: cython.Py_ssize_t) -> cnp.ndarray:
    if cnp.PyArray_SIZE(array) != length:
        raise ValueError("arrays differ in length")
    return cnp.PyArray_FROM_OTF(array, kind, cnp.NPY_ARRAY_IN_ARRAY | cnp.NPY_ARRAY_FORCECAST)


@cython.cfunc
def add_up(
    actual: cython.pointer[int32_t],
    predicted: cython.pointer[int32_t],
    counts: cython.pointer[Amount],
    n: cython.Py_ssize_t,
    classes: cython.size_t,
    tp: cython.pointer[Amount],
):
    fp: cython.pointer[Amount] = tp + classes
    fn: cython.pointer[Amount] = fp + classes
    tn: cython.pointer[Amount] = fn + classes
    cell: cython.Py_ssize_t
    k: cython.size_t
    total: Amount = 0
    for cell in range(n):
        row: cython.size_t = actual[cell]
        column: cython.size_t = predicted[cell]
        if row >= classes or column >= classes:
            raise IndexError("a cell is outside the matrix")
        if row == column:
            tp[row] += counts[cell]
        else:
            fn[row] += counts[cell]
            fp[column] += counts[cell]
    for k in range(classes):
        total += tp[k] + fn[k]
    for k in range(classes):
        tn[k] = total - tp[k] - fn[k] - fp[k]
        if Amount is cython.double and tn[k] < total / 2:
            # The subtraction may have cancelled. No more than three classes can be this large.
            rest: Amount = 0
            for cell in range(n):
                rest += counts[cell] * (
                    (actual[cell] != cython.cast(int32_t, k)) & (predicted[cell] != cython.cast(int32_t, k))
                )
            tn[k] = rest


def four_counts(actual: cnp.ndarray, predicted: cnp.ndarray, counts: cnp.ndarray, classes: cnp.npy_intp):
    """Rows tp, fp, fn and tn, with a column for each class against the rest."""
    n: cython.Py_ssize_t = cnp.PyArray_SIZE(counts)
    kind: cython.int = cnp.NPY_FLOAT64 if cnp.PyArray_ISFLOAT(counts) else cnp.NPY_INT64
    actual, predicted = packed(actual, cnp.NPY_INT32, n), packed(predicted, cnp.NPY_INT32, n)
    counts = packed(counts, kind, n)
    shape = cython.declare(cnp.npy_intp[2], [4, classes])
    four: cnp.ndarray = cnp.PyArray_ZEROS(2, shape, kind, 0)
    rows = cython.cast(cython.pointer[int32_t], cnp.PyArray_DATA(actual))
    columns = cython.cast(cython.pointer[int32_t], cnp.PyArray_DATA(predicted))
    given, out = cnp.PyArray_DATA(counts), cnp.PyArray_DATA(four)
    if kind == cnp.NPY_FLOAT64:
        add_up(rows, columns, cython.cast(cython.p_double, given), n, classes, cython.cast(cython.p_double, out))
    else:
        whole = cython.cast(cython.pointer[int64_t], given)
        add_up(rows, columns, whole, n, classes, cython.cast(cython.pointer[int64_t], out))
    return four


def spread_to_cells(
    actual: cython.const[int32_t][::1],
    predicted: cython.const[int32_t][::1],
    parts: cython.const[cython.double][:, ::1],
):
    """parts[0, i] for a cell (i, i), and parts[1, i] + parts[2, j] for any other cell (i, j)."""
    if parts.shape[0] != 3 or actual.shape[0] != predicted.shape[0]:
        raise ValueError("arrays differ in shape")
    result = np.empty(actual.shape[0])
    out: cython.double[::1] = result
    classes: cython.size_t = parts.shape[1]
    cell: cython.Py_ssize_t
    for cell in range(actual.shape[0]):
        row: cython.size_t = actual[cell]
        column: cython.size_t = predicted[cell]
        if row >= classes or column >= classes:
            raise IndexError("a cell is outside the matrix")
        out[cell] = parts[0, row] if row == column else parts[1, row] + parts[2, column]
    return result
