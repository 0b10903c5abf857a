"""Columns from Python objects and other libraries, brought to the few dtypes that the rest of the code knows."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any, cast

import numpy as np
import polars as pl

from chowline.core.phrases import quote_some
from chowline.tables.cells.missing import is_missing
from chowline.tables.cells.numbers import EXACT_WHOLE, write_number
from chowline.tables.sheet import Sheet, column_names

UUID = "arrow.uuid"
_TICKS_A_SECOND = {"ms": 1e3, "us": 1e6, "ns": 1e9}
_PYTHON_DAYS = ((date.min - date(1970, 1, 1)).days, (date.max - date(1970, 1, 1)).days)

_ALREADY_SIMPLE = {pl.Float64, pl.Float32, pl.Int64, pl.Int32, pl.String, pl.Boolean}
_DTYPES: list[tuple[set[type], Any]] = [
    ({str}, pl.String),
    ({bool}, pl.Boolean),
    ({int}, pl.Int64),
    ({int, float}, pl.Float64),
    ({list}, pl.List(pl.Float64)),
]


def series_of(cells: Sequence[Any]) -> pl.Series:
    """Cells of one kind keep it; mixed cells become text, with numbers at full precision."""
    kinds = set(map(type, cells)) - {type(None)}
    if any(issubclass(kind, np.generic | np.ndarray | tuple | Decimal) for kind in kinds):
        return series_of([_plain(cell) for cell in cells])
    dtype = next((dtype for allowed, dtype in _DTYPES if kinds <= allowed), None)
    if kinds == {int, float} and any(type(cell) is int and abs(cell) >= EXACT_WHOLE for cell in cells):
        dtype = None
    # Text can hold what fails here: a whole number past 64 bits, lists of several lengths or a lone surrogate.
    with suppress(OverflowError, TypeError, ValueError):
        if dtype is not None and kinds != {list}:
            return pl.Series(cells, dtype=dtype)
        if dtype is not None:
            present = np.array([cell for cell in cells if cell is not None])
            if present.ndim == 2 and present.dtype.kind in "if" and present.size:
                places = np.cumsum([cell is not None for cell in cells]) - 1
                index = [None if cell is None else at for cell, at in zip(cells, places.tolist(), strict=True)]
                return pl.Series(present.astype(float)).cast(dtype).gather(pl.Series(index))
    return pl.Series([_text(cell) for cell in cells], dtype=pl.String)


def _plain(cell: Any) -> Any:
    if isinstance(cell, np.datetime64):
        return None if np.isnat(cell) else str(cell)
    if isinstance(cell, np.longdouble | Decimal):
        return int(cell) if isinstance(cell, Decimal) and cell.as_tuple().exponent == 0 else float(cell)
    if isinstance(cell, np.generic | np.ndarray):
        return str(cell) if isinstance(cell, np.clongdouble) else cell.tolist()
    return list(cell) if isinstance(cell, tuple) else cell


def _text(cell: Any) -> str | None:
    if cell is None or (not isinstance(cell, str) and is_missing(cell)):
        return None
    if isinstance(cell, float):
        return write_number(cell)
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, timedelta):
        return write_number(cell.total_seconds())
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, bool | list | dict):
        cell = json.dumps(cell, ensure_ascii=False, default=_text, skipkeys=True)
    return str(cell).encode(errors="replace").decode()


def as_levels(column: pl.Series) -> pl.Series:
    """A column that its writer held as a category, with whole numbers turned into levels.

    A column of two levels stays numbers: it encodes the same, and keeps numeric labels.
    """
    is_coded = column.dtype.is_integer() and column.drop_nulls().n_unique() > 2
    return column.cast(pl.String).cast(pl.Categorical) if is_coded else column


def detached(rows: pl.DataFrame) -> pl.DataFrame:
    """A copy of a few rows of a larger frame, which would otherwise keep all of that frame's text in memory."""
    return pl.DataFrame.deserialize(rows.serialize()) if pl.String in rows.dtypes else rows


def frame_of(names: Sequence[object], columns: Sequence[pl.Series]) -> pl.DataFrame:
    return sheet_of(names, columns).frame


def sheet_of(names: Sequence[object], columns: Sequence[pl.Series | None]) -> Sheet:
    """A column that is None, or holds bytes that are no text, is left out by name."""
    flat = [part for name, column in zip(names, columns, strict=True) for part in _known(str(name), column)]
    named = list(zip(column_names(name for name, _ in flat), (column for _, column in flat), strict=True))
    unusable = [name for name, column in named if column is None]
    warnings = [f"Left out for holding binary or other data that cannot be used: {quote_some(unusable, 50)}."]
    frame = pl.DataFrame([column.alias(name) for name, column in named if column is not None])
    return Sheet(frame, warnings if unusable else [])


def _known(name: str, column: pl.Series | None) -> Iterator[tuple[str, pl.Series | None]]:
    if column is not None and type(column.dtype) in _ALREADY_SIMPLE:
        yield name, column
    elif column is None or column.dtype == pl.Struct({}):
        yield name, None
    elif isinstance(column.dtype, pl.BaseExtension):
        yield from _known(name, _uuids(column) if column.dtype.ext_name() == UUID else column.ext.storage())
    elif isinstance(column.dtype, pl.Struct):
        for inner in column.struct.unnest():
            yield from _known(f"{name}.{inner.name}", inner)
    else:
        try:
            yield name, _simple(column)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, ArithmeticError, TypeError, ValueError):
            yield name, None


def _uuids(column: pl.Series) -> pl.Series:
    return column.ext.storage().bin.encode("hex").str.replace(r"(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-")


def _simple(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if isinstance(dtype, pl.List | pl.Array) and dtype.inner.is_numeric():
        return column.cast(pl.List(pl.Float32 if dtype.inner == pl.Float32 else pl.Float64))
    if dtype.is_nested() or dtype == pl.Object:
        return series_of(column.to_list())
    if dtype == pl.Duration:
        return column.to_physical() / _TICKS_A_SECOND[cast(pl.Duration, dtype).time_unit]
    if dtype in (pl.Date, pl.Datetime):
        return _within_python_dates(column)
    if dtype == pl.Enum:
        return column.cast(pl.String).cast(pl.Categorical)
    if isinstance(dtype, pl.Decimal) and dtype.scale:
        return column.cast(pl.String).cast(pl.Float64)  # rounds as the same digits in a text file do
    if dtype == pl.Float16:
        return column.cast(pl.Float32)
    if dtype in (pl.Decimal, pl.Int128, pl.UInt128):
        whole = column.cast(pl.Int64, strict=False)
        return whole if whole.null_count() == column.null_count() else column.cast(pl.String)
    if dtype == pl.Time:
        return column.dt.to_string("%T%.f")
    return column.cast(pl.String) if dtype in (pl.Null, pl.Binary) else column


def _within_python_dates(column: pl.Series) -> pl.Series:
    """Python's dates end at the years 1 and 9999, so moments past those are missing."""
    dtype = column.dtype
    ticks = 86400 * _TICKS_A_SECOND[dtype.time_unit] if isinstance(dtype, pl.Datetime) else 1
    margin = getattr(dtype, "time_zone", None) not in (None, "UTC")  # the local day may be the next one
    within = (column.to_physical() // int(ticks)).is_between(_PYTHON_DAYS[0] + margin, _PYTHON_DAYS[1] - margin)
    return column if within.all() else pl.select(pl.when(within).then(column)).to_series()


def sheet_from(source: Any) -> Sheet:
    """The columns of a polars or pandas frame, in the known dtypes."""
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, pl.DataFrame):
        return sheet_of(source.columns, source.get_columns())
    return sheet_of(list(source.columns), [_from_pandas(column) for _, column in source.items()])


def frame_from(source: Any) -> pl.DataFrame:
    return sheet_from(source).frame


def _from_pandas(column: Any) -> pl.Series:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf" and column.dtype != np.longdouble:
        return pl.Series(np.ascontiguousarray(column.to_numpy(), column.dtype.newbyteorder("=")))
    if column.dtype.name in ("str", "string") and getattr(column.dtype, "storage", None) == "pyarrow":
        return pl.Series(column.array.__arrow_array__())
    cells = np.asarray(column.array).tolist() if column.dtype == object else []
    if set(map(type, cells)) != {str}:  # only pandas knows all its ways to write a blank, but it is slow to ask
        cells = column.astype(object).to_numpy(na_value=None).tolist()
    series = series_of(cells)
    return series.cast(pl.String).cast(pl.Categorical) if column.dtype.name == "category" else series
