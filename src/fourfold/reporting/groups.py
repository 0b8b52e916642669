"""The report on groups: that on all the rows, then each group and the gaps between them."""

from __future__ import annotations

import math
from typing import Any

from fourfold.reporting.comparisons import ComparisonView
from fourfold.reporting.figures import interval_data, label_data, style, title, value_text, with_range
from fourfold.reporting.matrices import MatrixView
from fourfold.reporting.model import Finding, Grid, Room, Section, View, quoted
from fourfold.reporting.scores import ScoresView
from fourfold.results.groups import Groups, denominator
from fourfold.results.matrix import ConfusionMatrix
from fourfold.results.printing import count_text, label_text


class GroupsView(View):
    kind = "groups"

    def __init__(self, groups: Groups[Any], overall: View, level: float) -> None:
        self.groups, self.overall, self.level = groups, overall, level
        # The groups as the overall report sees its rows: as scores, then as four counts, or as a matrix.
        self.forms: list[Groups[Any]] = [groups]
        measures = [(groups, "accuracy")]
        if isinstance(overall, ScoresView):
            self.forms.append(groups._map(lambda scores: scores.at(overall.threshold)))
            measures = [(groups, "roc_auc"), (self.forms[1], "recall"), (self.forms[1], "false_positive_rate")]
        elif isinstance(overall, MatrixView) and (counts := overall.counts) is not None:
            if isinstance(groups.overall, ConfusionMatrix):
                self.forms.insert(0, groups._binary(counts.positive))
            measures = [(self.forms[0], name) for name in ("accuracy", "recall", "false_positive_rate")]
        elif isinstance(overall, ComparisonView):
            measures = []
        self.measured = {name: form for form, name in measures}
        self.intervals = {name: form.interval(name, level=level) for form, name in measures}
        self.gaps = {name: form.gap(name, level=1 - (1 - level) / len(measures)) for form, name in measures}
        gaps = [self._gap_finding(name) for name, gap in self.gaps.items() if gap.significant]
        self.findings = [*overall.findings, *gaps]
        self.summary = f"{overall.summary} {gaps[0].message}" if gaps else overall.summary

    def _gap_finding(self, name: str) -> Finding:
        gap, values = self.gaps[name], self.intervals[name]
        high, low = (f"{value_text(name, values[key])} for {quoted(key)}" for key in (gap.highest, gap.lowest))
        write, spread = style(name), gap.high - gap.low
        size = f"{write(gap.low, spread)} to {write(gap.high, spread)}"
        size = f"{size.replace('%', '')} points" if "%" in size else size
        return Finding("group_gap", f"{title(name)} differs by group: {high} but {low}, a gap of {size}.")

    def subjects(self) -> list[Any]:
        return self.overall.subjects()

    def sections(self, room: Room) -> list[Section]:
        keys, heading = list(self.groups), "Each group"
        if not self.intervals:
            rows = [
                [label_text(key), count_text(part.total), *ComparisonView.cells(part)]
                for key, part in self.groups.items()
            ]
            grid = Grid(["group", "rows", "difference", "interval", "p"], rows[: room.groups])
            heading = heading if len(keys) <= room.groups else f"The first {room.groups} of {len(keys):,} groups"
            return [
                *self.overall.sections(room),
                Section(heading, [grid, "These are not corrected for the number of groups."]),
            ]
        if len(keys) > room.groups:
            name, first = next(iter(self.intervals.items()))
            # By the upper limit, so that a small group is not listed for its bad luck.
            keys.sort(key=lambda key: _or_last(first[key].estimate if first[key].reason else first[key].high))
            heading = f"Weakest {room.groups} of {len(keys):,} groups, by {title(name, False)}"
        rows, sort_keys = [], []
        for key in keys[: room.groups]:
            total = self.groups[key].total
            rows.append(
                [
                    label_text(key),
                    count_text(total),
                    *(with_range(name, each[key]) for name, each in self.intervals.items()),
                ]
            )
            sort_keys.append([None, total, *(each[key].estimate for each in self.intervals.values())])
            if "recall" in self.measured:
                rows[-1][1] += f" ({count_text(self.measured['recall'][key].support)})"
        size = "rows (pos.)" if "recall" in self.measured else "rows"
        names = ["false alarms" if name == "false_positive_rate" else title(name, False) for name in self.intervals]
        blocks: list[Any] = [Grid(["group", size, *names], rows, keys=sort_keys)]
        gaps = self.gaps.values()
        if not any(gap.significant for gap in gaps) and not all(math.isnan(gap.low) for gap in gaps):
            blocks.append("No gap between the groups is larger than chance could make it.")
        return [*self.overall.sections(room), Section(heading, blocks)]

    def data(self) -> dict[str, Any]:
        groups = []
        for key, part in self.groups.items():
            entry = {"group": label_data(key), "total": part.total, "skipped": part.skipped}
            if not self.intervals:
                entry |= ComparisonView.figures(part)
            entry["metrics"] = {
                name: interval_data(each[key]) | {"denominator": denominator(self.measured[name][key], name)}
                for name, each in self.intervals.items()
            }
            groups.append(entry)
        gaps = {
            name: {"highest": label_data(gap.highest), "lowest": label_data(gap.lowest)}
            | {"value": gap.difference, "low": gap.low, "high": gap.high}
            for name, gap in self.gaps.items()
        }
        return self.overall.data() | {"groups": groups, "gaps": gaps}


def _or_last(value: float) -> float:
    return math.inf if math.isnan(value) else value
