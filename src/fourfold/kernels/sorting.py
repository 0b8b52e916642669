"""Sorting on several threads, and ordering rows without an argsort."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourfold.kernels import threads
from fourfold.kernels.ranking import gather_sorted, order_keys

_WORTH_A_THREAD = 50_000


def sort_in_place(*arrays: NDArray[Any]) -> None:
    total = sum(map(len, arrays))
    if total < 2 * _WORTH_A_THREAD:
        for array in arrays:
            array.sort()
        return
    count = len(threads.spans(total, _WORTH_A_THREAD))
    shares: list[list[NDArray[Any]]] = [[] for _ in range(count)]
    pieces = sorted(arrays, key=len)
    for share in shares[:-1]:
        room = total // count
        # A little imbalance costs less than the partition that would remove it.
        while pieces and room > total // (8 * count):
            piece = pieces.pop()
            if len(piece) > room + total // (8 * count):
                piece.partition(room)
                pieces.append(piece[room:])
                piece = piece[:room]
            share.append(piece)
            room -= len(piece)
    shares[-1] = pieces
    threads.run(_sort_each, shares)


def _sort_each(arrays: list[NDArray[Any]]) -> None:
    for array in arrays:
        array.sort()


def in_order(scores: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The scores in ascending order, and the row that each came from."""
    if len(scores) < 512:
        rows = scores.argsort(kind="stable")
        return scores[rows], rows
    keys, row_bits = order_keys(scores)
    keys.sort()
    ordered, unsorted = gather_sorted(scores, keys, row_bits)
    rows = keys.view(np.int64)
    for start, stop in unsorted:
        ordered[start:stop], within = in_order(ordered[start:stop])
        rows[start:stop] = rows[start:stop][within]
    return ordered, rows
