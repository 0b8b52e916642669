"""A waiting room for small batches of whole numbers that are already known to be valid labels."""

import cython
import numpy as np
from cython.cimports import numpy as cnp
from cython.cimports.fourfold.kernels.chunks import BOOL, UINT64, Keys, Numbers
from cython.cimports.fourfold.kernels.platform import BLOCK
from cython.cimports.libc.stdint import int32_t, int64_t, uint8_t, uint64_t

cnp.import_array()

LOWEST, SPAN = -1024, 1 << 18
AS_ACTUAL, AS_PREDICTED = 1, 2
CAPACITY = cython.declare(cython.Py_ssize_t, 1 << 17)


@cython.final
@cython.cclass
class Stage:
    """`allowed[value - LOWEST]` has a bit for each column that the value may be in."""

    allowed: uint8_t[::1]
    rows: int32_t[:, ::1]
    lowest: int64_t
    booleans: cython.bint
    used = cython.declare(cython.Py_ssize_t, visibility="readonly")

    def __init__(self, allowed):
        self.allowed, self.lowest, self.booleans = allowed, LOWEST, True
        self.rows = np.empty((2, CAPACITY), np.int32)

    def append(self, actual, predicted):
        """Take the whole batch and return True, or take none of it."""
        if not is_column(actual) or not is_column(predicted):
            return False
        first: Numbers = Numbers(actual)
        second: Numbers = Numbers(predicted)
        if first.length != second.length or first.length > min(CAPACITY - self.used, CAPACITY >> 2):
            return False
        if not self.copy(first, 0) or not self.copy(second, 1):
            return False
        self.used += first.length
        self.booleans &= not first.length or (first.element == BOOL and second.element == BOOL)
        return True

    @cython.cfunc
    @cython.exceptval(check=False)
    def copy(self, numbers: Numbers, column: cython.int) -> cython.bint:
        words = cython.declare(int64_t[BLOCK])
        span: uint64_t = self.allowed.shape[0]
        allowed: cython.pointer[uint8_t] = cython.address(self.allowed[0])
        lowest: int64_t = self.lowest
        bits: uint8_t = 1 << column
        start: cython.Py_ssize_t
        row: cython.Py_ssize_t
        for start in range(0, numbers.length, BLOCK):
            n: cython.Py_ssize_t = min(numbers.length - start, BLOCK)
            out: cython.pointer[int32_t] = cython.address(self.rows[column, self.used + start])
            keys: Keys = numbers.load(start, n, words)
            for row in range(n):
                place: uint64_t = cython.cast(uint64_t, keys[row]) - lowest
                if place >= span or (keys[row] < 0 and numbers.element == UINT64):
                    return False
                bits &= allowed[place]
                out[row] = place + lowest
        return bits != 0

    def drain(self):
        """The two columns, to be used before the next append."""
        rows = np.asarray(self.rows)[:, : self.used]
        columns = list(rows.astype(bool) if self.booleans else rows)
        self.used, self.booleans = 0, True
        return columns


@cython.cfunc
@cython.exceptval(check=False)
def is_column(array) -> cython.bint:
    return cnp.PyArray_CheckExact(array) and cnp.PyArray_NDIM(array) == 1 and cnp.PyArray_TYPE(array) <= cnp.NPY_DOUBLE
