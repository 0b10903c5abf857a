"""New values put into a column, written as its other cells are."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from chowline.tables.cells.column import column_decimal, figures, read_numbers, sample_texts
from chowline.tables.cells.column_unit import column_unit
from chowline.tables.cells.levels import level_key
from chowline.tables.cells.quantities import Scale, Unit, parse_quantity, read_quantity
from chowline.tables.notation import find_notation
from chowline.tables.series import series_of
from chowline.tables.sheet import Sheet
from chowline_schemas.tables import ColumnType, DecimalMark

_AROUND = re.compile(r"(?P<before>\D*?)[.,]?\d(?:[\d.,'’\s]*\d)?(?:[eE][-+]?\d+)?(?P<after>.*)")


def with_cells(column: pl.Series, new: Mapping[int, Any], kind: ColumnType, decimal: DecimalMark) -> pl.Series:
    """`column` with the `new` values by row: numbers in its notation and unit, and levels in its spelling.

    `None` is a missing cell. `decimal` is the table's mark, for a column that does not show its own.
    """
    if not new:
        return column
    values = list(new.values())
    if kind == "number":
        column, values = _as_numbers(column, values, decimal)
    elif kind in ("category", "boolean"):
        values = _as_levels(column, values)
    cells = column.to_list()
    for row, value in zip(new, values, strict=True):
        cells[row] = value
    kinds = set(map(type, cells)) - {type(None)}
    keeps_dtype = not column.dtype.is_numeric() and kinds <= set(map(type, column.drop_nulls().head(1).to_list()))
    return pl.Series(column.name, cells, column.dtype) if keeps_dtype else series_of(cells).alias(column.name)


def _as_numbers(column: pl.Series, values: list[Any], decimal: DecimalMark) -> tuple[pl.Series, list[Any]]:
    unit = column_unit(column)
    if column.dtype.is_float():
        decimal = "."
    elif column.dtype == pl.String:
        decimal = column_decimal(figures(column)) or decimal
    numbers = [read_quantity(value, decimal, unit) for value in values]
    present = [None if number is None or np.isnan(number) else number for number in numbers]
    if column.dtype.is_float():
        return column, present
    if column.dtype.is_integer() and (decimal == "." or all(each is None or each.is_integer() for each in present)):
        return column, [int(each) if each is not None and each.is_integer() else each for each in present]
    column = column.cast(pl.String)
    before, after = _around(column, unit)
    digits = [None if each is None else np.format_float_positional(each, trim="-") for each in present]
    written = [text and before + text.replace(".", decimal) + after for text in digits]
    return column, [
        value if number is None else text for value, number, text in zip(values, numbers, written, strict=True)
    ]


def _around(column: pl.Series, unit: Unit) -> tuple[str, str]:
    """What the column writes before and after a positive number in its own unit."""
    for text in sample_texts(column) if unit.name or unit.currency else ():
        quantity, parts = parse_quantity(text), _AROUND.fullmatch(text)
        if parts and quantity and quantity.form == "exact" and len(quantity.terms) == 1:
            (term,) = quantity.terms
            is_own = (term.currency or term.words) and term.scale(unit) == Scale(1)
            if is_own and term.value(".") > 0:
                return parts["before"], parts["after"]
    return ("", f" {unit.name}") if unit.name else ("", "")


def _as_levels(column: pl.Series, values: list[Any]) -> list[Any]:
    tally = column.drop_nulls().alias("value").value_counts().sort("count", "value")
    written = tally["value"].to_list()
    commonest = {level_key(cell): cell for cell in written}
    exact = {cell for cell in written if isinstance(cell, str)}
    return [value if value is None or value in exact else commonest.get(level_key(value), value) for value in values]


def self_explaining(frame: pl.DataFrame, numbers: list[str], decimal: DecimalMark) -> pl.DataFrame:
    """`frame`, with plain numbers in those of its `numbers` columns that would read differently in a new upload.

    A job's `decimal` or a file's semicolons may have settled `1,234`, and neither goes along with the cells.
    """
    if find_notation(Sheet(frame)).decimal == decimal:
        return frame
    plain = []
    for column in frame.select(numbers).select(pl.col(pl.String)):
        if column_decimal(figures(column)) is None and column.str.contains_any([".", ","]).any():
            plain.append(
                pl.Series(column.name, read_numbers(column, decimal, column_unit(column))[0], nan_to_null=True)
            )
    return frame.with_columns(plain)
