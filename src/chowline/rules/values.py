"""Finding a rule's values among a column's cells, however each is written."""

import math
from collections.abc import Sequence

import numpy as np

from chowline.core.matrix import Ints, Mask
from chowline.rules.columns import MEASURED, Columns
from chowline.tables.cells.dates import read_date
from chowline.tables.cells.levels import MISSING, LevelFinder, level_key, level_keys, read_boolean
from chowline.tables.cells.numbers import read_number
from chowline_schemas.tables import ColumnType, Label


def measure_of(value: Label, kind: ColumnType) -> float:
    """A rule's number or date as the column holds it; NaN if it is none."""
    read = read_date(value, False) if kind == "date" else read_number(value)
    return math.nan if read is None else read


def key_of(value: object, kind: ColumnType) -> str:
    """Equal for values that a column of this type takes as the same."""
    if kind in MEASURED:
        return level_key(measure_of(value, kind))  # type: ignore[arg-type]  # as a rule gives it
    return level_key(truth) if kind == "boolean" and (truth := read_boolean(value)) is not None else level_key(value)


def places_among(values: Sequence[Label], columns: Columns, name: str) -> Ints:
    """For each row, the place of its cell among `values`, or -1."""
    kind = columns.type_of(name)
    if kind in MEASURED:
        cells, places = columns.measures(name), np.full(len(columns), -1)
        with np.errstate(over="ignore"):
            for at, wanted in enumerate(measure_of(value, kind) for value in values):
                places[(cells == wanted) | (cells == np.float32(wanted))] = at  # a file may be in single precision
        return places
    key = (lambda cell: key_of(cell, kind)) if kind == "boolean" else LevelFinder(values).key
    known, levels = {key(value): at for at, value in enumerate(values)}, columns.levels(name)
    return levels.by_row(np.array([known.get(key(cell), -1) for cell in levels.values], np.intp))


def are_blank(columns: Columns, name: str) -> Mask:
    if columns.type_of(name) in MEASURED:
        return np.asarray(np.isnan(columns.measures(name)))
    cells = columns.levels(name)
    return cells.by_row(np.array([key == MISSING for key in level_keys(cells.values)], bool))


def keyed(columns: Columns, name: str) -> tuple[list[str], list[Label], Ints]:
    """A column's different cells, as keys and as values, and each row's place among them. A blank's key is empty."""
    kind = columns.type_of(name)
    if kind in MEASURED:
        numbers, places = np.unique(columns.measures(name), return_inverse=True)
        return [level_key(each) for each in numbers.tolist()], numbers.tolist(), places
    cells = columns.levels(name)
    keys = [key and key_of(cell, kind) for key, cell in zip(level_keys(cells.values), cells.values, strict=True)]
    return keys, list(cells.values), cells.by_row(np.arange(len(keys)))
