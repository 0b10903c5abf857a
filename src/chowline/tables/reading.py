"""The one way from a file to a table. The format is told from the content, never from a name."""

import re
from dataclasses import replace
from pathlib import Path

from chowline.core.checking import checked
from chowline.errors import InputError
from chowline.tables.arff import is_arff, read_arff
from chowline.tables.delimited import read_delimited
from chowline.tables.json_table import TOO_DEEP, read_json
from chowline.tables.limits import check_shape, check_unpacked
from chowline.tables.other_formats import refuse_binary, refuse_by_name
from chowline.tables.sheet import Sheet, as_typed, column_names
from chowline.tables.table import Table
from chowline.tables.text import as_utf8
from chowline.tables.unpacking import ZIP, unpacked
from chowline.tables.workbook import read_workbook
from chowline_schemas.tables import ReadOptions, TableLimits

DEFAULT_LIMITS = TableLimits()
NO_OPTIONS = ReadOptions()

COLUMNAR = re.compile(rb"PAR[1E][\x00-\x08\x15\x19\x1c]|ARROW1\0|\xff{4}")
WORKBOOK = (b"\xd0\xcf\x11\xe0", ZIP)
LONE_RETURN = re.compile(rb"[^\r\n]*+\r++(?!\n)")  # old Macs, and Excel on new ones, end lines so
_FENCE = re.compile(rb"\s*```\w*\r?\n(.*)```\s*", re.DOTALL)
_JSON_START = re.compile(rb'\s*+(//.*+\s*+)?(\{\s*["\'}]|\[\s*([\[{]|\]\s*$))')


def read_table(
    source: Path | str | bytes,
    limits: TableLimits = DEFAULT_LIMITS,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
) -> Table:
    """Read a file, and type its columns. The format is told from the content.

    Args:
        source: The path or the bytes of a CSV, Parquet, Arrow, JSON, ARFF or spreadsheet file, compressed or not.
        limits: The most rows, columns and unpacked bytes to accept.
        encoding: A text file's, such as `windows-1250`. By default it is guessed.
        sheet: The name of a workbook's sheet. By default, the largest visible one.
        header: Whether the first row names the columns. By default it does, unless it is like the others.

    Raises:
        InputError: The file is no table. A `LimitError` if it is past `limits`.
    """
    options = checked(ReadOptions, {"encoding": encoding, "sheet": sheet, "header": header})
    return Table.of(read_sheet(source, limits, options))


def read_sheet(source: Path | str | bytes, limits: TableLimits, options: ReadOptions = NO_OPTIONS) -> Sheet:
    if not isinstance(source, bytes):
        check_unpacked(Path(source).stat().st_size, limits)
    data = unpacked(source if isinstance(source, bytes) else Path(source).read_bytes(), limits)
    check_unpacked(len(data), limits)
    try:
        if COLUMNAR.match(data):
            from chowline.tables.columnar import read_columnar  # pyarrow is slow to import

            sheet = read_columnar(data, limits)
        else:
            sheet = (read_workbook if data.startswith(WORKBOOK) else _read_text)(data, limits, options)
            sheet.frame.columns = column_names(map(as_typed, sheet.frame.columns))
    except RecursionError as error:
        raise InputError(TOO_DEEP) from error
    check_shape(*sheet.frame.shape, limits)
    if sheet.frame.is_empty():
        raise no_rows_error(sheet)
    return sheet


def no_rows_error(sheet: Sheet) -> InputError:
    """The sheet's warnings are included, since they say which rows were skipped."""
    return InputError(" ".join(["The table has no data rows.", *sheet.warnings]))


def with_line_feeds(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def is_delimited(head: bytes) -> bool:
    """Whether text that starts so is read as CSV or one of its kin."""
    return not (_JSON_START.match(head) or is_arff(head) or head.lstrip().startswith(b"```"))


def _read_text(data: bytes, limits: TableLimits, options: ReadOptions) -> Sheet:
    refuse_by_name(data)
    data, warnings = as_utf8(data, options.encoding)
    if LONE_RETURN.match(data):
        data = with_line_feeds(data)
    if fenced := _FENCE.fullmatch(data):  # pasted from a chat or a README
        data = b"\n" + fenced[1]
    refuse_binary(data)
    if _JSON_START.match(data):
        sheet = read_json(data, limits, options.header)
    else:
        sheet = read_arff(data, limits) if is_arff(data) else read_delimited(data, limits, options.header)
        if sheet.frame.is_empty() and b"\n" not in data:
            raise InputError(
                "The table has no data rows, only one line. With curl, send a file as `--data-binary @FILE`."
            )
    return replace(sheet, warnings=warnings + sheet.warnings)
