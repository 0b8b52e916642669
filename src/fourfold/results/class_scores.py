"""A score for every class of every row."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from fourfold.aliases import Array, Label
from fourfold.errors import InputError, plural, shown
from fourfold.results.base import Result, merge
from fourfold.results.groups import Groups
from fourfold.results.matrix import ConfusionMatrix
from fourfold.results.scores import Scores


class ClassScores(Result):
    """Made by `class_scores`. `result[label]` has that class's `Scores` against the rest."""

    def __init__(self, confusion: ConfusionMatrix, ranks: Array, each: Groups[Scores]) -> None:
        self._confusion, self._ranks, self._each, self._origin = confusion, ranks, each, confusion._origin

    @property
    def confusion(self) -> ConfusionMatrix:
        """The matrix of each row's top class. Of tied classes, the first in `labels` is on top."""
        return self._confusion

    @property
    def labels(self) -> tuple[Label, ...]:
        return self._confusion.labels

    @property
    def total(self) -> Any:
        return self._confusion.total

    def __getitem__(self, label: Label) -> Scores:
        return self._each[self.labels[self._confusion._position(label)]]

    def top_k_accuracy(self, k: int) -> float:
        """The share of rows whose actual class is among their k highest scores."""
        if not isinstance(k, (int, np.integer)) or k < 1:
            raise InputError(f"k is a whole number, 1 or more; got {shown(k)}.")
        within, beyond = self._ranks[:k].sum().item(), self._ranks[k:].sum().item()
        return within / (within + beyond) if self.total else math.nan

    @classmethod
    def _merge(cls, parts: Sequence[ClassScores]) -> Self:
        labels = parts[0].labels
        if any(set(part.labels) != set(labels) for part in parts):
            raise InputError("These class scores have different labels, so their ranks cannot be added.")
        confusion = merge([part.confusion for part in parts])
        each = {label: merge([part[label] for part in parts]) for label in labels}
        return cls(confusion, np.sum([part._ranks for part in parts], axis=0), Groups._of(each))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ClassScores):
            return NotImplemented
        same_ranks = np.array_equal(self._ranks, other._ranks)
        return self.confusion == other.confusion and same_ranks and self._each == other._each

    def __hash__(self) -> int:
        return hash(self.confusion)

    def __reduce__(self) -> tuple[Any, ...]:
        return of_parts, (self._confusion, self._ranks, list(self._each.values()))

    def __repr__(self) -> str:
        return f"<ClassScores of {plural(len(self.labels), 'class')}; top-1 accuracy {self.top_k_accuracy(1):.4f}>"


def of_parts(confusion: ConfusionMatrix, ranks: Array, each: Sequence[Scores]) -> ClassScores:
    return ClassScores(confusion, ranks, Groups._of(dict(zip(confusion.labels, each))))
