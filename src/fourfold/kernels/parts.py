"""Moving a table's cells into a table with another layout."""

import cython
import numpy as np
from cython.cimports import numpy as cnp
from cython.cimports.fourfold.kernels.axes import Axis, Window
from cython.cimports.fourfold.kernels.platform import BLOCK, BLOCK_OF_CELLS
from cython.cimports.libc.stdint import INT64_MAX, INT64_MIN, int64_t, uint64_t

cnp.import_array()


def same_layout(first, second):
    position: cython.Py_ssize_t
    for position in range(len(first)):
        one: Axis = first[position]
        two: Axis = second[position]
        if one.interner is not two.interner or one.window.base != two.window.base or one.window.bits != two.window.bits:
            return False
    return True


class Part:
    """A table with the layout that it was filled under, on its way into another table."""

    def open(self, table, axes):
        index = cython.declare(uint64_t[BLOCK])
        cells = cython.declare(uint64_t[BLOCK_OF_CELLS])
        axis: Axis
        position: cython.Py_ssize_t
        at: cython.Py_ssize_t
        cursor: cython.Py_ssize_t = 0
        self.table, self.axes, self.cells = table, axes, table.settle()
        self.keys = [np.zeros(1 << axis.window.bits, np.int64) for axis in axes]
        # Interned ids run from 1 with no gaps, so only windows need a look at the cells.
        windowed: cython.bint = any([axis.interner is None for axis in axes])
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

    def keys_of(self, position):
        return cython.cast(cython.pointer[int64_t], cnp.PyArray_DATA(self.keys[position]))

    def translate(self, axes):
        position: cython.Py_ssize_t
        code: cython.Py_ssize_t
        for position in range(len(axes)):
            source: Axis = self.axes[position]
            target: Axis = axes[position]
            keys = self.keys_of(position)
            for code in range(1 << source.window.bits):
                if keys[code]:
                    keys[code] = target.translate(source, code)

    def pour(self, table, axes):
        old = cython.declare(uint64_t[BLOCK])
        new = cython.declare(uint64_t[BLOCK])
        cells = cython.declare(uint64_t[BLOCK_OF_CELLS])
        position: cython.Py_ssize_t
        at: cython.Py_ssize_t
        cursor: cython.Py_ssize_t = 0
        if table.directory:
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
