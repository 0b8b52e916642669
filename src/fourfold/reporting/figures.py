"""Metrics and intervals as text and as JSON."""

from __future__ import annotations

import math
from collections.abc import Callable
from enum import Enum
from typing import Any

from fourfold.aliases import Label
from fourfold.metrics.metric import known
from fourfold.results.printing import count_text
from fourfold.results.wording import number, percent
from fourfold.stats.interval import Interval

_TITLES = {"mcc": "MCC", "f1": "F1", "roc_auc": "ROC AUC", "negative_predictive_value": "NPV"}


def title(name: str, capital: bool = True) -> str:
    average, _, rest = name.partition("_")
    if average in ("macro", "micro", "weighted", "samples"):
        text = f"{average} {title(rest, False)}"
    else:
        text = _TITLES.get(name, name.replace("_", " "))
    return text[:1].upper() + text[1:] if capital else text


def style(name: str) -> Callable[..., str]:
    """Shares are written as percentages, and other metrics as plain numbers."""
    metric = known(
        name.removeprefix("macro_").removeprefix("micro_").removeprefix("weighted_").removeprefix("samples_")
    )
    return (
        percent
        if name in ("subset_accuracy", "hamming_loss") or (metric and (metric.low, metric.high) == (0, 1))
        else number
    )


def value_text(name: str, interval: Interval) -> str:
    return style(name)(interval.estimate, interval.high - interval.low)


def range_text(name: str, interval: Interval, to: str = " to ") -> str:
    if interval.reason:
        return ""
    write, spread = style(name), interval.high - interval.low
    low, high = write(interval.low, spread), write(interval.high, spread)
    return f"{low}{to}{high}" if to == " to " else f"{low.removesuffix('%')}{to}{high.removesuffix('%')}"


def with_range(name: str, interval: Interval) -> str:
    limits = range_text(name, interval, "-" if not interval.low < 0 else " to ")
    return f"{value_text(name, interval)} ({limits})" if limits else value_text(name, interval)


def out_of(part: float, whole: float) -> str:
    return f"{count_text(part)} of {count_text(whole)}"


def interval_heading(level: float) -> str:
    return f"{100 * level:g}% interval"


def interval_data(interval: Interval) -> dict[str, Any]:
    data = {"value": interval.estimate, "low": interval.low, "high": interval.high, "method": interval.method}
    return data | {"reason": interval.reason} if interval.reason else data


def label_data(label: Label) -> Any:
    if isinstance(label, Enum):
        return label.name
    if isinstance(label, tuple):
        return [label_data(part) for part in label]
    plain = label is None or isinstance(label, (int, str)) or (isinstance(label, float) and math.isfinite(label))
    return label if plain else str(label)


def strict(content: Any) -> Any:
    """With null for every number that JSON cannot hold."""
    if isinstance(content, dict):
        return {key: value if key == "cells" else strict(value) for key, value in content.items()}
    if isinstance(content, list):
        return [strict(value) for value in content]
    return None if isinstance(content, float) and not math.isfinite(content) else content
