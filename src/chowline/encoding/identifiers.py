"""Columns that name rows or give the answer away, instead of describing them."""

import re

import numpy as np

from chowline.core.matrix import Floats, Mask, Matrix
from chowline.core.phrases import quote
from chowline.encoding.encoder import Encoder
from chowline.encoding.rows.base import TrainingRows
from chowline.tables.cells.column import Cells
from chowline_schemas.tables import ColumnInfo

MOSTLY_UNIQUE = 0.9
FEWEST_ROWS = 20  # in fewer rows, real categories can all differ and real columns can match the target by chance
LONG_COUNT = 200

_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_ID_NAME = re.compile(
    r"(.* )?(id|uuid|guid|rowid|pk)|id .*||index|idx|row( ?(no|num|number|names?))?|no|unnamed [01]|index level \d"
)
_COUNTER_NAME = re.compile(r"(.* )?(no|nr|num|number|index|key|record|serial|ref|code)")


def is_identifier(rows: TrainingRows, position: int, column: ColumnInfo) -> bool:
    """Numbers alone never make an id: a year, a day's number or a dose can count up too. The name must say so."""
    if column.type not in ("number", "category"):
        return False
    name = " ".join(filter(None, _WORD_BREAK.split(column.name))).lower()
    named = _ID_NAME.fullmatch(name) is not None
    if column.type == "number" and not (named or _COUNTER_NAME.fullmatch(name)):
        return False
    if column.distinct is not None and column.distinct < MOSTLY_UNIQUE * len(rows):
        return False
    cells = rows.cells(position)
    if len(cells.values) < MOSTLY_UNIQUE * len(rows):
        return False
    if column.type == "category":
        return named or (len(rows) >= FEWEST_ROWS and np.sort(cells.counts())[-2] <= 2)
    return column.whole and (named or _counts_up(cells))


def _counts_up(cells: Cells) -> bool:
    values = cells.values
    return len(values) >= LONG_COUNT and set(map(type, values)) == {int} and max(values) - min(values) < len(values)


def copies_of_target(encoder: Encoder, x: Matrix, y: Floats, classes: int) -> list[str]:
    """A warning for each column that is the target in another spelling or unit."""
    if len(y) < FEWEST_ROWS or not x.dense.shape[1]:
        return []
    sources = encoder.layout.sources[: x.dense.shape[1]]
    sample = np.arange(0, len(y), max(1, len(y) // 100))
    suspects = np.unique(sources[_follow(x.dense[sample], y[sample], classes)])
    copies = []
    for source in suspects[:50]:
        block = x.dense[:, sources == source]
        follows = _follow(block, y, classes)
        firsts = np.unique(y, return_index=True)[1]
        if follows.all() and len(np.unique(block[firsts], axis=0)) == classes if classes else follows.any():
            copies.append(encoder.columns[source])
    return [
        f"Column {quote(name)} is a copy of the target. Add it to `ignore` unless it is known when predicting."
        for name in copies
    ]


def _follow(block: Floats, y: Floats, classes: int) -> Mask:
    """Which columns the target determines: by class, or along a sloping line."""
    if classes:
        _, firsts, places = np.unique(y, return_index=True, return_inverse=True)
        return np.asarray((block == block[firsts[places]]).all(axis=0) & (block != block[0]).any(axis=0))
    low, high = y.argmin(), y.argmax()
    with np.errstate(all="ignore"):  # a constant column or target gives NaN, which follows nothing
        position = (block - block[low]) / (block[high] - block[low])
        return np.asarray((abs(position - ((y - y[low]) / (y[high] - y[low]))[:, None]) < 1e-6).all(axis=0))
