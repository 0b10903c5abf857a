"""What every column type other than numbers provides."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from chowline.core.matrix import Floats, Sparse
from chowline.encoding.rows.base import Notes
from chowline.tables.cells.column import Cells


class Feature(Protocol):
    """The encoding of one table column: a frozen dataclass, registered with `stored`."""

    @property
    def name(self) -> str: ...

    @property
    def is_sparse(self) -> bool: ...

    def labels(self) -> list[str]:
        """A name for each encoded column."""

    def encode(self, cells: Cells, notes: Notes) -> Floats | Sparse: ...


def read_each(cells: Cells, read: Callable[[Any], float | None], name: str, expected: str, notes: Notes) -> Floats:
    """A number for each of the different cells; those that `read` refuses are noted, and become missing."""
    values = [read(cell) for cell in cells.values]
    if None in values:
        notes.stray(
            name, cells.rows_of([value is None for value in values]), cells.values[values.index(None)], expected
        )
    return np.array(values, float)


def missing_label(name: str) -> str:
    return f"{name} (missing)"
