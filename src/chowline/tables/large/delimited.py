"""A long CSV file, or one of its kin, a part at a time. Each part takes the steps that a short file does."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TextIO

import polars as pl

from chowline.errors import InputError
from chowline.tables.delimited import may_hold_commas, read_body, read_header, short_lines, short_row_warnings
from chowline.tables.dialect import HEAD_BYTES, Dialect, find_dialect
from chowline.tables.large.spool import Spool
from chowline.tables.layout import CLOSING_CONTEXT, filler_warnings, without_closing, without_filler, without_opening
from chowline.tables.limits import SPARE_ROWS, check_shape
from chowline.tables.other_formats import refuse_binary, refuse_by_name
from chowline.tables.reading import LONE_RETURN, is_delimited, with_line_feeds
from chowline.tables.sheet import Sheet, as_typed
from chowline.tables.text import encoding_of
from chowline_schemas.tables import ReadOptions, TableLimits

LONGEST_ROW = 2**26  # past this, a quotation mark is taken never to close


def spool_delimited(
    path: Path, spool: Spool, limits: TableLimits, options: ReadOptions, part_bytes: int
) -> Sheet | None:
    """Fills the spool, and returns what was noticed. None if the file is text of another kind."""
    with path.open("rb") as raw:
        refuse_by_name(raw.read(HEAD_BYTES))
        raw.seek(0)
        blocks = iter(lambda: raw.read(HEAD_BYTES) + raw.readline(HEAD_BYTES), b"")
        encoding, warnings = encoding_of(blocks, options.encoding)
    with path.open(encoding=encoding, errors="replace", newline="") as file:
        head = file.read(2 * HEAD_BYTES).removeprefix("\ufeff").encode(errors="replace")
    refuse_binary(head)
    if not is_delimited(head):
        return None
    newline = None if LONE_RETURN.match(head) else "\n"  # None turns every line ending into a line feed
    with path.open(encoding=encoding, newline=newline) as file:
        _, dialect = find_dialect(head if newline else with_line_feeds(head))
        try:
            sheet = _fill(spool, _parts(file, dialect, part_bytes), limits, options.header)
        except UnicodeError as error:
            raise InputError(
                f"The file is not {encoding} throughout. Save it as UTF-8, or state its `encoding`."
            ) from error
    return replace(sheet, warnings=warnings + sheet.warnings)


def _parts(file: TextIO, dialect: Dialect, part_bytes: int) -> Iterator[bytes]:
    """Whole rows, as UTF-8."""
    marks = "".join(map(re.escape, dialect.rare_separator or dialect.separator)) + "\n"
    # A quotation mark opens a cell only at its start, perhaps after a space. Elsewhere it is a character, as in `5"`.
    opening = rf'(?:(?<![^{marks}])|(?<=[{marks}] ))"'
    closed = re.compile(rf'(?:[^"]++|{opening}(?:[^"]++|"")*+"|(?!{opening})")*+')
    while text := (file.read(part_bytes) + file.readline(LONGEST_ROW)).removeprefix("\ufeff"):
        text, end = text.replace("\n\ufeff", "\n"), 0  # joined files each bring a byte-order mark
        while '"' in text and (found := closed.match(text, end)) and (end := found.end()) < len(text):
            more = file.read(len(text) - end) + file.readline(LONGEST_ROW) if len(text) - end < LONGEST_ROW else ""
            if not more:
                break  # the parser names the line
            text += more
        yield text.encode()


def _fill(spool: Spool, parts: Iterator[bytes], limits: TableLimits, has_header: bool | None) -> Sheet:
    data, dialect = find_dialect(written := next(parts, b""))
    header, first_line = read_header(data, dialect, limits, has_header)
    if first_line is None:
        raise InputError("The table has no data rows below its header.")
    header = replace(header, cells=list(map(as_typed, header.cells)))
    short: list[int] = []
    held: pl.DataFrame | None = None  # the latest rows, among which the table may end
    empty: set[str] | None = None
    lines, repeats, comments, commas, above = 0, 0, 0, False, list[str]()
    while written:
        part, filler = without_filler(read_body(data, dialect, header, first_line, limits), header)
        short += short_lines(data, dialect, header, part.drop(filler.empty_columns))
        empty = set(filler.empty_columns) if empty is None else empty.intersection(filler.empty_columns)
        repeats, comments = repeats + filler.repeats, comments + filler.comments
        commas |= may_hold_commas(data, dialect)
        if held is None:
            kept, above = without_opening(part.drop(empty))
            held = part.tail(len(kept))
        elif len(part) < min(len(held), CLOSING_CONTEXT) // 2:
            held = held.vstack(part)
        else:
            spool.add(held)
            held = part
        check_shape(spool.rows + len(held) - SPARE_ROWS, part.width - len(empty), limits)
        lines += written.count(b"\n")
        header, dialect, first_line = replace(header, first_data_row=0), replace(dialect, lines_above=lines), lines + 1
        data = dialect.prepared(written := next(parts, b""))
    assert held is not None
    assert empty is not None
    last, below = without_closing(
        held.drop(empty), lambda column: pl.concat([spool.column(column.name), column]) if spool.rows else column
    )
    spool.add(last)
    warnings = [*header.warnings, *filler_warnings(repeats, comments), *above, *below, *short_row_warnings(short)]
    return Sheet(pl.DataFrame(), warnings, semicolons=dialect.separator == ";", commas=commas)
