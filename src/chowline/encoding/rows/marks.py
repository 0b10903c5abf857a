"""Which decimal mark settles a batch's cells such as `76.097`. Every kind of batch asks here."""

from collections.abc import Callable

import polars as pl

from chowline.encoding.rows.base import Notes
from chowline.tables.cells.column import column_decimal, column_decimals, figures, is_plain, unclear_number
from chowline.tables.cells.quantities import AnyUnit
from chowline.tables.notation import Notation, doubt
from chowline_schemas.tables import DecimalMark


def marks_of(column: pl.Series, decimal: DecimalMark) -> str:
    """See `Rows.marks`. `decimal` is the table's."""
    if column.dtype == pl.Categorical:
        column = column.cast(pl.String)
    if column.dtype != pl.String:
        return "." if column.dtype.is_float() else ",." * (decimal == ",")
    if (column_decimal(figures(column)) or decimal) == ",":
        return ",."
    return ".," if column.str.contains(r"\d,\d").any() else "." * column.str.contains(r"\.\d").any()


def decimal_for(
    texts: pl.Series, unit: AnyUnit, marks: str, batch: Callable[[], Notation], notes: Notes
) -> DecimalMark:
    """Training's, unless the column's own cells rule it out. If neither tells, the batch's other columns may."""
    trained: DecimalMark = "," if marks.startswith(",") else "."
    if marks.startswith(".") and is_plain(texts):
        return "."  # the usual case, in which the search below would take most of a small file's time
    texts = texts if isinstance(unit, str) else figures(texts)
    if (unclear := unclear_number(texts)) is None:
        return column_decimal(texts) or trained  # either gives the same values, but this one sooner
    shown = column_decimals(texts)
    if shown:
        decimal = trained if marks and trained in shown else shown[0]
        if marks and decimal != trained:
            notes.warnings.append(doubt(texts.name, unclear, decimal))
        return decimal
    if any(mark in unclear for mark in marks):
        return trained
    notation = batch()
    if texts.name in notation.doubts:
        notes.warnings.append(notation.doubts[texts.name])
    return notation.decimal
