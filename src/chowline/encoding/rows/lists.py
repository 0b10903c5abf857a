"""Rows of Python values, as JSON gives them."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from chowline.core.matrix import Floats, Ints
from chowline.encoding.rows.base import Notes, Rows
from chowline.encoding.rows.marks import decimal_for
from chowline.tables.cells.column import Cells
from chowline.tables.cells.numbers import in_plain_marks, read_number, reads_both_ways
from chowline.tables.cells.quantities import AnyUnit, read_quantity
from chowline.tables.notation import Notation, find_notation
from chowline.tables.series import series_of
from chowline.tables.sheet import Sheet, column_names, numbered_names
from chowline_schemas.tables import DecimalMark

_WORTH_GROUPING = 8  # rows
_MARK_OF_THOUSANDS = re.compile(r"\d[.,]\d{3}")
_PLAIN = {float, int, bool, type(None)}


class ListRows(Rows):
    """Each row holds `width` cells."""

    def __init__(
        self,
        data: Sequence[Sequence[Any]],
        names: tuple[str, ...] | None,
        width: int,
        records: Sequence[Mapping[str, Any]] = (),
    ) -> None:
        """`records` are what `data` was made from, if their keys differ."""
        self.data, self.names, self.width, self._records = data, names, width, records
        if records:
            firsts = (next((row for row, each in enumerate(records) if name not in each), None) for name in names or ())
            self.absent = {position: row for position, row in enumerate(firsts) if row is not None}

    def lacking(self, position: int) -> Ints:
        return np.flatnonzero([(self.names or ())[position] not in record for record in self._records])

    def __len__(self) -> int:
        return len(self.data)

    @cached_property
    def _columns(self) -> list[tuple[Any, ...]]:
        return list(zip(*self.data, strict=True))

    def numbers(
        self, positions: Ints, names: Sequence[str], units: Sequence[AnyUnit], notes: Notes, marks: Sequence[str] = ()
    ) -> Floats:
        places = positions.tolist()
        columns = [self._columns[place] for place in places]
        if set(map(type, chain.from_iterable(columns))) <= _PLAIN:
            with suppress(OverflowError):  # a whole number too large for a double
                cells = np.fromiter(chain.from_iterable(columns), float, len(places) * len(self.data))
                return np.ascontiguousarray(cells.reshape(len(places), -1).T)
        block = np.empty((len(self.data), len(places)))
        for at, (place, name, unit) in enumerate(zip(places, names, units, strict=True)):
            column = columns[at]
            texts = dict.fromkeys(cell for cell in column if isinstance(cell, str))
            decimal = self._decimal(list(texts), place, unit, marks[at], notes) if marks else "."
            read = {text: read_quantity(text, decimal, unit, notes.dash_is_sign) for text in texts}
            if not marks:  # with no notation to go by, a comma is not guessed at
                read |= dict.fromkeys(text for text in texts if "," in text and reads_both_ways(text))
            values = [read[cell] if isinstance(cell, str) else read_number(cell) for cell in column]
            if None in values:
                rows = np.flatnonzero([value is None for value in values])
                notes.stray(name, rows, column[rows[0]], "a number" if marks else "clearly a number")
            block[:, at] = np.array(values, float)
        return block

    def _decimal(self, texts: list[str], place: int, unit: AnyUnit, marks: str, notes: Notes) -> DecimalMark:
        if not any(map(_MARK_OF_THOUSANDS.search, map(in_plain_marks, texts))):
            return "."
        return decimal_for(series_of(texts).alias(self._titles[place]), unit, marks, lambda: self._notation, notes)

    @cached_property
    def _titles(self) -> list[str]:
        return column_names(self.names or numbered_names(self.width))

    @cached_property
    def _notation(self) -> Notation:
        columns = zip(self._titles, self._columns, strict=True)
        return find_notation(Sheet(pl.DataFrame([series_of(cells).alias(title) for title, cells in columns])))

    def cells(self, position: int) -> Cells:
        column = self._columns[position]
        if len(column) < _WORTH_GROUPING:
            return Cells(column)
        try:
            codes = {cell: code for code, cell in enumerate(dict.fromkeys(column))}
        except TypeError:  # a cell holds a list
            return Cells(column)
        if not set(map(type, codes)) <= {str, type(None)}:  # 1 and true are one key, but not one cell
            return Cells(column)
        return Cells(list(codes), np.fromiter(map(codes.__getitem__, column), np.intp, len(column)))
