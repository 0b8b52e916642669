"""Files of predictions: each is tallied as text, and the text is then read as labels."""

from __future__ import annotations

import codecs
from collections.abc import Collection, Iterator
from contextlib import closing
from typing import Any

from fourfold.aliases import Label
from fourfold.errors import InputError, shown
from fourfold.sources import batches
from fourfold.sources.files import cells, opening
from fourfold.sources.files.database import Database
from fourfold.sources.files.progress import Progress
from fourfold.sources.files.table import FileTable
from fourfold.sources.request import Reading, Request, TextOptions

# Below this many bytes in all, starting DuckDB takes longer than reading row by row.
SMALL = 1_000_000


def read(request: Request, data: Any) -> Reading:
    options = request.text_options or TextOptions(None, None, None)
    _check(options)
    sources = opening.sources(data if isinstance(data, (list, tuple)) else [data])
    with Progress(len(sources)) as progress, closing(Database()) as database:
        large = sum(source.weight for source in sources) >= SMALL
        tables: list[FileTable] = []

        def each_file() -> Iterator[Reading]:
            for source in sources:
                progress.begin(source.name)
                with opening.explained(source.name):
                    table = opening.format_of(source, options.encoding)(source, request, options, progress, database)
                    tables.append(table)
                    if reading := table.count(large):
                        yield reading

        reading = batches.joined(request, each_file())
    if reading is None:
        raise InputError(f"{opening.names_of(sources)} no rows below the header, so there is nothing to count.")
    if not reading.scores:
        # Columns of integers come sharing their values, and the checks below need each column's own.
        reading = batches.kept(reading)
    meanings = cells.interpret(request, reading, options.case)

    def locate(position: int, labels: Collection[Label]) -> str | None:
        texts = {text for text, label in meanings[position].items() if label in labels}
        with closing(database):
            return next(filter(None, (table.locate(position, texts) for table in tables)), None)

    reading.locate = locate
    return reading


def _check(options: TextOptions) -> None:
    if options.case not in (None, "fold", "exact"):
        raise InputError(f"case is 'fold' or 'exact'; got {shown(options.case)}.")
    try:
        codecs.encode("", options.encoding or "utf-8").decode(options.encoding or "utf-8")
    except (LookupError, TypeError, AttributeError):
        raise InputError(f"{shown(options.encoding)} is not a text encoding. Try utf-8, cp1252 or utf-16.") from None
