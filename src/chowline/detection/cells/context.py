"""Whether some rows are a kind of their own: faults strike at random, while a genuine group also differs elsewhere.

A hint is enough, since changing true cells costs most where they bear on the target: labels that are 0.2 standard
deviations from the rest, as random rows' are once in 70 times; or up to 30 rows that lie closer together than any of
300 random groups.
"""

import numpy as np
from scipy.special import rel_entr

from chowline.core.matrix import Floats, Ints
from chowline.detection.batch import Batch
from chowline.detection.cells.scores import normal_score

MOST_ROWS = 2000
MOST_COLUMNS = 500
LEAST_SHIFT = 0.25  # in the share of rows above a column's mean
LEAST_ERRORS = 4.0  # the same shift, in standard errors
FEW_ROWS, FEW_COLUMNS = 30, 60
CHANCE = 0.001  # that as many random rows lie so close together in any column
RANDOM_GROUPS = 300
HINT = 3.0  # a log likelihood ratio that random rows' labels reach about once in 70 times
HINTED_SHIFT = 0.2  # in standard deviations of the label
MOST_MISTAKEN = 0.2  # more rows than this, with values that could be true, are as likely a kind of their own
LABEL = -1


class Context:
    """The labels, and the cells from `low` to `high` of each dense column, against which a group is checked."""

    def __init__(
        self, batch: Batch, low: Floats | float = -np.inf, high: Floats | float = np.inf, among: Ints | None = None
    ) -> None:
        width = batch.x.dense.shape[1]
        self.batch, self.columns = batch, np.arange(0, width, 1 + width // MOST_COLUMNS)
        self.low, self.high = (np.broadcast_to(end, width)[self.columns] for end in (low, high))
        self.values = self._values(np.arange(0, len(batch), 1 + len(batch) // MOST_ROWS) if among is None else among)
        self.known = np.maximum((~np.isnan(self.values)).sum(axis=0), 1)
        self.mean = np.nansum(self.values / self.known, axis=0)
        self.above = (self.values > self.mean).sum(axis=0) / self.known

    def sets_apart(self, rows: Ints, *columns: int) -> bool:
        is_small = 1 < len(rows) <= FEW_ROWS and len(self.columns) <= FEW_COLUMNS
        return bool(self.differences(rows, *columns)) or (is_small and self._are_alike(rows, columns))

    def matters(self, rows: Ints) -> bool:
        """Whether the rows' labels are unusual. To change their cells would then cost skill, so a hint is enough."""
        first = len(self.columns)
        usual, own = self.values[:, first:], self._values(rows)[:, first:]
        if self.batch.classes is None:
            ordered = np.sort(usual[:, 0])
            ranks = (ordered.searchsorted(own, "left") + ordered.searchsorted(own, "right") + 1) / 2
            shift = abs(normal_score(ranks / (len(ordered) + 1)).mean())
            return bool(shift > HINTED_SHIFT and len(own) * shift**2 / 2 > HINT)
        shares, rates = own.mean(axis=0), (usual.sum(axis=0) + 0.5) / (len(usual) + 1)
        divergence = rel_entr(shares, rates).sum()
        return bool(divergence > HINTED_SHIFT**2 / 2 and len(own) * divergence > HINT + len(rates) - 2)

    def differences(self, rows: Ints, *columns: int) -> set[int]:
        """The table columns, or `LABEL`, in which these rows differ from the rest, but for those of `columns`."""
        values = self._values(rows)
        known = (~np.isnan(values)).sum(axis=0)
        shift = abs((values > self.mean).sum(axis=0) - self.above * known) / np.maximum(known, 1)
        error = np.sqrt(np.maximum(self.above * (1 - self.above), 0.1) / np.maximum(known, 1))
        telling = (shift > LEAST_SHIFT) & (shift > LEAST_ERRORS * error)
        if 1 < len(rows) <= FEW_ROWS:
            # Too few to shift a mean, but one town's rows from several years lie close together in other columns.
            between = (self.values >= np.fmin.reduce(values)) & (self.values <= np.fmax.reduce(values))
            share = (between.sum(axis=0) + 1) / self.known
            telling |= (share < LEAST_SHIFT) & (known * share ** (known - 1) * len(share) < CHANCE) & (known > 1)
        sources = self.batch.encoder.layout.sources
        places = np.append(sources[self.columns], np.full(len(telling) - len(self.columns), LABEL))
        return set(places[telling].tolist()) - set(np.append(sources, LABEL)[list(columns)].tolist())

    def _are_alike(self, rows: Ints, columns: tuple[int, ...]) -> bool:
        """Whether a few rows lie closer together than any of many random groups, over all other columns at once."""
        sources = self.batch.encoder.layout.sources
        drawn = np.random.default_rng(0).integers(len(self.values), size=(RANDOM_GROUPS, len(rows)))
        own, closeness = self._values(rows), np.zeros(1 + RANDOM_GROUPS)
        for at in np.flatnonzero(~np.isin(sources[self.columns], np.append(sources, LABEL)[list(columns)])).tolist():
            groups, ordered = np.vstack([own[:, at], self.values[drawn, at]]), np.sort(self.values[:, at])
            low, high = np.fmin.reduce(groups, axis=1), np.fmax.reduce(groups, axis=1)
            share = (ordered.searchsorted(high, "right") - ordered.searchsorted(low) + 1) / (self.known[at] + 1)
            closeness -= np.maximum((~np.isnan(groups)).sum(axis=1) - 1, 0) * np.log(share)
        return bool(closeness[0] > closeness[1:].max())

    def _values(self, rows: Ints) -> Floats:
        rows = rows[:: 1 + len(rows) // MOST_ROWS]
        cells, y = self.batch.x.dense[np.ix_(rows, self.columns)], self.batch.y[rows, None]
        labels = y if self.batch.classes is None else y == np.arange(len(self.batch.classes))
        return np.hstack([np.where((cells >= self.low) & (cells <= self.high), cells, np.nan), labels])
