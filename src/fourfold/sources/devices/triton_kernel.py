"""The Triton kernel that adds whole-number labels to a `DeviceCounter`'s table."""

from __future__ import annotations

from collections.abc import Callable

import torch
import triton
import triton.language as tl

# A histogram's cost grows with its bins. Up to these many it holds every cell, or else the diagonal.
MOST_BINS_FOR_CELLS = 512
MOST_BINS_FOR_DIAGONAL = 256
BLOCK = 2048
WARPS = 4
PROGRAMS_A_PROCESSOR = 16


@triton.jit
def _count_block(
    actual: tl.tensor,
    predicted: tl.tensor,
    rows: tl.tensor,
    table: tl.tensor,
    strays: tl.tensor,
    LOW: tl.constexpr,
    SIZE: tl.constexpr,
    IGNORE: tl.constexpr,
    BINS: tl.constexpr,
    DIAGONAL: tl.constexpr,
) -> tl.tensor:
    """Returns the histogram of the common cells, and adds the other rows straight to the table."""
    if actual.dtype.primitive_bitwidth < 32:
        actual = actual.to(tl.int32)
    if predicted.dtype.primitive_bitwidth < 32:
        predicted = predicted.to(tl.int32)
    known_actual = (actual >= LOW) & (actual < LOW + SIZE)
    known_predicted = (predicted >= LOW) & (predicted < LOW + SIZE)
    row = (actual - LOW).to(tl.int32)
    column = (predicted - LOW).to(tl.int32)
    ignored = rows & (actual == IGNORE) if IGNORE is not None else rows & ~rows
    counted = rows & ~ignored
    common = counted & known_actual & known_predicted
    if DIAGONAL:
        common = common & (row == column) & (row < BINS - 2)
    rest = counted & ~common
    cell = tl.where(known_actual, row, SIZE + 1) * (SIZE + 2) + tl.where(known_predicted, column, SIZE + 1)
    tl.atomic_add(table + cell, 1, mask=rest, sem="relaxed")
    # Any stray will do as the example, so these stores may race.
    side = known_actual.to(tl.int32)
    tl.store(
        strays + side,
        tl.where(known_actual, predicted, actual).to(tl.int64),
        mask=counted & ~(known_actual & known_predicted),
    )
    bins = row if DIAGONAL else row * SIZE + column
    return tl.histogram(tl.where(common, bins, tl.where(ignored, BINS - 2, BINS - 1)), BINS)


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
    BLOCK: tl.constexpr,
) -> None:
    offsets = tl.arange(0, BLOCK)
    totals = tl.zeros([BINS], tl.int32)
    start = tl.program_id(0).to(tl.int64) * BLOCK
    # Whole blocks load with no mask, which lets the loads be wide whatever the length.
    while start + BLOCK <= length:
        first, second = tl.load(actual + start + offsets), tl.load(predicted + start + offsets)
        totals += _count_block(first, second, offsets >= 0, table, strays, LOW, SIZE, IGNORE, BINS, DIAGONAL)
        start += tl.num_programs(0) * BLOCK
    if start < length:
        rows = start + offsets < length
        first, second = tl.load(actual + start + offsets, rows), tl.load(predicted + start + offsets, rows)
        totals += _count_block(first, second, rows, table, strays, LOW, SIZE, IGNORE, BINS, DIAGONAL)
    bins = tl.arange(0, BINS)
    cell = bins * (SIZE + 3) if DIAGONAL else bins // SIZE * (SIZE + 2) + bins % SIZE
    cell = tl.where(bins == BINS - 2, (SIZE + 2) * (SIZE + 2), cell)
    tl.atomic_add(table + cell, totals.to(tl.int64), mask=(totals > 0) & (bins < BINS - 1), sem="relaxed")


def launcher(
    table: torch.Tensor, strays: torch.Tensor, low: int, size: int, ignore: int | None
) -> Callable[[torch.Tensor, torch.Tensor], None]:
    diagonal = size * size + 2 > MOST_BINS_FOR_CELLS
    bins = max(
        32,
        min(triton.next_power_of_2(size + 2), MOST_BINS_FOR_DIAGONAL)
        if diagonal
        else triton.next_power_of_2(size * size + 2),
    )
    index = table.device.index if table.is_cuda else -1
    most = torch.cuda.get_device_properties(index).multi_processor_count * PROGRAMS_A_PROCESSOR if table.is_cuda else 2
    constants = table, strays, low, size, None if ignore is None else int(ignore), bins, diagonal, BLOCK

    def launch(actual: torch.Tensor, predicted: torch.Tensor) -> None:
        if index >= 0 and torch.cuda.current_device() != index:
            with torch.cuda.device(index):
                return launch(actual, predicted)
        length = actual.shape[0]
        _count[(min(most, -(-length // BLOCK)),)](actual, predicted, length, *constants, num_warps=WARPS)
        return None

    return launch
