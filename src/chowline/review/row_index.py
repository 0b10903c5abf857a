"""A digest of each row's cells. Digests are stored with decisions, so how they are made must not change."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chowline.review.row_keys import BLANK
from chowline.tables.cells.column import Cells, column_unit, read_numbers
from chowline.tables.cells.dates import read_date, shown_day_first
from chowline.tables.cells.gaps import GAP_WORDS
from chowline.tables.cells.levels import read_boolean
from chowline.tables.cells.vectors import read_vector
from chowline.tables.table import Table
from chowline_schemas.tables import ColumnType, DecimalMark

Digests = NDArray[np.uint64]

_EXACT_WHOLE = 2**53  # a double holds every whole number below this
_LOOSE_BITS = 12  # programs that write and read decimal text disagree about a double's last bits
_SECONDS_A_DAY = 86_400


@dataclass(frozen=True)
class RowIndex:
    """One digest a row, in a form that can be searched."""

    digests: Digests
    order: NDArray[np.intp]

    @classmethod
    def of(cls, table: Table, columns: Sequence[str]) -> "RowIndex":
        """Neither the order of the columns counts, nor the file's format or notation."""
        types = {column.name: column.type for column in table.info.columns}
        digests = np.zeros(table.info.rows, np.uint64)
        for name in sorted(columns):
            column = table.cells.lazy().select(name).collect().to_series()
            digests = _mixed(digests ^ _cell_digests(column, types[name], table.info.decimal))
        return cls(digests, np.argsort(digests, kind="stable"))

    def rows(self, digest: int) -> NDArray[np.intp]:
        """Those that have this digest, in their order."""
        wanted = np.uint64(digest)
        first = self.digests.searchsorted(wanted, "left", self.order)
        return self.order[first : self.digests.searchsorted(wanted, "right", self.order)]


def _cell_digests(column: pl.Series, kind: ColumnType, decimal: DecimalMark) -> Digests:
    if kind != "number":
        cells = Cells.of(column)
        day_first = kind == "date" and bool(shown_day_first(cells.values))
        return cells.by_row(_digests([_meaning(cell, kind, day_first) for cell in cells.values]))
    if column.dtype == pl.Float32:
        column = column.cast(pl.String).cast(pl.Float64)  # the digits that a text file would hold
    if column.dtype.is_numeric():
        numbers = column.cast(pl.Float64).to_numpy()
    else:
        numbers = read_numbers(column, decimal, column_unit(column))[0]
    digests = _number_digests(numbers)
    if not column.dtype.is_float():
        long = np.flatnonzero(abs(numbers) >= _EXACT_WHOLE)
        digests[long] = _digests([str(cell).strip() for cell in column.gather(long)])
    return digests


def _meaning(cell: object, kind: ColumnType, day_first: bool) -> float | str | bytes | None:
    """A number wherever another table could hold the cell as one."""
    if cell is None:
        return None
    if kind == "boolean":
        return read_boolean(cell)
    if kind == "date":
        return None if (days := read_date(cell, day_first)) is None else float(np.rint(days * _SECONDS_A_DAY))
    if kind == "vector":
        return None if (vector := read_vector(cell)) is None else np.asarray(vector, "<f4").tobytes()
    text = str(cell).strip()
    if text.isascii() and text.isdigit() and text == (text.lstrip("0") or "0") and float(text) < _EXACT_WHOLE:
        return float(text)
    return None if text.lower() in GAP_WORDS else text


def _digests(meanings: Sequence[float | str | bytes | None]) -> Digests:
    digests = _number_digests(np.array([each if isinstance(each, float) else np.nan for each in meanings], float))
    for at, each in enumerate(meanings):
        if isinstance(each, str | bytes):
            content = each.encode() if isinstance(each, str) else each
            digests[at] = int.from_bytes(hashlib.blake2b(content, digest_size=8).digest())
    return digests


def _number_digests(numbers: NDArray[np.float64]) -> Digests:
    bits = (numbers + 0.0).view(np.uint64)  # the sum turns -0 into 0
    rounded = (bits + (1 << _LOOSE_BITS - 1)) >> _LOOSE_BITS << _LOOSE_BITS
    digests: Digests = _mixed(~np.where(numbers == np.rint(numbers), bits, rounded))
    digests[~np.isfinite(numbers)] = BLANK
    return digests


def _mixed(bits: Digests) -> Digests:
    """The finaliser of SplitMix64 (Steele, Lea and Flood, 2014), which maps 0 to 0."""
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB
    return np.asarray(bits ^ bits >> 31, np.uint64)
