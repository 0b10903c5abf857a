"""Bytes in, UTF-8 out."""

import codecs

import chardet

from chowline.errors import InputError

# Telling one-byte encodings apart is guesswork on short files, so only the commonest is allowed, with a warning.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
NOT_A_TABLE = "The file is not a table that can be read: send CSV, TSV, Parquet, Arrow, xlsx, JSON or JSON Lines."


def as_utf8(data: bytes) -> tuple[bytes, list[str]]:
    """The text, and a warning if its encoding had to be assumed."""
    if data.isascii() and b"\0" not in data[:4]:
        return data, []
    encoding = chardet.detect(data, max_bytes=len(data), include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(NOT_A_TABLE)
    try:
        text = data.decode(encoding).replace("\n\ufeff", "\n").encode()  # joined files each bring a byte-order mark
    except UnicodeError as error:
        raise InputError(f"The file's text cannot be decoded at byte {error.args[2]:,}; save it as UTF-8.") from error
    if codecs.lookup(encoding).name.startswith(("utf", "ascii")):
        return text, []
    return text, ["The file is not Unicode and was read as Windows-1252; if letters look wrong, save it as UTF-8."]
