"""Comparing models on the same rows."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from fourfold import labels as label_rules
from fourfold.aliases import Label
from fourfold.counting.matrices import labelled_rows, positive_of, results_of
from fourfold.counting.options import Options
from fourfold.counting.scoring import ScoresMaker, cell_arrays, grouped, scored_rows
from fourfold.errors import InputError, shown
from fourfold.metrics.metric import MetricLike, find
from fourfold.metrics.ranking import ranked
from fourfold.metrics.summaries import AVERAGES
from fourfold.results.base import NATURAL, Average, Origin
from fourfold.results.comparison import Comparison, LabelComparison, Ranking
from fourfold.results.score_comparison import ScoreComparison
from fourfold.sources.columns import column_names
from fourfold.stats.distributions import check_level


def _names(a: Any, b: Any) -> tuple[str, str]:
    return (a, b) if isinstance(a, str) and isinstance(b, str) and a != b else ("a", "b")


def compare(
    actual: Any,
    a: Any,
    b: Any,
    metric: MetricLike = "accuracy",
    *,
    average: Average = NATURAL,
    positive: Label = None,
    level: float = 0.95,
    beta: float | None = None,
    by: Any = None,
    **options: Unpack[Options],
) -> Any:
    """Model b's metric less model a's, with its interval, p-value and verdict. Takes the keywords of `confusion`.

    A class metric, such as recall, is that of `positive`, or of 1 among labels 0 and 1, or else a macro average.
    """
    check_level(level)
    found = find(metric, beta)
    if average is None:
        average = NATURAL
    if average is not NATURAL and (average not in AVERAGES or positive is not None):
        raise InputError(
            f"Compare one class with positive=, or a 'macro', 'micro' or 'weighted' average; got {shown(average)}."
        )
    labelled, groups = labelled_rows({"actual": actual, "a": a, "b": b}, by, options)
    if positive is not None:
        positive = positive_of(labelled, positive, options)
    elif average is NATURAL and not found.whole and (positive := label_rules.default_positive(labelled.labels)) is None:
        average = "macro"
    names = _names(a, b)
    return results_of(
        labelled,
        groups,
        3,
        lambda *parts: LabelComparison(*parts, found, average, positive, names, level),  # type: ignore[call-arg]
    )


def _named_models(models: Any) -> dict[str, Any]:
    """Empty unless each model has a name."""
    if isinstance(models, Mapping):
        return dict(models)
    if hasattr(models, "__len__") and (header := column_names(models)) is not None:
        if len(set(header)) < len(header):
            raise InputError("Two of the models' columns have the same name. Rename one.")
        return {name: models[name] for name in header}
    names = list(models) if isinstance(models, Iterable) else []
    return {name: name for name in names} if all(isinstance(name, str) for name in names) else {}


def compare_many(
    actual: Any, models: Mapping[str, Any] | Iterable[str], metric: MetricLike = "accuracy", **options: Any
) -> Ranking:
    """Each model against the best, corrected for the number of pairs. Takes the keywords of `compare`.

    models: {name: predictions}, or with `data=` the names of the columns.
    """
    columns = _named_models(models)
    if len(columns) < 2 or options.get("by") is not None:
        raise InputError(
            "compare_many takes two or more models, as {name: predictions} or as column names, and no by=."
        )
    actual, *given = (list(column) if hasattr(column, "__next__") else column for column in (actual, *columns.values()))
    columns = dict(zip(columns, given))

    def against(best: str, name: str) -> Comparison:
        comparison: Comparison = compare(actual, columns[best], columns[name], metric, **options)
        comparison.names, comparison._comparisons = (best, name), math.comb(len(columns), 2)
        return comparison

    first, *others = columns
    comparisons = {name: against(first, name) for name in others}
    # If each model drops as many rows alone as it does beside the first, all drop the same ones.
    alone = [against(name, name) for name in columns] if options.get("missing") == "drop" else []
    if len({(each.total, each.skipped, each.metric) for each in [*comparisons.values(), *alone]}) > 1:
        raise InputError(
            "The models differ in their missing rows or their labels, so they cannot be ranked on the same terms. "
            "Pass missing='keep', and name positive= or average=."
        )
    values = {first: comparisons[others[0]].value_a} | {name: each.value_b for name, each in comparisons.items()}
    sign = 1 if comparisons[others[0]]._higher_is_better is False else -1
    order = sorted(values, key=lambda name: (math.isnan(values[name]), sign * values[name]))
    best = order[0]
    others_against_best = {name: comparisons[name] if best == first else against(best, name) for name in order[1:]}
    return Ranking(best, {name: values[name] for name in order}, others_against_best)


def compare_scores(
    actual: Any,
    a: Any,
    b: Any,
    *,
    positive: Label = None,
    level: float = 0.95,
    by: Any = None,
    **options: Unpack[Options],
) -> Any:
    """Model b's ROC AUC less model a's, by DeLong's paired test. Takes the keywords of `confusion`."""
    check_level(level)
    labelled, groups = scored_rows(actual, {"a": a, "b": b}, by, options)
    maker = ScoresMaker(labelled, positive_of(labelled, positive, options), None)

    def make(which: Any, origin: Origin) -> ScoreComparison:
        codes, columns, amounts, norms = cell_arrays(labelled.reading, which)
        classes = [ranked(column, codes, maker.is_positive, amounts, norms) for column in columns]
        models = [maker.of_sides((side.compacted() for side, _ in both), origin, k) for k, both in enumerate(classes)]
        return ScoreComparison(models, classes, _names(a, b), level)

    return grouped(labelled, groups, make)
