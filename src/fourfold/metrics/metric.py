"""What a metric is, and how one is found by its name."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, TypeAlias, overload

import numpy as np

from fourfold.aliases import Array
from fourfold.errors import InputError, listed, shown

Terms: TypeAlias = Callable[[Any, Any, Any, Any], Sequence[Any]]
Formula: TypeAlias = Callable[[Any, Any, Any, Any], Any]

# Between these, products of counts neither overflow nor vanish.
ORDINARY_TOTALS = 1e-50, 1e50

METRICS: dict[str, Metric] = {}
_BY_ANY_NAME: dict[str, Metric] = {}


class Measured(Protocol):
    def metric(self, metric: Metric) -> Any: ...


def as_given(*counts: Any) -> Sequence[Any]:
    return counts


def share(hits: Any, misses: Any) -> Any:
    return hits / (hits + misses)


@dataclass(eq=False, kw_only=True)
class Metric:
    """A value made by `combine` from `terms` of the four counts. As a class attribute it is a property.

    A `whole` metric judges a matrix at once: its terms are summed over the classes before they combine.
    A `binomial` one has two terms, hits and misses, and rises with the share of hits.
    """

    combine: Callable[..., Any] = share
    terms: Terms = as_given
    name: str = ""
    formula: str = ""
    meaning: str = ""
    undefined: str = "its formula has no value for these counts"
    aliases: tuple[str, ...] = ()
    low: float = 0.0
    high: float = 1.0
    higher_is_better: bool | None = True
    whole: bool = False
    binomial: bool = False
    # Whether chance agreement is its zero, and the power of the distance by which it weighs an error.
    chance_corrected: bool = False
    distance_power: int = 0
    scale_free: bool = True
    needs: str | None = None

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        METRICS[name] = self
        _BY_ANY_NAME.update({_plain(spelling): self for spelling in (name, *self.aliases)})

    @overload
    def __get__(self, result: None, owner: type) -> Metric: ...
    @overload
    def __get__(self, result: Any, owner: type) -> float: ...
    def __get__(self, result: Measured | None, owner: type) -> Metric | float:
        return self if result is None else result.metric(self)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return (known, (self.name,)) if METRICS.get(self.name) is self else object.__reduce_ex__(self, protocol)

    def binary_terms(self, tp: Any, fp: Any, fn: Any, tn: Any) -> Sequence[Any]:
        if not self.whole:
            return self.terms(tp, fp, fn, tn)
        return [first + second for first, second in zip(self.terms(tp, fp, fn, tn), self.terms(tn, fn, fp, tp))]

    def __call__(self, four: Array) -> Array:
        """The values for tp, fp, fn and tn along the first axis, under `quietly`. Undefined is NaN."""
        return self.bounded(self.combine(*self.binary_terms(*four)))

    def bounded(self, value: Any) -> Array:
        if self.binomial:
            return value  # type: ignore[no-any-return]
        if self.high == math.inf:
            return np.where(np.isinf(value), np.nan, value)
        return np.minimum(np.maximum(value, self.low), self.high)  # type: ignore[no-any-return]

    def prepare(self, four: Array, total: float) -> Array:
        """Counts as floats, at a scale where their products neither overflow nor vanish."""
        if ORDINARY_TOTALS[0] < total < ORDINARY_TOTALS[1] or not self.scale_free:
            return four.astype(np.float64, copy=False)
        return np.ldexp(four.astype(np.float64), -math.frexp(total)[1])

    def values(self, four: Array, total: float) -> Array:
        with quietly():
            return self(self.prepare(four, total))


MetricLike: TypeAlias = str | Metric | Formula


def quietly() -> np.errstate:
    """Division by zero is how a formula says "undefined", so it raises no warning."""
    return np.errstate(all="ignore")


def _plain(name: str) -> str:
    """Without case or separators. The last sign of "lr-" is no separator."""
    letters = "".join(letter for letter in name.lower() if letter not in " _'-")
    return f"{letters}-" if name.endswith("-") else letters


def known(name: str) -> Metric | None:
    return METRICS.get(name) or _BY_ANY_NAME.get(_plain(name))


def find(metric: MetricLike, beta: float | None = None, prevalence: float | None = None) -> Metric:
    found = _by_name(metric) if isinstance(metric, str) else metric if isinstance(metric, Metric) else _own(metric)
    if found.needs or beta is not None:
        found = _with_beta(found, beta)
    return found if prevalence is None else _at_prevalence(found, prevalence)


def _by_name(name: str) -> Metric:
    if found := known(name):
        return found
    import difflib

    spellings = [spelling for metric in METRICS.values() for spelling in (metric.name, *metric.aliases)]
    if _plain(name) in ("rocauc", "auc", "averageprecision"):
        advice = "It needs scores: it is a property of what scores() returns."
    elif near := difflib.get_close_matches(name.lower(), spellings, n=4):
        advice = f"Did you mean {listed(near)}?"
    else:
        advice = f"The metrics are {', '.join(METRICS)}."
    raise InputError(f"No metric of counts is called {shown(name)}. {advice}")


def _own(function: Formula) -> Metric:
    if not callable(function):
        raise InputError(f"A metric is a name or a function of tp, fp, fn and tn; got {shown(function)}.")
    import inspect

    try:
        by_name = {"tp", "fp", "fn", "tn"} <= set(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        by_name = False

    def call(tp: Any, fp: Any, fn: Any, tn: Any) -> Any:
        return function(tp=tp, fp=fp, fn=fn, tn=tn) if by_name else function(tp, fp, fn, tn)  # type: ignore[call-arg]

    def combine(*four: Any) -> Any:
        try:
            value = np.asarray(call(*four), np.float64)
            if value.shape == np.shape(four[0]):
                return value
        except (TypeError, ValueError):
            pass
        # Written for single numbers, with `if`, `max` or the math module.
        return np.vectorize(lambda *counts: call(*map(np.float64, counts)), otypes=[np.float64])(*four)

    name = getattr(function, "__name__", "<lambda>").replace("<lambda>", "your metric")
    return Metric(combine=combine, name=name, low=-math.inf, high=math.inf, scale_free=False)


def _with_beta(metric: Metric, beta: float | None) -> Metric:
    if metric.needs != "beta":
        raise InputError(f"beta= belongs to the metric 'fbeta', not to {metric.name!r}. Leave it out.")
    if beta is None or not beta >= 0:
        raise InputError(
            f"fbeta needs beta=, 0 or more: how many times recall matters more than precision; got {beta}."
        )
    return replace(metric, name=f"f{beta:g}", needs=None, combine=lambda *four: metric.combine(*four, beta))


def at_prevalence(four: Sequence[Any] | Array, prevalence: float) -> Array:
    """The counts that as many rows would give, at the same two error rates, if this share were positive."""
    tp, fp, fn, tn = four
    total = tp + fp + fn + tn
    positives, negatives = total * prevalence, total * (1 - prevalence)
    return np.array(
        [share(tp, fn) * positives, share(fp, tn) * negatives, share(fn, tp) * positives, share(tn, fp) * negatives]
    )


def check_prevalence(prevalence: float) -> None:
    if not 0 < prevalence < 1:
        raise InputError(f"prevalence is a share between 0 and 1, such as 0.02 for 2%; got {shown(prevalence)}.")


def _at_prevalence(metric: Metric, prevalence: float) -> Metric:
    check_prevalence(prevalence)
    return replace(
        metric,
        name=f"{metric.name} at prevalence {prevalence:g}",
        terms=as_given,
        combine=lambda *four: metric(at_prevalence(four, prevalence)),
        whole=False,
        binomial=False,
        distance_power=0,
    )
