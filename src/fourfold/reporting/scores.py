"""The report on scores: the areas under their curves, and the counts at one threshold."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from fourfold.metrics.catalog import ClassMetrics
from fourfold.reporting.figures import interval_data, interval_heading, out_of, range_text, title, value_text
from fourfold.reporting.matrices import MatrixView, cost_text
from fourfold.reporting.model import Block, Curve, Explorer, Finding, Grid, Room, Section, View, quoted
from fourfold.results.base import cached
from fourfold.results.counts import Counts
from fourfold.results.printing import count_text
from fourfold.results.scores import Scores
from fourfold.results.thresholds import Choice, Stability, outline, price
from fourfold.results.wording import number, percent

_SLIDER_STEPS = 600
_MEANINGS = {"roc_auc": "0.5 is guessing, 1 is perfect", "average_precision": "guessing scores {}"}


def threshold_text(threshold: Any) -> str:
    """With every digit, so that typing it back gives the same counts."""
    return repr(threshold)


class ScoresView(View):
    kind = "scores"

    def __init__(
        self,
        scores: Scores,
        level: float,
        threshold: Any = None,
        costs: tuple[float, float] | None = None,
        choice: Choice | None = None,
        predicted: Counts | None = None,
    ) -> None:
        """The counts are those `predicted`, or at the threshold given or chosen, or else at a default one."""
        self.scores, self.level, self.costs = scores, level, costs
        if choice is None and threshold is None and predicted is None:
            choice, threshold = self._default()
        self.choice, self.threshold = choice, threshold if choice is None else choice.threshold
        self.counts = predicted or scores.at(self.threshold)
        self.at_threshold = MatrixView(self.counts, level, costs=costs)
        self.areas = {name: scores.interval(name, level=level) for name in _MEANINGS}
        self.findings = [*self._findings(), *self.at_threshold.findings]
        self.summary = self._summary()

    def _default(self) -> tuple[Choice | None, Any]:
        scores = self.scores
        if self.costs:
            return scores.cheapest(fp=self.costs[0], fn=self.costs[1]), None
        if scores._grid is not None:
            return None, scores._grid.item(np.abs(scores._grid - 0.5).argmin())
        ends = [
            end for side in (scores._positives, scores._negatives) for end in side.scores[[0, -1] if side.total else []]
        ]
        return (None, 0.5) if all(0 <= end <= 1 for end in ends) else (scores.best("balanced_accuracy"), None)

    def _findings(self) -> list[Finding]:
        auc = self.areas["roc_auc"]
        opening, found = f"ROC AUC is {value_text('roc_auc', auc)}", []
        if math.isnan(auc.estimate):
            found.append(Finding("undefined_metric", "ROC AUC is undefined, because only one class actually occurs."))
        elif self.scores._grid is not None and self.scores._unordered() > 0.1:
            advice = "Choose thresholds that span the scores."
            found.append(
                Finding(
                    "coarse_grid", f"Most scores fall in the same steps of the grid, so ROC AUC is not known. {advice}"
                )
            )
        elif auc.high < 0.5:
            advice = f"Check that a higher score means {quoted(self.scores.positive)}."
            found.append(Finding("looks_inverted", f"{opening}, so the scores look inverted. {advice}"))
        elif auc.low <= 0.5:
            found.append(
                Finding(
                    "no_better_than_chance", f"{opening}, and these rows cannot show that it beats guessing, at 0.5."
                )
            )
        if self.scores._grid is not None:
            note = (
                f"Scores were counted at {len(self.scores._grid):,} thresholds. The counts there are exact, "
                "and the areas approximate."
            )
            found.append(Finding("on_a_grid", note))
        return found

    def _summary(self) -> str:
        counts, choice = self.counts, self.choice
        found = (
            f"finds {out_of(counts.tp, counts.support)} {quoted(self.scores.positive)} and wrongly flags "
            f"{count_text(counts.fp)}"
        )
        if choice is not None and choice.cost is not None:
            rule = (
                "Flag nobody"
                if choice.threshold == math.inf
                else f"Flag scores of {threshold_text(choice.threshold)} or more"
            )
            return (
                f"{rule}. That {found}, at a cost of {cost_text(choice.cost)}; the best constant guess costs "
                f"{cost_text(self._constant_cost())}."
            )
        if self.findings and self.findings[0].code in ("coarse_grid", "looks_inverted", "no_better_than_chance"):
            return self.findings[0].message
        where = (
            "The predicted labels"
            if self.threshold is None
            else f"At threshold {threshold_text(self.threshold)} the model"
        )
        found = found if self.threshold is not None else found.replace("finds", "find").replace("flags", "flag")
        return f"ROC AUC is {value_text('roc_auc', self.areas['roc_auc'])}. {where} {found}."

    def _constant_cost(self) -> float:
        assert self.choice is not None
        nobody, everybody = self.scores.at(math.inf), self.scores._cut(0, 0)
        return min(nobody.metric(self.choice._goal.metric), everybody.metric(self.choice._goal.metric))

    @cached
    def stability(self) -> Stability | None:
        resamplable = self.scores._origin.independent and not math.isnan(self.scores.roc_auc)
        return self.choice.stability(self.level) if self.choice and resamplable else None

    def subjects(self) -> list[Any]:
        return [self.scores, *self.at_threshold.subjects()]

    def sections(self, room: Room) -> list[Section]:
        share = number(self.counts.prevalence)
        rows = [
            [title(name), value_text(name, area), range_text(name, area), _MEANINGS[name].format(share)]
            for name, area in self.areas.items()
        ]
        sections = [
            Section("Over all thresholds", [Grid(["", "value", interval_heading(self.level), ""], rows, left=4)])
        ]
        if self.choice is not None:
            sections.insert(0, Section("The threshold", self._about_choice(self.choice)))
        if room.interactive:
            sections.append(Section("Try another threshold", [self._explorer()]))
        first, *rest = self.at_threshold.sections(room)
        where = (
            "of the predicted labels" if self.threshold is None else f"at threshold {threshold_text(self.threshold)}"
        )
        return [*sections, first._replace(title=f"{first.title} {where}"), *rest]

    def _about_choice(self, choice: Choice) -> list[Block]:
        goal, name = choice._goal, choice._goal.metric.name
        limits = "".join(f", with {limit}" for limit in goal.limits)
        blocks: list[Block] = [
            f"{threshold_text(choice.threshold)} has the {'best' if choice.cost is None else 'lowest'} "
            f"{title(name, False)} on these rows{limits}."
        ]
        if steady := self.stability:
            total = self.scores.total
            pairs = (choice.value, choice.counts), (steady.value, steady.counts)
            values = [number(value) if choice.cost is None else f"{value / total:.3g}" for value, _ in pairs]
            rows = [
                [where, value, percent(counts.recall), percent(counts.precision)]
                for where, value, (_, counts) in zip(("on these rows", "on rows held out"), values, pairs)
            ]
            blocks += [
                Grid(["", title(name, False) if choice.cost is None else "cost a row", "recall", "precision"], rows),
                "A threshold looks better on the rows that it was tuned on, so expect the second line. "
                f"In {100 * self.level:g}% of resamples the threshold falls between about {steady.low:.4g} "
                f"and {steady.high:.4g}.",
            ]
        return blocks

    def _explorer(self) -> Explorer:
        scores = self.scores
        thresholds, hits, alarms = outline(scores, _SLIDER_STEPS, self.threshold)
        four, start = scores._four(hits, alarms), 0
        values = thresholds.tolist()
        if self.threshold is not None:
            start = sum(value > self.threshold for value in values)
            if self.threshold not in values:
                values.insert(start, self.threshold)
                four = np.insert(four, start, self.counts._four, axis=1)
        priced = self.choice is not None and self.choice.cost is not None
        cost = (self.choice._goal.metric if priced else price(*self.costs or (1, 1))).values(four, scores.total)  # type: ignore[union-attr]
        recall, precision, alarm_rate, flagged = (
            metric.values(four, scores.total).tolist()
            for metric in (
                ClassMetrics.recall,
                ClassMetrics.precision,
                ClassMetrics.false_positive_rate,
                ClassMetrics.predicted_prevalence,
            )
        )
        names = ("True positives", "False positives", "False negatives", "True negatives")
        cost_name = "Cost" if priced or self.costs else "Cost, at 1 an error"
        readouts = {"Threshold": [*map(threshold_text, values)]}
        readouts |= {name: [*map(count_text, row)] for name, row in zip(names, four.tolist())}
        readouts |= {
            "Recall": [*map(percent, recall)],
            "Precision": [*map(percent, precision)],
            cost_name: [*map(cost_text, cost.tolist())],
        }
        top = float(cost.max()) or 1.0

        def points(xs: list[float], ys: list[float]) -> list[tuple[float, float] | None]:
            return [None if math.isnan(x + y) else (round(x, 4), round(y, 4)) for x, y in zip(xs, ys)]

        curves = [
            Curve("ROC", "false positive rate", "recall", points(alarm_rate, recall)),
            Curve("Precision and recall", "recall", "precision", points(recall, precision)),
            Curve(
                cost_name,
                "share of rows flagged",
                "cost",
                points(flagged, (cost / top).tolist()),
                y_ticks=[_brief(top * part) for part in (0, 0.5, 1)],
            ),
        ]
        return Explorer(readouts, curves, start)

    def data(self) -> dict[str, Any]:
        data = self.at_threshold.data()
        data["metrics"] |= {name: interval_data(area) for name, area in self.areas.items()}
        data["threshold"] = _threshold_data(self.threshold)
        if self.choice is not None and self.choice.cost is not None:
            data |= {"cost": self.choice.cost, "constant_cost": self._constant_cost()}
        if steady := self.stability:
            data["stability"] = {
                "low": _threshold_data(steady.low),
                "high": _threshold_data(steady.high),
                "held_out": {"value": steady.value, "cost": steady.cost, "counts": steady.counts.to_dict()},
            }
        return data


def _brief(amount: float) -> str:
    """Short enough for the side of a chart."""
    thousands = min(int(math.log10(max(amount, 1)) // 3), 4)
    return f"{amount / 1000**thousands:.3g}{('', 'k', 'M', 'G', 'T')[thousands]}"


def _threshold_data(threshold: Any) -> Any:
    return repr(threshold) if threshold in (math.inf, -math.inf) else threshold
