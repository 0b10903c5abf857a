"""Choosing the scaling that a hypothesis works in."""

import numpy as np

from chowline.core.matrix import Floats, Mask, Sparse
from chowline.core.problem import Problem
from chowline.detection.far_cells import Fences
from chowline.hypotheses.scaled import Scaling

ROWS = 20_000
LARGEST_CELL = 1e150  # sums of such cells are still finite


def fit_scaling(problem: Problem, fences: Fences, rows: Mask) -> Scaling:
    """Centre and scale by the unbroken cells of `rows`."""
    chosen = np.flatnonzero(rows)
    cells = problem.x.dense[chosen[:: 1 + len(chosen) // ROWS]].clip(-LARGEST_CELL, LARGEST_CELL)
    known = (cells >= fences.low) & (cells <= fences.high)
    count = np.maximum(known.sum(axis=0), 1)
    centre = np.where(known, cells, 0).sum(axis=0) / count
    deviations = np.where(known, cells - centre, 0)
    span = np.ptp(deviations, axis=0)
    spread = np.sqrt(((deviations / np.where(span > 0, span, 1)) ** 2).sum(axis=0) / count)  # in spans
    # Scaled by its deviation alone, a rarely set column would let a few rows move the model at little cost.
    scale = span * np.maximum(spread, np.sqrt(spread / 4))
    scale = np.where(scale > 0, scale, np.maximum(abs(centre), 1))
    if problem.x.sparse is None:
        return Scaling(fences.low, fences.high, centre, scale)
    values = problem.x.sparse.data
    counts = problem.spec.filter and problem.classes > 0 and bool(((values >= 0) & (values == values.round())).all())
    return Scaling(fences.low, fences.high, centre, scale, _sparse_scale(problem.x.sparse, counts), counts)


def _sparse_scale(cells: Sparse, counts: bool) -> Floats:
    used = np.bincount(cells.indices, minlength=cells.shape[1])
    if counts:  # inverse document frequency
        return np.asarray(1 / (1 + np.log((1 + cells.shape[0]) / (1 + used))))
    typical = np.bincount(cells.indices, abs(cells.data), cells.shape[1]) / np.maximum(used, 1)
    return np.where(typical > 0, typical, 1.0)
