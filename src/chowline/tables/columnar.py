"""Parquet and Arrow files. A kilobyte of either can stand for gigabytes, so each is measured before it is unpacked."""

import base64
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from chowline.errors import InputError
from chowline.tables.arrow_columns import expanded_bytes, series_from
from chowline.tables.limits import CELL_BYTES, check_shape, check_unpacked
from chowline.tables.parquet_footer import column_chunks
from chowline.tables.series import sheet_of
from chowline.tables.sheet import UNNAMED_INDEX, Sheet
from chowline_schemas.tables import TableLimits

_FRAME_STARTS = (0xFD2FB528, 0x184D2204)  # of zstd and LZ4
_BEST_COMPRESSION = 2**16


def read_columnar(data: bytes, limits: TableLimits) -> Sheet:
    kind = "Parquet" if data.startswith(b"PAR") else "Arrow"
    if data.startswith(b"PARE"):
        raise InputError("The Parquet file is encrypted; send it decrypted.")
    try:
        schema, batches = (_parquet if kind == "Parquet" else _arrow)(data, limits)
        read = list(_within_limits(batches, limits))
        columns = pa.Table.from_batches(read, read[0].schema if read else schema).columns
        kept = [pair for pair in zip(schema, columns, strict=True) if not UNNAMED_INDEX.fullmatch(pair[0].name)]
        sheet = sheet_of([field.name for field, _ in kept], [series_from(column, field) for field, column in kept])
        if kind == "Parquet":
            sheet = replace(sheet, frame=_with_numbered_levels(sheet.frame, _categories(data)))
    except pa.ArrowNotImplementedError as error:
        raise InputError(f"The {kind} file uses something that cannot be read: {_first_line(error)}") from error
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"The {kind} file is damaged or cut off: {_first_line(error)}") from error
    return replace(sheet, index=_pandas_index(schema))


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0][:200]


def _parquet(data: bytes, limits: TableLimits) -> tuple[Any, Iterable[Any]]:
    about = pq.read_metadata(pa.BufferReader(data))
    check_shape(about.num_rows, len(about.schema.to_arrow_schema()), limits)
    size, longest, no_dictionary = 0, 1, set()
    leaves = [about.schema.column(at) for at in range(about.num_columns)]
    for chunk in column_chunks(data):
        if chunk.column >= len(leaves):
            raise OSError("a row group has more columns than the schema")
        leaf = leaves[chunk.column]
        check_unpacked(
            size := size + max(chunk.uncompressed_bytes, chunk.values * max(leaf.length, CELL_BYTES)), limits
        )
        if leaf.physical_type == "BYTE_ARRAY" and (chunk.is_delta_text or leaf.logical_type.type == "JSON"):
            no_dictionary.add(chunk.column)
            longest = max(longest, chunk.uncompressed_bytes)
    # Text is read as a dictionary, in which a repeated value stays one; failing that, a few rows at a time.
    texts = [at for at, leaf in enumerate(leaves) if leaf.physical_type == "BYTE_ARRAY" and at not in no_dictionary]
    # Spark's own timestamps would be read as nanoseconds, which wrap around outside the years 1677 to 2262.
    file = pq.ParquetFile(
        pa.BufferReader(data), metadata=about, read_dictionary=texts, coerce_int96_timestamp_unit="us"
    )
    rows = max(1, min(limits.max_unpacked_bytes // longest, about.num_rows))
    stated = about.schema.to_arrow_schema()
    return stated, (batch for at in range(about.num_row_groups) for batch in file.iter_batches(rows, [at]))


def _arrow(data: bytes, limits: TableLimits) -> tuple[Any, Iterable[Any]]:
    check_unpacked(_stated_buffer_bytes(data), limits)
    if not data.startswith(b"ARROW1"):
        stream = pa.ipc.open_stream(data)
        return stream.schema, stream
    file = pa.ipc.open_file(data)
    return file.schema, map(file.get_batch, range(file.num_record_batches))


def _stated_buffer_bytes(data: bytes) -> int:
    """In Arrow, a compressed buffer is its full size in 8 aligned bytes and then a frame. No reader shows these."""
    words = np.frombuffer(data, "<u8", len(data) // 8)
    sizes = words[:-1][np.isin(words[1:].view("<u4")[::2], _FRAME_STARTS)]
    return int(sizes[sizes < _BEST_COMPRESSION * len(data)].sum())


def _within_limits(batches: Iterable[Any], limits: TableLimits) -> Iterator[Any]:
    rows = size = 0
    for batch in batches:
        check_shape(rows := rows + batch.num_rows, batch.num_columns, limits)
        batch.validate(full=True)
        check_unpacked(size := size + sum(map(expanded_bytes, batch.columns)), limits)
        yield batch


def _categories(data: bytes) -> set[str]:
    """The columns that a Parquet file's writer held as categories. Parquet itself keeps that only of text."""
    about, names = pq.read_metadata(pa.BufferReader(data)).metadata or {}, set()
    with suppress(KeyError, TypeError, ValueError):
        columns = json.loads(about[b"pandas"])["columns"]
        names |= {str(each["name"]) for each in columns if each["pandas_type"] == "categorical"}
    with suppress(KeyError, ValueError, OSError):
        written = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(about[b"ARROW:schema"])))
        names |= {field.name for field in written if pa.types.is_dictionary(field.type)}
    return names


def _with_numbered_levels(frame: pl.DataFrame, categories: set[str]) -> pl.DataFrame:
    """Two levels are the same either way, and as labels they then stay numbers."""
    coded = (frame[name] for name in categories.intersection(frame.columns) if frame[name].dtype.is_integer())
    return frame.with_columns(
        each.cast(pl.String).cast(pl.Categorical) for each in coded if each.drop_nulls().n_unique() > 2
    )


def _pandas_index(schema: Any) -> tuple[str, ...]:
    with suppress(KeyError, TypeError, ValueError):
        return tuple(name for name in json.loads(schema.metadata[b"pandas"])["index_columns"] if isinstance(name, str))
    return ()
