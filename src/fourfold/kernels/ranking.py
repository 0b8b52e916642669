"""Loops over scores: splitting them by class, ordering them, and walking two sorted arrays together."""

import cython
import numpy as np
from cython.cimports import numpy as cnp
from cython.cimports.fourfold.kernels.axes import new_array
from cython.cimports.fourfold.kernels.platform import load_word, prefetch
from cython.cimports.libc.stdint import UINT64_MAX, int32_t, int64_t, uint8_t, uint64_t

cnp.import_array()

Score = cython.fused_type(cython.float, cython.double, int64_t, uint64_t)
Amount = cython.fused_type(int64_t, cython.double)
Code = cython.fused_type(uint8_t, int32_t)
Job = cython.struct(
    first_length=cython.Py_ssize_t,
    second_length=cython.Py_ssize_t,
    left=cython.pointer[int64_t],
    right=cython.pointer[int64_t],
    row_bits=cython.int,
)
RANKS = cython.declare(cython.int, 0)
MERGE = cython.declare(cython.int, 1)
KEYS = cython.declare(cython.int, 2)
GATHER = cython.declare(cython.int, 3)


@cython.cfunc
def packed(array: cnp.ndarray, like: cnp.ndarray) -> cnp.ndarray:
    """The scores side by side, in the type of `like`, which is one that the loops are compiled for."""
    kind: cython.int = cnp.PyArray_TYPE(like)
    if kind != cnp.NPY_FLOAT32 and not (cnp.PyArray_ITEMSIZE(like) == 8 and kind <= cnp.NPY_FLOAT64):
        raise TypeError(f"no kernel ranks {like.dtype}")
    return cnp.PyArray_FROM_OTF(array, kind, cnp.NPY_ARRAY_IN_ARRAY)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def deal(
    scores: cython.pointer[Score],
    codes: cython.pointer[Code],
    n: cython.Py_ssize_t,
    positive: cython.pointer[uint8_t],
    highest: cython.size_t,
    out: cython.pointer[Score],
) -> cython.Py_ssize_t:
    """Negatives to the front and positives to the back, with no branch; returns how many negatives."""
    front: cython.Py_ssize_t = 0
    back: cython.Py_ssize_t = n - 1
    row: cython.Py_ssize_t
    for row in range(n):
        chosen: uint8_t = positive[min(cython.cast(cython.size_t, codes[row]), highest)]
        score: Score = scores[row]
        out[front] = score
        out[back] = score
        front += 1 - chosen
        back -= chosen
    return front


@cython.cfunc
@cython.exceptval(-1, check=False)
def deal_typed(
    scores: cython.pointer[Score], codes: cnp.ndarray, positive: bytes, out: cython.pointer[Score]
) -> cython.Py_ssize_t:
    n: cython.Py_ssize_t = cnp.PyArray_SIZE(codes)
    flags = cython.cast(cython.pointer[uint8_t], cython.cast(cython.p_char, positive))
    highest: cython.size_t = len(positive) - 1
    if cnp.PyArray_TYPE(codes) == cnp.NPY_UINT8:
        codes = cnp.PyArray_GETCONTIGUOUS(codes)
        with cython.nogil:
            return deal(scores, cython.cast(cython.pointer[uint8_t], cnp.PyArray_DATA(codes)), n, flags, highest, out)
    codes = np.ascontiguousarray(codes, np.int32)
    with cython.nogil:
        return deal(scores, cython.cast(cython.pointer[int32_t], cnp.PyArray_DATA(codes)), n, flags, highest, out)


def split(scores: cnp.ndarray, codes: cnp.ndarray, positive: list):
    """The scores of the rows whose code is positive, last row first, and those of the others, in order."""
    scores = packed(scores, scores)
    n: cython.Py_ssize_t = cnp.PyArray_SIZE(scores)
    if cnp.PyArray_SIZE(codes) != n:
        raise ValueError("arrays differ in length")
    flags: bytes = bytes([1 if flag else 0 for flag in positive] or [0])
    result: cnp.ndarray = new_array(n, cnp.PyArray_TYPE(scores))
    given, out = cnp.PyArray_DATA(scores), cnp.PyArray_DATA(result)
    if cnp.PyArray_ITEMSIZE(scores) == 4:
        negatives = deal_typed(cython.cast(cython.p_float, given), codes, flags, cython.cast(cython.p_float, out))
    else:
        negatives = deal_typed(cython.cast(cython.p_double, given), codes, flags, cython.cast(cython.p_double, out))
    return result[negatives:], result[:negatives]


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
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def ordinal(score: Score) -> uint64_t:
    """A whole number that rises with the score."""
    sign: uint64_t = cython.cast(uint64_t, 1) << 63
    if Score is uint64_t:
        return score
    elif Score is int64_t:
        return score ^ sign
    else:
        real: cython.double = score + 0.0
        bits: uint64_t = load_word(cython.address(real))
        return bits ^ (cython.cast(uint64_t, cython.cast(int64_t, bits) >> 63) | sign)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def make_keys(scores: cython.pointer[Score], job: cython.pointer[Job]) -> cython.void:
    keys = cython.cast(cython.pointer[uint64_t], job.left)
    row_bits: cython.int = job.row_bits
    low: uint64_t = UINT64_MAX
    high: uint64_t = 0
    row: cython.Py_ssize_t
    for row in range(job.first_length):
        key: uint64_t = ordinal(scores[row])
        low, high = min(low, key), max(high, key)
    lost: cython.int = 0
    while (high - low) >> lost >> (64 - row_bits):
        lost += 1
    for row in range(job.first_length):
        keys[row] = (ordinal(scores[row]) - low) >> lost << row_bits | row


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def gather(scores: cython.pointer[Score], out: cython.pointer[Score], job: cython.pointer[Job]) -> cython.Py_ssize_t:
    keys = cython.cast(cython.pointer[uint64_t], job.left)
    n: cython.Py_ssize_t = job.second_length
    last: uint64_t = job.first_length - 1
    mask: uint64_t = (cython.cast(uint64_t, 1) << job.row_bits) - 1
    row: cython.Py_ssize_t
    for row in range(n):
        if row + 32 < n:
            prefetch(scores + (keys[row + 32] & mask))
        out[row] = scores[min(keys[row] & mask, last)]
    unsorted: cython.Py_ssize_t = 0
    row = 1
    while row < n:
        if out[row] < out[row - 1]:
            start: cython.Py_ssize_t = row - 1
            while start and keys[start - 1] ^ keys[row] <= mask:
                start -= 1
            while row + 1 < n and keys[row + 1] ^ keys[row] <= mask:
                row += 1
            if row - start >= 64:
                job.right[2 * unsorted], job.right[2 * unsorted + 1] = start, row + 1
                unsorted += 1
            else:
                insertion_sort(out + start, keys + start, row + 1 - start)
        row += 1
    for row in range(n):
        keys[row] &= mask
    return unsorted


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def insertion_sort(scores: cython.pointer[Score], keys: cython.pointer[uint64_t], n: cython.Py_ssize_t) -> cython.void:
    row: cython.Py_ssize_t
    for row in range(1, n):
        at: cython.Py_ssize_t = row
        while at and scores[at] < scores[at - 1]:
            scores[at], scores[at - 1] = scores[at - 1], scores[at]
            keys[at], keys[at - 1] = keys[at - 1], keys[at]
            at -= 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def run_typed(
    task: cython.int, arrays: cython.pointer[cython.pointer[Score]], job: cython.pointer[Job]
) -> cython.Py_ssize_t:
    if task == MERGE:
        return merge(arrays[0], arrays[1], arrays[2], job)
    if task == GATHER:
        return gather(arrays[0], arrays[2], job)
    if task == RANKS:
        find_ranks(arrays[0], arrays[1], job)
    else:
        make_keys(arrays[0], job)
    return 0


@cython.cfunc
@cython.exceptval(-1, check=False)
def run(
    task: cython.int,
    first: cnp.ndarray,
    second: cnp.ndarray,
    out: cnp.ndarray,
    left: cnp.ndarray,
    right: cnp.ndarray,
    row_bits: cython.int,
) -> cython.Py_ssize_t:
    """The one place where a loop is chosen by the type of the scores."""
    job = cython.declare(Job)
    arrays = cython.declare(cython.p_void[3])
    arrays[0], arrays[1], arrays[2] = cnp.PyArray_DATA(first), cnp.PyArray_DATA(second), cnp.PyArray_DATA(out)
    job.first_length, job.second_length, job.row_bits = (cnp.PyArray_SIZE(first), cnp.PyArray_SIZE(second), row_bits)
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
    haystack, needles = packed(haystack, haystack), packed(needles, haystack)
    below: cnp.ndarray = new_array(cnp.PyArray_SIZE(needles), cnp.NPY_INT64)
    not_above: cnp.ndarray = new_array(cnp.PyArray_SIZE(needles), cnp.NPY_INT64)
    run(RANKS, haystack, needles, needles, below, not_above, 0)
    return below, not_above


def merge_down(positives: cnp.ndarray, negatives: cnp.ndarray):
    """The distinct scores of two ascending arrays, highest first, and how many of each are at or above each.

    They start at position 1. Position 0, with nothing flagged, has a score of 0 for the caller to replace.
    """
    positives, negatives = packed(positives, positives), packed(negatives, positives)
    most: cython.Py_ssize_t = cnp.PyArray_SIZE(positives) + cnp.PyArray_SIZE(negatives) + 1
    scores: cnp.ndarray = new_array(most, cnp.PyArray_TYPE(positives))
    first: cnp.ndarray = new_array(most, cnp.NPY_INT64)
    second: cnp.ndarray = new_array(most, cnp.NPY_INT64)
    scores[0] = first[0] = second[0] = 0
    n: cython.Py_ssize_t = run(MERGE, positives, negatives, scores, first, second, 0)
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
    tp, fp = (
        cnp.PyArray_FROM_OTF(tp, kind, cnp.NPY_ARRAY_IN_ARRAY),
        cnp.PyArray_FROM_OTF(fp, kind, cnp.NPY_ARRAY_IN_ARRAY),
    )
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


def order_keys(scores: cnp.ndarray):
    """Keys with the top bits of each score above its row number, so that a plain sort nearly orders the rows."""
    scores = packed(scores, scores)
    keys: cnp.ndarray = new_array(cnp.PyArray_SIZE(scores), cnp.NPY_UINT64)
    row_bits: cython.int = max(1, len(keys).bit_length())
    run(KEYS, scores, scores, scores, keys, keys, row_bits)
    return keys, row_bits


def gather_sorted(scores: cnp.ndarray, keys: cnp.ndarray, row_bits: cython.int):
    """Turn sorted keys into row numbers, in place. Returns their scores, and long runs still out of order."""
    if cnp.PyArray_TYPE(keys) != cnp.NPY_UINT64 or not cnp.PyArray_ISCARRAY(keys) or len(keys) > len(scores):
        raise ValueError("these are not the keys of these scores")
    scores = packed(scores, scores)
    out: cnp.ndarray = new_array(len(keys), cnp.PyArray_TYPE(scores))
    runs: cnp.ndarray = new_array(2 * (len(keys) // 64 + 1), cnp.NPY_INT64)
    found: cython.Py_ssize_t = run(GATHER, scores, keys, out, keys, runs, row_bits & 63)
    return out, runs[: 2 * found].reshape(-1, 2).tolist()
