"""The one way from a file to a table. The format is told from the content, never from a name."""

import gzip
import io
import re
import tempfile
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import IO

from chowline.core.checking import checked
from chowline.errors import InputError
from chowline.tables.columnar import read_arrow_file, read_arrow_stream, read_parquet
from chowline.tables.delimited import read_delimited
from chowline.tables.json_table import TOO_DEEP, read_json
from chowline.tables.limits import check_shape, check_unpacked
from chowline.tables.sheet import Sheet
from chowline.tables.table import Table
from chowline.tables.text import NOT_A_TABLE, as_utf8
from chowline.tables.workbook import check_archive, read_workbook
from chowline_schemas.tables import ReadOptions, TableLimits

DEFAULT_LIMITS = TableLimits()
NO_OPTIONS = ReadOptions()

_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_BINARY_READERS = {
    b"PAR1\x15": read_parquet,
    b"PAR1\x19": read_parquet,
    b"ARROW1\0": read_arrow_file,
    b"\xff\xff\xff\xff": read_arrow_stream,
    b"\xd0\xcf\x11\xe0": read_workbook,
    _ZIP: read_workbook,
}
_LONE_RETURN = re.compile(rb"[^\r\n]*+\r++(?!\n)")  # old Macs, and Excel on new ones, end lines so
_FENCE = re.compile(rb"\s*```\w*\r?\n(.*)```\s*", re.DOTALL)
_JSON_START = re.compile(rb'\s*(//.*\s*)?(\{\s*["}]|\[\s*([\[{]|\]\s*$))')
# Databases pad cells with zero bytes, so those mark a binary file only where something else follows in the cell.
_NOT_A_TABLE = re.compile(
    rb'%PDF-|\s*<(\?xml|!doctype|html)|.{0,200}?([\x01-\x08]|\0\0[^\0\s",;|])', re.IGNORECASE | re.DOTALL
)


def read_table(
    source: Path | str | bytes,
    limits: TableLimits = DEFAULT_LIMITS,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
) -> Table:
    """Read and type a file, given by its path or its content. The last three are those of `ReadOptions`."""
    options = checked(ReadOptions, {"encoding": encoding, "sheet": sheet, "header": header})
    return Table.of(read_sheet(source, limits, options))


def read_sheet(source: Path | str | bytes, limits: TableLimits, options: ReadOptions = NO_OPTIONS) -> Sheet:
    data = _unpacked(source if isinstance(source, bytes) else Path(source).read_bytes(), limits)
    reader = next((reader for magic, reader in _BINARY_READERS.items() if data.startswith(magic)), _read_text)
    try:
        sheet = reader(data, limits)
    except RecursionError as error:
        raise InputError(TOO_DEEP) from error
    check_shape(*sheet.frame.shape, limits)
    if sheet.frame.is_empty():
        if reader is _read_text and b"\n" not in data and not _JSON_START.match(data):
            raise InputError(
                "The table has no data rows, only one line. With curl, send a file as `--data-binary @FILE`."
            )
        raise InputError("The table has no data rows.")
    return sheet


def _read_text(data: bytes, limits: TableLimits) -> Sheet:
    data, warnings = as_utf8(data)
    if _LONE_RETURN.match(data):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if fenced := _FENCE.fullmatch(data):  # pasted from a chat or a README
        data = b"\n" + fenced[1]
    if _NOT_A_TABLE.match(data):
        raise InputError(NOT_A_TABLE)
    sheet = (read_json if _JSON_START.match(data) else read_delimited)(data, limits)
    return replace(sheet, warnings=warnings + sheet.warnings)


def _unpacked(data: bytes, limits: TableLimits) -> bytes:
    """The file within a gzip or a zip; a workbook stays whole."""
    try:
        if data.startswith(_GZIP):
            data = _drain(gzip.GzipFile(fileobj=io.BytesIO(data)), limits)
        if data.startswith(_ZIP):
            archive = zipfile.ZipFile(io.BytesIO(data))
            check_archive(archive, limits)
            names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
            if len(names) == 1:
                return _unpacked_member(archive, names[0], limits)
            if not {"[Content_Types].xml", "content.xml"} & set(names):
                raise InputError(f"The zip file holds {len(names):,} files; send one table.")
    except (EOFError, OSError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"The compressed file is damaged, cut off or encrypted: {error}.") from error
    return data


def _unpacked_member(archive: zipfile.ZipFile, name: str, limits: TableLimits) -> bytes:
    data = _drain(archive.open(name), limits)
    if data.startswith(_ZIP):
        check_archive(zipfile.ZipFile(io.BytesIO(data)), limits)
    return data


def _drain(stream: IO[bytes] | gzip.GzipFile, limits: TableLimits) -> bytes:
    """Unpack by way of the disk, so that a file past the limit never fills the memory."""
    with stream, tempfile.SpooledTemporaryFile(2**25) as spool:
        while block := stream.read(2**22):
            spool.write(block)
            check_unpacked(spool.tell(), limits)
        spool.seek(0)
        return spool.read()
