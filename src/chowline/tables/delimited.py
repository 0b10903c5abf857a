"""CSV, TSV and their kin."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import dropwhile, islice

import polars as pl

from chowline.core.phrases import count
from chowline.errors import InputError
from chowline.tables.layout import HEAD_ROWS, Header, find_header, is_blank, trim
from chowline.tables.limits import check_shape, most_rows
from chowline.tables.sheet import Sheet
from chowline.tables.shortcuts import number_dtypes
from chowline_schemas.tables import TableLimits

SEPARATORS = "\t;,|"
NO_SEPARATOR = "\x1f"  # for a file of one column
HEAD_BYTES = 2**20
SPARE_ROWS = 1000  # blank rows and totals are read, but do not count against the limit

_SEPARATOR_LINE = re.compile(rb'"?sep=([\t;,|])"?[\t;,|]*\r?\n')
_ONE_COLUMN_OF_DECIMALS = re.compile(rb"[^,;\t|\n]+(?=.*,)(\n-?(\d+(,\d+)?)?\r?)+", re.DOTALL)

csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quoted: bool = True

    def rows(self, data: bytes, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each row, with the number of the line on which it starts."""
        reader = csv.reader(
            io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace", newline=""),
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )
        line = 1
        try:
            for row in reader:
                yield line, row
                line = reader.line_num + 1
        except csv.Error as error:
            raise _QuoteError(
                f"A quotation mark on line {line:,} is not closed at the end of its cell. "
                'Put the whole cell in quotes, and write "" for a quotation mark inside it.'
            ) from error


class _QuoteError(InputError):
    pass


def read_delimited(data: bytes, limits: TableLimits) -> Sheet:
    stated = _SEPARATOR_LINE.match(data)
    if stated:
        data = b"\n" + data[stated.end() :]
    dialect = _Dialect(stated[1].decode() if stated else _find_separator(data[:HEAD_BYTES]))
    head = list(islice(dialect.rows(data[: 8 * HEAD_BYTES]), HEAD_ROWS))
    header = find_header([row for _, row in head])
    check_shape(0, sum(not is_blank(name) for name in header.cells), limits)
    if header.first_data_row == len(head):
        return trim(pl.DataFrame(schema=_schema(len(header.cells), {})), header)
    frame = _read_body(data, dialect, header, head[header.first_data_row :], limits)
    sheet = trim(frame, header)
    notes = _short_rows(data, dialect, header, sheet.frame)
    return replace(sheet, warnings=sheet.warnings + notes, semicolons=dialect.separator == ";")


def _find_separator(head: bytes) -> str:
    """The mark that cuts most of the first rows into the same number of cells; of equals, the most cells."""
    if _ONE_COLUMN_OF_DECIMALS.fullmatch(head[:2000].rpartition(b"\n")[0]):
        return NO_SEPARATOR

    def fit(separator: str) -> tuple[float, int]:
        rows = islice(_Dialect(separator).rows(head), HEAD_ROWS)
        widths = [len(row) for _, row in rows if "".join(row).strip()]
        common = Counter(width for width in widths if width > 1).most_common(1)
        below_titles = list(dropwhile(lambda width: width == 1, widths))
        if not common or (widths[0] == 1 and below_titles.count(1) > len(below_titles) / 4):
            return 0, 0
        width, agreeing = common[0]
        return (agreeing + (widths[0] == width) / 2) / len(widths), width  # the header counts for more

    fits = {mark: fit(mark) for mark in SEPARATORS if mark.encode() in head}
    return max((mark for mark in fits if fits[mark][1]), key=fits.__getitem__, default=NO_SEPARATOR)


def _schema(width: int, numbers: Mapping[int, type[pl.DataType]]) -> dict[str, type[pl.DataType]]:
    return {str(position): numbers.get(position, pl.String) for position in range(width)}


def _read_body(
    data: bytes, dialect: _Dialect, header: Header, head: list[tuple[int, list[str]]], limits: TableLimits
) -> pl.DataFrame:
    """`head` holds the first data rows."""
    width = len(header.cells)
    most = most_rows(width, limits) + SPARE_ROWS

    def parse(source: bytes, skip: int, numbers: Mapping[int, type[pl.DataType]]) -> pl.DataFrame:
        scan = pl.scan_csv(
            source,
            has_header=False,
            separator=dialect.separator,
            skip_lines=skip,
            schema=_schema(width, numbers),
            missing_columns="insert",
            raise_if_empty=False,
        )
        if len(source) >= most and source.count(b"\n") >= most:
            check_shape(scan.select(pl.len()).collect().item(), width, limits)
        return scan.collect()

    # Where polars fails, the slower parser below either mends the file or names the line at fault.
    if f'{dialect.separator} "'.encode() not in data[:HEAD_BYTES]:  # polars would keep these quotes
        numbers = number_dtypes([row for _, row in head if len(row) == width], data, dialect.separator)
        for as_numbers in [numbers, {}] if numbers else [{}]:
            with suppress(pl.exceptions.PolarsError):
                return parse(data, head[0][0] - 1, as_numbers)
    try:
        return parse(_mend(data, dialect, header, most), 0, {})
    except _QuoteError:
        if dialect.separator != "\t":
            raise
    return parse(_mend(data, replace(dialect, quoted=False), header, most), 0, {})


def _mend(data: bytes, dialect: _Dialect, header: Header, most: int) -> bytes:
    """The data rows in strict CSV. Stray quotes within cells, padding and spare separators do no harm."""
    width, out = len(header.cells), io.StringIO()
    writer = csv.writer(out, delimiter=dialect.separator)
    for line, row in islice(dialect.rows(data, strict=True), header.first_data_row, header.first_data_row + most):
        if not all(map(is_blank, row[width:])):
            raise InputError(
                f"Line {line:,} has {len(row):,} cells, but the header has {width:,}. "
                f"A cell that holds {_spoken(dialect.separator)} must be in quotes."
            )
        writer.writerow(row[:width])
    return out.getvalue().encode()


def _short_rows(data: bytes, dialect: _Dialect, header: Header, frame: pl.DataFrame) -> list[str]:
    """Polars pads short rows silently, but they can mean a cut-off file or a lost separator."""
    width = len(header.cells)
    if frame.width != width or not (gaps := frame[:, -1].null_count()):
        return []
    endings = [dialect.separator.encode() + ending for ending in (b"\n", b"\r\n", b'""\n', b'""\r\n')]
    if gaps <= sum(map(data.count, endings)):
        return []
    rows = islice(dialect.rows(data), header.first_data_row, None)
    short = [line for line, row in rows if len(row) < width and "".join(row).strip()]
    if not short:
        return []
    return [f"Fewer cells than the header has in {count(len(short), 'row')}, first on line {short[0]:,}."]


def _spoken(separator: str) -> str:
    return {"\t": "a tab", ";": "a semicolon", ",": "a comma", "|": "a bar"}.get(separator, "the separator")
