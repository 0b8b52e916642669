"""The non-zero cells of a table with any number of label columns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fourfold.aliases import Array
from fourfold.kernels.encoding import recode
from fourfold.kernels.tally import tally
from fourfold.results.base import joined_amounts


class Cells(NamedTuple):
    """Cell i is at `codes[c][i]` in column c. Float amounts are weights, with `norms` if those are known."""

    codes: Sequence[Array]
    amounts: Array
    norms: Array | None = None

    def take(self, which: Array | slice) -> Cells:
        codes, amounts, norms = self
        return Cells([column[which] for column in codes], amounts[which], None if norms is None else norms[which])

    def by(self, *codes: Array) -> Cells:
        """The amounts, summed over equal combinations of these codes."""
        if not len(self.amounts):
            return Cells([column.astype(np.int32) for column in codes], self.amounts, self.norms)
        if self.amounts.dtype.kind == "i":
            summed = tally(list(codes), self.amounts)
        else:
            summed = tally(list(codes), None, self.amounts, self.norms)
        return Cells(
            [recode(column, values) for column, values in zip(summed.codes, summed.values)],
            summed.rows if summed.weights is None else summed.weights,  # type: ignore[arg-type]
            None if self.norms is None else summed.norms,
        )

    def dense(self, places: Array, size: int) -> tuple[Array, Array | None]:
        """Amounts and norms, summed into an array at these places."""
        summed = self.by(places)
        amounts = np.zeros(size, self.amounts.dtype)
        amounts[summed.codes[0]] = summed.amounts
        return amounts, None if summed.norms is None else np.bincount(summed.codes[0], summed.norms, size)

    def in_order(self) -> Cells:
        return self.take(np.lexsort(self.codes[::-1]))

    def same_as(self, other: Cells) -> bool:
        mine, theirs = self.in_order(), other.in_order()
        return all(map(np.array_equal, (*mine.codes, mine.amounts), (*theirs.codes, theirs.amounts)))


def added(parts: Sequence[Cells]) -> Cells:
    columns = [np.concatenate(column) for column in zip(*(part.codes for part in parts))]
    return Cells(columns, *joined_amounts([(part.amounts, part.norms) for part in parts])).by(*columns)
