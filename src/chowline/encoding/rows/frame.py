"""Rows in a polars frame, which may still be on disk."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from chowline.core.matrix import Floats, Ints
from chowline.encoding.rows.base import Notes, TrainingRows
from chowline.encoding.rows.marks import decimal_for, marks_of
from chowline.tables.cells.column import Cells, is_plain, numbers_under
from chowline.tables.cells.column_unit import column_unit
from chowline.tables.cells.quantities import AnyUnit, Unit
from chowline.tables.notation import Notation
from chowline_schemas.tables import DecimalMark

BATCH_CELLS = 8_000_000  # how much of a stored table is in memory at once


@dataclass
class FrameRows(TrainingRows):
    frame: pl.DataFrame | pl.LazyFrame
    rows: int
    decimal: DecimalMark = "."
    warnings: Sequence[str] = ()
    find_notation: Callable[[], Notation] | None = None  # for a batch, in place of `decimal`; few ever need it
    chosen: Ints | None = None

    def __post_init__(self) -> None:
        schema = self.frame.collect_schema()
        self.names, self.dtypes, self.width = tuple(schema), schema.dtypes(), len(schema)

    def __len__(self) -> int:
        return self.rows if self.chosen is None else len(self.chosen)

    @cached_property
    def _notation(self) -> Notation:
        return self.find_notation() if self.find_notation else Notation(self.decimal, {})

    @cached_property
    def _span(self) -> tuple[int, int]:
        """The first row that is chosen, and how many there are from it to the last."""
        if self.chosen is None or not len(self.chosen):
            return 0, self.rows
        return int(self.chosen.min()), int(np.ptp(self.chosen)) + 1

    def _read(self, positions: Sequence[int]) -> pl.DataFrame:
        if isinstance(self.frame, pl.LazyFrame):
            first, rows = self._span
            part = self.frame.select(pl.nth(positions)).slice(first, rows).collect()
        else:
            first, part = 0, pl.DataFrame([self.frame.to_series(position) for position in positions])
        return part if self.chosen is None else part[self.chosen - first]

    def _column(self, position: int) -> pl.Series:
        if isinstance(self.frame, pl.DataFrame) and self.chosen is None:
            return self.frame.to_series(position)
        return self._read([position]).to_series()

    def numbers(
        self, positions: Ints, names: Sequence[str], units: Sequence[AnyUnit], notes: Notes, marks: Sequence[str] = ()
    ) -> Floats:
        block = np.empty((len(self), len(positions)))
        step = max(1, BATCH_CELLS // max(self._span[1], 1))
        about = list(zip(names, units, marks or [""] * len(names), strict=True))
        for start in range(0, len(positions), step):
            batch = slice(start, start + step)
            part = self._read(positions[batch].tolist())
            if not all(self.dtypes[at] in (pl.Float64, pl.Int64) for at in positions[batch]):
                columns = zip(part, about[batch], strict=True)
                part = pl.DataFrame([self._numbers(column, *each, notes) for column, each in columns])
            block[:, batch] = part.to_numpy()
        return block

    def _numbers(self, column: pl.Series, name: str, unit: AnyUnit, marks: str, notes: Notes) -> pl.Series:
        if column.dtype.is_numeric() or column.dtype == pl.Boolean:
            return column if column.dtype == pl.Float64 else column.cast(pl.Float64)
        decimal = self.decimal
        if column.dtype in (pl.String, pl.Categorical):
            column = column.cast(pl.String)
            decimal = decimal_for(column, unit, marks, lambda: self._notation, notes)
        values, stray = numbers_under(column, decimal, unit, notes.dash_is_sign)
        if len(rows := np.flatnonzero(stray)):
            notes.stray(name, rows, column.slice(int(rows[0]), 1).to_list()[0], "a number")
        return pl.Series(column.name, values)

    def cells(self, position: int) -> Cells:
        return Cells.of(self._column(position))

    def texts(self, position: int) -> pl.Series | None:
        if self.dtypes[position] not in (pl.String, pl.Categorical):
            return None
        column = self._column(position).cast(pl.String)
        return None if is_plain(column) else column

    def unit(self, position: int) -> Unit:
        return column_unit(self._written(position))

    def marks(self, position: int) -> str:
        return marks_of(self._written(position), self._notation.decimal)

    def _written(self, position: int) -> pl.Series:
        """What shows how a column is written: all its rows, whichever are chosen."""
        dtype = self.dtypes[position]
        return pl.Series(dtype=dtype) if dtype.is_numeric() else replace(self, chosen=None)._column(position)

    def left_out(self) -> Iterator["FrameRows"]:
        if self.chosen is not None:
            rest, step = np.delete(np.arange(self.rows), self.chosen), max(1, BATCH_CELLS // self.width)
            yield from (replace(self, chosen=rest[start : start + step]) for start in range(0, len(rest), step))

    def take(self, rows: Ints) -> "FrameRows":
        return replace(self, chosen=rows if self.chosen is None else self.chosen[rows])
