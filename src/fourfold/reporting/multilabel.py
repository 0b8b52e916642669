"""The report on rows that may each have several labels."""

from __future__ import annotations

from typing import Any

from fourfold.reporting import classes, findings
from fourfold.reporting.figures import interval_data, interval_heading, label_data, range_text, title, value_text
from fourfold.reporting.model import Finding, Grid, Room, Section, View
from fourfold.results.multilabel import Multilabel
from fourfold.results.wording import percent

_MEANINGS = {
    "subset_accuracy": "rows with every label right",
    "hamming_loss": "single answers that are wrong",
    "micro_f1": "of all answers pooled",
    "macro_f1": "mean over the labels",
    "samples_f1": "mean over the rows",
}


class MultilabelView(View):
    kind = "multilabel"

    def __init__(self, result: Multilabel, level: float) -> None:
        self.result, self.level = result, level
        self.headline = {
            name: result.interval(*(name.split("_")[::-1] if name.endswith("f1") else [name]), level=level)
            for name in _MEANINGS
        }
        exact, wrong = (value_text(name, self.headline[name]) for name in ("subset_accuracy", "hamming_loss"))
        self.summary = (
            f"Every label is right in {exact} of {findings.rows_text(result.total)}, and {wrong} of "
            "single answers are wrong."
        )
        self.findings = list(findings.unmatched_classes(result))
        self.empty_guess = result.metric("prevalence", "micro")
        if result.hamming_loss >= self.empty_guess > 0:
            message = (
                f"{wrong} of single answers are wrong, but never giving any label gets "
                f"{percent(self.empty_guess)} wrong."
            )
            self.findings.insert(0, Finding("no_better_than_baseline", message))
            self.summary = message

    def subjects(self) -> list[Any]:
        return [self.result]

    def sections(self, room: Room) -> list[Section]:
        rows = [
            [title(name), value_text(name, value), range_text(name, value), _MEANINGS[name]]
            for name, value in self.headline.items()
        ]
        metrics = Section("Metrics", [Grid(["", "value", interval_heading(self.level), ""], rows, left=4)])
        return [metrics, classes.section(self.result, room, self.level, "label", "labels")]

    def data(self) -> dict[str, Any]:
        return {
            "total": self.result.total,
            "skipped": self.result.skipped,
            "labels": [label_data(label) for label in self.result.labels],
            "cells": [],
            "metrics": {name: interval_data(value) for name, value in self.headline.items()},
            "baseline": {"label": None, "accuracy": 1 - self.empty_guess, "p_value": None},
            "classes": classes.data(self.result, self.level),
        }
