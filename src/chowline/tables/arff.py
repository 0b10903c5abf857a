"""ARFF, the format of Weka and OpenML. SciPy's reader takes neither text columns nor sparse rows."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from chowline.core.phrases import count, quote
from chowline.errors import InputError
from chowline.tables.cells.numbers import read_number
from chowline.tables.delimited import frame_of_rows
from chowline.tables.java_dates import as_iso
from chowline.tables.limits import check_shape
from chowline.tables.sheet import Sheet, column_names
from chowline_schemas.tables import TableLimits

_START = re.compile(rb"(?:\s*+%[^\n]*+)*+\s*+@relation\b", re.IGNORECASE)
_QUOTED = "|".join(rf"{mark}(?:[^{mark}\\]|\\.)*+{mark}" for mark in "'\"")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_CELL = re.compile(rf"[ ]*+((?:\d++\s++)??(?:{_QUOTED})(?=\s*+(?:[,\t%]|$))|[^,\t]*+)[ ]*+(?:(,\t*|\t++,?)|%.*|$)")
_DATE = re.compile(rf"date\s+({_QUOTED}|[^\s%]+)", re.IGNORECASE)
_WEIGHT = re.compile(r"(?<=\})[\s,]*+\{[^{}]*+\}\s*+(%.*)?$")  # after a sparse row
_SPACED_CELL = re.compile(rf"{_QUOTED}|\S+")
_MISSING = ("?", "<null>")  # the second is KEEL's
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@dataclass(frozen=True)
class _Attribute:
    name: str
    levels: list[str]  # empty unless it is nominal
    date_pattern: str  # empty unless it states one


def is_arff(data: bytes) -> bool:
    return _START.match(data) is not None


def read_arff(data: bytes, limits: TableLimits) -> Sheet:
    numbered = enumerate((line.decode(errors="replace").strip() for line in io.BytesIO(data)), 1)
    lines = ((number, line) for number, line in numbered if line and not line.startswith("%"))
    attributes = []
    for _, line in lines:
        if line.lower().startswith("@data"):
            break
        if found := _ATTRIBUTE.match(line):
            name, kind = _unquoted(found[1]), found[2]
            if kind.lower().startswith("relational"):
                raise InputError(f"The ARFF attribute {quote(name)} is relational; only flat tables can be read.")
            levels = _cells(kind[1:].rpartition("}")[0]) if kind.startswith("{") else []
            pattern = _unquoted(date[1]) if (date := _DATE.match(kind)) else ""
            attributes.append(_Attribute(name, list(map(_unquoted, levels)), pattern))
            check_shape(0, len(attributes), limits)
    if not attributes:
        raise InputError("The ARFF file has no `@attribute` lines.")
    frame = frame_of_rows(_rows(lines, attributes), len(attributes), limits)
    frame.columns = column_names(each.name for each in attributes)
    patterns = zip(frame, (each.date_pattern for each in attributes), strict=True)
    frame = frame.with_columns(as_iso(column, pattern) for column, pattern in patterns if pattern)
    # Numbered levels are not a quantity. A column of two stays numbers: it encodes the same, and keeps numeric labels.
    coded = [
        name
        for name, each in zip(frame.columns, attributes, strict=True)
        if len(each.levels) > 2 and all(read_number(level) is not None for level in each.levels)
    ]
    return Sheet(frame.cast(dict.fromkeys(coded, pl.Categorical)))


def _rows(lines: Iterator[tuple[int, str]], attributes: list[_Attribute]) -> Iterator[list[str]]:
    unstated = [each.levels[0] if each.levels else "0" for each in attributes]
    for number, line in lines:
        if line.startswith("{"):
            row = unstated.copy()
            for entry in filter(None, _cells(_WEIGHT.sub("", line)[1:].rpartition("}")[0])):
                place, *cell = entry.split(None, 1)
                if not (cell and place.isdecimal() and len(place) < 10 and int(place) < len(row)):
                    raise InputError(f"Line {number:,} has {quote(entry)}, which is not a column's number and a value.")
                row[int(place)] = cell[0]
        else:
            row = _cells(line)
            if len(row) == 1 and len(attributes) > 1:  # Weka also takes spaces between cells
                row = _SPACED_CELL.findall(row[0])
            if len(row) == len(attributes) + 1 and row[-1][:1] in ("", "{"):  # a spare comma, or the row's weight
                row.pop()
            if len(row) != len(attributes):
                raise InputError(
                    f"Line {number:,} has {count(len(row), 'cell')}, but there are {len(attributes):,} attributes."
                )
        yield ["" if cell in _MISSING else _unquoted(cell) for cell in row]


def _cells(line: str) -> list[str]:
    if not ("'" in line or '"' in line or "\t" in line):
        return [cell.strip() for cell in line.partition(" %")[0].split(",")]
    cells = []
    for found in _CELL.finditer(line):
        cells.append(found[1].strip())
        if found[2] is None:
            break
    return cells


def _unquoted(cell: str) -> str:
    if len(cell) < 2 or cell[0] != cell[-1] or cell[0] not in "'\"":
        return cell
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), cell[1:-1])
