"""Finding a table's header below titles and notes, or that it has none."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from chowline.core.phrases import count
from chowline.errors import InputError
from chowline.tables.cells.dates import read_date
from chowline.tables.cells.missing import is_missing
from chowline.tables.cells.numbers import read_number
from chowline.tables.sheet import numbered_names

HEAD_ROWS = 100  # how far down the header is looked for
MOST_JUDGED_COLUMNS = 50

_DIGIT = re.compile(r"\d")

Grid = Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Header:
    cells: list[str]  # as written; empty where a column has no name
    first_data_row: int
    warnings: list[str]


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _filled(row: Sequence[Any]) -> list[int]:
    with suppress(TypeError):  # a spreadsheet's row is not all text
        if all(map(str.strip, row)):
            return list(range(len(row)))
    return [position for position, cell in enumerate(row) if not is_blank(cell)]


def is_number(cell: object) -> bool:
    return not isinstance(cell, bool) and (value := read_number(cell)) is not None and not math.isnan(value)


def find_header(head: Grid, stated: bool | None = None, comments: int = 0) -> Header:
    """`stated` is whether the user says that there is one. `comments` counts the lines that came before `head`."""
    rows = [(number, row, filled) for number, row in enumerate(head) if (filled := _filled(row))]
    if not rows:
        raise InputError("The file is empty.")
    sizes = sorted(len(filled) for *_, filled in rows)
    width = sizes[len(sizes) * 3 // 4]
    start = next((at for at in range(len(rows) - 1) if not _is_preamble(rows[at:], width)), len(rows) - 1)
    number, row, _ = rows[start]
    warnings = [f"Skipped {count(comments + start, 'line')} above the header."] if comments + start else []
    below = [cells for _, cells, _ in rows[start + 1 :]]
    is_data = _is_data(row, below) if stated is None else not stated
    if is_data:
        if stated is None:
            warnings.append(
                "There is no header row, so the columns are `column_1` and so on. If there is one, set `header`."
            )
        return Header(numbered_names(len(row)), number, warnings)
    if is_data is None:
        warnings.append(
            "The first row was read as the header, but it is like the others. If it is data, set `header` to false."
        )
    return Header(["" if cell is None else str(cell) for cell in row], number + 1, warnings)


def _is_preamble(rows: Sequence[tuple[int, Sequence[Any], list[int]]], width: int) -> bool:
    """Whether the first of `rows` is a title, a note or a row of group names above a fuller row of column names."""
    _, row, filled = rows[0]
    fuller = next((other for _, other, cells in rows[1:] if len(cells) > len(filled)), None)
    if str(row[filled[0]]).startswith("# ") and (len(filled) == 1 or len(row) != len(rows[-1][1])):
        return True
    if fuller is None or len(filled) >= width:
        return False
    if len(filled) == 1 and filled[0] == _filled(fuller)[0]:
        return True
    # Writers of data frames leave the index's name blank, or leave it out.
    unnamed_index = filled == _filled(fuller)[1:] or (len(row) == len(fuller) - 1 and rows[1][0] == rows[0][0] + 1)
    return len(filled) <= max(2, width / 2) and not unnamed_index and not any(map(is_number, fuller))


def _is_data(row: Sequence[Any], below: Grid) -> bool | None:
    """Whether the first row is like those below it; None if it is hard to say."""
    if not any(map(is_number, row[:MOST_JUDGED_COLUMNS])):
        return _are_levels(row, below)
    numbers = [read_number(cell) or 0.0 for cell in row if is_number(cell)]
    steps = set(np.diff(numbers).tolist())
    if steps == {1.0} or (len(numbers) > 2 and len(steps) == 1 and min(steps) > 0):
        return False  # numbers that rise evenly (0, 1, 2 or years) are names
    words = [at for at, cell in enumerate(row) if not is_number(cell) and not is_missing(cell)]
    repeated = sum(any(at < len(other) and other[at] == row[at] for other in below) for at in words)
    if is_blank(row[0]):
        return False
    if repeated * 2 >= len(words):
        return True
    # Numbers that are names are whole and all different, or else in order, as wavelengths are.
    unlike_names = len(set(numbers)) < len(numbers) or any("." in str(cell) for cell in row if is_number(cell))
    if len(numbers) > len(words) and unlike_names and min(steps) < 0 < max(steps):
        return all(_belongs(row[at], _column(below, at)) is not False for at in words[:MOST_JUDGED_COLUMNS])
    return len(numbers) > 1 and _are_levels(row, below)


def _are_levels(row: Sequence[Any], below: Grid) -> bool | None:
    """Whether a first row's words belong to their columns, as a word above numbers does not."""
    others = [other for other in below if list(other) != list(row)]  # joined files repeat their header
    if len(below) > 10 and len(others) < 0.9 * len(below):  # too many repeats for that
        others = list(below)
    if names_numbers([row, *others]):
        return False
    cells = [(at, cell) for at, cell in enumerate(row[:MOST_JUDGED_COLUMNS]) if not is_missing(cell)]
    votes = [_belongs(cell, _column(others, at)) for at, cell in cells]
    belong, names = votes.count(True), votes.count(False)
    if belong <= 3 * names:  # a few of a row's levels may be too rare to recur so soon
        return False
    if not any(is_date(cell) or cell in _column(others, at) for at, cell in cells):
        return False
    return True if belong * 2 > len(votes) else None


def names_numbers(rows: Grid) -> bool:
    """Whether the first row has a word above numbers, as only a header does."""
    cells = enumerate(rows[0][:MOST_JUDGED_COLUMNS])
    words = (at for at, cell in cells if not is_missing(cell) and not is_number(cell))
    return any(_are_numbers(_column(rows[1:11], at)) for at in words)


def _column(rows: Grid, position: int) -> list[Any]:
    return [row[position] for row in rows if position < len(row) and not is_missing(row[position])]


def _belongs(cell: Any, column: list[Any]) -> bool | None:
    """Whether a cell is like those of `column`; None if that cannot be told."""
    different = set(column)
    if len(different) < 2:
        return None
    if cell in different:
        return True
    if _are_numbers(column[:10]):
        return None if is_number(cell) else False  # a number may be a name too, such as a year
    if all(map(is_date, column[:10])):
        return is_date(cell)
    if len(different) * 2 <= len(column):
        return False
    # In a column of codes or sentences, a cell belongs if it has their digits or their spaces.
    if _shape(cell) not in map(_shape, column):
        return False
    return True if any(_shape(cell)) else None


def _are_numbers(cells: list[Any]) -> bool:
    return len(cells) > 1 and all(map(is_number, cells))


def is_date(cell: object) -> bool:
    return read_date(cell, day_first=False) is not None


def _shape(cell: object) -> tuple[bool, bool]:
    return _DIGIT.search(str(cell)) is not None, len(str(cell).split()) > 2
