"""Which decimal mark a file uses, for the columns that do not show it themselves."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import polars as pl

from chowline.core.phrases import figure, quote
from chowline.tables.cells.column import column_decimal, figures, has_digits, is_plain, unclear_number
from chowline.tables.cells.numbers import common_unit, read_number
from chowline.tables.sheet import Sheet
from chowline_schemas.tables import DecimalMark


@dataclass(frozen=True)
class Notation:
    decimal: DecimalMark
    doubts: dict[str, str]  # for each column that could be read another way, a warning


def find_notation(sheet: Sheet) -> Notation:
    """A comma, if it is the only mark that the columns show, or if semicolons separate cells such as `1,234`."""
    texts = [column for column in sheet.frame if column.dtype == pl.String]
    has_commas = sheet.commas and texts and pl.concat(texts).str.contains(",", literal=True).any()
    if not (has_commas or sheet.semicolons):
        return Notation(".", {})
    return notation_of(sheet.frame, sheet.semicolons)


def notation_of(columns: Iterable[pl.Series], semicolons: bool) -> Notation:
    """As `find_notation`, with one column in hand at a time."""
    shown, unclear, has_floats = set[str](), {}, False
    for column in columns:
        has_floats |= column.dtype.is_float()
        if column.dtype == pl.String and has_digits(column):
            if mark := column_decimal(column):
                shown.add(mark)
            elif cell := unclear_number(column):
                unclear[column.name] = cell
    commas = any("," in cell for cell in unclear.values())
    if not (commas or semicolons or "," in shown):
        return Notation(".", {})
    if has_floats:
        shown.add(".")
    if shown == {"."}:
        return Notation(".", {})
    decimal: DecimalMark = "," if shown == {","} or (commas and semicolons) else "."
    doubts = {name: doubt(name, cell, decimal) for name, cell in unclear.items() if shown != {","} or "." in cell}
    return Notation(decimal, doubts)


def is_worded(column: pl.Series) -> bool:
    """Whether a unit may hide a cell such as `1,200 sq ft` from `find_notation`, in a column of numbers."""
    return column.dtype == pl.String and not is_plain(column)


def quantity_doubts(columns: Iterable[pl.Series], worded: Collection[str], semicolons: bool) -> Collection[str]:
    """The columns that are in doubt once those that are `worded` have lost their units."""
    return notation_of((figures(each) if each.name in worded else each for each in columns), semicolons).doubts


def doubt(name: str, cell: str, decimal: DecimalMark) -> str:
    value = read_number(cell, decimal, common_unit([cell])) or 0.0
    return f"{quote(cell)} in column {quote(name)} can be read two ways, and was read as {figure(value)}."
