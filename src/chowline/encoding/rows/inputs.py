"""Each way of giving a model rows to predict."""

import threading
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any, cast

import numpy as np

from chowline.core.phrases import quote
from chowline.encoding.rows.array import ArrayRows
from chowline.encoding.rows.base import Rows
from chowline.encoding.rows.frame import FrameRows
from chowline.encoding.rows.lists import ListRows
from chowline.errors import InputError
from chowline.tables.cells.numbers import EXACT_WHOLE
from chowline.tables.json_table import check_json_size, check_lists, flatten, parse_json
from chowline.tables.limits import check_shape
from chowline.tables.notation import find_notation
from chowline.tables.reading import DEFAULT_LIMITS, NO_OPTIONS, read_sheet
from chowline.tables.series import frame_from, sheet_from
from chowline.tables.sheet import Sheet
from chowline_schemas.tables import ReadOptions, TableLimits

try:
    import simdjson
except ImportError:  # it has no wheel for the newest Python, and the general way gives the same rows
    simdjson = None  # type: ignore[assignment]

WORTH_A_BUFFER = 2048  # bytes; a shorter body is parsed sooner into Python objects
MOST_REUSED = 2**20  # bytes; a parser keeps several times the memory of its longest body
_NO_ROWS = "There are no rows to predict."
_thread = threading.local()


def as_rows(source: Any) -> Rows:
    """Rows from a frame, an array, a sparse matrix, a list of records or of lists, or a file's path or content."""
    if isinstance(source, Rows):
        return source
    if isinstance(source, str | Path | bytes):
        return from_file(source)
    if isinstance(source, Mapping):
        return from_columns(source)
    if isinstance(source, list | tuple):
        return from_records(source) if source and isinstance(source[0], dict) else from_lists(source)
    return from_frame(source) if hasattr(source, "columns") else from_matrix(source)


def place_names(width: int) -> tuple[str, ...]:
    """What an estimator calls the columns of an array."""
    return tuple(f"x{position}" for position in range(width))


def with_place_names(source: Any, known: frozenset[str]) -> Any:
    """An array, or a frame made from one, under the `known` names if an estimator gave them to such columns."""
    if "x0" not in known or getattr(source, "shape", ())[1:] != (len(known),):
        return source
    if set(names := place_names(len(known))) != known:
        return source
    if not hasattr(source, "columns"):
        return from_matrix(source, names)
    return frame_from(source).rename("x{}".format) if {f"x{name}" for name in source.columns} == known else source


def from_body(body: bytes, limits: TableLimits = DEFAULT_LIMITS, options: ReadOptions = NO_OPTIONS) -> Rows:
    """Rows from `{"rows": [records]}`, from `{"columns": [...], "data": [[...]]}`, or from any table file."""
    rows = None
    if body[:1] == b"{" or body[:100].lstrip().startswith(b"{"):
        check_json_size(body, limits)
        rows = _from_plain_matrix(body)
        if rows is None:
            rows = _from_json(body, limits)
    if rows is None:
        return from_file(body, limits, options)
    check_shape(len(rows), rows.width, limits)
    return rows


def _from_plain_matrix(body: bytes) -> Rows | None:
    """A `data` matrix of nothing but numbers, with no Python object for each cell."""
    if simdjson is None or len(body) < WORTH_A_BUFFER or body.startswith(b'{"rows"'):
        return None
    try:
        document: Any = _parser_for(body).parse(body)
        data, columns = document["data"], document.get("columns")
        if not isinstance(data, simdjson.Array) or "rows" in document:
            return None
        names = None if columns is None else _names(columns.as_list())
        (width,) = set(map(len, cast(Any, data)))
        cells = np.frombuffer(data.as_buffer(of_type="d"))
    except (AttributeError, KeyError, RuntimeError, TypeError, ValueError):
        return None  # the general way finds the right meaning or the right message
    # `as_buffer` flattens, so only the count of brackets shows that no cell is itself a list.
    brackets = len(data) + 1 + (0 if names is None else 1 + "".join(names).count("["))
    found = np.count_nonzero(np.frombuffer(body, np.uint8) == ord("["))  # several times as fast as `body.count`
    if not width or (names is not None and len(names) != width) or found != brackets:
        return None
    if max(cells.max(), -cells.min()) >= EXACT_WHOLE:  # a long code would have been rounded
        return None
    return ArrayRows(cells.reshape(-1, width), names)


def _parser_for(body: bytes) -> Any:
    """Getting a new parser's memory from the system takes longer than parsing, so each thread keeps one."""
    if len(body) > MOST_REUSED:
        return simdjson.Parser()
    if not hasattr(_thread, "parser"):
        _thread.parser = simdjson.Parser()
    return _thread.parser


def _from_json(body: bytes, limits: TableLimits) -> Rows | None:
    try:
        document = parse_json(body)
    except InputError:
        return None  # it may be JSON Lines; if not, reading it as a file says what is wrong
    key = "rows" if "rows" in document else "data"
    data = document.get(key)
    if not isinstance(data, list):
        if key in document and document.keys() <= {"rows", "data", "columns"}:
            raise InputError(f"`{key}` must be a list of rows.")
        return None
    if data and isinstance(data[0], dict):
        return from_records(data, limits)
    return from_lists(data, document.get("columns"))


def _names(columns: Any) -> tuple[str, ...]:
    if not isinstance(columns, list | tuple) or not (kinds := set(map(type, columns))) <= {str, int}:
        raise InputError("`columns` must be a list of column names.")
    return tuple(map(str, columns) if int in kinds else columns)


def from_records(records: Sequence[Mapping[str, Any]], limits: TableLimits = DEFAULT_LIMITS) -> Rows:
    if not records:
        raise InputError(_NO_ROWS)
    if set(map(type, records)) != {dict}:
        for row, record in enumerate(records):
            if not isinstance(record, Mapping):
                raise InputError(f'Row {row:,} is not an object such as {{"column": "value"}}.')
    names = tuple(records[0])
    if len(names) > 1 and set(map(len, records)) == {len(names)} and dict not in map(type, records[0].values()):
        try:
            return ListRows(list(map(itemgetter(*names), records)), names, len(names))
        except KeyError:
            pass  # the records' keys differ
    flat = [flatten(record) for record in records]
    names = tuple(dict.fromkeys(chain.from_iterable(flat)))
    check_shape(len(flat), len(names), limits)
    return ListRows([list(map(record.get, names)) for record in flat], names, len(names), flat)


def from_lists(data: Sequence[Sequence[Any]], columns: Sequence[str] | None = None) -> Rows:
    """One list of cells a row. Without `columns`, they are in the order of the model's columns."""
    if not data:
        raise InputError(_NO_ROWS)
    names = None if columns is None else _names(columns)
    width = len(names) if names is not None else len(data[0]) if isinstance(data[0], list | tuple) else 0
    check_lists(data, width)
    return ListRows(data, names, width)


def from_columns(columns: Mapping[str, Sequence[Any]]) -> Rows:
    lengths = {name: len(cells) if hasattr(cells, "__len__") else None for name, cells in columns.items()}
    for name, length in lengths.items():
        if length is None or length != next(iter(lengths.values())) or isinstance(columns[name], str):
            raise InputError(f"Column {quote(name)} must be a list of cells, as long as every other column.")
    return from_lists(list(zip(*columns.values(), strict=True)), list(columns))


def from_matrix(matrix: Any, columns: Sequence[str] | None = None) -> Rows:
    """A two-dimensional array, dense or sparse."""
    if not hasattr(matrix, "tocsr"):
        matrix = np.asarray(matrix)
    if matrix.ndim != 2:
        raise InputError(f"Expected rows and columns, but the array has the shape {matrix.shape}.")
    if not matrix.shape[0]:
        raise InputError(_NO_ROWS)
    if columns is not None and len(columns) != matrix.shape[1]:
        raise InputError(f"Row 0 has {matrix.shape[1]:,} cells, but there are {len(columns):,} columns.")
    if matrix.dtype.kind not in "biuf":
        return from_lists(matrix.tolist(), columns)
    return ArrayRows(
        matrix.tocsr() if hasattr(matrix, "tocsr") else matrix, None if columns is None else _names(columns)
    )


def from_frame(frame: Any) -> Rows:
    """A polars or pandas data frame."""
    return _from_sheet(sheet_from(frame))


def from_file(
    source: Path | str | bytes, limits: TableLimits = DEFAULT_LIMITS, options: ReadOptions = NO_OPTIONS
) -> Rows:
    return _from_sheet(read_sheet(source, limits, options))


def _from_sheet(sheet: Sheet) -> Rows:
    if sheet.frame.is_empty():
        raise InputError(_NO_ROWS)
    return FrameRows(
        sheet.frame, len(sheet.frame), warnings=sheet.warnings, find_notation=partial(find_notation, sheet)
    )
