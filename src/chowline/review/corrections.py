"""New cells in a table, from a person or from a repair."""

import math
from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Any

import numpy as np
import polars as pl

from chowline.core.phrases import nearest_name, quote
from chowline.encoding.rows.base import Notes
from chowline.encoding.rows.frame import FrameRows
from chowline.encoding.rows.marks import marks_of
from chowline.errors import InputError
from chowline.review.standing import Standing
from chowline.tables.cells.column import figures
from chowline.tables.cells.column_unit import column_unit
from chowline.tables.cells.dates import EPOCH, read_date
from chowline.tables.cells.levels import MISSING, level_keys, read_boolean
from chowline.tables.cells.missing import is_missing
from chowline.tables.cells.numbers import reads_both_ways
from chowline.tables.cells.quantities import Unit, read_quantity
from chowline.tables.cells.vectors import read_vector
from chowline.tables.editing import with_cells
from chowline.tables.table import Table
from chowline_schemas.review import Cell, Decision
from chowline_schemas.tables import ColumnInfo, ColumnType, DecimalMark, TableInfo
from chowline_schemas.training import TrainingSpec

CellsByColumn = dict[str, Mapping[int, Cell]]  # by column, and then by row

NOTATION_ROWS = 10_000  # enough to show how a column is written


def check_corrections(info: TableInfo, spec: TrainingSpec) -> None:
    """Refuse what can be refused without reading a cell."""
    names = {column.name: None for column in info.columns}
    for decision in spec.decisions:
        if decision.label is not None and not spec.target:
            raise InputError(f"Row {decision.row:,} cannot be relabelled, since there is no target.")
        for name, cell in (decision.cells or {}).items():
            if name not in names:
                raise InputError(f"`cells` names {quote(name)}, which is not a column. {nearest_name(name, names)}")
            if name == spec.target and cell is None:
                raise InputError(f"The label of row {decision.row:,} cannot be made blank. Drop the row instead.")


def checked_values(table: Table, spec: TrainingSpec) -> list[Decision]:
    """The spec's decisions, unless one has a value that its column cannot hold. The cost does not grow with the table.

    A number in its column's own notation becomes a plain one, which means the same in any later table.
    """
    standing, head = Standing.of(spec), table.cells.lazy().head(NOTATION_ROWS)
    new: CellsByColumn = {**standing.cells_by_column(), spec.target: standing.labels()}
    notations: dict[str, tuple[DecimalMark, Unit]] = {}
    for info in table.info.columns:
        if cells := new.get(info.name):
            _values(cells, column := head.select(info.name).collect().to_series(), info, spec)
            if _kind(info, spec) == "number":
                marks = marks_of(column, spec.decimal or table.info.decimal)
                notations[info.name] = "," if marks.startswith(",") else ".", column_unit(column)

    def plain(name: str, cell: Cell) -> Cell:
        is_local = (
            name in notations
            and isinstance(cell, str)
            and ("," in cell or reads_both_ways(figures(pl.Series([cell]))[0] or ""))
        )
        return read_quantity(cell, *notations[name]) if is_local else cell

    def settled(decision: Decision) -> Decision:
        cells = decision.cells and {name: plain(name, cell) for name, cell in decision.cells.items()}
        return decision.model_copy(update={"label": plain(spec.target, decision.label), "cells": cells})

    return list(map(settled, spec.decisions)) if notations else spec.decisions


def corrected(table: Table, new: Mapping[str, Mapping[int, Cell]], spec: TrainingSpec) -> Table:
    columns = []
    for info in table.info.columns:
        if cells := new.get(info.name):
            column = table.cells.lazy().select(info.name).collect().to_series()
            values = _values(cells, column, info, spec)
            edited = with_cells(column, values, _kind(info, spec), spec.decimal or table.info.decimal)
            columns.append(
                edited.cast(column.dtype) if column.dtype.is_float() and edited.dtype.is_numeric() else edited
            )
    return replace(table, cells=table.cells.with_columns(columns)) if columns else table


def repaired(table: Table, repairs: pl.DataFrame, spec: TrainingSpec) -> Table:
    """`repairs` has a `row` and the fields of `RepairedCell`. A cell that keeps its value keeps its text too."""
    new: CellsByColumn = {}
    rows = FrameRows(table.cells, table.info.rows, spec.decimal or table.info.decimal)
    for (name,), cells in repairs.group_by("column"):
        position, number = rows.names.index(name), pl.col("number")
        changed = number.is_null()  # a repair gives a new number only to a column of numbers
        if _kind(table.info.columns[position], spec) == "number":
            given = rows.numbers(np.array([position]), [name], [rows.unit(position)], Notes(strict=False))[:, 0]
            changed = number.ne_missing(pl.Series(given[cells["row"].to_numpy()], nan_to_null=True))
        found = cells.filter(changed).select("row", "number", "level").iter_rows()
        new[name] = {row: value if level is None else level for row, value, level in found}
    return corrected(table, new, spec)


def _kind(info: ColumnInfo, spec: TrainingSpec) -> ColumnType:
    kind = spec.column_types.get(info.name, info.type)
    return "category" if info.name == spec.target and (spec.task == "classification" or kind != "number") else kind


def _values(cells: Mapping[int, Cell], column: pl.Series, info: ColumnInfo, spec: TrainingSpec) -> dict[int, Any]:
    """The cells as `with_cells` takes them."""
    kind, unit = _kind(info, spec), column_unit(column)
    if info.name == spec.target:
        return _numbers(cells, unit) if kind == "number" else _classes(cells, column)
    values: dict[int, Any] = {}
    for row, cell in cells.items():
        if cell is None or kind in ("category", "text"):
            values[row] = cell
        elif is_missing(cell):
            values[row] = None
        elif (value := _value(cell, kind, unit, column, info, spec)) is not None:
            values[row] = value
        else:
            raise InputError(f"The new {quote(info.name)} of row {row:,}, {quote(cell)}, is not a {kind}.")
    return values


def _numbers(labels: Mapping[int, Cell], unit: Unit) -> dict[int, Any]:
    for row, label in labels.items():
        if (number := read_quantity(label, ".", unit)) is None or math.isnan(number):
            raise InputError(f"The new label of row {row:,}, {quote(label)}, is not a number.")
    return dict(labels)


def _classes(labels: Mapping[int, Cell], column: pl.Series) -> dict[int, Any]:
    for row, key in zip(labels, level_keys([*labels.values(), *column.unique()]), strict=False):
        if key == MISSING:
            raise InputError(f"The new label of row {row:,} is empty.")
    return dict(labels)


def _value(cell: Cell, kind: ColumnType, unit: Unit, column: pl.Series, info: ColumnInfo, spec: TrainingSpec) -> Any:
    """None if the column cannot hold it."""
    if kind == "number":
        return None if read_quantity(cell, ".", unit) is None else cell
    if kind == "boolean":
        if (truth := read_boolean(cell)) is None:
            return None
        return next((each for each in column.drop_nulls().unique() if read_boolean(each) == truth), cell)
    if kind == "date":
        if (days := read_date(cell, bool(spec.day_first))) is None:
            days = read_date(cell, not spec.day_first)
        if days is None or not column.dtype.is_temporal():
            return None if days is None else cell
        return pl.Series([EPOCH + timedelta(days)]).dt.round("1ms").cast(column.dtype).item()
    if (vector := read_vector(cell)) is None or len(vector) != info.length:
        return None
    return vector.tolist() if column.dtype == pl.List else cell
