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
    cdef bint hashed
    cdef bint weighted
    cdef uint32_t* small
    cdef uint64_t* slots
    cdef Py_ssize_t width
    cdef Py_ssize_t capacity
    cdef Py_ssize_t used
    cdef Py_ssize_t lane
    cdef int shift
    cdef uint64_t heaviest
    cdef object memory

    cdef void* allocate(self, Py_ssize_t size) except NULL
    cdef int reserve(self, Py_ssize_t more) except -1
    cdef void locate(self, uint64_t* index, Py_ssize_t n) noexcept nogil
    cdef int add_rows(self, uint64_t* index, Py_ssize_t n, Measures* measures) except -1 nogil
    cdef int add_cells(self, uint64_t* index, Py_ssize_t n, const Cell* cells) except -1
    cdef bint add_table(self, Table other) noexcept
    cdef Py_ssize_t settle(self) noexcept
    cdef Py_ssize_t next_cells(self, Py_ssize_t* cursor, uint64_t* index, Cell* cells) noexcept nogil

cdef Table new_table(int bits, Py_ssize_t rows, bint counted, bint weighted)
