"""Polars series and frames."""

from __future__ import annotations

from typing import Any

import numpy as np
import polars as pl

from fourfold.errors import InputError
from fourfold.kernels.axes import Column, array_chunk
from fourfold.sources.kinds import arrow


def read(value: Any, numeric: bool) -> Any:
    if isinstance(value, pl.DataFrame):
        return read(value.to_series(), numeric) if value.width == 1 else value.to_numpy()
    if not isinstance(value, pl.Series):
        raise InputError(
            f"A Polars {type(value).__name__} is not a column. Pass the frame as data=, and name the columns."
        )
    dtype = value.dtype
    if isinstance(dtype, pl.Array) or (numeric and (dtype.is_float() or isinstance(dtype, pl.Boolean))):
        return value.to_numpy()
    if isinstance(dtype, (pl.Object, pl.Null, pl.Decimal, pl.Int128)) or dtype.is_temporal():
        return value.to_list()
    if isinstance(dtype, (pl.Categorical, pl.Enum)) and not numeric and hasattr(value.cat, "to"):
        return _by_codes(value)
    return arrow.read(value, numeric)


def _by_codes(series: pl.Series) -> Column:
    """Exporting a categorical to Arrow would renumber every row."""
    codes, dtype = series.to_physical(), series.dtype
    physical, read = codes.dtype, arrow.read(codes, False)
    return Column(
        read.chunks if isinstance(read, Column) else [array_chunk(np.asarray(read, getattr(read, "dtype", int)))],
        lambda found: pl.Series(found, dtype=physical).cat.to(dtype).to_list(),
        dtype.categories.to_list() if isinstance(dtype, pl.Enum) else None,
    )
