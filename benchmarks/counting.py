"""`confusion` and its relatives on columns in memory."""

from collections import Counter

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import rapidstats
import torch
from harness import Case, labels, size
from sklearn import metrics
from torchmetrics import classification
from torchmetrics.functional import classification as functional

import fourfold as ff
from fourfold.kernels import threads

LARGE, MEDIUM, SMALL = 10_000_019, 100_003, 100


def signature(result):
    """The sum and the sum of squares of the cells, however a library holds them."""
    if isinstance(result, ff.ConfusionMatrix):
        cells = result._cells.amounts
    elif isinstance(result, list):
        cells = np.concatenate([each._cells.amounts for each in result])
    elif isinstance(result, dict):
        cells = [*result.values()]
    elif hasattr(result, "tp"):
        cells = [result.tp, result.fp, result.fn, result.tn]
    else:
        cells = (
            result["n"] if isinstance(result, pl.DataFrame) else result[-1] if isinstance(result, pa.Table) else result
        )
    cells = np.asarray(cells, float)
    return cells.sum(), (cells**2).sum()


def by_polars(*columns, weights=None, drop=False):
    frame = pl.DataFrame(
        {str(k): column for k, column in enumerate(columns)} | ({} if weights is None else {"w": weights})
    )
    total = pl.len() if weights is None else pl.col("w").sum()
    return (frame.drop_nulls() if drop else frame).group_by(frame.columns[: len(columns)]).agg(n=total)


def reading(*arrays):
    return lambda: threads.run(np.max, [array.view(np.uint8) for array in arrays])


def numbers(name, a, p, classes=None, floor=False, slow=False):
    """Peers that need the number of classes are told it."""
    peers = {"Polars": lambda: by_polars(a, p)}
    if classes:
        narrow = "u1" if classes <= 16 and a.itemsize == 1 else "u2" if classes <= 255 and a.itemsize == 1 else "i8"
        peers["bincount"] = lambda: np.bincount(a.astype(narrow, copy=False) * classes + p.astype(narrow, copy=False))
    if classes and a.dtype.kind != "f" and a.flags.contiguous:
        x, y = torch.from_numpy(a), torch.from_numpy(p)
        peers["torchmetrics"] = lambda: functional.multiclass_confusion_matrix(y, x, classes, validate_args=False)
    if classes == 2:
        peers["rapidstats"] = lambda: rapidstats.metrics.confusion_matrix(a, p)
    if slow:
        peers["scikit-learn"] = lambda: metrics.confusion_matrix(a, p)
        table = {"a": a, "p": p}
        peers["DuckDB"] = lambda: (
            duckdb.from_arrow(pa.table(table)).aggregate("count(*) AS n", "a, p").fetchnumpy()["n"]
        )
    named = ("scikit-learn", "torchmetrics") if len(a) == SMALL else ("scikit-learn",)
    return Case(
        f"{size(len(a))} {name}", lambda: ff.confusion(a, p), peers, signature, reading(a, p) if floor else None, named
    )


def arrays():
    for classes in (2, 10, 100, 1000):
        yield numbers(f"int64, {classes:,} classes", *labels(LARGE, classes), classes, True, True)
    yield numbers("bool", *(column.astype(bool) for column in labels(LARGE, 2)), 2, True, True)
    for order in ("shuffled", "in runs"):
        yield numbers(
            f"uint8, 19 classes, {order}", *(column.astype("u1") for column in labels(LARGE, 19, order)), 19, True, True
        )
    for rows in (SMALL, MEDIUM):
        for classes in (2, 10, 1000):
            yield numbers(f"int64, {classes:,} classes", *labels(rows, classes), classes, slow=True)


def shapes():
    for rows in (SMALL, MEDIUM, LARGE):
        yield from shapes_of(rows)


def shapes_of(rows):
    a, p = labels(rows, 37)
    for order in ("skewed", "sorted"):
        yield numbers(f"{order}, 300 classes", *labels(rows, 300, order), 300)
    yield numbers("negative ids", a - 20, p - 20)
    yield numbers("sparse ids", a * 982_451_653, p * 982_451_653)
    yield numbers("whole floats", a.astype("f8"), p.astype("f8"), 37)
    yield numbers("strided int32", *np.stack([a, p], axis=1).astype("i4").T, 37)
    yield numbers("int64 against int16", a, p.astype("i2"), 37)
    yield numbers("a rare label in the last row", np.append(a[1:], 900), p, 901)
    yield numbers("100,000 classes", *labels(rows, 100_000))
    weights, generator = np.random.default_rng(1).random(rows), np.random.default_rng(2)
    for classes in (2, 37, 1000):
        x, y = labels(rows, classes)
        peers = {
            "bincount": lambda x=x, y=y, k=classes: np.bincount(x * k + y, weights),
            "Polars": lambda x=x, y=y: by_polars(x, y, weights=weights),
        }
        yield Case(
            f"{size(rows)} weighted, {classes:,} classes",
            lambda x=x, y=y: ff.confusion(x, y, weights=weights),
            peers,
            signature,
            named=("Polars",),
        )
    x, y = labels(rows, 6)
    for count in (50, 5000)[: 1 + (rows > SMALL)]:
        by = generator.integers(count, size=rows)
        peers = {
            "bincount": lambda by=by: np.bincount((by * 6 + x) * 6 + y),
            "Polars": lambda by=by: by_polars(x, y, by),
        }
        yield Case(
            f"{size(rows)} in {count:,} groups",
            lambda by=by: [*ff.confusion(x, y, by=by).values()],
            peers,
            signature,
            named=("Polars",),
        )
    holes = pl.Series(p).scatter(np.flatnonzero(generator.random(rows) < 0.03), None)
    yield Case(
        f"{size(rows)} with nulls dropped",
        lambda: ff.confusion(a, holes, missing="drop"),
        {"Polars": lambda: by_polars(a, holes, drop=True)},
        signature,
    )


def texts():
    for rows in (SMALL, 1_000_003):
        yield from texts_of(rows, "short", [f"{'cdx'[k % 3] * (1 + k % 7)}{k}" for k in range(20)], True)
    yield from texts_of(1_000_003, "long", [f"catégorie/{'très ' * (k % 9)}longue 分類 {k}" for k in range(200)], False)


def texts_of(rows, length, names, every_kind):
    codes = labels(rows, len(names))
    shared = [np.array(names, object)[column] for column in codes]
    series = [pl.Series(column.tolist()) for column in shared]

    def case(kind, a, p, **peers):
        return Case(
            f"{size(rows)} {length} strings, {kind}",
            lambda: ff.confusion(a, p),
            peers,
            signature,
            named=("scikit-learn",),
        )

    def in_python(kind, a, p, **more):
        return case(kind, a, p, Counter=lambda: Counter(zip(a, p)), Polars=lambda: by_polars(a, p), **more)

    def in_arrow(kind, a, p):
        table, viewed = pa.table({"a": a, "p": p}), [pl.Series(column) for column in (a, p)]
        return case(
            kind,
            a,
            p,
            Polars=lambda: by_polars(*viewed),
            pyarrow=lambda: table.group_by(["a", "p"]).aggregate([([], "count_all")]),
        )

    yield in_python(
        "lists of shared objects",
        *(column.tolist() for column in shared),
        **{"scikit-learn": lambda: metrics.confusion_matrix(*shared)},
    )
    yield in_python("lists of separate objects", *(column.to_list() for column in series))
    yield case("Polars", *series, Polars=lambda: by_polars(*series))
    yield in_arrow("Arrow", *map(pa.array, shared))
    if every_kind:
        yield in_python("object arrays", *shared)
        yield in_arrow("pandas", *(pd.Series(column, dtype="str") for column in shared))
        fixed = [column.astype(str) for column in shared]
        yield in_python("fixed-width arrays", *fixed)
        variable = [column.astype("T") for column in fixed]
        yield case("StringDType", *variable, Counter=lambda: Counter(zip(*(column.tolist() for column in variable))))
        a, p = (pd.Series(column, dtype=pd.CategoricalDtype(names)) for column in shared)
        categories = [column.cast(pl.Categorical) for column in series]
        yield case(
            "pandas categoricals", a, p, bincount=lambda: np.bincount(a.array.codes.astype("i2") * 20 + p.array.codes)
        )
        yield case("Polars categoricals", *categories, Polars=lambda: by_polars(*categories))


def loops():
    for rows, classes in ((256, 10), (256, 1000), (500_000, 19)):
        yield loop(rows, classes)


def loop(rows, classes):
    a, p = map(torch.from_numpy, labels(rows, classes))
    ours, theirs = ff.Accumulator(labels=range(classes)), classification.MulticlassConfusionMatrix(classes)
    ours.update(a, p)
    theirs.update(p, a)
    assert (ours.result().to_numpy() == theirs.compute().numpy()).all()
    # Many at a time, so that the work which fourfold saves up for later is timed too.
    repeats = range(1000 if rows < 1000 else 1)
    peers = {"torchmetrics": lambda: [theirs.update(p, a) for _ in repeats]}
    return Case(
        f"{len(repeats):,} x update of {rows:,} rows, {classes:,} classes",
        lambda: [ours.update(a, p) for _ in repeats],
        peers,
    )
