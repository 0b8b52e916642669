"""The report on two models, or on several against the best."""

from __future__ import annotations

from typing import Any

from fourfold.reporting import findings
from fourfold.reporting.figures import interval_heading, label_data, title
from fourfold.reporting.matrices import MatrixView
from fourfold.reporting.model import Finding, Grid, Room, Section, View
from fourfold.results.comparison import Comparison, LabelComparison, Ranking
from fourfold.results.printing import count_text, label_text
from fourfold.results.wording import number, p_text


class ComparisonView(View):
    kind = "comparison"

    def __init__(self, comparison: Comparison) -> None:
        self.comparison, self.summary = comparison, comparison.verdict
        self.findings = list(findings.of_origin(comparison._origin))
        if comparison.winner is None:
            self.findings.insert(0, Finding("cannot_tell", self.summary))

    def subjects(self) -> list[Any]:
        return [self.comparison]

    @staticmethod
    def cells(comparison: Comparison) -> list[str]:
        spread = comparison.high - comparison.low
        difference, low, high = (
            number(value, spread, True) for value in (comparison.difference, comparison.low, comparison.high)
        )
        return [difference, f"{low} to {high}", p_text(comparison.p_value)] if spread >= 0 else [difference, "", ""]

    @staticmethod
    def figures(comparison: Comparison) -> dict[str, Any]:
        names = ["metric", "value_a", "value_b", "difference", "low", "high", "p_value", "method", "winner", "verdict"]
        names += ["only_a", "only_b"] * isinstance(comparison, LabelComparison)
        return dict(zip("ab", comparison.names)) | {name: getattr(comparison, name) for name in names}

    def sections(self, room: Room) -> list[Section]:
        comparison = self.comparison
        a, b = map(label_text, comparison.names)
        spread = comparison.high - comparison.low
        rows = [[a, number(comparison.value_a, spread), "", ""], [b, number(comparison.value_b, spread), "", ""]]
        header = ["", title(comparison.metric, False), interval_heading(comparison.level), ""]
        grid = Grid(header, [*rows, ["difference", *self.cells(comparison)]])
        sections = [Section(f"On the same {findings.rows_text(comparison.total)}", [grid])]
        if isinstance(comparison, LabelComparison):
            alone = [[a, count_text(comparison.only_a)], [b, count_text(comparison.only_b)]]
            sections.append(Section("Rows that one model alone got right", [Grid((), alone)]))
            for verb, changes in (("gained", comparison.gained(room.pairs)), ("lost", comparison.lost(room.pairs))):
                rows = [
                    [label_text(label), count_text(support), "+" * (change > 0) + count_text(change)]
                    for label, change, support in changes
                ]
                if rows:
                    sections.append(
                        Section(
                            f"Classes in which {b} {verb} most", [Grid(["class", "rows", "change in rows right"], rows)]
                        )
                    )
        return sections

    def data(self) -> dict[str, Any]:
        comparison = self.comparison
        data: dict[str, Any] = {
            "total": comparison.total,
            "skipped": comparison.skipped,
            "labels": [],
            "cells": [],
            "baseline": None,
        }
        if isinstance(comparison, LabelComparison) and comparison.total:
            own = MatrixView(comparison.b, comparison.level).data()
            data |= {name: own[name] for name in ("labels", "cells", "baseline")}
            for name, changes in (("gained", comparison.gained(20)), ("lost", comparison.lost(20))):
                data[name] = [change._asdict() | {"label": label_data(change.label)} for change in changes]
        data["metrics"] = {
            "difference": {"value": comparison.difference, "low": comparison.low, "high": comparison.high}
        }
        return data | self.figures(comparison)


class RankingView(View):
    kind = "ranking"

    def __init__(self, ranking: Ranking) -> None:
        self.ranking, self.summary = ranking, ranking.verdict
        self.runner_up = ComparisonView(next(iter(ranking.values())))
        self.findings = list(findings.of_origin(ranking._origin))

    def subjects(self) -> list[Any]:
        return []

    def sections(self, room: Room) -> list[Section]:
        ranking, first = self.ranking, self.runner_up.comparison
        rows = [
            [
                label_text(name),
                number(value, first.high - first.low),
                *(ComparisonView.cells(ranking[name]) if name in ranking else ["best", "", ""]),
            ]
            for name, value in ranking.scores.items()
        ]
        grid = Grid(["model", title(first.metric, False), "less the best", interval_heading(first.level), ""], rows)
        note = f"Intervals and p-values allow for all {first._comparisons} pairs that could have been compared."
        return [Section(f"On the same {findings.rows_text(first.total)}", [grid, note])]

    def data(self) -> dict[str, Any]:
        shared = {
            name: value for name, value in self.runner_up.data().items() if name in ("total", "skipped", "baseline")
        }
        metrics = {name: {"value": value, "low": None, "high": None} for name, value in self.ranking.scores.items()}
        comparisons = [ComparisonView.figures(comparison) for comparison in self.ranking.values()]
        return shared | {
            "labels": [],
            "cells": [],
            "metrics": metrics,
            "best": self.ranking.best,
            "comparisons": comparisons,
        }
