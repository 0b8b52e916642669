"""Columns that are in this process."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np

from fourfold.aliases import Array, Label
from fourfold.errors import InputError
from fourfold.kernels.axes import Column
from fourfold.kernels.encoding import encode
from fourfold.labels import plain
from fourfold.sources import batches
from fourfold.sources.columns import as_labels, as_numbers, column_names, one_dimensional, unwrapped
from fourfold.sources.kinds import check_aligned, kind_of
from fourfold.sources.request import Reading, Request


def read(
    request: Request,
    names: Sequence[str] | None = None,
    positions: bool = True,
    rows: Array | None = None,
    norms: Array | None = None,
) -> Reading:
    """Without `positions`, the rows are not the user's own in order, so no message names one.

    `rows` and `norms` are the sums of an engine that has grouped the rows already.
    """
    columns = list(request.given.values())
    names = names or list(request.given)
    shape = None
    orders = []
    if not _are_plain_arrays(columns):
        check_aligned(request.given)
        for module in {kind_of(type(column)) for column in columns}:
            if hasattr(module, "count") and (reading := module.count(request)):
                return reading  # type: ignore[no-any-return]
        columns, shape = prepared(request, names)
        orders = [column.order for column in columns[: request.keys - request.by] if getattr(column, "order", None)]
    where = partial(row_name, shape) if positions else batches.nowhere
    reading = batches.count(request, names, columns, where, rows, norms)
    reading.orders, reading.locate = orders, partial(locate, columns, where)
    return reading


def _are_plain_arrays(columns: list[Any]) -> bool:
    """Whether the columns are ready as they are, which spares a small call most of its time."""
    length = -1
    for column in columns:
        if type(column) is not np.ndarray or column.dtype not in _READY or column.ndim != 1:
            return False
        if length != len(column):
            if length >= 0:
                return False
            length = len(column)
    return True


_READY = frozenset(map(np.dtype, "?bBhHiIlLqQfd"))


def prepared(request: Request, names: Sequence[str]) -> tuple[list[Any], tuple[int, ...] | None]:
    """The columns as the kernels take them, and their shape if they were flattened."""
    keys = request.keys
    values = [unwrapped(value, name, k >= keys) for k, (name, value) in enumerate(zip(names, request.given.values()))]
    shapes = [
        (value.length,)
        if type(value) is Column
        else getattr(value, "shape", None) or (len(value) if type(value) in (list, tuple) else 0,)
        for value in values
    ]
    if request.flatten and any(len(shape) > 1 for shape in shapes):
        check_same_shape(names, shapes)
        headers = [header for header in map(column_names, request.given.values()) if header is not None]
        if any(header != headers[0] and set(header) == set(headers[0]) for header in headers):
            raise InputError("These frames have the same columns in different orders. Put them in one order.")
    columns = []
    for position, (name, value) in enumerate(zip(names, values)):
        if isinstance(value, np.ndarray):
            value = one_dimensional(value, name, request.flatten, position >= keys)
        columns.append(as_labels(value) if position < keys else as_numbers(value, name))
    check_same_length(names, [shape[0] for shape in shapes])
    return columns, shapes[0] if request.flatten and len(shapes[0]) > 1 else None


def check_same_length(names: Sequence[str], lengths: Sequence[int]) -> None:
    for name, length in zip(names, lengths):
        if length != lengths[0]:
            raise InputError(
                f"{names[0]} has {lengths[0]} rows and {name} has {length}. Each needs one entry for every row, "
                "in the same order."
            )


def check_same_shape(names: Sequence[str], shapes: Sequence[tuple[int, ...]]) -> None:
    # Axes of length 1 after the first do not change the order of the rows.
    outlines = [(shape[0], *(size for size in shape[1:] if size != 1)) for shape in shapes]
    for name, shape, outline in zip(names, shapes, outlines):
        if outline != outlines[0]:
            raise InputError(
                f"{names[0]} has shape {tuple(shapes[0])} and {name} has shape {tuple(shape)}. flatten=True needs "
                "equal shapes. If one has a class axis, take its argmax."
            )


def row_name(shape: tuple[int, ...] | None, row: int) -> str:
    if shape is None:
        return f"row {row} (counting from 0)"
    return f"position {tuple(map(int, np.unravel_index(row, shape)))}"


def locate(columns: list[Any], where: batches.Where, position: int, labels: Collection[Label]) -> str | None:
    values, codes = encode(columns[position])
    found = np.array([plain(value) in labels for value in values])[codes]
    return where(int(found.argmax())) if found.any() else None
