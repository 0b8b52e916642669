"""The keywords that the counting functions share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, TypedDict

from fourfold import labels as label_rules
from fourfold.aliases import Array, Label
from fourfold.errors import InputError, shown
from fourfold.sources.request import Request, TextOptions, by_columns


class Options(TypedDict, total=False):
    """Described in docs/inputs.md."""

    data: Any
    labels: Iterable[Label] | None
    weights: Any
    counts: Any
    ignore: Any
    missing: Literal["error", "drop", "keep"]
    flatten: bool
    case: Literal["fold", "exact"] | None
    encoding: str | None
    sheet: str | None


_KEYWORDS = frozenset(Options.__annotations__)


def request_for(
    given: dict[str, Any], by: Any, options: Options, scores: dict[str, Any] | None = None, grid: Array | None = None
) -> Request:
    if not options and by is None and scores is None:
        return Request(given)
    if unknown := options.keys() - _KEYWORDS:
        raise TypeError(
            f"There is no keyword {unknown.pop()!r}. Those shared are by, {', '.join(Options.__annotations__)}."
        )
    check_missing(options.get("missing", "error"))
    groups = {} if by is None else by_columns(by, options.get("data") is not None)
    weights, counts, labels = options.get("weights"), options.get("counts"), options.get("labels")
    if weights is not None and counts is not None:
        raise InputError(
            "Pass weights= or counts=, not both. For weighted tallies, multiply them into one column of weights."
        )
    measure = {"weights": weights} if weights is not None else {"counts": counts} if counts is not None else {}
    text = options.get("case"), options.get("encoding"), options.get("sheet")
    return Request(
        {**given, **groups, **(scores or {}), **measure},
        len(groups),
        len(scores or ()),
        next(iter(measure), None),
        options.get("flatten", False),
        grid,
        None if labels is None else label_rules.declared(labels),
        ignored_labels(options.get("ignore")),
        TextOptions(*text) if any(text) else None,
    )


def check_missing(missing: str) -> None:
    if missing not in ("error", "drop", "keep"):
        raise InputError(f"missing is 'error', 'drop' or 'keep'; got {shown(missing)}.")


def ignored_labels(ignore: Any) -> tuple[Label, ...]:
    if ignore is None:
        return ()
    several = isinstance(ignore, Iterable) and not isinstance(ignore, (str, bytes)) and getattr(ignore, "ndim", 1) > 0
    return tuple(map(label_rules.plain, ignore if several else [ignore]))
