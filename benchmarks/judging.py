"""Metrics, intervals, comparisons, scores and reports, counting included."""

import numpy as np
import rapidstats
from counting import LARGE, MEDIUM, SMALL
from harness import Case, labels, size
from sklearn import metrics

import fourfold as ff

TEN = ["accuracy", "precision", "recall", "specificity", "npv", "fpr", "f1", "balanced_accuracy", "mcc", "kappa"]


def results():
    a, p = labels(MEDIUM, 2)
    bootstrap = rapidstats.Bootstrap(seed=0)
    peers = {"rapidstats": lambda: bootstrap.confusion_matrix(a, p)}
    yield Case("100,000 rows, ten binary intervals", lambda: [*map(ff.binary(a, p).interval, TEN)], peers)
    x, y = labels(50_021, 1000)

    def every_class():
        cm = ff.confusion(x, y)
        return [cm.interval(name, average) for name in ("precision", "recall", "f1") for average in (None, "macro")]

    yield Case(
        "1,000 classes, class and macro intervals",
        every_class,
        {"classification_report": lambda: metrics.classification_report(x, y)},
    )
    for rows in (SMALL, MEDIUM, LARGE):
        for classes in (2, 10, 1000):
            yield from results_of(rows, classes)


def results_of(rows, classes):
    a, p = labels(rows, classes)
    q, name = (np.where(np.random.default_rng(1).random(rows) < 0.3, a, p), f"{size(rows)} rows, {classes:,} classes")
    peers = {"classification_report": lambda: metrics.classification_report(a, p, zero_division=0)}
    yield Case(f"text report, {name}", lambda: str(ff.report(ff.confusion(a, p))), peers)
    yield Case(f"compare, {name}", lambda: ff.compare(a, p, q).p_value, {"one confusion": lambda: ff.confusion(a, p)})
    if classes == 10:
        peers = {"scikit-learn": lambda: metrics.accuracy_score(a, p), "NumPy": lambda: np.count_nonzero(a == p) / rows}
        yield Case(f"accuracy, {name}", lambda: ff.accuracy(a, p), peers, float, named=("scikit-learn",))


def scored(rows, kind):
    generator = np.random.default_rng(0)
    actual = (generator.random(rows) < (0.02 if kind == "2% positive" else 0.45)).astype(int)
    scores = 1 / (1 + np.exp(-generator.normal(size=rows) - actual))
    scores = scores.astype("f4") if kind == "float32" else scores.round(2) if kind == "heavy ties" else scores
    return actual, scores, generator.random(rows) if kind == "weighted" else None


def scores():
    for rows, kind in [(SMALL, "float64"), (MEDIUM, "float64")] + [
        (LARGE, k) for k in ("float64", "2% positive", "float32", "heavy ties", "weighted")
    ]:
        yield from scores_of(rows, kind)


def scores_of(rows, kind):
    a, s, w = scored(rows, kind)
    name = f"{size(rows)} {kind}"
    for ours, theirs in (("roc_auc", metrics.roc_auc_score), ("average_precision", metrics.average_precision_score)):
        quick = getattr(rapidstats.metrics, ours)
        peers = {"rapidstats": lambda f=quick: f(a, s, w)}
        if kind == "float64":
            peers["scikit-learn"] = lambda f=theirs: f(a, s, sample_weight=w)
        yield Case(
            f"{ours}, {name}",
            lambda m=ours: ff.scores(a, s, weights=w).metric(m),
            peers,
            float,
            named=("scikit-learn",),
            tolerance=1e-4,
        )

    def sweep():
        _, fp, fn, tp, _ = metrics.confusion_matrix_at_thresholds(a, s, sample_weight=w)
        return min((fp + 4 * fn).min(), 4 * tp[-1])

    yield Case(
        f"cheapest, {name}",
        lambda: ff.scores(a, s, weights=w).cheapest(fp=1, fn=4).cost,
        {"scikit-learn": sweep},
        float,
    )
    if kind == "float64":
        other = s[::-1] + s
        yield Case(
            f"best F1, {name}",
            lambda: ff.scores(a, s).best("f1"),
            {"scikit-learn": lambda: metrics.precision_recall_curve(a, s)},
        )
        peers = {"two rapidstats AUCs": lambda: rapidstats.metrics.roc_auc(a, other) - rapidstats.metrics.roc_auc(a, s)}
        yield Case(
            f"compare_scores, {name}", lambda: ff.compare_scores(a, s, other).difference, peers, float, tolerance=1e-3
        )
        grid = np.arange(101) / 100
        peers = {"searchsorted and bincount": lambda: np.bincount(grid.searchsorted(s, "right") * 2 + a)}
        yield Case(f"101 thresholds, {name}", lambda: ff.scores(a, s, thresholds=101), peers)
        matrix = np.random.default_rng(3).random((rows // 10, 10))
        truth = labels(len(matrix), 10)[0]
        peers = {"scikit-learn": lambda: metrics.top_k_accuracy_score(truth, matrix, k=3, labels=range(10))}
        yield Case(
            f"top-3 of 10 classes, {name}",
            lambda: ff.class_scores(truth, matrix, labels=range(10)).top_k_accuracy(3),
            peers,
            float,
        )
