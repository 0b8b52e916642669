cimport cython
from libc.stdint cimport int64_t

from fourfold.kernels.table cimport Table

cdef bint same_layout(list first, list second) noexcept

@cython.final
cdef class Part:
    cdef Table table
    cdef list axes
    cdef Py_ssize_t cells
    # For each axis: at first 1 for each code in use, then that code's key in the new layout.
    cdef list keys
    cdef int64_t[16] lows
    cdef int64_t[16] highs

    cdef open(self, Table table, list axes)
    cdef int64_t* keys_of(self, Py_ssize_t position) noexcept
    cdef translate(self, list axes)
    cdef pour(self, Table table, list axes)
