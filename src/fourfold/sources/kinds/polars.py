"""Polars series and frames."""

from __future__ import annotations

from typing import Any

import polars as pl

from fourfold.errors import InputError
from fourfold.sources.kinds import arrow


def read(value: Any, numeric: bool) -> Any:
    if isinstance(value, pl.DataFrame):
        return read(value.to_series(), numeric) if value.width == 1 else value.to_numpy()
    if not isinstance(value, pl.Series):
        raise InputError(f"A Polars {type(value).__name__} is not a column. Pass the frame as data=, and name the columns.")
    dtype = value.dtype
    if isinstance(dtype, pl.Array) or (numeric and (dtype.is_float() or isinstance(dtype, pl.Boolean))):
        return value.to_numpy()
    if isinstance(dtype, (pl.Object, pl.Null, pl.Decimal, pl.Int128)) or dtype.is_temporal():
        return value.to_list()
    return arrow.read(value, numeric)
