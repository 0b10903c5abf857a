"""Dates as days since 1970, with the cycles that the training dates cover."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from chowline.core.matrix import Floats
from chowline.core.stored import stored
from chowline.encoding.feature import missing_label, read_each
from chowline.encoding.rows.base import Notes
from chowline.tables.cells.calendar import YEAR_DAYS, counted_beside, counted_in, first_year_of, read_counted
from chowline.tables.cells.column import Cells
from chowline.tables.cells.dates import (
    POSIX_FIRST_YEAR,
    contrary_marks,
    has_order,
    is_marked,
    is_time_of_day,
    order_doubt,
    read_date,
    shown_day_first,
    shown_orders,
    unclear_date,
)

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
    day_first: bool
    parts: tuple[str, ...]
    gapped: bool
    # Models of format 1 have the defaults.
    knows_order: bool | None = None  # whether training wrote dates in which `day_first` matters, or stated it
    first_year: int = POSIX_FIRST_YEAR  # of the hundred that a year of two digits stands for
    counts: str = ""  # what training's bare numbers counted
    span: tuple[float, ...] = ()  # training's first and last day
    contrary: str = ""  # see `contrary_marks`

    is_sparse = False

    @classmethod
    def fit(cls, name: str, cells: Cells, day_first: bool | None) -> "Date":
        shown = shown_day_first(cells.values)
        order = bool(day_first if shown is None else shown)
        known = day_first is not None or any(map(has_order, cells.values))
        counts = counted_in(cells.values) or counted_beside(cells.values, order)
        written = cls(name, order, (), False, known, first_year_of(cells.values, order), counts)
        written = replace(written, contrary=contrary_marks(cells.values, order))
        days = np.array([written._read(cell, order) for cell in cells.values], float)
        present = days[~np.isnan(days)]
        if not len(present):
            return replace(written, gapped=True)
        # A cycle seen less than twice could not be told from the trend.
        span, monthly = np.ptp(present), len(present) > 2 and np.diff(np.unique(present)).min(initial=np.inf) >= 28
        covered = {
            "season sine": span > 2 * 360,
            "season cosine": span > 2 * 360,
            "weekday": span > 14 and not monthly,
            "hour": span > 2,
        }
        parts = tuple(part for part, formula in _PARTS.items() if covered[part] and np.ptp(formula(present)) > 0)
        ends = float(present.min()), float(present.max())
        return replace(written, parts=parts, gapped=len(present) < len(days), span=ends)

    def labels(self) -> list[str]:
        return [self.name, *(f"{self.name} ({part})" for part in self.parts), *[missing_label(self.name)] * self.gapped]

    def encode(self, cells: Cells, notes: Notes) -> Floats:
        expected = "a time such as 14:58" if self._is_clock else "a date such as 2024-01-31"
        days = read_each(cells, partial(self._read, day_first=self._order(cells, notes)), self.name, expected, notes)
        columns = [days, *(_PARTS[part](days) for part in self.parts), *[np.isnan(days)] * self.gapped]
        return cells.by_row(np.array(columns, float).T)

    @property
    def _is_clock(self) -> bool:
        return bool(self.span) and self.span[0] >= 0 and self.span[1] < 1

    def _read(self, cell: object, day_first: bool) -> float | None:
        days = read_date(cell, not self.day_first if is_marked(cell, self.contrary) else day_first, self.first_year)
        if days is None:
            return None if self._is_clock else read_counted(cell, self.counts, self.span)
        if self._is_clock:
            return days % 1
        # With no span yet, this is the fit itself.
        return None if 0 <= days < 1 and (self.span or self.knows_order is None) and is_time_of_day(cell) else days

    def _order(self, cells: Cells, notes: Notes) -> bool:
        """Training's, unless the batch's own cells rule it out or training did not show one."""
        usual = [cell for cell in cells.values if not is_marked(cell, self.contrary)] if self.contrary else cells.values
        if (unclear := unclear_date(usual)) is None:
            return self.day_first
        if self.knows_order:
            orders = shown_orders(usual)
            if not orders or self.day_first in orders:
                return self.day_first
            notes.warnings.append(order_doubt(self.name, unclear, orders[0]))
            return orders[0]
        shown = shown_day_first(usual)
        if shown is None and self.knows_order is not None:
            notes.warnings.append(order_doubt(self.name, unclear, self.day_first))
        return self.day_first if shown is None else shown
