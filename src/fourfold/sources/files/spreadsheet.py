"""Excel workbooks and their relatives."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator

from python_calamine import CalamineError, CalamineWorkbook

from fourfold.errors import InputError, listed, shown
from fourfold.sources import names
from fourfold.sources.files.cells import as_text
from fourfold.sources.files.table import HEADER_SEARCH, GridTable, Record

_NO_VALUE = re.compile(
    rb'<c r="[A-Z]+(\d+)"(?:[^>]*t="e"|(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>)'
)


class Spreadsheet(GridTable):
    unit = "row"

    def read_header(self) -> list[str]:
        try:
            with self.source.open() as file:
                book = CalamineWorkbook.from_filelike(file)
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in self._sheets(book)
            }
        except CalamineError as error:
            raise InputError(
                f"{self.source.name} cannot be read as a workbook ({error}). Save it again as xlsx or CSV."
            ) from error
        headers = {
            name: at for name, rows in sheets.items() if (at := self.find_header(rows[:HEADER_SEARCH])) is not None
        }
        if len(headers) > 1:
            raise InputError(
                f"In {self.source.name}, the sheets {listed(headers)} all have these columns. Choose one "
                "with --sheet (sheet=)."
            )
        if not headers:
            return self.likeliest_header([row for rows in sheets.values() for row in rows[:HEADER_SEARCH]])
        ((sheet, self._at),) = headers.items()
        self._rows = sheets[sheet]
        header = [as_text(cell) or "" for cell in self._rows[self._at]]
        self.check_titles(self._rows[: self._at], header, self._rows[self._at + 1 :][:HEADER_SEARCH])
        self._check_blank_rows(len(book.sheet_names) == 1)
        return header

    def _check_blank_rows(self, only_sheet: bool) -> None:
        """calamine reads an error, or a formula that was never worked out, as an empty cell."""
        blank = {number for number, row in enumerate(self._rows, 1) if number > self._at and not any(map(as_text, row))}
        if not (blank or only_sheet) or not zipfile.is_zipfile(self.source.path):
            return
        with zipfile.ZipFile(self.source.path) as book:
            for part in book.namelist():
                for match in _NO_VALUE.finditer(book.read(part) if part.startswith("xl/worksheets/sheet") else b""):
                    if (number := int(match[1])) in blank or (only_sheet and number > len(self._rows)):
                        raise InputError(
                            f"{self.place(number)} holds only errors, or formulas with no saved value. "
                            "Mend or remove that row, and save the workbook from a spreadsheet program."
                        )

    def _sheets(self, book: CalamineWorkbook) -> list[str]:
        if self.options.sheet is None:
            return book.sheet_names
        if found := names.candidates("sheet", self.options.sheet, book.sheet_names):
            return [book.sheet_names[found[0]]]
        raise InputError(
            f"{self.source.name} has no sheet {shown(self.options.sheet)}. It has {listed(book.sheet_names, 20)}."
        )

    def records(self) -> Iterator[Record]:
        return self.wanted(enumerate(self._rows[self._at + 1 :], self._at + 2))
