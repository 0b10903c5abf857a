"""The file within a compressed one."""

import bz2
import gzip
import io
import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from typing import Any

from chowline.errors import InputError
from chowline.tables.limits import SPARE_ROWS, check_shape, check_unpacked
from chowline_schemas.tables import TableLimits

ZIP = b"PK\x03\x04"
BLOCK_BYTES = 2**22
MOST_SPOOLED_BYTES = 2**25


def _open_zstd(file: io.BytesIO) -> Any:
    import pyarrow

    return pyarrow.CompressedInputStream(file, "zstd")


_STREAMS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd": _open_zstd,
}
DAMAGE = (EOFError, OverflowError, OSError, RuntimeError, ValueError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


def unpacked(data: bytes, limits: TableLimits) -> bytes:
    """A workbook, which is a zip file too, stays whole."""
    try:
        if opener := next((opener for start, opener in _STREAMS.items() if re.match(start, data)), None):
            data = _drain(opener(io.BytesIO(data)), limits)
        if data.startswith(ZIP):
            archive = _checked_archive(data, limits)
            names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
            if len(names) == 1:
                data = _drain(archive.open(names[0]), limits)
                if data.startswith(ZIP):
                    _checked_archive(data, limits)
            elif not {"[Content_Types].xml", "content.xml"} & set(names):
                raise InputError(f"The zip file holds {len(names):,} files; send one table.")
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(f"The compressed file is damaged, cut off or encrypted: {error}.") from error
    return data


def _checked_archive(data: bytes, limits: TableLimits) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_unpacked(sum(member.file_size for member in archive.infolist()), limits)
    return archive


def _drain(stream: Any, limits: TableLimits) -> bytes:
    """Unpack by way of the disk, so that a file past a limit never fills the memory."""
    lines, lines_are_rows = 0, True
    with stream, tempfile.SpooledTemporaryFile(MOST_SPOOLED_BYTES) as spool:
        while block := stream.read(BLOCK_BYTES):
            spool.write(block)
            check_unpacked(spool.tell(), limits)
            # Not so in JSON or a binary file, nor where a quoted cell may hold a line break.
            lines_are_rows = lines_are_rows and not any(mark in block for mark in (b'"', b"[", b"\0"))
            if lines_are_rows and (lines := lines + block.count(b"\n")) > limits.max_rows + SPARE_ROWS:
                check_shape(lines - SPARE_ROWS, 0, limits)
        spool.seek(0)
        return spool.read()
