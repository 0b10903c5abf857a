"""Crowds of near-identical rows. Poison must be concentrated to matter, so a crowd shares one vote."""

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, Matrix

LANDMARKS = 500
NEAR = 0.2  # of a row's squared distance to the median other row
VERY_NEAR = 0.03
SMALLEST_GROUP = 5
MOST_GROUPS = 20
LEADERS = 200


def squared_distances(rows: Floats, others: Floats) -> Floats:
    distances = rows @ (-2 * others.T)
    distances += np.einsum("ij,ij->i", rows, rows)[:, None]
    distances += np.einsum("ij,ij->i", others, others)
    return np.asarray(distances)


def crowd_sizes(view: Floats, rng: np.random.Generator) -> list[Floats]:
    """How many rows lie near each row, and how many very near, itself included, as estimated from a sample."""
    landmarks = rng.permutation(len(view))[:LANDMARKS]
    distances = squared_distances(view, view[landmarks])
    distances[landmarks, np.arange(len(landmarks))] = np.inf
    typical = np.sort(distances[:, :64], axis=1)[:, min(64, len(landmarks)) // 2]
    counts = (np.count_nonzero(distances < near * typical[:, None], axis=1) for near in (NEAR, VERY_NEAR))
    return [(1 + count * len(view) / len(landmarks)).astype(np.float32) for count in counts]


def flagged_group_sizes(z: Matrix, flagged: Mask, rng: np.random.Generator) -> Ints:
    """For each flagged row in a tight group that is nearly all flagged, the group's size; 0 for other rows."""
    sizes = np.zeros(len(z), np.intp)
    rows = np.flatnonzero(flagged)
    if len(rows) < SMALLEST_GROUP:
        return sizes
    leaders = z[rng.permutation(rows)[:LEADERS]]
    others = rng.permutation(len(z))[: 4 * LANDMARKS]
    to_others = _apart(leaders, z[others])
    radius = NEAR / 2 * np.median(to_others[:, :64], axis=1)[:, None]
    honest = ((to_others < radius) & ~flagged[others]).sum(axis=1) * len(z) / len(others)
    near = _apart(leaders, z[rows]) < radius
    for _ in range(MOST_GROUPS):
        counts = near.sum(axis=1)
        counts[counts < 4 * honest] = 0
        if counts.max() < SMALLEST_GROUP:
            break
        members = near[counts.argmax()].copy()
        sizes[rows[members]] = counts.max()
        near[:, members] = False
    return sizes


def _apart(rows: Matrix, others: Matrix) -> Floats:
    distances = squared_distances(rows.dense, others.dense)
    if rows.sparse is not None and others.sparse is not None:
        distances += rows.sparse.power(2).sum(axis=1)[:, None] + others.sparse.power(2).sum(axis=1)
        distances -= 2 * (rows.sparse @ others.sparse.T).toarray()
    return distances
