"""Indicators for cells that were found broken, so that a model can learn what being unknown says."""

from dataclasses import dataclass, field

import numpy as np

from chowline.core.matrix import Floats, Ints, Matrix
from chowline.core.stored import stored


@stored("markers")
@dataclass(frozen=True)
class Markers:
    """Each of `columns` gains an indicator of its blanks."""

    split: int  # how many dense columns there are without the indicators
    columns: Ints
    # Models of format 2 hold their codes here; later ones have rules for them.
    coded: Ints = field(default_factory=lambda: np.arange(0))  # the column of each
    codes: Floats = field(default_factory=lambda: np.zeros(0))

    def apply(self, x: Matrix) -> Matrix:
        dense = np.empty((len(x), self.split + len(self.columns)), x.dense.dtype)
        dense[:, : self.split] = x.dense
        rows, codes = np.nonzero(x.dense[:, self.coded] == self.codes)
        dense[rows, self.coded[codes]] = np.nan
        dense[:, self.split :] = np.isnan(dense[:, self.columns])
        return Matrix(dense, x.sparse)

    def origins(self, width: int) -> Ints:
        return np.insert(np.arange(width), self.split, self.columns)
