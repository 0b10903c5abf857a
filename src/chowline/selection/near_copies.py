"""Rows that repeat one record. Split between folds, they would let a model score well by memory alone."""

import numpy as np

from chowline.core.matrix import Floats, Ints, Matrix
from chowline.hypotheses.sample import Sample

DIMENSIONS = 6  # of the random projection in which neighbours are sought
PARTS = 8  # of the columns, each shuffled on its own to make a table without copies
NEAREST = 0.05  # of the typical distance between rows; nothing farther is a copy
CHANCE_MARGIN = 4  # how many times more close pairs than chance gives
LEAST_SHARE = 0.01
FEWEST_RECORDS = 30
MOST_SEARCHED = 50_000  # in a longer table, only exact copies are found


def copy_groups(sample: Sample, rng: np.random.Generator) -> Ints | None:
    """A number for each record, from 0; None if the rows repeat no more than a few coarse columns explain."""
    groups: Ints
    if len(sample) > MOST_SEARCHED:
        groups = np.unique(sample.x.row_hashes(), return_inverse=True)[1]
        repeated = np.bincount(groups)[groups] > 1
        # Whole groups are sampled, since rows drawn at random would seldom include both of a pair.
        few = (groups % (1 + 2 * len(sample) // MOST_SEARCHED)) == 0
        if repeated.mean() < LEAST_SHARE or copy_groups(sample[few].thinned(MOST_SEARCHED), rng) is None:
            return None
    elif (near := _near_groups(sample, rng)) is None:
        return None
    else:
        groups = near
    groups = _with_one_target(groups, sample)
    return groups if FEWEST_RECORDS <= groups.max() + 1 < len(sample) else None


def _near_groups(sample: Sample, rng: np.random.Generator) -> Ints | None:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    parts = _projected_parts(sample, rng)
    points, shuffled = sum(parts), sum(rng.permutation(part) for part in parts)
    limit = NEAREST * np.linalg.norm(np.std(points, axis=0))
    distinct, groups = np.unique(np.round(points, 5), axis=0, return_inverse=True)
    distances, nearest = _nearest(distinct, limit)
    own = np.sort(np.where(np.bincount(groups) > 1, 0, distances)[groups])
    if np.mean(own < np.inf) < LEAST_SHARE:
        return None
    by_chance, sizes = np.unique(np.round(shuffled, 5), axis=0, return_counts=True)
    chance = np.sort(np.repeat(np.where(sizes > 1, 0, _nearest(by_chance, limit)[0]), sizes))
    radii = own[own < np.inf]
    excess = np.searchsorted(own, radii, "right") - CHANCE_MARGIN * np.searchsorted(chance, radii, "right")
    if excess.max() < LEAST_SHARE * len(sample):
        return None
    (close,) = np.nonzero(distances <= radii[excess.argmax()])
    links = coo_array((np.ones(len(close)), (close, nearest[close])), shape=(len(distinct),) * 2)
    return np.asarray(connected_components(links, directed=False)[1][groups])


def _nearest(points: Floats, limit: float) -> tuple[Floats, Ints]:
    from scipy.spatial import KDTree

    distances, places = KDTree(points).query(points, [2], distance_upper_bound=limit)
    return distances[:, 0], places[:, 0]


def _projected_parts(sample: Sample, rng: np.random.Generator) -> list[Floats]:
    """The projection of each part of the columns. A category's indicators stay in one part, unless it is alone."""
    x, part_of = sample.x, np.arange(sample.x.width)
    for columns in sample.indicators:
        if len(columns) < x.width:
            part_of[columns] = columns[0]
    part_of = np.unique(part_of, return_inverse=True)[1] % PARTS
    directions = np.zeros((x.width, PARTS, DIMENSIONS))
    directions[np.arange(x.width), part_of] = rng.normal(size=(x.width, DIMENSIONS))
    flat = directions.reshape(x.width, -1)
    projected = x.by_blocks(lambda block: Matrix(np.arcsinh(block.dense, dtype=float), block.sparse).times(flat))
    return np.split(projected, PARTS, axis=1)[: part_of.max() + 1]


def _with_one_target(groups: Ints, sample: Sample) -> Ints:
    """Rows that are alike and disagree on the target are separate observations of one kind of row."""
    sizes, y = np.bincount(groups), sample.y
    means = np.bincount(groups, y) / sizes
    tolerance = 0 if sample.classes else NEAREST * np.subtract(*np.quantile(y, [0.9, 0.1]))
    mixed = np.bincount(groups, abs(y - means[groups]) > tolerance + 1e-9 * abs(y)) > 0
    return np.unique(np.where(mixed[groups], len(sizes) + np.arange(len(y)), groups), return_inverse=True)[1]
