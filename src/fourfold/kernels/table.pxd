cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t

cdef struct Cell:
    int64_t rows
    double weight
    double rounding
    double squares

cdef struct Measures:
    const int64_t* rows
    const double* weights
    const double* norms
    double scale

@cython.final
cdef class Table:
    cdef int bits
    cdef bint weighted
    cdef uint32_t* small
    # Each cell takes `width` words: its rows, or a whole Cell. In a hashed table, its index comes before them.
    cdef uint64_t* slots
    cdef Py_ssize_t width
    cdef Py_ssize_t capacity
    cdef Py_ssize_t lane
    cdef uint32_t* directory
    cdef int shift
    cdef Py_ssize_t used
    cdef Py_ssize_t most
    cdef uint64_t heaviest
    cdef object memory
    cdef object directory_memory

    cdef int reserve(self, Py_ssize_t more) except -1
    cdef void locate(self, uint64_t* index, Py_ssize_t n) noexcept nogil
    cdef int add_rows(self, uint64_t* index, Py_ssize_t n, Measures* measures) except -1 nogil
    cdef int add_cells(self, uint64_t* index, Py_ssize_t n, const uint64_t* cells) except -1
    cdef add_table(self, Table other)
    cdef Py_ssize_t settle(self) noexcept
    cdef Py_ssize_t next_cells(self, Py_ssize_t* cursor, uint64_t* index, uint64_t* cells) noexcept nogil

cdef Table new_table(int bits, Py_ssize_t rows, bint counted, bint weighted)
