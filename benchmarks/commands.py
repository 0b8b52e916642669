"""Whole commands, each in a new process, on generated files."""

import compileall
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from harness import LARGE, SIZES, SMALL, Case, labels
from judging import scored

import fourfold

BARE = (
    "import duckdb; print(sum(n for a, p, n in duckdb.sql(\"SELECT actual, predicted, count(*) FROM '{}' GROUP "
    'BY ALL").fetchall() if a == p))'
)
POLARS = "import polars as pl; print(sum(n for a, p, n in pl.scan_{}('{}').group_by('actual', 'predicted').len()"
PANDAS = "import pandas as pd; d = pd.read_{}('{}'{}); "
GROUPED = "print(sum(n for (a, p), n in d.groupby(['actual', 'predicted']).size().items() if a == p))"
LEARNED = "from sklearn import metrics as m; "


def python(*arguments):
    return lambda: (
        subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True, text=True).stdout
    )


def command(*arguments):
    return python("-m", "fourfold", *arguments)


def right_answers(output):
    return sum(n for a, p, n in json.loads(output)["cells"] if a == p) if output.startswith("{") else int(output)


def commands():
    # As an installed copy would be.
    compileall.compile_dir(Path(fourfold.__file__).parent, quiet=1)
    peers = {"scikit-learn": python("-c", LEARNED + "m.confusion_matrix([0, 1], [1, 1])")}
    first_call = python("-c", "import fourfold as ff; ff.confusion([0, 1], [1, 1]).accuracy")
    numpy = python("-c", "import numpy")
    yield Case("import and first call", SMALL, first_call, peers, floor=numpy)
    counts = command("counts", "--tp", 25, "--fp", 10, "--fn", 5, "--tn", 60)
    yield Case("`counts`", SMALL, counts, peers, floor=numpy)
    with tempfile.TemporaryDirectory() as folder:
        for rows in SIZES:
            yield from reports(Path(folder), rows)
            yield from others(Path(folder), rows)


def reports(folder, rows):
    names, (actual, predicted) = pl.Series([f"class_{k}" for k in range(10)]), labels(rows, 10)
    frame = pl.DataFrame({"id": np.arange(rows), "actual": names[actual], "predicted": names[predicted]})
    for suffix, form in {"csv": "csv", "parquet": "parquet", "jsonl": "ndjson"}.items():
        path = folder / f"labels.{suffix}"
        getattr(frame, f"write_{form}")(path)
        peers = {"Polars": python("-c", POLARS.format(form, path) + ".collect(engine='streaming').rows() if a == p))")}
        if suffix != "jsonl":
            peers["pandas"] = python("-c", PANDAS.format(suffix, path, "") + GROUPED)
        ours, floor = command("report", path, "--format", "json"), python("-c", BARE.format(path))
        yield Case(f"`report`, {suffix}", rows, ours, peers, right_answers, floor, ("pandas",))


def others(folder, rows):
    path, saved, (actual, score, _) = folder / "scores.csv", folder / "saved.json", scored(rows, "float64")
    columns = {"actual": actual, "score": score, "a": (score > 0.5).astype(int), "b": (score > 0.6).astype(int)}
    pl.DataFrame(columns).write_csv(path)

    def learned(code):
        return {"pandas with scikit-learn": python("-c", PANDAS.format("csv", path, "") + LEARNED + code)}

    threshold = command("threshold", path, "--score", "score", "--cost-fp", 1, "--cost-fn", 4)
    yield Case("`threshold`, csv", rows, threshold, learned("m.confusion_matrix_at_thresholds(d.actual, d.score)"))
    peers = learned("m.accuracy_score(d.actual, d.a), m.accuracy_score(d.actual, d.b)")
    yield Case("`compare`, csv", rows, command("compare", path, "--a", "a", "--b", "b"), peers)
    if rows == LARGE:
        fourfold.save(fourfold.confusion(*labels(rows // 10, 100)), saved)
        copies = [saved.with_stem(f"day{day}") for day in range(10)]
        for copy in copies:
            copy.write_bytes(saved.read_bytes())
        yield Case("`merge` of 10 files, 100 classes", rows, command("merge", *copies), {})
