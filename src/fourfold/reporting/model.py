"""The parts of a report. Renderers know these and nothing about metrics."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from fourfold.aliases import Label
from fourfold.results.printing import label_text, shortened


class Finding(NamedTuple):
    code: str
    message: str


class Grid(NamedTuple):
    """A table of text whose first `left` columns are words and the rest figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: int = 1
    # For a table that can be sorted, the number behind each cell, or None to sort by its text.
    keys: Sequence[Sequence[float | None]] | None = None


class Heatmap(NamedTuple):
    labels: Sequence[str]
    counts: Sequence[Sequence[str]]
    # Each cell's share of its actual class, as a number and as text.
    shares: Sequence[Sequence[float]]
    percents: Sequence[Sequence[str]]

    def as_grid(self) -> Grid:
        return Grid(
            ["actual \\ predicted", *self.labels], [[label, *row] for label, row in zip(self.labels, self.counts)]
        )


class Curve(NamedTuple):
    title: str
    x_name: str
    y_name: str
    # From 0 to 1, or None where undefined.
    points: Sequence[tuple[float, float] | None]
    x_ticks: Sequence[str] = ("0%", "50%", "100%")
    y_ticks: Sequence[str] = ("0%", "50%", "100%")


class Explorer(NamedTuple):
    """Every value that a slider can show, worked out in advance: a list of texts under each name."""

    readouts: dict[str, list[str]]
    curves: Sequence[Curve]
    start: int


Block = str | Grid | Heatmap | Explorer


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


class Room(NamedTuple):
    """How much a medium has room for."""

    matrix: int
    classes: int
    pairs: int
    groups: int
    interactive: bool = False


SCREEN = Room(matrix=12, classes=12, pairs=8, groups=12)
EVERYTHING = Room(matrix=60, classes=10**9, pairs=10**9, groups=10**9)
PAGE = Room(matrix=24, classes=3000, pairs=15, groups=1000, interactive=True)


class View:
    """What there is to say about one result."""

    kind: str
    summary: str
    findings: list[Finding]

    def sections(self, room: Room) -> list[Section]:
        raise NotImplementedError

    def data(self) -> dict[str, Any]:
        raise NotImplementedError

    def subjects(self) -> list[Any]:
        """The results that a requirement can be about, the most specific first."""
        raise NotImplementedError


def quoted(label: Label) -> str:
    text = shortened(label_text(label), 40)
    return text if label is None or text[:1] in "'\"" else f"'{text}'"


def named(labels: Sequence[Label], most: int = 3) -> str:
    names = [quoted(label) for label in labels[:most]]
    if len(labels) > most:
        return f"{', '.join(names)} and {len(labels) - most:,} more"
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
