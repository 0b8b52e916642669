"""One result for each group of rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import numpy as np

from fourfold import labels as label_rules
from fourfold.aliases import Array, Label, Table
from fourfold.errors import InputError, listed, plural
from fourfold.metrics.metric import MetricLike, find, known
from fourfold.results import stacked
from fourfold.results.base import Origin, Result, cached, merge
from fourfold.results.classes import UnknownKey
from fourfold.results.counts import Counts
from fourfold.results.matrix import ConfusionMatrix
from fourfold.stats.distributions import check_level

if TYPE_CHECKING:
    from fourfold.stats.interval import Interval

Part = TypeVar("Part", bound=Result)


@dataclass(frozen=True, slots=True)
class Gap:
    """The highest group's value less the lowest's. The interval holds for all pairs of groups at once."""

    highest: Label
    lowest: Label
    difference: float
    low: float
    high: float
    level: float

    @property
    def significant(self) -> bool:
        return self.low > 0


class Groups(Result, Mapping[Label, Part], Generic[Part]):
    """A mapping from each group to its result. With several columns, a key is a tuple."""

    def __init__(
        self,
        keys: Sequence[Label],
        build: Callable[[int], Part],
        overall: Callable[[], Part],
        stack: Callable[[], Array | None] | None = None,
    ) -> None:
        """Results are built on first use. `stack` gives all their four counts without building them."""
        self._keys, self._build, self._build_overall, self._build_stack = keys, build, overall, stack
        self._built: dict[int, Part] = {}

    @classmethod
    def _of(cls, parts: Mapping[Label, Part], overall: Part | None = None) -> Groups[Part]:
        values = list(parts.values())
        return Groups(list(parts), values.__getitem__, lambda: merge(values) if overall is None else overall)

    def _map(self, change: Callable[[Any], Any], stack: Callable[[], Array | None] | None = None) -> Groups[Any]:
        return Groups(self._keys, lambda position: change(self._at(position)), lambda: change(self.overall), stack)

    def _binary(self, positive: Label) -> Groups[Counts]:
        """Of matrices: each one's four counts for this label."""
        labels = self._example.labels
        plain = positive in labels and labels[-1] is not None
        return self._map(lambda matrix: matrix._binary(positive), partial(self._stack_for, positive) if plain else None)

    @cached
    def _positions(self) -> dict[Label, int]:
        return dict(zip(self._keys, range(len(self._keys))))

    @cached
    def _stack(self) -> Array | None:
        return self._build_stack() if self._build_stack else stacked.stack_of(self.values())

    def _stack_for(self, label: Label) -> Array | None:
        stack: Array | None = self._stack
        return stack if stack is None or label is None else stack[:, :, self._example._position(label)]

    @property
    def _example(self) -> Any:
        return self._at(0)

    @cached
    def overall(self) -> Part:
        """The result for all rows together."""
        return self._build_overall()

    @property
    def _origin(self) -> Origin:  # type: ignore[override]
        return self.overall._origin  # type: ignore[no-any-return]

    def __getitem__(self, key: Label) -> Part:
        if (position := self._positions.get(key)) is None:
            raise UnknownKey(label_rules.unknown(key, self._positions, "group"))
        return self._at(position)

    def _at(self, position: int) -> Part:
        if position not in self._built:
            self._built[position] = self._build(position)
        return self._built[position]

    def __contains__(self, key: object) -> bool:
        return key in self._positions

    def __iter__(self) -> Iterator[Label]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def _each(self, label: Label) -> Iterator[Any]:
        if not hasattr(self._example, "interval"):
            raise InputError(f"A {type(self._example).__name__} has no metrics to list by group. Take each as g[key].")
        parts: Iterator[Any] = map(self._at, range(len(self)))
        return parts if label is None else (part[label] for part in parts)

    def metric(self, metric: MetricLike, *average: Any, label: Label = None, **options: Any) -> dict[Label, Any]:
        """{group: value}, with the options of each result's own `metric`; of one class if `label` names it."""
        each = (part.metric(metric, *average, **options) for part in self._each(label))
        return self._by_key(
            each, label, lambda stack: stacked.values(stack, self._example, metric, *average, **options)
        )

    def interval(self, metric: MetricLike, *average: Any, label: Label = None, **options: Any) -> dict[Label, Any]:
        """{group: Interval}, with the options of each result's own `interval`."""
        each = (part.interval(metric, *average, **options) for part in self._each(label))
        return self._by_key(
            each, label, lambda stack: stacked.intervals(stack, self.overall, metric, *average, **options)
        )

    def _by_key(
        self, each: Iterator[Any], label: Label, at_once: Callable[[Array], list[Any] | None]
    ) -> dict[Label, Any]:
        # The first group goes alone, so that bad options are refused in its own words.
        first = next(each)
        stack = self._stack_for(label)
        return dict(zip(self._keys, (stack is not None and at_once(stack)) or [first, *each]))

    def _single_intervals(self, metric: MetricLike, *average: Any, **options: Any) -> dict[Label, Interval]:
        intervals = self.interval(metric, *average, **options)
        if any(isinstance(interval, dict) for interval in intervals.values()):
            raise InputError(
                f"Each class has its own {find(metric).name}. Choose average='macro', or a class with label=."
            )
        return intervals

    def table(self, metric: MetricLike = "accuracy", *average: Any, label: Label = None, **options: Any) -> Table:
        """A row for each group: its value, interval, and the `denominator` that the value rests on."""
        intervals = self._single_intervals(metric, *average, label=label, **options).values()
        parts = list(self._each(label))
        return {
            "group": list(self),
            "total": [part.total for part in parts],
            "denominator": [denominator(part, metric) for part in parts],
            "value": [interval.estimate for interval in intervals],
            "low": [interval.low for interval in intervals],
            "high": [interval.high for interval in intervals],
        }

    def gap(self, metric: MetricLike = "accuracy", *average: Any, level: float = 0.95, **options: Any) -> Gap:
        """The largest gap between two groups that the data bears out; if it bears out none, the largest seen."""
        check_level(level)
        pairs = max(len(self) * (len(self) - 1) // 2, 1)
        declared = known(metric) if isinstance(metric, str) else None
        if declared and declared.binomial and not average and not {"average", "prevalence"} & options.keys():
            # Wilson's far tails are too short for small groups.
            options.setdefault("method", "exact")
        intervals = self._single_intervals(metric, *average, level=1 - (1 - level) / pairs, **options)
        keys = [key for key, interval in intervals.items() if not interval.reason]
        if len(keys) < 2:
            return Gap(None, None, math.nan, math.nan, math.nan, level)
        value, low, high = np.array(
            [(intervals[key].estimate, intervals[key].low, intervals[key].high) for key in keys]
        ).T
        tops, bottoms = np.argsort(-low, kind="stable")[:200, None], np.argsort(high, kind="stable")[:200]
        floors = value[tops] - value[bottoms] - np.hypot(value[tops] - low[tops], high[bottoms] - value[bottoms])
        row, column = np.unravel_index(floors.argmax(), floors.shape)
        top, bottom = (tops[row, 0], bottoms[column]) if floors.max() > 0 else np.argsort(value, kind="stable")[[-1, 0]]
        difference = float(value[top] - value[bottom])
        return Gap(
            keys[top],
            keys[bottom],
            difference,
            difference - math.hypot(value[top] - low[top], high[bottom] - value[bottom]),
            difference + math.hypot(high[top] - value[top], value[bottom] - low[bottom]),
            level,
        )

    @classmethod
    def _merge(cls, parts: Sequence[Groups[Part]]) -> Self:
        keys = label_rules.union(parts)
        for column in range(max(len(key) if isinstance(key, tuple) else 1 for key in keys)):
            sides = {
                f"part {number}": [key[column] if isinstance(key, tuple) else key for key in part if key is not None]
                for number, part in enumerate(parts, 1)
                if _key_width(part) == _key_width(parts[0])
            }
            if len(sides) < len(parts):
                raise InputError("These results are grouped by different columns, so they cannot be added.")
            label_rules.check_one_family(sides, "Group the parts by values of one type.")
        overall = merge([part.overall for part in parts])
        summed = {key: merge([part[key] for part in parts if key in part]) for key in label_rules.ascending(keys)}
        if isinstance(overall, ConfusionMatrix):
            summed = {key: matrix._relabelled(overall.labels, overall._ordered) for key, matrix in summed.items()}
        return cls._of(summed, overall)  # type: ignore[return-value]

    def __reduce__(self) -> tuple[Any, ...]:
        return Groups._of, (dict(self), self.overall)

    def __repr__(self) -> str:
        return f"<{plural(len(self), 'group')} of {type(self._example).__name__}: {listed(self, 8)}>"


def _key_width(groups: Groups[Any]) -> int:
    key = next(iter(groups))
    return len(key) if isinstance(key, tuple) else 1


def denominator(result: Any, metric: MetricLike) -> Any:
    """The rows that a proportion is a share of; for any other metric, all rows."""
    if isinstance(result, Counts) and metric != "fbeta" and (found := find(metric)).binomial:
        return sum(found.binary_terms(*result._four.tolist()))
    return result.total
