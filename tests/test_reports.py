"""Findings, wording, renderers, plots and requirements. Set UPDATE_SNAPSHOTS=1 to rewrite the snapshots."""

import contextlib
import json
import os
import re
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from holders import noisy
from markdown_it import MarkdownIt

import fourfold as ff
from fourfold.results.printing import width

matplotlib.use("agg")

EXAMPLE = Path(__file__).parents[1] / "examples" / "biopsies.csv"
HOSTILE = ["<b>x</b>", "</script>", "[red]", "a|b", r"$\frac$", "\x1b[2J\n\u202e", "*_`[x](y)`_*", "&amp;", "_u"]


def table(rows, labels=None):
    return ff.ConfusionMatrix.from_array(rows, labels)


def every_kind():
    scores = ff.scores(data=EXAMPLE, positive="malignant")
    cycle = np.arange(3000)
    matrix = np.array([cycle % 2, cycle % 3 == 0]).T
    return {
        "flattered": ff.confusion(["healthy"] * 98 + ["ill"] * 2, ["healthy"] * 100),
        "counts": ff.binary(
            ["FAW"] * 100 + ["other"] * 100, ["FAW"] * 75 + ["other"] * 115 + ["FAW"] * 10, positive="FAW"
        ),
        "many_classes": ff.confusion(cycle % 30, np.where(cycle % 7 < cycle % 30 % 4, cycle % 11, cycle % 30)),
        "groups": ff.binary(data=EXAMPLE, positive="malignant", by="size"),
        "scores": scores,
        "grouped_scores": ff.scores(data=EXAMPLE, positive="malignant", by="size", thresholds=11),
        "choice": scores.cheapest(fp=1, fn=20),
        "comparison": ff.compare("actual", "old_model", "predicted", data=EXAMPLE),
        "ranking": ff.compare_many("actual", ["old_model", "predicted", "actual"], data=EXAMPLE),
        "multilabel": ff.multilabel(matrix, matrix * (cycle % 5 > 0)[:, None], labels=["odd", "third"]),
        "class_scores": ff.class_scores(cycle % 4, np.eye(4)[cycle % 12 % 5 % 4], labels=range(4)),
    }


KINDS = every_kind()


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_in_every_format(kind):
    report, snapshot = ff.report(KINDS[kind]), Path(__file__).parent / "snapshots" / f"{kind}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        snapshot.write_text(f"{report}\n", encoding="utf-8")
    assert f"{report}\n" == snapshot.read_text(encoding="utf-8")
    content = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert {"version", "total", "labels", "cells", "metrics", "baseline", "findings"} <= content.keys()
    assert all({"value", "low", "high"} <= metric.keys() for metric in content["metrics"].values())
    assert "<table" in MarkdownIt("js-default").render(report.to_markdown())
    assert "<table" in report.to_html() and "<table" in KINDS[kind]._repr_html_()


def test_it_opens_with_what_matters():
    assert ff.report(KINDS["flattered"]).summary == (
        "Accuracy is 98.0%, but always answering 'healthy' also scores 98.0%. The model found 0 of 2 'ill'."
    )
    assert "25 'FAW' missed, called 'other'" in str(ff.report(KINDS["counts"]))


@pytest.mark.parametrize(
    ("result", "codes"),
    [
        (table([[450, 50], [40, 460]]), set()),
        (table(np.eye(5) * 200 + 3, ["class 1", "class 2", "a-b", "C", "C#"]), set()),
        (table([[890, 10], [60, 40]]), {"accuracy_flatters"}),
        (table([[250, 250], [245, 255]]), {"no_better_than_baseline"}),
        (table([[50, 450], [460, 40]]), {"looks_inverted", "no_better_than_baseline"}),
        (table(np.roll(np.eye(4), 1, 0) * 99 + 2), {"looks_inverted", "no_better_than_baseline"}),
        (table([[9, 1], [0, 10]]), {"too_few_rows"}),
        (table([[90, 0, 0], [0, 90, 0], [40, 40, 0]]), {"never_predicted", "undefined_metric"}),
        (
            table([[90, 0, 9], [0, 90, 0], [0, 0, 0]], ["horse", "ox", "hrose"]),
            {"never_present", "undefined_metric", "similar_labels"},
        ),
        (table(np.eye(2) * 90, ["Big cat", "big_cat "]), {"similar_labels"}),
        (table(np.eye(2) * 90, ["EU", "NA"]), {"label_may_be_missing"}),
        (ff.confusion([0, 1, 9] * 50, [0, 1, 1] * 50, ignore=9), {"rows_skipped"}),
        (ff.confusion([0, 1] * 99 + [1], [0, 1] * 99 + [None], missing="keep"), {"missing_predictions"}),
        (ff.confusion(np.eye(2), np.eye(2), flatten=True), {"no_intervals"}),
        (ff.Counts(tp=0, fp=0, fn=0, tn=90), {"one_class", "undefined_metric"}),
        (ff.scores([0, 1] * 50, [0.9, 0.1] * 50), {"looks_inverted", "no_better_than_baseline"}),
    ],
)
def test_findings_appear_only_when_they_apply(result, codes):
    assert {finding.code for finding in ff.report(result).findings} == codes


def test_no_imperfect_score_rounds_to_100():
    for misses in (1, 3000):
        text = str(ff.report(ff.Counts(tp=10**9, fp=misses, fn=misses, tn=10**9)))
        assert not re.search(r"\b100(\.0*)?%|\b1\.0+\b", text)


@pytest.mark.parametrize("classes", [2, 5, 12, 13, 1000])
@pytest.mark.parametrize("name", ["{}", "a rather long name for class number {}", "日本語のクラスの名前{}"])
def test_it_fits_a_terminal(rng, classes, name):
    names = np.array([name.format(k) for k in range(classes)])
    actual, predicted = (names[column] for column in noisy(rng, 50_000, classes))
    for options in ({}, {"counts": np.full(50_000, 10**6)}, {"by": names[rng.integers(min(classes, 30), size=50_000)]}):
        lines = str(ff.report(ff.confusion(actual, predicted, **options))).splitlines()
        assert max(map(width, lines)) <= 80
        assert len(lines) <= 80 or classes == 12
    if classes == 1000:
        cm = ff.confusion(actual, predicted)
        assert len(str(ff.report(cm, full=True)).splitlines()) > 1000
        assert len(ff.report(cm).to_html().encode()) < 2_000_000


def test_labels_stay_text():
    cm = ff.confusion(HOSTILE * 2, HOSTILE + HOSTILE[::-1], by=HOSTILE * 2)
    report = ff.report(cm)
    assert str(report).replace("\n", "").isprintable()
    for page in (MarkdownIt("js-default", {"html": True}).render(report.to_markdown()), report._repr_html_()):
        assert not re.search("<(b|a|em|code|/script)[ >]", page)
        for label in ("&lt;b&gt;x&lt;/b&gt;", "a|b", r"$\frac$", "*_`[x](y)`_*", "&amp;amp;"):
            assert f">{label}<" in page
    assert set(report.to_dict()["labels"]) == set(HOSTILE)
    scores = ff.scores([0, 1], [0.1, 0.9])
    for ax in (
        ff.plot.matrix(cm.overall),
        ff.plot.per_class(cm.overall),
        ff.plot.groups(cm),
        ff.plot.roc(scores, label=r"_$\frac$"),
    ):
        ax.figure.canvas.draw()
        texts = [*ax.get_yticklabels(), *(ax.get_legend().get_texts() if ax.get_legend() else ())]
        assert any(r"$\frac$" in text.get_text() for text in texts)


def test_plots_draw_the_result_on_the_axes_given(rng):
    from matplotlib.figure import Figure

    scores = ff.scores([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    for draw, options, points in [
        (ff.plot.roc, {}, [[0, 0], [0, 0.5], [0.5, 0.5], [0.5, 1], [1, 1]]),
        (ff.plot.det, {}, [[0, 1], [0, 0.5], [0.5, 0.5], [0.5, 0], [1, 0]]),
        (ff.plot.precision_recall, {}, [[0, np.nan], [0.5, 1], [0.5, 0.5], [1, 2 / 3], [1, 0.5]]),
        (ff.plot.cost, {"fp": 1, "fn": 3}, [[0.8, 3], [0.4, 4], [0.35, 1], [0.1, 2]]),
    ]:
        ax = Figure().subplots()
        assert draw(scores, ax=ax, **options) is ax
        np.testing.assert_allclose(ax.lines[0].get_xydata(), points)
    ax = ff.plot.matrix(table([[3, 1], [0, 2]]), Figure().subplots())
    assert ([text.get_text() for text in ax.texts], ax.get_xlabel(), ax.get_ylabel()) == (
        ["3", "1", "0", "2"],
        "predicted",
        "actual",
    )
    many = ff.confusion(*noisy(rng, 20_000, 1000))
    assert len(ff.plot.matrix(many, Figure().subplots()).get_yticklabels()) == 25
    assert len(ff.plot.per_class(many, ax=Figure().subplots()).lines[0].get_ydata()) == 1000


@pytest.mark.parametrize(
    ("kind", "requirement", "failures"),
    [
        ("counts", "recall>=0.75", []),
        ("counts", " Sensitivity > 75% ", ["recall is 0.75"]),
        ("counts", "recall.low>=0.7", ["the low end of recall is 0.657"]),
        ("counts", "fpr<=0.1", []),
        ("counts", "recall[other]>=0.9", []),
        ("flattered", "recall[*]>=0.5", ["recall of 'ill' is 0"]),
        ("flattered", "precision[ill]<=1", ["precision of 'ill' is undefined"]),
        ("flattered", "macro_recall>0.5", ["macro recall is 0.5"]),
        ("groups", "recall>=0.85", []),
        ("groups", "groups:recall>=0.85", ["recall in group 'small' is 0.6078"]),
        ("grouped_scores", "groups:roc_auc>0.5", []),
        ("scores", "roc_auc.low>=0.9", []),
        ("comparison", "difference.low>0", []),
        ("multilabel", "micro_precision>=1", []),
    ],
)
def test_requirements(kind, requirement, failures):
    report = ff.report(KINDS[kind], require=[requirement])
    assert (report.requirements[0].failures, report.passed) == (failures, not failures)


@pytest.mark.parametrize(
    "requirement",
    [
        "recall",
        "recall=0.9",
        "recal>=0.9",
        "accuracy>=90",
        "recall>=nan",
        "recall>=0.9",
        "recall[dog]>0",
        "groups:accuracy>0",
        "roc_auc>0",
        "1+1>1",
    ],
)
def test_requirements_that_cannot_be_checked(requirement):
    with pytest.raises(ff.InputError):
        ff.report(KINDS["flattered"], require=[requirement])


def test_a_requirement_met_exactly_passes():
    assert ff.report(ff.Counts(tp=7, fp=9, fn=3, tn=1), require="balanced_accuracy>=0.4").passed


def test_random_requirements_are_checked_or_refused(rng):
    parts = [
        ["", "groups:", "x:"],
        ["", "", "macro_", "samples "],
        ["recall", "mcc", "fbeta", "auc", "difference", "qwk", "lr+", "("],
    ]
    parts += [
        ["", "", "[*]", "[FAW]", "[]", "[[0]]"],
        ["", ".low", ".high", "."],
        [">=", "<", "=>"],
        ["0.5", "50%", "1e99", "٣"],
    ]
    checked = 0
    for _ in range(1500):
        text = "".join(choices[rng.integers(len(choices)) * (rng.random() < 0.5)] for choices in parts)
        with contextlib.suppress(ff.InputError):
            result = KINDS[rng.choice(["counts", "multilabel", "comparison", "class_scores", "grouped_scores"])]
            checked += len(ff.report(result, require=[text]).requirements)
    assert checked > 50
