"""The number columns, which are always handled as one block."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from chowline.core.matrix import Floats, Ints, Mask, Sparse
from chowline.core.stored import stored
from chowline.tables.cells.quantities import AnyUnit

# The values decide what is sparse, not the container, so that a file, an array and a sparse matrix give one model.
SPARSE_WIDTH = 256
SPARSE_SHARE = 0.1
LARGEST_MEAN_COUNT = 20


@stored("numbers")
@dataclass(frozen=True)
class Numbers:
    names: tuple[str, ...]
    units: tuple[AnyUnit, ...]
    dense: Ints  # positions among `names`
    sparse: Ints
    gapped: Ints  # the dense columns that had missing cells in training; each gets an indicator
    marks: tuple[str, ...] = ()  # see `Rows.marks`; models of format 1 have none

    def split(self, block: Floats | Sparse) -> tuple[Floats, Sparse | None]:
        """The dense and the sparse columns of a block from `finite`."""
        if not len(self.sparse):
            return (block if isinstance(block, np.ndarray) else block.toarray(order="C")), None
        if isinstance(block, np.ndarray):
            dense, block = block.take(self.dense, axis=1), sparse.csr_array(block)
        else:
            dense = block[:, self.dense].toarray(order="C")
        counts = block[:, self.sparse] if len(self.dense) else block
        counts.data[np.isnan(counts.data)] = 0
        return dense, counts


def finite(block: Floats | Sparse) -> Floats | Sparse:
    """`block` with infinities as NaN, and if sparse, in one form however it was built. The input is left alone."""
    if isinstance(block, np.ndarray):
        infinite = np.isinf(block)
        return np.where(infinite, np.nan, block) if np.count_nonzero(infinite) else block
    block = sparse.csr_array(block, copy=True)
    block.sum_duplicates()
    block.eliminate_zeros()
    block.data[np.isinf(block.data)] = np.nan
    return block


def fit_numbers(block: Any, names: tuple[str, ...], units: tuple[AnyUnit, ...], plain: bool) -> Numbers:
    """`block` is dense or sparse. With `plain`, every column stays dense and none is added."""
    rows, width = block.shape
    every, none = np.arange(width), np.arange(0)
    if plain:
        return Numbers(names, units, every, none, none)
    dense = isinstance(block, np.ndarray)
    missing: Any = np.isnan(block).any(axis=0) if dense else np.isin(every, block.indices[np.isnan(block.data)])
    counts = np.zeros(width, bool)
    if width >= SPARSE_WIDTH and (np.count_nonzero(block) if dense else block.nnz) <= SPARSE_SHARE * rows * width:
        counts = ~missing & _count_like(sparse.csr_array(block))
    return Numbers(names, units, every[~counts], every[counts], np.flatnonzero(missing[~counts]))


def _count_like(block: Sparse) -> Mask:
    """Columns that are mostly zero or hold small counts; an age or a price among them does neither."""
    rows, width = block.shape

    def by_column(values: Floats | None) -> Floats:
        return np.bincount(block.indices, values, minlength=width).astype(float)

    irregular = by_column((block.data < 0) | (block.data != np.floor(block.data)))
    small_counts = (irregular == 0) & (by_column(block.data) <= LARGEST_MEAN_COUNT * rows)
    return np.asarray((by_column(None) <= rows / 2) | small_counts)
