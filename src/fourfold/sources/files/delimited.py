"""CSV and its relatives. The header and separator are found here, because DuckDB's sniffer can drop rows."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from fourfold.errors import InputError, shown
from fourfold.sources import names
from fourfold.sources.files.cells import as_text
from fourfold.sources.files.table import HEADER_SEARCH, LONGEST_LINE, THOUSANDS, GridTable, Record
from fourfold.sources.request import Reading

_SEPARATORS = ",\t;|"


class Delimited(GridTable):
    blank_rows_filtered = False

    def _parsed(self, lines: Iterable[str], separator: str, strict: bool) -> Iterator[list[str]]:
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
        padding = re.compile(f'(?<!")((?:"")*") +(?={re.escape(separator)}|\r|$)')
        tidy = (padding.sub(r"\1", line) if '" ' in line else line for line in lines)
        return csv.reader(tidy, delimiter=separator, skipinitialspace=True, strict=strict)

    def read_header(self) -> list[str]:
        with self.lines() as lines:
            head = list(islice(lines, HEADER_SEARCH))
        if head and "\0" in head[0]:
            raise UnicodeDecodeError(self.options.encoding or "utf-8", b"\0", 0, 1, "a zero byte")
        options = []
        for separator in _SEPARATORS:
            if any(separator in line for line in head) or separator == ",":
                rows = list(self._parsed(head, separator, False))
                at = self.find_header(rows)
                below = [row for row in rows[(at or 0) + 1 :] if row]
                fits = at is not None and sum(len(row) == len(rows[at]) for row in below)
                options.append(((at is not None, fits, len(self.likeliest_header(rows))), separator, rows, at, below))
        _, self.separator, rows, at, below = max(options, key=lambda option: option[0])
        if at is None:
            return self.likeliest_header(rows)
        self.rows_above = at
        self.check_titles(rows[:at], rows[at], below)
        numeric = names.choose(self.request.given, rows[at], self.source.name)[self.request.keys :]
        commas = [row[k].strip() for row in below for k in numeric if k < len(row) and "," in row[k]]
        self.decimal_comma = self.separator == ";" or not all(map(THOUSANDS.match, commas))
        # DuckDB takes the first line end for that of all rows, and miscounts the lines to skip if they hold quotes.
        self.line_ends = {line[len(line.rstrip("\r\n")) :] for line in head} - {""}
        self.plain_start = len(self.line_ends) == 1 and not any('"' in line for line in head[:at])
        return rows[at]

    def records(self) -> Iterator[Record]:
        return self.wanted(self._rows())

    def _rows(self) -> Iterator[Record]:
        with self.lines() as lines:
            above = self._parsed(lines, self.separator, False)
            for _ in islice(above, self.rows_above + 1):
                pass
            reader = self._parsed(lines, self.separator, True)
            number = first = above.line_num + 1  # type: ignore[attr-defined]
            try:
                for row in reader:
                    following = first + reader.line_num  # type: ignore[attr-defined]
                    if following > number + 1:
                        self._check_one_line(row, number)
                    yield number, row
                    number = following
            except csv.Error as error:
                raise InputError(
                    f"{self.place(number)} has a quote that is not closed, or text after a closing quote. "
                    'Mend that row; a quote inside quoted text is written twice, as "".'
                ) from error

    def _check_one_line(self, row: list[str], number: int) -> None:
        for position in self.positions:
            if position < len(row) and self._spans_rows(row[position]):
                raise InputError(
                    f"{self.place(number)} has a label that runs over several lines, {shown(row[position])}, "
                    "so a quote is probably left open. Mend that row."
                )

        lines = (line.split(self.separator) for line in self.separator.join(row).splitlines())
        labels = self.positions[: self.request.keys]
        whole_rows = sum(
            len(cells) == len(self.header) and all(as_text(cells[k]) in self.first_labels for k in labels)
            for cells in lines
        )
        if whole_rows > 1:
            raise InputError(
                f"{self.place(number)} opens a quote that takes in the rows below it. "
                'Mend that row; a quote inside quoted text is written twice, as "".'
            )

    def _has_quotes(self) -> bool:
        with self.source.open() as file:
            return any(b'"' in block for block in iter(lambda: file.read(1 << 18), b""))

    def _spans_rows(self, cell: str) -> bool:
        return self.separator in cell and ("\n" in cell.strip() or "\r" in cell.strip())

    def scans(self) -> Iterable[str]:
        if self.options.encoding not in (None, "utf-8", "utf8", "UTF-8", "utf-8-sig") or not self.plain_start:
            return
        from fourfold.sources.files.engine import path_literal, text_literal

        every = [f"f{position}" for position in range(len(self.header))]
        wanted = ", ".join(f"f{position} AS c{k}" for k, position in enumerate(self.positions))
        scan = (
            f"SELECT {wanted} FROM read_csv({path_literal(self.source)}, auto_detect=false, header=true, "
            f"skip={self.rows_above}, delim='{self.separator}', quote='\"', escape='\"', comment='', "
            f"columns={dict.fromkeys(every, 'VARCHAR')}, strict_mode=true, hive_partitioning=false, "
            f"buffer_size=8000000, compression='{'gzip' if self.source.compressed else 'none'}')"
        )
        others = [name for position, name in enumerate(every) if position not in self.positions]
        if others and (self.source.compressed or self._has_quotes()):
            # A stray quote in any column can take in the rows below it, which only reading row by row can judge.
            end = ord(min(self.line_ends)[-1])
            spans = " OR ".join(
                f"(contains({name}, chr({end})) AND contains({name}, '{self.separator}'))" for name in others
            )
            scan += f" WHERE CASE WHEN {spans} THEN error('a cell spans rows') ELSE true END"
        else:
            scan += " WHERE true"
        yield scan
        # Telling a blank row from one with only its labels missing takes every column, so it is not tried first.
        scan += f" AND trim(concat({', '.join(every)}), ' \t\xa0') <> ''"
        if self.request.keys < len(self.positions):
            same = (f"trim(f{k}) IS NOT DISTINCT FROM {text_literal(self.header[k].strip())}" for k in self.positions)
            scan += f" AND NOT ({' AND '.join(same)})"
        self.blank_rows_filtered = True
        yield scan

    def doubts(self, reading: Reading) -> bool:
        tally = reading.tally
        texts = [value for values in tally.values for value in values if value]
        if any(self._spans_rows(text) or text.lstrip(" \ufeff").startswith('"') for text in texts):
            return True
        empty = [np.array([not value for value in values]) for values in tally.values]
        if self.blank_rows_filtered or not all(flags.any() for flags in empty):
            return False
        return bool(np.all([flags[codes] for flags, codes in zip(empty, tally.codes)], axis=0).any())
