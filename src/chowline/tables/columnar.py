"""Parquet and Arrow files. A kilobyte of either can stand for gigabytes, so each is measured before it is unpacked."""

import base64
import io
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from chowline.errors import InputError
from chowline.tables.arrow_columns import expanded_bytes, series_from
from chowline.tables.limits import CELL_BYTES, check_shape, check_unpacked
from chowline.tables.parquet_footer import column_chunks
from chowline.tables.series import as_levels, sheet_of
from chowline.tables.sheet import UNNAMED_INDEX, Sheet
from chowline_schemas.tables import TableLimits

_FRAME_STARTS = (0xFD2FB528, 0x184D2204)  # of zstd and LZ4
_BEST_COMPRESSION = 2**16


@dataclass(frozen=True)
class _OpenParquet:
    file: Any
    size: int  # in bytes once unpacked, by the footer
    longest_cell: int  # the most bytes that one cell could take, of the text that is not read as a dictionary

    def batches(self, rows: int) -> Iterator[Any]:
        """Up to that many rows at a time, each batch from one row group."""
        for group in range(self.file.num_row_groups):
            yield from self.file.iter_batches(rows, [group])


def read_columnar(data: bytes, limits: TableLimits) -> Sheet:
    kind = "Parquet" if data.startswith(b"PAR") else "Arrow"
    if data.startswith(b"PARE"):
        raise InputError("The Parquet file is encrypted; send it decrypted.")
    with _as_input_errors(kind):
        schema, batches = (_parquet if kind == "Parquet" else _arrow)(data, limits)
        sheet = _sheet(schema, list(_within_limits(batches, limits)))
        if kind == "Parquet":
            categories = _categories(pq.read_metadata(pa.BufferReader(data)))
            sheet = replace(sheet, frame=_with_numbered_levels(sheet.frame, categories))
    return sheet


def parquet_parts(path: Path, limits: TableLimits, part_bytes: int, most_bytes: int) -> Iterator[Sheet]:
    """Parts of about `part_bytes` once unpacked, and none of over `most_bytes`. `limits` are those of the whole."""
    with _as_input_errors("Parquet"), path.open("rb") as raw:
        about = pq.read_metadata(path)
        raw.seek(-8, io.SEEK_END)
        raw.seek(-8 - int.from_bytes(raw.read(4), "little"), io.SEEK_END)
        opened = _opened(path, about, raw.read(), limits)
        schema, rows = about.schema.to_arrow_schema(), max(1, about.num_rows * part_bytes // max(opened.size, 1))
        held, held_bytes = [], 0
        of_a_part = limits.model_copy(update={"max_unpacked_bytes": most_bytes})
        for batch in _within_limits(opened.batches(rows), limits):
            for piece, piece_bytes in _pieces(batch, part_bytes):
                check_unpacked(piece_bytes, of_a_part)
                held.append(piece)
                if (held_bytes := held_bytes + piece_bytes) * 2 > part_bytes:
                    yield _sheet(schema, held)
                    held, held_bytes = [], 0
        if held:
            yield _sheet(schema, held)


def parquet_categories(path: Path) -> set[str]:
    return _categories(pq.read_metadata(path))


def _pieces(batch: Any, most_bytes: int) -> Iterator[tuple[Any, int]]:
    """The batch, halved until it fits, with each piece's size. The footer understates text that rows share."""
    size = sum(map(expanded_bytes, batch.columns))
    if size <= 2 * most_bytes or len(batch) < 2:
        yield batch, size
    else:
        yield from _pieces(batch[: len(batch) // 2], most_bytes)
        yield from _pieces(batch[len(batch) // 2 :], most_bytes)


def _sheet(schema: Any, batches: list[Any]) -> Sheet:
    columns = pa.Table.from_batches(batches, batches[0].schema if batches else schema).columns
    kept = [pair for pair in zip(schema, columns, strict=True) if not UNNAMED_INDEX.fullmatch(pair[0].name)]
    sheet = sheet_of([field.name for field, _ in kept], [series_from(column, field) for field, column in kept])
    return replace(sheet, index=_pandas_index(schema))


@contextmanager
def _as_input_errors(kind: str) -> Iterator[None]:
    try:
        yield
    except pa.ArrowNotImplementedError as error:
        raise InputError(f"The {kind} file uses something that cannot be read: {_first_line(error)}") from error
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"The {kind} file is damaged or cut off: {_first_line(error)}") from error


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0][:200]


def _parquet(data: bytes, limits: TableLimits) -> tuple[Any, Iterable[Any]]:
    about = pq.read_metadata(pa.BufferReader(data))
    opened = _opened(pa.BufferReader(data), about, data, limits)
    rows = max(1, min(limits.max_unpacked_bytes // opened.longest_cell, about.num_rows))
    return about.schema.to_arrow_schema(), opened.batches(rows)


def _opened(source: Any, about: Any, ending: bytes, limits: TableLimits) -> _OpenParquet:
    """Open a Parquet file if its footer is within `limits`. `ending` is its last bytes, which hold the footer."""
    check_shape(about.num_rows, len(about.schema.to_arrow_schema()), limits)
    size, longest, no_dictionary = 0, 1, set()
    leaves = [about.schema.column(at) for at in range(about.num_columns)]
    for chunk in column_chunks(ending):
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
    streamed = {"buffer_size": 2**16, "pre_buffer": False} if isinstance(source, Path) else {}
    # Spark's own timestamps would be read as nanoseconds, which wrap around outside the years 1677 to 2262.
    file = pq.ParquetFile(source, metadata=about, read_dictionary=texts, coerce_int96_timestamp_unit="us", **streamed)
    return _OpenParquet(file, size, longest)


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


def _categories(footer: Any) -> set[str]:
    """The columns that a Parquet file's writer held as categories. Parquet itself keeps that only of text."""
    about, names = footer.metadata or {}, set()
    with suppress(KeyError, TypeError, ValueError):
        columns = json.loads(about[b"pandas"])["columns"]
        names |= {str(each["name"]) for each in columns if each["pandas_type"] == "categorical"}
    with suppress(KeyError, ValueError, OSError):
        written = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(about[b"ARROW:schema"])))
        names |= {field.name for field in written if pa.types.is_dictionary(field.type)}
    return names


def _with_numbered_levels(frame: pl.DataFrame, categories: set[str]) -> pl.DataFrame:
    return frame.with_columns(as_levels(frame[name]) for name in categories.intersection(frame.columns))


def _pandas_index(schema: Any) -> tuple[str, ...]:
    with suppress(KeyError, TypeError, ValueError):
        return tuple(name for name in json.loads(schema.metadata[b"pandas"])["index_columns"] if isinstance(name, str))
    return ()
