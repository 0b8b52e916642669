"""What becomes of a tuned threshold on other rows, found by resampling the counts between thresholds."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from fourfold.aliases import Array
from fourfold.stats.draws import seeded
from fourfold.stats.interval import effective_rows

_RESAMPLES = 400
_HELD_OUT = 0.1


def _four(steps: Array) -> Array:
    """Counts at each threshold from the positives and negatives that each step down adds."""
    tp, fp = flagged = steps.cumsum(axis=-1)
    fn, tn = flagged[..., -1:] - flagged
    return np.array([tp, fp, fn, tn])


def resample(steps: Array, squares: Array | None, choose: Callable[[Array], Array]) -> tuple[Array, Array]:
    """The steps chosen on resampled rows, and the four counts that choosing makes on rows held out.

    `steps` has the positives and the negatives that each threshold adds, from flagging nobody down.
    `choose` takes counts of shape (4, resamples, thresholds) to one threshold for each resample.
    """
    generator = seeded(0)
    rows = np.where(steps > 0, np.maximum(np.rint(effective_rows(steps, squares)), 1), 0).astype(np.int64)
    weights = steps / np.maximum(rows, 1)
    drawn = np.array([generator.multinomial(side.sum(), side / side.sum(), _RESAMPLES) for side in rows])
    chosen = choose(_four(drawn * weights[:, None]))
    # Few rows need more splits, so that each is held out often.
    splits = _RESAMPLES * max(1, min(10, 1000 // rows.shape[1]))
    held = generator.binomial(rows[:, None], _HELD_OUT, (2, splits, rows.shape[1]))
    tuned = choose(_four((rows[:, None] - held) * weights[:, None]))
    outcome = _four(held * weights[:, None])[:, np.arange(splits), tuned].sum(axis=1)
    positives, negatives = steps.sum(axis=1) / (outcome[:2] + outcome[2:])
    return chosen, outcome * [positives, negatives, positives, negatives]
