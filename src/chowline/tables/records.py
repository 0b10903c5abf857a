"""Telling a record from a row that only speaks of the table, such as a survey's questions or a report's footer."""

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import polars as pl

from chowline.tables.cells.missing import is_missing
from chowline.tables.header import HEAD_ROWS, is_date, is_number

FEWEST_RECORDS = 2  # against which a row is judged
NEARLY_ALL = 0.9
MOST = 0.8  # of a column's cells, which leaves room for strays and for rows of totals
ENOUGH = 6  # the summed `Oddity` at which a row is no record; more than any one cell can have

_DIGITS = re.compile(r"\d+")
_WORD = re.compile(r"[^\W\d_]{3}|^\D+$")  # `<0.5` and `12 kg` have none


class Oddity(IntEnum):
    """How much a cell speaks against its row's being a record."""

    NONE = 0
    BLANK = 1  # in a column that has few blanks
    NEW_WORDS = 2  # among levels that recur, or among far shorter cells
    WORDS_FOR_A_FIGURE = 4


def leading_remarks(frame: pl.DataFrame, most: int) -> int:
    """How many of the first rows are no records. None of their cells is like those below, and several are unlike."""
    sizes = range(min(most, len(frame) - FEWEST_RECORDS), 0, -1)
    if not sizes or any(_is_figure(column[0]) and _is_figure(column[sizes[0]]) for column in frame):
        return 0  # which settles most tables at a glance
    return next((size for size in sizes if all(_is_remark(row, frame[size:]) for row in frame[:size].rows()[::-1])), 0)


def _is_remark(row: Sequence[Any], records: pl.DataFrame) -> bool:
    oddities = []
    for cell, column in zip(row, records, strict=True):
        if (oddity := _oddity(cell, column)) is None:
            return False
        oddities.append(oddity)
    words = sorted((cell, oddity) for cell, oddity in zip(row, oddities, strict=True) if not is_missing(cell))
    # Beside a cell that may be a name, `absent` in every column is one remark about a record.
    against = dict(words).items() if any(oddity == Oddity.NONE for _, oddity in words) else words
    weight = sum(oddity for _, oddity in against)
    return weight > 0 and weight + oddities.count(Oddity.BLANK) >= ENOUGH


def _oddity(cell: Any, column: pl.Series) -> Oddity | None:
    """None for a cell that is like its column's."""
    near = column[:HEAD_ROWS].to_list()
    filled = [each for each in near if not is_missing(each)]
    if is_missing(cell):
        return Oddity.BLANK if len(filled) >= MOST * len(near) else Oddity.NONE
    if column.dtype != pl.String:
        return None
    if cell in column:  # above a tick box's column stands the one answer that it can hold
        return Oddity.NONE if len(set(filled)) == 1 and len(filled) < len(near) else None
    if not filled:
        return Oddity.NONE
    if sum(map(_is_figure, filled)) >= MOST * len(filled):
        return None if _is_figure(cell) or not _WORD.search(cell) else Oddity.WORDS_FOR_A_FIGURE
    if _DIGITS.search(cell) and _DIGITS.sub("0", cell) in {_DIGITS.sub("0", each) for each in filled}:
        return None  # a code
    are_levels = column.is_duplicated().sum() >= NEARLY_ALL * len(column) and len(set(filled)) * 2 <= len(filled)
    return Oddity.NEW_WORDS if are_levels or len(cell) > 2 * max(map(len, filled)) else Oddity.NONE


def _is_figure(cell: object) -> bool:
    return not is_missing(cell) and (is_number(cell) or is_date(cell))
