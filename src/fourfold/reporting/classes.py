"""The table of classes, for a matrix or a multilabel result."""

from __future__ import annotations

from typing import Any

import numpy as np

from fourfold.aliases import Array
from fourfold.metrics.catalog import ClassMetrics
from fourfold.reporting.figures import interval_data, label_data, value_text, with_range
from fourfold.reporting.model import Grid, Room, Section
from fourfold.results.classes import PerClass
from fourfold.results.counts import NAMES, class_intervals
from fourfold.results.printing import count_text, label_text
from fourfold.stats.interval import Interval

_METRICS = (ClassMetrics.recall, ClassMetrics.precision, ClassMetrics.f1)


def _intervals(result: PerClass, chosen: Array, level: float) -> list[list[Interval]]:
    four, norms = result._four[:, chosen], None if result._norms is None else result._norms[:, chosen]
    return [class_intervals(metric, four, norms, result._obstacle(), level, None) for metric in _METRICS]


def section(result: PerClass, room: Room, level: float, noun: str, nouns: str) -> Section:
    count = len(result._classes)
    chosen, heading = np.arange(count), f"Each {noun}"
    if count > room.matrix:
        chosen = ClassMetrics.f1.values(result._four[:, :count], result.total).argsort(kind="stable")[: room.classes]
        heading = (
            f"Weakest {len(chosen)} of {count:,} {nouns}, by F1"
            if count > room.classes
            else f"{heading}, weakest first"
        )
    support = (result._four[0] + result._four[2])[chosen].tolist()
    rows, keys = [], []
    for k, size, recall, precision, f1 in zip(chosen.tolist(), support, *_intervals(result, chosen, level)):
        figures = with_range("recall", recall), with_range("precision", precision), value_text("f1", f1)
        rows.append([label_text(result.labels[k]), count_text(size), *figures])
        keys.append([None, size, recall.estimate, precision.estimate, f1.estimate])
    header = [noun, "rows" if result._four.dtype.kind == "i" else "weight", "recall", "precision", "F1"]
    note = (
        "Recall is the share of its rows that were found. Precision is the share of predictions of it that were right."
    )
    return Section(heading, [Grid(header, rows, keys=keys), note])


def data(result: PerClass, level: float) -> list[dict[str, Any]]:
    intervals = _intervals(result, np.arange(len(result._classes)), level)
    return [
        {
            "label": label_data(label),
            "support": four[0] + four[2],
            "counts": dict(zip(NAMES, four)),
            "metrics": {metric.name: interval_data(interval) for metric, interval in zip(_METRICS, own)},
        }
        for label, four, *own in zip(result._classes, result._four.T.tolist(), *intervals)
    ]
