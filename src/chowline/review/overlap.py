"""Which rows of one table a model has learned from in another."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from chowline.core.matrix import Mask
from chowline.review.row_index import Digests, RowIndex
from chowline.tables.table import Table

STANDARD_ERRORS = 4


def learned_rows(training: Table, rows: Table, columns: Iterable[str]) -> Mask:
    """The `rows` that `training` has too, by these columns; but none, if chance explains that many.

    Where the columns have few values, honest new rows have twins. They do so about as often as a training row has one
    among the other training rows (Good, 1953).
    """
    types = [{column.name: column.type for column in each.info.columns} for each in (training, rows)]
    shared = sorted(set(columns).intersection(*types))
    # One mistyped `yes` makes a column of truth values a category in one table only.
    as_text = {name for name in shared if {each[name] for each in types} == {"boolean", "category"}}
    old, new = (RowIndex.of(_with_categories(each, as_text), shared).digests for each in (training, rows))
    known, counts = np.unique(old, return_counts=True)
    twins = np.isin(new, known)
    chance = 1 - np.count_nonzero(counts == 1) / len(old)
    error = math.sqrt(chance * (1 - chance) * (1 / len(new) + 2 / len(old)))
    return twins & (twins.mean() > chance + STANDARD_ERRORS * error or _same_rows(old, new))


def _with_categories(table: Table, names: set[str]) -> Table:
    columns = [
        each.model_copy(update={"type": "category"}) if each.name in names else each for each in table.info.columns
    ]
    return replace(table, info=table.info.model_copy(update={"columns": columns}))


def _same_rows(old: Digests, new: Digests) -> bool:
    return len(old) == len(new) and np.array_equal(np.sort(old), np.sort(new))
