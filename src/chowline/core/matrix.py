"""The encoded table: what the learners see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import vstack

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Sparse: TypeAlias = Any  # a scipy.sparse.csr_array; scipy ships no types

BLOCK_CELLS = 2**19
MOST_BLOCK_ROWS = 2**14


def blocks(rows: int, width: int) -> list[slice]:
    step = min(MOST_BLOCK_ROWS, 1 + BLOCK_CELLS // (1 + width))
    return [slice(start, start + step) for start in range(0, rows, step)]


def evenly(rows: int, most: int) -> Ints:
    """The places of at most `most` rows, evenly spaced."""
    return np.arange(rows) if rows <= most else np.linspace(0, rows - 1, most).astype(np.intp)


def are_first(keys: Ints) -> Mask:
    """Which keys equal no earlier one."""
    firsts = np.zeros(len(keys), bool)
    firsts[np.unique(keys, return_index=True)[1]] = True
    return firsts


@dataclass(frozen=True)
class Matrix:
    """Rows of numbers in two blocks. Columns count through `dense` first, then `sparse`.

    `dense` holds numbers in the user's units and 0/1 indicators, with NaN for a missing cell; it may have no columns.
    `sparse` holds word counts and the indicators of many-valued categories.
    """

    dense: Floats
    sparse: Sparse | None = None

    @classmethod
    def stacked(cls, parts: Sequence["Matrix"]) -> "Matrix":
        if len(parts) == 1:
            return parts[0]
        many = None if parts[0].sparse is None else vstack([part.sparse for part in parts], format="csr")
        return cls(np.concatenate([part.dense for part in parts]), many)

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, rows: Ints | Mask | slice) -> "Matrix":
        return Matrix(self.dense[rows], None if self.sparse is None else self.sparse[rows])

    @property
    def width(self) -> int:
        return int(self.dense.shape[1] + (0 if self.sparse is None else self.sparse.shape[1]))

    def column(self, at: int) -> Floats:
        split = self.dense.shape[1]
        return self.dense[:, at] if self.sparse is None or at < split else self.sparse[:, [at - split]].toarray()[:, 0]

    def by_blocks(self, function: Callable[["Matrix"], NDArray[Any]]) -> NDArray[Any]:
        """`function`'s answer for each row, from a block at a time, so that its scratch space stays small."""
        parts = blocks(*self.dense.shape)
        return np.concatenate([function(self[part]) for part in parts]) if len(parts) > 1 else function(self)

    def row_hashes(self) -> NDArray[np.uint64]:
        """Equal for rows whose cells are equal, counting missing cells as equal; otherwise all but surely not."""
        keys = _mixed(np.arange(1, self.width + 1, dtype=np.uint64)) | np.uint64(1)
        split = self.dense.shape[1]
        hashes: NDArray[np.uint64] = Matrix(self.dense).by_blocks(lambda block: _bits(block.dense) @ keys[:split])
        if self.sparse is not None:
            running = np.append(np.uint64(0), np.cumsum(_bits(self.sparse.data) * keys[split + self.sparse.indices]))
            hashes += np.diff(running[self.sparse.indptr])
        return _mixed(hashes)

    def times(self, weights: Floats) -> Floats:
        """The product with a (width, k) array."""
        split, weights = self.dense.shape[1], weights.astype(self.dense.dtype, copy=False)
        product: Floats = self.dense @ weights[:split]
        return product if self.sparse is None else product + self.sparse @ weights[split:]

    def transposed_times(self, values: Floats) -> Floats:
        """The transpose's product with a (rows, k) array."""
        values = values.astype(self.dense.dtype, copy=False)
        product: Floats = self.dense.T @ values
        return product if self.sparse is None else np.vstack([product, self.sparse.T @ values])


def _bits(cells: Floats) -> NDArray[np.uint64]:
    """Adding zero makes -0.0 the same as 0.0, which becomes 0, as a sparse matrix's unstored cells are."""
    return _mixed((np.where(np.isnan(cells), np.inf, cells).astype(float, copy=False) + 0.0).view(np.uint64))


def _mixed(bits: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The first steps of MurmurHash3's finaliser: every bit comes to affect the low ones too."""
    bits = (bits ^ (bits >> np.uint64(33))) * np.uint64(0xFF51AFD7ED558CCD)
    return bits ^ (bits >> np.uint64(33))
