"""Lazy and distributed frames, on real engines, against the same rows in memory."""

import os
import sys

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from holders import noisy

import fourfold as ff
from fourfold.sources import engines


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**settings) as local, distributed.Client(local) as client:
        yield client


@pytest.fixture(scope="module")
def spark():
    sql = pytest.importorskip("pyspark.sql")
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    builder = sql.SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    session = builder.config("spark.driver.host", "127.0.0.1").config("spark.sql.shuffle.partitions", 2).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(params=["polars", "duckdb", "dask", "spark"])
def lazy(request):
    if request.param == "dask":
        request.getfixturevalue("cluster")
        frames = pytest.importorskip("dask.dataframe")
        return lambda table: frames.from_pandas(table.to_pandas(), npartitions=3)
    if request.param == "spark":
        return request.getfixturevalue("spark").createDataFrame
    return duckdb.from_arrow if request.param == "duckdb" else lambda table: pl.from_arrow(table).lazy()


@pytest.fixture
def table(rng):
    actual, predicted = noisy(rng, 600, 3)
    holes = rng.random((3, 600)) < 0.05
    return pa.table(
        {
            "y": actual,
            "Pred x.1": predicted,
            "gaps": pa.array(np.where(holes[0], np.nan, predicted), mask=holes[1]),
            "word": pa.array(np.array(["a", "b", "c"])[actual], mask=holes[2]),
            "score": (rng.integers(11, size=600) / 10).astype("f4"),
            "w": rng.integers(1, 9, 600) / 4,
            "n": rng.integers(4, size=600),
            "signed": np.append(np.full(599, 5.0), -1),
        }
    )


def test_the_same_results_as_in_memory(lazy, table):
    frame = lazy(table)
    for count, columns, options in [
        (ff.confusion, ("y", "pred x.1"), {}),
        (ff.confusion, ("y", "gaps"), {"missing": "drop", "by": ["word", "n"], "weights": "w", "ignore": 0}),
        (ff.binary, ("y", "gaps"), {"missing": "keep", "positive": 1, "counts": "n"}),
        (ff.scores, ("word", "score"), {"missing": "drop", "positive": "a", "weights": "w", "by": "n"}),
        (ff.scores, ("y", "score"), {"positive": 2, "thresholds": 11}),
    ]:
        assert count(*columns, data=frame, **options) == count(*columns, data=table, **options)
    for count, columns in ((ff.compare, ("Pred x.1", "n")), (ff.compare_scores, ("score", "w"))):
        ours, theirs = (count("y", *columns, data=data, weights="w", positive=1) for data in (frame, table))
        assert (ours.low, ours.p_value) == pytest.approx((theirs.low, theirs.p_value))
    tiny = table.set_column(5, "w", pa.array(table["w"].to_numpy() * 1e-200))
    ours, theirs = (ff.confusion("y", "n", data=data, weights="w").interval("accuracy") for data in (lazy(tiny), table))
    assert ours.low == pytest.approx(theirs.low)


def test_the_same_errors(lazy, table):
    frame, gaps = lazy(table), np.isnan(table["gaps"].to_numpy()).sum()
    for count, columns, options, message in [
        (ff.confusion, ("y", "gaps"), {}, f"{gaps} missing labels"),
        (ff.confusion, ("y", "score"), {}, "look like scores"),
        (ff.confusion, ("y", "n"), {"weights": "gaps"}, "missing"),
        (ff.confusion, ("y", "n"), {"weights": "signed"}, "not negative"),
        (ff.confusion, ("y", "n"), {"counts": "w"}, "fractions are weights"),
        (ff.confusion, ("y", "absent"), {}, "no column 'absent'"),
        (ff.scores, ("y", "gaps"), {"positive": 1}, f"{gaps} bad values"),
        (ff.scores, ("y", "gaps"), {"positive": 1, "thresholds": 3}, f"{gaps} bad values"),
    ]:
        for data in (frame, table):
            with pytest.raises(ff.InputError, match=message):
                count(*columns, data=data, **options)
    with pytest.raises(ff.InputError, match="no rows"):
        ff.confusion("y", "n", data=lazy(table.slice(0, 0)))


def test_an_id_column_is_refused_before_its_tally_is_fetched(lazy, monkeypatch):
    fetched, collect = [], engines._collected

    def watched(frame):
        cells = collect(frame)
        fetched.append(len(cells["c0"]))
        return cells

    monkeypatch.setattr(engines, "_collected", watched)
    monkeypatch.setattr(engines, "MOST_LABELS", 100)
    monkeypatch.setattr(engines, "_MOST_CELLS_UNCHECKED", 100)
    ids = np.arange(5000)
    frame = lazy(pa.table({"id": ids, "y": ids % 31, "p": ids % 29}))
    with pytest.raises(ff.InputError, match="column 'id' has over"):
        ff.confusion("id", "p", data=frame)
    assert max(fetched) == 101
    assert ff.confusion("y", "p", data=frame) == ff.confusion(ids % 31, ids % 29)


def test_dask_arrays_and_series(cluster, rng, table):
    arrays, frames = pytest.importorskip("dask.array"), pytest.importorskip("dask.dataframe")
    actual, predicted = noisy(rng, 6000, 4)
    lazy_actual, scores = arrays.from_array(actual, 100), rng.random(6000)
    assert ff.confusion(lazy_actual, arrays.from_array(predicted[:, None], 1700)) == ff.confusion(actual, predicted)
    assert ff.scores(lazy_actual, scores, positive=1, by=predicted) == ff.scores(
        actual, scores, positive=1, by=predicted
    )
    masks = [column.reshape(60, 10, 10) for column in (actual, predicted)]
    assert ff.confusion(arrays.from_array(masks[0], (30, 5, 5)), masks[1], flatten=True) == ff.confusion(
        actual, predicted
    )
    frame = frames.from_pandas(table.to_pandas(), npartitions=3)
    assert ff.confusion(frame["y"], frame["n"]) == ff.confusion("y", "n", data=table)
    with pytest.raises(ff.InputError, match="6000 rows and predicted has 5999"):
        ff.confusion(lazy_actual, lazy_actual[1:])


def test_a_worker_killed_in_mid_job(cluster, table, tmp_path):
    frames, marker = pytest.importorskip("dask.dataframe"), str(tmp_path / "killed")

    def die_once(part):
        if 300 in part.index and not os.path.exists(marker):
            open(marker, "w").close()
            os._exit(1)
        return part

    rows = table.to_pandas()
    frame = frames.from_pandas(rows, npartitions=12).map_partitions(die_once, meta=rows.iloc[:0])
    assert ff.confusion("y", "n", data=frame) == ff.confusion("y", "n", data=table)
    assert os.path.exists(marker)
