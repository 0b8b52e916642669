"""Cells by packed index: a plain array while there are few, a hash table when there could be many.

An array of few cells is kept four times over, in lanes that rows take in turn, so that a run of equal
rows does not wait on one counter. A table of plain rows, fewer than 2^32 in all, has 32-bit counters.
"""

import cython
import numpy as np
from cython.cimports import numpy as cnp
from cython.cimports.fourfold.kernels.platform import BLOCK, MIX_A, MIX_B, load_word, prefetch
from cython.cimports.libc.stdint import uint32_t, uint64_t
from cython.cimports.libc.string import memset

cnp.import_array()


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def add_weight(cell: cython.pointer[Cell], weight: cython.double) -> cython.void:
    """Knuth's two-sum: what each addition rounds away is kept, so the order of the rows does not show."""
    before: cython.double = cell.weight
    after: cython.double = before + weight
    taken: cython.double = after - before
    cell.weight = after
    cell.rounding += (before - (after - taken)) + (weight - taken)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def add_cell(cell: cython.pointer[Cell], other: cython.pointer[Cell], weighted: cython.bint) -> cython.void:
    cell.rows += other.rows
    if weighted:
        add_weight(cell, other.weight)
        cell.rounding += other.rounding
        cell.squares += other.squares


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def home(key: uint64_t, shift: cython.int) -> uint64_t:
    key *= MIX_B
    return (key ^ (key >> 32)) * MIX_A >> shift


def new_table(bits, rows, counted, weighted):
    """A table for indexes of so many bits, about to be given at most so many rows."""
    table: Table = Table.__new__(Table)
    table.bits, table.weighted = bits, weighted
    table.width = 4 if weighted else 1
    small: cython.bint = not counted and not weighted and rows < 0xFFFFFFFF
    if bits > (22 if small else 20) or (bits > 8 and 1 << bits > (8 if small else 4) * rows + 1024):
        table.hashed = True
        table.width += 1
        table.reserve(min(rows, BLOCK))
        return table
    table.capacity = 1 << bits
    if bits <= (14 if small else 10) and rows > 16 * table.capacity + 1024:
        # Padded, so that the same cell of each lane falls in another cache set.
        table.lane = table.capacity + 48
    size: cython.Py_ssize_t = table.capacity + 3 * table.lane
    if small:
        table.small = cython.cast(cython.pointer[uint32_t], table.allocate(4 * size))
    else:
        table.slots = cython.cast(cython.pointer[uint64_t], table.allocate(8 * table.width * size))
    return table


class Table:
    def allocate(self, size):
        # NumPy asks the system for huge pages, which spare a large table most of its page faults.
        words: cnp.npy_intp = size // 8 + 8
        if size > 1 << 21:
            self.memory = np.empty(max(words, 1 << 19), np.uint64)
        else:
            self.memory = cnp.PyArray_EMPTY(1, cython.address(words), cnp.NPY_UINT64, 0)
        start: cython.size_t = cython.cast(cython.size_t, cnp.PyArray_DATA(self.memory))
        return memset(cython.cast(cython.p_void, (start + 63) >> 6 << 6), 0, size)

    def reserve(self, more):
        if not self.hashed or (8 * (self.used + more) <= 5 * self.capacity and self.capacity):
            return 0
        bits: cython.int = 4
        while 5 * (cython.cast(cython.Py_ssize_t, 1) << bits) < 8 * (self.used + more):
            bits += 1
        if self.used > 4096 and bits < 21:
            bits += 1
        old_memory, old, old_capacity = self.memory, self.slots, self.capacity
        width: cython.Py_ssize_t = self.width
        self.slots = cython.cast(cython.pointer[uint64_t], self.allocate((8 * width) << bits))
        self.capacity, self.shift = cython.cast(cython.Py_ssize_t, 1) << bits, 64 - bits
        slot: cython.Py_ssize_t
        word: cython.Py_ssize_t
        if self.used:
            with cython.nogil:
                for slot in range(old_capacity):
                    if old[slot * width]:
                        at: uint64_t = home(old[slot * width], self.shift)
                        while self.slots[at * width]:
                            at = (at + 1) & (self.capacity - 1)
                        for word in range(width):
                            self.slots[at * width + word] = old[slot * width + word]
        del old_memory
        return 0

    def locate(self, index, n):
        """Turn each index into the offset of its cell. A slot's key is the index plus 1, so 0 is free."""
        row: cython.Py_ssize_t
        homes = cython.declare(uint64_t[BLOCK])
        slots: cython.pointer[uint64_t] = self.slots
        width: uint64_t = self.width
        lane: uint64_t = self.lane
        if not self.hashed:
            for row in range(n):
                index[row] = (index[row] + (row & 3) * lane) * width
            if self.capacity * width > 1 << 16:
                for row in range(n):
                    prefetch(slots + index[row])
            return
        mask: uint64_t = self.capacity - 1
        shift: cython.int = self.shift
        used: cython.Py_ssize_t = self.used
        for row in range(n):
            homes[row] = home(index[row] + 1, shift)
            prefetch(slots + homes[row] * width)
        for row in range(n):
            key: uint64_t = index[row] + 1
            at: uint64_t = homes[row]
            found: uint64_t = slots[at * width]
            # One test for "another key is here", because a new cell and a known one are equally likely.
            while min(found, found ^ key):
                at = (at + 1) & mask
                found = slots[at * width]
            used += found == 0
            slots[at * width] = key
            index[row] = at * width + 1
        self.used = used

    def add_rows(self, index, n, measures):
        row: cython.Py_ssize_t
        small: cython.pointer[uint32_t] = self.small
        lane: cython.Py_ssize_t = self.lane
        if small:
            for row in range(0, n & ~3, 4):
                small[index[row]] += 1
                small[index[row + 1] + lane] += 1
                small[index[row + 2] + 2 * lane] += 1
                small[index[row + 3] + 3 * lane] += 1
            for row in range(n & ~3, n):
                small[index[row]] += 1
            return 0
        if self.hashed and 8 * (self.used + n) > 5 * self.capacity:
            with cython.gil:
                self.reserve(n)
        self.locate(index, n)
        slots: cython.pointer[uint64_t] = self.slots
        rows = measures.rows
        if not self.weighted:
            for row in range(n):
                slots[index[row]] += rows[row] if rows else 1
            return 0
        weights, norms, scale = measures.weights, measures.norms, measures.scale
        heaviest: uint64_t = self.heaviest
        for row in range(n):
            cell = cython.cast(cython.pointer[Cell], slots + index[row])
            weight: cython.double = weights[row] + 0.0
            norm: cython.double = norms[row] * scale
            # As unsigned bits, anything negative, infinite or NaN is above every valid weight.
            heaviest = max(heaviest, load_word(cython.address(weight)))
            cell.rows += rows[row] if rows else 1
            add_weight(cell, weight)
            cell.squares += norm * norm
        self.heaviest = heaviest
        return 0

    def add_cells(self, index, n, cells):
        row: cython.Py_ssize_t
        if self.small:
            for row in range(n):
                self.small[index[row]] += cells[row].rows
            return 0
        self.reserve(n)
        self.locate(index, n)
        for row in range(n):
            cell = cython.cast(cython.pointer[Cell], self.slots + index[row])
            add_cell(cell, cython.cast(cython.pointer[Cell], cells + row), self.weighted)
        return 0

    def add_table(self, other):
        """Add a table of the same indexes in one sweep, if both are arrays. False if they are not."""
        if self.hashed or other.hashed or (not self.small) != (not other.small):
            return False
        other.settle()
        sweep(self, other, 0)
        return True

    def settle(self):
        """Fold the lanes into one, and return at least the number of cells that have rows."""
        cell: cython.Py_ssize_t
        lane: cython.Py_ssize_t
        used: cython.Py_ssize_t = 0
        if self.hashed:
            return self.used
        if self.lane:
            for lane in range(1, 4):
                sweep(self, self, lane * self.lane)
            self.lane = 0
        if self.small:
            for cell in range(self.capacity):
                used += self.small[cell] != 0
        else:
            for cell in range(self.capacity):
                used += self.slots[cell * self.width] != 0
        return used

    def next_cells(self, cursor, index, cells):
        """Up to a block of the cells of a settled table, from the cursor on."""
        n: cython.Py_ssize_t = 0
        row: cython.Py_ssize_t
        at: cython.Py_ssize_t = cursor[0]
        end: cython.Py_ssize_t = self.capacity
        width: cython.Py_ssize_t = self.width
        small: cython.pointer[uint32_t] = self.small
        counts: cython.pointer[uint64_t] = self.slots + self.hashed
        if small:
            while at < end and n < BLOCK:
                index[n], cells[n].rows = at, small[at]
                n += small[at] != 0
                at += 1
        else:
            while at < end and n < BLOCK:
                index[n], cells[n].rows = at, counts[at * width]
                n += counts[at * width] != 0
                at += 1
            if self.weighted:
                for row in range(n):
                    cells[row] = cython.cast(cython.pointer[Cell], counts + index[row] * width)[0]
            if self.hashed:
                for row in range(n):
                    index[row] = self.slots[index[row] * width] - 1
        cursor[0] = at
        return n


@cython.cfunc
@cython.exceptval(check=False)
def sweep(table: Table, other: Table, offset: cython.Py_ssize_t) -> cython.void:
    cell: cython.Py_ssize_t
    if table.small:
        mine, theirs = table.small, other.small + offset
        for cell in range(table.capacity):
            mine[cell] += theirs[cell]
        return
    for cell in range(table.capacity):
        add_cell(
            cython.cast(cython.pointer[Cell], table.slots + cell * table.width),
            cython.cast(cython.pointer[Cell], other.slots + (cell + offset) * table.width),
            table.weighted,
        )
