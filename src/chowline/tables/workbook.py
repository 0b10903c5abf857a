"""Spreadsheets: xlsx, and the xls and ods that the same library reads."""

import io
import re
import zipfile
from dataclasses import replace
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from chowline.core.phrases import quote
from chowline.errors import InputError
from chowline.tables.layout import HEAD_ROWS, find_header, trim
from chowline.tables.limits import check_shape, check_unpacked
from chowline.tables.series import frame_of, series_of
from chowline.tables.sheet import Sheet
from chowline_schemas.tables import TableLimits

_LAST_CELL = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')
_CELL_BYTES = 32  # calamine holds every cell of a sheet's rectangle, empty or not


def check_archive(archive: zipfile.ZipFile, limits: TableLimits) -> None:
    check_unpacked(sum(member.file_size for member in archive.infolist()), limits)
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            with archive.open(name) as member:
                last = _LAST_CELL.search(member.read(4096))
            if last:
                columns = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(last[1])))
                check_unpacked(columns * int(last[2]) * _CELL_BYTES, limits)


def read_workbook(data: bytes, limits: TableLimits) -> Sheet:
    """The largest visible sheet."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [
            about.name
            for about in book.sheets_metadata
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
        ]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        chosen = max(sheets, key=lambda sheet: sheet.height * sheet.width, default=None)
    except CalamineError as error:
        raise InputError(f"The spreadsheet cannot be read: {error}.") from error
    if chosen is None:
        raise InputError("The spreadsheet has no visible sheet.")
    check_shape(chosen.height - HEAD_ROWS, chosen.width, limits)
    grid = [[_cell(cell) for cell in row] for row in chosen.to_python()]
    header = find_header(grid[:HEAD_ROWS])
    body = grid[header.first_data_row :]
    columns = [series_of([row[position] for row in body]) for position in range(len(header.cells))]
    sheet = trim(frame_of(range(len(columns)), columns), header)
    if len(names) == 1:
        return sheet
    return replace(sheet, warnings=[f"Read the largest of {len(names)} sheets, {quote(chosen.name)}.", *sheet.warnings])


def _cell(cell: Any) -> Any:
    """A spreadsheet stores every number as a float and shows the whole ones without a point."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return None if cell == "" else cell
