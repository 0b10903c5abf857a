"""How much memory a workbook will take, found before the library takes it.

The library holds the whole rectangle around a sheet's values, and a copy of a shared text for each cell that has it.
"""

import io
import re
import zipfile
from collections.abc import Iterator

from chowline.errors import InputError
from chowline.tables.limits import check_unpacked
from chowline.tables.unpacking import DAMAGE, ZIP
from chowline_schemas.tables import TableLimits

BINARY_WORKBOOK_BYTES = 2**26  # xls and xlsb are not measured, so they must never pass for small

_CELL_BYTES = 32  # for every cell of the rectangle, empty or not
_CELL = rb"<(?:\w++:)?c"
_CONTENT = rb"[^<>]*+(?<!/)>\s*+<(?!/)"
# A sheet's stated dimension will not do: it may be absent or false, and it counts cells that are only formatted.
_PLACED_VALUE = re.compile(_CELL + rb"""\s[^<>]*?\br=["']([A-Za-z]{1,7})(\d{1,10})["']""" + _CONTENT)
_UNPLACED_CELL = re.compile(_CELL + rb"(?=[\s/>])(?![^<>]*?\br=)")
_ROW = re.compile(rb"""<(?:\w++:)?row(?=[\s/>])(?:[^<>]*?\br=["'](\d{1,10}))?""")
_SHARED_TEXT = re.compile(rb"<(?:\w++:)?si[\s/>]")
_SHARED_VALUE = re.compile(rb"""\bt=["']s["'][^<>]*+>\s*+<(?:\w++:)?v>\s*+(\d{1,10})""")
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(\s[^<>]*+)?/?>")
_ODS_REPEAT = re.compile(rb"""-repeated=["'](\d{1,12})""")
_PIECE_BYTES = 2**22


def check_extent(data: bytes, limits: TableLimits) -> None:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(ZIP) else None
        if archive is None or "xl/workbook.bin" in archive.namelist():
            check_unpacked(BINARY_WORKBOOK_BYTES, limits)
        elif "content.xml" in archive.namelist():
            check_unpacked(_ods_bytes(archive.read("content.xml")), limits)
        else:
            shared = [name for name in archive.namelist() if name.lower().endswith("sharedstrings.xml")]
            lengths = [len(text) for name in shared for text in _SHARED_TEXT.split(archive.read(name))[1:]]
            for name in set(archive.namelist()).difference(shared):
                for size in _xlsx_sizes(archive.read(name), lengths):
                    check_unpacked(size, limits)
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(f"The spreadsheet is damaged, cut off or encrypted: {error}.") from error


def _xlsx_sizes(sheet: bytes, lengths: list[int]) -> Iterator[int]:
    """The size so far, some rows at a time. `lengths` are those of the shared texts."""
    rows: set[int] = set()
    columns: set[int] = set()
    text = start = 0
    while start < len(sheet):
        end = found.start() if (found := _ROW.search(sheet, start + _PIECE_BYTES)) else len(sheet)
        if values := _PLACED_VALUE.findall(sheet, start, end):
            letters, numbers = zip(*values, strict=True)
            rows = {pick([*rows, *map(int, set(numbers))]) for pick in (min, max)}
            columns |= set(map(_column_number, set(letters)))
            yield (max(rows) - min(rows) + 1) * (max(columns) - min(columns) + 1) * _CELL_BYTES
        yield (
            text := text
            + sum(lengths[at] for at in map(int, _SHARED_VALUE.findall(sheet, start, end)) if at < len(lengths))
        )
        start = end
    if _UNPLACED_CELL.search(sheet):  # such a cell follows the one before it
        _, *parts = _ROW.split(sheet)
        height = max([*rows, *(int(number or 0) for number in parts[::2])], default=0) + parts[::2].count(None)
        width = max(columns, default=0) + max((len(_UNPLACED_CELL.findall(row)) for row in parts[1::2]), default=0)
        yield height * width * _CELL_BYTES


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def _ods_bytes(content: bytes) -> int:
    """Here the library holds every sheet at once, and rows and cells can say that they repeat."""
    earlier = row = column = height = width = text = copies = end = 0
    row_times = 1
    for tag in _ODS_TAG.finditer(content):
        text, copies, end = text + copies * (tag.start() - end), 0, tag.end()
        times = int(repeat[1]) if (repeat := _ODS_REPEAT.search(tag[0])) else 1
        if tag[1] == b"table":
            earlier, row, height, width = earlier + height * width, 0, 0, 0
        elif tag[1] == b"table-row":
            row, column, row_times = row + times, 0, times
        else:
            column += times
            if b"value-type" in tag[0]:
                height, width, copies = row, max(width, column), times * row_times - 1
    return (earlier + height * width) * _CELL_BYTES + text + copies * (len(content) - end)
