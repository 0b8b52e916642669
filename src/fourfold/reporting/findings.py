"""Plain words on what a reader could miss. Each finding has a stable code, and appears only when it applies."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from fourfold import labels as label_rules
from fourfold.aliases import Label
from fourfold.errors import plural
from fourfold.metrics.metric import known
from fourfold.reporting.figures import out_of, range_text, title, value_text
from fourfold.reporting.model import Finding, named, quoted
from fourfold.results.base import Origin
from fourfold.results.classes import PerClass
from fourfold.results.printing import count_text
from fourfold.results.wording import p_text, percent

if TYPE_CHECKING:
    from fourfold.reporting.matrices import MatrixView

# The findings that a report opens with, if it has one.
OPENERS = ("looks_inverted", "no_better_than_baseline", "accuracy_flatters")
_FLATTERY = 0.1
_WIDE_INTERVAL = 0.2


def of_matrix(view: MatrixView) -> list[Finding]:
    matrix = view.matrix
    return [
        *_inverted(view),
        *_against_baseline(view),
        *unmatched_classes(matrix),
        *_too_few_rows(view),
        *_undefined(view),
        *of_origin(matrix._origin, matrix._origin.obstacle(matrix._weights_unknown)),
        *_missing_predictions(view),
        *_spellings(matrix),
    ]


def weakest_class(view: MatrixView) -> str:
    tp, _, fn, _ = view.matrix._four
    occurring = np.flatnonzero(tp + fn)
    weakest = occurring[(tp[occurring] / (tp + fn)[occurring]).argmin()]
    return f"found {out_of(tp.item(weakest), (tp + fn).item(weakest))} {quoted(view.matrix.labels[weakest])}"


def _inverted(view: MatrixView) -> Iterator[Finding]:
    matrix, accuracy, balanced = view.matrix, view.headline["accuracy"], view.headline["balanced_accuracy"]
    tp, _, fn, _ = matrix._four
    classes = np.count_nonzero(tp + fn)
    if classes < 2 or balanced.estimate >= 0.5:
        return
    opening = f"Accuracy is {value_text('accuracy', accuracy)}, and"
    if len(matrix.labels) == 2:
        if balanced.high < 0.5 or (balanced.reason and balanced.estimate < 0.3):
            swapped = percent(1 - accuracy.estimate)
            advice = "Check that both columns use the labels the same way round."
            yield Finding(
                "looks_inverted",
                f"{opening} the predictions look inverted: swapping the two labels would score {swapped}. {advice}",
            )
        return
    (actual, predicted), amounts, _ = matrix._cells
    mostly = amounts > (tp + fn)[actual] / 2
    moved = mostly & (actual != predicted)
    one_to_one = len(set(predicted[mostly].tolist())) == np.count_nonzero(mostly)
    if one_to_one and 2 * np.count_nonzero(moved) > classes and (matrix._rows() or math.inf) >= 5 * classes:
        cell = np.flatnonzero(moved)[amounts[moved].argmax()]
        example = f"{quoted(matrix.labels[actual[cell]])} is mostly called {quoted(matrix.labels[predicted[cell]])}"
        yield Finding(
            "looks_inverted",
            f"{opening} the labels look shifted or swapped: {example}. Check that both columns name the classes alike.",
        )


def _against_baseline(view: MatrixView) -> Iterator[Finding]:
    accuracy, balanced, baseline = view.headline["accuracy"], view.headline["balanced_accuracy"], view.baseline
    opening, guess = f"Accuracy is {value_text('accuracy', accuracy)}", f"always answering {quoted(baseline.label)}"
    if baseline.accuracy == 1:
        yield Finding(
            "one_class", f"Every row is actually {quoted(baseline.label)}, so this says nothing of any other class."
        )
        return
    scores, found = percent(baseline.accuracy, accuracy.high - accuracy.low), f"The model {weakest_class(view)}."
    if accuracy.estimate <= baseline.accuracy * (1 + 1e-12):
        also = "also " if math.isclose(accuracy.estimate, baseline.accuracy) else ""
        yield Finding("no_better_than_baseline", f"{opening}, but {guess} {also}scores {scores}. {found}")
    elif baseline.p_value >= 1 - view.level:
        doubt = f"and these rows cannot show that the model does better ({p_text(baseline.p_value)})"
        yield Finding("no_better_than_baseline", f"{opening}, but {guess} scores {scores}, {doubt}. {found}")
    if accuracy.estimate - balanced.estimate >= _FLATTERY:
        even = f"with every class counted equally it is {value_text('balanced_accuracy', balanced)}"
        yield Finding("accuracy_flatters", f"{opening}, but that flatters the model: {even}. {found}")


def unmatched_classes(result: PerClass) -> Iterator[Finding]:
    tp, fp, fn, _ = result._four[:, : len(result._classes)]
    for code, where, amounts, wording in (
        ("never_predicted", (tp + fp == 0) & (fn > 0), fn, "The model never predicts {}, the actual label of {}."),
        ("never_present", (tp + fn == 0) & (fp > 0), fp, "No row is actually {}, yet the model predicts that for {}."),
    ):
        if where.any():
            labels = [result.labels[k] for k in np.flatnonzero(where)]
            yield Finding(code, wording.format(named(labels), rows_text(amounts[where].sum().item())))


def rows_text(amount: float) -> str:
    return plural(amount, "row") if isinstance(amount, int) else f"rows of weight {count_text(amount)}"


def _too_few_rows(view: MatrixView) -> Iterator[Finding]:
    matrix, accuracy = view.matrix, view.headline["accuracy"]
    if accuracy.high - accuracy.low > _WIDE_INTERVAL:
        yield Finding(
            "too_few_rows",
            f"Too few rows to tell much: the true accuracy could be anywhere from {range_text('accuracy', accuracy)}.",
        )
    elif not accuracy.reason:
        support = matrix._four[0] + matrix._four[2]
        rows = support
        if matrix._norms is not None:
            rows = (support / np.where(support > 0, np.hypot(matrix._norms[0], matrix._norms[2]), 1)) ** 2
        thin = np.flatnonzero((support > 0) & (rows < 9.999))
        if len(thin) and (len(support) <= 20 or 2 * len(thin) > len(support)):
            yield Finding(
                "too_few_rows",
                f"Too few rows to tell how well the model finds {named([matrix.labels[k] for k in thin])}: under "
                f"10{' each' * (len(thin) > 1)}.",
            )


def _undefined(view: MatrixView) -> Iterator[Finding]:
    reasons: dict[str, list[str]] = {}
    for name, interval in view.headline.items():
        if math.isnan(interval.estimate) and (metric := known(name.removeprefix("macro_"))):
            reasons.setdefault(metric.undefined, []).append(title(name, not reasons.get(metric.undefined)))
    if view.counts is None:
        tp, fp, fn, _ = view.matrix._four[:, : len(view.matrix._classes)]
        for name, lacking, reason in (
            ("Precision", (tp + fp == 0) & (fn > 0), "no row is predicted so; averages count it as 0"),
            ("Recall", (tp + fn == 0) & (fp > 0), "no row is actually so; averages leave it out"),
        ):
            if lacking.any():
                reasons[reason] = [f"{name} of {named([view.matrix.labels[k] for k in np.flatnonzero(lacking)])}"]
    for reason, names in reasons.items():
        yield Finding(
            "undefined_metric",
            f"{' and '.join(names)} {'is' if len(names) == 1 else 'are'} undefined, because {reason}.",
        )


def of_origin(origin: Origin, obstacle: str | None = None) -> Iterator[Finding]:
    causes = (origin.ignored, "for an ignored label"), (origin.dropped, "for a missing label")
    if parts := [f"{plural(rows, 'row')} {cause}" for rows, cause in causes if rows]:
        yield Finding("rows_skipped", f"Left out: {' and '.join(parts)}.")
    if obstacle:
        yield Finding("no_intervals", f"There are no intervals, because {obstacle}.")


def _missing_predictions(view: MatrixView) -> Iterator[Finding]:
    if view.matrix.labels[-1] is None and (amount := view.matrix._four[1, -1].item()):
        yield Finding("missing_predictions", f"Counted as wrong, for having no prediction: {rows_text(amount)}.")


def _spellings(matrix: PerClass) -> Iterator[Finding]:
    texts = [label for label in matrix.labels if isinstance(label, str)]
    if not texts:
        return
    if words := [label for label in texts if label.lower() in label_rules.MISSING_WORDS or not label.strip()]:
        advice = "If it stands for a missing label, make those cells empty."
        yield Finding("label_may_be_missing", f"Counted as a class: {named(words)}. {advice}")
    if pairs := _similar(matrix, texts):
        examples = "; ".join(f"{quoted(first)} and {quoted(second)}" for first, second in pairs[:3])
        yield Finding("similar_labels", f"These look like spellings of one label, but are counted apart: {examples}.")


def _similar(matrix: PerClass, texts: Sequence[str]) -> list[tuple[Label, Label]]:
    seen: dict[str, str] = {}
    pairs = [(seen[bare], label) for label in texts if seen.setdefault(bare := label_rules.bare(label), label) != label]
    # A looser likeness counts only for a label that one column lacks, as a typing slip would be.
    tp, fp, fn, _ = matrix._four
    lone = (
        [matrix.labels[k] for k in np.flatnonzero((tp + fp == 0) != (tp + fn == 0))[:10]] if len(texts) <= 2000 else []
    )
    for label in lone:
        if isinstance(label, str) and not any(label in pair for pair in pairs):
            pairs += [
                (other, label) for other in label_rules.near(label, [text for text in texts if text != label])[:1]
            ]
    return pairs
