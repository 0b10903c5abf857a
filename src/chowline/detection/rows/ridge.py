"""A quick cross-fitted ridge regression on a bounded number of columns."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from chowline.core.matrix import Floats, Ints, Mask, Matrix
from chowline.detection.rows.sample import RowSample
from chowline.detection.rows.target_bins import TargetBins

MOST_DENSE = 128
MOST_SPARSE = 3_000
BENT_COLUMNS = 16
SCALING_ROWS = 1_000
CLIPPED_SHARE = 0.005
PENALTY = 20.0
FOLDS = 3
STEPS = 12


@dataclass(frozen=True)
class Features:
    """Dense columns clipped and standardised, with a blank cell at the mean; sparse ones as present or absent.

    A few dense columns come again as distances from their means, so that a line can bend.
    """

    dense: Ints
    low: Floats
    high: Floats
    mean: Floats  # these two are of the cells once scaled from 0 to 1, where nothing overflows
    spread: Floats
    bent: Ints  # places in `dense`
    distances: Floats  # their mean distances
    sparse: Ints

    @classmethod
    def fit(cls, x: Matrix, outputs: Floats, usable: Mask) -> "Features":
        """Keeps the dense columns most correlated with `outputs`, in that order, and the commonest sparse ones."""
        split, step = x.dense.shape[1], 1 + len(x) // SCALING_ROWS
        cells, outputs = x.dense[::step].astype(float), outputs[::step]
        ordered, last = np.sort(cells, axis=0), np.maximum((~np.isnan(cells)).sum(axis=0) - 1, 0)
        clipped, every = (CLIPPED_SHARE * last).astype(np.intp), np.arange(split)
        low, high = ordered[clipped, every], ordered[last - clipped, every]
        varied = np.flatnonzero((high / 2 > low / 2) & usable[:split])
        unit = _from_0_to_1(cells[:, varied], low[varied], high[varied])
        mean, spread = np.nanmean(unit, axis=0), np.nanstd(unit, axis=0)
        standard, centred = np.nan_to_num((unit - mean) / spread), outputs - outputs.mean(axis=0)
        best = _most_tied(standard, centred)[:MOST_DENSE]
        graded = np.flatnonzero(np.count_nonzero((unit > 0) & (unit < 1), axis=0)[best])
        bent = graded[_most_tied(abs(standard[:, best[graded]]), centred)[:BENT_COLUMNS]]
        counts = np.zeros(0) if x.sparse is None else np.bincount(x.sparse.indices, minlength=x.width - split)
        common = np.argsort(-counts * usable[split:], kind="stable")[:MOST_SPARSE]
        common = np.sort(common[usable[split:][common] & (counts[common] > 1)])
        dense, distances = varied[best], abs(standard[:, best[bent]]).mean(axis=0)
        return cls(dense, low[dense], high[dense], mean[best], spread[best], bent, distances, common)

    def origins(self, x: Matrix) -> Ints:
        """For each feature, the column of `x` from which it comes."""
        return np.concatenate([self.dense, self.dense[self.bent], x.dense.shape[1] + self.sparse])

    def of(self, x: Matrix) -> Matrix:
        dense = (_from_0_to_1(x.dense[:, self.dense], self.low, self.high) - self.mean) / self.spread
        dense[np.isnan(dense)] = 0
        dense = np.hstack([dense, abs(dense[:, self.bent]) - self.distances])
        if x.sparse is None or not len(self.sparse):
            return Matrix(dense)
        return Matrix(dense, sparse.csr_array(x.sparse[:, self.sparse] != 0, dtype=float))


def _most_tied(cells: Floats, centred: Floats) -> Ints:
    return np.argsort(-np.square(cells.T @ centred).sum(axis=1), kind="stable")


def _from_0_to_1(cells: Floats, low: Floats, high: Floats) -> Floats:
    return np.asarray((np.clip(cells, low, high) / 2 - low / 2) / (high / 2 - low / 2))


@dataclass(frozen=True)
class Ridge:
    weights: Floats  # (columns, outputs): the folds' average
    held_out: Floats  # each row's prediction of the centred outputs, by the folds that did not see it


def fit_ridge(x: Matrix, outputs: Floats, rng: np.random.Generator) -> Ridge:
    """Every fold and output at once, by a few steps of preconditioned conjugate gradients."""
    from scipy.sparse.linalg import LinearOperator, cg

    rows, width = outputs.shape
    if not x.width:
        return Ridge(np.zeros((0, width)), np.zeros_like(outputs))
    folds = rng.permutation(rows) % FOLDS
    seen = np.repeat(folds[:, None] != np.arange(FOLDS), width, axis=1)
    sizes = np.full(x.width, float(rows))
    if x.sparse is not None:
        sizes[x.dense.shape[1] :] = x.sparse.sum(axis=0)

    def curvature(flat: Floats) -> Floats:
        return x.transposed_times(seen * x.times(flat.reshape(x.width, -1))).ravel() + PENALTY * flat

    slopes = x.transposed_times(seen * np.tile(outputs - outputs.mean(axis=0), FOLDS)).ravel()
    shape, diagonal = (len(slopes), len(slopes)), np.repeat(sizes + PENALTY, FOLDS * width)
    system = LinearOperator(shape, curvature, dtype=float)
    scaling = LinearOperator(shape, lambda flat: flat / diagonal, dtype=float)
    weights = cg(system, slopes, rtol=0.01, maxiter=STEPS, M=scaling)[0].reshape(x.width, -1)
    held_out = x.times(weights).reshape(rows, FOLDS, width)[np.arange(rows), folds]
    return Ridge(weights.reshape(x.width, FOLDS, width).mean(axis=1), held_out)


@dataclass(frozen=True)
class Line:
    """A ridge regression of a sample's target on all of its columns."""

    features: Features
    x: Matrix
    centred: Floats
    ridge: Ridge

    @property
    def residuals(self) -> Floats:
        return self.centred - self.ridge.held_out


def fit_line(sample: RowSample, rng: np.random.Generator) -> Line:
    outputs = TargetBins.fit(sample.y, sample.classes).outputs(sample.y)
    features = Features.fit(sample.x, outputs, np.ones(sample.x.width, bool))
    x = features.of(sample.x)
    return Line(features, x, outputs - outputs.mean(axis=0), fit_ridge(x, outputs, rng))
