"""Columns by name from a frame: in place if it is in memory, by its own engine if it is lazy."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from fourfold.errors import InputError
from fourfold.sources import memory, names
from fourfold.sources.columns import column_names
from fourfold.sources.request import Reading, Request

_LAZY = ("dask", "dask_expr", "pyspark", "duckdb", "_duckdb")


def read(request: Request, data: Any) -> Reading:
    if type(data).__module__.partition(".")[0] in _LAZY or type(data).__name__ == "LazyFrame":
        from fourfold.sources import engines

        return engines.read(request, data)
    header = header_of(data)
    chosen = [header[position] for position in names.choose(request.given, header, "the data")]
    return memory.read(request.of([data[name] for name in chosen]), [names.describe(name) for name in chosen])


def header_of(data: Any) -> list[Any]:
    if isinstance(data, Mapping):
        return list(data)
    if (header := column_names(data)) is not None:
        return header
    if fields := getattr(getattr(data, "dtype", None), "names", None):
        return list(fields)
    raise InputError(f"data= takes a data frame, a dict of columns, or paths to files; got a {type(data).__name__}.")
