"""One JSON object a line."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from fourfold.errors import InputError, shown
from fourfold.labels import NOT_ONE_VALUE
from fourfold.sources.files.table import FileTable, Record
from fourfold.sources.request import Reading

_KEY_SEARCH = 1000


class JsonLines(FileTable):
    def _objects(self) -> Iterator[tuple[int, dict[str, Any]]]:
        with self.lines() as lines:
            for number, line in enumerate(lines, 1):
                if not line.strip():
                    continue
                try:
                    row = json.loads(line)
                except (ValueError, RecursionError):
                    row = None
                if not isinstance(row, dict):
                    raise InputError(
                        f"{self.place(number)} is not one whole JSON object. JSON Lines has one on each line."
                    )
                yield number, row

    def read_header(self) -> list[str]:
        return list(dict.fromkeys(key for _, row in islice(self._objects(), _KEY_SEARCH) for key in row))

    def records(self) -> Iterator[Record]:
        keys = [self.header[position] for position in self.positions]
        for number, row in self._objects():
            cells = [row.get(key) for key in keys]
            for position, cell in enumerate(cells):
                if isinstance(cell, (list, dict)):
                    raise InputError(f"At {self.place(number)}: {NOT_ONE_VALUE.format(shown(cell))}")
                if isinstance(cell, bool) and position < self.request.keys:
                    cells[position] = str(cell).lower()
            yield number, cells

    def scans(self) -> Iterable[str]:
        if self.options.encoding:
            return
        from fourfold.sources.files.engine import name_literal, path_literal

        keys = [name_literal(self.header[position]) for position in self.positions]
        columns = ", ".join(f"{key}: 'VARCHAR'" for key in dict.fromkeys(keys))
        wanted = ", ".join(f"{key} AS c{k}" for k, key in enumerate(keys))
        yield (
            f"SELECT {wanted} FROM read_json({path_literal(self.source)}, format='newline_delimited', records=true, "
            f"columns={{{columns}}}, hive_partitioning=false, "
            f"compression='{'gzip' if self.source.compressed else 'uncompressed'}')"
        )

    def doubts(self, reading: Reading) -> bool:
        """As text, a bare NaN or a list cannot be told from a string that spells one."""
        return any(
            value and (value == "NaN" or value[0] in "[{") for values in reading.tally.values for value in values
        )
