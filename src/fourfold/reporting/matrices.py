"""The report on four counts or on a matrix."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from fourfold import labels as label_rules
from fourfold.errors import InputError, plural
from fourfold.metrics.metric import METRICS
from fourfold.reporting import classes, findings
from fourfold.reporting.figures import (
    interval_data,
    interval_heading,
    label_data,
    out_of,
    range_text,
    title,
    value_text,
)
from fourfold.reporting.model import Block, Grid, Heatmap, Room, Section, View, quoted
from fourfold.results.counts import Counts
from fourfold.results.matrix import ConfusionMatrix
from fourfold.results.printing import count_text, label_text
from fourfold.results.wording import percent
from fourfold.stats.interval import Interval

_BINARY = (
    "accuracy",
    "balanced_accuracy",
    "recall",
    "specificity",
    "precision",
    "negative_predictive_value",
    "f1",
    "mcc",
)
_MULTICLASS = ("accuracy", "balanced_accuracy", "macro_f1", "mcc")
_AVERAGED = [
    f"{average}_{name}" for average in ("macro", "weighted", "micro") for name in ("precision", "recall", "f1")
]


def binary_side(result: Counts | ConfusionMatrix, positive: Any) -> Counts | None:
    """The four counts to report, if one class is the positive one."""
    if isinstance(result, Counts):
        return result
    if positive is not None:
        return result._binary(label_rules.choose_positive(positive, result.labels, False))
    usual = label_rules.default_positive(result.labels)
    return None if usual is None else result._binary(usual)


def heatmap(matrix: ConfusionMatrix, most: int) -> Heatmap:
    kept = matrix._most_involved(most)
    table, support = matrix._submatrix(kept), (matrix._four[0] + matrix._four[2])[kept, None]
    shares = (table / np.where(support > 0, support, 1)).tolist()
    return Heatmap(
        [label_text(matrix.labels[k]) for k in kept],
        [[count_text(count) for count in row] for row in table.tolist()],
        shares,
        [[percent(share, fewest=0) if share else "0%" for share in row] for row in shares],
    )


class MatrixView(View):
    def __init__(
        self,
        result: Counts | ConfusionMatrix,
        level: float,
        positive: Any = None,
        costs: tuple[float, float] | None = None,
    ) -> None:
        if not result.total:
            raise InputError("This result has no rows, so there is nothing to report.")
        self.kind = "counts" if isinstance(result, Counts) else "confusion"
        self.level, self.costs, self.counts = level, costs, binary_side(result, positive)
        if costs and self.counts is None:
            raise InputError(
                "The costs of false positives and negatives need a positive label. Name it with positive= (--positive)."
            )
        own = isinstance(result, ConfusionMatrix) and (positive is None or len(result._classes) <= 2)
        self.matrix: ConfusionMatrix = result if own else ConfusionMatrix._of_counts(self.counts)  # type: ignore[assignment, arg-type]
        self.headline = {name: self.interval(name) for name in (_MULTICLASS if self.counts is None else _BINARY)}
        self.baseline = self.matrix.baseline
        self.findings = findings.of_matrix(self)
        openers = [finding.message for finding in self.findings if finding.code in findings.OPENERS]
        self.summary = openers[0] if openers else self._plain_summary()

    def interval(self, name: str) -> Interval:
        if self.counts is not None:
            return self.counts.interval(name, level=self.level)
        average, _, rest = name.partition("_")
        arguments = (rest, average) if name in _AVERAGED else (name,)
        return self.matrix.interval(*arguments, level=self.level)  # type: ignore[no-any-return]

    def subjects(self) -> list[Any]:
        return [self.matrix] if self.counts is None else [self.counts, self.matrix]

    def _plain_summary(self) -> str:
        accuracy, counts = self.headline["accuracy"], self.counts
        opening = f"Accuracy is {value_text('accuracy', accuracy)} on {findings.rows_text(self.matrix.total)}"
        if self.baseline.accuracy < 1:
            opening += f", against {percent(self.baseline.accuracy)} for always answering {quoted(self.baseline.label)}"
        if accuracy.estimate == 1:
            return f"{opening}. The model made no errors."
        if counts is None:
            return f"{opening}. At its weakest, the model {findings.weakest_class(self)}."
        alarms = (
            plural(counts.fp, "false alarm")
            if isinstance(counts.fp, int)
            else f"false alarms of weight {count_text(counts.fp)}"
        )
        return (
            f"{opening}. The model found {out_of(counts.tp, counts.support)} "
            f"{quoted(counts._side_names()[0])}, with {alarms}."
        )

    def sections(self, room: Room) -> list[Section]:
        size, sections = len(self.matrix.labels), []
        if size <= room.matrix or room.interactive:
            heading = (
                "Confusion matrix"
                if size <= room.matrix
                else f"Confusion matrix: the {room.matrix} most confused of {size:,} classes"
            )
            sections.append(Section(heading, [heatmap(self.matrix, room.matrix)]))
        if self.counts is not None:
            sections.append(Section("The four counts", self._four_counts(self.counts)))
        sections.append(Section("Metrics", self._metrics()))
        if self.counts is None:
            sections.append(classes.section(self.matrix, room, self.level, "class", "classes"))
            if size > 4 and (pairs := self._pairs(room)):
                sections.append(pairs)
        return sections

    def _four_counts(self, counts: Counts) -> list[Block]:
        yes, no = (quoted(name) for name in counts._side_names())
        rows = [
            ["true positives", count_text(counts.tp), f"{yes} found"],
            ["false negatives", count_text(counts.fn), f"{yes} missed, called {no}"],
            ["false positives", count_text(counts.fp), f"{no} wrongly called {yes}"],
            ["true negatives", count_text(counts.tn), f"{no} rightly left alone"],
        ]
        blocks: list[Block] = [Grid((), [[name, f"{count} {meaning}"] for name, count, meaning in rows], left=2)]
        if self.costs:
            fp, fn = self.costs
            cost, constant = cost_text(counts.cost(fp=fp, fn=fn)), cost_text(counts.constant_cost(fp=fp, fn=fn))
            blocks.append(
                f"At {fp:g} a false positive and {fn:g} a false negative, the errors cost {cost}. The best "
                f"constant guess costs {constant}."
            )
        return blocks

    def _basis(self, name: str) -> str:
        counts, tp = self.counts, self.matrix._four[0]
        if name == "accuracy":
            return f"{out_of(tp.sum().item(), self.matrix.total)} right"
        if counts is None or name in ("balanced_accuracy", "f1", "mcc"):
            return {"balanced_accuracy": "mean recall of the classes", "mcc": "0 is guessing, 1 is perfect"}.get(
                name, "blends precision and recall"
            )
        hits, misses = METRICS[name].terms(counts.tp, counts.fp, counts.fn, counts.tn)
        nouns = {"recall": "positives", "specificity": "negatives", "precision": "flagged"}
        return f"{out_of(hits, hits + misses)} {nouns.get(name, 'not flagged')}"

    def _metrics(self) -> list[Block]:
        rows = [
            [title(name), value_text(name, value), range_text(name, value), self._basis(name)]
            for name, value in self.headline.items()
        ]
        blocks: list[Block] = [Grid(["", "value", interval_heading(self.level), ""], rows, left=4)]
        if not self.matrix._obstacle():
            lacking = [
                (name, value)
                for name, value in self.headline.items()
                if value.reason and not math.isnan(value.estimate)
            ]
            blocks += [f"{title(name)} has no interval: {value.reason}." for name, value in lacking]
        if self.matrix._norms is not None and (rows_worth := self.matrix._rows()):
            blocks.append(f"The weighted rows are worth {rows_worth:,.0f} equal ones.")
        if self.counts is None and len(self.matrix._classes) == 2:
            blocks.append("For the four counts by name, say which label is positive (--positive, positive=).")
        return blocks

    def _pairs(self, room: Room) -> Section | None:
        rows = []
        for actual, predicted, count in self.matrix.most_confused(room.pairs):
            share = percent(count / self.matrix[actual].support, fewest=0)
            rows.append([label_text(actual), label_text(predicted), count_text(count), share])
        return (
            Section("Most confused", [Grid(["actual", "predicted", "count", "of actual"], rows, left=2)])
            if rows
            else None
        )

    def data(self) -> dict[str, Any]:
        matrix, counts = self.matrix, self.counts
        names = [name for name, metric in METRICS.items() if not metric.needs and not metric.distance_power]
        if counts is None:
            names = [name for name in names if METRICS[name].whole] + _AVERAGED
        labels = [label_data(label) for label in matrix.labels]
        (actual, predicted), amounts, _ = matrix._cells.in_order()
        data = {
            "total": matrix.total,
            "skipped": matrix.skipped,
            "labels": labels,
            "cells": [
                [labels[a], labels[p], n] for a, p, n in zip(actual.tolist(), predicted.tolist(), amounts.tolist())
            ],
            "metrics": {name: interval_data(self.headline.get(name) or self.interval(name)) for name in names},
            "baseline": {
                "label": label_data(self.baseline.label),
                "accuracy": self.baseline.accuracy,
                "p_value": self.baseline.p_value,
            },
            "classes": classes.data(matrix, self.level),
        }
        if counts is not None:
            data |= {"positive": label_data(counts.positive), "counts": counts.to_dict()}
            if self.costs:
                prices = dict(zip(("fp", "fn"), self.costs))
                data |= {"cost": counts.cost(**prices), "constant_cost": counts.constant_cost(**prices)}
        return data


def cost_text(cost: float) -> str:
    return count_text(int(cost) if cost < 1e15 and cost == int(cost) else cost)
