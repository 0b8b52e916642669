cimport cython
from libc.stdint cimport uint32_t, uint64_t

from fourfold.kernels.axes cimport Axis, Window
from fourfold.kernels.chunks cimport Element
from fourfold.kernels.table cimport Table

cdef struct Run:
    void* start
    Element element
    Window window

cdef struct Target:
    uint32_t* counters
    Py_ssize_t lane
    # Where the diagonal is counted apart: the indexes of the other rows, and how many there are.
    uint64_t* others
    Py_ssize_t waiting

@cython.final
cdef class Pairs:
    cdef Table table
    cdef Axis first
    cdef Axis second
    cdef Table diagonal

    cdef Py_ssize_t count(self, Py_ssize_t row, Py_ssize_t n) except -1 nogil
    cdef close(self)

cdef Pairs new_pairs(Table table, Axis first, Axis second)
