"""The sizes that a Parquet file's footer states. pyarrow can show them too, but aborts the process on some damage."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

# Thrift's compact types
_TRUE, _FALSE, _BYTE, _DOUBLE, _BINARY, _LIST, _SET, _STRUCT = 1, 2, 3, 7, 8, 9, 10, 12
_INTEGERS = (4, 5, 6)
# Parquet's field numbers and encodings
_ROW_GROUPS, _COLUMNS, _META_DATA, _ENCODINGS, _NUM_VALUES, _UNCOMPRESSED_SIZE = 4, 1, 3, 2, 5, 6
_DELTA_TEXT = (6, 7)


@dataclass(frozen=True)
class Chunk:
    """One column of one row group."""

    column: int
    values: int
    uncompressed_bytes: int
    is_delta_text: bool


def column_chunks(data: bytes) -> Iterator[Chunk]:
    length = int.from_bytes(data[-8:-4], "little")
    try:
        for group in _struct(io.BytesIO(data[-8 - length : -8]))[_ROW_GROUPS]:
            for column, chunk in enumerate(group[_COLUMNS]):
                about = chunk[_META_DATA]
                delta = any(encoding in _DELTA_TEXT for encoding in about[_ENCODINGS])
                yield Chunk(column, abs(about[_NUM_VALUES]), abs(about[_UNCOMPRESSED_SIZE]), delta)
    except (IndexError, KeyError, OverflowError, TypeError) as error:
        raise OSError("its footer cannot be read") from error


def _struct(file: io.BytesIO) -> dict[int, Any]:
    fields, number = {}, 0
    while head := file.read(1)[0]:
        number = number + (head >> 4) if head >> 4 else _value(file, _INTEGERS[0])
        kind = head & 15
        fields[number] = kind == _TRUE if kind in (_TRUE, _FALSE) else _value(file, kind)
    return fields


def _value(file: io.BytesIO, kind: int) -> Any:
    if kind in _INTEGERS:
        zigzag = _unsigned(file)
        return (zigzag >> 1) ^ -(zigzag & 1)
    if kind == _STRUCT:
        return _struct(file)
    if kind in (_LIST, _SET):
        head = file.read(1)[0]
        return [_value(file, head & 15) for _ in range(_unsigned(file) if head >> 4 == 15 else head >> 4)]
    if kind == _BINARY:
        return file.read(_unsigned(file))
    return file.read({_TRUE: 1, _FALSE: 1, _BYTE: 1, _DOUBLE: 8}[kind])[0]


def _unsigned(file: io.BytesIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        byte = file.read(1)[0]
        value |= (byte & 127) << shift
        if byte < 128:
            return value
    raise OverflowError
