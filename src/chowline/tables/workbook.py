"""Spreadsheets: xlsx, and the xls and ods that the same library reads."""

import io
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from chowline.core.phrases import quote, quote_some
from chowline.errors import InputError
from chowline.tables.cells.missing import fold
from chowline.tables.cells.numbers import EXACT_WHOLE
from chowline.tables.extent import check_binary_workbook, check_xlsx
from chowline.tables.header import HEAD_ROWS, find_header
from chowline.tables.layout import trim
from chowline.tables.limits import check_shape, check_unpacked
from chowline.tables.ods import CONTENT, Range, scan_ods
from chowline.tables.series import frame_of, series_of
from chowline.tables.sheet import Sheet
from chowline.tables.unpacking import DAMAGE, ZIP
from chowline_schemas.tables import ReadOptions, TableLimits


def read_workbook(data: bytes, limits: TableLimits, options: ReadOptions) -> Sheet:
    """The sheet that is named, or else the largest visible one."""
    known_ranges = _measure(data, limits)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
        visible = [about.name for about in sheets if about.visible == SheetVisibleEnum.Visible]
        names = visible if options.sheet is None else [_named(options.sheet, [about.name for about in sheets])]
        loaded = (book.get_sheet_by_name(name, load_merged_cells=known_ranges is None) for name in names)
        chosen = max(loaded, key=lambda sheet: sheet.height * sheet.width, default=None)
        if chosen is None:
            raise InputError("The spreadsheet has no visible sheet.")
        check_shape(chosen.height - HEAD_ROWS, chosen.width, limits)
        grid = chosen.to_python(empty_as_none=True)
        ranges = chosen.merged_cell_ranges if known_ranges is None else known_ranges.get(chosen.name, [])
    except BaseException as error:
        # A panic in the library is no `Exception`, and its class cannot be imported.
        if not isinstance(error, CalamineError | OverflowError) and type(error).__name__ != "PanicException":
            raise
        raise InputError(f"The spreadsheet cannot be read: {error}.") from error
    header = find_header([list(map(_cell, row)) for row in grid[:HEAD_ROWS]], options.header)
    body = grid[header.first_data_row :]
    _fill_merged(body, _within(ranges, chosen, header.first_data_row), limits)
    columns = [_column([row[position] for row in body]) for position in range(len(header.cells))]
    sheet = replace(trim(frame_of(range(len(columns)), columns), header), sheets=tuple(visible))
    if len(names) == 1:
        return sheet
    others = quote_some([name for name in names if name != chosen.name])
    choice = f"Read the largest of {len(names)} sheets, {quote(chosen.name)}; `sheet` can name another: {others}."
    return replace(sheet, warnings=[choice, *sheet.warnings])


def _measure(data: bytes, limits: TableLimits) -> dict[str, list[Range]] | None:
    """Refuse a workbook that would take too much memory. Returns the sheets' merged ranges, if that shows them.

    The library gives none for ods, and parses an xlsx sheet a second time to find them.
    """
    try:
        archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(ZIP) else None
        names = [] if archive is None else archive.namelist()
        if archive is None or any(name.lower().endswith("workbook.bin") for name in names):
            check_binary_workbook(data, limits)
        elif CONTENT in names:
            return scan_ods(archive, limits)
        elif not check_xlsx(archive, limits):
            return {}
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(f"The spreadsheet is damaged, cut off or encrypted: {error}.") from error
    return None


def _named(wanted: str, names: list[str]) -> str:
    matches = [wanted] if wanted in names else [name for name in names if fold(name) == fold(wanted)]
    if not matches:
        raise InputError(f"The workbook has no sheet {quote(wanted)}; it has {quote_some(names, 20)}.")
    return matches[0]


def _within(ranges: list[Range], sheet: CalamineSheet, first_data_row: int) -> list[tuple[range, range]]:
    """The rows and columns of each range that starts among the data, counted from the first cell of the data."""
    first_row, first_column = sheet.start or (0, 0)
    height, first_row = sheet.height - first_data_row, first_row + first_data_row
    found = []
    for (top, left), (bottom, right) in ranges:
        rows = range(top - first_row, min(bottom - first_row + 1, height))
        columns = range(left - first_column, min(right - first_column + 1, sheet.width))
        is_note = top == bottom and columns.start == 0  # merged across the table, it stays one cell
        if rows and columns and rows.start >= 0 and columns.start >= 0 and not is_note:
            found.append((rows, columns))
    if sum(len(rows) * len(columns) for rows, columns in found) > height * sheet.width:
        raise InputError("The spreadsheet is damaged: its merged cells overlap.")
    return found


def _fill_merged(body: list[list[Any]], ranges: list[tuple[range, range]], limits: TableLimits) -> None:
    """Only the first cell of a merged range holds its value."""
    copied = 0
    for rows, columns in ranges:
        value = body[rows.start][columns.start]
        copied += len(str(value)) * len(rows) * len(columns)
        check_unpacked(copied, limits)
        for row in rows:
            body[row][columns.start : columns.stop] = [value] * len(columns)


def _column(cells: Sequence[Any]) -> pl.Series:
    """`_cell` of each. A column of nothing but numbers is settled as a whole, which is several times as fast."""
    if set(map(type, cells)) - {type(None)} != {float}:
        return series_of(list(map(_cell, cells)))
    numbers = pl.Series(cells, dtype=pl.Float64)
    whole = (numbers == numbers.floor()) & (numbers.abs() < EXACT_WHOLE)
    return numbers.cast(pl.Int64) if whole.all() else numbers


def _cell(cell: Any) -> Any:
    """A spreadsheet stores every number as a float and shows the whole ones without a point."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < EXACT_WHOLE:
        return int(cell)
    return None if cell == "" else cell
