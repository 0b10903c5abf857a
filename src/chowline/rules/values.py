"""Finding a rule's values among a column's cells, however each is written."""

import math
from collections.abc import Container, Iterable, Sequence

import numpy as np

from chowline.core.matrix import Floats, Ints
from chowline.rules.columns import MEASURED, Columns
from chowline.tables.cells.dates import read_date
from chowline.tables.cells.levels import MISSING, LevelFinder, level_key, level_keys, read_boolean
from chowline.tables.cells.missing import MISSING_WORDS
from chowline.tables.cells.numbers import read_number
from chowline_schemas.tables import ColumnType, Label


def measure_of(value: Label, kind: ColumnType) -> float:
    """A rule's number or date as the column holds it; NaN if it is none."""
    read = read_date(value, False) if kind == "date" else read_number(value)
    return math.nan if read is None else read


def singles_of(numbers: Floats) -> Floats:
    """As a file in single precision holds them."""
    with np.errstate(over="ignore"):
        singles = numbers.astype(np.float32).astype(float)
    return np.where(np.isinf(singles), numbers, singles)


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
        wanted = np.array([measure_of(value, kind) for value in values])
        for at, number in (*enumerate(singles_of(wanted)), *enumerate(wanted)):
            places[cells == number] = at
        return places
    key = (lambda cell: key_of(cell, kind)) if kind == "boolean" else LevelFinder(values).key
    known, levels = {key(value): at for at, value in enumerate(values)}, columns.levels(name)
    return levels.by_row(np.array([known.get(key(cell), -1) for cell in levels.values], np.intp))


def blanks_beside(values: Iterable[Label]) -> frozenset[str]:
    """The keys that mean "no value" to a rule with these values. Among `EU` and `US`, `NA` is a value in any batch."""
    return MISSING_WORDS - {level_keys([*values, "NA"])[-1]} | {MISSING}


def keyed(columns: Columns, name: str, blanks: Container[str] | None = None) -> tuple[list[str], list[Label], Ints]:
    """A column's different cells, as keys and as values, and each row's place among them. A blank's key is empty.

    With no `blanks`, the cells themselves show which they are.
    """
    kind = columns.type_of(name)
    if kind in MEASURED:
        numbers, places = np.unique(columns.measures(name), return_inverse=True)
        return [level_key(each) for each in numbers.tolist()], numbers.tolist(), places
    cells = columns.levels(name)
    blanks = blanks_beside(cells.values) if blanks is None else blanks
    keys = [MISSING if level_key(cell) in blanks else key_of(cell, kind) for cell in cells.values]
    return keys, list(cells.values), cells.by_row(np.arange(len(keys)))
