"""What a table's columns hold. They are looked at one at a time, so they need not all be in memory."""

from collections.abc import Callable, Iterable

import polars as pl

from chowline.tables.cells.column import figures, unclear_number
from chowline.tables.column_types import Typed, type_column
from chowline.tables.notation import Notation, doubt, is_worded, quantity_doubts
from chowline.tables.sheet import UNNAMED_INDEX, Sheet
from chowline_schemas.tables import Assumption, ColumnInfo, DecimalMark, TableInfo

MOST_WARNINGS = 50
_INDEX_NAMES = ("unnamed_1", "Unnamed: 0")


def describe(
    columns: Iterable[pl.Series],
    rows: int,
    sheet: Sheet,
    notation: Notation,
    keep: Callable[[pl.Series], None],
    typed_by: Callable[[pl.Series, DecimalMark], Typed] = type_column,
) -> TableInfo:
    """Type each column, and gather the table's warnings.

    Args:
        columns: They may be gone through twice, so not an iterator.
        rows: How many the whole table has.
        sheet: What the reader noticed. Its frame has the columns' names, and need not have their cells.
        notation: The file's decimal mark, and the columns that are in doubt.
        keep: Is given each column as it is to be stored.
        typed_by: Types one column under a decimal mark.
    """
    infos, own_assumptions, worded = [], [], {}
    for position, column in enumerate(columns):
        typed = typed_by(column, notation.decimal)
        # A column in doubt stays text, so that `decimal` can still decide it.
        keep(column if column.name in notation.doubts else typed.column)
        infos.append(_described(typed.info, position, sheet))
        own_assumptions.append(typed.assumptions)
        if typed.info.type == "number" and is_worded(typed.column):
            worded[column.name] = unclear_number(figures(typed.column))
    doubted = quantity_doubts(columns, worded, sheet.semicolons) if any(worded.values()) else ()
    doubts = {name: doubt(name, cell, notation.decimal) for name, cell in worded.items() if cell and name in doubted}
    doubts |= notation.doubts
    assumptions = []
    for info, own in zip(infos, own_assumptions, strict=True):
        if info.type == "number" and info.name in doubts:
            text = f"{doubts[info.name]} Set `decimal` if that is wrong."
            assumptions.append(Assumption(column=info.name, setting="decimal", text=text))
        assumptions += own
    warnings = [*sheet.warnings, *(each.text for each in assumptions)]
    if len(warnings) > MOST_WARNINGS:
        warnings[MOST_WARNINGS:] = [f"There are {len(warnings) - MOST_WARNINGS:,} more warnings."]
    return TableInfo(
        rows=rows,
        columns=infos,
        warnings=warnings,
        decimal=notation.decimal,
        sheets=list(sheet.sheets),
        assumptions=assumptions[:MOST_WARNINGS],
    )


def _described(info: ColumnInfo, position: int, sheet: Sheet) -> ColumnInfo:
    """In a text file, an index is a first column of whole numbers with no name."""
    unnamed = position == 0 and info.name in _INDEX_NAMES and info.whole and sheet.frame.width > 2
    index = unnamed or info.name in sheet.index or UNNAMED_INDEX.fullmatch(info.name)
    return info.model_copy(update={"index": True}) if index else info
