"""Loops over sorted scores: walking two arrays together, and thinning a curve."""

import cython
import numpy as np
from cython.cimports import numpy as cnp
from cython.cimports.fourfold.kernels.axes import new_array, packed
from cython.cimports.libc.stdint import int64_t, uint64_t

cnp.import_array()

Score = cython.fused_type(cython.float, cython.double, int64_t, uint64_t)
Amount = cython.fused_type(int64_t, cython.double)
Job = cython.struct(
    first_length=cython.Py_ssize_t,
    second_length=cython.Py_ssize_t,
    left=cython.pointer[int64_t],
    right=cython.pointer[int64_t],
)
RANKS = cython.declare(cython.int, 0)
MERGE = cython.declare(cython.int, 1)


@cython.cfunc
def packed_like(array: cnp.ndarray, like: cnp.ndarray) -> cnp.ndarray:
    """The scores side by side, in the type of `like`, which is one that the loops are compiled for."""
    kind: cython.int = cnp.PyArray_TYPE(like)
    if kind != cnp.NPY_FLOAT32 and not (cnp.PyArray_ITEMSIZE(like) == 8 and kind <= cnp.NPY_FLOAT64):
        raise TypeError(f"no kernel ranks {like.dtype}")
    return packed(array, kind, cnp.PyArray_SIZE(array))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def find_ranks(
    haystack: cython.pointer[Score], needles: cython.pointer[Score], job: cython.pointer[Job]
) -> cython.void:
    size: cython.Py_ssize_t = job.first_length
    left, right = job.left, job.right
    at: cython.Py_ssize_t = 0
    end: cython.Py_ssize_t = size
    row: cython.Py_ssize_t
    while job.second_length and at < end:
        middle: cython.Py_ssize_t = (at + end) >> 1
        if haystack[middle] < needles[0]:
            at = middle + 1
        else:
            end = middle
    for row in range(job.second_length):
        needle: Score = needles[row]
        # Four at a time with no branch between them: which array is ahead is a coin toss.
        passed: cython.int = 4
        while passed == 4 and at + 4 <= size:
            passed = (
                cython.cast(cython.int, haystack[at] < needle)
                + cython.cast(cython.int, haystack[at + 1] < needle)
                + cython.cast(cython.int, haystack[at + 2] < needle)
                + cython.cast(cython.int, haystack[at + 3] < needle)
            )
            at += passed
        while passed == 4 and at < size and haystack[at] < needle:
            at += 1
        end = max(end, at)
        while end < size and haystack[end] == needle:
            end += 1
        left[row], right[row] = at, end


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def merge(
    positives: cython.pointer[Score],
    negatives: cython.pointer[Score],
    out: cython.pointer[Score],
    job: cython.pointer[Job],
) -> cython.Py_ssize_t:
    p: cython.Py_ssize_t = job.first_length
    q: cython.Py_ssize_t = job.second_length
    left, right = job.left, job.right
    at: cython.Py_ssize_t = 0
    previous: Score = 0
    fresh: cython.bint = True
    score: Score
    while p or q:
        if p and q:
            take: cython.bint = positives[p - 1] >= negatives[q - 1]
            score = positives[p - 1] if positives[p - 1] > negatives[q - 1] else negatives[q - 1]
        else:
            take = p != 0
            score = positives[p - 1] if p else negatives[q - 1]
        p -= take
        q -= 1 - take
        at += fresh | (score != previous)
        out[at], left[at], right[at] = score, job.first_length - p, job.second_length - q
        previous, fresh = score, False
    return at + 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def run_typed(
    task: cython.int, arrays: cython.pointer[cython.pointer[Score]], job: cython.pointer[Job]
) -> cython.Py_ssize_t:
    if task == MERGE:
        return merge(arrays[0], arrays[1], arrays[2], job)
    find_ranks(arrays[0], arrays[1], job)
    return 0


@cython.cfunc
@cython.exceptval(-1, check=False)
def run(
    task: cython.int, first: cnp.ndarray, second: cnp.ndarray, out: cnp.ndarray, left: cnp.ndarray, right: cnp.ndarray
) -> cython.Py_ssize_t:
    """The one place where a loop is chosen by the type of the scores."""
    job = cython.declare(Job)
    arrays = cython.declare(cython.p_void[3])
    arrays[0], arrays[1], arrays[2] = cnp.PyArray_DATA(first), cnp.PyArray_DATA(second), cnp.PyArray_DATA(out)
    job.first_length, job.second_length = cnp.PyArray_SIZE(first), cnp.PyArray_SIZE(second)
    job.left = cython.cast(cython.pointer[int64_t], cnp.PyArray_DATA(left))
    job.right = cython.cast(cython.pointer[int64_t], cnp.PyArray_DATA(right))
    kind: cython.int = cnp.PyArray_TYPE(first)
    with cython.nogil:
        if kind == cnp.NPY_FLOAT32:
            return run_typed(task, cython.cast(cython.pointer[cython.p_float], arrays), cython.address(job))
        if kind == cnp.NPY_FLOAT64:
            return run_typed(task, cython.cast(cython.pointer[cython.p_double], arrays), cython.address(job))
        if cnp.PyTypeNum_ISUNSIGNED(kind):
            return run_typed(task, cython.cast(cython.pointer[cython.pointer[uint64_t]], arrays), cython.address(job))
        return run_typed(task, cython.cast(cython.pointer[cython.pointer[int64_t]], arrays), cython.address(job))


def ranks(haystack: cnp.ndarray, needles: cnp.ndarray):
    """For each needle, how much of the haystack is below it, and how much is not above it. Both ascend."""
    haystack, needles = packed_like(haystack, haystack), packed_like(needles, haystack)
    below: cnp.ndarray = new_array(cnp.PyArray_SIZE(needles), cnp.NPY_INT64)
    not_above: cnp.ndarray = new_array(cnp.PyArray_SIZE(needles), cnp.NPY_INT64)
    run(RANKS, haystack, needles, needles, below, not_above)
    return below, not_above


def merge_down(positives: cnp.ndarray, negatives: cnp.ndarray):
    """The distinct scores of two ascending arrays, highest first, and how many of each are at or above each.

    They start at position 1. Position 0, with nothing flagged, has a score of 0 for the caller to replace.
    """
    positives, negatives = packed_like(positives, positives), packed_like(negatives, positives)
    most: cython.Py_ssize_t = cnp.PyArray_SIZE(positives) + cnp.PyArray_SIZE(negatives) + 1
    scores: cnp.ndarray = new_array(most, cnp.PyArray_TYPE(positives))
    first: cnp.ndarray = new_array(most, cnp.NPY_INT64)
    second: cnp.ndarray = new_array(most, cnp.NPY_INT64)
    scores[0] = first[0] = second[0] = 0
    n: cython.Py_ssize_t = run(MERGE, positives, negatives, scores, first, second)
    return (scores, first, second) if n == most else (scores[:n], first[:n], second[:n])


@cython.cfunc
@cython.exceptval(check=False)
def find_turns(
    tp: cython.pointer[Amount],
    fp: cython.pointer[Amount],
    at: cython.Py_ssize_t,
    n: cython.Py_ssize_t,
    level_only: cython.bint,
    out: cython.pointer[int64_t],
) -> cython.Py_ssize_t:
    point: cython.Py_ssize_t
    for point in range(at, n - 1):
        before: Amount = tp[point] - tp[point - 1]
        after: Amount = tp[point + 1] - tp[point]
        out[at] = point
        if level_only:
            at += (before != 0) | (after != 0)
        else:
            at += (before != after) | (fp[point] - fp[point - 1] != fp[point + 1] - fp[point])
    return at


def turning_points(tp: cnp.ndarray, fp: cnp.ndarray, first: cython.Py_ssize_t, level_only: cython.bint):
    """The first so many points of a curve, its last, and those that are not midway in a run of equal steps.

    With `level_only`, only runs along which tp stays level are thinned.
    """
    n: cython.Py_ssize_t = cnp.PyArray_SIZE(tp)
    if cnp.PyArray_SIZE(fp) != n or first < 1:
        raise ValueError("arrays differ in length")
    if n <= first + 1:
        return np.arange(n)
    kind: cython.int = cnp.NPY_FLOAT64 if cnp.PyArray_ISFLOAT(tp) else cnp.NPY_INT64
    tp, fp = packed(tp, kind, n), packed(fp, kind, n)
    kept: cnp.ndarray = new_array(n, cnp.NPY_INT64)
    out = cython.cast(cython.pointer[int64_t], cnp.PyArray_DATA(kept))
    hits, alarms = cnp.PyArray_DATA(tp), cnp.PyArray_DATA(fp)
    at: cython.Py_ssize_t
    for at in range(first):
        out[at] = at
    if kind == cnp.NPY_FLOAT64:
        at = find_turns(
            cython.cast(cython.p_double, hits), cython.cast(cython.p_double, alarms), first, n, level_only, out
        )
    else:
        at = find_turns(
            cython.cast(cython.pointer[int64_t], hits),
            cython.cast(cython.pointer[int64_t], alarms),
            first,
            n,
            level_only,
            out,
        )
    out[at] = n - 1
    return kept[: at + 1]
