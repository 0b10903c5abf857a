"""A batch with blank cells in place of the columns that it lacks."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from chowline.core.matrix import Floats, Ints, Sparse
from chowline.encoding.rows.base import Notes, Rows
from chowline.tables.cells.column import Cells
from chowline.tables.cells.quantities import AnyUnit


class PaddedRows(Rows):
    """The `added` columns come last. A key that some records leave out is blank in them too."""

    def __init__(self, given: Rows, added: Sequence[str]) -> None:
        self.given, self.warnings = given, given.warnings
        self.names, self.width = (*(given.names or ()), *added), given.width + len(added)

    def __len__(self) -> int:
        return len(self.given)

    def numbers(
        self, positions: Ints, names: Sequence[str], units: Sequence[AnyUnit], notes: Notes, marks: Sequence[str] = ()
    ) -> Floats | Sparse:
        block, own = np.full((len(self), len(positions)), np.nan), np.flatnonzero(positions < self.given.width)
        if len(own):
            names, marks = ([each[at] for at in own.tolist()] if each else () for each in (names, marks))
            units = [units[at] for at in own.tolist()]
            cells = self.given.numbers(positions[own], names, units, notes, marks)
            block[:, own] = sparse.csr_array(cells).toarray() if sparse.issparse(cells) else cells
        return block

    def cells(self, position: int) -> Cells:
        return self.given.cells(position) if position < self.given.width else Cells([None], np.zeros(len(self), int))
