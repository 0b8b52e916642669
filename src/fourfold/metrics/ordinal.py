"""Kappa for ordered classes, from a matrix's cells and with nothing as large as classes squared."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fourfold.aliases import Array


class Disagreement(NamedTuple):
    """Sums of distances: over the rows as they are, and over every pairing of a truth with a prediction."""

    total: float
    observed: float
    by_chance: float
    of_cells: Array
    from_actual: Array
    from_predicted: Array

    def kappa(self) -> float:
        return float(max(1 - np.float64(self.observed) * self.total / self.by_chance, -1.0))

    def kappa_after(self, step: float, actual: Array, predicted: Array) -> Array:
        """Kappa once each cell in turn has gained `step` rows."""
        by_chance = self.by_chance + step * (self.from_actual[actual] + self.from_predicted[predicted])
        by_chance += step * step * self.of_cells
        return 1 - (self.observed + step * self.of_cells) * (self.total + step) / by_chance  # type: ignore[no-any-return]


def disagreement(actual: Array, predicted: Array, counts: Array, places: Array, power: int) -> Disagreement:
    """`places` has each class's position on the scale."""
    truths = np.bincount(actual, counts, len(places))
    guesses = np.bincount(predicted, counts, len(places))
    of_cells = np.abs(places[actual] - places[predicted]) ** power
    from_actual = _distance_to_all(places, guesses, power)
    return Disagreement(
        truths.sum(),
        of_cells @ counts,
        truths @ from_actual,  # type: ignore[arg-type]
        of_cells,
        from_actual,
        _distance_to_all(places, truths, power),
    )


def _distance_to_all(places: Array, amounts: Array, power: int) -> Array:
    """For each class, the sum over all classes of amount * distance ** power."""
    if power == 2:
        offsets = places - places[amounts.argmax()]
        offsets -= offsets @ amounts / amounts.sum()
        return amounts.sum() * offsets**2 + amounts @ offsets**2  # type: ignore[no-any-return]
    order = places.argsort()
    gaps, amounts = np.diff(places[order]), amounts[order]
    distances = np.zeros(len(places))
    distances[order[1:]] += np.cumsum(gaps * np.cumsum(amounts)[:-1])
    distances[order[:-1]] += np.cumsum(gaps[::-1] * np.cumsum(amounts[::-1])[:-1])[::-1]
    return distances
