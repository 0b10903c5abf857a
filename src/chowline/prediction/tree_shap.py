"""Exact TreeSHAP (Lundberg and others, 2020).

What a leaf gives to each column depends only on which way a row would turn at each split above it. So for many rows,
that is worked out once for every pattern of turns and then looked up, as in Fast TreeSHAP v2 (Yang, 2021).
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.polynomial.legendre import leggauss
from scipy import sparse

from chowline.core.matrix import Floats, Ints, Mask, blocks
from chowline.hypotheses.forest import Forest
from chowline.hypotheses.leaves import Leaves


def shapley_values_by_row(leaves: Leaves, cells: Floats) -> Floats:
    """The same as `shapley_values`, and sooner for a few rows."""
    outputs, width = len(leaves.means), cells.shape[1]
    owners, totals = (leaves.outputs * width + leaves.columns).ravel(), []
    for row in cells.astype(np.float32):
        met = row.take(leaves.columns)
        parts = _divided(leaves.values, (met >= leaves.lows) & (met < leaves.highs), leaves.shares)
        totals.append(np.bincount(owners, parts.ravel(), outputs * width))
    return np.array(totals, float).reshape(len(cells), outputs, width).swapaxes(0, 1)


def shapley_values(forest: Forest, cells: Floats) -> Floats:
    """Outputs × rows × columns, for rows with no missing cell."""
    by_column, outputs = np.ascontiguousarray(cells.T, np.float32), forest.roots.shape[1]
    totals = np.zeros((outputs * len(by_column), len(cells)))
    for level in _paths_to_leaves(forest):
        for part in blocks(level.shape[1], len(level) * len(cells)):
            paths = level[:, part]
            patterns = np.zeros((paths.shape[1], len(cells)), np.uint16)
            for nodes in paths[::-1]:
                patterns *= 2
                patterns += by_column[forest.columns[nodes]] >= forest.thresholds[nodes, None]
            found = _looked_up(forest, paths, patterns)
            owners = forest.outputs_of(paths[0]) * len(by_column) + forest.columns[paths]
            used, places = np.unique(owners.ravel(), return_inverse=True)
            adding = sparse.csc_array((np.ones(owners.size, np.float32), places, np.arange(owners.size + 1)))
            totals[used] += adding @ found.reshape(owners.size, -1)
    return totals.reshape(outputs, len(by_column), -1).swapaxes(1, 2)


def _looked_up(forest: Forest, paths: Ints, patterns: Ints) -> Floats:
    """Steps × paths × rows. Rows that are fewer than the possible patterns are worked out one by one."""
    every = np.arange(2 ** len(paths))
    if patterns.shape[1] <= len(every):
        return _table(forest, paths, patterns)
    table = _table(forest, paths, every).reshape(len(paths), -1)
    return np.asarray(table.take(patterns + len(every) * np.arange(len(patterns))[:, None], 1))


def _paths_to_leaves(forest: Forest) -> Iterator[Ints]:
    """For each depth, steps × paths: the splits from a root to one that has a leaf on either side."""
    paths = forest.roots.reshape(1, -1)
    while (paths := paths[:, ~forest.is_leaf[paths[-1]]]).size:
        lefts = forest.lefts[paths[-1]]
        yield paths[:, forest.is_leaf[lefts] | forest.is_leaf[lefts + 1]]
        paths = np.vstack([np.tile(paths, 2), np.concatenate([lefts, lefts + 1])])


def _table(forest: Forest, paths: Ints, patterns: Ints) -> Floats:
    """Steps × paths × patterns: what a path's leaves give to each step's column. A pattern's set bits turn right."""
    steps, columns = len(paths), forest.columns[paths]
    bits = 1 << np.arange(steps)[:, None]
    # A column's first step stands for all of its steps. The others then have no conditions, and get nothing.
    stands_for = (columns[:, None] == columns).argmax(axis=0) == np.arange(steps)[:, None, None]
    conditions = (stands_for * bits).sum(axis=1)[..., None]
    table = np.zeros((*paths.shape, patterns.shape[-1]), np.float32)
    for leaves in (forest.lefts[paths[-1]], forest.lefts[paths[-1]] + 1):
        children = np.vstack([paths[1:], leaves])
        turns = ((children - forest.lefts[paths]) * bits).sum(axis=0)
        known = ((patterns ^ turns[:, None]) & conditions) == 0
        unknown = np.where(stands_for, forest.covers[children] / forest.covers[paths], 1).prod(axis=1)[..., None]
        table += _divided(np.where(forest.is_leaf[leaves], forest.values[leaves], 0)[:, None], known, unknown)
    return table


def _divided(values: Floats, known: Mask, unknown: Floats) -> Floats:
    """Leaves' values among their steps, from the chance of passing each if its cell is known, and if it is not."""
    gains = known - unknown
    parts = np.zeros_like(gains)
    # Shapley's weights are Beta integrals of a polynomial, so Gauss-Legendre quadrature gives them exactly.
    for point, weight in _quadrature(len(gains) - 1):
        factors = unknown + point * gains
        parts += weight * values * factors.prod(axis=0) / factors
    return np.asarray(parts * gains)


@cache
def _quadrature(degree: int) -> list[tuple[float, float]]:
    """Points and weights that integrate a polynomial of this degree from 0 to 1."""
    points, weights = leggauss(degree // 2 + 1)
    return list(zip(((points + 1) / 2).tolist(), (weights / 2).tolist(), strict=True))
