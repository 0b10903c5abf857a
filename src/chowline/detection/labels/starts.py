"""Starting weights for the robust linear model. Each sets aside, freely, the rows that one kind of evidence points at.

A fit begun on all rows absorbs coordinated poison and then finds nothing wrong with it. One start that is free of the
poison is enough to expose it, and good rows that a start sets aside are readmitted by the fit.

- Chow estimate: leaves out rows on the wrong side of the class means, which a few rows cannot turn far.
- Chow estimate by votes: the same, but near-duplicates share one vote, and the farthest rows have none.
- Spectral filter: leaves out the tails of directions in which one class varies more than the others do. Its rounds are
  the model's `rounds`.
- Least trimmed squares: for regression, leaves out the 30% of rows that the best line fits worst, or those far from the
  centre.
"""

import numpy as np

from chowline.chow.spectral import clean_excess, spectral_filter
from chowline.core.matrix import Floats, Ints, Mask
from chowline.detection.labels.near_duplicates import squared_distances
from chowline.losses.logistic import margins
from chowline_schemas.chow import FilterRound

MOST_SET_ASIDE = 0.3  # of all rows, from one group
FAR_SHARE = 0.08


def starting_weights(projected: Floats, groups: Ints, votes: Floats) -> tuple[list[Floats], list[FilterRound]]:
    """`groups` numbers each row's class, or its band of the target, from 0 with none left out."""
    ones = np.ones(len(projected), np.float32)
    members: list[Ints] = [np.flatnonzero(groups == group) for group in range(groups.max() + 1)]
    votes = votes * _highest(-_mahalanobis(projected, votes), members, FAR_SHARE)
    votes = np.minimum(votes / votes.mean(), 1)
    unshifted, rounds = _spectrally_filtered(projected, members)
    agreeing = [_agreeing_with_chow(projected, groups, members, weights) for weights in (ones, votes)]
    return [*agreeing, ones * unshifted], rounds


def _agreeing_with_chow(projected: Floats, groups: Ints, members: list[Ints], votes: Floats) -> Floats:
    """Rows on their own side of the groups' means: the degree-1 Chow estimate, which no few rows can turn far."""
    weights = votes
    for _ in range(3):
        means = np.array([(weights[rows] + 1e-6) @ projected[rows] / (weights[rows] + 1e-6).sum() for rows in members])
        lead = margins(-squared_distances(projected, means), groups.astype(float))
        weights = votes * ((lead > 0) | _highest(lead, members, MOST_SET_ASIDE))
    return weights


def _spectrally_filtered(projected: Floats, members: list[Ints]) -> tuple[Mask, list[FilterRound]]:
    """The Chow filter on each group. The clean moments are unknown, so the other groups' stand in for them."""
    centred = [projected[rows] - projected[rows].mean(axis=0) for rows in members]
    scatters = [(points.T @ points).astype(float) for points in centred]
    total, kept = sum(scatters), np.ones(len(projected), bool)
    rounds: list[FilterRound] = []
    for rows, points, scatter in zip(members, centred, scatters, strict=True):
        others = (total - scatter) / max(1, len(projected) - len(rows)) + np.eye(projected.shape[1])
        whitened = points @ np.linalg.inv(np.linalg.cholesky(others)).T.astype(np.float32)
        allowance = int(min(0.45 * len(rows), MOST_SET_ASIDE * len(projected)))
        level = clean_excess(len(rows), projected.shape[1])
        filtered = spectral_filter(whitened, lambda t: np.exp(-(t**2) / 2), level, most_removed=allowance)
        kept[rows] = filtered.kept
        rounds += filtered.rounds
    return kept, rounds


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
