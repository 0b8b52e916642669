"""The report on a score for every class: that on the top class, with top-k accuracy."""

from __future__ import annotations

from typing import Any

from fourfold.reporting.matrices import MatrixView
from fourfold.reporting.model import Grid, Room, Section
from fourfold.results.class_scores import ClassScores
from fourfold.results.wording import percent


class ClassScoresView(MatrixView):
    def __init__(self, result: ClassScores, level: float) -> None:
        super().__init__(result.confusion, level)
        self.kind = "class_scores"
        self.top = {k: result.top_k_accuracy(k) for k in (1, 2, 3, 5, 10) if k < max(len(result.labels), 2)}

    def sections(self, room: Room) -> list[Section]:
        grid = Grid([f"top {k}" for k in self.top], [[*map(percent, self.top.values())]], left=0)
        return [Section("Rows whose actual class is among the highest scores", [grid]), *super().sections(room)]

    def data(self) -> dict[str, Any]:
        data = super().data()
        data["metrics"] |= {
            f"top_{k}_accuracy": {"value": value, "low": None, "high": None} for k, value in self.top.items()
        }
        return data
