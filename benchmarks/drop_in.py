"""Each function of `fourfold.sklearn` against scikit-learn's own."""

import inspect
from functools import partial

import numpy as np
from harness import Case, labels, size
from judging import scored
from scipy import sparse
from sklearn import metrics

from fourfold import sklearn as ours

PARAMETERS = {name: inspect.signature(getattr(ours, name)).parameters for name in ours.__all__ if name != "scorer"}
MULTILABEL = ["accuracy_score", "hamming_loss", "f1_score", "multilabel_confusion_matrix", "classification_report"]


def numbers_in(result):
    if isinstance(result, str):
        return np.frombuffer(result.encode(), "u1")
    return (
        [np.sum(part) for part in (np.nan_to_num(part, posinf=0) for part in result if part is not None)]
        if isinstance(result, tuple)
        else result
    )


def case(name, what, *columns):
    defaults = {"beta": 2, "zero_division": 0} | ({} if "y_score" in PARAMETERS[name] else {"average": "macro"})
    options = {key: value for key, value in defaults.items() if key in PARAMETERS[name]}
    mine, theirs = (partial(getattr(module, name), *columns, **options) for module in (ours, metrics))
    return Case(f"{name}, {what}", mine, {"scikit-learn": theirs}, numbers_in)


def drop_in():
    words = np.array([f"class {k}" for k in range(10)], object)
    for rows, kind in ((100, "integers"), (5_000_011, "integers"), (1_000_003, "strings")):
        many, two = ([words[column] if kind == "strings" else column for column in labels(rows, k)] for k in (10, 2))
        for name, parameters in PARAMETERS.items():
            if "y_score" not in parameters:
                yield case(name, f"{size(rows)} {kind}", *(two if "likelihood" in name else many))
    for rows in (100, 10_000_019):
        actual, scores, _ = scored(rows, "float64")
        yield from (
            case(name, f"{size(rows)} scores", actual, scores) for name in PARAMETERS if "y_score" in PARAMETERS[name]
        )
    generator = np.random.default_rng(0)
    dense = (generator.random((2, 200_003, 50)) < 0.1).astype(int)
    yield from (case(name, "200,000 x 50 dense", *dense) for name in MULTILABEL)
    first, second = (
        sparse.random_array((500_009, 5000), density=0.001, rng=generator, format="csr") > 0 for _ in range(2)
    )
    yield from (
        case(name, "500,000 x 5,000 sparse", first.astype(int), (first + second).astype(int)) for name in MULTILABEL
    )
