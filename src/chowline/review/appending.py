"""One table's rows after another's, where the two files may be written differently."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl

from chowline.core.matrix import Floats
from chowline.core.phrases import quote, quote_some
from chowline.errors import InputError
from chowline.review.row_index import widened
from chowline.tables.cells.column import Cells, column_decimal, figures, read_numbers
from chowline.tables.cells.column_unit import column_unit
from chowline.tables.cells.dates import EPOCH, read_date, shown_day_first
from chowline.tables.cells.levels import read_boolean
from chowline.tables.cells.units import conversion
from chowline.tables.editing import with_cells
from chowline.tables.series import series_of
from chowline.tables.sheet import Sheet
from chowline.tables.table import Table
from chowline_schemas.tables import DecimalMark
from chowline_schemas.training import TrainingSpec


def appended(first: Table, second: Table, spec: TrainingSpec) -> Table:
    """Has the first table's columns. The second may order them otherwise, and may lack those that `spec` ignores."""
    top, bottom = first.frame(), second.frame()
    if lacking := [name for name in top.columns if name not in bottom and name not in spec.ignore]:
        raise InputError(f"The table to append lacks {quote_some(lacking)}.")
    decimals = spec.decimal or first.info.decimal, spec.decimal or second.info.decimal
    types, columns = {info.name: info.type for info in second.info.columns}, []
    for info, upper in zip(first.info.columns, top, strict=True):
        lower = bottom[info.name] if info.name in bottom else upper.clear(len(bottom))
        if lower.null_count() == len(lower):
            lower = upper.clear(len(lower))
        elif info.type == types[info.name] == "number":
            upper, lower = _same_numbers(upper, lower, decimals)
        elif info.type == "date":
            upper, lower = _same_dates(upper, lower)
        elif info.type == "boolean":
            lower = _same_truths(upper, lower)
        columns.append(_joined(upper, lower).alias(info.name))
    extra = [name for name in bottom.columns if name not in top]
    warnings = [f"Left out, since only the appended rows have them: {quote_some(extra)}."] if extra else []
    table = Table.of(Sheet(pl.DataFrame(columns), warnings, semicolons=decimals[0] == ","))
    return replace(table, info=table.info.model_copy(update={"decimal": decimals[0]}))


def _joined(upper: pl.Series, lower: pl.Series) -> pl.Series:
    if upper.dtype != lower.dtype:
        upper, lower = widened(upper), widened(lower)
    if upper.dtype == lower.dtype or (upper.dtype.is_numeric() and lower.dtype.is_numeric()):
        return pl.concat([upper.to_frame("cell"), lower.to_frame("cell")], how="vertical_relaxed").to_series()
    joined = series_of(upper.to_list() + lower.to_list())
    return joined.cast(pl.String).cast(pl.Categorical) if upper.dtype == pl.Categorical else joined


def _same_numbers(
    upper: pl.Series, lower: pl.Series, decimals: tuple[DecimalMark, DecimalMark]
) -> tuple[pl.Series, pl.Series]:
    """Left as they are if both have one decimal mark, so that a cell which is no number is still reported."""
    parts, units = (upper, lower), [column_unit(upper), column_unit(lower)]
    turn = conversion(units[1].name, units[0].name)
    if (all(each.name for each in units) and not turn) or len({each.currency for each in units} - {""}) > 1:
        found = " and ".join(quote(str(each)) for each in units)
        raise InputError(f"Column {quote(upper.name)} is in {found} in the two tables. Convert one of them first.")
    if turn and turn != (1, 0):
        return _in_first_unit(
            upper, lower, read_numbers(lower, decimals[1], units[1])[0] * turn[0] + turn[1], decimals[0]
        )
    marks = {
        column_decimal(figures(part)) or decimal if part.dtype == pl.String else "."
        for part, decimal in zip(parts, decimals, strict=True)
    }
    if len(marks) == 1 and (turn or units[0].fractions) and units[0].currency == units[1].currency:
        return parts
    upper, lower = (
        part if part.dtype.is_numeric() else pl.Series(part.name, read_numbers(part, mark, unit)[0], nan_to_null=True)
        for part, mark, unit in zip(parts, decimals, units, strict=True)
    )
    return upper, lower


def _in_first_unit(
    upper: pl.Series, lower: pl.Series, values: Floats, decimal: DecimalMark
) -> tuple[pl.Series, pl.Series]:
    """Rules and thresholds that were stated for the first table are in its unit."""
    new = {len(upper) + row: float(f"{value:.12g}") for row, value in enumerate(values) if not np.isnan(value)}
    joined = with_cells(upper.extend_constant(None, len(lower)), new, "number", decimal)
    return upper, joined.tail(len(lower)).fill_null(lower)


def _same_dates(upper: pl.Series, lower: pl.Series) -> tuple[pl.Series, pl.Series]:
    """In ISO form, if one table shows that it puts the day first and the other the month."""
    cells = [Cells.of(upper), Cells.of(lower)]
    orders = [shown_day_first(each.values) for each in cells]
    if set(orders) != {True, False}:
        return upper, lower
    upper, lower = (
        series_of(each.by_row(np.array([_iso(cell, bool(order)) for cell in each.values], object)).tolist())
        for each, order in zip(cells, orders, strict=True)
    )
    return upper, lower


def _iso(cell: object, day_first: bool) -> object:
    days = read_date(cell, day_first)
    if days is None or np.isnan(days):
        return cell
    return (EPOCH + timedelta(seconds=round(days * 86_400))).isoformat().removesuffix("T00:00:00+00:00")


def _same_truths(upper: pl.Series, lower: pl.Series) -> pl.Series:
    """`true` becomes `yes` under a column of those; as labels, they would otherwise be two classes."""
    spellings = {read_boolean(cell): cell for cell in upper.drop_nulls().unique(maintain_order=True).reverse()}
    cells = Cells.of(lower)
    respelt = [spellings.get(truth, cell) if (truth := read_boolean(cell)) in (0, 1) else cell for cell in cells.values]
    return series_of(cells.by_row(np.array(respelt, object)).tolist())
