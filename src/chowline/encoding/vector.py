"""A vector column as its numbers."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats
from chowline.core.stored import stored
from chowline.encoding.feature import missing_label
from chowline.encoding.rows.base import Notes
from chowline.tables.cells.column import Cells
from chowline.tables.cells.missing import is_missing
from chowline.tables.cells.vectors import read_vector


@stored("vector")
@dataclass(frozen=True)
class Vector:
    name: str
    length: int
    gapped: bool

    is_sparse = False

    @classmethod
    def fit(cls, name: str, cells: Cells) -> "Vector":
        lengths = Counter(0 if (vector := read_vector(cell)) is None else len(vector) for cell in cells.values)
        length = next((length for length, _ in lengths.most_common() if length), 0)
        return cls(name, length, set(lengths) != {length})

    def labels(self) -> list[str]:
        return [*(f"{self.name}[{at}]" for at in range(self.length)), *[missing_label(self.name)] * self.gapped]

    def encode(self, cells: Cells, notes: Notes) -> Floats:
        block = np.zeros((len(cells.values), self.length + self.gapped))
        strays = np.zeros(len(cells.values), bool)
        for position, cell in enumerate(cells.values):
            vector = read_vector(cell)
            if vector is not None and len(vector) == self.length:
                block[position, : self.length] = vector
                continue
            block[position, : self.length], block[position, self.length :] = np.nan, 1
            strays[position] = not is_missing(cell)
        if strays.any():
            expected = f"a list of {self.length:,} numbers"
            notes.stray(self.name, cells.rows_of(strays.tolist()), cells.values[int(strays.argmax())], expected)
        block[np.isinf(block)] = np.nan
        return cells.by_row(block)
