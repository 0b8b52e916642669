"""Requirements such as "recall>=0.9". They are parsed, and never evaluated as code."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from fourfold import labels as label_rules
from fourfold.aliases import Label
from fourfold.errors import InputError, shown
from fourfold.metrics.metric import find, known
from fourfold.reporting.model import quoted
from fourfold.results.classes import PerClass
from fourfold.results.printing import label_text, printable

_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}
_GRAMMAR = re.compile(
    r"(?P<groups>groups ?: ?)?(?:(?P<average>macro|micro|weighted|samples)[_ ])?(?P<metric>[a-z][a-z0-9_]*[+-]?)"
    r"(?:\[(?P<label>.+)\])?(?:\.(?P<end>low|high))? *(?P<comparison>[<>]=?) *"
    r"(?P<bound>[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]{1,2})?) *(?P<percent>%?)",
    re.IGNORECASE | re.ASCII,
)
# Figures that are not metrics of counts: the result that has each, and its range.
_OTHERS = {
    "roc_auc": ("Scores", 0, 1),
    "average_precision": ("Scores", 0, 1),
    "subset_accuracy": ("Multilabel", 0, 1),
    "hamming_loss": ("Multilabel", 0, 1),
    "difference": ("Comparison", -math.inf, math.inf),
}


class Outcome(NamedTuple):
    """`failures` has a sentence for each class or group that falls short, or one for the whole."""

    requirement: str
    failures: list[str]

    @property
    def passed(self) -> bool:
        return not self.failures


class Requirement(NamedTuple):
    text: str
    every_group: bool
    average: str | None
    metric: str
    label: str | None
    end: str | None
    comparison: str
    bound: float

    def check(self, subjects: Sequence[Any], groups: Sequence[Any], level: float) -> Outcome:
        if not self.every_group:
            return Outcome(self.text, list(self._failures(self._subject(subjects, lambda each: each), "", level)))
        if not groups:
            raise InputError(f"{shown(self.text)} is about groups, and there are none. Add --by (by=).")
        parts = self._subject(groups, lambda each: each.overall)
        failures = (self._failures(part, f" in group {quoted(key)}", level) for key, part in parts.items())
        return Outcome(self.text, [failure for each in failures for failure in each])

    def _subject(self, candidates: Sequence[Any], result_of: Callable[[Any], Any]) -> Any:
        if self.metric in _OTHERS:
            kinds, advice = [_OTHERS[self.metric][0]], "It needs other input, such as --score."
        elif self.label is not None or self.average:
            kinds, advice = ["PerClass"], "Leave out the class or average, or leave out --positive."
        else:
            kinds = ["Counts", "ConfusionMatrix"] if find(self.metric).whole else ["Counts"]
            name = self.metric
            advice = (
                f"Each class has its own {name}: name --positive, or write {name}[LABEL], {name}[*] or macro_{name}."
            )
        if not any(hasattr(result_of(candidate), "interval") for candidate in candidates):
            advice = "A comparison of two models has only 'difference', as in 'difference.low>0'."
        for candidate in candidates:
            if any(kind.__name__ in kinds for kind in type(result_of(candidate)).__mro__):
                return candidate
        raise InputError(f"{shown(self.text)} cannot be checked on this result. {advice}")

    def _failures(self, result: Any, where: str, level: float) -> Iterator[str]:
        if self.label is None:
            parts = {"": result}
        else:
            parts = {f" of {quoted(label)}": result[label] for label in self._labels(result)}
        name = " ".join(filter(None, [self.end and f"the {self.end} end of", self.average, self.metric]))
        for whose, part in parts.items():
            value = self._value(part, level)
            # The mean of 0.7 and 0.1 meets 0.4, though it rounds to a hair below.
            value = self.bound if math.isclose(value, self.bound, rel_tol=1e-15) and self.bound != 1 else value
            if math.isnan(value):
                yield f"{name}{whose}{where} is undefined"
            elif not _COMPARISONS[self.comparison](value, self.bound):
                short = f"{value:.4g}"
                looks_met = _COMPARISONS[self.comparison](float(short), self.bound)
                yield f"{name}{whose}{where} is {repr(value) if looks_met else short}"

    def _labels(self, result: PerClass) -> Sequence[Label]:
        if self.label == "*":
            return result._classes
        assert self.label is not None
        spelled = {label_text(label): label for label in result._classes}
        for text in (self.label, self.label.strip(), self.label.strip().strip("'\"")):
            if text in spelled:
                return [spelled[text]]
        raise InputError(f"In {shown(self.text)}: {label_rules.unknown(self.label, spelled)}")

    def _value(self, result: Any, level: float) -> float:
        if self.metric == "difference":
            return getattr(result, self.end or "difference")  # type: ignore[no-any-return]
        arguments = [self.metric, self.average] if self.average else [self.metric]
        return getattr(result.interval(*arguments, level=level), self.end) if self.end else result.metric(*arguments)  # type: ignore[no-any-return]


def parse(text: str) -> Requirement:
    match = _GRAMMAR.fullmatch(text.strip()) if isinstance(text, str) and len(text) < 1000 else None
    if match is None:
        raise InputError(
            f"{shown(text)} is not a requirement. Write one in quotes, like 'recall>=0.9', 'macro_f1>=0.8', "
            "'recall[cat]>=0.9', 'recall.low>=0.85' or 'groups:accuracy>=0.9'."
        )
    name, average, end = (match[part] and match[part].lower() for part in ("metric", "average", "end"))
    name = "roc_auc" if name == "auc" else name
    if name in _OTHERS:
        _, low, high = _OTHERS[name]
    else:
        metric = find(name)
        name, low, high = metric.name, metric.low, metric.high
    if (average and match["label"]) or (not known(name) and (average or match["label"])):
        raise InputError(
            f"{shown(text)} has a class or an average that does not belong. Keep one, for a metric of classes."
        )
    from decimal import Decimal

    bound = float(Decimal(match["bound"]) / (100 if match["percent"] else 1))
    if not low <= bound <= high:
        raise InputError(
            f"In {shown(text)}: {name} runs from {low:g} to {high:g}. For a percentage, add the sign, as in 90%."
        )
    return Requirement(
        printable(text.strip()), bool(match["groups"]), average, name, match["label"], end, match["comparison"], bound
    )
