"""Labels and counts as plain text that is safe to print."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from enum import Enum

from fourfold.aliases import Label


def label_text(label: Label) -> str:
    """A label as a person reads it. Control characters are spelled out, so none can act on a terminal."""
    if isinstance(label, tuple):
        return " / ".join(map(label_text, label))
    text = "(missing)" if label is None else label.name if isinstance(label, Enum) else str(label)
    return printable(text) if text and text == text.strip() else repr(text)


def printable(text: str) -> str:
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def count_text(count: float) -> str:
    if isinstance(count, int):
        return f"{count:,}"
    return f"{count:,.0f}" if 1000 <= count < 1e15 else f"{count:.4g}"


def width(text: str) -> int:
    """Columns on a terminal."""
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.category(c) in ("Mn", "Me") else 2 if unicodedata.east_asian_width(c) in "WF" else 1
        for c in text
    )


def shortened(text: str, most: int) -> str:
    """Cut in the middle, because long labels tend to differ at one end or the other."""
    if width(text) <= most:
        return text
    keep = most - 2
    while width(short := f"{text[: keep - keep // 3]}..{text[len(text) - keep // 3 :]}") > most and keep > 0:
        keep -= 1
    return short


def aligned(rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    """Lines of a table whose first so many columns are text and the rest numbers."""
    widths = [[width(cell) for cell in row] for row in rows]
    widest = [max(column) for column in zip(*widths)]
    return [
        "  ".join(
            cell + " " * (room - used) if position < left else " " * (room - used) + cell
            for position, (cell, used, room) in enumerate(zip(row, row_widths, widest))
        ).rstrip()
        for row, row_widths in zip(rows, widths)
    ]


def matrix_text(labels: Sequence[str], counts: Sequence[Sequence[float]]) -> str:
    names = [shortened(label, 16) for label in labels]
    rows = [["actual", *names], *([name, *map(count_text, row)] for name, row in zip(names, counts))]
    return "\n".join([" " * (max(width(row[0]) for row in rows) + 2) + "predicted", *aligned(rows)])
