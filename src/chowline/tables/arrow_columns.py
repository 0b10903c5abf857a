"""An Arrow column of any type as a polars series, and how large it is once nothing in it is shared."""

from typing import Any, cast

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import types

from chowline.tables.cells.calendar import YEAR_DAYS
from chowline.tables.limits import CELL_BYTES
from chowline.tables.pandas_types import pandas_text
from chowline.tables.series import UUID, series_of
from chowline.tables.sheet import column_names

OBJECT_BYTES = 32  # an item that passes through Python takes several times a number's memory


def series_from(column: Any, field: Any) -> pl.Series | None:
    """An Arrow column as a series; None if it cannot be used.

    `field` has the type that the file states. The column's own may differ, since text is read as a dictionary.
    """
    try:
        text = pandas_text(column, field)
        return _series(column, field.type) if text is None else text
    except (
        pa.ArrowException,
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        ArithmeticError,
        KeyError,
        TypeError,
        ValueError,
    ):
        return None


def _series(column: Any, stated: Any) -> pl.Series | None:
    kind = column.type
    if isinstance(kind, pa.BaseExtensionType):
        if kind.extension_name == UUID:
            return series_of(column.to_pylist())
        storage = pa.chunked_array([chunk.storage for chunk in column.chunks], kind.storage_type)
        return _series(storage.cast(pa.bool_()) if kind.extension_name == "arrow.bool8" else storage, kind.storage_type)
    if types.is_struct(kind):
        inner = [
            (field.name, series_from(part, field))
            for field, part in zip(getattr(stated, "storage_type", stated), column.flatten(), strict=True)
        ]
        return _struct(inner)
    if types.is_dictionary(kind):
        values = _looked_up(column)
        are_levels = values is not None and (values.dtype == pl.String or values.dtype.is_integer())
        if values is None or not (are_levels and types.is_dictionary(stated)):
            return values
        return values.cast(pl.String).cast(pl.Categorical)
    if types.is_interval(kind):
        return series_of([cell and _seconds(*cell) for cell in column.to_pylist()])
    if _is_view(kind) and column.null_count:  # casts would follow a missing cell's view, which may point anywhere
        return pl.Series(column.to_pylist(), dtype=pl.String if kind == pa.string_view() else pl.Binary)
    if types.is_timestamp(kind) and kind.tz:
        column = column.cast(pa.timestamp(kind.unit, "UTC"))  # the same moments; polars knows fewer zones than Arrow
    if types.is_floating(kind) or types.is_integer(kind) or _is_simple(kind) or _holds_numbers(kind):
        return _polars(column)
    return series_of(column.to_pylist())


def _looked_up(column: Any) -> pl.Series | None:
    """Polars' rows can share a dictionary's text, so nothing is copied for each."""
    kind = column.type.value_type
    if kind not in (pa.string(), pa.binary()) or not column.num_chunks:
        return _series(pa.chunked_array([chunk.dictionary_decode() for chunk in column.chunks], kind), kind)
    return pl.concat(_polars(chunk.dictionary).gather(_polars(chunk.indices)) for chunk in column.chunks)


def _polars(array: Any) -> pl.Series:
    return cast(pl.Series, pl.from_arrow(array, rechunk=False))


def _struct(fields: list[tuple[str, pl.Series | None]]) -> pl.Series | None:
    """A field that cannot be used becomes a struct with no fields, which is then left out by name."""
    rows = max((len(column) for _, column in fields if column is not None), default=0)
    if not rows:
        return None
    nothing = pl.Series([{}] * rows, dtype=pl.Struct({}))
    names = column_names(name for name, _ in fields)
    parts = [
        (nothing if column is None else column).alias(name) for name, (_, column) in zip(names, fields, strict=True)
    ]
    return pl.DataFrame(parts).to_struct()


def _seconds(months: int, days: int, nanoseconds: int) -> float:
    return (months * YEAR_DAYS / 12 + days) * 86400 + nanoseconds / 1e9


def _is_simple(kind: Any) -> bool:
    is_decimal = types.is_decimal128(kind) and 0 <= kind.scale <= kind.precision
    return bool(_is_bytes(kind) or types.is_boolean(kind) or types.is_temporal(kind) or is_decimal)


def _is_bytes(kind: Any) -> bool:
    return (
        kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
        or _is_view(kind)
        or bool(types.is_fixed_size_binary(kind))
    )


def _is_view(kind: Any) -> bool:
    return kind in (pa.string_view(), pa.binary_view())


def _holds_numbers(kind: Any) -> bool:
    is_list = types.is_list(kind) or types.is_large_list(kind) or (types.is_fixed_size_list(kind) and kind.list_size)
    return bool(is_list and (types.is_floating(kind.value_type) or types.is_integer(kind.value_type)))


def expanded_bytes(array: Any) -> int:
    """The array's size if each row held its own copy of what dictionaries, runs and views let rows share."""
    return int(_total(_sizes(array), 0, len(array)))


Sizes = NDArray[np.float64] | float  # for each value, or one for all


def _sizes(array: Any) -> Sizes:
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        return _sizes(array.storage)
    if types.is_dictionary(kind):
        sizes = _sizes(array.dictionary)
        return sizes[_whole(array.indices)] if isinstance(sizes, np.ndarray) and len(sizes) else _largest(sizes)
    if types.is_run_end_encoded(kind):
        return _largest(_sizes(array.values)) + OBJECT_BYTES
    if types.is_struct(kind):
        return sum((_sizes(array.field(at)) for at in range(kind.num_fields)), start=0.0)
    if types.is_union(kind):
        return max((_largest(_sizes(array.field(at))) for at in range(kind.num_fields)), default=0) + OBJECT_BYTES
    if types.is_nested(kind):
        return _list_sizes(array)
    if _is_view(kind):
        views = np.frombuffer(array.buffers()[1] or b"", "<i4", 4 * (array.offset + len(array)))[4 * array.offset :: 4]
        return np.asarray(np.maximum(views * _whole(array.is_valid()), CELL_BYTES), float)
    if _is_bytes(kind):
        return np.maximum(_whole(pc.binary_length(array)), CELL_BYTES).astype(float)
    return float(CELL_BYTES)


def _list_sizes(array: Any) -> Sizes:
    kind = array.type
    items = _sizes(array.values) + (0 if _holds_numbers(kind) else OBJECT_BYTES)
    if types.is_fixed_size_list(kind):
        starts = (array.offset + np.arange(len(array))) * kind.list_size
        return _total(items, starts, starts + kind.list_size) + CELL_BYTES
    offsets = _whole(array.offsets)
    starts, ends = (offsets, offsets + _whole(array.sizes)) if hasattr(array, "sizes") else (offsets[:-1], offsets[1:])
    return _total(items, starts, ends) + CELL_BYTES


def _total(sizes: Sizes, starts: Any, ends: Any) -> Sizes:
    if not isinstance(sizes, np.ndarray):
        return cast(Sizes, sizes * (ends - starts))
    running = np.concatenate([[0], np.cumsum(sizes)])
    return cast(Sizes, running[ends] - running[starts])


def _largest(sizes: Sizes) -> float:
    return float(np.max(sizes, initial=CELL_BYTES))


def _whole(array: Any) -> NDArray[np.int64]:
    """Whole numbers, with 0 for null. They go by way of polars, since pyarrow's own conversions import pandas."""
    numbers = _polars(array).cast(pl.Int64)
    return (numbers.fill_null(0) if numbers.null_count() else numbers).to_numpy()
