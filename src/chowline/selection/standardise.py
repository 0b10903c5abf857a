"""Choosing the scaling that a hypothesis works in."""

from dataclasses import replace

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, Sparse, evenly
from chowline.core.problem import Problem
from chowline.hypotheses.sample import Sample
from chowline.hypotheses.scaled import Scaling

ROWS = 20_000
TIMED_ROWS = 5000
CLOCK = 0.995
EVERY_ROW = slice(None)
LARGEST_CELL = 1e150  # sums of such cells are still finite


def standardised(problem: Problem, weights: Floats, rows: Ints | slice = EVERY_ROW) -> tuple[Scaling, Sample]:
    """These of the problem's rows, scaled by all that have weight."""
    scaling = _fit_scaling(problem, weights >= weights.max() / 10)
    x = scaling.apply(problem.x[rows])
    return scaling, Sample(x, problem.y[rows], weights[rows], problem.classes, problem.indicators)


def correlations_with(times: Floats, dense: Floats) -> Floats:
    """Each column's rank correlation with the time, in size."""
    rows = np.flatnonzero(~np.isnan(times))
    rows = rows[evenly(len(rows), TIMED_ROWS)]
    ranks = np.array([np.sort(cells).searchsorted(cells) for cells in (times[rows], *dense[rows].T)], float)
    ranks -= ranks.mean(axis=1, keepdims=True)
    sizes = np.linalg.norm(ranks, axis=1) + 1e-9
    return np.asarray(abs(ranks[1:] @ ranks[0]) / sizes[1:] / sizes[0])


def zeros_of(dense: Floats, times: Floats, scaling: Scaling) -> Floats:
    """For each column, the standardised cell that stands for 0. One that only tells the time has no such origin."""
    return np.where(correlations_with(times, dense) > CLOCK, np.nan, -scaling.centre / scaling.scale)


def _fit_scaling(problem: Problem, rows: Mask) -> Scaling:
    chosen = np.flatnonzero(rows)[evenly(int(rows.sum()), ROWS)]
    cells = problem.x.dense[chosen].clip(-LARGEST_CELL, LARGEST_CELL)
    known = ~np.isnan(cells)
    count = np.maximum(known.sum(axis=0), 1)
    centre = np.where(known, cells, 0).sum(axis=0) / count
    deviations = np.where(known, cells - centre, 0)
    span = np.ptp(deviations, axis=0)
    spread = np.sqrt(((deviations / np.where(span > 0, span, 1)) ** 2).sum(axis=0) / count)  # in spans
    # Scaled by its deviation alone, a rarely set column would let a few rows move the model at little cost.
    scale = span * np.maximum(spread, np.sqrt(spread / 4))
    scale = np.where(scale > 0, scale, np.maximum(abs(centre), 1))
    for columns in problem.meanings:  # a text's vector is scaled as a whole to length 1, as its word counts are
        scale[columns] = np.linalg.norm(span[columns] * spread[columns]) or 1.0
    counts = False
    if problem.x.sparse is not None:
        spec, values = problem.spec, problem.x.sparse.data
        readable = spec.is_textbook or (spec.hypothesis == "linear" and not problem.classes)
        counts = not readable and bool(((values >= 0) & (values == values.round())).all())
        scale = np.append(scale, _sparse_scale(problem.x.sparse, counts))
    scale[problem.hidden] = np.inf  # which makes every cell 0
    dense, many = np.split(scale, [len(centre)])
    widest = np.full(len(centre), np.finfo(float).max)
    if problem.x.sparse is None:
        return Scaling(-widest, widest, centre, dense)
    scaling = Scaling(-widest, widest, centre, dense, many, counts)
    return replace(scaling, sparse_mean=scaling.scaled_sparse(problem.x.sparse[chosen]).mean(axis=0))


def _sparse_scale(cells: Sparse, counts: bool) -> Floats:
    used = np.bincount(cells.indices, minlength=cells.shape[1])
    if counts:  # inverse document frequency
        return np.asarray(1 / (1 + np.log((1 + cells.shape[0]) / (1 + used))))
    typical = np.bincount(cells.indices, abs(cells.data), cells.shape[1]) / np.maximum(used, 1)
    return np.where(typical > 0, typical, 1.0)
