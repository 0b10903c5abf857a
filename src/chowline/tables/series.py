"""Columns from Python objects and other libraries, brought to the few dtypes that the rest of the code knows."""

import json
from collections.abc import Iterator, Sequence
from datetime import date, time, timedelta
from typing import Any

import numpy as np
import polars as pl

from chowline.core.phrases import quote
from chowline.errors import InputError
from chowline.tables.sheet import column_names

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
    if any(issubclass(kind, np.generic | np.ndarray | tuple) for kind in kinds):
        return series_of([_plain(cell) for cell in cells])
    dtype = next((dtype for allowed, dtype in _DTYPES if kinds <= allowed), None)
    if dtype is not None:
        try:
            if kinds != {list}:
                return pl.Series(cells, dtype=dtype)
            present = np.array([cell for cell in cells if cell is not None])
            if present.ndim == 2 and present.dtype.kind in "if" and present.size:
                places = np.cumsum([cell is not None for cell in cells]) - 1
                index = pl.Series(
                    [None if cell is None else at for cell, at in zip(cells, places.tolist(), strict=True)]
                )
                return pl.Series(present.astype(float)).cast(dtype).gather(index)
        except (OverflowError, TypeError, ValueError):
            pass  # a whole number past 64 bits, lists of several lengths or a lone surrogate: text can hold them
    return pl.Series([_text(cell) for cell in cells], dtype=pl.String)


def _plain(cell: Any) -> Any:
    if isinstance(cell, np.generic | np.ndarray):
        return str(cell) if isinstance(cell, np.datetime64 | np.longdouble) else cell.tolist()
    return list(cell) if isinstance(cell, tuple) else cell


def _text(cell: Any) -> str | None:
    if cell is None or (isinstance(cell, float) and cell != cell):
        return None
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, timedelta):
        return str(cell.total_seconds())
    if isinstance(cell, bool | list | dict):
        cell = json.dumps(cell, ensure_ascii=False, default=str)
    return str(cell).encode(errors="replace").decode()


def frame_of(names: Sequence[object], columns: Sequence[pl.Series]) -> pl.DataFrame:
    flat = [part for name, column in zip(names, columns, strict=True) for part in _known(str(name), column)]
    unique = column_names(name for name, _ in flat)
    return pl.DataFrame([column.alias(name) for name, (_, column) in zip(unique, flat, strict=True)])


def _known(name: str, column: pl.Series) -> Iterator[tuple[str, pl.Series]]:
    dtype = column.dtype
    if isinstance(dtype, pl.Struct):
        for inner in column.struct.unnest():
            yield from _known(f"{name}.{inner.name}", inner)
    elif isinstance(dtype, pl.List | pl.Array):
        numeric = dtype.inner.is_numeric()
        inner_type = pl.Float32 if dtype.inner == pl.Float32 else pl.Float64
        yield name, column.cast(pl.List(inner_type)) if numeric else series_of(column.to_list())
    elif dtype == pl.Duration:
        yield name, column.dt.total_microseconds() / 1e6
    elif dtype == pl.Object:
        yield name, series_of(column.to_list())
    elif dtype in (pl.Date, pl.Datetime) and not column.dt.year().is_between(2, 9998).all():
        yield name, column.cast(pl.String)  # Python's dates end at the years 1 and 9999
    elif dtype == pl.Enum:
        yield name, column.cast(pl.String).cast(pl.Categorical)
    elif dtype in (pl.Decimal, pl.Int128, pl.UInt128, pl.Time, pl.Null, pl.Binary):
        try:
            yield name, column.cast(pl.String)
        except pl.exceptions.PolarsError as error:
            raise InputError(f"Column {quote(name)} holds binary data; remove it from the table.") from error
    else:
        yield name, column


def frame_from(source: Any) -> pl.DataFrame:
    """A polars or pandas frame, with no need for pyarrow."""
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if isinstance(source, pl.DataFrame):
        return frame_of(source.columns, source.get_columns())
    return frame_of(list(source.columns), [_from_pandas(column) for _, column in source.items()])


def _from_pandas(column: Any) -> pl.Series:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy())
    series = series_of(column.astype(object).where(column.notna(), None).tolist())
    return series.cast(pl.String).cast(pl.Categorical) if column.dtype.name == "category" else series
