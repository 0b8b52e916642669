from libc.stdint cimport int64_t

from fourfold.kernels.chunks cimport Element
from fourfold.kernels.interning cimport Bytes
from fourfold.kernels.table cimport Table

cdef struct Window:
    int64_t base
    int bits

cdef Py_ssize_t count_pairs(
    Table table, Element element, Bytes* columns, Py_ssize_t n, Window* windows
) noexcept nogil
