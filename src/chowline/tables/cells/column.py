"""A column of raw cells, held so that each different cell need be read only once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from chowline.core.matrix import Floats, Ints, Mask
from chowline.tables.cells.numbers import common_unit, reads_both_ways, shown_decimals
from chowline.tables.cells.quantities import AnyUnit, read_quantity
from chowline_schemas.tables import DecimalMark

SAMPLE_CELLS = 300
SHORT_COLUMN = 3000  # up to this many rows, Python numbers the different cells faster than polars does

_DIGIT = re.compile(r"\d")
_FIGURE = r"^[^\d.,]{0,12}(?:[a-z]\. ?)?([.,]?\d(?:[\d.,]*\d|[' \u00a0\u202f]\d{3})*)"
_TWO_WAYS = r"^[^\d.,]{0,8}[1-9]\d{0,2}[.,]\d{3}(\D+[23]?)?$"


@dataclass(frozen=True)
class Cells:
    """Row `i` holds `values[index[i]]`, or `values[i]` where there is no index."""

    values: Sequence[Any]
    index: Ints | None = None

    @classmethod
    def of(cls, series: pl.Series) -> "Cells":
        if series.is_empty():
            return cls([])
        if series.dtype.is_nested():
            return cls(_lists(series))
        if series.dtype in (pl.Categorical, pl.Enum, pl.Null):
            series = series.cast(pl.String)
        if series.dtype == pl.String and len(series) <= SHORT_COLUMN:
            cells = series.to_list()
            places = {cell: at for at, cell in enumerate(dict.fromkeys(cells))}
            return cls(list(places), np.fromiter(map(places.__getitem__, cells), np.uint32, len(cells)))
        values = series.unique(maintain_order=True)
        codes = pl.int_range(len(values), dtype=pl.UInt32, eager=True)
        return cls(values.to_list(), series.replace_strict(values, codes, return_dtype=pl.UInt32).to_numpy())

    def by_row(self, by_value: NDArray[Any]) -> NDArray[Any]:
        return by_value if self.index is None else by_value[self.index]

    def counts(self) -> Ints:
        """How many rows hold each value."""
        if self.index is None:
            return np.ones(len(self.values), np.intp)
        return np.bincount(self.index, minlength=len(self.values))

    def rows_of(self, chosen: Sequence[bool]) -> Ints:
        """The rows that hold the chosen values."""
        return np.flatnonzero(self.by_row(np.array(chosen, bool)))


def _lists(series: pl.Series) -> list[Any]:
    """Lists of one length become rows of one array, so that no Python float is made for each number."""
    lengths = series.list.len().drop_nulls().unique()
    if len(lengths) != 1 or not lengths[0]:
        return series.to_list()
    rows = iter(series.drop_nulls().list.to_array(lengths[0]).to_numpy())
    return [None if missing else next(rows) for missing in series.is_null()]


def sample_texts(series: pl.Series) -> list[str]:
    """Some of a text column's cells, from all along it."""
    present = series.drop_nulls() if series.null_count() else series
    return present.gather(np.arange(0, len(present), max(1, len(present) // SAMPLE_CELLS))).to_list()


def has_digits(series: pl.Series) -> bool:
    """Whether a text column could be one of numbers."""
    return any(map(_DIGIT.search, sample_texts(series)))


def column_decimals(series: pl.Series) -> list[DecimalMark]:
    """The decimal marks that a text column's cells show, the commoner first."""
    marked = series.filter(series.str.contains_any([".", ","]))
    shown = shown_decimals(dict.fromkeys(sample_texts(marked)))
    # The few cells that tell may lie between those of the sample.
    return shown or shown_decimals(dict.fromkeys(sample_texts(marked.filter(~marked.str.contains(_TWO_WAYS)))))


def column_decimal(series: pl.Series) -> DecimalMark | None:
    return next(iter(column_decimals(series)), None)


def unclear_number(series: pl.Series) -> str | None:
    """A text column's first cell, such as `1,234`, whose value depends on the decimal mark."""
    return next(filter(reads_both_ways, sample_texts(series.filter(series.str.contains(_TWO_WAYS)))), None)


def is_plain(series: pl.Series) -> bool:
    """Whether every cell of a text column is a number as programs write them."""
    return series.cast(pl.Float64, strict=False).null_count() == series.null_count()


def figures(series: pl.Series) -> pl.Series:
    """Each cell's first number without what surrounds it, so that `<0,5` and `1,5 sq m` show their decimal mark."""
    return series if is_plain(series) else series.str.extract(_FIGURE)


def column_suffix(series: pl.Series) -> str:
    """The suffix that most of a text column's numbers carry, if any."""
    return common_unit(sample_texts(series)[::3]) if series.dtype == pl.String else ""


def read_numbers(series: pl.Series, decimal: DecimalMark, unit: AnyUnit) -> tuple[Floats, Mask]:
    """As `numbers_under`, but a column that shows its own decimal mark is read by that."""
    if series.dtype == pl.Categorical:
        series = series.cast(pl.String)
    if series.dtype == pl.String:
        decimal = column_decimal(series if isinstance(unit, str) else figures(series)) or decimal
    return numbers_under(series, decimal, unit)


def numbers_under(
    series: pl.Series, decimal: DecimalMark, unit: AnyUnit, dash_is_sign: bool = False
) -> tuple[Floats, Mask]:
    """`read_quantity` for a whole column: the values, and which cells are no number. Polars takes the plain cells."""
    values, unreadable = np.full(len(series), np.nan), np.zeros(len(series), bool)
    if series.dtype == pl.String:
        plain = series.str.strip_chars()
        if decimal == ",":
            plain = plain.str.replace(r"\.|,(\D|$)", "?").str.replace(",", ".", literal=True)
        values = plain.cast(pl.Float64, strict=False).to_numpy(writable=True)
    if len(rest := np.flatnonzero(~np.isfinite(values) & series.is_not_null().to_numpy())):
        cells = Cells.of(series.gather(rest))
        read = [read_quantity(cell, decimal, unit, dash_is_sign) for cell in cells.values]
        values[rest] = cells.by_row(np.array(read, float))
        unreadable[rest] = cells.by_row(np.array([value is None for value in read]))
    return values, unreadable
