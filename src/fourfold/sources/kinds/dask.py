"""Dask arrays and series: each block is tallied by a worker, and only tallies travel."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from fourfold.errors import InputError, import_extra
from fourfold.sources import batches, memory
from fourfold.sources.columns import one_dimensional
from fourfold.sources.request import Reading, Request

_FAN_IN = 16


def read(value: Any, numeric: bool) -> Any:
    raise InputError("A Dask collection would have to come to this process whole. If it fits, call .compute() on it.")


def count(request: Request) -> Reading:
    dask, arrays = import_extra("dask", "dask"), import_extra("dask.array", "dask")
    columns = list(request.given.values())
    template = request.of([None] * len(columns))
    if all(hasattr(column, "to_frame") and dask.is_dask_collection(column) for column in columns):
        if len({column.npartitions for column in columns}) > 1:
            raise InputError(
                "These Dask series are partitioned differently. Put them in one frame, and pass it as data=."
            )
        blocks = [column.to_delayed(optimize_graph=False) for column in columns]
    else:
        columns = _aligned(request, arrays, [_as_array(column, arrays) for column in columns])
        blocks = [column.to_delayed(optimize_graph=False).ravel() for column in columns]
    parts = [dask.delayed(_count_block)(template, *block) for block in zip(*blocks)]
    while len(parts) > 1:
        fold = dask.delayed(partial(batches.folded, template))
        parts = [fold(parts[start : start + _FAN_IN]) for start in range(0, len(parts), _FAN_IN)]
    return parts[0].compute()  # type: ignore[no-any-return]


def _as_array(column: Any, arrays: Any) -> Any:
    if hasattr(column, "to_dask_array"):
        return column.to_dask_array(lengths=True)
    if isinstance(column, arrays.Array):
        return column
    return arrays.from_array(
        np.array(column, object) if isinstance(column, (list, tuple)) else np.asanyarray(column), chunks=-1
    )


def _aligned(request: Request, arrays: Any, columns: list[Any]) -> list[Any]:
    names = list(request.given)
    if any(np.isnan(column.shape).any() for column in columns):
        if len({column.numblocks for column in columns}) == 1:
            return columns
        columns = [column.copy().compute_chunk_sizes() for column in columns]
    shapes = [column.shape or (0,) for column in columns]
    if request.flatten and any(len(shape) > 1 for shape in shapes):
        memory.check_same_shape(names, shapes)
    if not request.flatten or len(set(shapes)) > 1:
        columns = [
            one_dimensional(c, name, request.flatten, k >= request.keys)
            for k, (name, c) in enumerate(zip(names, columns))
        ]
    memory.check_same_length(names, [shape[0] for shape in shapes])
    finest = max(columns, key=lambda column: column.npartitions)
    return [column.rechunk(finest.chunks) for column in columns]


def _count_block(template: Request, *columns: Any) -> Reading:
    request = template.of(columns)
    reading = memory.read(request, positions=False)
    reading.locate = None
    return batches.folded(request, [reading]) if request.scores else reading
