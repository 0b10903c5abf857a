"""Dates and times, read as days since 1970 in UTC."""

import math
import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta

from chowline.tables.cells.gaps import is_gap

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DAY = timedelta(days=1)
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:size]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 4, 9)}

_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_CLOCK = (
    r"(?:(?:t|,? +)(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:\.\d+)?)?)"
    r" ?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt|[-+]\d\d:?\d\d)?)?"
)
_DAY_OR_MONTH_FIRST = re.compile(
    r"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>\d{4}|\d\d)" + _CLOCK
)
_OTHER_FORMS = [
    re.compile(form + _CLOCK)
    for form in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        r"(?:[a-z]+, )?(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- ](?P<month>[a-z]{3,9})[.,]?[- ](?P<year>\d{4}|\d\d)",
        r"(?:[a-z]+, )?(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
    )
]


def read_date(cell: object, day_first: bool) -> float | None:
    """Days since 1970; NaN for a gap; None if the cell is no date. A time without a zone counts as UTC."""
    if is_gap(cell):
        return math.nan
    try:
        moment = _parse(cell.strip(), day_first) if isinstance(cell, str) else cell
    except (KeyError, ValueError):
        return None
    if not isinstance(moment, date):
        return None
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, time())
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - EPOCH) / _DAY


def _parse(text: str, day_first: bool) -> datetime | None:
    if _ISO.match(text):
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass  # a one-digit hour or `pm` is left to the forms below
    text = text.lower()
    if parts := _DAY_OR_MONTH_FIRST.fullmatch(text):
        day, month = (parts["first"], parts["second"])[:: 1 if day_first else -1]
    elif parts := next(filter(None, (form.fullmatch(text) for form in _OTHER_FORMS)), None):
        day, month = parts["day"], parts["month"]
    else:
        return None
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year < 69 else 1900  # as POSIX does
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"] == "pm")
    zone = parts["zone"] if parts["zone"] and parts["zone"][0] in "+-" else ""
    clock = time.fromisoformat(f"{hour:02}{parts['rest'] or ''}{zone}")
    return datetime.combine(date(year, int(month) if month.isdigit() else _MONTHS[month], int(day)), clock)


def shown_day_first(cells: Iterable[object]) -> bool | None:
    """Whether the day comes first, if the cells show it: by a number above 12, or else by dots."""
    lead, dots = 0, False
    for cell in cells:
        if isinstance(cell, str) and (parts := _DAY_OR_MONTH_FIRST.match(cell.strip())):
            lead += (int(parts["first"]) > 12) - (int(parts["second"]) > 12)
            dots |= parts["mark"] == "."
    return lead > 0 if lead else dots or None


def reads_both_ways(cell: object) -> bool:
    parts = _DAY_OR_MONTH_FIRST.match(cell.strip()) if isinstance(cell, str) else None
    return parts is not None and int(parts["first"]) != int(parts["second"])


def write_date(days: float) -> str:
    first, last = (date.min - EPOCH.date()).days, (date.max - EPOCH.date()).days
    return (EPOCH + min(max(days, first), last) * _DAY).date().isoformat()
