"""Rows in a polars frame, which may still be on disk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from chowline.core.matrix import Floats, Ints
from chowline.encoding.rows.base import Notes, TrainingRows
from chowline.tables.cells.column import Cells, column_unit, read_numbers
from chowline_schemas.tables import DecimalMark

BATCH_CELLS = 8_000_000  # how much of a stored table is in memory at once


@dataclass
class FrameRows(TrainingRows):
    frame: pl.DataFrame | pl.LazyFrame
    rows: int
    decimal: DecimalMark = "."
    warnings: Sequence[str] = ()
    doubts: Mapping[str, str] = field(default_factory=dict)  # warnings for columns that are read as numbers
    chosen: Ints | None = None

    def __post_init__(self) -> None:
        schema = self.frame.collect_schema()
        self.names, self.dtypes, self.width = tuple(schema), schema.dtypes(), len(schema)

    def __len__(self) -> int:
        return self.rows if self.chosen is None else len(self.chosen)

    def _read(self, positions: Sequence[int]) -> pl.DataFrame:
        if isinstance(self.frame, pl.LazyFrame):
            part = self.frame.select(pl.nth(positions)).collect()
        else:
            part = pl.DataFrame([self.frame.to_series(position) for position in positions])
        return part if self.chosen is None else part[self.chosen]

    def numbers(self, positions: Ints, names: Sequence[str], units: Sequence[str], notes: Notes) -> Floats:
        block = np.empty((len(self), len(positions)))
        step = max(1, BATCH_CELLS // max(self.rows, 1))
        for start in range(0, len(positions), step):
            batch = slice(start, start + step)
            columns = zip(self._read(positions[batch].tolist()), names[batch], units[batch], strict=True)
            numbers = pl.DataFrame([self._numbers(column, name, unit, notes) for column, name, unit in columns])
            block[:, batch] = numbers.to_numpy()
        return block

    def _numbers(self, column: pl.Series, name: str, unit: str, notes: Notes) -> pl.Series:
        if column.dtype.is_numeric() or column.dtype == pl.Boolean:
            return column if column.dtype == pl.Float64 else column.cast(pl.Float64)
        values, stray = read_numbers(column, self.decimal, unit)
        if stray.any():
            row = int(stray.argmax())
            notes.stray(name, row, column.slice(row, 1).to_list()[0], "a number")
        if column.name in self.doubts:
            notes.warnings.append(self.doubts[column.name])
        return pl.Series(column.name, values)

    def cells(self, position: int) -> Cells:
        return Cells.of(self._read([position]).to_series())

    def unit(self, position: int) -> str:
        return column_unit(self._read([position]).to_series()) if self.dtypes[position] == pl.String else ""

    def take(self, rows: Ints) -> "FrameRows":
        return replace(self, chosen=rows if self.chosen is None else self.chosen[rows])
