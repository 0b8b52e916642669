"""Each function of `fourfold.sklearn` against scikit-learn's own."""

import inspect
from functools import partial

import numpy as np
from harness import SIZES, Case, labels
from judging import indicators, scored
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


def case(name, what, rows, *columns):
    defaults = {"beta": 2, "zero_division": 0} | ({} if "y_score" in PARAMETERS[name] else {"average": "macro"})
    options = {key: value for key, value in defaults.items() if key in PARAMETERS[name]}
    mine, theirs = (partial(getattr(module, name), *columns, **options) for module in (ours, metrics))
    return Case(f"`{name}`{what}", rows, mine, {"scikit-learn": theirs}, numbers_in)


def drop_in():
    words = np.array([f"class {k}" for k in range(10)], object)
    for rows in SIZES:
        many, two = labels(rows, 10), labels(rows, 2)
        actual, scores, _ = scored(rows, "float64")
        for name, parameters in PARAMETERS.items():
            columns = (actual, scores) if "y_score" in parameters else two if "likelihood" in name else many
            yield case(name, "", rows, *columns)
        yield case("accuracy_score", ", strings", rows, *(words[column] for column in many))
        for form, matrices in indicators(rows).items():
            yield from (case(name, f", {form}", rows, *matrices) for name in MULTILABEL)
