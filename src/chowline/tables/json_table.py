"""JSON and JSON Lines."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import msgspec
import polars as pl

from chowline.core.phrases import quote, quote_some
from chowline.errors import InputError
from chowline.tables.cells.numbers import EXACT_WHOLE
from chowline.tables.limits import check_shape, check_unpacked
from chowline.tables.series import frame_of, series_of
from chowline.tables.sheet import Sheet, numbered_names
from chowline_schemas.tables import TableLimits

TOO_DEEP = "A cell holds lists or objects that are nested too deeply."
BATCH_CELLS = 400_000  # bounds the Python objects that JSON Lines needs at once
_FEWEST_BATCH_COLUMNS = 20
_VALUE_BYTES, _NESTING_BYTES = 16, 32
_ROW_KEYS = ("data", "rows", "values")  # beside `columns`
_SPARE_COMMA = re.compile(r",\s*[\]}]")


def parse_json(data: bytes, first_line: int = 1) -> Any:
    # Only the standard library takes the NaN that Python writes, and it also words the errors better.
    with suppress(msgspec.MsgspecError, RecursionError, ValueError):
        return msgspec.json.decode(data)
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"The JSON is not valid at line {line:,}, column {error.colno:,}: {_cause(error)}.") from error
    except (RecursionError, ValueError) as error:
        raise InputError("The JSON is nested too deeply, or holds a number or a byte that cannot be read.") from error


def _cause(error: json.JSONDecodeError) -> str:
    """For the slips of people who type JSON, the library says only what it expected."""
    if error.doc.startswith(("//", "/*", "#"), error.pos):
        return "JSON cannot have comments"
    if error.doc.startswith("'", error.pos):
        return "JSON needs double quotes around text"
    comma = error.doc.rfind(",", 0, error.pos + 1)
    if comma >= 0 and (spare := _SPARE_COMMA.match(error.doc, comma)) and spare.end() > error.pos:
        return "there must be no comma before a closing bracket"
    return error.msg


def check_json_size(data: bytes, limits: TableLimits) -> None:
    """As Python objects, each value and each list or object of a document takes far more than its text."""
    if len(data) * _NESTING_BYTES > limits.max_unpacked_bytes:
        nestings = data.count(b"[") + data.count(b"{")
        check_unpacked(len(data) + _VALUE_BYTES * data.count(b",") + _NESTING_BYTES * nestings, limits)


def flatten(record: Mapping[str, Any], prefix: str = "", depth: int = 8) -> dict[str, Any]:
    """`{"a": {"b": 1}}` as `{"a.b": 1}`."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict) and depth:
            flat |= flatten(value, f"{prefix}{key}.", depth - 1)
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def check_lists(data: Sequence[Any], width: int) -> None:
    for row, cells in enumerate(data):
        if not isinstance(cells, list | tuple):
            raise InputError(f"Row {row:,} is not a list of cells; `data` is a list of rows.")
        if len(cells) != width:
            raise InputError(f"Row {row:,} has {len(cells):,} cells, but there are {width:,} columns.")


def read_json(data: bytes, limits: TableLimits, has_header: bool | None) -> Sheet:
    lines = ((number, line) for number, line in enumerate(io.BytesIO(data), 1) if line.strip())
    head = list(islice(lines, 2))
    if len(head) == 2 and head[0][1].strip().startswith(b"{") and head[0][1].strip().endswith(b"}"):
        return Sheet(_from_records(_json_lines(chain(head, lines), limits), limits))
    check_json_size(data, limits)
    document = parse_json(data)
    return (
        Sheet(_from_array(document, limits, has_header))
        if isinstance(document, list)
        else _from_object(document, limits)
    )


def _json_lines(lines: Iterable[tuple[int, bytes]], limits: TableLimits) -> Iterator[Any]:
    for number, line in lines:
        check_json_size(line, limits)
        yield parse_json(line.rstrip(), number)


def _from_array(items: list[Any], limits: TableLimits, has_header: bool | None) -> pl.DataFrame:
    if not (items and isinstance(items[0], list)):
        return _from_records(items, limits)
    if has_header is None:
        has_header = all(isinstance(cell, str) for cell in items[0])
    if has_header:
        return _from_lists(items[0], items[1:], limits)
    return _from_lists(numbered_names(len(items[0])), items, limits)


def _from_object(document: dict[str, Any], limits: TableLimits) -> Sheet:
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    tables = [key for key, value in lists.items() if isinstance(value[0], dict)]
    rows_key = next((key for key in _ROW_KEYS if isinstance(document.get(key), list) and key not in tables), None)
    if rows_key and "columns" in lists and "columns" not in tables:
        return Sheet(_from_lists(lists["columns"], document[rows_key], limits))
    if tables:
        return _records_under(max(reversed(tables), key=lambda key: len(lists[key])), document, limits)
    values = list(document.values())
    if values and all(isinstance(value, dict) and value.keys() == values[0].keys() for value in values):
        if _are_row_names(list(document), list(values[0])):
            return Sheet(_from_records(values, limits))
        values = [[value[key] for key in values[0]] for value in values]  # pandas writes this by default
    if values and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        check_shape(len(values[0]), len(values), limits)
        return Sheet(frame_of(list(document), [series_of(value) for value in values]))
    return Sheet(_from_records([document], limits))


def _records_under(key: str, document: dict[str, Any], limits: TableLimits) -> Sheet:
    others = [
        name for name, value in document.items() if name not in (key, "columns") and isinstance(value, list) and value
    ]
    warnings = [f"Read the records under {quote(key)}, and left out {quote_some(others)}."] if others else []
    schema = document.get("schema")
    index = schema.get("primaryKey") if isinstance(schema, dict) and "pandas_version" in schema else None
    frame = _from_records(document[key], limits)
    return Sheet(frame, warnings, index=tuple(map(str, index)) if isinstance(index, list) else ())


def _are_row_names(outer: list[str], inner: list[str]) -> bool:
    """In an object of objects, either level may be the rows: the one that is numbered, or else the longer."""
    numbered = [all(map(str.isdigit, keys)) for keys in (outer, inner)]
    return numbered[0] if numbered[0] != numbered[1] else len(outer) > len(inner) and not numbered[1]


def _from_lists(names: list[Any], data: list[Any], limits: TableLimits) -> pl.DataFrame:
    check_shape(len(data), len(names), limits)
    check_lists(data, len(names))
    return frame_of(names, [series_of([row[position] for row in data]) for position in range(len(names))])


def _from_records(records: Iterable[Any], limits: TableLimits) -> pl.DataFrame:
    parts: dict[str, list[pl.Series]] = {}
    rows = 0
    for batch in _batches(records):
        for name in dict.fromkeys(chain.from_iterable(batch)):
            parts.setdefault(name, [pl.repeat(None, rows, dtype=pl.String, eager=True)])
        rows += len(batch)
        check_shape(rows, len(parts), limits)
        for name, pieces in parts.items():
            pieces.append(series_of([record.get(name) for record in batch]))
    return frame_of(list(parts), [_join(pieces) for pieces in parts.values()])


def _batches(records: Iterable[Any]) -> Iterator[list[dict[str, Any]]]:
    numbered = enumerate(records)
    size = 1
    while batch := list(islice(numbered, size)):
        for row, record in batch:
            if not isinstance(record, dict):
                raise InputError(f'Row {row:,} is not a JSON object such as {{"column": "value"}}.')
        size = max(1, BATCH_CELLS // max(len(batch[-1][1]), _FEWEST_BATCH_COLUMNS))
        yield [flatten(record) if dict in map(type, record.values()) else record for _, record in batch]


def _has_long_whole(piece: pl.Series) -> bool:
    return piece.dtype == pl.Int64 and bool((piece.cast(pl.Float64).abs() >= EXACT_WHOLE).any())


def _join(pieces: list[pl.Series]) -> pl.Series:
    dtypes = {piece.dtype for piece in pieces if piece.null_count() < len(piece)}
    if dtypes == {pl.Int64(), pl.Float64()} and not any(map(_has_long_whole, pieces)):
        dtypes = {pl.Float64()}
    if len(dtypes) != 1:
        return series_of([cell for piece in pieces for cell in piece.to_list()])
    (dtype,) = dtypes
    nulls = pl.Series(dtype=dtype)
    return pl.concat(
        piece.cast(dtype) if piece.null_count() < len(piece) else nulls.clear(len(piece)) for piece in pieces
    )
