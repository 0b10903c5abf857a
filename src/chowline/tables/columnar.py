"""Parquet and Arrow files. A kilobyte of either can stand for gigabytes, so each is measured before it is unpacked."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from chowline.errors import InputError
from chowline.tables.arrow_columns import expanded_bytes, series_from
from chowline.tables.limits import CELL_BYTES, check_shape, check_unpacked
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
        table = _joined(*(_parquet if kind == "Parquet" else _arrow)(data, limits), limits)
        index = _pandas_index(table.schema)
        kept = [at for at, name in enumerate(table.column_names) if not UNNAMED_INDEX.fullmatch(name)]
        names, columns = table.column_names, table.columns
        sheet = sheet_of([names[at] for at in kept], [series_from(columns[at]) for at in kept])
    except pa.ArrowNotImplementedError as error:
        raise InputError(f"The {kind} file uses something that cannot be read: {_first_line(error)}") from error
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"The {kind} file is damaged or cut off: {_first_line(error)}") from error
    return replace(sheet, index=index)


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0][:200]


def _parquet(data: bytes, limits: TableLimits) -> tuple[Any, Iterable[Any]]:
    about = pq.read_metadata(pa.BufferReader(data))
    check_shape(about.num_rows, len(about.schema.to_arrow_schema()), limits)
    size, longest, shared_prefixes = 0, 1, set()
    leaves = [about.schema.column(at) for at in range(about.num_columns)]
    for group in map(about.row_group, range(about.num_row_groups)):
        for at, leaf in enumerate(leaves):
            chunk = group.column(at)
            size += max(chunk.total_uncompressed_size, chunk.num_values * max(leaf.length, CELL_BYTES))
            delta = any(name.startswith("DELTA") for name in chunk.encodings)
            if leaf.physical_type == "BYTE_ARRAY" and (delta or leaf.logical_type.type == "JSON"):
                shared_prefixes.add(at)
                longest = max(longest, chunk.total_uncompressed_size)
        check_unpacked(size, limits)
    # Text is read as a dictionary, in which a repeated value stays one; failing that, a few rows at a time.
    texts = [at for at, leaf in enumerate(leaves) if leaf.physical_type == "BYTE_ARRAY" and at not in shared_prefixes]
    file = pq.ParquetFile(pa.BufferReader(data), metadata=about, read_dictionary=texts)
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


def _joined(stated: Any, batches: Iterable[Any], limits: TableLimits) -> Any:
    """One table, whose columns are dictionaries only where the `stated` schema has them so."""

    def within_limits() -> Iterator[Any]:
        rows = size = 0
        for batch in batches:
            check_shape(rows := rows + batch.num_rows, batch.num_columns, limits)
            batch.validate(full=True)
            check_unpacked(size := size + sum(map(expanded_bytes, batch.columns)), limits)
            yield batch

    read = list(within_limits())
    table = pa.Table.from_batches(read, read[0].schema if read else stated)
    columns = [
        column.cast(pa.large_binary() if pa.types.is_binary(column.type.value_type) else pa.large_string())
        if pa.types.is_dictionary(column.type) and not pa.types.is_dictionary(field.type)
        else column
        for column, field in zip(table.columns, stated, strict=True)
    ]
    return pa.Table.from_arrays(columns, stated.names, metadata=stated.metadata)


def _pandas_index(schema: Any) -> tuple[str, ...]:
    with suppress(KeyError, TypeError, ValueError):
        return tuple(name for name in json.loads(schema.metadata[b"pandas"])["index_columns"] if isinstance(name, str))
    return ()
