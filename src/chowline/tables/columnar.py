"""Parquet and Arrow."""

from collections.abc import Callable

import polars as pl

from chowline.errors import InputError
from chowline.tables.limits import check_shape, most_rows
from chowline.tables.series import frame_from
from chowline.tables.sheet import Sheet
from chowline_schemas.tables import TableLimits


def read_parquet(data: bytes, limits: TableLimits) -> Sheet:
    return _read("Parquet", lambda: pl.scan_parquet(data), limits)


def read_arrow_file(data: bytes, limits: TableLimits) -> Sheet:
    return _read("Arrow", lambda: pl.scan_ipc(data), limits)


def read_arrow_stream(data: bytes, limits: TableLimits) -> Sheet:
    def scan() -> pl.LazyFrame:
        width = pl.read_ipc_stream(data, n_rows=1).width
        return pl.read_ipc_stream(data, n_rows=most_rows(width, limits) + 1).lazy()

    return _read("Arrow", scan, limits)


def _read(kind: str, scan: Callable[[], pl.LazyFrame], limits: TableLimits) -> Sheet:
    try:
        lazy = scan()
        check_shape(lazy.select(pl.len()).collect().item(), len(lazy.collect_schema()), limits)
        return Sheet(frame_from(lazy))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"The {kind} file is damaged or cut off: {str(error).splitlines()[0]}") from error
