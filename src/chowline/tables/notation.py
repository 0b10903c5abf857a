"""Which decimal mark a file uses, for the columns that do not show it themselves."""

from dataclasses import dataclass

import polars as pl

from chowline.core.phrases import figure, quote
from chowline.tables.cells.column import column_decimal, has_digits, sample_texts
from chowline.tables.cells.numbers import common_unit, read_number, reads_both_ways
from chowline.tables.sheet import Sheet
from chowline_schemas.tables import DecimalMark


@dataclass(frozen=True)
class Notation:
    decimal: DecimalMark
    doubts: dict[str, str]  # for each column that could be read another way, a warning


def find_notation(sheet: Sheet) -> Notation:
    unclear: dict[str, str] = {}
    others: list[pl.Series] = []
    for column in sheet.frame:
        if column.dtype == pl.String and has_digits(column):
            examples = column.filter(column.str.contains(r"^\D{0,3}[1-9]\d{0,2}[.,]\d{3}\D*$")).head(1)
            if len(examples) and reads_both_ways(examples[0]) and column_decimal(column) is None:
                unclear[column.name] = examples[0]
            else:
                others.append(column)
    commas = any("," in example for example in unclear.values())
    if not (unclear and (commas or sheet.semicolons or any(map(_has_comma, others)))):
        return Notation(".", {})
    shown = {column_decimal(column) for column in others} - {None}
    if any(dtype.is_float() for dtype in sheet.frame.dtypes):
        shown.add(".")
    if shown == {"."}:
        return Notation(".", {})
    decimal: DecimalMark = "," if shown == {","} or (commas and sheet.semicolons) else "."
    doubts = {
        name: f"{quote(example)} in column {quote(name)} can be read two ways, and was read as "
        f"{figure(read_number(example, decimal, common_unit([example])) or 0.0)}."
        for name, example in unclear.items()
        if shown != {","} or "." in example
    }
    return Notation(decimal, doubts)


def _has_comma(column: pl.Series) -> bool:
    return any("," in text for text in sample_texts(column))
