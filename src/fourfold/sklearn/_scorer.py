"""Any fourfold metric or cost as a scorer for model selection."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from fourfold import labels as label_rules
from fourfold.aliases import Label
from fourfold.counting.scoring import scores
from fourfold.errors import InputError
from fourfold.metrics.metric import MetricLike, find
from fourfold.metrics.summaries import AVERAGES
from fourfold.results.base import check_costs
from fourfold.sklearn._targets import single_label

_AREAS = ("roc_auc", "average_precision")


@dataclass(frozen=True)
class Scorer:
    metric: MetricLike
    positive: Label
    average: str | None
    sign: int
    options: dict[str, Any]

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        if self.metric in _AREAS:
            return self._area(estimator, X, y, sample_weight)
        matrix = single_label(y, estimator.predict(X), sample_weight)
        if "costs" in self.options:
            return -matrix.cost(**self.options) / matrix.total  # type: ignore[no-any-return]
        if self.average or (
            self.metric != "cost" and self.positive is None and find(self.metric, **self.options).whole
        ):
            return self.sign * matrix.metric(self.metric, *filter(None, [self.average]), **self.options)  # type: ignore[call-overload, no-any-return]
        counts = matrix._binary(self._positive(estimator, matrix.labels))
        if self.metric == "cost":
            return -counts.cost(**self.options) / counts.total  # type: ignore[no-any-return]
        return self.sign * counts.metric(self.metric, **self.options)

    def _positive(self, estimator: Any, present: tuple[Label, ...]) -> Label:
        """A fold may lack the positive class, so the estimator's classes count too."""
        known = label_rules.union([map(label_rules.plain, getattr(estimator, "classes_", ())), present])
        return label_rules.choose_positive(self.positive, known, False)

    def _area(self, estimator: Any, X: Any, y: Any, sample_weight: Any) -> float:
        classes = [label_rules.plain(label) for label in estimator.classes_]
        positive = self._positive(estimator, ())
        output = np.asarray((getattr(estimator, "decision_function", None) or estimator.predict_proba)(X))
        column = classes.index(positive)
        score = output[:, column] if output.ndim == 2 else output if column else -output
        weights = None if sample_weight is None else np.asarray(sample_weight)
        labels = label_rules.union([classes, map(label_rules.plain, np.unique(y))])
        return scores(np.asarray(y), score, positive=positive, labels=labels, weights=weights).metric(str(self.metric))


def scorer(metric: MetricLike, *, positive: Label = None, average: str | None = None, **options: Any) -> Scorer:
    """For `scoring=`. Where lower is better the value is negated, since scikit-learn maximises.

    metric: a name, your own function of the four counts, "roc_auc", "average_precision", or "cost": the mean
        cost of a row, given `fp=` and `fn=`, or `costs=` and `default=` as for `ConfusionMatrix.cost`.
    options: for other metrics, `beta` and `prevalence`.
    """
    if average is not None and (average not in AVERAGES or positive is not None or metric in ("cost", *_AREAS)):
        raise InputError("average is 'macro', 'micro' or 'weighted', for a metric of classes, and not with positive=.")
    sign = 1
    if metric == "cost":
        if "costs" not in options:
            check_costs(**{"fp": None, "fn": None} | options)
    elif metric not in _AREAS:
        sign = -1 if find(metric, **options).higher_is_better is False else 1
    return Scorer(metric, positive, average, sign, options)
