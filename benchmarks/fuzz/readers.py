"""Each reader, with its samples and the damage that suits them."""

import io
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from random import Random

import numpy as np
import polars as pl

from benchmarks.fuzz import samples
from benchmarks.fuzz.mutations import edited, edited_within, overwritten
from chowline import InputError, read_table
from chowline.encoding import readers
from chowline.encoding.date import Date
from chowline.encoding.encoder import fit_encoder
from chowline.encoding.rows.base import Notes
from chowline.encoding.rows.frame import FrameRows
from chowline.encoding.rows.inputs import from_body
from chowline.encoding.rows.lists import ListRows
from chowline.tables.cells.column import Cells
from chowline.tables.cells.numbers import read_number
from chowline.tables.column_types import type_column
from chowline.tables.editing import with_cells
from chowline.tables.export import write_csv
from chowline_schemas.tables import TableLimits
from chowline_schemas.training import TrainingSpec

LIMITS = TableLimits(max_unpacked_bytes=2**24)


@dataclass(frozen=True)
class Reader:
    samples: Callable[[], list[bytes]]
    mutate: Callable[[bytes, Random], bytes]
    read: Callable[[bytes], None]


def upload(data: bytes) -> None:
    """What the service does with a dataset. The length picks `header`, so that a saved input is all it takes."""
    table = read_table(data, LIMITS, header=(None, None, True, False)[len(data) % 4])
    table.records([0])
    table.save(io.BytesIO())
    write_csv(table.frame(), io.BytesIO())


def request_and_upload(data: bytes) -> None:
    with suppress(InputError):
        from_body(data, LIMITS)
    upload(data)


def date_column(data: bytes) -> None:
    cells = Cells(data.decode(errors="replace").split("\n"))
    for cell in cells.values:
        read_number(cell)
    Date.fit("a", cells, None).encode(cells, Notes(strict=False))


def quantity_column(data: bytes) -> None:
    """Also checks that a frame and a list of rows give the same numbers."""
    frame = pl.DataFrame({"a": data.decode(errors="replace").split("\n")})
    rows, types = FrameRows(frame, len(frame)), {"a": type_column(frame["a"], ".").info.type}
    fit_encoder(rows, types, TrainingSpec(target=""), Notes(strict=False))
    reader = readers.Reader.fit(rows, 0, "a", "number", None)
    np.testing.assert_array_equal(reader.measures(rows, 0), reader.measures(ListRows(frame.rows(), ("a",), 1), 0))
    with_cells(frame["a"], {0: 1.5}, "number", ".")


READERS = {
    "csv": Reader(samples.delimited, edited, upload),
    "json": Reader(samples.documents, edited, request_and_upload),
    "arff": Reader(samples.arff, edited, upload),
    "dates": Reader(samples.dates, edited, date_column),
    "quantities": Reader(samples.quantities, edited, quantity_column),
    "workbook": Reader(samples.workbooks, edited_within, upload),
    "arrow": Reader(samples.columnar, overwritten, upload),
}
