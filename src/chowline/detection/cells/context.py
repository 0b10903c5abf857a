"""Whether some rows are a kind of their own: faults strike at random, while a genuine group also differs elsewhere."""

import numpy as np

from chowline.core.matrix import Floats, Ints
from chowline.detection.batch import Batch

MOST_ROWS = 2000
MOST_COLUMNS = 1000
LEAST_SHIFT = 0.25  # in the share of rows above a column's mean
LEAST_ERRORS = 4.0  # the same shift, in standard errors


class Context:
    """The labels, and the cells from `low` to `high` of each dense column, against which a group is checked."""

    def __init__(self, batch: Batch, low: Floats | float = -np.inf, high: Floats | float = np.inf) -> None:
        width = batch.x.dense.shape[1]
        self.batch, self.columns = batch, np.arange(0, width, 1 + width // MOST_COLUMNS)
        self.low, self.high = (np.broadcast_to(end, width)[self.columns] for end in (low, high))
        values = self._values(np.arange(len(batch)))
        known = np.maximum((~np.isnan(values)).sum(axis=0), 1)
        self.mean = np.nansum(values / known, axis=0)
        self.above = (values > self.mean).sum(axis=0) / known

    def sets_apart(self, rows: Ints, *columns: int) -> bool:
        """Whether these rows also differ outside the given columns."""
        values = self._values(rows)
        known = (~np.isnan(values)).sum(axis=0)
        shift = abs((values > self.mean).sum(axis=0) - self.above * known) / np.maximum(known, 1)
        error = np.sqrt(np.maximum(self.above * (1 - self.above), 0.1) / np.maximum(known, 1))
        telling = (shift > LEAST_SHIFT) & (shift > LEAST_ERRORS * error)
        sources = self.batch.encoder.layout.sources
        telling[: len(self.columns)] &= ~np.isin(sources[self.columns], sources[list(columns)])
        return bool(telling.any())

    def _values(self, rows: Ints) -> Floats:
        rows = rows[:: 1 + len(rows) // MOST_ROWS]
        cells, y = self.batch.x.dense[np.ix_(rows, self.columns)], self.batch.y[rows, None]
        labels = y if self.batch.classes is None else y == np.arange(len(self.batch.classes))
        return np.hstack([np.where((cells >= self.low) & (cells <= self.high), cells, np.nan), labels])
