"""Columns that name rows instead of describing them."""

import re

import numpy as np

from chowline.encoding.rows.base import TrainingRows
from chowline.tables.cells.column import Cells
from chowline_schemas.tables import ColumnInfo

MOSTLY_UNIQUE = 0.9
FEWEST_FOR_IDS = 20  # in fewer rows, a real category's cells can all differ
LONG_COUNT = 200

_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_ID_NAME = re.compile(
    r"(.* )?(id|uuid|guid|rowid|pk)|id .*||index|idx|row( ?(no|num|number|names?))?|no|unnamed [01]|index level \d"
)
_SUBJECT_NAME = re.compile(
    r"(.* )?(id|uuid|guid)|id .*|(subject|subj|patient|participant|person|customer|user) ?(id|no|nr|num|number|code)?"
)
_CODE_NAME = re.compile(r"(.* )?(id|code|zip|zipcode|postcode)|.+ (no|nr)")
_COUNTER_NAME = re.compile(r"(.* )?(no|nr|num|number|index|key|record|serial|ref|code)")


def is_identifier(rows: TrainingRows, position: int, column: ColumnInfo) -> bool:
    """Numbers alone never make an id: a year, a day's number or a dose can count up too. The name must say so."""
    if column.type not in ("number", "category"):
        return False
    named = is_named_as_id(column.name)
    if column.type == "number" and not (named or _COUNTER_NAME.fullmatch(_words(column.name))):
        return False
    if column.distinct is not None and column.distinct < MOSTLY_UNIQUE * len(rows):
        return False
    cells = rows.cells(position)
    if len(cells.values) < MOSTLY_UNIQUE * len(rows):
        return False
    if column.type == "category":
        return named or (len(rows) >= FEWEST_FOR_IDS and np.sort(cells.counts())[-2] <= 2)
    return column.whole and (named or _counts_up(cells))


def is_named_as_id(name: str) -> bool:
    return _ID_NAME.fullmatch(_words(name)) is not None


def is_named_as_code(name: str) -> bool:
    return _CODE_NAME.fullmatch(_words(name)) is not None


def is_named_as_subject(name: str) -> bool:
    return _SUBJECT_NAME.fullmatch(_words(name)) is not None


def _words(name: str) -> str:
    return " ".join(filter(None, _WORD_BREAK.split(name))).lower()


def _counts_up(cells: Cells) -> bool:
    values = cells.values
    return len(values) >= LONG_COUNT and set(map(type, values)) == {int} and max(values) - min(values) < len(values)
