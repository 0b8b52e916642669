"""Whole commands, each in a new process, on generated files."""

import compileall
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from harness import Case, labels, size

import fourfold

BARE = (
    "import duckdb; print(sum(n for a, p, n in duckdb.sql(\"SELECT actual, predicted, count(*) FROM '{}' GROUP "
    'BY ALL").fetchall() if a == p))'
)
PANDAS = "import pandas as pd; d = pd.read_{}('{}'); "
GROUPED = "print(sum(n for (a, p), n in d.groupby(['actual', 'predicted']).size().items() if a == p))"
LEARNED = "from sklearn.metrics import confusion_matrix as c; print(c(d.actual, d.predicted).trace())"


def python(*arguments):
    return lambda: (
        subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True, text=True).stdout
    )


def right_answers(output):
    return sum(n for a, p, n in json.loads(output)["cells"] if a == p) if output.startswith("{") else int(output)


def commands():
    # As an installed copy would be.
    compileall.compile_dir(Path(fourfold.__file__).parent, quiet=1)
    first_call = "import fourfold as ff; ff.confusion([0, 1], [1, 1]).accuracy"
    peer = "from sklearn.metrics import confusion_matrix as c; c([0, 1], [1, 1])"
    yield Case(
        "import and first call",
        python("-c", first_call),
        {"scikit-learn": python("-c", peer)},
        floor=python("-c", "import numpy"),
    )
    names = pl.Series([f"class_{k}" for k in range(10)])
    with tempfile.TemporaryDirectory() as folder:
        for rows, suffix in ((100, "csv"), (15_000_017, "csv"), (15_000_017, "parquet")):
            path, (actual, predicted) = Path(folder) / f"{rows}.{suffix}", labels(rows, 10)
            frame = pl.DataFrame({"id": np.arange(rows), "actual": names[actual], "predicted": names[predicted]})
            getattr(frame, f"write_{suffix}")(path)
            peers = {"pandas": python("-c", PANDAS.format(suffix, path) + GROUPED)}
            if suffix == "csv":
                peers["pandas with scikit-learn"] = python("-c", PANDAS.format(suffix, path) + LEARNED)
            ours = python("-m", "fourfold", "report", path, "--format", "json")
            yield Case(
                f"report, {size(rows)}-row {suffix}",
                ours,
                peers,
                right_answers,
                python("-c", BARE.format(path)),
                ("pandas with scikit-learn",),
            )
