cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

ctypedef const uint8_t* Bytes

cdef struct Entry:
    # Up to 16 bytes are held in head and tail. Longer text has a hash there, and a copy in text.
    uint64_t head
    uint64_t tail
    Bytes text
    uint32_t size
    uint32_t id

cdef enum:
    # The two highest bits of a size are the caller's, to keep equal bytes of different meaning apart.
    TAG_SHIFT = 30
    LENGTH_MASK = 0x3FFFFFFF

@cython.final
cdef class Interner:
    cdef Entry* slots
    cdef Entry* entries
    cdef uint32_t count
    cdef int bits
    cdef int roomy_bits
    cdef bint out_of_memory

    cdef bint resize(self, int bits) noexcept nogil
    cdef uint32_t add(self, Entry* entry) noexcept nogil
    cdef uint32_t add_text(self, Bytes text, uint32_t size) noexcept nogil
    cdef uint32_t add_word(self, uint64_t word, uint32_t size) noexcept nogil
    cdef void add_words(self, const int64_t* words, Py_ssize_t n, int64_t* ids) noexcept nogil
    cdef void add_texts(
        self, Bytes* texts, uint32_t* sizes, Py_ssize_t n, Bytes low, Bytes high, int64_t* ids
    ) noexcept nogil
