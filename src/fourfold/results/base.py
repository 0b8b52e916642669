"""What every result shares: where its rows came from, adding, and showing in a notebook."""

from __future__ import annotations

import enum
import math
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np

from fourfold.aliases import Array
from fourfold.errors import InputError, shown

MOST_ROWS = 2**63 - 1


class Default(enum.Enum):
    """An average left unsaid: the whole matrix for the metrics that judge one, else each class."""

    NATURAL = "natural"

    def __repr__(self) -> str:
        return "<natural>"


Average: TypeAlias = Literal["macro", "micro", "weighted"] | Default | None
NATURAL = Default.NATURAL


class Origin(NamedTuple):
    """The rows left out, and whether those counted can be taken as independent."""

    ignored: int = 0
    dropped: int = 0
    independent: bool = True

    @classmethod
    def of_all(cls, parts: Sequence[Result]) -> Origin:
        ignored, dropped, independent = zip(*(part._origin for part in parts))
        return cls(sum(ignored), sum(dropped), all(independent))

    def obstacle(self, weights_unknown: bool = False) -> str | None:
        """Why these rows allow no interval or test, if they do not."""
        if not self.independent:
            return "flattened rows, like the pixels of one image, are not independent"
        return "the counts are fractions, and the rows behind them are not known" if weights_unknown else None

    def obstacle_unless(self, independent: bool | None, weights_unknown: bool = False) -> str | None:
        """The same, for a call that takes `independent=`."""
        origin = self if independent is None else self._replace(independent=independent)
        reason = origin.obstacle(weights_unknown)
        return reason if origin.independent else f"{reason}; independent=True overrides this"


NOTHING_LEFT_OUT = Origin()


class Result:
    __slots__ = ()
    _origin: Origin

    @property
    def skipped(self) -> int:
        """How many rows `ignore` and `missing="drop"` left out."""
        return self._origin.ignored + self._origin.dropped

    @classmethod
    def _merge(cls, parts: Sequence[Any]) -> Self:
        raise InputError(f"A {cls.__name__} cannot be added up. Count all the rows in one call.")

    def __add__(self, other: Self) -> Self:
        return merge([self, other]) if isinstance(other, Result) else NotImplemented  # type: ignore[no-any-return]

    def __radd__(self, other: Literal[0]) -> Self:
        return self if type(other) is int and other == 0 else NotImplemented

    def _repr_html_(self) -> str:
        from fourfold.reporting.document import report

        return report(self)._repr_html_()


class Counted(Result):
    """A result with tp, fp, fn and tn along the first axis of `_four`, and under weights their `_norms`."""

    __slots__ = ()
    _four: Any
    _norms: Any

    @property
    def _weights_unknown(self) -> bool:
        return self._four.dtype.kind == "f" and self._norms is None

    def _obstacle(self, independent: bool | None = None) -> str | None:
        return self._origin.obstacle_unless(independent, self._weights_unknown)


def merge(parts: Sequence[Any]) -> Any:
    """The sum of results of one kind, in one step."""
    kinds = {type(part) for part in parts}
    if len(kinds) > 1:
        names = " and ".join(sorted(kind.__name__ for kind in kinds))
        raise InputError(f"{names} cannot be added. Count every part with the same function and options.")
    return parts[0] if len(parts) == 1 else parts[0]._merge(parts)


class cached:
    """A property worked out once. functools' own takes a lock, which costs more than some whole calls."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        self.work, self.__doc__ = work, work.__doc__

    def __get__(self, result: Any, owner: type) -> Any:
        if result is None:
            return self
        value = result.__dict__[self.work.__name__] = self.work(result)
        return value


def check_total(total: float) -> None:
    if not (total <= MOST_ROWS if isinstance(total, int) else math.isfinite(total)):
        raise InputError("The counts add up to more than 64 bits hold. Scale them down, or pass them as weights.")


def joined_amounts(parts: Sequence[tuple[Array, Array | None]]) -> tuple[Array, Array | None]:
    """Amounts and norms end to end. Beside weighted rows, a plain row has weight 1."""
    check_total(sum(amounts.sum().item() for amounts, _ in parts))
    joined = np.concatenate([amounts for amounts, _ in parts])
    known = all(norms is not None or amounts.dtype.kind == "i" for amounts, norms in parts)
    if joined.dtype.kind == "i" or not known:
        return joined, None
    return joined, np.concatenate([np.sqrt(amounts) if norms is None else norms for amounts, norms in parts])


def as_counts(given: Any, what: str) -> Array:
    """Counts that the user typed or tallied: 64-bit integers if all are whole, else 64-bit floats."""
    try:
        array = np.asarray(given)
        if array.dtype == object and all(isinstance(item, Real) for item in array.flat):
            array = array.astype(np.int64 if all(isinstance(item, int) for item in array.flat) else np.float64)
    except OverflowError:
        check_total(math.inf)
    except ValueError as error:
        raise InputError(f"{what} must be numbers in rows of one length.") from error
    if array.dtype.kind not in "iuf" or np.ma.is_masked(given):
        raise InputError(f"{what} must be numbers, none of them missing; got {shown(given)}.")
    bad = ~(np.isfinite(array) & (array >= 0))
    if bad.any():
        raise InputError(f"{what} must be finite and not negative; got {array[bad][0].item()}.")
    with np.errstate(over="ignore"):
        total = float(array.sum(dtype=np.float64))
    if array.dtype.kind == "f" and (total >= 2**53 or (array % 1).any()):
        check_total(total)
        return array.astype(np.float64)
    if total > 2**62:
        check_total(sum(array.ravel().tolist()))
    return array.astype(np.int64)


def check_costs(**costs: Any) -> None:
    for name, cost in costs.items():
        if not (isinstance(cost, Real) and 0 <= float(cost) < math.inf):
            raise InputError(f"A cost is a finite number, 0 or more; got {name}={shown(cost)}.")
