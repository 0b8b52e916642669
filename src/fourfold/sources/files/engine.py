"""Counting a file with DuckDB: grouped there if that is small, else streamed to the kernels."""

from __future__ import annotations

import glob
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, NoReturn

import duckdb
import numpy as np

from fourfold.errors import InputError
from fourfold.sources import batches
from fourfold.sources.columns import as_labels
from fourfold.sources.files.opening import Source
from fourfold.sources.request import Reading

if TYPE_CHECKING:
    from fourfold.sources.files.table import FileTable


class Unsure(Exception):
    """A number is missing or not valid. It may be in a row that a more careful scan passes over."""


class Unreadable(Exception):
    """DuckDB gave up. Reading row by row will either manage, or name the line."""


def text_literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def name_literal(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def path_literal(source: Source) -> str:
    # DuckDB expands wildcards, and would read p1.csv for p[1].csv.
    return text_literal(glob.escape(str(source.path)))


def rows(table: FileTable, query: str) -> Iterator[tuple[Any, ...]]:
    try:
        with table.database.connection(1024) as connection:
            connection.execute(query)
            while batch := connection.fetchmany(10_000):
                yield from batch
    except duckdb.Error as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{table.source.name} cannot be read, and may be cut short or damaged: {cause}") from error


def count(table: FileTable, scan: str) -> Reading | None:
    try:
        with _checksum_verified(table.source):
            if table.request.keys == len(table.positions):
                with suppress(duckdb.OutOfMemoryException):
                    return _grouped(table, scan)
            return batches.joined(table.request, _streamed(table, scan))
    except duckdb.Error as error:
        raise Unreadable from error


@contextmanager
def _checksum_verified(source: Source) -> Iterator[None]:
    """DuckDB does not check a gzip file's checksum, so a second thread does."""
    if not source.compressed:
        yield
        return
    failures: list[Exception] = []
    abandoned = threading.Event()

    def read_through() -> None:
        try:
            with source.open() as file:
                while file.read(1 << 22) and not abandoned.is_set():
                    pass
        except Exception as error:
            failures.append(error)

    reader = threading.Thread(target=read_through)
    reader.start()
    try:
        yield
        reader.join()
    finally:
        abandoned.set()
        reader.join()
    if failures:
        raise failures[0]


def _watch(table: FileTable, connection: duckdb.DuckDBPyConnection, percent_when_read: int) -> None:
    def probe() -> float:
        with suppress(duckdb.Error):
            return min(max(connection.query_progress(), 0) / percent_when_read, 1.0)
        return 1.0

    table.progress.probe = probe


def _grouped(table: FileTable, scan: str) -> Reading | None:
    with table.database.connection(32) as connection:
        # DuckDB takes listing the groups for half of the work.
        _watch(table, connection, 50)
        *keys, counts = connection.execute(f"SELECT *, count(*) AS n FROM ({scan}) GROUP BY ALL").fetchnumpy().values()
    if not len(counts):
        return None
    return batches.count(table.request, table.names, [as_labels(key) for key in keys], _unsure, np.asarray(counts))


def _unsure(row: int) -> NoReturn:
    raise Unsure


def _streamed(table: FileTable, scan: str) -> Iterator[Reading]:
    import nanoarrow

    from fourfold.sources.kinds.arrow import read_arrays

    keys, width = table.request.keys, len(table.positions)
    columns = [f"c{k}" if k < keys else _number(table, k) for k in range(width)]
    with table.database.connection(512) as connection:
        _watch(table, connection, 100)
        connection.execute("SET preserve_insertion_order=false; SET arrow_large_buffer_size=true")
        stream = nanoarrow.c_array_stream(connection.sql(f"SELECT {', '.join(columns)} FROM ({scan})"))
        while True:
            try:
                batch = next(stream, None)
            except RuntimeError as error:
                raise Unreadable from error
            if batch is None:
                return
            if batch.length:
                arrays = [read_arrays([batch.child(k)], k >= keys) for k in range(width)]
                yield batches.count(
                    table.request, table.names, [*map(as_labels, arrays[:keys]), *arrays[keys:]], _unsure
                )


def _number(table: FileTable, position: int) -> str:
    column = f"c{position}"
    if table.is_count(position):
        return (
            f"CASE WHEN regexp_full_match({column}::VARCHAR, ' *[0-9]+(\\.0)? *') THEN TRY_CAST({column} AS BIGINT) END"
        )
    if table.decimal_comma:
        column = f"replace({column}, ',', '.')"
    return f"TRY_CAST({column} AS {table.number_type(position)})"
