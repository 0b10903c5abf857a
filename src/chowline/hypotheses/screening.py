"""Which columns of a wide table say most about the target on their own (Fan and Lv's sure screening, 2008)."""

import numpy as np

from chowline.core.matrix import Floats, Ints, Matrix, blocks, evenly
from chowline.hypotheses.sample import Sample

ROWS = 3000
QUANTILE_ROWS = 500
CUTS = (0.03, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97)  # the quantiles at which a split is tried
PRIOR_ROWS = 10  # imagined rows at the mean, on each side of a split


def strongest_dense(sample: Sample, among: Ints, most: int) -> Ints:
    """The `most` of these dense columns whose best single split explains most, in their order."""
    if len(among) <= most:
        return among
    few = sample.thinned(ROWS)
    targets, gains = few.centred_targets() * few.weights[:, None].astype(np.float32), np.zeros(len(among))
    for part in blocks(len(among), len(few)):
        cells = few.x.dense[:, among[part]]
        for cut in np.quantile(cells[evenly(len(cells), QUANTILE_ROWS)], CUTS, axis=0, method="lower"):
            gains[part] = np.maximum(gains[part], _gains(Matrix((cells > cut).astype(np.float32)), targets))
    return np.sort(among[np.argsort(-gains, kind="stable")[:most]])


def strongest_sparse(sample: Sample, most: int) -> Ints:
    """The `most` sparse columns whose presence explains most, and more than chance would, in their order."""
    if sample.x.sparse is None:
        return np.arange(0)
    present = Matrix(np.empty((len(sample), 0), np.float32), (sample.x.sparse != 0).astype(np.float32))
    targets = sample.centred_targets() * sample.weights[:, None].astype(np.float32)
    gains = _gains(present, targets)
    by_chance = np.mean(targets**2, dtype=float) * (sample.outputs + np.log(max(len(gains), 1)))
    kept = min(most, max(1, int(np.count_nonzero(gains > by_chance))))  # trees need a column
    return np.sort(np.argsort(-gains, kind="stable")[:kept])


def _gains(sides: Matrix, targets: Floats) -> Floats:
    """The squared error that each 0/1 column removes."""
    sizes = sides.transposed_times(np.ones((len(sides), 1), np.float32))[:, 0]
    squares = np.sum(sides.transposed_times(targets).astype(float) ** 2, axis=1)
    return np.asarray(squares / (sizes + PRIOR_ROWS) + squares / (len(sides) - sizes + PRIOR_ROWS))
