"""Indicators for cells that were found broken, so that a model can learn what being unknown says."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Matrix
from chowline.core.stored import stored


@stored("markers")
@dataclass(frozen=True)
class Markers:
    """Codes for "missing" become blank, and each of `columns` gains an indicator of its blanks."""

    split: int  # how many dense columns there are without the indicators
    columns: Ints
    coded: Ints  # the column of each code
    codes: Floats

    def apply(self, x: Matrix) -> Matrix:
        dense = np.empty((len(x), self.split + len(self.columns)), x.dense.dtype)
        dense[:, : self.split] = x.dense
        rows, codes = np.nonzero(x.dense[:, self.coded] == self.codes)
        dense[rows, self.coded[codes]] = np.nan
        dense[:, self.split :] = np.isnan(dense[:, self.columns])
        return Matrix(dense, x.sparse)

    def origins(self, width: int) -> Ints:
        return np.insert(np.arange(width), self.split, self.columns)
