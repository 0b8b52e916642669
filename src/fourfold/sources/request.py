"""What is asked of a source, and what it answers."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from fourfold.aliases import Array, Label
from fourfold.kernels.tally import Tally
from fourfold.sources.columns import column_names


class TextOptions(NamedTuple):
    case: str | None
    encoding: str | None
    sheet: str | None


@dataclass(slots=True, eq=False, repr=False)
class Request:
    """Columns by their role, as values or, with `data=`, as names.

    `given` has the label columns, then `by` columns, then `scores` columns, and last `weights` or `counts`.
    """

    given: dict[str, Any]
    by: int = 0
    scores: int = 0
    measure: str | None = None
    flatten: bool = False
    grid: Array | None = None
    labels: tuple[Label, ...] | None = None
    ignore: tuple[Label, ...] = ()
    text_options: TextOptions | None = None

    @property
    def keys(self) -> int:
        """How many columns hold labels or groups. The rest hold numbers."""
        return len(self.given) - self.scores - (self.measure is not None)

    def of(self, columns: Iterable[Any]) -> Request:
        """The same request, of other columns."""
        return replace(self, given=dict(zip(self.given, columns)))


Locate = Callable[[int, Collection[Label]], str | None]


@dataclass(slots=True, eq=False, repr=False)
class Reading:
    """A tally of the label and `by` columns.

    With `scores`, there is an array of them beside the cells, cells may repeat, and `rows` may be None for
    one row each. `locate` finds the first row in which a column has one of some labels, and `spell` turns
    a label that the user typed into the source's own form of it.
    """

    tally: Tally
    names: Sequence[str]
    scores: Sequence[Array] = ()
    score_types: Sequence[Any] = ()
    orders: Sequence[Sequence[Label]] = ()
    locate: Locate | None = None
    spell: Callable[[Label], Label] | None = None


def by_columns(by: Any, named: bool) -> dict[str, Any]:
    """`by` as one column or several, each under its role."""
    if isinstance(by, Mapping):
        by = list(by.values())
    elif not named and len(header := column_names(by) or ()) > 1:
        by = [by[name] for name in header]
    elif not (isinstance(by, (list, tuple)) and by and (named or _is_column(by[0]))):
        by = [by]
    return {"by" if len(by) == 1 else f"by[{position}]": column for position, column in enumerate(by)}


def _is_column(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, (str, bytes, tuple)) and getattr(value, "ndim", 1) > 0
