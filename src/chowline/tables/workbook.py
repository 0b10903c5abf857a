"""Spreadsheets: xlsx, and the xls and ods that the same library reads."""

import io
from dataclasses import replace
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from chowline.core.phrases import quote, quote_some
from chowline.errors import InputError
from chowline.tables.cells.missing import fold
from chowline.tables.cells.numbers import EXACT_WHOLE
from chowline.tables.extent import check_extent
from chowline.tables.header import HEAD_ROWS, find_header
from chowline.tables.layout import trim
from chowline.tables.limits import check_shape, check_unpacked
from chowline.tables.series import frame_of, series_of
from chowline.tables.sheet import Sheet
from chowline_schemas.tables import ReadOptions, TableLimits


def read_workbook(data: bytes, limits: TableLimits, options: ReadOptions) -> Sheet:
    """The sheet that is named, or else the largest visible one."""
    check_extent(data, limits)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
        visible = [about.name for about in sheets if about.visible == SheetVisibleEnum.Visible]
        names = visible if options.sheet is None else [_named(options.sheet, [about.name for about in sheets])]
        chosen = max(
            (_loaded(book, name) for name in names), key=lambda sheet: sheet.height * sheet.width, default=None
        )
        if chosen is None:
            raise InputError("The spreadsheet has no visible sheet.")
        check_shape(chosen.height - HEAD_ROWS, chosen.width, limits)
        grid = [[_cell(cell) for cell in row] for row in chosen.to_python()]
    except BaseException as error:
        # A panic in the library is no `Exception`, and its class cannot be imported.
        if not isinstance(error, CalamineError | OverflowError) and type(error).__name__ != "PanicException":
            raise
        raise InputError(f"The spreadsheet cannot be read: {error}.") from error
    header = find_header(grid[:HEAD_ROWS], options.header)
    _fill_merged(grid, chosen, header.first_data_row, limits)
    body = grid[header.first_data_row :]
    columns = [series_of([row[position] for row in body]) for position in range(len(header.cells))]
    sheet = replace(trim(frame_of(range(len(columns)), columns), header), sheets=tuple(visible))
    if len(names) == 1:
        return sheet
    others = quote_some([name for name in names if name != chosen.name])
    choice = f"Read the largest of {len(names)} sheets, {quote(chosen.name)}; `sheet` can name another: {others}."
    return replace(sheet, warnings=[choice, *sheet.warnings])


def _loaded(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # in ods
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _named(wanted: str, names: list[str]) -> str:
    matches = [wanted] if wanted in names else [name for name in names if fold(name) == fold(wanted)]
    if not matches:
        raise InputError(f"The workbook has no sheet {quote(wanted)}; it has {quote_some(names, 20)}.")
    return matches[0]


def _fill_merged(grid: list[list[Any]], sheet: CalamineSheet, first_data_row: int, limits: TableLimits) -> None:
    """Only the first cell of a merged range holds its value. A note merged across the table stays one cell."""
    try:
        ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return
    row_offset, column_offset = sheet.start or (0, 0)
    budget = sheet.height * sheet.width  # ranges do not overlap in a sound file
    copied = 0
    for (top, left), (bottom, right) in ranges:
        top, left = top - row_offset, left - column_offset
        if not (first_data_row <= top < len(grid) and 0 <= left < sheet.width) or (
            left == 0 and bottom - row_offset == top
        ):
            continue
        value, width = grid[top][left], max(0, min(right - column_offset + 1, sheet.width) - left)
        rows = grid[top : max(top, bottom - row_offset + 1)]
        if (budget := budget - len(rows) * max(width, 1)) < 0:
            raise InputError("The spreadsheet is damaged: its merged cells overlap.")
        check_unpacked(copied := copied + len(str(value)) * len(rows) * width, limits)
        for row in rows:
            row[left : left + width] = [value] * width


def _cell(cell: Any) -> Any:
    """A spreadsheet stores every number as a float and shows the whole ones without a point."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < EXACT_WHOLE:
        return int(cell)
    return None if cell == "" else cell
