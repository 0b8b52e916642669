"""Runs of text: NumPy's fixed and variable widths, and Arrow's offsets and views."""

import cython
import numpy as np
from cython.cimports import numpy as cnp
from cython.cimports.fourfold.kernels.chunks import OTHER, Chunk, bytes_of, keep_valid
from cython.cimports.fourfold.kernels.interning import LENGTH_MASK, Bytes, Entry, Interner
from cython.cimports.fourfold.kernels.platform import (
    BLOCK,
    NpyString_acquire_allocator,
    NpyString_load,
    NpyString_release_allocator,
    load_word,
    npy_static_string,
)
from cython.cimports.libc.stdint import int32_t, int64_t, uint8_t, uint32_t, uint64_t
from cython.cimports.libc.string import memset

from fourfold.errors import InputError
from fourfold.kernels.chunks import DAMAGED

cnp.import_array()

Offset = cython.fused_type(int32_t, int64_t)
LONG = cython.declare(cython.Py_ssize_t, 32)


@cython.cclass
class Text(Chunk):
    is_unicode: cython.bint
    low: Bytes
    high: Bytes

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def locate(
        self,
        start: cython.Py_ssize_t,
        n: cython.Py_ssize_t,
        valid: cython.pointer[uint8_t],
        texts: cython.pointer[Bytes],
        sizes: cython.pointer[uint32_t],
    ) -> cython.bint:
        """Find each row's bytes, none for a null. False if any lie out of bounds."""
        return False

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def intern(
        self, start: cython.Py_ssize_t, n: cython.Py_ssize_t, keys: cython.pointer[int64_t], interner: Interner
    ) -> cython.int:
        valid = cython.declare(uint8_t[BLOCK])
        texts = cython.declare(Bytes[BLOCK])
        sizes = cython.declare(uint32_t[BLOCK])
        if not self.validity(start, n, valid):
            memset(valid, 1, n)
        if not self.locate(start, n, valid, texts, sizes):
            with cython.gil:
                raise InputError(DAMAGED)
        interner.add_texts(texts, sizes, n, self.low, self.high, keys)
        if self.nulls:
            keep_valid(keys, valid, n, keys)
        return 0

    @cython.cfunc
    def value(self, key: int64_t, interner: Interner):
        entry: cython.pointer[Entry] = interner.entries + key
        start = cython.cast(cython.p_char, entry.text) if entry.size > 16 else cython.cast(cython.p_char, entry)
        return self.decoded(start, entry.size)

    @cython.cfunc
    def decoded(self, text: cython.p_char, size: cython.Py_ssize_t):
        return text[:size].decode("utf-8", "surrogatepass") if self.is_unicode else text[:size]


@cython.cclass
class FixedText(Text):
    """NumPy's `U` and `S` arrays, padded with zeros."""

    width: uint32_t

    def __init__(self, array):
        self.hold(array)
        if array.itemsize > LENGTH_MASK:
            raise InputError("A label is over a gigabyte long. Check that the right column was given.")
        self.interned, self.width = True, array.itemsize
        self.is_unicode = cnp.PyArray_TYPE(self.owner) == cnp.NPY_UNICODE
        self.long_texts = self.width > LONG
        if self.stride > 0:
            self.low = self.data
            self.high = self.data + max(0, (self.length - 1) * self.stride + self.width)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def locate(
        self,
        start: cython.Py_ssize_t,
        n: cython.Py_ssize_t,
        valid: cython.pointer[uint8_t],
        texts: cython.pointer[Bytes],
        sizes: cython.pointer[uint32_t],
    ) -> cython.bint:
        row: cython.Py_ssize_t
        for row in range(n):
            texts[row] = self.data + (start + row) * self.stride
            sizes[row] = self.width * valid[row]
        return True

    @cython.cfunc
    def decoded(self, text: cython.p_char, size: cython.Py_ssize_t):
        while size and not text[size - 1]:
            size -= 1
        return text[: (size + 3) & ~3].decode("utf-32-le", "surrogatepass") if self.is_unicode else text[:size]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def follow_offsets(
    offsets: cython.pointer[Offset],
    n: cython.Py_ssize_t,
    valid: cython.pointer[uint8_t],
    low: Bytes,
    size: uint64_t,
    texts: cython.pointer[Bytes],
    sizes: cython.pointer[uint32_t],
) -> cython.bint:
    row: cython.Py_ssize_t
    # A negative offset or size sets the highest bit. With no branch, the loop is vectorised.
    signs: uint64_t = 0
    for row in range(n):
        first: uint64_t = offsets[row]
        last: uint64_t = offsets[row + 1]
        signs |= first | last | (last - first) | (size - last) | (LENGTH_MASK - (last - first))
        texts[row] = low + first
        sizes[row] = (last - first) & -cython.cast(uint32_t, valid[row])
    return not signs >> 63


@cython.cclass
class OffsetText(Text):
    """Arrow's string and binary arrays, small or large."""

    text_owner: object

    def __init__(self, offsets, text: cnp.ndarray, is_unicode):
        self.hold(offsets)
        if offsets.dtype.kind != "i" or self.stride != offsets.itemsize or self.stride < 4 or not self.length:
            raise TypeError("offsets are int32 or int64, side by side, one more than the rows")
        self.length -= 1
        self.interned, self.is_unicode, self.text_owner = True, is_unicode, text
        self.low = bytes_of(text, 0)
        self.high = self.low + cnp.PyArray_NBYTES(text)
        self.long_texts = cnp.PyArray_NBYTES(text) > LONG * self.length

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def locate(
        self,
        start: cython.Py_ssize_t,
        n: cython.Py_ssize_t,
        valid: cython.pointer[uint8_t],
        texts: cython.pointer[Bytes],
        sizes: cython.pointer[uint32_t],
    ) -> cython.bint:
        size: uint64_t = self.high - self.low
        if self.stride == 4:
            small = cython.cast(cython.pointer[int32_t], self.data)
            return follow_offsets(small + start, n, valid, self.low, size, texts, sizes)
        large = cython.cast(cython.pointer[int64_t], self.data)
        return follow_offsets(large + start, n, valid, self.low, size, texts, sizes)


@cython.cclass
class ViewText(Text):
    """Arrow's view arrays: 16 bytes a row, holding up to 12 bytes of text or else where the text is."""

    buffers: list
    extents: uint64_t[:, ::1]

    def __init__(self, views: cnp.ndarray, buffers: list, is_unicode):
        self.data = self.low = bytes_of(views, 0)
        self.length = cnp.PyArray_NBYTES(views) // 16
        self.high = self.low + 16 * self.length
        self.owner, self.buffers, self.is_unicode = views, list(buffers), is_unicode
        self.interned, self.element = True, OTHER
        self.extents = np.empty((len(buffers), 2), np.uint64)
        position: cython.Py_ssize_t
        size: cython.Py_ssize_t = 0
        for position, buffer in enumerate(self.buffers):
            self.extents[position, 0] = cython.cast(cython.size_t, bytes_of(buffer, 0))
            self.extents[position, 1] = cnp.PyArray_NBYTES(buffer)
            size += cnp.PyArray_NBYTES(buffer)
        self.long_texts = size > LONG * self.length

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def locate(
        self,
        start: cython.Py_ssize_t,
        n: cython.Py_ssize_t,
        valid: cython.pointer[uint8_t],
        texts: cython.pointer[Bytes],
        sizes: cython.pointer[uint32_t],
    ) -> cython.bint:
        row: cython.Py_ssize_t
        for row in range(n):
            view: Bytes = self.data + 16 * (start + row)
            size: uint32_t = cython.cast(uint32_t, load_word(view)) * valid[row]
            texts[row], sizes[row] = view + 4, size
            if size > 12:
                place: uint64_t = load_word(view + 8)
                buffer: cython.Py_ssize_t = cython.cast(uint32_t, place)
                offset: uint64_t = place >> 32
                if buffer >= self.extents.shape[0] or size > LENGTH_MASK or offset + size > self.extents[buffer, 1]:
                    return False
                texts[row] = cython.cast(Bytes, cython.cast(cython.size_t, self.extents[buffer, 0])) + offset
        return True


@cython.cclass
class VariableText(Text):
    """NumPy's StringDType, whose text may be read only while its allocator is locked."""

    descriptor: object

    def __init__(self, array):
        self.hold(array)
        self.interned, self.is_unicode, self.descriptor = True, True, array.dtype

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def intern(
        self, start: cython.Py_ssize_t, n: cython.Py_ssize_t, keys: cython.pointer[int64_t], interner: Interner
    ) -> cython.int:
        row: cython.Py_ssize_t
        valid = cython.declare(uint8_t[BLOCK])
        text = cython.declare(npy_static_string)
        allocator = NpyString_acquire_allocator(cython.cast(cython.p_void, self.descriptor))
        for row in range(n):
            packed = cython.cast(cython.p_void, self.data + (start + row) * self.stride)
            null: cython.bint = NpyString_load(allocator, packed, cython.address(text)) or text.size > LENGTH_MASK
            keys[row] = 0 if null else interner.add_text(cython.cast(Bytes, text.buf), text.size)
        NpyString_release_allocator(allocator)
        if self.validity(start, n, valid):
            keep_valid(keys, valid, n, keys)
        return 0
