"""Rows of Python values, as JSON gives them."""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from chowline.core.matrix import Floats, Ints
from chowline.encoding.rows.base import Notes, Rows
from chowline.tables.cells.column import Cells
from chowline.tables.cells.numbers import read_number, reads_both_ways

_WORTH_GROUPING = 8  # rows


class ListRows(Rows):
    """Each row holds `width` cells."""

    def __init__(
        self,
        data: Sequence[Sequence[Any]],
        names: tuple[str, ...] | None,
        width: int,
        absent: Mapping[int, int] = Rows.absent,
    ) -> None:
        self.data, self.names, self.width, self.absent = data, names, width, absent

    def __len__(self) -> int:
        return len(self.data)

    def numbers(self, positions: Ints, names: Sequence[str], units: Sequence[str], notes: Notes) -> Floats:
        places, shape = positions.tolist(), (len(self.data), len(positions))
        try:
            block = np.array(list(map(itemgetter(*places), self.data)), float)
            if block.ndim == 1 + (len(places) > 1):
                return block.reshape(shape)
        except (OverflowError, TypeError, ValueError):
            pass  # some cell is more than a plain number or null
        block = np.empty(shape)
        for row, cells in enumerate(self.data):
            for column, (place, name, unit) in enumerate(zip(places, names, units, strict=True)):
                cell = cells[place]
                value = cell if type(cell) is float else read_number(cell, ".", unit)
                if value is None:
                    notes.stray(name, row, cell, "a number")
                elif isinstance(cell, str) and "," in cell and reads_both_ways(cell):
                    notes.stray(name, row, cell, "clear: the comma may mark thousands or decimals")
                block[row, column] = value
        return block

    def cells(self, position: int) -> Cells:
        column = [row[position] for row in self.data]
        if len(column) < _WORTH_GROUPING or not set(map(type, column)) <= {str, type(None)}:
            return Cells(column)
        codes = {cell: code for code, cell in enumerate(dict.fromkeys(column))}
        return Cells(list(codes), np.fromiter(map(codes.__getitem__, column), np.intp, len(column)))
