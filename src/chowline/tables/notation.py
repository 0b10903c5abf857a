"""Which decimal mark a file uses, for the columns that do not show it themselves."""

from dataclasses import dataclass, replace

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
    marks = {column.name: column_decimal(column) for column in texts if has_digits(column)}
    unclear = {name: cell for name, mark in marks.items() if not mark and (cell := unclear_number(sheet.frame[name]))}
    shown = {mark for mark in marks.values() if mark}
    commas = any("," in cell for cell in unclear.values())
    if not (commas or sheet.semicolons or "," in shown):
        return Notation(".", {})
    if any(dtype.is_float() for dtype in sheet.frame.dtypes):
        shown.add(".")
    if shown == {"."}:
        return Notation(".", {})
    decimal: DecimalMark = "," if shown == {","} or (commas and sheet.semicolons) else "."
    doubts = {name: doubt(name, cell, decimal) for name, cell in unclear.items() if shown != {","} or "." in cell}
    return Notation(decimal, doubts)


def quantity_doubts(sheet: Sheet, numbers: list[pl.Series], decimal: DecimalMark) -> dict[str, str]:
    """Warnings for the `numbers` columns whose unit hides a cell such as `1,200 sq ft` from `find_notation`."""
    worded = [each for each in numbers if each.dtype == pl.String and not is_plain(each)]
    if not (unclear := {each.name: cell for each in worded if (cell := unclear_number(figures(each)))}):
        return {}
    doubted = find_notation(replace(sheet, frame=sheet.frame.with_columns(map(figures, worded)))).doubts
    return {name: doubt(name, cell, decimal) for name, cell in unclear.items() if name in doubted}


def doubt(name: str, cell: str, decimal: DecimalMark) -> str:
    value = read_number(cell, decimal, common_unit([cell])) or 0.0
    return f"{quote(cell)} in column {quote(name)} can be read two ways, and was read as {figure(value)}."
