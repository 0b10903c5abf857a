"""Clusters of near-identical rows. Poison must be concentrated to matter, so a cluster shares one vote."""

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, Matrix, blocks

LANDMARKS = 500
NEAR = 0.2  # of a row's squared distance to the median other row
VERY_NEAR = 0.03
SMALLEST_GROUP = 8
MOST_GROUPS = 20
LEADERS = 200
DENSER = 3.0
# Each radius, as a share of the median squared distance between rows, with the quantile of the other rows'
# neighbourhoods that a cluster must outdo. Documents are nearly orthogonal, so a looser likeness already says much.
RADII = ((0.1, 0.9), (0.4, 0.9))
DOCUMENT_RADIUS = (0.7, 0.3)
SIMILAR = 3


def squared_distances(rows: Floats, others: Floats) -> Floats:
    distances = rows @ (-2 * others.T)
    distances += np.einsum("ij,ij->i", rows, rows)[:, None]
    distances += np.einsum("ij,ij->i", others, others)
    return np.asarray(distances)


def neighbour_counts(projected: Floats, rng: np.random.Generator) -> list[Floats]:
    """How many rows lie near each row, and how many very near, itself included, as estimated from a sample."""
    landmarks = rng.permutation(len(projected))[:LANDMARKS]
    distances = squared_distances(projected, projected[landmarks])
    distances[landmarks, np.arange(len(landmarks))] = np.inf
    typical = np.sort(distances[:, :64], axis=1)[:, min(64, len(landmarks)) // 2]
    counts = (np.count_nonzero(distances < near * typical[:, None], axis=1) for near in (NEAR, VERY_NEAR))
    return [(1 + count * len(projected) / len(landmarks)).astype(np.float32) for count in counts]


def cluster_sizes(z: Matrix, suspect: Mask, rng: np.random.Generator) -> Ints:
    """For each suspect in a cluster far denser than the other rows' and nearly all suspect, its size; else 0."""
    sizes = np.zeros(len(z), np.intp)
    rows = np.flatnonzero(suspect)
    others = rng.permutation(np.flatnonzero(~suspect))[: 4 * LANDMARKS]
    if min(len(rows), len(others)) < SMALLEST_GROUP:
        return sizes
    led = rng.permutation(len(rows))[:LEADERS]
    leaders, each_stands_for = z[rows[led]], (len(z) - len(rows)) / len(others)
    among_others = _apart(z[others[:LEADERS]], z[others])
    to_others = _apart(leaders, z[others])
    for share, quantile in RADII if z.sparse is None else (*RADII, DOCUMENT_RADIUS):
        radius = share * np.median(among_others)
        # A table of a few coarse columns is all clusters.
        usual = 1 + (np.quantile((among_others < radius).sum(axis=1), quantile) - 1) * each_stands_for
        honest = (to_others < radius).sum(axis=1) * each_stands_for
        near = np.hstack([_apart(leaders, z[rows[part]]) < radius for part in blocks(len(rows), LEADERS)])
        for _ in range(MOST_GROUPS):
            counts = near.sum(axis=1)
            counts[counts < 4 * honest] = 0
            if counts.max() < max(SMALLEST_GROUP, DENSER * usual):
                break
            core = near[counts.argmax()]
            members = core | near[core[led] & (counts > 0)].any(axis=0)  # and the rows near any of those
            sizes[rows[members]] = np.maximum(sizes[rows[members]], np.count_nonzero(members))
            near[:, members] = False
    return sizes


def most_similar(z: Matrix, scores: Floats, rows: Ints, rng: np.random.Generator) -> Ints:
    """For each of `rows`, a few others that are near in their cells and, as much, in the model's scores."""
    others = rng.permutation(len(z))[: 10 * LANDMARKS]
    if not len(rows):
        return np.empty((0, SIMILAR), np.intp)
    points = (scores / (abs(scores[others]).max() + 1e-300)).clip(-10, 10).astype(np.float32)
    parts = [_apart(z[rows], z[others]), squared_distances(points[rows], points[others])]
    distances = sum(part / (np.median(part[:, :LEADERS]) + 1e-12) for part in parts)
    distances = np.where(rows[:, None] == others, np.inf, distances)
    return np.asarray(others[np.argpartition(distances, range(SIMILAR), axis=1)[:, :SIMILAR]])


def _apart(rows: Matrix, others: Matrix) -> Floats:
    distances = squared_distances(rows.dense, others.dense)
    if rows.sparse is not None and others.sparse is not None:
        distances += rows.sparse.power(2).sum(axis=1)[:, None] + others.sparse.power(2).sum(axis=1)
        distances -= 2 * (rows.sparse @ others.sparse.T).toarray()
    return distances
