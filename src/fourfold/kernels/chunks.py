"""One reader for each way that a run of values lies in memory.

A chunk turns a block of rows into 64-bit keys: an integer is its own key, and anything else gets an id
from an interner. Chunks check every offset that they follow, so no buffer can lead them out of bounds.
"""

import cython
import numpy as np
from cython.cimports import numpy as cnp
from cython.cimports.cpython.float import PyFloat_AS_DOUBLE
from cython.cimports.cpython.long import PyLong_AsLongLongAndOverflow
from cython.cimports.cpython.sequence import PySequence_Fast_GET_SIZE, PySequence_Fast_ITEMS
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND
from cython.cimports.cpython.object import PyObject
from cython.cimports.fourfold.kernels.interning import LENGTH_MASK, TAG_SHIFT, Bytes, Entry, Interner
from cython.cimports.fourfold.kernels.platform import (
    BLOCK,
    DIAGONAL,
    MIX_A,
    ONES,
    NpyString_acquire_allocator,
    NpyString_load,
    NpyString_release_allocator,
    likely,
    load_word,
    npy_static_string,
    prefetch,
    references,
    unlikely,
)
from cython.cimports.libc.stdint import int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from cython.cimports.libc.stdlib import calloc, free
from cython.cimports.libc.string import memcpy, memset

from fourfold.errors import InputError, shown
from fourfold.labels import NOT_ONE_VALUE

cnp.import_array()

Number = cython.fused_type(
    int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t, cython.float, cython.double
)
Wide = cython.fused_type(int64_t, cython.double)
Offset = cython.fused_type(int32_t, int64_t)

DAMAGED = "An Arrow column points outside its own memory, so it is damaged. Build or read it again."
Sighting = cython.struct(address=cython.pointer[PyObject], id=int64_t)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def convert(
    first: cython.pointer[Number], stride: cython.Py_ssize_t, n: cython.Py_ssize_t, out: cython.pointer[Wide]
) -> cython.void:
    row: cython.Py_ssize_t
    step: cython.Py_ssize_t = stride // cython.cast(cython.Py_ssize_t, cython.sizeof(first[0]))
    if Wide is int64_t and (Number is cython.float or Number is cython.double):
        pass
    elif step == 1:
        for row in range(n):
            out[row] = first[row]
    else:
        for row in range(n):
            out[row] = first[row * step]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def widen(chunk: Chunk, start: cython.Py_ssize_t, n: cython.Py_ssize_t, out: cython.pointer[Wide]) -> cython.void:
    """Copy numbers out as int64 or as doubles. Floats that go to int64 keep their bits."""
    at = cython.cast(cython.p_void, chunk.data + start * chunk.stride)
    row: cython.Py_ssize_t
    if chunk.element == INT8:
        convert(cython.cast(cython.pointer[int8_t], at), chunk.stride, n, out)
    elif chunk.element == UINT8:
        convert(cython.cast(cython.pointer[uint8_t], at), chunk.stride, n, out)
    elif chunk.element == BOOL:
        for row in range(n):
            out[row] = cython.cast(Bytes, at)[row * chunk.stride] != 0
    elif chunk.element == INT16:
        convert(cython.cast(cython.pointer[int16_t], at), chunk.stride, n, out)
    elif chunk.element == UINT16:
        convert(cython.cast(cython.pointer[uint16_t], at), chunk.stride, n, out)
    elif chunk.element == INT32:
        convert(cython.cast(cython.pointer[int32_t], at), chunk.stride, n, out)
    elif chunk.element == UINT32 or (Wide is int64_t and chunk.element == FLOAT32):
        convert(cython.cast(cython.pointer[uint32_t], at), chunk.stride, n, out)
    elif chunk.element == INT64 or Wide is int64_t:
        convert(cython.cast(cython.pointer[int64_t], at), chunk.stride, n, out)
    elif chunk.element == UINT64:
        convert(cython.cast(cython.pointer[uint64_t], at), chunk.stride, n, out)
    elif chunk.element == FLOAT32:
        convert(cython.cast(cython.p_float, at), chunk.stride, n, out)
    else:
        convert(cython.cast(cython.p_double, at), chunk.stride, n, out)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def keep_valid(
    keys: Keys, valid: cython.pointer[uint8_t], n: cython.Py_ssize_t, out: cython.pointer[int64_t]
) -> cython.void:
    row: cython.Py_ssize_t
    for row in range(n):
        out[row] = keys[row] & -cython.cast(int64_t, valid[row])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def unpack(bitmap: Bytes, first: cython.Py_ssize_t, n: cython.Py_ssize_t, out: cython.pointer[uint8_t]) -> cython.void:
    """One byte for each bit, eight at a time wherever a whole byte of the bitmap is wanted."""
    row: cython.Py_ssize_t = 0
    while row < n:
        if (first + row) & 7 or row + 8 > n:
            out[row] = bitmap[(first + row) >> 3] >> ((first + row) & 7) & 1
            row += 1
        else:
            spread: uint64_t = (((bitmap[(first + row) >> 3] * ONES & DIAGONAL) + 127 * ONES) >> 7) & ONES
            memcpy(out + row, cython.address(spread), 8)
            row += 8


@cython.cfunc
def bytes_of(array: cnp.ndarray, least: cython.Py_ssize_t) -> Bytes:
    if not cnp.PyArray_IS_C_CONTIGUOUS(array) or least < 0 or cnp.PyArray_NBYTES(array) < least:
        raise InputError(DAMAGED)
    return cython.cast(Bytes, cnp.PyArray_DATA(array))


class Chunk:
    def hold(self, array):
        if not isinstance(array, cnp.ndarray) or cnp.PyArray_NDIM(array) != 1:
            raise TypeError("a chunk reads a one-dimensional array")
        if not cnp.PyArray_ISALIGNED(array) or not cnp.PyArray_ISNOTSWAPPED(array):
            array = array.astype(array.dtype.newbyteorder("="))
        self.owner = array
        self.data = cython.cast(Bytes, cnp.PyArray_DATA(array))
        self.length = cnp.PyArray_DIM(array, 0)
        self.stride = cnp.PyArray_STRIDE(array, 0)
        self.element = OTHER
        return 0

    def masked(self, mask: cnp.ndarray):
        """Rows are null where the boolean array is true."""
        if mask.dtype != np.bool_ or cnp.PyArray_NDIM(mask) != 1 or cnp.PyArray_DIM(mask, 0) != self.length:
            raise TypeError("a mask has one boolean for each row")
        self.nulls, self.nulls_owner = cython.cast(Bytes, cnp.PyArray_DATA(mask)), mask
        self.null_stride, self.first_bit = cnp.PyArray_STRIDE(mask, 0), -1
        return self

    def valid_where(self, bitmap: cnp.ndarray, first_bit: cython.size_t):
        """Rows are null where the Arrow bitmap has a 0."""
        self.nulls, self.nulls_owner = bytes_of(bitmap, (first_bit + self.length + 7) // 8), bitmap
        self.first_bit = first_bit
        return self

    def plain(self):
        """Whether the rows are integers, side by side, that a loop may read directly."""
        size: cython.Py_ssize_t = 1 if self.element == BOOL else 1 << (cython.cast(cython.int, self.element) >> 1)
        return (self.element <= UINT64 or self.element == BOOL) and not self.nulls and self.stride == size

    def validity(self, start, n, valid):
        row: cython.Py_ssize_t
        if not self.nulls:
            return False
        if self.first_bit >= 0:
            unpack(self.nulls, self.first_bit + start, n, valid)
        elif self.null_stride == 1:
            mask: Bytes = self.nulls + start
            for row in range(n):
                valid[row] = mask[row] == 0
        else:
            for row in range(n):
                valid[row] = self.nulls[(start + row) * self.null_stride] == 0
        return True

    def intern(self, start, n, keys, interner):
        raise NotImplementedError

    def value(self, key, interner):
        """The Python value of a key that is not null."""
        raise NotImplementedError


class Numbers(Chunk):
    def __init__(self, array):
        self.hold(array)
        kind: cython.int = cnp.PyArray_TYPE(self.owner)
        size: cython.int = cnp.PyArray_ITEMSIZE(self.owner)
        if kind == cnp.NPY_BOOL:
            self.element = BOOL
        elif cnp.PyTypeNum_ISINTEGER(kind):
            doublings: cython.int = (size > 1) + (size > 2) + (size > 4)
            self.element = cython.cast(Element, 2 * doublings + (cnp.PyTypeNum_ISUNSIGNED(kind) != 0))
        elif kind == cnp.NPY_FLOAT or kind == cnp.NPY_DOUBLE:
            self.element = FLOAT32 if size == 4 else FLOAT64
            self.interned = True
        else:
            raise TypeError(f"no kernel reads {array.dtype} as numbers")

    def load(self, start, n, words):
        if self.stride == 8 and self.element in (INT64, UINT64, FLOAT64):
            return cython.cast(Keys, self.data) + start
        widen(self, start, n, words)
        return words

    def reals(self, start, n, reals):
        if self.stride == 8 and self.element == FLOAT64:
            return cython.cast(cython.p_double, self.data) + start
        widen(self, start, n, reals)
        return reals

    def intern(self, start, n, keys, interner):
        valid = cython.declare(uint8_t[BLOCK])
        words: Keys = self.load(start, n, keys)
        if self.validity(start, n, valid):
            # What lies under a null is arbitrary, and must not count towards the limit on distinct values.
            keep_valid(words, valid, n, keys)
            interner.add_words(keys, n, keys)
            keep_valid(keys, valid, n, keys)
        else:
            interner.add_words(words, n, keys)
        return 0

    def value(self, key, interner):
        single = cython.declare(cython.float)
        double = cython.declare(cython.double)
        if interner is not None:
            key = interner.entries[key].head
        if self.element == FLOAT32:
            memcpy(cython.address(single), cython.address(key), 4)
            return single
        if self.element == FLOAT64:
            memcpy(cython.address(double), cython.address(key), 8)
            return double
        if self.element == BOOL:
            return key != 0
        if self.element == UINT64:
            return cython.cast(uint64_t, key)
        return key


@cython.cclass
class Bits(Numbers):
    """Booleans packed eight to a byte."""

    offset: cython.Py_ssize_t

    def __init__(self, bitmap: cnp.ndarray, first_bit: cython.size_t, length: cython.size_t):
        self.data, self.owner = bytes_of(bitmap, (first_bit + length + 7) // 8), bitmap
        self.offset, self.length, self.element = first_bit, length, BOOL

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def load(self, start: cython.Py_ssize_t, n: cython.Py_ssize_t, words: cython.pointer[int64_t]) -> Keys:
        unpacked = cython.declare(uint8_t[BLOCK])
        unpack(self.data, self.offset + start, n, unpacked)
        convert[uint8_t, int64_t](unpacked, 1, n, words)
        return words


@cython.cclass
class Indices(Numbers):
    """Positions in a dictionary. The lookup makes them positions in the whole column's dictionary."""

    lookup: cython.const[int64_t][::1]

    def __init__(self, array, lookup):
        Numbers.__init__(self, array)
        self.lookup = lookup

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def plain(self) -> cython.bint:
        return False

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def load(self, start: cython.Py_ssize_t, n: cython.Py_ssize_t, words: cython.pointer[int64_t]) -> Keys:
        """A position outside the dictionary becomes -1: a null, or else damage for the caller to report."""
        row: cython.Py_ssize_t
        size: uint64_t = self.lookup.shape[0]
        lookup: Keys = cython.address(self.lookup[0])
        positions: Keys = Numbers.load(self, start, n, words)
        for row in range(n):
            position: uint64_t = positions[row]
            words[row] = lookup[position] if position < size else -1
        return words


@cython.cclass
class Text(Chunk):
    encoding: object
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
        raw: bytes = start[: entry.size]
        return raw if self.encoding is None else raw.decode(self.encoding, "surrogatepass")


@cython.cclass
class FixedText(Text):
    """NumPy's `U` and `S` arrays, padded with zeros."""

    width: uint32_t

    def __init__(self, array):
        self.hold(array)
        if array.itemsize > LENGTH_MASK:
            raise InputError("A label is over a gigabyte long. Check that the right column was given.")
        self.interned, self.width = True, array.itemsize
        self.encoding = "utf-32-le" if array.dtype.kind == "U" else None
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
    def value(self, key: int64_t, interner: Interner):
        return Text.value(self, key, interner).rstrip(b"\0" if self.encoding is None else "\0")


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
    for row in range(n):
        first: uint64_t = offsets[row]
        last: uint64_t = offsets[row + 1]
        if unlikely((first > last) | (last > size) | (last - first > LENGTH_MASK)):
            return False
        texts[row] = low + first
        sizes[row] = (last - first) * valid[row]
    return True


@cython.cclass
class OffsetText(Text):
    """Arrow's string and binary arrays, small or large."""

    text_owner: object

    def __init__(self, offsets, text: cnp.ndarray, encoding):
        self.hold(offsets)
        if offsets.dtype.kind != "i" or self.stride != offsets.itemsize or self.stride < 4 or not self.length:
            raise TypeError("offsets are int32 or int64, side by side, one more than the rows")
        self.length -= 1
        self.interned, self.encoding, self.text_owner = True, encoding, text
        self.low = bytes_of(text, 0)
        self.high = self.low + cnp.PyArray_NBYTES(text)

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

    def __init__(self, views: cnp.ndarray, buffers: list, encoding):
        self.data = self.low = bytes_of(views, 0)
        self.length = cnp.PyArray_NBYTES(views) // 16
        self.high = self.low + 16 * self.length
        self.owner, self.buffers, self.encoding = views, list(buffers), encoding
        self.interned, self.element = True, OTHER
        self.extents = np.empty((len(buffers), 2), np.uint64)
        position: cython.Py_ssize_t
        for position, buffer in enumerate(self.buffers):
            self.extents[position, 0] = cython.cast(cython.size_t, bytes_of(buffer, 0))
            self.extents[position, 1] = cnp.PyArray_NBYTES(buffer)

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
        self.interned, self.encoding, self.descriptor = True, "utf-8", array.dtype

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


@cython.cclass
class Objects(Chunk):
    """A list, tuple or object array. It holds the GIL, and serves one interner at a time."""

    interner: Interner
    values: list
    others: dict
    sightings: cython.pointer[Sighting]
    sighting_mask: cython.size_t
    sighted: list

    def __init__(self, items):
        if isinstance(items, cnp.ndarray) and cnp.PyArray_TYPE(items) == cnp.NPY_OBJECT:
            self.hold(items)
        elif isinstance(items, (list, tuple)):
            self.owner, self.length, self.element = items, PySequence_Fast_GET_SIZE(items), OTHER
        else:
            raise TypeError("objects come in a list, a tuple or an object array")
        self.interned = self.needs_gil = True

    def __dealloc__(self):
        free(self.sightings)

    @cython.cfunc
    def begin(self, interner: Interner):
        self.interner, self.values, self.others, self.sighted = interner, [None], {}, []
        self.sighting_mask = 15
        while self.sighting_mask < 32767 and self.sighting_mask < cython.cast(cython.size_t, self.length >> 2):
            self.sighting_mask = 2 * self.sighting_mask + 1
        free(self.sightings)
        self.sightings = cython.cast(
            cython.pointer[Sighting], calloc(self.sighting_mask + 1, cython.sizeof(Sighting))
        )
        if not self.sightings:
            self.interner = None
            raise MemoryError

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def intern(
        self, start: cython.Py_ssize_t, n: cython.Py_ssize_t, keys: cython.pointer[int64_t], interner: Interner
    ) -> cython.int:
        valid = cython.declare(uint8_t[BLOCK])
        with cython.gil:
            if interner is not self.interner:
                self.begin(interner)
            self.identify_rows(start, n, keys)
        if self.validity(start, n, valid):
            keep_valid(keys, valid, n, keys)
        return 0

    @cython.cfunc
    def first_item(self) -> Bytes:
        """Where the items are now: any Python code that ran may have moved or resized them."""
        if self.data and cnp.PyArray_DIM(self.owner, 0) == self.length:
            return cython.cast(Bytes, cnp.PyArray_DATA(self.owner))
        if not self.data and PySequence_Fast_GET_SIZE(self.owner) == self.length:
            self.stride = cython.sizeof(cython.p_void)
            return cython.cast(Bytes, PySequence_Fast_ITEMS(self.owner))
        raise InputError("A column changed its length while it was being counted. Pass a copy of it.")

    @cython.cfunc
    def identify_rows(self, start: cython.Py_ssize_t, n: cython.Py_ssize_t, keys: cython.pointer[int64_t]):
        row: cython.Py_ssize_t
        items: Bytes = self.first_item()
        stride: cython.Py_ssize_t = self.stride
        sightings: cython.pointer[Sighting] = self.sightings
        mask: cython.size_t = self.sighting_mask
        for row in range(n):
            at: Bytes = items + (start + row) * stride
            address: cython.pointer[PyObject] = cython.cast(cython.pointer[cython.pointer[PyObject]], at)[0]
            mixed: uint64_t = cython.cast(cython.size_t, address) * MIX_A
            sighting: cython.pointer[Sighting] = sightings + ((mixed >> 40) & mask)
            if likely(sighting.address == address):
                keys[row] = sighting.id
                continue
            if start + row + 16 < self.length:
                prefetch(cython.cast(cython.pointer[cython.p_char], at + 16 * stride)[0] + 40)
            item = cython.cast(object, address) if address else None
            keys[row] = self.identify(item)
            if not keys[row]:
                keys[row] = self.identify_by_equality(item)
                items = self.first_item()
            if keys[row] == len(self.values):
                self.values.append(item)
            if not sighting.address and address and references(item) > 3:
                # Held, so that no other object can take this address while it is remembered.
                self.sighted.append(item)
                sighting.address, sighting.id = address, keys[row]

    @cython.cfunc
    @cython.inline
    @cython.final
    @cython.exceptval(check=False)
    def identify(self, item) -> int64_t:
        """The id of a plain string or number, found with no call into Python; else 0."""
        overflow: cython.int = 0
        if type(item) is str and PyUnicode_GET_LENGTH(item) < LENGTH_MASK >> 2:
            width: uint32_t = PyUnicode_KIND(item)
            size: uint32_t = PyUnicode_GET_LENGTH(item) * width | (width >> 1) << TAG_SHIFT
            return self.interner.add_text(cython.cast(Bytes, PyUnicode_DATA(item)), size)
        tag: uint32_t = cython.cast(uint32_t, 3) << TAG_SHIFT
        if type(item) is int:
            whole: int64_t = PyLong_AsLongLongAndOverflow(item, cython.address(overflow))
            return 0 if overflow else self.interner.add_word(whole, tag | 1)
        if isinstance(item, float):
            real: cython.double = PyFloat_AS_DOUBLE(item)
            return self.interner.add_word(load_word(cython.address(real)), tag | 2)
        return 0

    @cython.cfunc
    def identify_by_equality(self, item) -> int64_t:
        try:
            known = self.others.get(item)
        except TypeError:
            raise InputError(NOT_ONE_VALUE.format(shown(item))) from None
        if known is None:
            known = self.interner.add_word(len(self.others), cython.cast(uint32_t, 3) << TAG_SHIFT | 3)
            self.others[item] = known
        return known

    @cython.cfunc
    def value(self, key: int64_t, interner: Interner):
        return self.values[key]


def chunk_of(array):
    kind: cython.int = cnp.PyArray_TYPE(array)
    if kind == cnp.NPY_UNICODE or kind == cnp.NPY_STRING:
        return FixedText(array)
    if kind == cnp.NPY_VSTRING:
        return VariableText(array)
    if kind == cnp.NPY_FLOAT16:
        return Numbers(array.astype(np.float32))
    if kind <= cnp.NPY_DOUBLE:
        return Numbers(array)
    return Objects(array if kind == cnp.NPY_OBJECT else list(array))


def array_chunk(array: cnp.ndarray):
    return chunk_of(array)


class Column:
    """Chunks of one kind, end to end. `decode` turns their distinct values into labels, in that `order`."""

    def __init__(self, chunks: list, decode=None, order=None):
        self.chunks, self.decode, self.order = chunks, decode, order
        chunk: Chunk
        for chunk in chunks:
            self.length += chunk.length
