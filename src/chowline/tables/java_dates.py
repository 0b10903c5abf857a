"""Dates in a pattern of Java's `SimpleDateFormat`, such as `dd/MM/yyyy`."""

import re
from datetime import datetime

import polars as pl

JAVA_YEARS_AHEAD = 20  # the farthest that Java puts a year of two digits

_PART = re.compile(r"'[^']*'|([A-Za-z])\1*|.")
_DIRECTIVES = {
    "yy": "%y",
    "y": "%Y",
    "M": "%m",
    "MMM": "%b",
    "MMMM": "%B",
    "d": "%d",
    "D": "%j",
    "E": "%a",
    "EEEE": "%A",
    "H": "%H",
    "h": "%I",
    "m": "%M",
    "s": "%S",
    "S": "%f",
    "a": "%p",
    "z": "%Z",
    "Z": "%z",
    "X": "%z",
}


def as_iso(column: pl.Series, pattern: str) -> pl.Series:
    """Each date in ISO 8601, which can be read only one way. Other cells, and bare times of day, stay as they are."""
    form = "".join(_directive(part[0]) for part in _PART.finditer(pattern))
    if "%y" not in form.lower():
        return column
    return column.replace({cell: _iso(cell, form) for cell in column.drop_nulls().unique()})


def _directive(part: str) -> str:
    if part[0] == "'":
        return part[1:-1].replace("%", "%%") or "'"
    return _DIRECTIVES.get(part) or _DIRECTIVES.get(part[0], part.replace("%", "%%"))


def _iso(cell: str, form: str) -> str:
    try:
        moment = datetime.strptime(cell, form)
        if "%y" in form:
            last = datetime.now().year + JAVA_YEARS_AHEAD
            moment = moment.replace(year=last - (last - moment.year) % 100)
    except (ValueError, re.error):  # the second, for a pattern that has a field twice
        return cell
    return moment.isoformat() if "%H" in form or "%I" in form else moment.date().isoformat()
