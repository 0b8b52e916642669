"""The Triton kernel that adds whole-number labels to a `DeviceCounter`'s table, on an NVIDIA GPU.

Each program counts in shared memory, then adds its totals to the table. Triton has no words for shared memory, and
its own scattered writes first reshuffle a block among the threads, so those few instructions are written in PTX.
"""

from __future__ import annotations

from collections.abc import Callable

import torch
import triton
import triton.language as tl

# Shared memory declared in PTX is limited to 48 KB. It holds every cell if they fit, or else the diagonal.
MOST_BINS = 12_000
WARPS = 16
BYTES_A_THREAD = 32
PROGRAMS_A_PROCESSOR = 4


@triton.jit
def _reserve_shared(BINS: tl.constexpr) -> tl.tensor:
    return tl.inline_asm_elementwise(
        f"{{ .shared .align 4 .b32 bins[{BINS}]; mov.u32 $0, bins; }}", "=r", [], tl.int32, False, 1
    )


@triton.jit
def _take_shared(address: tl.tensor) -> tl.tensor:
    """Reads a bin and leaves it at zero."""
    return tl.inline_asm_elementwise("atom.shared.exch.b32 $0, [$1], 0;", "=r,r", [address], tl.uint32, False, 1)


@triton.jit
def _add_one_shared(address: tl.tensor) -> None:
    tl.inline_asm_elementwise("red.shared.add.u32 [$1], 1;", "=r,r", [address], tl.int32, False, 1)


@triton.jit
def _write(INSTRUCTION: tl.constexpr, pointer: tl.tensor, value: tl.tensor, where: tl.tensor) -> None:
    tl.inline_asm_elementwise(
        f"{{ .reg .pred p; setp.ne.s32 p, $3, 0; @p {INSTRUCTION} [$1], $2; }}",
        "=r,l,l,r",
        [pointer.to(tl.int64), value.to(tl.int64), where.to(tl.int32)],
        tl.int32,
        False,
        1,
    )


@triton.jit
def _widened(labels: tl.tensor) -> tl.tensor:
    """32 bits wide or 64, and opaque, or the compiler would narrow the arithmetic again and pack it in pairs."""
    if labels.dtype != tl.int64:
        labels = tl.inline_asm_elementwise("mov.b32 $0, $1;", "=r,r", [labels.to(tl.int32)], tl.int32, True, 1)
    return labels


@triton.jit
def _count_block(
    actual: tl.tensor,
    predicted: tl.tensor,
    rows: tl.tensor,
    shared: tl.tensor,
    table: tl.tensor,
    strays: tl.tensor,
    LOW: tl.constexpr,
    SIZE: tl.constexpr,
    IGNORE: tl.constexpr,
    BINS: tl.constexpr,
    DIAGONAL: tl.constexpr,
) -> None:
    actual, predicted = _widened(actual), _widened(predicted)
    known_actual = (actual >= LOW) & (actual < LOW + SIZE)
    known_predicted = (predicted >= LOW) & (predicted < LOW + SIZE)
    row = tl.where(known_actual, (actual - LOW).to(tl.int32), SIZE + 1)
    column = tl.where(known_predicted, (predicted - LOW).to(tl.int32), SIZE + 1)
    ignored = actual == IGNORE if IGNORE is not None else ~rows
    row = tl.where(ignored, SIZE + 2, row)
    cell = row * (SIZE + 2) + column
    if DIAGONAL:
        common = (row == column) | ignored
        _write("red.global.add.u64", table + cell, rows, rows & ~common)
        _add_one_shared(shared + 4 * tl.where(rows & common, row, BINS - 1))
    else:
        _add_one_shared(shared + 4 * tl.where(rows, cell, BINS - 1))
    # Any stray will do as the example, so these stores may race.
    stray = rows & ~ignored & ~(known_actual & known_predicted)
    _write("st.global.b64", strays + known_actual.to(tl.int32), tl.where(known_actual, predicted, actual), stray)


@triton.jit
def _count(
    actual: tl.tensor,
    predicted: tl.tensor,
    length: tl.tensor,
    table: tl.tensor,
    strays: tl.tensor,
    LOW: tl.constexpr,
    SIZE: tl.constexpr,
    IGNORE: tl.constexpr,
    BINS: tl.constexpr,
    DIAGONAL: tl.constexpr,
    THREADS: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    """The last bin takes the rows that are counted elsewhere or not at all."""
    threads, offsets = tl.arange(0, THREADS), tl.arange(0, BLOCK)
    shared = _reserve_shared(BINS)
    for first in range(0, BINS, THREADS):
        _take_shared(shared + 4 * tl.minimum(first + threads, BINS - 1))
    tl.debug_barrier()
    start = tl.program_id(0).to(tl.int64) * BLOCK
    # Whole blocks load with no mask, which lets the loads be wide whatever the length.
    while start + BLOCK <= length:
        left, right = tl.load(actual + start + offsets), tl.load(predicted + start + offsets)
        _count_block(left, right, offsets >= 0, shared, table, strays, LOW, SIZE, IGNORE, BINS, DIAGONAL)
        start += tl.num_programs(0) * BLOCK
    if start < length:
        rows = start + offsets < length
        left, right = tl.load(actual + start + offsets, rows, 0), tl.load(predicted + start + offsets, rows, 0)
        _count_block(left, right, rows, shared, table, strays, LOW, SIZE, IGNORE, BINS, DIAGONAL)
    tl.debug_barrier()
    for first in range(0, BINS, THREADS):
        bins = tl.minimum(first + threads, BINS - 1)
        totals = _take_shared(shared + 4 * bins)
        cell = bins * (SIZE + 2) + bins % (SIZE + 2) if DIAGONAL else bins
        _write("red.global.add.u64", table + cell, totals, (totals > 0) & (bins < BINS - 1))


def launcher(
    table: torch.Tensor, strays: torch.Tensor, low: int, size: int, ignore: int | None
) -> Callable[[torch.Tensor, torch.Tensor], None]:
    diagonal = len(table) >= MOST_BINS
    bins = (size + 3 if diagonal else len(table)) + 1
    index = table.device.index if table.is_cuda else -1
    most = torch.cuda.get_device_properties(index).multi_processor_count * PROGRAMS_A_PROCESSOR if table.is_cuda else 2
    constants = table, strays, low, size, None if ignore is None else int(ignore), bins, diagonal, WARPS * 32

    def launch(actual: torch.Tensor, predicted: torch.Tensor) -> None:
        if index >= 0 and torch.cuda.current_device() != index:
            with torch.cuda.device(index):
                return launch(actual, predicted)
        length = actual.shape[0]
        block = WARPS * 32 * min(16, BYTES_A_THREAD // max(actual.itemsize, predicted.itemsize))
        _count[(min(most, -(-length // block)),)](actual, predicted, length, *constants, block, num_warps=WARPS)
        return None

    return launch
