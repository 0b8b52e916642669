"""Parquet, which only DuckDB reads."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from fourfold.errors import InputError
from fourfold.sources.files import engine
from fourfold.sources.files.table import FileTable, Record
from fourfold.sources.request import Reading


class Parquet(FileTable):
    unit = "row"

    def read_header(self) -> list[str]:
        self._file = f"read_parquet({engine.path_literal(self.source)}, hive_partitioning=false, binary_as_string=true)"
        schema = list(engine.rows(self, f"DESCRIBE SELECT * FROM {self._file}"))
        self.types = [column[1] for column in schema]
        return [column[0] for column in schema]

    def _select(self) -> str:
        columns = []
        for k, position in enumerate(self.positions):
            kind, column = self.types[position], f"#{position + 1}"
            if kind.endswith("]") or kind.startswith(("STRUCT", "MAP")):
                raise InputError(
                    f"{self.names[k]} of {self.source.name} holds lists or records. Choose a column of single values."
                )
            native = kind in ("VARCHAR", "BOOLEAN", "FLOAT", "DOUBLE") or kind.endswith(
                ("INTEGER", "LINT", "YINT", "BIGINT")
            )
            columns.append(f"{column if native else f'{column}::VARCHAR'} AS c{k}")
        return f"SELECT {', '.join(columns)} FROM {self._file}"

    def number_type(self, position: int) -> str:
        kind = self.types[self.positions[position]]
        return kind if kind in ("FLOAT", "BIGINT", "UBIGINT") else super().number_type(position)

    def scans(self) -> Iterable[str]:
        return [self._select()]

    def records(self) -> Iterator[Record]:
        return enumerate(engine.rows(self, self._select()), 1)

    def count(self, large: bool) -> Reading | None:
        return super().count(True)
