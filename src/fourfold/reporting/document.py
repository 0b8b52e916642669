"""The report that users hold."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from fourfold.aliases import Label
from fourfold.errors import InputError
from fourfold.reporting import text
from fourfold.reporting.figures import strict
from fourfold.reporting.matrices import MatrixView
from fourfold.reporting.model import EVERYTHING, PAGE, SCREEN, Finding, Grid, Room, Section, View
from fourfold.results.base import check_costs
from fourfold.results.counts import Counts
from fourfold.results.matrix import ConfusionMatrix
from fourfold.stats.distributions import check_level

if TYPE_CHECKING:
    from fourfold.reporting.gate import Outcome

JSON_VERSION = 1


class Report:
    """Made by `report`. `str(r)` is the text for a terminal."""

    def __init__(self, view: View, level: float, full: bool, require: Iterable[str]) -> None:
        self._view, self._level, self._full = view, level, full
        self.requirements: list[Outcome] = []
        if require:
            from fourfold.reporting.gate import parse

            wanted = [require] if isinstance(require, str) else require
            self.requirements = [
                parse(each).check(view.subjects(), getattr(view, "forms", ()), level) for each in wanted
            ]

    @property
    def summary(self) -> str:
        return self._view.summary

    @property
    def findings(self) -> list[Finding]:
        return list(self._view.findings)

    @property
    def passed(self) -> bool:
        """Whether every requirement is met."""
        return all(outcome.passed for outcome in self.requirements)

    def _parts(self, room: Room) -> tuple[str, list[str], list[Section]]:
        if self._full:
            room = (
                EVERYTHING._replace(matrix=room.matrix, pairs=1000, interactive=True)
                if room.interactive
                else EVERYTHING
            )
        sections = self._view.sections(room)
        if self.requirements:
            rows = [["met" if outcome.passed else "NOT MET", outcome.requirement] for outcome in self.requirements]
            sections.append(Section("Requirements", [Grid((), rows, left=2)]))
        return (self.summary, [message for _, message in self._view.findings if message not in self.summary], sections)

    def to_text(self, width: int = 80, bold: bool = False) -> str:
        return text.plain(*self._parts(SCREEN), width, bold)

    def to_markdown(self) -> str:
        return text.markdown(*self._parts(SCREEN))

    def to_html(self) -> str:
        """A whole page that asks nothing of the network."""
        from fourfold.reporting import html

        return html.render("page", *self._parts(PAGE))

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON values, in the shape that docs/reports.md describes."""
        view = self._view
        content = {"version": JSON_VERSION, "kind": view.kind, "summary": view.summary, "level": self._level}
        content["findings"] = [finding._asdict() for finding in view.findings]
        content["requirements"] = [outcome._asdict() | {"passed": outcome.passed} for outcome in self.requirements]
        return strict(content | view.data())  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        from fourfold.reporting import html

        return html.render("notebook", *self._parts(SCREEN))


def report(
    result: Any,
    *,
    positive: Label = None,
    threshold: float | None = None,
    cost_fp: float | None = None,
    cost_fn: float | None = None,
    level: float = 0.95,
    require: Iterable[str] = (),
    full: bool = False,
) -> Report:
    """A report on any result.

    positive: the class of a matrix whose four counts to name.
    threshold: where to cut scores. Without it: the cheapest, given costs; else 0.5 for scores from 0 to 1;
        else that with the best balanced accuracy.
    require: requirements such as "recall>=0.9", whose outcome is in `passed` and `requirements`.
    full: list every class, pair and group.
    """
    check_level(level)
    costs = None
    if cost_fp is not None or cost_fn is not None:
        check_costs(cost_fp=cost_fp, cost_fn=cost_fn)
        costs = float(cost_fp), float(cost_fn)  # type: ignore[arg-type]
    return Report(view_of(result, level, positive, threshold, costs), level, full, require)


def view_of(
    result: Any, level: float, positive: Label, threshold: float | None, costs: tuple[float, float] | None
) -> View:
    if isinstance(result, (Counts, ConfusionMatrix)) and threshold is None:
        _check_positive(result, positive)
        return MatrixView(result, level, positive, costs)
    from fourfold.reporting import class_scores, comparisons, groups, multilabel, scores
    from fourfold.results.class_scores import ClassScores
    from fourfold.results.comparison import Comparison, Ranking
    from fourfold.results.groups import Groups
    from fourfold.results.multilabel import Multilabel
    from fourfold.results.scores import Scores
    from fourfold.results.thresholds import Choice

    if isinstance(result, Groups):
        return groups.GroupsView(result, view_of(result.overall, level, positive, threshold, costs), level)
    if isinstance(result, Scores):
        _check_positive(result, positive)
        return scores.ScoresView(result, level, threshold, costs)
    if threshold is not None or positive is not None or (costs and not isinstance(result, Choice)):
        raise InputError(
            f"A threshold, a positive label or costs do not all apply to a {type(result).__name__}. Leave them out."
        )
    if isinstance(result, Choice):
        return scores.ScoresView(result._scores, level, None, costs, result)
    if isinstance(result, Comparison):
        return comparisons.ComparisonView(result)
    if isinstance(result, Ranking):
        return comparisons.RankingView(result)
    if isinstance(result, Multilabel):
        return multilabel.MultilabelView(result, level)
    if isinstance(result, ClassScores):
        return class_scores.ClassScoresView(result, level)
    raise InputError(
        f"report() takes a result, such as that of confusion(actual, predicted); got a {type(result).__name__}."
    )


def _check_positive(result: Any, positive: Label) -> None:
    if positive is not None and not isinstance(result, ConfusionMatrix) and positive != result.positive:
        raise InputError(
            f"These were counted with {result.positive!r} as positive, not {positive!r}. Count them again."
        )
