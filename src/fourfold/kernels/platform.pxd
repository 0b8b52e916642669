from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

cdef extern from *:
    """
    #if PY_BIG_ENDIAN
    #error "fourfold's kernels read text as little-endian words"
    #endif
    #if defined(__GNUC__)
    #define ff_prefetch(address) __builtin_prefetch(address)
    #else
    #define ff_prefetch(address) ((void)0)
    #endif
    """
    void prefetch "ff_prefetch"(const void* address) noexcept nogil
    Py_ssize_t references "Py_REFCNT"(object item)
    bint likely(bint condition) noexcept nogil
    bint unlikely(bint condition) noexcept nogil
    # Odd constants with well-spread bits, for hashing by multiplication.
    const uint64_t MIX_A "0x9E3779B97F4A7C15ULL"
    const uint64_t MIX_B "0xC2B2AE3D27D4EB4FULL"
    const int64_t NAN_BITS "0x7FF8000000000000LL"
    # The lowest bit of every byte, and bit i of byte i.
    const uint64_t ONES "0x0101010101010101ULL"
    const uint64_t DIAGONAL "0x8040201008040201ULL"

# Declared here because NumPy's own declarations ask for the GIL, which these do not need.
cdef extern from "numpy/arrayobject.h" nogil:
    ctypedef struct npy_static_string:
        size_t size
        const char* buf
    void* NpyString_acquire_allocator(const void* descriptor)
    void NpyString_release_allocator(void* allocator)
    int NpyString_load(void* allocator, const void* packed, npy_static_string* unpacked)

cdef enum:
    # Rows handled at a time: every buffer of a block stays in the first-level cache.
    BLOCK = 256
    # The words in a block of weighted cells.
    BLOCK_OF_CELLS = 4 * BLOCK

cdef inline uint64_t load_word(const void* address) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, address, 8)
    return word

cdef inline bint any_in_line(const void* line) noexcept nogil:
    """Whether any of 64 bytes is not 0."""
    cdef uint64_t seen = 0
    cdef int at
    for at in range(8):
        seen |= load_word(<const char*>line + 8 * at)
    return seen != 0
