"""One pass over any columns, giving their distinct combinations with counts and weight sums.

Each column is an axis. Its keys fall in a window that starts at `base` and is `bits` wide, and a row's
places in all the windows are packed into the index of its cell. A key outside its window makes the counter
lay the table out again. Integers spread too far for a window are interned, like text.
"""

import math

import cython
import numpy as np
from cython.cimports import numpy as cnp
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.fourfold.kernels.chunks import Chunk, Column, Keys, Numbers, chunk_of
from cython.cimports.fourfold.kernels.interning import Bytes, Interner
from cython.cimports.fourfold.kernels.pairs import Window, count_pairs
from cython.cimports.fourfold.kernels.platform import BLOCK
from cython.cimports.fourfold.kernels.table import Cell, Measures, Table, new_table
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.stdint import INT64_MAX, INT64_MIN, int32_t, int64_t, uint8_t, uint64_t
from cython.cimports.libc.string import memcpy, memset

from fourfold.errors import InputError
from fourfold.kernels import threads
from fourfold.labels import MOST_LABELS

cnp.import_array()

most_distinct = cython.declare(cython.Py_ssize_t, MOST_LABELS)
WIDEST_WINDOW = cython.declare(int64_t, 1024)
ROWS_BETWEEN_SIGNALS = cython.declare(cython.Py_ssize_t, 1 << 22)
MOST_COLUMNS = cython.declare(cython.Py_ssize_t, 16)


class TooManyValues(Exception):
    def __init__(self, position):
        super().__init__(position)
        self.position = position


class BadWeights(Exception):
    """A weight is negative or not finite, or their sum is not finite."""


@cython.final
@cython.cclass
class Tally:
    """Cell i has `values[c][codes[c][i]]` in column c. `norms` are the roots of the sums of squared weights."""

    values = cython.declare(list, visibility="public")
    codes = cython.declare(list, visibility="public")
    rows = cython.declare(object, visibility="public")
    weights = cython.declare(object, visibility="public")
    norms = cython.declare(object, visibility="public")

    def __init__(self, values, codes, rows, weights=None, norms=None):
        self.values, self.codes, self.rows, self.weights, self.norms = values, codes, rows, weights, norms

    def __reduce__(self):
        return Tally, (self.values, self.codes, self.rows, self.weights, self.norms)


@cython.cfunc
@cython.inline
def new_array(length: cnp.npy_intp, kind: cython.int) -> cnp.ndarray:
    return cnp.PyArray_EMPTY(1, cython.address(length), kind, 0)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def bits_for(highest: int64_t) -> cython.int:
    bits: cython.int = 1
    while highest >> bits:
        bits += 1
    return bits


@cython.final
@cython.cclass
class Axis:
    """One thread's place in a column, and how that column's keys map to codes."""

    chunks: list
    decode: object
    chunk: Chunk
    chunk_start: cython.Py_ssize_t
    next_chunk: cython.Py_ssize_t
    length: cython.Py_ssize_t
    interner: Interner
    window: Window
    keys: Keys

    @cython.cfunc
    def open(self, column):
        chunk: Chunk
        if isinstance(column, Column):
            self.chunks, self.decode = cython.cast(Column, column).chunks, cython.cast(Column, column).decode
        else:
            self.chunks = [chunk_of(cython.cast(cnp.ndarray, column, typecheck=True))]
        interned: cython.bint = False
        for chunk in self.chunks:
            self.length += chunk.length
            interned |= chunk.interned or chunk.nulls != cython.NULL
        if interned:
            self.interner = Interner(self.length)
        self.chunk, self.next_chunk, self.window.bits = self.chunks[0], 1, 1

    @cython.cfunc
    def copy(self) -> Axis:
        other: Axis = Axis.__new__(Axis)
        other.chunks, other.decode, other.length = self.chunks, self.decode, self.length
        other.chunk, other.next_chunk, other.window = self.chunks[0], 1, self.window
        other.interner = self.interner
        return other

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def rows_from(self, row: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Move on to the chunk that holds this row, and say how many rows it has left."""
        if row >= self.chunk_start + self.chunk.length:
            with cython.gil:
                while row >= self.chunk_start + self.chunk.length:
                    self.chunk_start += self.chunk.length
                    self.chunk = self.chunks[self.next_chunk]
                    self.next_chunk += 1
        return self.chunk_start + self.chunk.length - row

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def read(self, row: cython.Py_ssize_t, n: cython.Py_ssize_t, buffer: cython.pointer[int64_t]) -> cython.int:
        """Point `keys` at a block's keys, in the buffer or where they already lie."""
        if self.interner is None:
            self.keys = cython.cast(Numbers, self.chunk).load(row - self.chunk_start, n, buffer)
            return 0
        self.keys = buffer
        return self.chunk.intern(row - self.chunk_start, n, buffer, self.interner)

    @cython.cfunc
    def check(self, position: cython.Py_ssize_t):
        if self.interner is not None and self.interner.out_of_memory:
            raise MemoryError
        if self.interner is not None and self.interner.count > most_distinct + 1:
            raise TooManyValues(position)

    @cython.cfunc
    def cover(self, low: int64_t, high: int64_t):
        """Choose the window for keys from low to high, or turn to interning."""
        if self.interner is None and (low < -(1 << 30) or high > 1 << 30 or high - low >= WIDEST_WINDOW):
            self.interner = Interner(self.length)
        if self.interner is not None or (self.window.base <= low and (high - self.window.base) >> self.window.bits == 0):
            return
        if low >= 0 and high < WIDEST_WINDOW and (high - low > 1 or high < 2):
            self.window.base, self.window.bits = 0, bits_for(high)
        else:
            # Room on both sides, so that keys which keep rising or falling seldom move the window.
            self.window.bits = bits_for(high - low)
            self.window.base = low - (((1 << self.window.bits) - 1 - (high - low)) >> 1)

    @cython.cfunc
    @cython.exceptval(check=False)
    def translate(self, source: Axis, code: int64_t) -> int64_t:
        """This axis's key for a code of another axis over the same column."""
        if source.interner is None:
            key: int64_t = source.window.base + code
            return key if self.interner is None else self.interner.add_word(key, 8)
        if source.interner is self.interner or code == 0:
            return code
        return self.interner.add(source.interner.entries + code)

    @cython.cfunc
    def value(self, code: int64_t):
        if self.interner is not None and code == 0:
            return None
        return self.chunk.value(self.window.base + code, self.interner)


@cython.final
@cython.cclass
class Counter:
    """One thread's share of a tally."""

    axes: list
    pointers: cython.p_void[16]
    count: cython.Py_ssize_t
    table: Table
    rows: Numbers
    weights: Numbers
    norms: Numbers
    scale: cython.double
    start: cython.Py_ssize_t
    stop: cython.Py_ssize_t
    total: cython.Py_ssize_t
    heaviest: uint64_t
    needs_gil: cython.bint
    cancelled: cython.bint


    @cython.cfunc
    def open(self, columns: list, rows, weights, norms, scale: cython.double):
        if not 0 < len(columns) <= MOST_COLUMNS:
            raise InputError(f"At most {MOST_COLUMNS} columns can be counted together. Join some into one.")
        self.axes, self.scale = [], scale
        for column in columns:
            axis: Axis = Axis.__new__(Axis)
            axis.open(column)
            self.axes.append(axis)
            self.pointers[self.count] = cython.cast(cython.p_void, axis)
            self.count += 1
            self.needs_gil |= axis.chunk.needs_gil
            if self.count > 1 and axis.length != self.total:
                raise ValueError("columns differ in length")
            self.total = axis.length
        self.stop = self.total
        self.rows = self.measure(rows)
        self.weights = self.measure(weights)
        self.norms = self.weights if norms is None else self.measure(norms)

    @cython.cfunc
    def measure(self, array) -> Numbers:
        if array is None:
            return None
        numbers: Numbers = chunk_of(array)
        if numbers.length != self.total:
            raise ValueError("columns differ in length")
        return numbers

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def place(self, row: cython.Py_ssize_t, n: cython.Py_ssize_t, index: cython.pointer[uint64_t]) -> cython.int:
        """Pack a block's indexes. Returns 0 if a key is outside its window."""
        buffer = cython.declare(int64_t[BLOCK])
        position: cython.Py_ssize_t
        at: cython.Py_ssize_t
        for position in range(self.count):
            cython.cast(Axis, self.pointers[position]).read(row, n, buffer)
            keys: Keys = cython.cast(Axis, self.pointers[position]).keys
            base: uint64_t = cython.cast(Axis, self.pointers[position]).window.base
            bits: cython.int = cython.cast(Axis, self.pointers[position]).window.bits
            seen: uint64_t = 0
            if position == 0:
                for at in range(n):
                    code: uint64_t = keys[at] - base
                    seen |= code
                    index[at] = code
            else:
                for at in range(n):
                    code = keys[at] - base
                    seen |= code
                    index[at] = index[at] << bits | code
            if seen >> bits:
                return 0
        return 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def advance(self, row: cython.Py_ssize_t, stop: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Count from row until stop, or until a block does not fit the windows. Returns where it ended."""
        index = cython.declare(uint64_t[BLOCK])
        counts = cython.declare(int64_t[BLOCK])
        weights = cython.declare(cython.double[BLOCK])
        norms = cython.declare(cython.double[BLOCK])
        measures = cython.declare(Measures)
        measures.rows, measures.scale = cython.NULL, self.scale
        position: cython.Py_ssize_t
        while row < stop:
            n: cython.Py_ssize_t = stop - row
            for position in range(self.count):
                n = min(n, cython.cast(Axis, self.pointers[position]).rows_from(row))
            if self.count == 2 and self.table.small and n > BLOCK:
                done: cython.Py_ssize_t = self.pairs(cython.cast(Axis, self.pointers[0]), cython.cast(Axis, self.pointers[1]), row, n)
                row += done
                n -= done
            n = min(n, BLOCK)
            if not n:
                continue
            if not self.place(row, n, index):
                break
            if self.rows is not None:
                measures.rows = self.rows.load(row, n, counts)
            if self.weights is not None:
                measures.weights = self.weights.reals(row, n, weights)
                measures.norms = measures.weights if self.norms is self.weights else self.norms.reals(row, n, norms)
            self.table.add_rows(index, n, cython.address(measures))
            row += n
        return row

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def pairs(self, first: Axis, second: Axis, row: cython.Py_ssize_t, n: cython.Py_ssize_t) -> cython.Py_ssize_t:
        windows = cython.declare(Window[2])
        columns = cython.declare(Bytes[2])
        if first.interner is not None or second.interner is not None:
            return 0
        if first.chunk.element != second.chunk.element or not first.chunk.plain() or not second.chunk.plain():
            return 0
        windows[0], windows[1] = first.window, second.window
        columns[0] = first.chunk.data + (row - first.chunk_start) * first.chunk.stride
        columns[1] = second.chunk.data + (row - second.chunk_start) * second.chunk.stride
        return count_pairs(self.table, first.chunk.element, columns, n, windows)

    def run(self):
        row: cython.Py_ssize_t = self.start
        stop: cython.Py_ssize_t
        self.make_room(row)
        while row < self.stop and not self.cancelled:
            stop = min(self.stop, row + ROWS_BETWEEN_SIGNALS)
            if self.needs_gil or stop - row < 16384:
                row = self.advance(row, stop)
            else:
                with cython.nogil:
                    row = self.advance(row, stop)
            if row < stop:
                self.make_room(row)
            PyErr_CheckSignals()
        self.heaviest = max(self.heaviest, self.table.heaviest)

    @cython.cfunc
    def make_room(self, row: cython.Py_ssize_t):
        """Lay the table out so that it holds what it has, and the block that starts at this row."""
        buffer = cython.declare(int64_t[BLOCK])
        at: cython.Py_ssize_t
        position: cython.Py_ssize_t
        axis: Axis
        old: Part = self.as_part() if self.table is not None else None
        n: cython.Py_ssize_t = min(self.stop - row, BLOCK)
        for axis in self.axes:
            n = n and min(n, axis.rows_from(row))
        for position in range(self.count if n else 0):
            axis = self.axes[position]
            if axis.interner is None:
                axis.read(row, n, buffer)
                low: int64_t = INT64_MAX if old is None else old.lows[position]
                high: int64_t = INT64_MIN if old is None else old.highs[position]
                for at in range(n):
                    low, high = min(low, axis.keys[at]), max(high, axis.keys[at])
                axis.cover(low, high)
            if axis.interner is not None:
                axis.read(row, n, buffer)
        self.rebuild([] if old is None else [old])

    @cython.cfunc
    def as_part(self) -> Part:
        self.heaviest = max(self.heaviest, self.table.heaviest)
        part: Part = Part.__new__(Part)
        part.open(self.table, [cython.cast(Axis, axis).copy() for axis in self.axes])
        return part

    @cython.cfunc
    def rebuild(self, parts: list):
        """Make a table for the axes as they are now, holding the cells of these parts."""
        part: Part
        axis: Axis
        position: cython.Py_ssize_t
        for part in parts:
            part.translate(self.axes)
        bits: cython.int = 0
        for position in range(self.count):
            axis = self.axes[position]
            if axis.interner is not None:
                axis.check(position)
                axis.window.base, axis.window.bits = 0, bits_for(axis.interner.count)
            bits += axis.window.bits
        if bits > 63:
            raise InputError("These columns have too many combinations of values. Group by fewer columns.")
        if parts and cython.cast(Part, parts[0]).laid_out_as(self.axes):
            parts = parts[1:]
        else:
            self.table = new_table(bits, self.total, self.rows is not None, self.weights is not None)
        for part in parts:
            part.pour(self.table, self.axes)

    @cython.cfunc
    def absorb(self, other: Counter):
        position: cython.Py_ssize_t
        self.heaviest = max(self.heaviest, other.heaviest)
        if same_layout(self.axes, other.axes) and self.table.add_table(other.table):
            return
        mine: Part = self.as_part()
        theirs: Part = other.as_part()
        for position in range(self.count):
            axis: Axis = self.axes[position]
            if axis.interner is None and cython.cast(Axis, other.axes[position]).interner is not None:
                axis.interner = Interner(axis.length)
            elif axis.interner is None and theirs.cells:
                axis.cover(min(mine.lows[position], theirs.lows[position]), max(mine.highs[position], theirs.highs[position]))
        self.rebuild([mine, theirs])

    @cython.cfunc
    def result(self) -> Tally:
        index = cython.declare(uint64_t[BLOCK])
        cells = cython.declare(Cell[BLOCK])
        position: cython.Py_ssize_t
        at: cython.Py_ssize_t
        size: cython.Py_ssize_t = self.table.settle()
        result: Tally = Tally.__new__(Tally)
        result.rows, result.values = new_array(size, cnp.NPY_INT64), []
        result.codes = [new_array(size, cnp.NPY_INT32) for _ in range(self.count)]
        if self.weights is not None:
            result.weights, result.norms = new_array(size, cnp.NPY_FLOAT64), new_array(size, cnp.NPY_FLOAT64)
        cursor: cython.Py_ssize_t = 0
        done: cython.Py_ssize_t = 0
        while n := self.table.next_cells(cython.address(cursor), index, cells):
            rows = cython.cast(cython.pointer[int64_t], cnp.PyArray_DATA(result.rows)) + done
            for at in range(n):
                rows[at] = cells[at].rows
            if self.weights is not None:
                weights = cython.cast(cython.p_double, cnp.PyArray_DATA(result.weights)) + done
                norms = cython.cast(cython.p_double, cnp.PyArray_DATA(result.norms)) + done
                for at in range(n):
                    weights[at] = cells[at].weight + cells[at].rounding
                    norms[at] = sqrt(cells[at].squares) / self.scale
            shift: cython.int = self.table.bits
            for position in range(self.count):
                bits: cython.int = cython.cast(Axis, self.pointers[position]).window.bits
                mask: uint64_t = (1 << bits) - 1
                codes = cython.cast(cython.pointer[int32_t], cnp.PyArray_DATA(result.codes[position])) + done
                shift -= bits
                for at in range(n):
                    codes[at] = index[at] >> shift & mask
            done += n
        if done < size:
            result.rows, result.codes = result.rows[:done], [array[:done] for array in result.codes]
            if self.weights is not None:
                result.weights, result.norms = result.weights[:done], result.norms[:done]
        for position in range(self.count):
            result.values.append(compact(self.axes[position], result.codes[position], position))
        return result


@cython.cfunc
def compact(axis: Axis, array: cnp.ndarray, position: cython.Py_ssize_t) -> list:
    """The values that these codes stand for. The codes become positions among them."""
    axis.check(position)
    size: cnp.npy_intp = 1 << axis.window.bits
    marks = cnp.PyArray_ZEROS(1, cython.address(size), cnp.NPY_INT32, 0)
    places = cython.cast(cython.pointer[int32_t], cnp.PyArray_DATA(marks))
    codes = cython.cast(cython.pointer[int32_t], cnp.PyArray_DATA(array))
    n: cython.Py_ssize_t = cnp.PyArray_DIM(array, 0)
    at: cython.Py_ssize_t
    for at in range(n):
        places[codes[at]] = 1
    values: list = []
    moved: cython.bint = False
    for at in range(size):
        if places[at]:
            places[at] = len(values)
            moved |= places[at] != at
            values.append(axis.value(at))
    if len(values) > most_distinct:
        raise TooManyValues(position)
    if moved:
        for at in range(n):
            codes[at] = places[codes[at]]
    return values if axis.decode is None else axis.decode(values)


@cython.cfunc
@cython.exceptval(check=False)
def same_layout(first: list, second: list) -> cython.bint:
    position: cython.Py_ssize_t
    for position in range(len(first)):
        one: Axis = first[position]
        two: Axis = second[position]
        if one.interner is not two.interner or one.window.base != two.window.base or one.window.bits != two.window.bits:
            return False
    return True


@cython.final
@cython.cclass
class Part:
    """A table with the layout that it was filled under, on its way into another table."""

    table: Table
    axes: list
    cells: cython.Py_ssize_t
    # For each axis: at first 1 for each code in use, then that code's key in the new layout.
    keys: list
    lows: int64_t[16]
    highs: int64_t[16]

    @cython.cfunc
    def open(self, table: Table, axes: list):
        index = cython.declare(uint64_t[BLOCK])
        cells = cython.declare(Cell[BLOCK])
        axis: Axis
        position: cython.Py_ssize_t
        at: cython.Py_ssize_t
        cursor: cython.Py_ssize_t = 0
        self.table, self.axes, self.cells = table, axes, table.settle()
        self.keys = [np.zeros(1 << axis.window.bits, np.int64) for axis in axes]
        # Interned ids run from 1 with no gaps, so only windows need a look at the cells.
        windowed: cython.bint = any([axis.interner is None for axis in axes])  # noqa: C419
        while windowed and (n := table.next_cells(cython.address(cursor), index, cells)):
            for position in range(len(axes) - 1, -1, -1):
                bits: cython.int = cython.cast(Axis, axes[position]).window.bits
                keys = self.keys_of(position)
                for at in range(n):
                    keys[index[at] & ((1 << bits) - 1)] = 1
                    index[at] >>= bits
        for position, axis in enumerate(axes):
            keys = self.keys_of(position)
            self.lows[position], self.highs[position] = INT64_MAX, INT64_MIN
            for at in range(1 << axis.window.bits):
                if axis.interner is not None:
                    keys[at] = at <= axis.interner.count
                elif keys[at]:
                    self.lows[position] = min(self.lows[position], axis.window.base + at)
                    self.highs[position] = axis.window.base + at

    @cython.cfunc
    @cython.exceptval(check=False)
    def keys_of(self, position: cython.Py_ssize_t) -> cython.pointer[int64_t]:
        return cython.cast(cython.pointer[int64_t], cnp.PyArray_DATA(self.keys[position]))

    @cython.cfunc
    @cython.exceptval(check=False)
    def laid_out_as(self, axes: list) -> cython.bint:
        return same_layout(self.axes, axes)

    @cython.cfunc
    def translate(self, axes: list):
        position: cython.Py_ssize_t
        code: cython.Py_ssize_t
        for position in range(len(axes)):
            source: Axis = self.axes[position]
            target: Axis = axes[position]
            keys = self.keys_of(position)
            for code in range(1 << source.window.bits):
                if keys[code]:
                    keys[code] = target.translate(source, code)

    @cython.cfunc
    def pour(self, table: Table, axes: list):
        old = cython.declare(uint64_t[BLOCK])
        new = cython.declare(uint64_t[BLOCK])
        cells = cython.declare(Cell[BLOCK])
        position: cython.Py_ssize_t
        at: cython.Py_ssize_t
        cursor: cython.Py_ssize_t = 0
        # All at once: cells arrive in hash order, and would pile up at one end of a table that grew with them.
        table.reserve(self.cells)
        while n := self.table.next_cells(cython.address(cursor), old, cells):
            shift: cython.int = self.table.bits
            for position in range(len(axes)):
                bits: cython.int = cython.cast(Axis, self.axes[position]).window.bits
                window: Window = cython.cast(Axis, axes[position]).window
                keys = self.keys_of(position)
                shift -= bits
                for at in range(n):
                    code: uint64_t = keys[old[at] >> shift & ((1 << bits) - 1)] - window.base
                    new[at] = (new[at] << window.bits if position else 0) | code
            table.add_cells(new, n, cells)


@cython.cfunc
def count_all(columns: list, rows, weights, norms, scale: cython.double) -> Counter:
    first: Counter = Counter.__new__(Counter)
    first.open(columns, rows, weights, norms, scale)
    if first.needs_gil or first.total < 1 << 17:
        first.run()
        return first
    light: cython.bint = weights is None and all([cython.cast(Axis, axis).interner is None for axis in first.axes])  # noqa: C419
    counters: list = []
    counter: Counter
    for start, stop in threads.spans(first.total, 1 << (19 if light else 16)):
        counter = Counter.__new__(Counter) if counters else first
        if counters:
            counter.open(columns, rows, weights, norms, scale)
        counter.start, counter.stop = start, stop
        counters.append(counter)
    run_counters(counters)
    while len(counters) > 1:
        first.absorb(counters.pop(1))
    return first


def run_counters(counters: list):
    def cancel():
        for counter in counters:
            cython.cast(Counter, counter).cancelled = True

    threads.run(Counter.run, counters, cancel)


def tally(columns: list, rows=None, weights=None, norms=None):
    """Tally columns of equal length. A row stands for `rows` rows, with its `weights` and `norms`, if given."""
    counter: Counter = count_all(columns, rows, weights, norms, 1.0)
    if weights is None:
        return counter.result()
    heaviest = cython.declare(cython.double)
    memcpy(cython.address(heaviest), cython.address(counter.heaviest), 8)
    if not 0 <= heaviest < math.inf:
        raise BadWeights
    if heaviest and not 1e-100 < heaviest < 1e100:
        # Their squares would leave the range of a double.
        counter = count_all(columns, rows, weights, norms, 2.0 ** min(-math.frexp(heaviest)[1], 1000))
    result: Tally = counter.result()
    if heaviest > 1e280 and not math.isfinite(sum(result.weights.tolist())):
        raise BadWeights
    return result


def encode(column):
    """Values, and each row's position among them: one byte a row while they are few.

    Every value listed is in some row, but one may be listed twice.
    """
    buffer = cython.declare(int64_t[BLOCK])
    used = cython.declare(uint8_t[256])
    memset(used, 0, 256)
    axis: Axis = Axis.__new__(Axis)
    axis.open(column)
    codes: cnp.ndarray = new_array(axis.length, cnp.NPY_UINT8)
    small = cython.cast(cython.pointer[uint8_t], cnp.PyArray_DATA(codes))
    row: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t
    # Integers from -1 to 254, as most classes and category codes are, need no interning.
    axis.window.base = -1 if axis.interner is None else 0
    while row < axis.length:
        n: cython.Py_ssize_t = min(axis.rows_from(row), BLOCK)
        axis.read(row, n, buffer)
        keys: Keys = axis.keys
        base: uint64_t = axis.window.base
        seen: uint64_t = 0
        for at in range(n):
            seen |= keys[at] - base
            small[row + at] = keys[at] - base
        if seen > 255:
            return encode_widely(column)
        for at in range(n):
            used[small[row + at]] = 1
        row += n
    axis.check(0)
    return list_used(axis, used, 256), codes


@cython.cfunc
def encode_widely(column):
    buffer = cython.declare(int64_t[BLOCK])
    axis: Axis = Axis.__new__(Axis)
    axis.open(column)
    if axis.interner is None:
        axis.interner = Interner(axis.length)
    codes: cnp.ndarray = new_array(axis.length, cnp.NPY_INT32)
    large = cython.cast(cython.pointer[int32_t], cnp.PyArray_DATA(codes))
    row: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t
    while row < axis.length:
        n: cython.Py_ssize_t = min(axis.rows_from(row), BLOCK)
        axis.read(row, n, buffer)
        axis.check(0)
        for at in range(n):
            large[row + at] = buffer[at]
        row += n
    axis.window.bits = bits_for(axis.interner.count)
    return compact(axis, codes, 0), codes


@cython.cfunc
def list_used(axis: Axis, used: cython.pointer[uint8_t], size: cython.Py_ssize_t) -> list:
    code: cython.Py_ssize_t
    found: list = [axis.value(code) for code in range(size) if used[code]]
    if axis.decode is not None:
        found = axis.decode(found)
    values: list = []
    taken: cython.Py_ssize_t = 0
    for code in range(size):
        if taken < len(found):
            values.append(found[taken])
            taken += used[code]
    return values


def recode(codes: cnp.ndarray, mapping):
    """`mapping[code]` for each of a tally's codes; quicker than NumPy's `take` for few and for many."""
    size: cython.Py_ssize_t = len(mapping)
    n: cython.Py_ssize_t = cnp.PyArray_SIZE(codes)
    if cnp.PyArray_TYPE(codes) != cnp.NPY_INT32 or not cnp.PyArray_ISCARRAY_RO(codes):
        codes = np.ascontiguousarray(codes, np.int32)
    lookup: cnp.ndarray = new_array(size, cnp.NPY_INT32)
    result: cnp.ndarray = new_array(n, cnp.NPY_INT32)
    places = cython.cast(cython.pointer[int32_t], cnp.PyArray_DATA(lookup))
    old = cython.cast(cython.pointer[int32_t], cnp.PyArray_DATA(codes))
    new = cython.cast(cython.pointer[int32_t], cnp.PyArray_DATA(result))
    at: cython.Py_ssize_t
    for at in range(size):
        places[at] = mapping[at]
    for at in range(n):
        code: cython.size_t = old[at]
        if code >= cython.cast(cython.size_t, size):
            raise IndexError("a code has no mapping")
        new[at] = places[code]
    return result
