"""The rows on which a detector searches, with each cell numbered by its value."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, Matrix, are_first
from chowline.detection.batch import Batch
from chowline.detection.rows.chance import BEYOND_CHANCE
from chowline.detection.rows.columns import Column, plain_columns

FEWEST_SEARCHED, MOST_ROWS = 100, 20_000
MOST_CELLS = 2_000_000
ALWAYS_AFFORDABLE = 2_000  # rows, however wide the table


@dataclass(frozen=True)
class Values:
    """Every value of every column, numbered through the columns in turn and upwards within each."""

    of_cells: Ints  # (columns, rows)
    value: Floats  # NaN stands for all of a column's blank cells
    column: Ints
    count: Ints

    @classmethod
    def of(cls, columns: Sequence[Column], x: Matrix) -> "Values":
        of_cells = np.empty((len(columns), len(x)), np.int32)
        values: list[Floats] = [np.empty(0)]
        first = 0
        for at, column in enumerate(columns):
            distinct, places = np.unique(column.values(x), return_inverse=True)
            of_cells[at] = first + places
            values.append(distinct)
            first += len(distinct)
        owners = np.repeat(np.arange(len(columns)), [len(each) for each in values[1:]])
        return cls(of_cells, np.concatenate(values), owners, np.bincount(of_cells.ravel(), minlength=first))

    def of_rows(self, rows: Ints | Mask) -> "Values":
        of_cells = self.of_cells[:, rows]
        return Values(of_cells, self.value, self.column, np.bincount(of_cells.ravel(), minlength=len(self.value)))

    def surprisal(self) -> Floats:
        """For each value, minus the log of the chance that another row has it. Blank cells are no likeness."""
        shares = np.maximum(self.count, 1) / max(self.of_cells.shape[1], 1)
        return np.where(np.isnan(self.value), 0, -np.log(shares))


@dataclass(frozen=True)
class RowSample:
    """Some rows that no detector has set aside. A record that was copied counts once."""

    rows: Ints  # positions in the batch, in order
    x: Matrix
    y: Floats
    classes: int  # 0 for regression
    columns: list[Column]
    values: Values

    @classmethod
    def of(cls, batch: Batch, rng: np.random.Generator, most: int = MOST_ROWS) -> "RowSample | None":
        """None where there are too few to search."""
        rows = some_of(np.flatnonzero(batch.trust > 0.5), min(most, affordable_rows(batch.x)), rng)
        if len(rows) < FEWEST_SEARCHED:
            return None
        x, columns = batch.x if len(rows) == len(batch) else batch.x[rows], plain_columns(batch)
        values = Values.of(columns, x)
        kept = are_first(with_labels(x.row_hashes(), batch.y[rows]))
        if not kept.all():
            surprisal = row_surprisal(values, x, np.ones(len(rows), bool), np.zeros(len(rows)))
            kept |= surprisal < np.log(len(rows)) + BEYOND_CHANCE / 2
            rows, x, values = rows[kept], x[kept], values.of_rows(kept)
        if len(rows) < FEWEST_SEARCHED:
            return None
        return cls(rows, x, batch.y[rows], len(batch.classes or ()), columns, values)

    def __len__(self) -> int:
        return len(self.rows)


def affordable_rows(x: Matrix) -> int:
    cells_a_row = x.dense.shape[1] + (0 if x.sparse is None else x.sparse.nnz // len(x))
    return int(np.clip(MOST_CELLS // (1 + cells_a_row), ALWAYS_AFFORDABLE, MOST_ROWS))


def some_of(rows: Ints, most: int, rng: np.random.Generator) -> Ints:
    return rows if len(rows) <= most else np.sort(rng.choice(rows, most, replace=False))


def with_labels(hashes: Ints, y: Floats) -> Ints:
    """Hashes that are equal where both `hashes` and labels are."""
    return np.asarray(hashes * np.uint64(3) + Matrix(y[:, None]).row_hashes())


def row_surprisal(table: Values, x: Matrix, counted: Mask, own: Floats) -> Floats:
    """Minus the log of the chance that another row has all of a row's cells, if the columns were independent.

    The shares come from the `counted` rows, less each row's `own` copies among them. Blank cells are no likeness.
    """
    counts, rows = table.of_rows(counted).count, np.maximum(counted.sum() - own, 1)
    surprisal = np.zeros(len(x))
    for cells in table.of_cells:
        surprisal -= np.log(np.clip(counts[cells] - own, 1, rows) / rows) * ~np.isnan(table.value[cells])
    if x.sparse is not None:  # these may be the levels of categories again, so the two are not added
        shares = np.bincount(x.sparse[counted].indices, minlength=x.sparse.shape[1]).clip(1) / counted.sum()
        surprisal = np.maximum(surprisal, (x.sparse != 0) @ -np.log(shares))
    return surprisal
