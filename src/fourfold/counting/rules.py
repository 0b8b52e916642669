"""The rules on labels, applied once to the distinct values of a reading, whatever its source."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from numbers import Number
from typing import Any

import numpy as np

from fourfold import labels as label_rules
from fourfold.aliases import Array, Label
from fourfold.errors import InputError, listed, plural, shown
from fourfold.kernels.encoding import align
from fourfold.results.base import NOTHING_LEFT_OUT, Origin
from fourfold.sources import batches
from fourfold.sources.request import Reading, Request

_SIMPLE = ({int}, {str}, {bool})


class Labelled:
    """A reading whose rows all count, with its labels in order.

    `left_out` has the cells that were ignored and those that were dropped, for groups to own up to.
    """

    __slots__ = ("labels", "left_out", "ordered", "origin", "reading")

    def __init__(
        self,
        reading: Reading,
        labels: tuple[Label, ...],
        ordered: bool,
        origin: Origin,
        left_out: Sequence[Reading] = (),
    ) -> None:
        self.reading, self.labels, self.ordered, self.origin, self.left_out = (
            reading,
            labels,
            ordered,
            origin,
            left_out,
        )


def apply(request: Request, reading: Reading, missing: str = "error", allow_empty: bool = False) -> Labelled:
    values, count = reading.tally.values, request.keys - request.by
    origin, left_out = Origin(independent=False) if request.flatten else NOTHING_LEFT_OUT, ()
    labels = None if request.ignore or reading.scores else align(reading.tally, count)
    simple = labels is not None or (count == 1 and not request.ignore and set(map(type, values[0])) in _SIMPLE)
    if not simple:
        for position in range(count):
            values[position] = [label_rules.plain(value) for value in values[position]]
        reading, origin, left_out = _leave_out(request, reading, missing, origin)
    if not allow_empty and (not simple or request.measure):
        check_not_empty(_total(reading), origin, request.measure if reading.tally.values[0] else None)
    if simple and request.labels is None and not reading.orders:
        labels, ordered = labels or tuple(sorted(set(values[0]))), False
    else:
        labels, ordered = _labels(request, reading, label_rules.union(reading.tally.values[:count]), count)
    if len(labels) > label_rules.MOST_LABELS:
        raise batches.too_many_values(" with ".join(reading.names[:count]), False)
    return Labelled(reading, labels, ordered, origin, left_out)


def _total(reading: Reading) -> bool:
    tally = reading.tally
    amounts = tally.rows if tally.weights is None else tally.weights
    return bool(len(tally.codes[0]) if amounts is None else amounts.any())


def check_not_empty(total: object, origin: Origin, measure: str | None) -> None:
    if total:
        return
    if measure:
        raise InputError(f"The {measure} of the rows to count are all 0. At least one must be above 0.")
    if skipped := origin.ignored + origin.dropped:
        raise InputError(
            f"All {plural(skipped, 'row')} were left out by ignore= or missing='drop', so none is left to count."
        )
    raise InputError("There are no rows to count. Pass at least one.")


def _cells_with(reading: Reading, position: int, labels: Collection[Label]) -> Array:
    tally = reading.tally
    return np.array([value in labels for value in tally.values[position]], bool).take(tally.codes[position])


def rows_in(reading: Reading, cells: Array | slice = slice(None)) -> int:
    rows = reading.tally.rows
    return len(reading.tally.codes[0][cells]) if rows is None else int(rows[cells].sum())


def _leave_out(request: Request, reading: Reading, missing: str, origin: Origin) -> tuple[Reading, Origin, Any]:
    count = request.keys - request.by
    ignore = {reading.spell(label) for label in request.ignore} if reading.spell else set(request.ignore)
    _check_ignore(ignore, reading.tally.values[0])
    gaps = [position for position in range(count) if None in reading.tally.values[position]]
    if not gaps and ignore.isdisjoint(reading.tally.values[0]):
        return reading, origin, ()
    ignored = _cells_with(reading, 0, ignore)
    dropped = np.zeros_like(ignored)
    for position in gaps:
        lacking = _cells_with(reading, position, [None]) & ~ignored
        if missing == "drop":
            dropped |= lacking
        elif lacking.any() and (missing == "error" or position == 0):
            raise InputError(
                _missing_message(reading, position, rows_in(reading, lacking), missing, bool(ignored.any()))
            )
    origin = origin._replace(ignored=rows_in(reading, ignored), dropped=rows_in(reading, dropped))
    left_out = (batches.kept(reading, ignored), batches.kept(reading, dropped)) if request.by else ()
    return batches.kept(reading, ~(ignored | dropped)), origin, left_out


def _check_ignore(ignore: set[Label], actual: Sequence[Label]) -> None:
    """An absent label is fine, since any batch may lack it; one that is a slip for a present label is not."""
    for label in ignore.difference(actual, [None]):
        spelled = label_rules.bare(label)
        if close := [
            other
            for other in actual
            if other not in ignore and other is not None and label_rules.bare(other) == spelled
        ]:
            raise InputError(f"ignore= names {shown(label)}, which does not occur. Did you mean {shown(close[0])}?")


def _first(reading: Reading, position: int, labels: Collection[Label]) -> str:
    place = reading.locate(position, labels) if reading.locate else None
    return f", the first at {place}" if place else ""


def _missing_message(reading: Reading, position: int, rows: int, missing: str, some_ignored: bool) -> str:
    advice = "Pass missing='drop' (--missing drop) to leave those rows out"
    if position:
        advice += ", or missing='keep' to count them as wrong answers"
    elif missing == "keep":
        advice += "; with no actual label, a row is neither right nor wrong"
    among = " (ignored rows included)" if some_ignored and position else ""
    first = _first(reading, position, [None])
    return f"{reading.names[position]} has {plural(rows, 'missing label')}{first}{first and among}. {advice}."


def _labels(request: Request, reading: Reading, found: list[Label], count: int) -> tuple[tuple[Label, ...], bool]:
    columns = reading.tally.values[:count]
    absent = (None,) * (None in found)
    if request.labels is not None:
        labels = label_rules.declared(map(reading.spell, request.labels)) if reading.spell else request.labels
        allowed = {*labels, None}
        for position, values in enumerate(
            [] if allowed.issuperset(found) else batches.kept(reading, slice(None)).tally.values[:count]
        ):
            if outside := list(dict.fromkeys(value for value in values if value not in allowed)):
                raise InputError(
                    f"{reading.names[position]} has "
                    f"{listed(outside)}{_first(reading, position, outside)}, outside labels= "
                    f"({listed(labels)}). Add to labels=, or leave rows out by their actual label with ignore=."
                )
        return labels + absent, True
    order = _category_order(reading, found)
    if not set(map(type, found)) <= {int, str, bool}:
        _check_no_fractions(reading, columns, set(order))
    label_rules.check_one_family(
        dict(zip(reading.names, columns)), "Convert them to one type, or list them all in labels=."
    )
    if order:
        return (*(label for label in order if label in found or label not in request.ignore), *absent), True
    return tuple(label_rules.ascending(found)), False


def _category_order(reading: Reading, found: list[Label]) -> list[Label]:
    """The order of an ordered categorical, if one has every label."""
    for categories in sorted(reading.orders, key=len, reverse=True):
        order = [label for label in dict.fromkeys(map(label_rules.plain, categories)) if label is not None]
        if {*order, None}.issuperset(found):
            return order
    return []


def _check_no_fractions(reading: Reading, columns: Sequence[Sequence[Label]], declared: set[Label]) -> None:
    for position, values in enumerate(columns):
        fractions = {v: None for v in values if isinstance(v, Number) and not isinstance(v, int) and v not in declared}
        if fractions:
            raise InputError(
                f"{reading.names[position]} has fractions, such as "
                f"{listed(fractions, 3)}{_first(reading, position, fractions)}. "
                "These look like scores, not labels: use scores() (--score), or apply a threshold first. "
                "If they are labels, list them in labels=."
            )
