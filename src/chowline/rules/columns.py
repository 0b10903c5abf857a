"""A table as rules see it, and what they make of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self, TypeAlias

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.tables.cells.column import Cells
from chowline_schemas.tables import ColumnType, Label

NewCells: TypeAlias = Floats | Sequence[Label | None]  # numbers or days, with NaN for a blank; or levels, with None
Spared: TypeAlias = Callable[[str], Mask]  # for a column, the rows whose cells a person has said are right

MEASURED: tuple[ColumnType, ...] = ("number", "date")


@dataclass(frozen=True)
class Change:
    column: str
    rows: Ints
    cells: NewCells

    def only(self, kept: Mask) -> "Change":
        cells = self.cells[kept] if isinstance(self.cells, np.ndarray) else [*np.array(self.cells, object)[kept]]
        return Change(self.column, self.rows[kept], cells)


@dataclass(frozen=True)
class Breach:
    """The rows that break a rule, the columns at fault, and what the rule would change."""

    rows: Ints
    columns: tuple[str, ...]
    changes: tuple[Change, ...] = ()

    def sparing(self, spared: Spared) -> "Breach":
        """A row stays in it while one of its cells at fault is not spared."""
        rows = self.rows[~np.all([spared(name)[self.rows] for name in self.columns], axis=0)]
        return replace(self, rows=rows, changes=tuple(c.only(~spared(c.column)[c.rows]) for c in self.changes))


class Columns(Protocol):
    def __len__(self) -> int: ...

    def has(self, name: str) -> bool: ...

    def type_of(self, name: str) -> ColumnType: ...

    def measures(self, name: str) -> Floats:
        """A number or date column's cells; a date counts days since 1970."""

    def levels(self, name: str) -> Cells: ...

    def changed(self, changes: Sequence[Change]) -> Self: ...

    def before_review(self) -> Self:
        """With the numbers that a person has since corrected."""


def blanks(columns: Columns, name: str, rows: Ints) -> Change:
    return Change(name, rows, np.full(len(rows), np.nan) if columns.type_of(name) in MEASURED else [None] * len(rows))


def cells_at(columns: Columns, name: str, rows: Ints) -> NewCells:
    if columns.type_of(name) in MEASURED:
        return columns.measures(name)[rows]
    cells = columns.levels(name)
    return [cells.values[at] for at in (rows if cells.index is None else cells.index[rows]).tolist()]
