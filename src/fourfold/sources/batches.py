"""Columns in memory to a tally, and tallies of several batches to one."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

import numpy as np

from fourfold.aliases import Array, Label
from fourfold.errors import InputError, plural
from fourfold.kernels.axes import TooManyValues
from fourfold.kernels.encoding import close_up, encode, recode
from fourfold.kernels.grid import reached
from fourfold.kernels.tally import BadWeights, Tally, tally
from fourfold.labels import MOST_LABELS, plain_key, union
from fourfold.sources.request import Reading, Request

Where = Callable[[int], str | None]

_LEAST_CELLS_TO_FOLD = 1 << 18


def nowhere(row: int) -> None:
    """The place of a row, where rows have no order."""


def too_many_values(name: str, is_group: bool) -> InputError:
    what = "groups" if is_group else "labels"
    return InputError(
        f"{name} has over {MOST_LABELS:,} distinct values, so it is probably an id or a score and not {what}. "
        "Check that it is the right column; for scores, use scores() (--score)."
    )


def refuse_numbers(
    numbers: Array, bad: Array, name: str, rule: str, where: Where, rows: Array | None = None
) -> NoReturn:
    first = int(bad.argmax())
    value = numbers[first].item()
    count = np.count_nonzero(bad) if rows is None else int(rows[bad].sum())
    place = where(first)
    raise InputError(
        f"{name} has {plural(count, 'bad value')}, {f'the first at {place}' if place else 'such as'}: "  # type: ignore[arg-type]
        f"{'missing or NaN' if value != value else value}. {rule} Mend or remove those rows."
    )


def check_scores(scores: Array, name: str, where: Where, rows: Array | None = None) -> None:
    if scores.dtype.kind == "f" and len(scores) and not np.maximum.reduce(scores) < math.inf:
        refuse_numbers(scores, ~(scores < math.inf), name, "A score is a number, and not NaN or +inf.", where, rows)


def check_weights(weights: Array, name: str, where: Where) -> None:
    if len(weights) and not (weights.min() >= 0 and weights.max() < math.inf):
        bad = ~((weights >= 0) & (weights < math.inf))
        refuse_numbers(weights, bad, name, "Weights are finite and not negative.", where)
    if weights.dtype == np.float64 and len(weights) and weights.max() > 1e280:
        with np.errstate(over="ignore"):
            if weights.sum() == math.inf:
                raise InputError(f"The sum of {name} is too large for a 64-bit float. Divide them all by one number.")


def checked_counts(counts: Array, name: str, where: Where) -> Array:
    with np.errstate(invalid="ignore"):
        whole = counts.astype(np.int64, copy=False)
    if len(counts) and (whole.min() < 0 or (counts.dtype.kind == "f" and (whole != counts).any())):
        rule = "Counts are whole and not negative; fractions are weights."
        refuse_numbers(counts, (whole != counts) | (whole < 0), name, rule, where)
    if len(counts) and int(whole.max()) * len(whole) >= 2**63 and sum(whole.tolist()) >= 2**63:
        raise InputError(f"The sum of {name} is too large for 64 bits. Pass them as weights.")
    return whole


def thresholds_for(dtype: np.dtype[Any], grid: Array) -> Array:
    """The grid, rounded as NumPy rounds a threshold that it compares with scores of this type."""
    with np.errstate(over="ignore"):
        return grid.astype(dtype if dtype.kind == "f" else np.float64)


def floors(grid: Array) -> Array:
    """The score that stands for each number of thresholds reached."""
    return np.concatenate(([-math.inf], grid))


def count(
    request: Request,
    names: Sequence[str],
    columns: list[Any],
    where: Where,
    rows: Array | None = None,
    norms: Array | None = None,
) -> Reading:
    """Tally the columns of a request. If an engine has grouped them already, `rows` and `norms` are its sums."""
    keys, weights = request.keys, None
    if request.measure == "counts":
        rows = checked_counts(columns[-1], names[-1], where)
    elif request.measure:
        weights = columns[-1]
    try:
        if request.scores:
            return _count_scores(request, names, columns, where, rows, weights, norms)
        # An ignored label that is no integer may be a slip for an actual one, so those must be listed apart.
        apart = request.ignore and not all(type(label) is int for label in request.ignore)
        return Reading(tally(columns[:keys], rows, weights, norms, 0 if apart else keys - request.by), names)
    except TooManyValues as error:
        raise too_many_values(names[error.position], error.position >= keys - request.by) from None
    except BadWeights:
        check_weights(columns[-1].astype(np.float64), names[-1], where)
        raise InputError(f"{names[-1]} changed while it was being counted. Pass a copy of it.") from None


def _count_scores(
    request: Request,
    names: Sequence[str],
    columns: list[Any],
    where: Where,
    rows: Array | None,
    weights: Array | None,
    norms: Array | None,
) -> Reading:
    keys = request.keys
    scores = columns[keys : keys + request.scores]
    for column, name in zip(scores, names[keys:]):
        check_scores(column, name, where, rows)
    types = [column.dtype for column in scores]
    if request.grid is not None:
        counted = tally(
            [*columns[:keys], reached(scores[0], thresholds_for(types[0], request.grid))], rows, weights, norms
        )
        steps = floors(request.grid).take(counted.values.pop())[counted.codes.pop()]
        return Reading(counted, names, [steps], [steps.dtype])
    if weights is not None:
        weights = weights.astype(np.float64, copy=False)
        check_weights(weights, names[-1], where)
    values: list[Sequence[Label]] = []
    codes = []
    for position, column in enumerate(columns[:keys]):
        try:
            found, places = encode(column)
        except TooManyValues:
            raise TooManyValues(position) from None
        values.append(found)
        codes.append(places)
    reading = Reading(Tally(values, codes, rows, weights, weights if norms is None else norms), names, scores, types)
    return reading if rows is None or rows.all() else kept(reading, rows > 0)


def kept(reading: Reading, keep: Array | None = None, shared: int = 0) -> Reading:
    """Some of the cells, or all, with only the values that they use. The first `shared` columns go on sharing them."""
    old = reading.tally
    chosen = np.arange(len(old.codes[0])) if keep is None else keep
    rows, weights, norms = (None if array is None else array[chosen] for array in (old.rows, old.weights, old.norms))
    codes, scores = [column[chosen] for column in old.codes], [column[chosen] for column in reading.scores]
    values: list[Sequence[Label]] = []
    if shared:
        values += [tuple(map(old.values[0].__getitem__, close_up(codes[:shared], len(old.values[0]))))] * shared
    for known, column in zip(old.values[shared:], codes[shared:]):
        values.append([known[code] for code in close_up([column], len(known))])
    cells = Tally(values, codes, rows, weights, weights if old.norms is old.weights else norms)
    return Reading(cells, reading.names, scores, reading.score_types, reading.orders, reading.locate, reading.spell)


def joined(request: Request, readings: Iterable[Reading]) -> Reading | None:
    """One reading of all the batches. They are folded as they come, so memory follows the distinct cells."""
    pending: list[Reading] = []
    size = cells = 0
    for reading in readings:
        pending.append(reading)
        cells += len(reading.tally.codes[0]) + 500
        if cells > max(2 * size, _LEAST_CELLS_TO_FOLD):
            pending = [folded(request, pending)]
            size = cells = len(pending[0].tally.codes[0])
    return None if not pending else pending[0] if len(pending) == 1 else folded(request, pending)


def folded(request: Request, readings: list[Reading]) -> Reading:
    first, tallies = readings[0], [reading.tally for reading in readings]
    values: list[Sequence[Label]] = []
    codes = []
    for column in range(len(first.tally.values)):
        found = [[*map(plain_key, part.values[column])] for part in tallies]
        positions = {value: position for position, value in enumerate(union(found))}
        moves = [[*map(positions.__getitem__, own)] for own in found]
        if len(positions) > MOST_LABELS:
            raise too_many_values(first.names[column], column >= request.keys - request.by)
        values.append(list(positions))
        codes.append(np.concatenate([recode(part.codes[column], move) for part, move in zip(tallies, moves)]))
    rows = weights = norms = None
    if any(part.rows is not None for part in tallies):
        each = [np.ones(len(part.codes[0]), np.int64) if part.rows is None else part.rows for part in tallies]
        rows = checked_counts(np.concatenate(each), "the counts", nowhere)
    if any(part.weights is not None for part in tallies):
        weights = np.concatenate([part.rows if part.weights is None else part.weights for part in tallies])
        norms = np.concatenate([np.sqrt(part.rows) if part.norms is None else part.norms for part in tallies])  # type: ignore[arg-type]
        check_weights(weights, "the weights", nowhere)
    scores = [np.concatenate(parts) for parts in zip(*(reading.scores for reading in readings))]
    types = [np.result_type(*set(parts)) for parts in zip(*(reading.score_types for reading in readings))]
    whole = Reading(Tally(values, codes, rows, weights, norms), first.names, scores, types, first.orders)
    return whole if request.grid is None and any(map(_mostly_distinct, scores)) else regrouped(whole)


def _mostly_distinct(scores: Array) -> bool:
    sample = scores[:: 1 + len(scores) // 20_000]
    return len(np.unique(sample)) > 0.98 * len(sample)


def regrouped(reading: Reading) -> Reading:
    """With equal cells summed."""
    old = reading.tally
    try:
        new = tally([*old.codes, *reading.scores], old.rows, old.weights, old.norms)
    except TooManyValues:
        return reading
    keys = len(old.codes)
    reading.scores = [
        np.array(found, scores.dtype)[codes]
        for found, codes, scores in zip(new.values[keys:], new.codes[keys:], reading.scores)
    ]
    new.values, new.codes = (
        [[known[code] for code in used] for known, used in zip(old.values, new.values)],
        new.codes[:keys],
    )
    reading.tally = new
    return reading
