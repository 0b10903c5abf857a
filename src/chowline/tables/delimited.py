"""CSV, TSV and their kin."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import polars as pl

from chowline.core.phrases import count
from chowline.errors import InputError
from chowline.tables.dialect import HEAD_BYTES, SEPARATORS, SPACE, Dialect, QuoteError, find_dialect
from chowline.tables.export import restored
from chowline.tables.header import HEAD_ROWS, Header, find_header, is_blank
from chowline.tables.layout import COMMENT, trim
from chowline.tables.limits import SPARE_ROWS, check_shape, check_unpacked, most_rows
from chowline.tables.sheet import Sheet
from chowline_schemas.tables import TableLimits


def read_delimited(data: bytes, limits: TableLimits, has_header: bool | None) -> Sheet:
    data, dialect = find_dialect(data)
    header, first_line = read_header(data, dialect, limits, has_header)
    if first_line is None:
        return trim(pl.DataFrame(schema=_schema(len(header.cells))), header)
    sheet = trim(read_body(data, dialect, header, first_line, limits), header)
    notes = short_row_warnings(short_lines(data, dialect, header, sheet.frame))
    semicolons, commas = dialect.separator == ";", may_hold_commas(data, dialect)
    return replace(sheet, warnings=sheet.warnings + notes, semicolons=semicolons, commas=commas)


def read_header(data: bytes, dialect: Dialect, limits: TableLimits, stated: bool | None) -> tuple[Header, int | None]:
    """The header, and the line on which the rows start: None if there are no rows. `stated` is the user's `header`."""
    head = list(islice(dialect.rows(data[: 8 * HEAD_BYTES]), HEAD_ROWS))
    header = find_header([row for _, row in head], stated, dialect.lines_above)
    check_shape(0, sum(not is_blank(name) for name in header.cells), limits)
    if header.first_data_row == len(head):
        return header, None
    first_line, first_row = head[header.first_data_row]
    cells = restored(pl.Series(header.cells, dtype=pl.String)).to_list() if b"'" in data else header.cells
    if dialect.separator == SPACE and len(first_row) == len(cells) + 1:
        cells = ["", *cells]  # R writes no name above its rows' names
    return replace(header, cells=cells), first_line


def read_body(data: bytes, dialect: Dialect, header: Header, first_line: int, limits: TableLimits) -> pl.DataFrame:
    frame = _text_cells(data, dialect, header, first_line, limits)
    return pl.DataFrame([restored(column) for column in frame]) if b"'" in data else frame


def may_hold_commas(data: bytes, dialect: Dialect) -> bool:
    return (b'"' if dialect.separator == "," else b",") in data  # between commas, only a quoted cell can hold one


def _schema(width: int) -> dict[str, type[pl.DataType]]:
    return {str(position): pl.String for position in range(width)}


def _text_cells(data: bytes, dialect: Dialect, header: Header, first_line: int, limits: TableLimits) -> pl.DataFrame:
    """Every cell as text. Polars reads strict CSV; the slower parser mends the rest, or names the line at fault."""
    width = len(header.cells)
    if dialect.separator != SPACE and f'{dialect.separator} "'.encode() not in data[:HEAD_BYTES]:
        with suppress(pl.exceptions.PolarsError):
            return _parse(data, dialect.separator, width, first_line - 1 - dialect.lines_above, limits)
    try:
        return frame_of_rows(_fitted_rows(data, dialect, header), width, limits)
    except QuoteError:
        if dialect.separator != "\t":  # many programs write tabs with no quoting at all
            raise
    return frame_of_rows(_fitted_rows(data, replace(dialect, quote=None), header), width, limits)


def _parse(data: bytes, separator: str, width: int, skip: int, limits: TableLimits) -> pl.DataFrame:
    scan = pl.scan_csv(
        data,
        has_header=False,
        separator=separator,
        skip_lines=skip,
        schema=_schema(width),
        missing_columns="insert",
        raise_if_empty=False,
    )
    most = most_rows(width, limits) + SPARE_ROWS
    if len(data) >= most and data.count(b"\n") >= most:
        check_shape(scan.select(pl.len()).collect().item(), width, limits)
    return scan.collect()


def frame_of_rows(rows: Iterable[list[str]], width: int, limits: TableLimits) -> pl.DataFrame:
    """A frame of text, built by way of strict CSV, which takes far less memory than a Python string for each cell."""
    out = io.BytesIO()
    text = io.TextIOWrapper(out, "utf-8", newline="")
    writer = csv.writer(text)
    for row in islice(rows, most_rows(width, limits) + SPARE_ROWS):
        writer.writerow(row)
        check_unpacked(out.tell(), limits)
    text.flush()
    return _parse(out.getvalue(), ",", width, 0, limits)


def _fitted_rows(data: bytes, dialect: Dialect, header: Header) -> Iterator[list[str]]:
    """The data rows. Stray quotes within cells, padding and spare separators do no harm."""
    width = len(header.cells)
    for line, row in islice(dialect.rows(data, strict=True), header.first_data_row, None):
        if len(row) > width > 1 and row[0].startswith(COMMENT):
            row = [dialect.separator.join(row)]
        # Between spaces nothing marks an empty cell, so a short row's cells could be in any column.
        short = dialect.separator == SPACE and 0 < len(row) < width and not row[0].startswith("#")
        if short or not all(map(is_blank, row[width:])):
            if short:
                advice = "Between spaces, write `NA` for a missing cell."
            else:
                advice = f"A cell that holds {SEPARATORS.get(dialect.separator, 'the separator')} must be in quotes."
            raise InputError(f"Line {line:,} has {count(len(row), 'cell')}, but the header has {width:,}. {advice}")
        yield row[:width]


def short_lines(data: bytes, dialect: Dialect, header: Header, frame: pl.DataFrame) -> list[int]:
    """The lines with too few cells. Polars pads them silently, but they can mean a cut-off file or a lost separator."""
    width = len(header.cells)
    if frame.width != width or not (missing := frame[:, -1].null_count()):
        return []
    endings = [dialect.separator.encode() + ending for ending in (b"\n", b"\r\n", b'""\n', b'""\r\n')]
    if missing <= sum(map(data.count, endings)):
        return []
    rows = islice(dialect.rows(data), header.first_data_row, None)
    return [line for line, row in rows if len(row) < width and "".join(row).strip()]


def short_row_warnings(lines: Sequence[int]) -> list[str]:
    return [f"Fewer cells than the header has in {count(len(lines), 'row')}, first on line {at:,}." for at in lines[:1]]
