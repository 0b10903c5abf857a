"""How large a workbook's sheets are, found before the library sets aside the whole rectangle around their values."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from chowline.errors import InputError
from chowline.tables.limits import check_unpacked
from chowline.tables.unpacking import BLOCK_BYTES, ZIP
from chowline_schemas.tables import TableLimits

_CELL_BYTES = 32  # for every cell of the rectangle, empty or not
# A sheet's stated dimension will not do: it may be absent or false, and it counts cells that are only formatted.
_XLSX_VALUE = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Za-z]{1,7})(\d{1,10})["'][^>]*+(?<!/)>\s*+<(?!/)""")
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(\s[^>]*+)?/?>")
_ODS_REPEAT = re.compile(rb"""-repeated=["'](\d{1,12})""")


def check_extent(data: bytes, limits: TableLimits) -> None:
    """An xls file needs no check, since its sheets end at 65,536 by 256."""
    if not data.startswith(ZIP):
        return
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        for name in archive.namelist():
            if name.endswith(".xml") and (name == "content.xml" or "sheets/" in name):
                with archive.open(name) as member:
                    for cells in (_ods_extents if name == "content.xml" else _xlsx_extents)(member):
                        check_unpacked(cells * _CELL_BYTES, limits)
    except (EOFError, OSError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"The spreadsheet is damaged, cut off or encrypted: {error}.") from error


def _blocks(member: IO[bytes]) -> Iterator[bytes]:
    """Each ends before a tag. One cell's tags may be cut apart, so each also repeats the last tag before it."""
    rest = b""
    while block := member.read(BLOCK_BYTES):
        block = rest + block
        cut = max(block.rfind(b"<"), 0)
        yield block[: cut + 2]
        rest = block[max(block.rfind(b"<", 0, cut), cut - 1000, 0) :][-BLOCK_BYTES:]
    yield rest


def _xlsx_extents(member: IO[bytes]) -> Iterator[int]:
    rows: set[int] = set()
    columns: set[int] = set()
    for block in _blocks(member):
        if found := _XLSX_VALUE.findall(block):
            letters, numbers = zip(*found, strict=True)
            rows = {pick([*rows, *map(int, set(numbers))]) for pick in (min, max)}
            columns |= set(map(_column_number, set(letters)))
            yield (max(rows) - min(rows) + 1) * (max(columns) - min(columns) + 1)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def _ods_extents(member: IO[bytes]) -> Iterator[int]:
    """The library holds every sheet at once."""
    earlier = row = column = height = width = 0
    for tag in _ODS_TAG.finditer(member.read()):
        times = int(repeat[1]) if (repeat := _ODS_REPEAT.search(tag[0])) else 1
        if tag[1] == b"table":
            earlier, row, height, width = earlier + height * width, 0, 0, 0
        elif tag[1] == b"table-row":
            row, column = row + times, 0
        else:
            column += times
            if b"value-type" in tag[0]:
                height, width = row, max(width, column)
    yield earlier + height * width
