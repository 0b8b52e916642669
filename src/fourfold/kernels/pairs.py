"""The commonest case in one loop: two plain integer columns of one type, into a table of small counters."""

import cython
from cython.cimports.fourfold.kernels.chunks import BOOL, INT8, INT16, INT32, UINT8, UINT16, UINT32
from cython.cimports.fourfold.kernels.platform import prefetch, unlikely
from cython.cimports.libc.stdint import int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

Integer = cython.fused_type(int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t)
Unsigned = cython.fused_type(uint8_t, uint16_t, uint32_t, uint64_t)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def by_sums(
    counts: cython.pointer[uint32_t],
    columns: cython.pointer[cython.pointer[Unsigned]],
    n: cython.Py_ssize_t,
    windows: cython.pointer[Window],
) -> cython.Py_ssize_t:
    """With two values a column, three sums give all four cells, and sums vectorise."""
    first: cython.pointer[Unsigned] = columns[0]
    second: cython.pointer[Unsigned] = columns[1]
    # Short enough that no sum overflows the type that it is made in.
    step: cython.Py_ssize_t = 240 if cython.sizeof(first[0]) == 1 else 1024
    first_base: Unsigned = windows[0].base
    second_base: Unsigned = windows[1].base
    done: cython.Py_ssize_t = 0
    row: cython.Py_ssize_t
    while done + step <= n:
        seen: Unsigned = 0
        firsts: Unsigned = 0
        seconds: Unsigned = 0
        both: Unsigned = 0
        for row in range(step):
            x: Unsigned = first[done + row] - first_base
            y: Unsigned = second[done + row] - second_base
            seen |= x | y
            firsts += x
            seconds += y
            both += x & y
        if seen > 1:
            break
        counts[0] += step - firsts - seconds + both
        counts[1] += seconds - both
        counts[2] += firsts - both
        counts[3] += both
        done += step
    return done


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def by_cells(
    table: Table,
    first: cython.pointer[Integer],
    second: cython.pointer[Integer],
    n: cython.Py_ssize_t,
    first_base: uint64_t,
    second_base: uint64_t,
    windows: cython.pointer[Window],
) -> cython.Py_ssize_t:
    height: uint64_t = 1 << windows[0].bits
    width: uint64_t = 1 << windows[1].bits
    lanes = cython.declare(cython.pointer[uint32_t][4])
    lane: cython.Py_ssize_t
    for lane in range(4):
        lanes[lane] = table.small + lane * table.lane
    done: cython.Py_ssize_t = 0
    while done + 8 <= n:
        if cython.sizeof(first[0]) >= 4:
            prefetch(first + done + 256)
            prefetch(second + done + 256)
        for lane in range(8):
            x: uint64_t = first[done + lane] - first_base
            y: uint64_t = second[done + lane] - second_base
            if unlikely(x >= height) or unlikely(y >= width):
                return done + lane
            lanes[lane & 3][x * width + y] += 1
        done += 8
    return done


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def count_typed(
    table: Table,
    columns: cython.pointer[cython.pointer[Integer]],
    n: cython.Py_ssize_t,
    windows: cython.pointer[Window],
) -> cython.Py_ssize_t:
    if windows[0].base == 0 and windows[1].base == 0:
        return by_cells(table, columns[0], columns[1], n, 0, 0, windows)
    return by_cells(table, columns[0], columns[1], n, windows[0].base, windows[1].base, windows)


def count_pairs(table, element, columns, n, windows):
    """Count rows until one falls outside the windows or few are left; return how many were counted."""
    two_by_two: cython.bint = windows[0].bits == 1 and windows[1].bits == 1
    # Subtraction wraps in the column's own type, which is safe while both values of a window fit in it.
    if two_by_two and n >= 1024 and 0 <= windows[0].base < 127 and 0 <= windows[1].base < 127:
        if element in (INT8, UINT8, BOOL):
            return by_sums(table.small, cython.cast(cython.pointer[cython.pointer[uint8_t]], columns), n, windows)
        if element in (INT16, UINT16):
            return by_sums(table.small, cython.cast(cython.pointer[cython.pointer[uint16_t]], columns), n, windows)
        if element in (INT32, UINT32):
            return by_sums(table.small, cython.cast(cython.pointer[cython.pointer[uint32_t]], columns), n, windows)
        return by_sums(table.small, cython.cast(cython.pointer[cython.pointer[uint64_t]], columns), n, windows)
    if element == INT8:
        return count_typed(table, cython.cast(cython.pointer[cython.pointer[int8_t]], columns), n, windows)
    if element in (UINT8, BOOL):
        return count_typed(table, cython.cast(cython.pointer[cython.pointer[uint8_t]], columns), n, windows)
    if element == INT16:
        return count_typed(table, cython.cast(cython.pointer[cython.pointer[int16_t]], columns), n, windows)
    if element == UINT16:
        return count_typed(table, cython.cast(cython.pointer[cython.pointer[uint16_t]], columns), n, windows)
    if element == INT32:
        return count_typed(table, cython.cast(cython.pointer[cython.pointer[int32_t]], columns), n, windows)
    if element == UINT32:
        return count_typed(table, cython.cast(cython.pointer[cython.pointer[uint32_t]], columns), n, windows)
    return count_typed(table, cython.cast(cython.pointer[cython.pointer[int64_t]], columns), n, windows)
