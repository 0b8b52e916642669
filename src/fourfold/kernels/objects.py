"""Runs of Python objects."""

import cython
from cython.cimports import numpy as cnp
from cython.cimports.cpython.float import PyFloat_AS_DOUBLE
from cython.cimports.cpython.long import PyLong_AsLongLongAndOverflow
from cython.cimports.cpython.object import PyObject
from cython.cimports.cpython.sequence import PySequence_Fast_GET_SIZE, PySequence_Fast_ITEMS
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND
from cython.cimports.fourfold.kernels.chunks import OTHER, Chunk, keep_valid
from cython.cimports.fourfold.kernels.interning import LENGTH_MASK, TAG_SHIFT, Bytes, Interner
from cython.cimports.fourfold.kernels.platform import BLOCK, MIX_A, likely, load_word, prefetch, references
from cython.cimports.libc.stdint import int64_t, uint8_t, uint32_t, uint64_t
from cython.cimports.libc.stdlib import calloc, free

from fourfold.errors import InputError, shown
from fourfold.labels import NOT_ONE_VALUE

cnp.import_array()

Sighting = cython.struct(address=cython.pointer[PyObject], id=int64_t)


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
        self.sightings = cython.cast(cython.pointer[Sighting], calloc(self.sighting_mask + 1, cython.sizeof(Sighting)))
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
