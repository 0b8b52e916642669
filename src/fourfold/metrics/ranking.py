"""The sorted scores of one class, and the metrics that come from two such sides."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fourfold.aliases import Array
from fourfold.kernels import threads
from fourfold.kernels.ranking import ranks
from fourfold.kernels.sorting import sort_by_class

Outcome = TypeVar("Outcome")

# Small enough that a block's temporaries stay in cache and on the heap.
BLOCK = 16_000


class Side:
    """Ascending scores. Each stands for one row, or for its `amounts`: a count, or a weight with its norm."""

    __slots__ = ("_above", "_below", "amounts", "norms", "scores", "total")

    def __init__(self, scores: Array, amounts: Array | None = None, norms: Array | None = None) -> None:
        self.scores, self.amounts, self.norms = scores, amounts, norms
        self.total: Any = len(scores) if amounts is None else amounts.sum().item()
        self._below: Array | None = None
        self._above: Array | None = None

    def where(self, keep: Array) -> Side:
        return Side(*(part if part is None else part[keep] for part in (self.scores, self.amounts, self.norms)))  # type: ignore[arg-type]

    def each(self) -> Array:
        return np.ones(len(self.scores), np.int64) if self.amounts is None else self.amounts

    def distinct(self) -> Side:
        """The same rows, with one entry for each score."""
        if not len(self.scores):
            return Side(self.scores, self.each(), self.norms)
        starts = np.flatnonzero(np.concatenate(([True], self.scores[1:] != self.scores[:-1])))
        if self.amounts is None:
            return Side(self.scores[starts], np.diff(starts, append=len(self.scores)))
        if len(starts) == len(self.scores):
            return self
        norms = None
        if self.norms is not None:
            unit = self.norms.max()
            norms = np.sqrt(np.add.reduceat((self.norms / unit) ** 2, starts)) * unit
        return Side(self.scores[starts], np.add.reduceat(self.amounts, starts), norms)

    def same_as(self, other: Side) -> bool:
        """Weights of tied scores are summed in the order of the rows, which may show in the last digits."""
        mine, theirs = self.distinct(), other.distinct()
        if not np.array_equal(mine.scores, theirs.scores):
            return False
        amounts = mine.each(), theirs.each()
        whole = all(each.dtype.kind == "i" for each in amounts)
        return np.array_equal(*amounts) if whole else np.allclose(*amounts, rtol=1e-13, atol=0)

    def compacted(self) -> Side:
        """With no entry that weighs nothing; and distinct scores if many are tied, so that memory follows them."""
        if self.amounts is not None and not self.amounts.all():
            return self.where(self.amounts > 0).compacted()
        step = len(self.scores) // 256
        if step < 4 or np.count_nonzero(self.scores[:-1:step] == self.scores[1::step]) < 160:
            return self
        return self.distinct()

    def below(self, position: Any) -> Any:
        """The amount before this position."""
        if self.amounts is None:
            return position
        if self._below is None:
            self._below = _running_total(self.amounts)
        return self._below[position]

    def top(self, entries: Any) -> Any:
        """The amount in the highest so many entries. It is summed from the top, so that nothing cancels."""
        if self.amounts is None:
            return entries
        if self._above is None:
            self._above = _running_total(self.amounts[::-1])
        return self._above[entries]

    def position(self, flagged: Callable[[Any], Any]) -> int:
        """Where the flagged scores start."""
        return bisect_left(self.scores, True, key=flagged)

    def squares(self, start: int = 0, stop: int | None = None) -> Any:
        """The sum of the squared shares of the total that each entry's rows have."""
        if self.norms is not None:
            return (self.norms[start:stop] / self.total) ** 2
        return (1 if self.amounts is None else self.amounts[start:stop]) / float(self.total) ** 2

    def norm(self, part: slice) -> float:
        return math.sqrt(self.squares(part.start, part.stop).sum()) * self.total if self.total else 0.0

    def effective_rows(self) -> float:
        return float(self.total if self.norms is None or not self.total else 1 / self.squares().sum())

    def over_blocks(self, work: Callable[[int, int], Outcome]) -> list[Outcome]:
        """`work(start, stop)` on each block of entries, in order."""
        length = len(self.scores)
        if length <= BLOCK:
            return [work(0, length)]

        def run(span: tuple[int, int]) -> list[Outcome]:
            return [work(block * BLOCK, min(block * BLOCK + BLOCK, length)) for block in range(*span)]

        return [outcome for part in threads.run(run, threads.spans(-(-length // BLOCK), 8)) for outcome in part]

    def mean(self, values: Callable[[int, int], Array]) -> float:
        """The mean over rows of a value that is worked out block by block."""

        def total(start: int, stop: int) -> float:
            block = values(start, stop)
            if self.amounts is None:
                return float(np.add.reduce(block)) / self.total  # type: ignore[no-any-return]
            return float(np.add.reduce(block * (self.amounts[start:stop] / self.total)))

        return math.fsum(self.over_blocks(total))


class Ranked(NamedTuple):
    """One class, with an entry for every row, and the row that each came from."""

    side: Side
    rows: Array


def _by_class(scores: Array, codes: Array, is_positive: Sequence[bool], cargo: Array | None) -> list[tuple[Array, Any]]:
    scores = scores.astype(working_type(scores.dtype), copy=False)
    ordered, carried, first_positive = sort_by_class(scores, codes, is_positive, cargo)
    parts = slice(first_positive, None), slice(first_positive)
    return [(ordered[part], None if cargo is None else carried[part]) for part in parts]


def ranked(
    scores: Array, codes: Array, is_positive: Sequence[bool], amounts: Array | None, norms: Array | None
) -> list[Ranked]:
    """The positives and the negatives among unsorted rows. A row is positive if `is_positive[code]`."""
    return [
        Ranked(Side(ordered, *(None if each is None else each.take(rows) for each in (amounts, norms))), rows)
        for ordered, rows in _by_class(scores, codes, is_positive, np.arange(len(scores)))
    ]


def sides_of(
    scores: Array, codes: Array, is_positive: Sequence[bool], amounts: Array | None, norms: Array | None
) -> tuple[Side, Side]:
    """The same, compacted, and sooner for not keeping track of the rows."""
    if norms is not None and norms is not amounts:
        positives, negatives = (side for side, _ in ranked(scores, codes, is_positive, amounts, norms))
    else:
        parts = _by_class(scores, codes, is_positive, amounts)
        positives, negatives = (Side(ordered, own, None if norms is None else own) for ordered, own in parts)
    return positives.compacted(), negatives.compacted()


def working_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type that the kernels rank in, which holds every score of this type exactly."""
    if dtype.kind == "f":
        return np.dtype(np.float32 if dtype.itemsize <= 4 else np.float64)
    return np.dtype(np.uint64 if dtype.kind == "u" and dtype.itemsize == 8 else np.int64)


def _running_total(amounts: Array) -> Array:
    totals = np.empty(len(amounts) + 1, amounts.dtype)
    totals[0] = 0
    np.cumsum(amounts, out=totals[1:])
    return totals


def placements(scores: Array, other: Side) -> Array:
    """For each of some ascending scores, the share of the other side below it, a tie counting half."""
    below, not_above = ranks(other.scores, scores)
    if other.amounts is None:
        below += not_above
        return below / (2.0 * other.total)  # type: ignore[no-any-return]
    return (other.below(below) / 2 + other.below(not_above) / 2) / other.below(-1)  # type: ignore[no-any-return]


def flagged_at(positives: Side, negatives: Side, start: int, stop: int) -> tuple[Array, Array]:
    """How many entries of each side are flagged when a block of the positives' scores are the thresholds."""
    thresholds = positives.scores[start:stop]
    return (
        len(positives.scores) - ranks(positives.scores, thresholds)[0],
        len(negatives.scores) - ranks(negatives.scores, thresholds)[0],
    )


def roc_auc(positives: Side, negatives: Side) -> float:
    if not positives.total or not negatives.total:
        return math.nan
    if positives.scores[0] > negatives.scores[-1]:
        return 1.0
    return min(positives.mean(lambda start, stop: placements(positives.scores[start:stop], negatives)), 1.0)


def average_precision(positives: Side, negatives: Side) -> float:
    if not positives.total:
        return math.nan
    if not negatives.total or positives.scores[0] > negatives.scores[-1]:
        return 1.0

    def precisions(start: int, stop: int) -> Array:
        hits, alarms = flagged_at(positives, negatives, start, stop)
        tp = positives.top(hits)
        return tp / (tp + negatives.top(alarms))  # type: ignore[no-any-return]

    return min(positives.mean(precisions), 1.0)
