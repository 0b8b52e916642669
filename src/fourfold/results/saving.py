"""The saved format, as docs/saved-format.md describes it."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from fourfold.aliases import Array, Label
from fourfold.atomic import write_atomically
from fourfold.errors import InputError
from fourfold.metrics.ranking import Side, working_type
from fourfold.results import class_scores, saved_labels
from fourfold.results.base import Origin, Result, check_total
from fourfold.results.cells import Cells
from fourfold.results.class_scores import ClassScores
from fourfold.results.counts import NAMES, Counts
from fourfold.results.groups import Groups
from fourfold.results.matrix import ConfusionMatrix
from fourfold.results.multilabel import Multilabel
from fourfold.results.scores import Scores

VERSION = 1


def save(result: Result, path: str | os.PathLike[str]) -> None:
    """Write a result as JSON. The file appears whole or not at all."""
    body = _compact(_write(result))
    head = _compact({"format": "fourfold", "version": VERSION, "sha256": _digest(body)})
    write_atomically(path, f'{head[:-1]},"result":{body}}}\n'.encode())


def load(path: str | os.PathLike[str]) -> Any:
    """Read what `save` wrote."""
    try:
        document = json.loads(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged, or is not a saved result: it is not whole JSON. Save it again."
        ) from error
    if not isinstance(document, dict) or document.get("format") != "fourfold":
        raise InputError(f"{path} is not a saved result. Make one with save() or --save.")
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise InputError(
            f"{path} is in format version {version}, and this fourfold reads up to {VERSION}. Upgrade fourfold."
        )
    try:
        _require(type(version) is int and version == VERSION, "its version is not valid")
        if "sha256" in document:
            _require(document["sha256"] == _digest(_compact(document["result"])), "its checksum does not match")
        with np.errstate(all="raise", under="ignore"):
            return _read(document["result"])
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
        cause = f"{error} is absent" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is damaged: {cause}. Restore it from a copy, or count the rows again.") from error


def _compact(content: Any) -> str:
    return json.dumps(content, separators=(",", ":"), sort_keys=True, allow_nan=False)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def _listed(array: Array | None) -> Any:
    return None if array is None else array.tolist()


def _write(result: Result) -> dict[str, Any]:
    if isinstance(result, Groups):
        return {"kind": "groups", "keys": _write_labels(result), "results": [_write(part) for part in result.values()]}
    if isinstance(result, ClassScores):
        each = [_write(result[label]) for label in result.labels]
        return {
            "kind": "class_scores",
            "confusion": _write(result.confusion),
            "ranks": result._ranks.tolist(),
            "classes": each,
        }
    fields: dict[str, Any]
    if isinstance(result, ConfusionMatrix):
        cells = _write_cells(result._cells, ("actual", "predicted"))
        fields = {"kind": "confusion", "labels": _write_labels(result), "ordered": result._ordered, "cells": cells}
    elif isinstance(result, Counts):
        fields = {"kind": "counts", **result.to_dict(), "norms": _listed(result._norms)}
    elif isinstance(result, Multilabel):
        fields = {"kind": "multilabel", "labels": _write_labels(result), "norms": _listed(result._norms)}
        fields |= dict(zip(NAMES, result._four.tolist()), rows=_write_cells(result._by_row, NAMES[:3]))
    elif isinstance(result, Scores):
        fields = {"kind": "scores", "dtype": result._dtype.name, "grid": _listed(result._grid)}
        fields |= {"positives": _write_side(result._positives), "negatives": _write_side(result._negatives)}
    else:
        raise InputError(
            f"A {type(result).__name__} cannot be saved. save() takes the result of a counting "
            "function, and then a path."
        )
    if isinstance(result, (Counts, Scores)):
        fields["positive"], fields["negative"] = _write_labels([result._positive, result._negative])
    return fields | result._origin._asdict()


def _write_labels(labels: Any) -> list[Any]:
    return [saved_labels.encode(label) for label in labels]


def _write_cells(cells: Cells, names: tuple[str, ...]) -> dict[str, Any]:
    codes, amounts, norms = cells.in_order()
    return dict(zip(names, map(_listed, codes)), counts=amounts.tolist(), norms=_listed(norms))


def _write_side(side: Side) -> dict[str, Any]:
    side = side.distinct()
    scores = side.scores.tolist()
    if scores and scores[0] == -np.inf:
        scores[0] = "-inf"
    return {"scores": scores, "counts": _listed(side.amounts), "norms": _listed(side.norms)}


def _read(saved: dict[str, Any]) -> Any:
    kind = saved["kind"]
    if kind == "groups":
        keys, parts = _read_labels(saved["keys"]), [_read(part) for part in saved["results"]]
        _require(len(keys) == len(parts) and len({type(part) for part in parts}) == 1, "its groups do not agree")
        groups = Groups._of(dict(zip(keys, parts)))
        _require(not isinstance(groups.overall, Groups), "its groups are nested")
        return groups
    if kind == "class_scores":
        confusion, ranks, each = (
            _read(saved["confusion"]),
            _amounts(saved["ranks"]),
            [_read(p) for p in saved["classes"]],
        )
        kinds_agree = isinstance(confusion, ConfusionMatrix) and all(isinstance(part, Scores) for part in each)
        _require(kinds_agree and ranks.shape == (len(each),) == (len(confusion.labels),), "its classes do not agree")
        return class_scores.of_parts(confusion, ranks, each)
    origin = Origin(*(saved[name] for name in Origin._fields))
    _require([*map(type, origin)] == [int, int, bool] and min(origin) >= 0, "its skipped rows are not valid")
    if kind == "confusion":
        labels = _read_labels(saved["labels"])
        cells = _read_cells(saved["cells"], ("actual", "predicted"), len(labels))
        _require(None not in labels[:-1] and type(saved["ordered"]) is bool, "its labels are not valid")
        return ConfusionMatrix(labels, cells, saved["ordered"], origin)
    if kind == "multilabel":
        labels, four = _read_labels(saved["labels"]), _amounts([saved[name] for name in NAMES])
        rows = _read_cells(saved["rows"], NAMES[:3], len(labels) + 1)
        _require(
            four.shape == (4, len(labels)) and np.allclose(four.sum(axis=0), rows.amounts.sum(), atol=0),
            "its totals differ",
        )
        return Multilabel(labels, four, _norms(saved["norms"], four), rows, origin)
    _require(kind in ("counts", "scores"), "its kind is not known")
    sides = saved_labels.decode(saved["positive"]), saved_labels.decode(saved["negative"])
    if kind == "counts":
        four = _amounts([saved[name] for name in NAMES])
        _require(four.shape == (4,), "its counts are not single numbers")
        return Counts._of(four, _norms(saved["norms"], four), *sides, origin)
    dtype = np.dtype(str(saved["dtype"]))
    _require(dtype.kind in "biuf", "its scores are not numbers")
    grid = None if saved["grid"] is None else _ascending(saved["grid"], np.dtype(np.float64))
    _require(grid is None or len(grid), "its grid is empty")
    positives, negatives = (_read_side(saved[side], working_type(dtype)) for side in ("positives", "negatives"))
    _require((positives.norms is None) == (negatives.norms is None), "only one class has weights")
    return Scores(positives, negatives, dtype, grid, *sides, origin)


def _read_labels(saved: list[Any]) -> tuple[Label, ...]:
    labels = tuple(map(saved_labels.decode, saved))
    _require(isinstance(saved, list) and len(set(labels)) == len(labels), "a label is listed twice")
    return labels


def _amounts(saved: Any, weighted: bool = False) -> Array:
    flat = [count for row in saved for count in row] if saved and isinstance(saved[0], list) else saved
    kinds = set(map(type, flat))
    _require(isinstance(saved, list) and kinds <= {int, float} and min(flat, default=0) >= 0, "a count is not valid")
    check_total(sum(flat))
    return np.array(saved, np.float64 if weighted or float in kinds else np.int64)


def _norms(saved: Any, amounts: Array) -> Array | None:
    if saved is None:
        return None
    norms = _amounts(saved, weighted=True)
    _require(norms.shape == amounts.shape and amounts.dtype.kind == "f", "its norms do not match its weights")
    return norms


def _read_cells(saved: dict[str, Any], names: tuple[str, ...], size: int) -> Cells:
    amounts = _amounts(saved["counts"], saved["norms"] is not None)
    codes = [_amounts(saved[name]) for name in names]
    for column in codes:
        fits = column.dtype.kind == "i" and column.shape == (len(amounts),) == amounts.shape
        _require(fits and column.max(initial=-1) < size, "a cell lies outside the labels")
    cells = Cells([column.astype(np.int32) for column in codes], amounts, _norms(saved["norms"], amounts))
    _require(amounts.all() and len(cells.by(*cells.codes).amounts) == len(amounts), "a cell is empty or listed twice")
    return cells


def _ascending(saved: list[Any], dtype: np.dtype[Any]) -> Array:
    numbers = [-np.inf, *saved[1:]] if saved[:1] == ["-inf"] else saved
    _require(set(map(type, numbers)) <= {int, float}, "a score is not a number")
    scores = np.array(numbers, dtype)
    _require((scores[1:] > scores[:-1]).all() and (scores < np.inf).all(), "its scores are not in order")
    return scores


def _read_side(saved: dict[str, Any], dtype: np.dtype[Any]) -> Side:
    scores, amounts = _ascending(saved["scores"], dtype), _amounts(saved["counts"], saved["norms"] is not None)
    weights_agree = (amounts.dtype.kind == "f") == (saved["norms"] is not None)
    _require(scores.shape == amounts.shape and amounts.all() and weights_agree, "its scores and counts do not match")
    return Side(scores, amounts, _norms(saved["norms"], amounts))
