"""True or false as 1 or 0."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats
from chowline.core.stored import stored
from chowline.encoding.feature import missing_label, read_each
from chowline.encoding.rows.base import Notes
from chowline.tables.cells.column import Cells
from chowline.tables.cells.levels import read_boolean


@stored("boolean")
@dataclass(frozen=True)
class Boolean:
    name: str
    gapped: bool

    is_sparse = False

    @classmethod
    def fit(cls, name: str, cells: Cells) -> "Boolean":
        return cls(name, any(read_boolean(cell) not in (0, 1) for cell in cells.values))

    def labels(self) -> list[str]:
        return [self.name, missing_label(self.name)][: 1 + self.gapped]

    def encode(self, cells: Cells, notes: Notes) -> Floats:
        values = read_each(cells, read_boolean, self.name, "true or false", notes)[:, None]
        return cells.by_row(np.hstack([values, np.isnan(values)]) if self.gapped else values)
