"""One DuckDB for all the files of a call: starting it takes longer than counting a small file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from fourfold.kernels import threads

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


class Database:
    """Started on first use, and again after `close`."""

    def __init__(self) -> None:
        self._started: DuckDBPyConnection | None = None

    @contextmanager
    def connection(self, megabytes_a_thread: int) -> Iterator[DuckDBPyConnection]:
        import duckdb

        count = threads.available()
        if self._started is None:
            settings: dict[str, Any] = {
                "threads": count,
                "temp_directory": "",
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "enable_external_file_cache": False,
            }
            self._started = duckdb.connect(config=settings)
        with self._started.cursor() as connection:
            connection.execute(
                f"SET memory_limit='{megabytes_a_thread * (count + 1)}MB'; "
                "SET enable_progress_bar=true; SET enable_progress_bar_print=false"
            )
            try:
                yield connection
            except BaseException as error:
                # An abandoned query may outlive the database.
                with suppress(duckdb.ConnectionException):
                    connection.interrupt()
                # This is how DuckDB reports Ctrl-C.
                if type(error) is RuntimeError and "interrupted" in str(error):
                    raise KeyboardInterrupt from None
                raise

    def close(self) -> None:
        if self._started is not None:
            self._started.close()
            self._started = None
