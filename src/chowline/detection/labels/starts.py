"""Starting weights for the robust linear model. Each sets aside, freely, the rows that one kind of evidence points at.

A fit begun on all rows can absorb coordinated poison and then find nothing wrong with it. One start that is free of the
poison is enough to expose it, and good rows that a start sets aside are readmitted by the fit.

- Every row: for classes whose means mislead, since the Chow estimates then leave out honest rows and keep poison.
- Chow estimate: leaves out rows on the wrong side of the class means, which a few rows cannot turn far.
- Chow estimate by votes: the same, but near-duplicates share one vote, and the farthest rows have none.
- Least trimmed squares: for regression, leaves out the 30% of rows that the best line fits worst, or those far from the
  centre.
"""

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.detection.labels.near_duplicates import squared_distances
from chowline.losses.logistic import margins

MOST_SET_ASIDE = 0.3  # of all rows, from one group
FAR_SHARE = 0.08


def starting_weights(projected: Floats, groups: Ints, votes: Floats) -> list[Floats]:
    """`groups` numbers each row's class, or its band of the target, from 0 with none left out."""
    ones = np.ones(len(projected), np.float32)
    members: list[Ints] = [np.flatnonzero(groups == group) for group in range(groups.max() + 1)]
    votes = votes * _highest(-_mahalanobis(projected, votes), members, FAR_SHARE)
    votes = np.minimum(votes / votes.mean(), 1)
    return [ones, *(_agreeing_with_chow(projected, groups, members, weights) for weights in (ones, votes))]


def _agreeing_with_chow(projected: Floats, groups: Ints, members: list[Ints], votes: Floats) -> Floats:
    """Rows on their own side of the groups' means: the degree-1 Chow estimate, which no few rows can turn far."""
    weights = votes
    for _ in range(3):
        means = np.array([(weights[rows] + 1e-6) @ projected[rows] / (weights[rows] + 1e-6).sum() for rows in members])
        lead = margins(-squared_distances(projected, means), groups.astype(float))
        weights = votes * ((lead > 0) | _highest(lead, members, MOST_SET_ASIDE))
    return weights


def _highest(values: Floats, members: list[Ints], share: float) -> Mask:
    """All but each group's lowest values: `share` of all rows, and at most half of the group."""
    kept = np.ones(len(values), bool)
    for rows in members:
        kept[rows[np.argsort(values[rows])[: int(min(share * len(values), len(rows) / 2))]]] = False
    return kept


def _mahalanobis(projected: Floats, weights: Floats) -> Floats:
    shares = weights / weights.sum()
    centred = projected - shares @ projected
    covariance = (centred.T * shares) @ centred + 0.01 * np.eye(projected.shape[1])
    distances = np.einsum("ij,ij->i", centred @ np.linalg.inv(covariance).astype(np.float32), centred)
    return np.asarray(distances / (1 - np.minimum(shares * distances, 0.95)))  # as if each row were left out
