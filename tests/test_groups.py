"""What groups work out all at once, against each group's rows counted alone."""

import pickle

import numpy as np
import pytest
from holders import noisy

import fourfold as ff
from fourfold.metrics.metric import METRICS

OPTIONS = {
    "plain": lambda rng, rows: {},
    "weighted": lambda rng, rows: {"weights": rng.lognormal(0, 4, rows)},
    "tiny weights": lambda rng, rows: {"weights": rng.random(rows) * 1e-200},
    "ignored": lambda rng, rows: {"ignore": 2},
    "kept": lambda rng, rows: {"missing": "keep"},
}


@pytest.fixture(params=OPTIONS)
def counted(request, rng):
    """`counted(function)` gives the groups, and the result of each group's own rows."""
    actual, predicted = noisy(rng, 300, 4)
    by, options = rng.integers(25, size=300), OPTIONS[request.param](rng, 300)
    if "missing" in options:
        predicted = np.where(rng.random(300) < 0.5, None, predicted)

    def count(function, **more):
        groups = function(actual, predicted, by=by, labels=range(4), **options, **more)
        alone = {}
        for key in groups:
            own = {name: value[by == key] if name == "weights" else value for name, value in options.items()}
            alone[key] = function(actual[by == key], predicted[by == key], labels=range(4), **own, **more)
        return groups, alone

    return count


def close(value):
    return pytest.approx(value, rel=1e-12, abs=1e-15, nan_ok=True)


def test_metrics_of_matrices(counted):
    groups, alone = counted(ff.confusion)
    for form in (groups, pickle.loads(pickle.dumps(groups))):
        for name in METRICS.keys() - {"fbeta", *(["linear_kappa", "quadratic_kappa"] * (None in groups.overall))}:
            for average in ([], [None], ["macro"], ["micro"], ["weighted"]):
                values = form.metric(name, *average)
                assert values == {key: close(cm.metric(name, *average)) for key, cm in alone.items()}, (name, average)
            assert form.metric(name, label=1) == {key: close(cm[1].metric(name)) for key, cm in alone.items()}


def test_metrics_of_counts(counted):
    groups, alone = counted(ff.binary, positive=1)
    assert groups == alone
    for metric, options in [
        *((name, {"beta": 3} if name == "fbeta" else {}) for name in METRICS),
        ("precision", {"prevalence": 0.01}),
        (lambda tp, fp, fn, tn: max(fp, fn), {}),
    ]:
        assert groups.metric(metric, **options) == {key: close(c.metric(metric, **options)) for key, c in alone.items()}


@pytest.mark.parametrize("options", [{}, {"method": "exact", "level": 0.8}])
def test_intervals(counted, options):
    def figures(intervals):
        return [figure for each in intervals for figure in (each.estimate, each.low, each.high)]

    for (groups, alone), names in [
        (counted(ff.confusion), ["accuracy", "error_rate"]),
        (counted(ff.binary, positive=1), ["accuracy", "recall", "f1"]),
    ]:
        for name in names:
            together = groups.interval(name, **options).values()
            expected = [each.interval(name, **options) for each in alone.values()]
            assert figures(together) == close(figures(expected))
            assert [each.method for each in together] == [each.method for each in expected]


def test_bad_options_are_refused_as_by_one_result():
    groups = ff.confusion([0, 1, 1], [0, 1, 0], by=["a", "a", "b"])
    with pytest.raises(ff.InputError, match="average is"):
        groups.metric("f1", "mean")
    with pytest.raises(ff.InputError, match="no label 7"):
        groups.metric("f1", label=7)
    assert groups.metric("recall", average="macro") == {"a": 1.0, "b": 0.0}


def test_many_groups_of_many_classes(rng):
    actual, predicted = noisy(rng, 3000, 900)
    by = rng.integers(1000, size=3000)
    expected = {key: np.mean(actual[by == key] == predicted[by == key]) for key in set(by.tolist())}
    assert ff.accuracy(actual, predicted, by=by) == close(expected)
