"""Dates as days since 1970, with the cycles that the training dates cover."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from chowline.core.matrix import Floats
from chowline.core.stored import stored
from chowline.encoding.feature import gap_label, read_each
from chowline.encoding.rows.base import Notes
from chowline.tables.cells.column import Cells
from chowline.tables.cells.dates import read_date, shown_day_first

YEAR_DAYS = 365.2425

# These names and formulas are part of the model format.
_PARTS: dict[str, Callable[[Floats], Floats]] = {
    "season sine": lambda days: np.sin(2 * np.pi * np.floor(days) / YEAR_DAYS),
    "season cosine": lambda days: np.cos(2 * np.pi * np.floor(days) / YEAR_DAYS),
    "weekday": lambda days: (np.floor(days) + 3) % 7,  # Monday is 0
    "hour": lambda days: np.round(days % 1 * 24, 4),
}


@stored("date")
@dataclass(frozen=True)
class Date:
    name: str
    day_first: bool  # for a batch that does not show its own order
    parts: tuple[str, ...]
    gapped: bool

    is_sparse = False

    @classmethod
    def fit(cls, name: str, cells: Cells, day_first: bool | None) -> "Date":
        shown = shown_day_first(cells.values)
        order = bool(day_first if shown is None else shown)
        days = np.array([read_date(cell, order) for cell in cells.values], float)
        present = days[~np.isnan(days)]
        span = np.ptp(present) if len(present) else 0.0
        # A cycle seen less than twice could not be told from the trend.
        covered = {
            "season sine": span > 2 * 360,
            "season cosine": span > 2 * 360,
            "weekday": span > 14,
            "hour": span > 2,
        }
        parts = tuple(part for part, formula in _PARTS.items() if covered[part] and np.ptp(formula(present)) > 0)
        return cls(name, order, parts, len(present) < len(days))

    def labels(self) -> list[str]:
        return [self.name, *(f"{self.name} ({part})" for part in self.parts), *[gap_label(self.name)] * self.gapped]

    def encode(self, cells: Cells, notes: Notes) -> Floats:
        shown = shown_day_first(cells.values)
        read = partial(read_date, day_first=self.day_first if shown is None else shown)
        days = read_each(cells, read, self.name, "a date such as 2024-01-31", notes)
        columns = [days, *(_PARTS[part](days) for part in self.parts), *[np.isnan(days)] * self.gapped]
        return cells.by_row(np.array(columns, float).T)
