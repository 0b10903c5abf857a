"""The encoded table: what the learners see."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Sparse: TypeAlias = Any  # a scipy.sparse.csr_array; scipy ships no types

BLOCK_CELLS = 2**19
MOST_BLOCK_ROWS = 2**14


def blocks(rows: int, width: int) -> list[slice]:
    step = min(MOST_BLOCK_ROWS, 1 + BLOCK_CELLS // (1 + width))
    return [slice(start, start + step) for start in range(0, rows, step)]


@dataclass(frozen=True)
class Matrix:
    """Rows of numbers in two blocks. Columns count through `dense` first, then `sparse`.

    `dense` holds numbers in the user's units and 0/1 indicators, with NaN for a missing cell; it may have no columns.
    `sparse` holds word counts and the indicators of many-valued categories.
    """

    dense: Floats
    sparse: Sparse | None = None

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, rows: Ints | Mask | slice) -> "Matrix":
        return Matrix(self.dense[rows], None if self.sparse is None else self.sparse[rows])

    @property
    def width(self) -> int:
        return int(self.dense.shape[1] + (0 if self.sparse is None else self.sparse.shape[1]))

    def by_blocks(self, function: Callable[["Matrix"], NDArray[Any]]) -> NDArray[Any]:
        """`function`'s answer for each row, from a block at a time, so that its scratch space stays small."""
        parts = blocks(*self.dense.shape)
        return np.concatenate([function(self[part]) for part in parts]) if len(parts) > 1 else function(self)

    def times(self, weights: Floats) -> Floats:
        """The product with a (width, k) array."""
        split = self.dense.shape[1]
        product: Floats = self.dense @ weights[:split].astype(self.dense.dtype, copy=False)
        return product if self.sparse is None else product + self.sparse @ weights[split:]

    def transposed_times(self, values: Floats) -> Floats:
        """The transpose's product with a (rows, k) array."""
        product: Floats = self.dense.T @ values.astype(self.dense.dtype, copy=False)
        return product if self.sparse is None else np.vstack([product, self.sparse.T @ values])
