"""Lazy and distributed frames: one group-by on their own engine, through narwhals."""

from __future__ import annotations

import math
from typing import Any

import narwhals as nw
import numpy as np

from fourfold.aliases import Array
from fourfold.errors import InputError, import_extra, plural
from fourfold.labels import MOST_LABELS
from fourfold.sources import batches, memory, names
from fourfold.sources.columns import as_numbers, unwrapped
from fourfold.sources.request import Reading, Request

# With more cells than this, the columns are checked for ids on the engine before the tally is fetched.
_MOST_CELLS_UNCHECKED = MOST_LABELS
_MOST_SCORES_UNCHECKED = 5 * MOST_LABELS


def read(request: Request, data: Any) -> Reading:
    engine = type(data).__module__.partition(".")[0].strip("_")
    if engine.startswith("dask"):
        import_extra("narwhals_dask", "dask")
    elif engine == "pyspark":
        import_extra("pyarrow", "spark")
    frame = nw.from_native(data, pass_through=True)
    if not isinstance(frame, nw.LazyFrame):
        raise InputError(
            f"data= takes a frame, and a {type(data).__name__} is not one. Pass the frame and name its columns."
        )
    schema = frame.collect_schema()
    header = schema.names()
    chosen = [header[position] for position in names.choose(request.given, header, "the data")]
    described, types = [names.describe(name) for name in chosen], [schema[name] for name in chosen]
    for name, dtype in list(zip(described, types))[request.keys :]:
        if not (dtype.is_numeric() or dtype == nw.Boolean):
            raise InputError(f"{name} must hold numbers, but is of type {dtype}. Convert the column to numbers.")
    if engine == "pyspark":
        # Spark reads a dot in a name as a field of a struct.
        frame = nw.from_native(data.toDF(*(f"n{position}" for position in range(len(header)))))
        chosen = [f"n{header.index(name)}" for name in chosen]
    roles = {f"c{position}": name for position, name in enumerate(chosen)}
    if len(set(chosen)) == len(chosen) and not roles.keys() & chosen:
        # Dask would read the source again for each column of a select.
        frame = frame.select(chosen).rename({name: role for role, name in roles.items()})
    else:
        frame = frame.select(**{role: nw.col(name) for role, name in roles.items()})
    if request.grid is not None:
        frame = _on_grid(frame, engine, f"c{request.keys}", types[request.keys], request.grid)
    cells = _fetch(request, frame, described, types[-1], 1.0)
    rows, norms = _numbers(cells, "rows").astype(np.int64), None
    columns = [cells[f"c{position}"] for position in range(request.keys + request.scores)]
    if request.measure:
        sums = _checked_sums(request, cells, described[-1], rows, types[-1].is_integer())
        heaviest, scale = float(sums.max(initial=0)), 1.0
        if request.measure == "weights":
            if heaviest and not 1e-100 < heaviest < 1e100:
                # Their squares left the range of a double, so they are summed again at another scale.
                scale = 2.0 ** min(-math.frexp(heaviest)[1], 1000)
                cells = _fetch(request, frame, described, types[-1], scale)
                rows, sums = _numbers(cells, "rows").astype(np.int64), _numbers(cells, "sum")
                columns = [cells[f"c{position}"] for position in range(len(columns))]
            norms = np.sqrt(_numbers(cells, "squares")) / scale
        columns.append(sums)
    if request.grid is not None:
        steps = _numbers(cells, f"c{request.keys}").astype(np.intp)
        columns[request.keys] = np.append(batches.floors(request.grid), math.nan)[steps]
    return memory.read(request.of(columns), described, positions=False, rows=rows, norms=norms)


def _numbers(cells: Any, name: str) -> Array:
    return as_numbers(unwrapped(cells[name], name, True), name)


def _fetch(request: Request, frame: Any, described: list[str], measure_type: Any, scale: float) -> Any:
    keys = [f"c{position}" for position in range(request.keys + request.scores)]
    sums = {"rows": nw.len()}
    if request.measure:
        given = nw.col(f"c{len(keys)}")
        real = given.cast(nw.Float64)
        derived = {"real": real}
        sums |= {"sum": nw.col("real").sum(), "least": nw.col("real").min(), "present": nw.col("real").count()}
        if request.measure == "weights":
            derived["squares"] = (real * scale) * (real * scale) if scale != 1 else real * real
            sums["squares"] = nw.col("squares").sum()
        elif measure_type.is_integer():
            derived["whole"], sums["whole"] = given.cast(nw.Int64), nw.col("whole").sum()
        else:
            derived["fraction"], sums["fraction"] = real % 1, nw.col("fraction").max()
        frame = frame.with_columns(**derived)
    grouped = frame.group_by(keys, drop_null_keys=False).agg(**sums)
    most = _MOST_SCORES_UNCHECKED if request.scores and request.grid is None else _MOST_CELLS_UNCHECKED
    cells = _collected(grouped.head(most + 1))
    if len(_numbers(cells, "rows")) <= most:
        return cells
    del cells
    distinct = _collected(grouped.select(nw.col(keys[: request.keys]).n_unique()))
    for position in range(request.keys):
        if _numbers(distinct, keys[position])[0] > MOST_LABELS:
            raise batches.too_many_values(described[position], position >= request.keys - request.by)
    return _collected(grouped)


def _collected(frame: Any) -> Any:
    """Something that gives a column for its name."""
    if frame.implementation.is_duckdb():
        # narwhals would collect through pyarrow or pandas, and neither need be installed.
        import nanoarrow

        whole = nanoarrow.Array(frame.to_native())
        return {name: whole.child(position) for position, name in enumerate(frame.columns)}
    return frame.collect(**{"engine": "streaming"} if frame.implementation.is_polars() else {}).to_native()


def _checked_sums(request: Request, cells: Any, name: str, rows: Array, is_integer: bool) -> Array:
    """Engines leave nulls out of a sum, and a negative weight can hide in one."""
    sums, least = _numbers(cells, "sum"), _numbers(cells, "least")
    if absent := int((rows - _numbers(cells, "present")).sum()):
        raise InputError(
            f"{name} has {plural(absent, 'missing value')}. Every row needs a number. Mend or remove those rows."
        )
    batches.check_weights(np.where(least < 0, least, sums).astype(np.float64), name, batches.nowhere)
    if request.measure == "weights":
        return sums
    if sums.sum() >= 2**62:
        raise InputError(f"The sum of {name} is too large for 64 bits. Pass them as weights.")
    if is_integer:
        return _numbers(cells, "whole")
    batches.checked_counts(_numbers(cells, "fraction"), name, batches.nowhere)
    return sums


def _on_grid(frame: Any, engine: str, column: str, dtype: Any, grid: Array) -> Any:
    """With each score replaced by the number of thresholds that it reaches, or -1 if it is not a valid score."""
    thresholds = batches.thresholds_for(np.dtype("f4" if dtype == nw.Float32 else "f8"), grid).astype(np.float64)
    native = frame.with_columns(nw.col(column).cast(nw.Float64)).to_native()
    others = [name for name in frame.columns if name != column]
    if engine == "polars":
        import polars as pl

        steps = pl.col(column).map_batches(
            lambda scores: pl.Series(_steps(scores.to_numpy(), thresholds)), pl.Int32, is_elementwise=True
        )
        return nw.from_native(native.with_columns(steps))
    if engine.startswith("dask"):

        def partition(part: Any) -> Any:
            return part.assign(**{column: _steps(part[column].to_numpy("f8", na_value=np.nan), thresholds)})

        return nw.from_native(native.map_partitions(partition))
    search = (
        f"CASE WHEN {column} < CAST('inf' AS DOUBLE) THEN {_search(column, thresholds.tolist(), 0)} "
        f"ELSE -1 END AS {column}"
    )
    return nw.from_native(
        native.selectExpr(*others, search) if engine == "pyspark" else native.project(", ".join([*others, search]))
    )


def _steps(scores: Array, thresholds: Array) -> Array:
    return np.where(scores < math.inf, thresholds.searchsorted(scores, "right"), -1).astype(np.int32)


def _search(column: str, thresholds: list[float], passed: int) -> str:
    """A binary search in SQL."""
    if not thresholds:
        return str(passed)
    middle = len(thresholds) // 2
    above, below = (
        _search(column, thresholds[middle + 1 :], passed + middle + 1),
        _search(column, thresholds[:middle], passed),
    )
    return f"CASE WHEN {column} >= CAST('{thresholds[middle]!r}' AS DOUBLE) THEN {above} ELSE {below} END"
