"""Every way of holding a column of labels, and slow, plain references to check against."""

import csv
import gzip
import json
from collections import Counter
from itertools import pairwise

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq


def objects(values):
    array = np.empty(len(values), object)
    array[:] = values
    return array


def masked(values):
    filler = next((value for value in values if value is not None), 0)
    return np.ma.array([filler if value is None else value for value in values], mask=[v is None for v in values])


def chunked(values, encode=lambda array: array):
    kind, cuts = pa.array(values).type, [0, len(values) // 3, len(values) // 3, len(values)]
    return pa.chunked_array([encode(pa.array(values[a:b], kind)) for a, b in pairwise(cuts)])


ANY_LABELS = {
    "list": list,
    "tuple": tuple,
    "iterator": iter,
    "object array": objects,
    "strided object array": lambda values: objects([v for v in values[::-1] for _ in range(2)])[::-2],
    "masked array": masked,
    "pandas": pd.Series,
    "pandas object": lambda values: pd.Series(values, dtype=object),
    "pandas nullable": lambda values: pd.Series(pd.array(values)),
    "pandas categorical": lambda values: pd.Series(values, dtype="category"),
    "pandas arrow": lambda values: pd.Series(pd.arrays.ArrowExtensionArray(chunked(values))),
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow slice": lambda values: pa.array([*values[:3], *values, *values[:2]])[len(values[:3]) :][: len(values)],
    "arrow chunks": chunked,
    "arrow dictionary": lambda values: pa.array(values).dictionary_encode(),
    "arrow dictionary chunks": lambda values: chunked(values, lambda array: array.dictionary_encode()),
}
TEXT_LABELS = {
    "StringDType": lambda values: np.array(values, np.dtypes.StringDType(na_object=None)),
    "pandas python strings": lambda values: pd.Series(values, dtype=pd.StringDtype("python")),
    "polars categorical": lambda values: pl.Series(values, dtype=pl.Categorical),
    "arrow large": lambda values: pa.array(values, pa.large_string()),
    "arrow view": lambda values: pa.array(["x", *values], pa.string_view())[1:],
    "fresh strings": lambda values: [value and "".join(list(value)) for value in values],
}


def holders_for(values):
    found = dict(ANY_LABELS)
    if any(isinstance(value, str) for value in values):
        found |= TEXT_LABELS
    if None not in values:
        found["array"] = np.array
    return found


def write_text(path, columns, separator=",", opener=open):
    with opener(path, "wt", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([list(columns), *zip(*columns.values())])


def write_workbook(path, columns):
    book = openpyxl.Workbook()
    for row in [list(columns), *zip(*columns.values())]:
        book.active.append(row)
    book.save(path)


WRITERS = {
    "csv": write_text,
    "tsv": lambda path, columns: write_text(path, columns, "\t"),
    "csv.gz": lambda path, columns: write_text(path, columns, ";", gzip.open),
    "jsonl": lambda path, columns: path.write_text(
        "".join(json.dumps(dict(zip(columns, row))) + "\n" for row in zip(*columns.values()))
    ),
    "parquet": lambda path, columns: pq.write_table(pa.table(columns), path),
    "xlsx": write_workbook,
}


def plain_count(*columns, weights=None):
    cells = Counter()
    for position, row in enumerate(zip(*columns)):
        cells[row] += 1 if weights is None else weights[position]
    return {row: count for row, count in cells.items() if count}


def noisy(rng, rows, classes, accuracy=0.7):
    actual = rng.integers(classes, size=rows)
    return actual, np.where(rng.random(rows) < accuracy, actual, rng.integers(classes, size=rows))
