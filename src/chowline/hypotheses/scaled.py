"""The step between the user's units and a hypothesis: fill missing cells, centre and scale."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Matrix, Sparse
from chowline.core.result import Predictor
from chowline.core.stored import stored
from chowline.hypotheses.linear import Linear
from chowline.hypotheses.links import Clipped
from chowline.hypotheses.mapped import Mapped
from chowline.hypotheses.markers import Markers

CACHED_CELLS = 1 << 17  # the float64 scratch space fits the processor's cache
LARGEST = 1e6  # in scale units; keeps products of cells finite in float32


@stored("scaling")
@dataclass(frozen=True)
class Scaling:
    """One entry a dense column. A cell that is missing, or outside `low` to `high`, takes the centre's value.

    Only models of the first format have bounds that a number can pass.
    """

    low: Floats
    high: Floats
    centre: Floats
    scale: Floats
    sparse_scale: Floats | None = None  # one entry a sparse column
    counts: bool = False  # sparse cells become log(1 + count), and after scaling each row has length 1
    sparse_mean: Floats | None = None  # after scaling; explanations measure from it

    def apply(self, x: Matrix) -> Matrix:
        dense = np.empty(x.dense.shape, np.float32)
        step = max(1, CACHED_CELLS // max(1, len(self.centre)))
        for start in range(0, len(x), step):
            cells = x.dense[start : start + step]
            block = np.where((cells >= self.low) & (cells <= self.high), cells, self.centre)
            with np.errstate(over="ignore"):  # the next line clips it
                block -= self.centre
                block /= self.scale
            dense[start : start + step] = np.minimum(np.maximum(block, -LARGEST, out=block), LARGEST, out=block)
        return Matrix(dense, None if x.sparse is None else self.scaled_sparse(x.sparse))

    def scaled_sparse(self, cells: Sparse) -> Sparse:
        values = np.log1p(np.maximum(cells.data, 0)) if self.counts else cells.data
        if self.sparse_scale is not None:
            values = values / self.sparse_scale[cells.indices]
        if self.counts:
            rows = np.repeat(np.arange(cells.shape[0]), np.diff(cells.indptr))
            values = values / np.sqrt(np.bincount(rows, values**2) + 1e-30)[rows]
        values = values.clip(-LARGEST, LARGEST).astype(np.float32)
        return type(cells)((values, cells.indices, cells.indptr), shape=cells.shape)


@stored("scaled")
@dataclass(frozen=True)
class Scaled:
    scaling: Scaling
    inner: Predictor

    def scores(self, x: Matrix) -> Floats:
        z = self.scaling.apply(x)
        # float32 sums would make a row's answer depend, in its last digits, on the size of its batch.
        return self.inner.scores(Matrix(z.dense.astype(float), z.sparse))


def in_user_units(predictor: Predictor) -> Linear | None:
    """A linear predictor's coefficients for the unscaled columns; None for any other kind.

    Where sparse cells are counts, their coefficients apply to log(1 + count), divided by the scaled row's length.
    """
    if isinstance(predictor, Mapped) and isinstance(markers := predictor.features, Markers):
        if (linear := in_user_units(predictor.inner)) is None:
            return None
        return Linear(np.delete(linear.weights, markers.split + np.arange(len(markers.columns)), axis=0), linear.bias)
    if not isinstance(predictor, Scaled):
        return None
    inner = predictor.inner.inner if isinstance(predictor.inner, Clipped) else predictor.inner
    if not isinstance(inner, Linear):
        return None
    scaling, weights = predictor.scaling, inner.weights.astype(float)
    split = len(scaling.scale)
    weights[:split] /= scaling.scale[:, None]
    if scaling.sparse_scale is not None:
        weights[split:] /= scaling.sparse_scale[:, None]
    return Linear(weights, inner.bias - scaling.centre @ weights[:split])
