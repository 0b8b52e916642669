"""Placing scores on a grid of thresholds."""

import cython
import numpy as np
from cython.cimports.fourfold.kernels.axes import chunk_of
from cython.cimports.fourfold.kernels.chunks import Numbers
from cython.cimports.fourfold.kernels.platform import BLOCK
from cython.cimports.libc.stdint import int32_t

from fourfold.kernels import threads


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def search(
    scores: cython.pointer[cython.const[cython.double]],
    n: cython.Py_ssize_t,
    thresholds: cython.p_double,
    size: int32_t,
    out: cython.pointer[int32_t],
) -> cython.void:
    """A binary search for a block of rows at once, one level at a time, so that no row waits on its last load."""
    row: cython.Py_ssize_t
    for row in range(n):
        out[row] = 0
    step: int32_t = size >> 1
    while step:
        level: cython.p_double = thresholds + step - 1
        for row in range(n):
            out[row] += step & -cython.cast(int32_t, scores[row] >= level[out[row]])
        step >>= 1


def fill(
    numbers: Numbers, padded: cython.double[::1], out: int32_t[::1], start: cython.Py_ssize_t, stop: cython.Py_ssize_t
):
    buffer = cython.declare(cython.double[BLOCK])
    if not 0 <= start <= stop <= min(numbers.length, out.shape[0]):
        raise IndexError("rows out of range")
    with cython.nogil:
        while start < stop:
            n: cython.Py_ssize_t = min(stop - start, BLOCK)
            scores = numbers.reals(start, n, buffer)
            search(scores, n, cython.address(padded[0]), padded.shape[0], cython.address(out[start]))
            start += n


def reached(scores, thresholds):
    """How many of the ascending thresholds each score is at or above."""
    padded = np.full(1 << len(thresholds).bit_length(), np.nan)
    padded[: len(thresholds)] = thresholds
    numbers, out = chunk_of(scores), np.empty(len(scores), np.int32)
    threads.run(lambda span: fill(numbers, padded, out, *span), threads.spans(len(scores), 1 << 16))
    return out
