"""The one error that bad input raises, and the helpers that word it."""

from __future__ import annotations

import importlib
from collections.abc import Iterable
from itertools import islice
from typing import Any


class InputError(ValueError):
    """The input cannot be counted as it is. The message names the cause and the way out."""


def shown(value: object) -> str:
    """A value as Python would write it, cut to a length that fits in a message."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:56]}...{text[-1]}"


def listed(values: Iterable[object], most: int = 5) -> str:
    first = list(islice(values, most + 1))
    return ", ".join(map(shown, first[:most])) + (", ..." if len(first) > most else "")


def plural(count: int | float, noun: str) -> str:
    ending = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{ending}"


def import_extra(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs {module}, which is not installed. In fourfold's source folder, run: pip install '.[{extra}]'",
            name=error.name,
        ) from error
