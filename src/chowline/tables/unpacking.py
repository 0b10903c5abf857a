"""The file within a compressed one."""

import bz2
import errno
import gzip
import io
import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from chowline.errors import InputError
from chowline.tables.limits import SPARE_ROWS, check_shape, check_unpacked
from chowline_schemas.tables import TableLimits

ZIP = b"PK\x03\x04"
BLOCK_BYTES = 2**22
MOST_SPOOLED_BYTES = 2**25

_DAMAGED = "The compressed file is damaged, cut off or encrypted: {}."
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _open_zstd(file: IO[bytes]) -> Any:
    import pyarrow

    return pyarrow.CompressedInputStream(file, "zstd")


_STREAMS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd": _open_zstd,
}
DAMAGE = (EOFError, OverflowError, OSError, RuntimeError, ValueError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


def unpacked(data: bytes, limits: TableLimits) -> bytes:
    """A workbook, which is a zip file too, stays whole."""
    try:
        if opener := _opener_of(data):
            data = _drain(opener(io.BytesIO(data)), limits)
        if data.startswith(ZIP):
            archive = _checked_archive(data, limits)
            names = _members(archive)
            if len(names) == 1:
                data = _drain(archive.open(names[0]), limits)
                if data.startswith(ZIP):
                    _checked_archive(data, limits)
            elif not {"[Content_Types].xml", "content.xml"} & set(names):
                raise InputError(f"The zip file holds {len(names):,} files; send one table.")
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(_DAMAGED.format(error)) from error
    return data


def unpacked_file(source: Path, target: Path, limits: TableLimits) -> Path:
    """As `unpacked`, on disk: `target`, or `source` if it is not one compressed file."""
    with source.open("rb") as file:
        head = file.read(16)
        file.seek(0)
        try:
            if opener := _opener_of(head):
                stream = opener(file)
            elif head.startswith(ZIP) and len(names := _members(archive := zipfile.ZipFile(file))) == 1:
                stream = archive.open(names[0])
            else:
                return source
            with stream, target.open("wb") as plain:
                while block := stream.read(BLOCK_BYTES):
                    plain.write(block)
                    check_unpacked(plain.tell(), limits)
        except DAMAGE as error:
            if isinstance(error, InputError) or getattr(error, "errno", None) in _DISK_FULL:
                raise
            raise InputError(_DAMAGED.format(error)) from error
    return target


def _opener_of(head: bytes) -> Callable[[IO[bytes]], Any] | None:
    return next((opener for start, opener in _STREAMS.items() if re.match(start, head)), None)


def _members(archive: zipfile.ZipFile) -> list[str]:
    return [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]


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
            # Lines are not rows in JSON or a binary file, nor where a quoted cell may hold a line break.
            lines_are_rows = lines_are_rows and not any(mark in block for mark in (b'"', b"[", b"\0"))
            if lines_are_rows and (lines := lines + block.count(b"\n")) > limits.max_rows + SPARE_ROWS:
                check_shape(lines - SPARE_ROWS, 0, limits)
        spool.seek(0)
        return spool.read()
