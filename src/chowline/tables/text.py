"""Bytes in, UTF-8 out."""

import codecs
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, islice

import chardet

from chowline.core.phrases import quote
from chowline.errors import InputError
from chowline.tables.other_formats import NOT_A_TABLE

# The encodings in which spreadsheets and databases save. A short file cannot single out one of all that exist.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "koi8-r"),
    *("cp932", "euc-jp", "gb18030", "big5", "cp949"),
)
FOREIGN_SAMPLES = 2000  # cells or lines with letters outside ASCII, from which an encoding is guessed
SAMPLE_BYTES = 200_000

# From a cell's first letter outside ASCII to its end. Signs such as £ and ° tell nothing of the language.
_FOREIGN = re.compile(rb'[\x81\x83\x88-\x90\x98-\x9f\xc0-\xff][^,;\t\r\n"]*')
_CELL_START = re.compile(rb'[^,;\t\r\n"]*\Z')
_NOT_FOR_FILES = re.compile("punycode|idna|escape")


def as_utf8(data: bytes, stated: str | None = None) -> tuple[bytes, list[str]]:
    """The text, and a warning if its encoding had to be assumed."""
    if stated is None and data.isascii() and b"\0" not in data[:4]:
        return data, []
    encoding = _text_encoding(stated) if stated else _detected(data)
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
        utf8 = text.replace("\n\ufeff", "\n").encode()  # joined files each bring a byte-order mark
    except UnicodeError as error:
        place = f" at byte {error.start:,}" if isinstance(error, UnicodeDecodeError) else ""
        raise InputError(f"The file is not {encoding}{place}. Save it as UTF-8, or state its `encoding`.") from error
    return utf8, [] if stated else _assumed(encoding)


def encoding_of(blocks: Iterable[bytes], stated: str | None) -> tuple[str, list[str]]:
    """What `as_utf8` would take a long file for, and its warning. Each block ends a line."""
    if stated:
        return _text_encoding(stated), []
    blocks = iter(blocks)
    sample = next(blocks, b"")
    if not _is_utf16_or_32(sample):
        foreign = (each for each in chain([sample], blocks) if not each.isascii())
        lines = (line for each in foreign for line in each.splitlines(keepends=True) if not line.isascii())
        if not (sample := b"".join(islice(lines, FOREIGN_SAMPLES))):
            return "utf-8", []
    return (encoding := _detected(sample)), _assumed(encoding)


def _is_utf16_or_32(data: bytes) -> bool:
    return b"\0" in data[:8] or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def _assumed(encoding: str) -> list[str]:
    if codecs.lookup(encoding).name.startswith(("utf", "ascii")):
        return []
    return [f"The file is not Unicode and was read as {encoding}; if letters look wrong, state its `encoding`."]


def _detected(data: bytes) -> str:
    """Digits and English headers would drown the few cells that tell, so the library is shown only those."""
    sample = data[:SAMPLE_BYTES]
    if not _is_utf16_or_32(data):
        found = islice(_FOREIGN.finditer(data), FOREIGN_SAMPLES)
        sample = b" ".join(_CELL_START.findall(data, max(0, at.start() - 40), at.start())[0] + at[0] for at in found)
    encoding = chardet.detect(sample, include_encodings=ENCODINGS, empty_input_encoding="cp1252")["encoding"]
    if encoding is None:
        raise InputError(NOT_A_TABLE)
    return "Windows-1252" if encoding == "cp1252" else encoding


def _text_encoding(name: str) -> str:
    with suppress(LookupError, ValueError):
        if not _NOT_FOR_FILES.search(codecs.lookup(name).name):
            "".encode(name)  # refuses codecs such as `zlib`
            return name
    raise InputError(f"{quote(name)} is not an encoding. Examples are `utf-8`, `windows-1250` and `shift_jis`.")
