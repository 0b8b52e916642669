"""What ten times the rows, classes, groups or files costs. Each figure is from a process of its own, on Linux."""

import ctypes
import multiprocessing
import re
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from harness import duration, labels, once

import fourfold as ff

ROWS = 2_000_003


def rows_counted(rows):
    a, p = labels(rows, 30)
    return lambda: ff.confusion(a, p).mcc


def rows_scored(rows):
    a, s = labels(rows, 2)[0], np.random.default_rng(0).random(rows)
    return lambda: ff.scores(a, s).roc_auc


def classes_counted(classes):
    a, p = labels(ROWS, classes)
    return lambda: ff.confusion(a, p).metric("f1", "macro")


def classes_reported(classes):
    a, p = labels(ROWS, classes)
    return lambda: str(ff.report(ff.confusion(a, p)))


def groups_counted(groups):
    (a, p), by = labels(ROWS, 4), labels(ROWS, groups, seed=1)[0]
    return lambda: ff.accuracy(a, p, by=by)


def groups_reported(groups):
    (a, p), by = labels(ROWS, 2), labels(ROWS, groups, seed=1)[0]
    return lambda: str(ff.report(ff.binary(a, p, by=by)))


def groups_scored(groups):
    a, s, by = labels(ROWS, 2)[0], np.random.default_rng(0).random(ROWS), labels(ROWS, groups, seed=1)[0]
    return lambda: ff.scores(a, s, by=by).metric("roc_auc")


def files_read(files):
    folder = tempfile.TemporaryDirectory()
    for part in range(files):
        pl.DataFrame(dict(zip("ap", labels(ROWS // files, 10)))).write_parquet(f"{folder.name}/{part}.parquet")
    return lambda: ff.confusion("a", "p", data=folder.name)


JOBS = {
    "MCC, by rows": (rows_counted, 300_000),
    "ROC AUC, by rows": (rows_scored, 300_000),
    "macro F1, by classes": (classes_counted, 3000),
    "text report, by classes": (classes_reported, 3000),
    "accuracy of each group, by groups": (groups_counted, 1000),
    "text report, by groups": (groups_reported, 1000),
    "ROC AUC of each group, by groups": (groups_scored, 1000),
    "a folder of Parquet, by files": (files_read, 5),
}


def resident(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def measured(job, amount):
    # Imports are not part of the job.
    str(ff.report(ff.scores([0, 1], [0.2, 0.4], by=[1, 1])))
    work = job(amount)
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = resident("VmRSS")
    first = once(work)[0]
    peak = resident("VmHWM") - before
    return f"{amount:,}: {duration(min(first, once(work)[0]))}, {peak / 1e6:.0f} MB"


def scaling(wanted):
    print("\n### Ten times as much\n\n| Job | 1x | 10x | 100x |\n| --- | --- | --- | --- |")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name, (job, least) in JOBS.items():
            if wanted in name:
                cells = [pool.apply(measured, (job, least * times)) for times in (1, 10, 100)]
                print(f"| {name} | {' | '.join(cells)} |", flush=True)
