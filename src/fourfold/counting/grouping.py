"""From a labelled reading to one result, or to one for each group."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from fourfold import labels as label_rules
from fourfold.aliases import Array, Label
from fourfold.counting.rules import Labelled
from fourfold.kernels.axes import TooManyValues
from fourfold.kernels.encoding import encode
from fourfold.kernels.tally import Tally
from fourfold.results.base import Origin
from fourfold.results.groups import Groups
from fourfold.sources import batches
from fourfold.sources.request import Reading

Build = Callable[[Array | slice | None, Origin], Any]


def _keys_of(reading: Reading, by: int) -> tuple[list[Label], Array]:
    """Group keys, and each cell's position among them."""
    tally: Tally = reading.tally
    columns = [[label_rules.plain_key(value) for value in values] for values in tally.values[-by:]]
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


def groups(labelled: Labelled, by: int, build: Build) -> Groups[Any]:
    """`build(cells, origin)` makes the result of some cells, or of all for None. It runs on first use."""
    parts = (labelled.reading, *labelled.left_out)
    found = [_keys_of(part, by) for part in parts]
    keys = label_rules.ascending(label_rules.union(keys for keys, _ in found))
    positions = dict(zip(keys, range(len(keys))))
    narrow = np.uint16 if len(keys) < 1 << 16 else np.int32
    owners = [np.array([positions[key] for key in own], narrow).take(codes) for own, codes in found]
    skipped = np.zeros((2, len(keys)), np.int64)
    for counts, part, owner in zip(skipped, parts[1:], owners[1:]):
        np.add.at(counts, owner, 1 if part.tally.rows is None else part.tally.rows)  # type: ignore[arg-type]

    @cache
    def layout() -> tuple[Array, list[int]]:
        return owners[0].argsort(kind="stable"), [0, *np.bincount(owners[0], minlength=len(keys)).cumsum().tolist()]

    def build_group(position: int) -> Any:
        order, bounds = layout()
        origin = Origin(skipped.item(0, position), skipped.item(1, position), labelled.origin.independent)
        return build(order[bounds[position] : bounds[position + 1]], origin)

    return Groups(keys, build_group, lambda: build(None, labelled.origin))
