"""What a column of dates shows of how it is written: its century, and what its bare numbers count."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime
from itertools import islice

import numpy as np

from chowline.tables.cells.dates import EPOCH, POSIX_FIRST_YEAR, read_date, without_clock
from chowline.tables.cells.numbers import read_number

YEAR_DAYS = 365.2425
YEARS_AHEAD = 10  # a column of short years whose middle would lie further ahead is taken to be a century earlier
_SHORTEST_GAP = 5  # in years; short years with no such gap fill a century, which is taken to end this year

# These names are part of the model format. pandas writes milliseconds, so they come first.
TICKS_A_DAY = {"milliseconds": 864e5, "seconds": 864e2, "microseconds": 864e8, "nanoseconds": 864e11}
DIGITS, SPREADSHEET = "digits", "spreadsheet"
_FEWEST_TICKS = 1e6  # a smaller number is no moment, unless the column counts days
_SPREADSHEET_EPOCH = 25569  # its number for 1 January 1970
_SPREADSHEET_DAYS = (10_000, 80_000)  # the years 1927 to 2119
_DIGIT_FORMS = {4: "%Y", 6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_PLAUSIBLE_DAYS = (-200 * YEAR_DAYS, 200 * YEAR_DAYS)
_EARLIEST_TICKED_DAY, _LATEST_USUAL_DAY = 20 * YEAR_DAYS, 90 * YEAR_DAYS  # 1990 and 2060
_NEAR_DAYS = 10 * YEAR_DAYS
_FIGURES = re.compile(r"\s*\d+(\.\d*)?\s*")
_LONG_YEAR = re.compile(r"\d{4}")


def first_year_of(cells: Sequence[object], day_first: bool) -> int:
    """The first of the hundred years that a two-digit year may stand for, centred on the column's dates."""
    short, long = set(), []
    for cell in cells[:: max(1, len(cells) // 2000)]:
        if (days := read_date(cell, day_first)) is not None and not np.isnan(days):
            year = EPOCH.year + int(days // YEAR_DAYS)
            if isinstance(cell, str) and not _LONG_YEAR.search(without_clock(cell)[0]):
                short.add(year % 100)
            else:
                long.append(year)
    if len(long) > len(short):
        low, high = np.quantile(long, [0.01, 0.99])
        return max(100, round((low + high) / 2) - 50)
    if not short:
        return POSIX_FIRST_YEAR
    # The years lie on a dial of a hundred; the column starts after the longest stretch with none.
    years, this_year = np.array(sorted(short)), date.today().year
    stretches = (years - np.roll(years, 1) - 1) % 100
    if stretches.max() < _SHORTEST_GAP:
        return this_year - 99
    middle = int(years[stretches.argmax()] + (100 - stretches.max()) // 2)
    return this_year + YEARS_AHEAD - (this_year + YEARS_AHEAD - middle) % 100 - 50


def counted_in(cells: Sequence[object]) -> str:
    """How a column of bare numbers writes its dates; empty if it has none."""
    numbers = [value for cell in cells[:: max(1, len(cells) // 100)] if (value := _bare_number(cell))]
    if len(numbers) * 2 <= min(len(cells), 100):
        return ""
    if sum(read_count(value, DIGITS) is not None for value in numbers) > 0.9 * len(numbers):
        return DIGITS
    size = float(np.median(np.abs(numbers)))
    if size < _FEWEST_TICKS:
        return SPREADSHEET if _SPREADSHEET_DAYS[0] < size < _SPREADSHEET_DAYS[1] else ""
    coarsest_first = sorted(TICKS_A_DAY, key=TICKS_A_DAY.__getitem__)
    return next((unit for unit in coarsest_first if size / TICKS_A_DAY[unit] < _PLAUSIBLE_DAYS[1]), "")


def counted_beside(cells: Sequence[object], day_first: bool) -> str:
    """How the bare numbers among written dates count, if that puts them in about the same years; or else empty."""
    numbers = list(islice(filter(None, map(_bare_number, filter(is_figures, cells))), 100))
    if not (unit := counted_in(numbers)):
        return ""
    others = [cell for cell in cells if not is_figures(cell)]
    written = np.array([read_date(cell, day_first) for cell in others[:: max(1, len(others) // 200)]], float)
    counted = np.array([read_count(value, unit) for value in numbers], float)
    written = written[(written < 0) | (written >= 1)]  # a time of day has no year
    near = len(written) and (abs(counted - np.clip(counted, written.min(), written.max())) < _NEAR_DAYS).mean() > 0.5
    return unit if near else ""


def is_figures(cell: object) -> bool:
    return _FIGURES.fullmatch(cell) is not None if isinstance(cell, str) else isinstance(cell, int | float)


def usual_date(numbers: Sequence[float]) -> float | None:
    """The first number as days, if all of them could be dates of our time. A bare year is a fine number."""
    if not (unit := counted_in(numbers)) or min(numbers) < _SPREADSHEET_DAYS[0]:
        return None
    days = [read_count(float(number), unit) for number in numbers]
    # Ticks that end near 1970 are more likely a duration.
    earliest = _EARLIEST_TICKED_DAY if unit in TICKS_A_DAY else _PLAUSIBLE_DAYS[0]
    return days[0] if all(day is not None and earliest < day < _LATEST_USUAL_DAY for day in days) else None


def read_counted(cell: object, unit: str, span: Sequence[float]) -> float | None:
    """A bare number as days: in the column's own `unit`, or else in the one that brings it nearest to `span`."""
    if (value := _bare_number(cell)) is None:
        return None
    if unit in (DIGITS, SPREADSHEET) and (days := read_count(value, unit)) is not None:
        return days
    if 0 < abs(value) < _FEWEST_TICKS and unit not in TICKS_A_DAY:
        return None
    units = [DIGITS, *TICKS_A_DAY]
    if unit in TICKS_A_DAY:
        units.insert(0, unit)  # of equally near readings, the first is taken
    readings = [days for each in units if (days := read_count(value, each)) is not None]
    if not span:
        return next(iter(readings), None)
    return min(readings, key=lambda days: max(span[0] - days, days - span[1], 0), default=None)


def read_count(value: float, unit: str) -> float | None:
    if unit == DIGITS:
        digits = f"{value:.0f}" if value.is_integer() else ""
        try:
            moment = datetime.strptime(digits, _DIGIT_FORMS[len(digits)]).replace(tzinfo=UTC)
        except (KeyError, ValueError):
            return None
        days = (moment - EPOCH).total_seconds() / TICKS_A_DAY["seconds"]
    else:
        days = value - _SPREADSHEET_EPOCH if unit == SPREADSHEET else value / TICKS_A_DAY[unit]
    return days if _PLAUSIBLE_DAYS[0] < days < _PLAUSIBLE_DAYS[1] else None


def _bare_number(cell: object) -> float | None:
    value = None if isinstance(cell, bool) else read_number(cell)
    return None if value is None or np.isnan(value) else value
