"""Positive columns as their logarithms, in which a power law is a line."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Matrix
from chowline.core.stored import stored
from chowline.hypotheses.ramps import ROWS
from chowline.hypotheses.sample import Sample


@stored("logs")
@dataclass(frozen=True)
class Logs:
    """One entry for each of `columns`. The logarithms are standardised, and the other columns stay as they are."""

    split: int  # how many dense columns there are
    columns: Ints
    zeros: Floats  # the standardised cell that stands for 0
    floors: Floats  # the least that a cell counts as, from there
    centres: Floats
    scales: Floats

    @classmethod
    def fit(cls, sample: Sample) -> "Logs":
        assert sample.zeros is not None
        few = sample.thinned(ROWS)
        sizes = few.x.dense[few.weights > 0] - sample.zeros
        least, most = sizes.min(axis=0), sizes.max(axis=0)
        (columns,) = np.nonzero((least > 1e-6 * most) & (most > 1.01 * least))
        logs = np.log(sizes[:, columns])
        return cls(len(least), columns, sample.zeros[columns], least[columns] / 2, logs.mean(axis=0), logs.std(axis=0))

    def apply(self, x: Matrix) -> Matrix:
        dense = x.dense.copy()
        logs = np.log(np.maximum(dense[:, self.columns] - self.zeros, self.floors))
        dense[:, self.columns] = (logs - self.centres) / self.scales
        return Matrix(dense, x.sparse)

    def origins(self, width: int) -> Ints:
        return np.arange(width)
