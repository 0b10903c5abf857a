"""Normal scores: a value's rank in its column, on the scale of a standard normal. No unit or outlier affects them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from chowline.core.matrix import Floats, Ints

MOST_SCORE = 4.0
KNOT_SHARES = ndtr(np.linspace(-MOST_SCORE, MOST_SCORE, 33))


def normal_score(shares: ArrayLike) -> Floats:
    return np.asarray(ndtri(np.clip(shares, KNOT_SHARES[0], KNOT_SHARES[-1])))


def _by_column(dense: Floats, y: Floats, columns: Ints, classes: Floats | None) -> Floats:
    """A row for each of `columns`; then one for the target, or one for each of `classes`."""
    labels = y[None] if classes is None else np.where(np.isnan(y), np.nan, y == classes[:, None])
    return np.concatenate([dense[:, columns].T, labels], dtype=float).copy(order="C")


@dataclass(frozen=True)
class NormalScores:
    """Of some dense columns and the label."""

    columns: Ints
    classes: Floats | None
    knots: Floats  # some quantiles of each
    scores: Floats  # and their scores, less the mean score

    @classmethod
    def fit(cls, dense: Floats, y: Floats, columns: Ints, classes: Floats | None) -> "NormalScores":
        ordered = np.sort(_by_column(dense, y, columns, classes), axis=1)
        knots, scores = np.zeros((2, len(ordered), len(KNOT_SHARES)))
        for at, present in enumerate((~np.isnan(ordered)).sum(axis=1).tolist()):
            if present:
                values = ordered[at, :present]
                knots[at] = values[(KNOT_SHARES * present).astype(np.intp)]
                ranks = values.searchsorted(knots[at], "left") + values.searchsorted(knots[at], "right")
                scores[at] = normal_score(ranks / (2 * present))
                scores[at] -= np.interp(values, knots[at], scores[at]).mean()
        return cls(columns, classes, knots, scores)

    def of(self, dense: Floats, y: Floats) -> Floats:
        """A column for each of `columns` and for the label, with NaN for a missing cell."""
        table = _by_column(dense, y, self.columns, self.classes)
        for values, knots, scores in zip(table, self.knots, self.scores, strict=True):
            values[:] = np.interp(values, knots, scores)
        return table.T
