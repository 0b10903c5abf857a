"""Rows that are all numbers already."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from chowline.core.matrix import Floats, Ints, Sparse
from chowline.encoding.rows.base import Notes, TrainingRows
from chowline.tables.cells.column import Cells
from chowline.tables.cells.quantities import AnyUnit
from chowline_schemas.tables import ColumnInfo

_WORTH_SPARING = 10_000  # below this many cells, a copy is quicker than finding that none is needed


class ArrayRows(TrainingRows):
    """A two-dimensional numpy array of numbers, or a scipy `csr_array`."""

    def __init__(self, array: Any, names: tuple[str, ...] | None) -> None:
        self.array, self.width = array, array.shape[1]
        self.names = names  # type: ignore[assignment]  # only a batch to predict leaves them out

    def __len__(self) -> int:
        return int(self.array.shape[0])

    def numbers(
        self, positions: Ints, names: Sequence[str], units: Sequence[AnyUnit], notes: Notes, marks: Sequence[str] = ()
    ) -> Floats | Sparse:
        block, dense = self.array, isinstance(self.array, np.ndarray)
        if block.size < _WORTH_SPARING or not np.array_equal(positions, np.arange(self.width)):
            block = block.take(positions, axis=1) if dense else block[:, positions]
        return np.ascontiguousarray(block, float) if dense else block.astype(float, copy=False)

    def cells(self, position: int) -> Cells:
        column = self.array[:, position] if isinstance(self.array, np.ndarray) else self.array[:, [position]].toarray()
        values, index = np.unique(column.ravel(), return_inverse=True)
        return Cells(values.tolist(), index)

    def take(self, rows: Ints) -> "ArrayRows":
        return ArrayRows(self.array[rows], self.names)

    def describe(self) -> list[ColumnInfo]:
        if isinstance(self.array, np.ndarray):
            missing = len(self) - np.isfinite(self.array).sum(axis=0)
        else:
            missing = np.bincount(self.array.indices[~np.isfinite(self.array.data)], minlength=self.width)
        return [
            ColumnInfo(name=name, type="number", missing=count)
            for name, count in zip(self.names, missing.tolist(), strict=True)
        ]
