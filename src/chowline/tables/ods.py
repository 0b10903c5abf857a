"""What the spreadsheet library does not tell of an ods file: the memory that it will take, and its merged cells."""

import io
import zipfile
from dataclasses import dataclass, field
from typing import NoReturn
from xml.parsers import expat

from chowline.tables.limits import SHEET_CELL_BYTES, check_unpacked
from chowline_schemas.tables import TableLimits

CONTENT = "content.xml"

Range = tuple[tuple[int, int], tuple[int, int]]  # the row and column of the first cell, and of the last

_CELLS = ("table:table-cell", "table:covered-table-cell")


def scan_ods(archive: zipfile.ZipFile, limits: TableLimits) -> dict[str, list[Range]]:
    """Each sheet's merged ranges. It also refuses XML that is cut off, on which the library would never return."""
    scan, parser = _Scan(limits), expat.ParserCreate("utf-8")
    parser.StartElementHandler, parser.CharacterDataHandler = scan.start, scan.text
    parser.StartDoctypeDeclHandler = _refuse_doctype
    try:
        parser.ParseFile(io.BytesIO(archive.read(CONTENT)))
    except expat.ExpatError as error:
        raise ValueError(str(error)) from error
    return scan.merged


def _refuse_doctype(*_: object) -> NoReturn:
    raise ValueError("it declares a document type")


@dataclass
class _Scan:
    """The library holds every sheet at once. Rows, cells and spaces can each say that they repeat."""

    limits: TableLimits
    merged: dict[str, list[Range]] = field(default_factory=dict)
    ranges: list[Range] = field(default_factory=list)  # the present sheet's
    size: int = 0  # of all text so far, and of the earlier sheets' cells
    height: int = 0  # of the rectangle around the present sheet's values
    width: int = 0
    rows: range = range(0)  # those that the present row stands for
    column: int = 0  # the next cell's
    copies: int = 0  # of the present cell

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self.size += self.height * self.width * SHEET_CELL_BYTES
            self.height, self.width, self.rows = 0, 0, range(0)
            self.ranges = self.merged[attributes.get("table:name", "")] = []
        elif tag == "table:table-row":
            times = _count(attributes, "table:number-rows-repeated")
            self.rows, self.column = range(self.rows.stop, self.rows.stop + times), 0
        elif tag in _CELLS:
            self._cell(attributes)
        elif tag == "text:s":
            self._add(_count(attributes, "text:c"))

    def text(self, text: str) -> None:
        self._add(len(text))

    def _cell(self, attributes: dict[str, str]) -> None:
        top, left = self.rows.start, self.column
        times = _count(attributes, "table:number-columns-repeated")
        self.column += times
        self.copies = 0
        if not any(name.startswith("office:") or name == "table:formula" for name in attributes):
            return  # it is empty
        self.height, self.width = self.rows.stop, max(self.width, self.column)
        self.copies = times * len(self.rows)
        self._add(len(attributes.get("office:string-value", "")) + len(attributes.get("table:formula", "")))
        down, across = (_count(attributes, f"table:number-{way}-spanned") for way in ("rows", "columns"))
        if down * across > 1:
            self.ranges.append(((top, left), (top + down - 1, left + across - 1)))

    def _add(self, characters: int) -> None:
        self.size += characters * self.copies
        check_unpacked(self.size + self.height * self.width * SHEET_CELL_BYTES, self.limits)


def _count(attributes: dict[str, str], name: str) -> int:
    if (number := int(attributes.get(name, 1))) < 0:
        raise ValueError(f"`{name}` is negative")
    return number
