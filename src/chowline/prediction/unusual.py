"""Cells of new rows that lie well outside what training saw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.core.phrases import count, quote, quote_some, roughly
from chowline.core.stored import stored
from chowline.encoding.date import Date
from chowline.encoding.encoder import Encoder
from chowline.hypotheses.scaled import Scaling
from chowline.prediction.answer import UnusualCells
from chowline.tables.cells.calendar import YEAR_DAYS

TAIL_CELLS = 10
LEAST_MARGIN = 0.25  # of a column's span
SHORT_COLUMN_MARGIN = 5.0  # spans, over the root of the number of cells: a few show little of their range
COLUMNS_SPELT_OUT = 5

_EPOCH = date(1970, 1, 1).toordinal()


class PredictionWarning(UserWarning):
    """Something that `/predict` would list in its `warnings`."""


@dataclass(frozen=True)
class FarCells:
    """One entry a cell, ordered by row."""

    rows: Ints
    columns: Ints  # of the dense matrix
    values: Floats


@stored("ranges")
@dataclass(frozen=True)
class Ranges:
    """One entry a dense column. A cell is far if it is outside `low` to `high`, which leave room for new records."""

    low: Floats
    high: Floats
    seen: Floats | None = None  # (2, columns): the least and the greatest in training, if they are known
    codes: tuple[tuple[int, float], ...] = ()  # columns, and numbers that stand for "missing" in them
    used: Floats | None = None  # (2, columns): outside these, the model puts the column's mean in a cell's place
    blanked: tuple[tuple[int, float], ...] = ()  # columns, and all the numbers that the model takes as missing in them

    @classmethod
    def fit(cls, encoder: Encoder, dense: Floats, sound: Mask, codes: Sequence[tuple[str, float]]) -> "Ranges":
        """`sound` marks the rows that were not flagged."""
        low, high = np.full((2, dense.shape[1]), [[-np.inf], [np.inf]])
        seen, dates = np.zeros((2, dense.shape[1])), date_columns(encoder)
        numbers = [encoder.numbers.names[at] for at in encoder.numbers.dense.tolist()]
        for column in (*range(len(numbers)), *dates):
            values = dense[:, column][sound]
            if len(values := values[~np.isnan(values)]):
                values.sort()
                seen[:, column] = values[0], values[-1]
                low[column], high[column] = _date_range(values) if column in dates else _range(values)
        return cls(low, high, seen, tuple((numbers.index(name), code) for name, code in codes if name in numbers))

    @classmethod
    def of_scaling(cls, scaling: Scaling, rows: int) -> "Ranges":
        """For a model of the first format, whose scales are at least a column's span over 2·rows^¼."""
        reach = 2 * rows**0.25 * scaling.scale
        low, high = np.maximum(scaling.low, scaling.centre - reach), np.minimum(scaling.high, scaling.centre + reach)
        return cls(low, high, used=np.array([scaling.low, scaling.high]))

    def far_cells(self, dense: Floats, first_row: int = 0) -> FarCells | None:
        far = (dense < self.low) | (dense > self.high)
        if not np.count_nonzero(far):
            return None
        for column, code in self.codes:
            far[:, column] &= dense[:, column] != code
        rows, columns = far.nonzero()
        return FarCells(rows + first_row, columns, dense[rows, columns])

    def describe(self, encoder: Encoder, column: int, value: float) -> str:
        """One far cell, and what became of it."""
        write = _as_date if column in date_columns(encoder) else roughly
        text = f"{quote(encoder.layout.labels[column])} is {write(value)}, far outside what training saw"
        if self.seen is not None:
            text += " ({} to {})".format(*map(write, self.seen[:, column].tolist()))
        is_unused = self.used is not None and not self.used[0, column] <= value <= self.used[1, column]
        return f"{text}, and this model takes it as missing" if is_unused or (column, value) in self.blanked else text

    def warnings(self, encoder: Encoder, far: FarCells) -> tuple[str, ...]:
        columns, firsts, sizes = (each.tolist() for each in np.unique(far.columns, True, return_counts=True))
        warnings = [
            f"Row {far.rows[first]:,}: {self.describe(encoder, column, float(far.values[first]))}."
            + (f" That column is far out in {count(size, 'row')}." if size > 1 else "")
            for column, first, size in zip(columns[:COLUMNS_SPELT_OUT], firsts, sizes, strict=False)
        ]
        if others := [encoder.layout.labels[column] for column in columns[COLUMNS_SPELT_OUT:]]:
            warnings.append(f"There are also cells far outside what training saw in {quote_some(others, 20)}.")
        return tuple(warnings)


def unusual_cells(
    ranges: Ranges | None, encoder: Encoder, far: Sequence[FarCells], unseen: Mapping[str, Ints]
) -> UnusualCells:
    unseen_rows = len(np.unique(np.concatenate(list(unseen.values())))) if unseen else 0
    if ranges is None or not far:
        return UnusualCells(0, unseen_rows)
    cells = FarCells(*(np.concatenate([vars(part)[name] for part in far]) for name in ("rows", "columns", "values")))
    return UnusualCells(len(np.unique(cells.rows)), unseen_rows, ranges.warnings(encoder, cells))


def date_columns(encoder: Encoder) -> list[int]:
    """The columns of the matrix that hold days since 1970."""
    places = (encoder.columns.index(each.name) for each in encoder.features if isinstance(each, Date))
    return [int(np.argmax(encoder.layout.sources == place)) for place in places]


def _range(ordered: Floats) -> tuple[float, float]:
    """A long tail breaks its records by more, so each margin grows with the spread of that end's last cells."""
    inward = min(TAIL_CELLS, len(ordered) - 1)
    least, low_tail, high_tail, greatest = ordered[[0, inward, -1 - inward, -1]].tolist()
    margin = max(LEAST_MARGIN, SHORT_COLUMN_MARGIN / len(ordered) ** 0.5) * (greatest - least)
    low, high = least - max(margin, 2 * (low_tail - least)), greatest + max(margin, 2 * (greatest - high_tail))
    stops_at_zero = least >= 0 and low_tail - least < LEAST_MARGIN * (greatest - least) / TAIL_CELLS
    return max(low, 0.0) if stops_at_zero else low, high


def _date_range(ordered: Floats) -> tuple[float, float]:
    """New rows are expected to be later."""
    margin = max(float(ordered[-1] - ordered[0]), 2 * YEAR_DAYS)
    return float(ordered[0]) - margin, float(ordered[-1]) + margin


def _as_date(days: float) -> str:
    return date.fromordinal(min(max(_EPOCH + int(days // 1), 1), date.max.toordinal())).isoformat()
