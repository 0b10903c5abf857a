"""The step between the user's units and a hypothesis: fill gaps, clip, centre and scale."""

from dataclasses import dataclass

import numpy as np

from chowline.hypotheses.linear import Linear
from chowline.learning.result import Predictor
from chowline.matrix import Floats, Matrix
from chowline.stored import stored

BLOCK_ROWS = 16_384  # bounds the float64 scratch space


@stored("scaling")
@dataclass(frozen=True)
class Scaling:
    """One entry a dense column. A missing cell takes the centre's value."""

    low: Floats
    high: Floats
    centre: Floats
    scale: Floats

    def apply(self, x: Matrix) -> Matrix:
        dense = np.empty(x.dense.shape, np.float32)
        for start in range(0, len(x), BLOCK_ROWS):
            block = np.maximum(x.dense[start : start + BLOCK_ROWS], self.low)
            np.minimum(block, self.high, out=block)
            block -= self.centre
            block /= self.scale
            block[np.isnan(block)] = 0
            dense[start : start + BLOCK_ROWS] = block
        return Matrix(dense, x.sparse)


@stored("scaled")
@dataclass(frozen=True)
class Scaled:
    scaling: Scaling
    inner: Predictor

    def scores(self, x: Matrix) -> Floats:
        return self.inner.scores(self.scaling.apply(x))


def in_user_units(predictor: Predictor) -> Linear | None:
    """A linear predictor's coefficients for the unscaled columns; None for any other kind."""
    if not (isinstance(predictor, Scaled) and isinstance(predictor.inner, Linear)):
        return None
    scaling, weights = predictor.scaling, predictor.inner.weights.astype(float)
    dense = weights[: len(scaling.scale)]
    dense /= scaling.scale[:, None]
    return Linear(weights, predictor.inner.bias - scaling.centre @ dense)
