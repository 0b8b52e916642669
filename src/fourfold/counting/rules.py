"""The rules on labels, applied once to the distinct values of a reading, whatever its source."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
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
_FLATTENED = Origin(independent=False)


@dataclass(slots=True, eq=False, repr=False)
class Labelled:
    """A reading whose rows all count, with its labels in order.

    `left_out` has the cells that were ignored and those that were dropped, for groups to own up to.
    """

    reading: Reading
    labels: tuple[Label, ...]
    ordered: bool
    origin: Origin
    left_out: Sequence[Reading] = ()


def apply(request: Request, reading: Reading, missing: str = "error", allow_empty: bool = False) -> Labelled:
    count = request.keys - request.by
    origin, left_out = _FLATTENED if request.flatten else NOTHING_LEFT_OUT, ()
    # Until ignore= has been checked, the actual labels must not be mixed with the predicted ones.
    found = None if request.ignore and type(reading.tally.values[0]) is list else _plain_labels(reading, count)
    untouched = found is not None and not request.ignore
    if not untouched:
        if found is None:
            reading.tally.values[:count] = map(label_rules.all_plain, reading.tally.values[:count])
        reading, origin, left_out = _leave_out(request, reading, missing, origin, bool(found) and not reading.scores)
        found = _plain_labels(reading, count)
    if not allow_empty and (not untouched or request.measure):
        check_not_empty(_total(reading), origin, request.measure if reading.tally.values[0] else None)
    if found is not None and not reading.orders and request.labels in (None, found):
        labels, ordered = request.labels or found, request.labels is not None
    else:
        labels, ordered = _labels(request, reading, found or label_rules.union(reading.tally.values[:count]), count)
    if len(labels) > label_rules.MOST_LABELS:
        raise batches.too_many_values(" with ".join(reading.names[:count]), False)
    return Labelled(reading, labels, ordered, origin, left_out)


def _plain_labels(reading: Reading, count: int) -> tuple[Label, ...] | None:
    """The labels in order, if all are ints, all strings or all booleans. No rule has anything to say of those."""
    if not reading.scores:
        return align(reading.tally, count)
    # Beside scores there is a code for every row, too many to move.
    values = reading.tally.values[0]
    return tuple(sorted(set(values))) if set(map(type, values)) in _SIMPLE else None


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
    return np.fromiter(map(labels.__contains__, tally.values[position]), bool).take(tally.codes[position])


def _rows_in(reading: Reading, cells: Array) -> int:
    rows, chosen = reading.tally.rows, int(np.count_nonzero(cells))
    return chosen if rows is None or not chosen else int(rows[cells].sum())


def _leave_out(
    request: Request, reading: Reading, missing: str, origin: Origin, aligned: bool
) -> tuple[Reading, Origin, Any]:
    count = request.keys - request.by
    ignore = {reading.spell(label) for label in request.ignore} if reading.spell else set(request.ignore)
    _check_ignore(ignore, reading.tally.values[0])
    gaps = [position for position in range(count) if not aligned and None in reading.tally.values[position]]
    if not gaps and ignore.isdisjoint(reading.tally.values[0]):
        return reading, origin, ()
    ignored = _cells_with(reading, 0, ignore)
    dropped = np.zeros(len(ignored), bool)
    for position in gaps:
        lacking = _cells_with(reading, position, [None]) & ~ignored
        if missing == "drop":
            dropped |= lacking
        elif lacking.any() and (missing == "error" or position == 0):
            raise InputError(
                _missing_message(reading, position, _rows_in(reading, lacking), missing, bool(ignored.any()))
            )
    origin = Origin(_rows_in(reading, ignored), _rows_in(reading, dropped), origin.independent)
    left_out = (batches.kept(reading, ignored), batches.kept(reading, dropped)) if request.by else ()
    return batches.kept(reading, ~(ignored | dropped), count * aligned), origin, left_out


def _check_ignore(ignore: set[Label], actual: Sequence[Label]) -> None:
    """An absent label is fine, since any batch may lack it; one that is a slip for a present label is not."""
    for label in ignore.difference(actual, [None]):
        spelled = label_rules.bare(label)
        others = [other for other in actual if not (other is None or type(other) is type(label) is int)]
        if close := [other for other in others if other not in ignore and label_rules.bare(other) == spelled]:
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


def _labels(request: Request, reading: Reading, found: Sequence[Label], count: int) -> tuple[tuple[Label, ...], bool]:
    columns = reading.tally.values[:count]
    absent = (None,) * (None in found)
    if request.labels is not None:
        labels = label_rules.declared(map(reading.spell, request.labels)) if reading.spell else request.labels
        allowed = {*labels, None}
        columns = [] if allowed.issuperset(found) else batches.kept(reading).tally.values[:count]
        for position, values in enumerate(columns):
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
        return (*(label for label in order if label not in request.ignore or label in found), *absent), True
    return tuple(label_rules.ascending(found)), False


def _category_order(reading: Reading, found: Sequence[Label]) -> list[Label]:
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
