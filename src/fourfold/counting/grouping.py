"""Sorting the cells of a reading into groups."""

from __future__ import annotations

import numpy as np

from fourfold import labels as label_rules
from fourfold.aliases import Array, Label
from fourfold.counting.rules import Labelled
from fourfold.kernels.axes import TooManyValues
from fourfold.kernels.encoding import encode, recode
from fourfold.results.base import Origin, cached
from fourfold.sources import batches
from fourfold.sources.request import Reading


def _keys_of(reading: Reading, by: int) -> tuple[list[Label], Array]:
    """Group keys, and each cell's position among them."""
    tally = reading.tally
    columns = [label_rules.all_plain(values, label_rules.plain_key) for values in tally.values[-by:]]
    if by == 1:
        return columns[0], tally.codes[-1]
    keys, codes = [(value,) for value in columns[0]], tally.codes[-by]
    for values, column in zip(columns[1:], tally.codes[1 - by :]):
        try:
            pairs, codes = encode(codes.astype(np.int64) * len(values) + column)
        except TooManyValues:
            raise batches.too_many_values("by=", True) from None
        keys = [(*keys[pair // len(values)], values[pair % len(values)]) for pair in pairs]
    return keys, codes


class Grouping:
    """The groups of a reading in order, and which cells each has."""

    def __init__(self, labelled: Labelled, by: int) -> None:
        parts = (labelled.reading, *labelled.left_out)
        found = [_keys_of(part, by) for part in parts]
        self.keys = label_rules.ascending(label_rules.union(keys for keys, _ in found))
        self._listed = found[0][0]
        self._owners, *of_left_out = (self._positions_of(*each) for each in found)
        self._origin = labelled.origin
        self._skipped = np.zeros((2, len(self.keys)), np.int64)
        for counts, part, owners in zip(self._skipped, parts[1:], of_left_out):
            np.add.at(counts, owners, 1 if part.tally.rows is None else part.tally.rows)

    def _positions_of(self, keys: list[Label], codes: Array) -> Array:
        if keys != self.keys:
            positions = dict(zip(self.keys, range(len(self.keys))))
            codes = recode(codes, [positions[key] for key in keys])
        # NumPy sorts 16-bit numbers by radix.
        return codes.astype(np.uint16) if len(self.keys) <= 1 << 16 else codes

    @cached
    def is_distinct(self) -> bool:
        """Whether no two of the tally's values stand for one group."""
        return len(set(self._listed)) == len(self._listed)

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
