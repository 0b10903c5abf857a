"""A digest of each row's cells. Digests are stored with decisions, so how they are made must not change."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chowline.core.matrix import Floats
from chowline.review.row_keys import BLANK
from chowline.tables.cells.column import Cells, column_suffix, read_numbers
from chowline.tables.cells.dates import read_date, shown_day_first
from chowline.tables.cells.levels import read_boolean
from chowline.tables.cells.missing import MISSING_WORDS
from chowline.tables.cells.vectors import read_vector
from chowline.tables.table import Table
from chowline_schemas.tables import ColumnType, DecimalMark

Digests = NDArray[np.uint64]

_EXACT_DIGITS = 15  # a double holds every whole number of this length
_LOOSE_BITS = 12  # programs that write and read decimal text disagree about a double's last bits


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

    def rows(self, digests: Sequence[int]) -> list[NDArray[np.intp]]:
        """For each digest, the rows that have it, in their order."""
        wanted = np.array(digests, np.uint64)
        starts = self.digests.searchsorted(wanted, "left", self.order).tolist()
        ends = self.digests.searchsorted(wanted, "right", self.order).tolist()
        return [self.order[start:end] for start, end in zip(starts, ends, strict=True)]

    def own_digests(self, rows: Sequence[int]) -> list[int | None]:
        """None for a row that is blank, or that shares its digest with another."""
        digests = self.digests[rows].tolist()
        found = zip(digests, self.rows(digests), strict=True)
        return [digest if digest != BLANK and len(same) == 1 else None for digest, same in found]


def widened(column: pl.Series) -> pl.Series:
    """Single precision as double, with the digits that a text file would hold."""
    return column.cast(pl.String).cast(pl.Float64) if column.dtype == pl.Float32 else column


def _cell_digests(column: pl.Series, kind: ColumnType, decimal: DecimalMark) -> Digests:
    """A cell counts as a number wherever another table could hold it as one."""
    if kind == "number":
        return _quantity_digests(column, decimal)
    if kind == "date":
        return _number_digests(np.rint(_seconds(column)))
    if kind == "boolean":
        cells = Cells.of(column)
        return cells.by_row(_number_digests(np.array([read_boolean(cell) for cell in cells.values], float)))
    if kind == "vector":
        cells = Cells.of(column)
        vectors = (read_vector(cell) for cell in cells.values)
        return cells.by_row(_hashed(b"" if each is None else each.astype("<f4").tobytes() for each in vectors))
    return _text_digests(column.cast(pl.List(pl.String)).list.join(" ") if column.dtype == pl.List else column)


def _quantity_digests(column: pl.Series, decimal: DecimalMark) -> Digests:
    column = widened(column)
    if column.dtype.is_numeric():
        numbers, stray = column.cast(pl.Float64).to_numpy(), np.zeros(len(column), bool)
    else:
        numbers, stray = read_numbers(column, decimal, column_suffix(column))
    digests = _number_digests(numbers)
    if not column.dtype.is_float():
        long = column.cast(pl.String).str.contains(rf"^\s*-?[0-9]{{{_EXACT_DIGITS + 1},}}\s*$").fill_null(False)
        codes = np.flatnonzero(stray | long.to_numpy())
        digests[codes] = _text_digests(column.gather(codes))
    return digests


def _seconds(column: pl.Series) -> Floats:
    """Since 1970. Polars takes the cells in the commonest form."""
    moments = column
    if not column.dtype.is_temporal():
        text = column.cast(pl.String).str.replace("T", " ", literal=True)
        moments = text.str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False).set(~text.str.contains(r"^\d{4}-"), None)
    seconds: Floats = (moments.dt.epoch("ms") / 1000).to_numpy(writable=True)
    cells = Cells.of(column.gather(rest := np.flatnonzero(np.isnan(seconds))))
    day_first = bool(shown_day_first(cells.values))
    seconds[rest] = cells.by_row(np.array([read_date(cell, day_first) for cell in cells.values], float)) * 86_400
    return seconds


def _text_digests(column: pl.Series) -> Digests:
    cells = Cells.of(column.cast(pl.String).str.strip_chars().fill_null(""))
    texts = pl.Series(cells.values, dtype=pl.String)
    digests = _hashed(text.encode() for text in cells.values)
    whole = texts.str.contains(rf"^(0|-?[1-9][0-9]{{0,{_EXACT_DIGITS - 1}}})$")
    digests[whole.to_numpy()] = _number_digests(texts.filter(whole).cast(pl.Float64).to_numpy())
    digests[texts.str.to_lowercase().is_in(MISSING_WORDS).to_numpy()] = BLANK
    return cells.by_row(digests)


def _hashed(contents: Iterable[bytes]) -> Digests:
    joined = b"".join([hashlib.blake2b(content, digest_size=8).digest() for content in contents])
    return np.frombuffer(joined, ">u8").astype(np.uint64)


def _number_digests(numbers: Floats) -> Digests:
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
