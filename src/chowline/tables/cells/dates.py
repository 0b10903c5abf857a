"""Dates and times, read as days since 1970 in UTC. A time of day alone is a fraction of day 0."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import lru_cache

import numpy as np
from dateutil import parser

from chowline.core.phrases import quote
from chowline.tables.cells.missing import fold, is_missing

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
POSIX_FIRST_YEAR = 1969  # of the hundred that a year of two digits may stand for
_DAY_OR_MONTH_FIRST = re.compile(r"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?(\d{4}|\d\d)(?!\d)")

_DAY = timedelta(days=1)
_LONGEST = 64
# In English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTHS = [
    tuple(names.split())
    for names in (
        "jan january januar janv janvier ene enero gen gennaio janeiro januari",
        "feb february februar févr février febrero febbraio fev fevereiro februari",
        "mar march mär märz mrz mars marzo março mrt maart",
        "apr april avr avril abr abril aprile",
        "may mai mayo mag maggio maio mei",
        "jun june juni juin junio giu giugno junho",
        "jul july juli juil juillet julio lug luglio julho",
        "aug august août ago agosto augustus",
        "sep sept september septembre septiembre set settembre setembro",
        "oct october okt oktober octobre octubre ott ottobre out outubro",
        "nov november novembre noviembre novembro",
        "dec december dez dezember déc décembre dic diciembre dicembre dezembro",
    )
]
_MONTH = "|".join(name for names in _MONTHS for name in names)

_ISO = re.compile(r"\d{4}-\d\d-\d\d|\d{8}T\d|\d{4}-?W\d\d")
_CLOCK = re.compile(
    r"(?:^|(?<=\d)[t:_]|,? (?:at )?)(?P<hour>\d\d?)(?:(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?)|(?= ?[ap]\.?m\b))"
    r"(?: ?(?P<half>[ap])\.?m\.?)?(?: ?(?:z|utc|[a-z]{1,3}t)\b)?(?: ?(?P<zone>[-+]\d\d)(?::?(?P<minutes>\d\d))?)?"
)
# Programs' and countries' own ways to write a moment, rewritten so that `_CLOCK` finds its time.
_CLOCK_REWRITES = [
    (re.compile(r" \([a-z ]+ time\)$|\[[a-z_/]+\]$| uhr$"), ""),  # JavaScript and Java add the zone's name
    (re.compile(r"(?<=\d) (\d\d)\.(\d\d)\.(\d\d(\.\d+)?( [ap]m)?)$"), r" \1:\2:\3"),  # Oracle
    (re.compile(r"^(\d{4}):?(\d\d):?(\d\d)[ _-](\d\d):?(\d\d)(?::?(?=\d\d))"), r"\1-\2-\3 \4:\5:"),  # cameras, logs
    (re.compile(r"^(\d{4})(\d\d)(\d\d) (?=\d\d?:)"), r"\1-\2-\3 "),
    (re.compile(r"(?!^[12]h)\b(\d\d?)[h時时](\d\d)分?$"), r"\1:\2"),  # `2H23` is half a year
]
# The parser finds a date in nearly anything, such as `12` or `1st`, so it sees only these forms.
_YEAR_FIRST = re.compile(r"\d{4}([-/.]) ?\d\d?\1 ?\d\d?|(1[89]|2[01])\d\d[-/]\d\d")
_YEAR_LAST = re.compile(rf"([a-z]+,? )?{_DAY_OR_MONTH_FIRST.pattern}|\d\d?[-/](1[89]|2[01])\d\d")
_NAMED_MONTH = re.compile(rf"(?=.*(?<![^\W\d])({_MONTH})(?![^\W\d]))\D*(\d{{4}}|(\d\d?|\d{{4}})\D+(\d\d?|\d{{4}}))\D*")
# Forms that the parser does not know, rewritten as those that it does.
_REWRITES = [
    (re.compile(r"(\d{4}) ?[年년m] ?(\d\d?)[月월]?"), r"\1-\2-1"),
    (re.compile(r"(\d{4}) ?[年년] ?(\d\d?)[月월] ?(\d\d?)[日일]"), r"\1-\2-\3"),
    (re.compile(rf"({_MONTH})[-'/](\d\d)"), r"1 \1 \2"),  # a spreadsheet's month and year
    *(
        (re.compile(form.replace("N", str(quarter))), rf"\1-{3 * quarter - 2}-1")
        for form in (r"(\d{4})[- ]?qN", r"(?:qN|Nq)[- /]?(\d{4})")
        for quarter in range(1, 5)
    ),
    (re.compile(rf"(\d{{4}})({_MONTH})(\d\d)"), r"\3 \2 \1"),
    (re.compile(r"1er (.+)"), r"1 \1"),
]


class _Words(parser.parserinfo):
    MONTHS = _MONTHS  # type: ignore[assignment]  # the stubs allow only three names
    JUMP = [*parser.parserinfo.JUMP, "de"]  # noqa: RUF012  # the library's own way to add words

    def __init__(self, first_year: int) -> None:
        super().__init__()
        self._first_year = first_year

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if year >= 100 or century_specified else self._first_year + (year - self._first_year) % 100


def read_date(cell: object, day_first: bool, first_year: int = POSIX_FIRST_YEAR) -> float | None:
    """Days since 1970; NaN for a missing cell; None if it is no date. A time without a zone counts as UTC.

    `day_first` settles only cells that can be read both ways.
    """
    if isinstance(cell, np.datetime64):
        cell = str(cell)
    if is_missing(cell):
        return math.nan
    try:
        moment = _parse(cell.strip(), day_first, first_year) if isinstance(cell, str) else cell
    except (OverflowError, ValueError):
        return None
    if isinstance(moment, time):
        moment = datetime.combine(EPOCH, moment.replace(tzinfo=None))
    if not isinstance(moment, date):
        return None
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, time())
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - EPOCH) / _DAY


def _parse(text: str, day_first: bool, first_year: int) -> datetime | time | None:
    if _ISO.match(text):
        with suppress(ValueError):  # a one-digit hour or `pm` is read below
            return datetime.fromisoformat(text)
    if len(text) > _LONGEST:
        return None
    # Apart from its clock, a day recurs, and need be parsed only once.
    written, clock = without_clock(text)
    if not written:
        return None if clock is None else _time(clock)
    day = _day(written, day_first, first_year)
    return None if day is None else datetime.combine(day, time() if clock is None else _time(clock))


def without_clock(text: str) -> tuple[str, re.Match[str] | None]:
    """The day as it is written, and the time of day if there is one."""
    text = fold(text)
    for form, new in _CLOCK_REWRITES:
        if form.search(text):
            text = form.sub(new, text)
    clock = _CLOCK.search(text)
    return (text if clock is None else text[: clock.start()] + text[clock.end() :]).strip(" ."), clock


def _time(clock: re.Match[str]) -> time:
    hour, zone = int(clock["hour"]), None
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    if clock["zone"]:
        minutes = int(clock["zone"][0] + (clock["minutes"] or "0"))
        zone = timezone(timedelta(hours=int(clock["zone"]), minutes=minutes))
    return time.fromisoformat(f"{hour:02}{clock['rest'] or ''}").replace(tzinfo=zone)


@lru_cache(2**16)
def _day(text: str, day_first: bool, first_year: int) -> date | None:
    text = next((found.expand(new) for form, new in _REWRITES if (found := form.fullmatch(text))), text)
    if _YEAR_FIRST.fullmatch(text) or _YEAR_LAST.fullmatch(text):
        day_first = day_first and _DAY_OR_MONTH_FIRST.search(text) is not None and not _YEAR_FIRST.fullmatch(text)
        text = re.sub(r"[-/.] ?", "/", text)
    elif not _NAMED_MONTH.fullmatch(text):
        return None
    else:
        day_first, text = False, text.replace(".", " ")
    try:
        moment = _parser(first_year).parse(text, datetime.min, ignoretz=True, dayfirst=day_first)
    except (ArithmeticError, ValueError):
        return None
    return moment.date() if moment.year > datetime.min.year and moment.time() == time() else None


@lru_cache
def _parser(first_year: int) -> parser.parser:
    return parser.parser(_Words(first_year))


def shown_orders(cells: Iterable[object]) -> list[bool]:
    """The values of `day_first` that cells demand by a number above 12, the commoner first."""
    votes: Counter[bool] = Counter()
    for parts in filter(None, map(_parts, cells)):
        if (day_first := int(parts["first"]) > 12) != (int(parts["second"]) > 12):
            votes[day_first] += 1
    return [order for order, _ in votes.most_common()]


def shown_day_first(cells: Sequence[object]) -> bool | None:
    """Whether the day comes first, if the cells show it: by a number above 12, or else by dots."""
    if orders := shown_orders(cells):
        return orders[0]
    return any(parts["mark"] == "." for parts in filter(None, map(_parts, cells))) or None


def contrary_marks(cells: Sequence[object], day_first: bool) -> str:
    """The marks whose dates show only the other order, as slashes do where `31.01.2024` stands beside `1/31/2024`."""
    by_mark = defaultdict(list)
    for parts in filter(None, map(_parts, cells)):
        by_mark[parts["mark"]].append(parts.string)
    return "".join(mark for mark, own in sorted(by_mark.items()) if shown_orders(own) == [not day_first])


def is_marked(cell: object, marks: str) -> bool:
    return bool(marks) and (parts := _parts(cell)) is not None and parts["mark"] in marks


def has_order(cell: object) -> bool:
    return _parts(cell) is not None


def unclear_date(cells: Iterable[object]) -> str | None:
    """The first cell, such as `01/02/2024`, whose day and month could change places."""
    for parts in filter(None, map(_parts, cells)):
        if int(parts["first"]) != int(parts["second"]) and max(int(parts["first"]), int(parts["second"])) <= 12:
            return parts.string
    return None


def order_doubt(name: str, cell: str, day_first: bool) -> str:
    first = "day" if day_first else "month"
    return f"{quote(cell)} in column {quote(name)} can be read two ways, and was read with the {first} first."


def _parts(cell: object) -> re.Match[str] | None:
    return _DAY_OR_MONTH_FIRST.match(cell.strip()) if isinstance(cell, str) else None


def is_time_of_day(cell: object) -> bool:
    return isinstance(cell, time) or (isinstance(cell, str) and not without_clock(cell)[0])


def write_date(days: float) -> str:
    first, last = (date.min - EPOCH.date()).days, (date.max - EPOCH.date()).days
    moment = EPOCH + min(max(days, first), last) * _DAY
    return moment.strftime("%H:%M") if 0 < days < 1 else moment.date().isoformat()
