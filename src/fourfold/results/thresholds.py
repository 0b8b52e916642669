"""Choosing a threshold, by cost or by a metric under limits."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from fourfold.aliases import Array
from fourfold.errors import InputError, shown
from fourfold.metrics.metric import Metric, MetricLike, check_prevalence, find, quietly
from fourfold.metrics.ranking import BLOCK, flagged_at
from fourfold.results.base import Result, check_costs
from fourfold.results.counts import Counts

if TYPE_CHECKING:
    from fourfold.results.scores import Scores

# Values this close are tied: 3 * 0.1 and 0.3 are the same cost.
_TIED = 1e-12
_MOST_RESAMPLED_STEPS = 400


@dataclass(frozen=True, slots=True)
class Stability:
    """The range of the threshold on resampled rows, and how one tuned on 90% of the rows does on the rest.

    `counts`, `cost` and `value` are scaled to all the rows, to stand beside those of the choice.
    """

    low: float
    high: float
    level: float
    counts: Counts
    cost: float | None
    value: float


@dataclass(frozen=True)
class Choice:
    """A threshold and its counts. `value` is what was optimised, which for `cheapest` is the `cost`."""

    threshold: Any
    counts: Counts
    value: float
    cost: float | None
    _scores: Scores = field(repr=False, compare=False)
    _goal: Goal = field(repr=False, compare=False)

    def _repr_html_(self) -> str:
        return Result._repr_html_(self)  # type: ignore[arg-type]

    def stability(self, level: float = 0.95) -> Stability:
        """How far this threshold moves under resampling, and what it is worth on rows that it was not tuned on."""
        from fourfold.stats.distributions import check_level
        from fourfold.stats.resampling import resample

        check_level(level)
        scores = self._scores
        if not (scores._positives.total and scores._negatives.total):
            raise InputError("Only one class occurs, so there is nothing to resample the threshold on.")
        if obstacle := scores._origin.obstacle():
            raise InputError(f"The threshold cannot be resampled: {obstacle}.")
        thresholds, hits, alarms = outline(scores, _MOST_RESAMPLED_STEPS, self.threshold)
        steps = np.diff(scores._four(hits, alarms)[:2], prepend=0).astype(np.float64)
        sides = (scores._positives, hits), (scores._negatives, alarms)
        squares = None
        unit = 1.0 if scores._positives.norms is None else scores.total
        if scores._positives.norms is not None:
            from_top = [
                np.append(0, side.squares()[::-1].cumsum())[ends] * (side.total / unit) ** 2 for side, ends in sides
            ]
            squares = np.diff(from_top, prepend=0)
        with quietly():
            chosen, held_out = resample(steps / unit, squares, lambda four: self._goal.pick(four * unit))
        tail = int(len(chosen) * (1 - level) / 2)
        high, low = thresholds[np.sort(chosen)[[tail, -1 - tail]]].tolist()
        counts = Counts._of(held_out * unit, None, scores._positive, scores._negative, scores._origin)
        value = counts.metric(self._goal.metric)
        return Stability(
            min(low, self.threshold),
            max(high, self.threshold),
            level,
            counts,
            None if self.cost is None else value,
            value,
        )


def outline(scores: Scores, most: int, around: Any = None) -> tuple[Array, Array, Array]:
    """At most about so many thresholds that trace the curves, each with the entries of each side that it flags.

    They are spread over the ranks of both classes, and closer together near the ends and near `around`.
    """
    from fourfold.kernels.ranking import merge_down, ranks

    sides = scores._positives.scores, scores._negatives.scores
    if len(sides[0]) + len(sides[1]) <= 8 * most:
        entries = scores._entries()
        if len(entries[0]) <= most:
            return scores._thresholds(entries[0]), entries[1], entries[2]
    picked = []
    for side in sides:
        centre = len(side) if around is None or around == math.inf else int(side.searchsorted(side.dtype.type(around)))
        reach = np.geomspace(1, len(side) + 1, most // 12).astype(np.int64) - 1
        even = np.linspace(0, len(side), most // 4).astype(np.int64)
        places = np.concatenate([even, centre - reach, centre + reach, len(side) - 1 - reach])
        picked.append(side[np.unique(places.clip(0, len(side) - 1))] if len(side) else side)
    thresholds = merge_down(*picked)[0]
    hits, alarms = (np.append(0, len(side) - ranks(side, thresholds[:0:-1])[0][::-1]) for side in sides)
    return scores._thresholds(thresholds), hits, alarms


@dataclass(frozen=True)
class Limit:
    metric: Metric
    bound: float
    sign: int

    def shortfall(self, four: Array) -> Array:
        return np.nan_to_num(self.sign * (self.bound - self.metric(four)), nan=np.inf)

    def __str__(self) -> str:
        return f"{self.metric.name} {'>=' if self.sign > 0 else '<='} {self.bound:g}"


@dataclass(frozen=True)
class Goal:
    metric: Metric
    limits: tuple[Limit, ...] = ()

    def loss(self, four: Array) -> Array:
        """Lower is better; infinite where the metric is undefined or a limit is not met."""
        loss = self.metric(four) * (1 if self.metric.higher_is_better is False else -1)
        allowed = ~np.isnan(loss)
        for limit in self.limits:
            allowed &= limit.shortfall(four) <= 0
        return np.where(allowed, loss, np.inf)

    def pick(self, four: Array) -> Array:
        return _first_lowest(self.loss(four))


def _first_lowest(losses: Array) -> Array:
    lowest = losses.min(axis=-1, keepdims=True)
    return (losses <= lowest + abs(lowest) * _TIED).argmax(axis=-1)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Pricing:
    fp: float
    fn: float

    def __call__(self, tp: Any, fp: Any, fn: Any, tn: Any) -> Any:
        return self.fp * fp + self.fn * fn


def price(fp: float, fn: float, prevalence: float | None = None) -> Metric:
    """The total cost of the errors, as a metric."""
    check_costs(fp=fp, fn=fn)
    total = Metric(
        combine=Pricing(float(fp), float(fn)), name="cost", high=math.inf, higher_is_better=False, scale_free=False
    )
    return find(total, prevalence=prevalence)


def _check_both_classes(scores: Scores, prevalence: float | None) -> None:
    if prevalence is not None:
        check_prevalence(prevalence)
        scores._cut(0, 0).at_prevalence(prevalence)


def cheapest(scores: Scores, fp: float, fn: float, prevalence: float | None) -> Choice:
    goal = Goal(price(fp, fn, prevalence))
    if not fp and not fn:
        raise InputError("Both costs are 0, so every threshold costs the same. Give at least one cost above 0.")
    _check_both_classes(scores, prevalence)
    positives, negatives = scores._positives, scores._negatives
    alarm, miss = float(fp), float(fn)
    if prevalence is not None:
        alarm *= (1 - prevalence) * scores.total / negatives.total
        miss *= prevalence * scores.total / positives.total

    # Lowering the threshold past a negative only adds cost, so only the positives' scores can be cheapest.
    def block_costs(start: int, stop: int) -> Array:
        hits, alarms = flagged_at(positives, negatives, start, stop)
        return alarm * negatives.top(alarms) + miss * positives.below(len(positives.scores) - hits)  # type: ignore[no-any-return]

    blocks = positives.over_blocks(lambda start, stop: (block_costs(start, stop).min(initial=np.inf), start, stop))
    lowest = min(miss * positives.total, *(block[0] for block in blocks)) * (1 + _TIED)
    threshold = math.inf
    if miss * positives.total > lowest:
        _, start, stop = next(block for block in reversed(blocks) if block[0] <= lowest)
        threshold = positives.scores.item(start + np.flatnonzero(block_costs(start, stop) <= lowest)[-1])
    counts = scores.at(threshold)
    cost = counts.metric(goal.metric)
    return Choice(threshold, counts, cost, cost, scores, goal)


def best(
    scores: Scores,
    metric: MetricLike,
    at_least: Mapping[Any, float],
    at_most: Mapping[Any, float],
    beta: float | None,
    prevalence: float | None,
) -> Choice:
    limits = []
    for sign, bounds in ((1, at_least), (-1, at_most)):
        if not isinstance(bounds, Mapping) or not all(isinstance(b, Real) and b == b for b in bounds.values()):
            raise InputError(f"Limits are {{metric: number}}, such as {{'precision': 0.9}}; got {shown(bounds)}.")
        limits += [Limit(find(name, prevalence=prevalence), bound, sign) for name, bound in bounds.items()]
    goal = Goal(find(metric, beta, prevalence), tuple(limits))
    if goal.metric.higher_is_better is None:
        raise InputError(f"No value of {goal.metric.name} is best. Use it as a limit, with at_least= or at_most=.")
    _check_both_classes(scores, prevalence)
    entries, hits, alarms = scores._entries()
    thresholds = scores._thresholds(entries)

    def at_every_threshold(measure: Callable[[Array], Array]) -> Array:
        blocks = (slice(start, start + BLOCK) for start in range(0, len(hits), BLOCK))
        with quietly():
            return np.concatenate(
                [
                    measure(goal.metric.prepare(scores._four(hits[block], alarms[block]), scores.total))
                    for block in blocks
                ]
            )

    losses = at_every_threshold(goal.loss)
    if losses.min() == np.inf:
        if limits:
            shortfalls = at_every_threshold(lambda four: np.max([limit.shortfall(four) for limit in limits], axis=0))
            if shortfalls.min() > 0:
                raise InputError(_out_of_reach(scores, limits, thresholds.item(shortfalls.argmin())))
        where = "every threshold within the limits" if limits else "every threshold"
        raise InputError(f"{goal.metric.name} is undefined at {where}: {goal.metric.undefined}.")
    threshold = thresholds.item(_first_lowest(losses))
    counts = scores.at(threshold)
    return Choice(threshold, counts, counts.metric(goal.metric), None, scores, goal)


def _out_of_reach(scores: Scores, limits: list[Limit], nearest: float) -> str:
    counts = scores.at(nearest)
    reached = " and ".join(f"{limit.metric.name} {counts.metric(limit.metric):.6g}" for limit in limits)
    wanted = " and ".join(map(str, limits))
    return f"No threshold gives {wanted}. The nearest is {reached}, at threshold {nearest!r}. Loosen the limit."
