"""Tensors on an accelerator. Only their counts come to the host."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import torch

from fourfold.aliases import Array, Label
from fourfold.errors import InputError
from fourfold.labels import MOST_LABELS
from fourfold.sources import batches, memory
from fourfold.sources.columns import check_class_axis
from fourfold.sources.devices.counter import MOST_CELLS, DeviceCounter, Sums, aligned, is_whole, on_device
from fourfold.sources.kinds.torch import read as to_host
from fourfold.sources.request import Reading, Request

__all__ = ["DeviceCounter", "aligned", "can_sum", "check_top_classes", "fits", "read", "top_classes"]

_WIDEST_WINDOW = 2048
# Stands for the top class of a row with a NaN or infinite score, until the host can refuse it.
BAD_SCORE = -(2**63)


def read(request: Request) -> Reading | None:
    """None where the rows themselves are needed, as they are for exact scores."""
    if request.scores or not can_sum(request):
        return None
    given = list(request.given.values())
    columns = aligned(list(request.given), given, request.flatten, request.keys)
    if not len(columns[0]):
        return None
    reading = _by_table(request, columns) or _by_sorting(request, columns)
    if reading is not None:
        shape = tuple(given[0].shape) if request.flatten and given[0].ndim > 1 else None
        reading.locate = partial(_locate, columns, partial(memory.row_name, shape))
    return reading


def can_sum(request: Request) -> bool:
    """Apple's GPUs have no 64-bit floats to sum weights in, and PyTorch can do little with wide unsigned types."""
    return not any(
        column.is_sparse
        or column.dtype in (torch.uint16, torch.uint32, torch.uint64)
        or (column.is_mps and request.measure)
        for column in request.given.values()
    )


def fits(labels: Collection[Label], grid: Array | None) -> bool:
    return len(labels) * len(labels if grid is None else grid) <= MOST_CELLS


def top_classes(scores: Any, labels: Sequence[int] | None, request: Request) -> Any:
    """The label of each row's highest score, or None if the labels are not whole numbers."""
    if labels is None and request.labels is not None:
        return None
    classes = len(labels) if labels else scores.shape[1] if scores.ndim > 1 else 2
    check_class_axis(tuple(scores.shape), classes, "predicted", request.flatten)
    highest, top = scores.detach().max(dim=1)
    if labels and tuple(labels) != tuple(range(classes)):
        top = on_device(labels, torch.int64, top.device)[top]
    return top.masked_fill(~(highest < math.inf), BAD_SCORE)


def check_top_classes(reading: Reading) -> Reading:
    if BAD_SCORE in reading.tally.values[-1]:
        raise InputError(
            "predicted has a score that is NaN or +inf, so that row has no top class. Mend the model's output."
        )
    return reading


def _by_table(request: Request, columns: list[Any]) -> Reading | None:
    if len(columns) != 2 or not all(map(is_whole, columns)):
        return None
    booleans = all(column.dtype == torch.bool for column in columns)
    if request.labels is not None and all(isinstance(label, int) for label in request.labels):
        ends = [min(request.labels), max(request.labels)]
    else:
        ends = (
            [0, 1] if booleans else torch.stack([end.long() for column in columns for end in column.aminmax()]).tolist()
        )
    if max(ends) - min(ends) >= _WIDEST_WINDOW or max(map(abs, ends)) >= 2**30:
        return None
    counter = DeviceCounter(range(min(ends), max(ends) + 1), request.ignore, None, columns[0].device)
    counter.add(columns[0], columns[1], None)
    return None if counter.saw_strays() else counter.reading()


def _by_sorting(request: Request, columns: list[Any]) -> Reading | None:
    """None if a weight or count is bad, for the host to say which."""
    keys, names = columns[: request.keys], list(request.given)
    cell = torch.zeros(len(keys[0]), dtype=torch.int64, device=keys[0].device)
    for position, column in enumerate(keys):
        if column.is_floating_point():
            # As bits, so that NaNs are equal.
            column = column.view({2: torch.int16, 4: torch.int32, 8: torch.int64}.get(column.itemsize, torch.int8))
        values, codes = column.unique(return_inverse=True)
        if len(values) > MOST_LABELS:
            raise batches.too_many_values(names[position], position >= request.keys - request.by)
        cells, cell = (cell * len(values) + codes).unique(return_inverse=True)
    example = cells.scatter(0, cell, torch.arange(len(cell), device=cell.device))
    found = [to_host(column[example], False) for column in keys]
    sums = Sums(len(cells), cell.device)
    if request.measure == "counts":
        counts = columns[-1].long()
        if not ((counts == columns[-1]) & (counts >= 0)).all() or counts.double().sum() > 2**62:
            return None
        return batches.count(
            request, names, [*found, sums.rows.index_add_(0, cell, counts).cpu().numpy()], batches.nowhere
        )
    sums.add(cell, columns[-1] if request.measure else None)
    if sums.bad_weight() is not None:
        return None
    rows, weights, norms = sums.of(torch.arange(len(cells), device=cell.device))
    return batches.count(request, names, found if weights is None else [*found, weights], batches.nowhere, rows, norms)


def _locate(columns: list[Any], where: batches.Where, position: int, labels: Collection[Label]) -> str | None:
    return memory.locate([to_host(columns[position], False)], where, 0, labels)
