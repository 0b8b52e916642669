"""Rows to tallies. Every source returns a `Reading`, whatever it reads and wherever it counts."""

from __future__ import annotations

import os
from typing import Any

from fourfold.errors import InputError
from fourfold.sources import memory
from fourfold.sources.request import Reading, Request


def read(request: Request, data: Any) -> Reading:
    if data is not None and _names_files(data):
        from fourfold.sources import files

        return files.read(request, data)
    if request.text_options:
        raise InputError("case=, encoding= and sheet= say how to read a file, and data= names none. Leave them out.")
    if data is None:
        return memory.read(request)
    from fourfold.sources import frames

    return frames.read(request, data)


def _names_files(data: Any) -> bool:
    paths = data if isinstance(data, (list, tuple)) else [data]
    return all(isinstance(path, (str, os.PathLike)) for path in paths)
