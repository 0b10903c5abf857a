"""How far out a new row's cells may lie, and what the model sees in the place of one that is further."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Matrix
from chowline.core.stored import retired, stored

Codes = tuple[tuple[int, float], ...]  # columns, and numbers that stand for "missing" in them


@dataclass(frozen=True)
class FarCells:
    """One entry a cell, ordered by row."""

    rows: Ints
    columns: Ints  # of the dense matrix
    values: Floats


@stored("bounds")
@dataclass(frozen=True)
class Bounds:
    """Each range is (2, dense columns): its lower ends, then its upper ones. `used` takes in `usual` and `held`."""

    seen: Floats  # training's least and greatest values
    usual: Floats  # a cell outside it is far, and is named in a warning
    held: Floats  # a cell outside it counts as lying at its end
    used: Floats  # a cell outside it counts as missing
    largest_count: float | None = None  # at which a sparse cell is held
    codes: Codes = ()  # that a model of the second format takes as missing, with no warning

    def apply(self, x: Matrix) -> Matrix:
        dense, counts = x.dense, x.sparse
        if np.count_nonzero((dense < self.held[0]) | (dense > self.held[1])):
            dense = np.where((dense < self.used[0]) | (dense > self.used[1]), np.nan, dense.clip(*self.held))
        if counts is not None and (most := self.largest_count) is not None and abs(counts.data).max(initial=0) > most:
            counts = type(counts)((counts.data.clip(-most, most), counts.indices, counts.indptr), shape=counts.shape)
        return Matrix(dense, counts)

    def origins(self, width: int) -> Ints:
        return np.arange(width)

    def far_cells(self, dense: Floats, first_row: int = 0) -> FarCells | None:
        far = (dense < self.usual[0]) | (dense > self.usual[1])
        if not np.count_nonzero(far):
            return None
        for column, code in self.codes:
            far[:, column] &= dense[:, column] != code
        rows, columns = far.nonzero()
        return FarCells(rows + first_row, columns, dense[rows, columns])


def unbounded(width: int) -> Floats:
    return np.full((2, width), [[-np.inf], [np.inf]])


@retired("ranges")
def _second_format(low: Floats, high: Floats, seen: Floats, codes: Codes, used: None, blanked: Codes) -> Bounds:
    """Those models take any value as it is, but for their codes."""
    return Bounds(seen, np.array([low, high]), unbounded(len(low)), unbounded(len(low)), None, (*codes, *blanked))
