"""A finished table as arrays of its cells, and the values that their codes stand for."""

import cython
from cython.cimports import numpy as cnp
from cython.cimports.fourfold.kernels.axes import Axis, Window, new_array
from cython.cimports.fourfold.kernels.chunks import BOOL, INT64, UINT64
from cython.cimports.fourfold.kernels.interning import Interner
from cython.cimports.fourfold.kernels.platform import BLOCK, BLOCK_OF_CELLS, any_in_line
from cython.cimports.fourfold.kernels.table import Cell
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.stdint import INT64_MAX, INT64_MIN, int32_t, int64_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcpy

from fourfold.kernels.axes import TooManyValues
from fourfold.labels import MOST_LABELS

cnp.import_array()

most_distinct = cython.declare(cython.Py_ssize_t, MOST_LABELS)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def codes_in(array) -> cython.pointer[int32_t]:
    return cython.cast(cython.pointer[int32_t], cnp.PyArray_DATA(array))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def keys_in(array) -> cython.pointer[int64_t]:
    return cython.cast(cython.pointer[int64_t], cnp.PyArray_DATA(array))


def list_cells(table, axes, scale):
    """Each cell's place in every window, its rows, and if it has weights their sum and norm."""
    index = cython.declare(uint64_t[BLOCK])
    words = cython.declare(uint64_t[BLOCK_OF_CELLS])
    cells = cython.cast(cython.pointer[Cell], words)
    position: cython.Py_ssize_t
    at: cython.Py_ssize_t
    size: cython.Py_ssize_t = table.settle()
    codes: list = [new_array(size, cnp.NPY_INT32) for position in range(len(axes))]
    all_rows = new_array(size, cnp.NPY_INT64)
    all_weights = new_array(size, cnp.NPY_FLOAT64) if table.weighted else None
    all_norms = new_array(size, cnp.NPY_FLOAT64) if table.weighted else None
    cursor: cython.Py_ssize_t = 0
    done: cython.Py_ssize_t = 0
    while n := table.next_cells(cython.address(cursor), index, words):
        rows = keys_in(all_rows) + done
        if table.weighted:
            weights = cython.cast(cython.p_double, cnp.PyArray_DATA(all_weights)) + done
            norms = cython.cast(cython.p_double, cnp.PyArray_DATA(all_norms)) + done
            for at in range(n):
                rows[at], weights[at] = cells[at].rows, cells[at].weight + cells[at].rounding
                # The squares of weights far below the heaviest vanish, but a norm is never less than this.
                least: cython.double = weights[at] / sqrt(rows[at]) if cells[at].squares < 1e-300 else 0
                norms[at] = max(sqrt(cells[at].squares) / scale, least)
        else:
            memcpy(rows, words, 8 * n)
        shift: cython.int = table.bits
        for position in range(len(axes)):
            bits: cython.int = cython.cast(Axis, axes[position]).window.bits
            mask: uint32_t = (1 << bits) - 1
            places = codes_in(codes[position]) + done
            shift -= bits
            for at in range(n):
                places[at] = cython.cast(uint32_t, index[at] >> shift) & mask
        done += n
    if done < size:
        codes, all_rows = [column[:done] for column in codes], all_rows[:done]
        if table.weighted:
            all_weights, all_norms = all_weights[:done], all_norms[:done]
    return codes, all_rows, all_weights, all_norms


def list_values(axes, codes, labels):
    """The values in use on each axis. Places in the windows become positions among those values.

    If the first so many axes hold `labels` that are plain integers, they share one ascending tuple of them.
    """
    position: cython.Py_ssize_t
    at: cython.Py_ssize_t
    axis: Axis
    values: list = []
    keys = None
    for position, axis in enumerate(axes):
        axis.check(position)
    if labels and are_close_windows(axes, labels):
        keys = compact(axes, codes, 0, labels)
    elif labels and are_interned_integers(axes, labels):
        keys = sort_interned(axes, codes, labels)
    if keys is not None:
        # True stays True only while every column is boolean.
        booleans: cython.bint = True
        for position in range(labels):
            booleans &= cython.cast(Axis, axes[position]).chunk.element == BOOL
        values = [tuple((keys.astype(bool) if booleans else keys).tolist())] * labels
    for position in range(len(values), len(axes)):
        axis, keys = axes[position], compact(axes, codes, position, position + 1)
        found: list = []
        for at in range(cnp.PyArray_DIM(keys, 0)):
            found.append(axis.value(keys_in(keys)[at]))
        values.append(found if axis.decode is None else axis.decode(found))
    return values


@cython.cfunc
@cython.exceptval(check=False)
def are_close_windows(axes: list, count: cython.Py_ssize_t) -> cython.bint:
    base: int64_t = cython.cast(Axis, axes[0]).window.base
    position: cython.Py_ssize_t
    for position in range(count):
        axis: Axis = axes[position]
        if axis.interner is not None or axis.decode is not None or axis.has_nulls:
            return False
        if abs(axis.window.base - base) > axis.widest or (axis.chunk.element == UINT64 and axis.window.base < 0):
            return False
    return True


@cython.cfunc
@cython.exceptval(check=False)
def are_interned_integers(axes: list, count: cython.Py_ssize_t) -> cython.bint:
    """Of a type whose keys are its values, and with no nulls, so that every id is in use."""
    position: cython.Py_ssize_t
    for position in range(count):
        axis: Axis = axes[position]
        if axis.interner is None or axis.decode is not None or axis.chunk.element > INT64 or axis.has_nulls:
            return False
    return True


@cython.cfunc
def compact(axes: list, codes: list, start: cython.Py_ssize_t, stop: cython.Py_ssize_t) -> cnp.ndarray:
    """The ascending keys that any of these axes has in use. Their codes become positions among those.

    None if several axes have too many together, for each to be listed alone.
    """
    position: cython.Py_ssize_t
    at: cython.Py_ssize_t
    low: int64_t = INT64_MAX
    high: int64_t = INT64_MIN
    for position in range(start, stop):
        window: Window = cython.cast(Axis, axes[position]).window
        low, high = min(low, window.base), max(high, window.base + (1 << window.bits))
    size: cnp.npy_intp = high - low
    marks = cnp.PyArray_ZEROS(1, cython.address(size), cnp.NPY_INT32, 0)
    n: cython.Py_ssize_t = cnp.PyArray_DIM(codes[start], 0)
    for position in range(start, stop):
        places = codes_in(marks) + (cython.cast(Axis, axes[position]).window.base - low)
        column = codes_in(codes[position])
        for at in range(n):
            places[column[at]] = 1
    places = codes_in(marks)
    used: int32_t = 0
    for at in range(size):
        used += places[at]
    if used > most_distinct:
        if stop - start > 1:
            return None
        raise TooManyValues(start)
    result: cnp.ndarray = new_array(used, cnp.NPY_INT64)
    keys = keys_in(result)
    listed: cython.Py_ssize_t = 0
    at = 0
    while listed < used:
        if not at & 15 and at + 16 <= size and not any_in_line(places + at):
            at += 16
            continue
        keys[listed], places[at], listed = low + at, listed, listed + places[at]
        at += 1
    gaps: cython.bint = at > used
    for position in range(start, stop):
        offset: int64_t = cython.cast(Axis, axes[position]).window.base - low
        if gaps or offset:
            move(codes[position], places + offset)
    return result


@cython.cfunc
def sort_interned(axes: list, codes: list, count: cython.Py_ssize_t) -> cnp.ndarray:
    """As `compact`, for the words that the ids of these axes stand for."""
    position: cython.Py_ssize_t
    at: cython.Py_ssize_t
    joint: Interner = cython.cast(Axis, axes[0]).interner
    for position in range(1, count):
        own: Interner = cython.cast(Axis, axes[position]).interner
        ids = new_array(own.count + 1, cnp.NPY_INT32)
        for at in range(1, own.count + 1):
            codes_in(ids)[at] = joint.add(own.entries + at)
        move(codes[position], codes_in(ids))
    if joint.out_of_memory:
        raise MemoryError
    result: cnp.ndarray = new_array(joint.count, cnp.NPY_INT64)
    places = new_array(joint.count + 1, cnp.NPY_INT32)
    keys = keys_in(result)
    for at in range(joint.count):
        keys[at] = joint.entries[at + 1].head
    cnp.PyArray_Sort(result, 0, cnp.NPY_QUICKSORT)
    for at in range(joint.count):
        codes_in(places)[joint.add_word(keys[at], 8)] = at
    for position in range(count):
        move(codes[position], codes_in(places))
    return result


@cython.cfunc
@cython.exceptval(check=False)
def move(codes, places: cython.pointer[int32_t]) -> cython.void:
    column = codes_in(codes)
    at: cython.Py_ssize_t
    for at in range(cnp.PyArray_DIM(codes, 0)):
        column[at] = places[column[at]]
