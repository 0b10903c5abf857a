"""Dropping what is no data below the header: blank rows, units, further headers, notes and totals."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from chowline.core.matrix import Floats
from chowline.core.phrases import count, quote
from chowline.tables.cells.column import read_numbers
from chowline.tables.cells.missing import is_missing
from chowline.tables.header import HEAD_ROWS, MOST_JUDGED_COLUMNS, Header, is_blank, is_number
from chowline.tables.records import leading_remarks
from chowline.tables.sheet import Sheet, column_names

COMMENT = "# "
MOST_FURTHER_HEADERS = 5
MOST_CLOSING_ROWS = 10
MOST_CELLS_IN_A_NOTE = 2  # as in `Run by:` and a name
CLOSING_CONTEXT = 5_000  # the rows against which the last ones are judged

Whole = Callable[[pl.Series], pl.Series]  # from a column of a long file's last part to that column of the whole file

_SUMMARIES: dict[str, Callable[[Floats], Any]] = {
    **dict.fromkeys(("total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt"), np.sum),
    **dict.fromkeys(("average", "avg", "mean", "mittelwert"), np.mean),
    **dict.fromkeys(("std", "sd", "stdev", "std dev", "standard deviation"), lambda values: np.std(values, ddof=1)),
    "median": np.median,
    "count": len,
    "min": np.min,
    "minimum": np.min,
    "max": np.max,
    "maximum": np.max,
}
_EXTREMES = (np.min, np.max)
_RULE = re.compile(r"[ :+]*[-–—=][-–—:+= ]*")
_NOTE = re.compile(
    r"((sources?|notes?):|(generated|exported) (on|by|from|at) |[*#©] |\(\d+ rows?).*|\x1a", re.IGNORECASE | re.DOTALL
)
_UNIT = re.compile(
    r"[\[(].{1,12}[\])]|°?[cfk]|[%$€£¥°]|[kcmµun]?(m|g|l|s|w|wh|v|a|j|n|hz|pa|mol)[23²³]?|\w{1,4}/\w{1,4}"
    r"|usd|eur|gbp|chf|jpy|lbs?|oz|ft|in|mi|mph|bar|psi|ppm|rpm|sec|min|h|hours|days|months|years|yrs?|pcs|count",
    re.IGNORECASE,
)


def trim(frame: pl.DataFrame, header: Header) -> Sheet:
    """Name the columns, and drop the rows and columns that are not data."""
    frame, skipped = without_filler(frame, header)
    frame, above = without_opening(frame.drop(skipped.empty_columns))
    frame, below = without_closing(frame)
    return Sheet(frame, [*header.warnings, *filler_warnings(skipped.repeats, skipped.comments), *above, *below])


class Filler(NamedTuple):
    empty_columns: list[str]  # with neither a name nor a value; the caller drops them
    repeats: int
    comments: int


def without_filler(frame: pl.DataFrame, header: Header) -> tuple[pl.DataFrame, Filler]:
    """Name the columns, and drop what may stand anywhere: blank rows, repeats of the header and comments."""
    written = header.cells + [""] * (frame.width - len(header.cells))
    frame.columns = column_names(written)
    frame = _without(frame, _rows_like(frame, [""] * frame.width))
    unnamed = [frame.to_series(position) for position, name in enumerate(written) if is_blank(name)]
    empty = [column.name for column in unnamed if _holds(column, "").all()]
    filled = frame.drop(empty) if empty else frame
    if filled.width < 2:
        return frame, Filler(empty, 0, 0)
    repeats = _rows_like(filled, filled.columns)
    comments = _are_comments(filled) & ~repeats
    return _without(frame, repeats | comments), Filler(empty, int(repeats.sum()), int(comments.sum()))


def filler_warnings(repeats: int, comments: int) -> list[str]:
    return [
        *[f"Skipped {count(repeats, 'repeat')} of the header."] * bool(repeats),
        *[f"Skipped {count(comments, 'comment')} among or below the rows."] * bool(comments),
    ]


def without_opening(frame: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """The frame without the dashes, units and further headers at its top, and a warning for each."""
    warnings = []
    if len(frame) > 1 and frame.width > 1 and _starts_with_dashes(frame):
        warnings.append("Skipped the row of dashes below the header.")
        frame = frame[1:]
    if len(frame) > 2 and _starts_with_units(frame):
        warnings.append("Skipped the row of units below the header.")
        frame = frame[1:]
    if further := leading_remarks(frame[:, :MOST_JUDGED_COLUMNS], MOST_FURTHER_HEADERS):
        rows = count(further, "more header row")
        warnings.append(f"Skipped {rows}, starting with {quote(_first_cell(frame.row(0)))}.")
        frame = frame[further:]
    return frame, warnings


def without_closing(frame: pl.DataFrame, whole: Whole = lambda column: column) -> tuple[pl.DataFrame, list[str]]:
    """The frame without the notes and totals at its end, and a warning for each."""
    warnings = []
    while notes := _closing_notes(frame):
        warnings += [f"Skipped a note below the table, {quote(_first_cell(row))}." for row in frame[-notes:].rows()]
        frame = frame[:-notes]
    for word in _closing_summaries(frame, whole):
        warnings.append(f"Skipped a row of totals or averages below the table ({quote(word)}).")
        frame = frame[:-1]
    return frame, warnings


def _holds(column: pl.Series, text: str) -> pl.Series:
    if column.dtype == pl.String:
        return column.str.strip_chars().fill_null("") == text
    return column.is_null() & (text == "")


def _without(frame: pl.DataFrame, rows: pl.Series) -> pl.DataFrame:
    return frame.filter(~rows) if rows.any() else frame


def _rows_like(frame: pl.DataFrame, cells: Sequence[str]) -> pl.Series:
    alike = pl.repeat(True, len(frame), eager=True)
    # A column of numbers settles it soonest.
    for column, text in sorted(zip(frame, cells, strict=True), key=lambda pair: pair[0].dtype == pl.String):
        alike &= _holds(column, text)
        if not alike.any():
            break
    return alike


def _are_comments(frame: pl.DataFrame) -> pl.Series:
    first, *others = frame
    comments = first.cast(pl.String).str.starts_with(COMMENT).fill_null(False)
    for column in others if comments.any() else ():
        comments &= _holds(column, "")
    return comments


def _starts_with_dashes(frame: pl.DataFrame) -> bool:
    """The line under a Markdown or database table's header, or a row of units in which no column has one."""
    first = {position: cell for position, cell in enumerate(frame.row(0)) if not is_blank(cell)}
    if not all(isinstance(cell, str) and _RULE.fullmatch(cell) for cell in first.values()):
        return False
    # A short dash may be a level, as in a column of `+` and `-`, so it counts only above numbers.
    return all(len(cell.strip()) > 2 or _numbers_below(frame, position) for position, cell in first.items())


def _starts_with_units(frame: pl.DataFrame) -> bool:
    """A first row that is blank but for words above columns of numbers, most of them known units."""
    first = frame.row(0)
    filled = [position for position, cell in enumerate(first) if not is_missing(cell)]
    if not all(isinstance(first[position], str) and not is_number(first[position]) for position in filled):
        return False
    if not filled or sum(bool(_UNIT.fullmatch(first[position].strip())) for position in filled) * 2 < len(filled):
        return False
    return all(_numbers_below(frame, position) for position in filled)


def _numbers_below(frame: pl.DataFrame, position: int) -> bool:
    cells = [cell for cell in frame[1:HEAD_ROWS, position] if not is_missing(cell)]
    return bool(cells) and all(map(is_number, cells))


def _first_cell(row: Sequence[Any]) -> Any:
    return next(cell for cell in row if not is_blank(cell))


def _closing_notes(frame: pl.DataFrame) -> int:
    if len(frame) > 1 and frame.width > 1 and _is_note(frame.row(-1)):
        return 1
    last = reversed(frame.tail(MOST_CLOSING_ROWS).rows())
    short = list(takewhile(lambda row: sum(not is_blank(cell) for cell in row) <= MOST_CELLS_IN_A_NOTE, last))
    return leading_remarks(frame[-CLOSING_CONTEXT:, :MOST_JUDGED_COLUMNS].reverse(), len(short)) if short else 0


def _is_note(row: Sequence[Any]) -> bool:
    return isinstance(row[0], str) and _NOTE.fullmatch(row[0]) is not None and all(map(is_blank, row[1:]))


def _closing_summaries(frame: pl.DataFrame, whole: Whole) -> list[str]:
    """The words that head the closing rows of totals and averages, if each row's figures bear its word out."""
    last = frame[2:].tail(MOST_CLOSING_ROWS)
    named = list(takewhile(lambda row: any(map(_summariser, row)), reversed(last.select(pl.col(pl.String)).rows())))
    for size in range(len(named), 0, -1):
        words = [_summary_word(row, frame[:-size], whole) for row in last[-size:].rows()]
        # Someone called Max may well have the top mark.
        if all(words) and (size > 1 or _summariser(words[0]) not in _EXTREMES):
            return words
    return []


def _summariser(cell: object) -> Callable[[Floats], Any] | None:
    return _SUMMARIES.get(cell.strip(" :.").lower()) if isinstance(cell, str) else None


def _summary_word(row: Sequence[Any], above: pl.DataFrame, whole: Whole) -> str:
    cells = list(zip(row, above, strict=True))
    for word, words in cells:
        summarise = _summariser(word)
        # In a column of `good`, `average` and `poor`, the word is a level.
        figures = ((cell, whole(column)) for cell, column in cells if is_number(cell))
        if summarise and word not in whole(words) and any(_is_summary(summarise, *pair) for pair in figures):
            return str(word)
    return ""


def _is_summary(summarise: Callable[[Floats], Any], cell: object, column: pl.Series) -> bool:
    values, _ = read_numbers(pl.concat([column.cast(pl.String), pl.Series([str(cell)])]), ".", "")
    above = values[:-1][~np.isnan(values[:-1])]
    return (
        len(above) > 1
        and bool((above != values[-1]).any())
        and math.isclose(summarise(above), values[-1], rel_tol=1e-3)
    )
