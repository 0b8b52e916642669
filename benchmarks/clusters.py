"""Lazy frames against each engine's bare group-by, all on this machine."""

import os
import sys
import tempfile
import threading
import time

import duckdb
import numpy as np
import pandas as pd
import polars as pl
from harness import LARGE, Case, labels
from peers import signature

import fourfold as ff


def cluster():
    from distributed import Client

    return Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


def clusters():
    import dask.dataframe
    from pyspark.mllib.evaluation import MulticlassMetrics
    from pyspark.sql import SparkSession

    def case(engine, frame, bare, **peers):
        peers = {"the bare group-by": bare, **peers}
        return Case(
            f"Parquet through {engine}",
            LARGE,
            lambda: ff.confusion("a", "p", data=frame),
            peers,
            signature,
            pause=0.2,
        )

    with tempfile.TemporaryDirectory() as folder:
        for part in range(8):
            pl.DataFrame(dict(zip("ap", labels(LARGE // 8, 10, seed=part)))).write_parquet(f"{folder}/{part}.parquet")
        scan = pl.scan_parquet(folder)
        yield case("Polars", scan, lambda: scan.group_by("a", "p").agg(n=pl.len()).collect(engine="streaming"))
        relation = duckdb.read_parquet(f"{folder}/*.parquet")
        yield case("DuckDB", relation, lambda: relation.aggregate("count(*) AS n", "a, p").fetchnumpy()["n"])
        with cluster():
            frame = dask.dataframe.read_parquet(folder)
            # The first call makes the workers import their libraries.
            ff.confusion("a", "p", data=frame)
            yield case("Dask", frame, lambda: frame.groupby(["a", "p"]).size().compute())
        os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
        with SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false").getOrCreate() as spark:
            rows = spark.read.parquet(folder)
            pairs = rows.selectExpr("double(p)", "double(a)")
            for _ in range(5):
                ff.confusion("a", "p", data=rows), rows.groupBy("a", "p").count().collect()
            yield case(
                "Spark",
                rows,
                lambda: np.array([row[2] for row in rows.groupBy("a", "p").count().collect()]),
                MulticlassMetrics=lambda: MulticlassMetrics(pairs.rdd).confusionMatrix().toArray(),
            )


def generated(seed):
    return pd.DataFrame(dict(zip("ap", labels(2_000_000, 10, seed=seed))))


def billion():
    """Prints the time and the peak memory of a worker, at a tenth of the rows and at all of them."""
    import dask.dataframe
    import psutil

    for parts in (50, 500):
        with cluster() as client:
            workers, peak, done = (
                [psutil.Process(pid) for pid in client.run(os.getpid).values()],
                [0],
                threading.Event(),
            )

            def watch(workers=workers, peak=peak, done=done):
                while not done.wait(0.05):
                    peak[0] = max(peak[0], *(worker.memory_info().rss for worker in workers))

            threading.Thread(target=watch).start()
            start = time.perf_counter()
            cm = ff.confusion(
                "a", "p", data=dask.dataframe.from_map(generated, range(parts), meta=generated(0).iloc[:0])
            )
            done.set()
            print(
                f"{cm.total:,} rows, accuracy {cm.accuracy:.5f}: {time.perf_counter() - start:.0f} s, "
                f"{peak[0] / 1e6:.0f} MB a worker"
            )
