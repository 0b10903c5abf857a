"""Rows with some cells changed. Rules read and change them, and the encoder reads them as it does any rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

import numpy as np
import polars as pl

from chowline.core.matrix import Floats, Ints, Sparse
from chowline.encoding.readers import Reader
from chowline.encoding.rows.base import Notes, Rows, TrainingRows
from chowline.rules.columns import Change, NewCells
from chowline.rules.values import measure_of
from chowline.tables.cells.column import Cells
from chowline.tables.cells.dates import EPOCH
from chowline.tables.cells.quantities import AnyUnit, Unit
from chowline_schemas.tables import ColumnType


@dataclass
class CleanedRows(TrainingRows):
    given: Rows
    readers: Mapping[str, Reader]
    positions: Mapping[str, int]  # of the readers' columns among the given ones
    changes: tuple[Change, ...] = ()
    uncorrected: tuple[Change, ...] = ()  # the numbers that a review replaced, before the rows were given
    _read: dict[str, Floats] = field(default_factory=dict)  # as given, and shared by all that were made from these rows

    def __post_init__(self) -> None:
        self.names, self.width = self.given.names, self.given.width  # type: ignore[assignment]  # a batch may have none
        self.warnings, self.absent = self.given.warnings, self.given.absent

    def __len__(self) -> int:
        return len(self.given)

    def has(self, name: str) -> bool:
        return name in self.positions

    def type_of(self, name: str) -> ColumnType:
        return self.readers[name].type

    def measures(self, name: str) -> Floats:
        if name not in self._read:
            self._read[name] = self.readers[name].measures(self.given, self.positions[name])
        return self._patched(self._read[name], self.positions[name])

    def levels(self, name: str) -> Cells:
        return self.cells(self.positions[name])

    def changed(self, changes: Sequence[Change]) -> "CleanedRows":
        made = tuple(each for each in changes if len(each.rows))
        return replace(self, changes=self.changes + made) if made else self

    def before_review(self) -> "CleanedRows":
        return self.changed(self.uncorrected)

    def numbers(
        self, positions: Ints, names: Sequence[str], units: Sequence[AnyUnit], notes: Notes, marks: Sequence[str] = ()
    ) -> Floats | Sparse:
        block = self.given.numbers(positions, names, units, notes, marks)
        touched = {self.positions[each.column] for each in self.changes}
        if not (places := [(at, each) for at, each in enumerate(positions.tolist()) if each in touched]):
            return block
        edited: Any = block.copy() if isinstance(block, np.ndarray) else block.tolil()
        for at, position in places:
            for change in self._changes_at(position):
                edited[change.rows, at] = self._as_measures(change)
        return edited if isinstance(edited, np.ndarray) else edited.tocsr()

    def cells(self, position: int) -> Cells:
        cells = self.given.cells(position)
        if not (changes := self._changes_at(position)):
            return cells
        values, index = list(cells.values), cells.by_row(np.arange(len(cells.values)))
        for change in changes:
            new = self._as_cells(change)
            places = {cell: len(values) + at for at, cell in enumerate(dict.fromkeys(new))}
            index[change.rows] = [places[cell] for cell in new]
            values += places
        held, index = np.unique(index, return_inverse=True)
        return Cells([values[at] for at in held.tolist()], index)

    def texts(self, position: int) -> pl.Series | None:
        """Without the cells that were changed."""
        texts, changes = self.given.texts(position), self._changes_at(position)
        if texts is None or not changes:
            return texts
        return texts.clone().scatter(np.unique(np.concatenate([each.rows for each in changes])), None)

    def unit(self, position: int) -> Unit:
        return self.given.unit(position)

    def marks(self, position: int) -> str:
        return self.given.marks(position)

    def lacking(self, position: int) -> Ints:
        return self.given.lacking(position)

    def take(self, rows: Ints) -> "CleanedRows":
        """`rows` are in rising order."""
        assert isinstance(self.given, TrainingRows)

        def among(changes: tuple[Change, ...]) -> tuple[Change, ...]:
            own = (each.only(np.isin(each.rows, rows)) for each in changes)
            return tuple(replace(each, rows=rows.searchsorted(each.rows)) for each in own)

        changes, uncorrected = among(self.changes), among(self.uncorrected)
        return replace(self, given=self.given.take(rows), changes=changes, uncorrected=uncorrected, _read={})

    def left_out(self) -> Iterator[Rows]:
        return self.given.left_out() if isinstance(self.given, TrainingRows) else iter(())

    def _changes_at(self, position: int) -> list[Change]:
        return [each for each in self.changes if self.positions[each.column] == position]

    def _patched(self, values: Floats, position: int) -> Floats:
        values = values.copy() if (changes := self._changes_at(position)) else values
        for change in changes:
            values[change.rows] = self._as_measures(change)
        return values

    def _as_measures(self, change: Change) -> Floats:
        if isinstance(change.cells, np.ndarray):
            return change.cells
        kind = self.type_of(change.column)
        return np.array([np.nan if cell is None else measure_of(cell, kind) for cell in change.cells], float)

    def _as_cells(self, change: Change) -> list[Any]:
        return as_cells(change.cells, self.type_of(change.column))


def as_cells(cells: NewCells, kind: ColumnType) -> list[Any]:
    """New cells as a table could have held them."""
    if not isinstance(cells, np.ndarray):
        return list(cells)
    if kind == "date":
        return [None if np.isnan(days) else EPOCH + timedelta(days) for days in cells.tolist()]
    return [None if np.isnan(each) else int(each) if each.is_integer() else each for each in cells.tolist()]
