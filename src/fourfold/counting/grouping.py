"""Sorting the cells of a reading into groups."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from fourfold import labels as label_rules
from fourfold.aliases import Array, Label
from fourfold.counting.rules import Labelled
from fourfold.kernels.axes import TooManyValues
from fourfold.kernels.encoding import encode, recode
from fourfold.results.base import Origin, cached
from fourfold.sources import batches
from fourfold.sources.request import Reading


def _in_order(parts: Sequence[Reading], column: int) -> tuple[list[Label], Array, bool]:
    """A column's keys in order, every cell's position among them, and whether the first part lists each once."""
    listed = [label_rules.all_plain(part.tally.values[column], label_rules.plain_key) for part in parts]
    keys = label_rules.ascending(label_rules.union(listed))
    if listed == [keys]:
        return keys, parts[0].tally.codes[column], True
    positions = dict(zip(keys, range(len(keys))))
    codes = [recode(part.tally.codes[column], [positions[key] for key in own]) for part, own in zip(parts, listed)]
    return keys, np.concatenate(codes), len(set(listed[0])) == len(listed[0])


def _combined(columns: Sequence[tuple[list[Label], Array, bool]]) -> tuple[list[Label], Array]:
    """The tuples of keys that occur, in order, and every cell's position among them."""
    places, owners = [np.arange(len(columns[0][0]))], columns[0][1]
    for keys, codes, _ in columns[1:]:
        try:
            pairs, owners = encode(owners.astype(np.int64) * len(keys) + codes)
        except TooManyValues:
            raise batches.too_many_values("by=", True) from None
        ordered, moves = np.unique(np.array(pairs), return_inverse=True)
        earlier, own = np.divmod(ordered, len(keys))
        places, owners = [*(each[earlier] for each in places), own], moves.take(owners)
    return list(zip(*(map(keys.__getitem__, at.tolist()) for (keys, _, _), at in zip(columns, places)))), owners


class Grouping:
    """The groups of a reading in order, and which cells each has."""

    def __init__(self, labelled: Labelled, by: int) -> None:
        parts = (labelled.reading, *labelled.left_out)
        columns = [_in_order(parts, column) for column in range(-by, 0)]
        self.keys, owners = _combined(columns) if by > 1 else columns[0][:2]
        self.is_distinct = all(once for _, _, once in columns)
        ends = list(accumulate(len(part.tally.codes[0]) for part in parts))
        # NumPy sorts 16-bit numbers by radix.
        self._owners = owners[: ends[0]].astype(np.uint16 if len(self.keys) <= 1 << 16 else np.int32)
        self._origin = labelled.origin
        self._skipped = np.zeros((2, len(self.keys)), np.int64)
        for counts, part, (start, stop) in zip(self._skipped, parts[1:], pairwise(ends)):
            np.add.at(counts, owners[start:stop], 1 if part.tally.rows is None else part.tally.rows)

    @cached
    def order(self) -> Array:
        """The cells, group after group."""
        return self._owners.argsort(kind="stable")

    @cached
    def bounds(self) -> list[int]:
        return [0, *np.bincount(self._owners, minlength=len(self.keys)).cumsum().tolist()]

    def span(self, position: int) -> slice:
        """Where a group's cells are in the order."""
        return slice(self.bounds[position], self.bounds[position + 1])

    def origin(self, position: int) -> Origin:
        if not (self._origin.ignored or self._origin.dropped):
            return self._origin
        return self._origin._replace(ignored=self._skipped.item(0, position), dropped=self._skipped.item(1, position))
