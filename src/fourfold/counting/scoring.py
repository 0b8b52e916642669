"""Counting scores against actual labels."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Unpack, overload

import numpy as np

from fourfold import sources
from fourfold.aliases import Array, Label
from fourfold.counting import rules
from fourfold.counting.matrices import positive_of
from fourfold.counting.options import Options, request_for
from fourfold.counting.rules import Labelled
from fourfold.errors import InputError, shown
from fourfold.metrics.ranking import Side, sides_of
from fourfold.results.base import Origin
from fourfold.results.scores import Scores
from fourfold.sources.request import Reading

if TYPE_CHECKING:
    from fourfold.results.groups import Groups

_MOST_THRESHOLDS = 500_000


def grid_of(thresholds: Any) -> Array | None:
    """A number of even steps from 0 to 1, ends included, or the thresholds themselves."""
    if thresholds is None:
        return None
    advice = (
        f"thresholds is how many to spread from 0 to 1, such as 101, or a list of up to {_MOST_THRESHOLDS:,} numbers"
    )
    if isinstance(thresholds, (int, np.integer)) and 2 <= thresholds <= _MOST_THRESHOLDS:
        return np.arange(thresholds) / (thresholds - 1)
    try:
        grid = np.asarray(thresholds, np.float64)
    except (TypeError, ValueError):
        grid = np.empty(0)
    if grid.ndim != 1 or not 0 < len(grid) <= _MOST_THRESHOLDS or not np.isfinite(grid).all():
        raise InputError(f"{advice}; got {shown(thresholds)}.")
    return np.unique(grid)


def scored_rows(
    actual: Any, columns: dict[str, Any], by: Any, options: Options, grid: Array | None = None
) -> tuple[Labelled, int]:
    request = request_for({"actual": actual}, by, options, columns, grid)
    reading = sources.read(request, options.get("data"))
    return rules.apply(request, reading, options.get("missing", "error")), request.by


def cell_arrays(reading: Reading, which: Any) -> tuple[Array, list[Array], Array | None, Array | None]:
    """The label codes, scores, amounts and norms of some cells, or of all for None."""
    tally = reading.tally
    amounts = tally.rows if tally.weights is None else tally.weights
    if which is None:
        return tally.codes[0], list(reading.scores), amounts, tally.norms
    taken = None if amounts is None else amounts[which]
    norms = taken if tally.norms is amounts else None if tally.norms is None else tally.norms[which]
    return tally.codes[0][which], [scores[which] for scores in reading.scores], taken, norms


class ScoresMaker:
    """Makes the `Scores` of some of a reading's cells, or of all for None."""

    def __init__(self, labelled: Labelled, positive: Label, grid: Array | None) -> None:
        self._reading, self._positive, self._grid = labelled.reading, positive, grid
        self.is_positive = [value == positive for value in labelled.reading.tally.values[0]]
        others = [label for label in labelled.labels if label != positive]
        self._negative = others[0] if len(others) == 1 else None

    def of_sides(self, sides: Iterable[Side], origin: Origin, column: int = 0) -> Scores:
        positives, negatives = sides
        dtype = self._reading.score_types[column]
        return Scores(positives, negatives, dtype, self._grid, self._positive, self._negative, origin)

    def __call__(self, which: Any, origin: Origin) -> Scores:
        codes, (column,), amounts, norms = cell_arrays(self._reading, which)
        return self.of_sides(sides_of(column, codes, self.is_positive, amounts, norms), origin)


def grouped(labelled: Labelled, by: int, make: Any) -> Any:
    if not by:
        return make(None, labelled.origin)
    from fourfold.counting.grouping import Grouping
    from fourfold.results.groups import Groups

    # Groups are built on first use, and must not see what the caller does to the arrays meanwhile.
    reading, tally = labelled.reading, labelled.reading.tally
    reading.scores, reading.locate = [scores.copy() for scores in reading.scores], None
    shared = tally.norms is tally.weights
    tally.rows, tally.weights = (None if array is None else array.copy() for array in (tally.rows, tally.weights))
    tally.norms = tally.weights if shared else tally.norms
    grouping = Grouping(labelled, by)
    return Groups(
        grouping.keys,
        lambda position: make(grouping.order[grouping.span(position)], grouping.origin(position)),
        lambda: make(None, labelled.origin),
    )


@overload
def scores(
    actual: Any = None,
    score: Any = None,
    *,
    positive: Label = None,
    thresholds: Any = None,
    by: None = None,
    **options: Unpack[Options],
) -> Scores: ...
@overload
def scores(
    actual: Any = None,
    score: Any = None,
    *,
    positive: Label = None,
    thresholds: Any = None,
    by: Any,
    **options: Unpack[Options],
) -> Groups[Scores]: ...
def scores(
    actual: Any = None,
    score: Any = None,
    *,
    positive: Label = None,
    thresholds: Any = None,
    by: Any = None,
    **options: Unpack[Options],
) -> Any:
    """The four counts at every threshold, where a higher score means `positive`. Takes the keywords of `confusion`.

    thresholds: count only at these, or at so many from 0 to 1, in memory that does not grow with the rows.
    """
    grid = grid_of(thresholds)
    labelled, groups = scored_rows(actual, {"score": score}, by, options, grid)
    return grouped(labelled, groups, ScoresMaker(labelled, positive_of(labelled, positive, options), grid))
