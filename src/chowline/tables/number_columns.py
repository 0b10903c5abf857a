"""Whether a text column that could be read as numbers is meant as such, and not as codes or a survey's bands."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from chowline.core.matrix import Floats, Mask
from chowline.core.phrases import count, figure, quote
from chowline.tables.cells.column import Cells, read_numbers
from chowline.tables.cells.column_unit import column_unit
from chowline.tables.cells.quantities import Unit, form_of
from chowline.tables.cells.units import meaning
from chowline_schemas.tables import DecimalMark

FEW_LEVELS, FEW_YEARS = 20, 5
VARIED_STRAY_SHARE = 0.2  # of the cells among many different numbers, which would be of no use as levels
LOOSE_SHARE = 0.5  # with this many ranges and remarks, a column is one of bands, addresses or telephone numbers

_LONG_CODE = re.compile(r"\d{16,}")  # more digits than a double holds
_PADDED = re.compile(r"(?!0+(?!\d))0\d+ ?([A-Za-z]*)")  # nothing but zeros is a placeholder
_PART_CODE = re.compile(r"\d{3,}(?![AGKLMVW])[A-Z]")
_INEXACT = {"bound": "a bound or an estimate", "range": "a range", "remark": "other words after the number"}


def are_codes(sample: list[str]) -> bool:
    """Whether cells that look like numbers are codes: `007`, `0412D` and `4120D` are, but not `05 kg` or `1200W`."""
    if all(map(_PART_CODE.fullmatch, sample)) and len(set(map(len, sample))) == 1:
        return True
    suffixes = (found[1].lower() for text in sample if (found := _PADDED.fullmatch(text.strip())))
    return any(len(each) < 2 or not meaning(each) for each in suffixes) or all(map(_LONG_CODE.fullmatch, sample))


def inexact_cells(column: pl.Series, values: Floats, unit: Unit) -> dict[str, Mask]:
    """The bounds, ranges and remarks among the cells that were read. One cell speaks for all of its shape."""
    worded = column.str.contains(r"[^\d.,\s]").fill_null(False).to_numpy()
    inexact = {form: np.zeros(len(column), bool) for form in _INEXACT}
    if len(rows := np.flatnonzero(worded & ~np.isnan(values))):
        shapes = Cells.of(column.gather(rows).str.replace_all("[0-9]+", "0"))
        firsts = rows[np.unique(shapes.by_row(np.arange(len(shapes.values))), return_index=True)[1]]
        forms = np.array([form_of(text, unit) for text in column.gather(firsts)])
        for form, cells in inexact.items():
            cells[rows] = shapes.by_row(forms == form)
    return inexact


@dataclass(frozen=True)
class NumberColumn:
    written: pl.Series
    unit: Unit
    values: Floats
    stray: Mask
    inexact: dict[str, Mask]  # the cells that said more, or less, than their number

    @classmethod
    def read(cls, column: pl.Series, decimal: DecimalMark) -> "NumberColumn":
        unit = column_unit(column)
        values, stray = read_numbers(column, decimal, unit)
        return cls(column, unit, values, stray, inexact_cells(column, values, unit))

    def exact(self) -> Floats:
        """Without the values that stand for a bound or a range."""
        return self.values[~(np.isnan(self.values) | self.inexact["bound"] | self.inexact["range"])]

    def is_varied(self, distinct: int | None) -> bool:
        """Whether there are too many different numbers for a survey's scale. Years are no scale, so fewer will do."""
        if distinct is None or distinct > FEW_LEVELS:
            return True
        exact = self.exact()
        years = exact[(exact >= 1900) & (exact <= 2100) & (exact % 1 == 0)]
        return len(np.unique(years)) > FEW_YEARS and len(years) > (1 - VARIED_STRAY_SHARE) * len(exact)

    def are_levels(self, distinct: int | None) -> bool:
        """Whether the column is better read as a category. `distinct` is None for too many numbers to count."""
        bound, ranged, remarked = self.inexact.values()
        varied, exact = self.is_varied(distinct), self.exact()
        if not varied and (distinct or 0) <= len(self.written) / 5:
            whole = not (exact % 1).any()
            odd = self.stray | ranged
            if whole and remarked.any() and self.written.n_unique() <= FEW_LEVELS:
                return True
            if odd.any() and (whole or odd.mean() > VARIED_STRAY_SHARE):
                return True  # as with 1, 2, 3 and `more`
        if varied and (self.unit.currency or meaning(self.unit.name)) and not remarked.any():
            return False  # even if all are ranges, as salaries may be
        if (ranged | remarked).sum() >= LOOSE_SHARE * np.count_nonzero(~np.isnan(self.values)):
            return True
        return bool(bound.any()) and len(np.unique(self.values[bound])) > len(np.unique(exact))

    def warnings(self) -> list[str]:
        firsts = {form: int(rows.argmax()) for form, rows in self.inexact.items() if rows.any()}
        return [
            f"Column {quote(self.written.name)} has {count(int(self.inexact[form].sum()), 'cell')} with "
            f"{_INEXACT[form]}, first {quote(self.written[row])} in row {row:,}, "
            f"which was read as {figure(self.values[row])}."
            for form, row in firsts.items()
        ]
