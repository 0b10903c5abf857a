"""Piecewise-linear encoding of numbers (Gorishniy, Rubachev and Babenko, 2022): a basis of linear splines."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Matrix
from chowline.core.stored import stored
from chowline.hypotheses.sample import Sample
from chowline.hypotheses.screening import strongest_dense

KNOTS = (0, 0.02, 0.2, 0.4, 0.6, 0.8, 0.98, 1)  # quantiles
MOST_COLUMNS = 32
ROWS = 5000


@stored("ramps")
@dataclass(frozen=True)
class Ramps:
    """The dense columns through asinh, then ramps that each rise between two knots of a column, and have mean 0."""

    split: int  # how many dense columns there are without the ramps
    columns: Ints  # one entry a ramp, here and below
    starts: Floats
    widths: Floats
    means: Floats
    height: float

    @classmethod
    def fit(cls, sample: Sample, height: float) -> "Ramps":
        few = sample.thinned(ROWS)
        cells = np.sort(few.x.dense[few.weights >= few.weights.max() / 10].T, axis=1)
        curved = strongest_dense(few, many_valued(cells, 3), MOST_COLUMNS)
        knots = cells[curved][:, (np.array(KNOTS) * (cells.shape[1] - 1)).astype(np.intp)]
        places, pieces = np.nonzero(np.diff(knots, axis=1) > 1e-6)
        columns, starts, widths = curved[places], knots[places, pieces], np.diff(knots, axis=1)[places, pieces]
        means = ((cells[columns].T - starts) / widths).clip(0, 1).mean(axis=0)
        return cls(len(cells), columns, starts, widths, means, height)

    def apply(self, x: Matrix) -> Matrix:
        cells = x.dense.astype(np.float32, copy=False)  # as they were standardised; a logarithm then takes far less
        ramps = cells.take(self.columns, axis=1)
        ramps -= self.starts
        ramps /= self.widths
        np.minimum(np.maximum(ramps, 0, out=ramps), 1, out=ramps)
        ramps -= self.means
        ramps *= self.height
        return Matrix(np.concatenate([asinh(cells), ramps], axis=1, dtype=x.dense.dtype), x.sparse)

    def origins(self, width: int) -> Ints:
        return np.insert(np.arange(width), self.split, self.columns)


def asinh(cells: Floats) -> Floats:
    """For standardised cells. Without AVX-512, `np.arcsinh` takes three times as long or more."""
    result = cells * cells
    result += 1
    np.sqrt(result, out=result)
    result += abs(cells)
    np.copysign(np.log(result, out=result), cells, out=result)
    return result


def many_valued(ordered: Floats, least: int) -> Ints:
    """Which of these sorted rows hold at least this many different values."""
    return np.flatnonzero(np.count_nonzero(np.diff(ordered, axis=1), axis=1) >= least - 1)
