"""Which pairs of columns may be swapped in some rows.

A swap only changes the sign of L = log f(b, a) − log f(a, b). So swapped rows are as common where |L| is largest as
elsewhere, while honest rows that look swapped thin out.
"""

from collections.abc import Iterator

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.detection.cells.sample import CellSample, zero_filled

SCREEN_CELLS = 400_000  # pairs times rows
COMMON_CELLS = 8  # a value in this many cells has a bin of its own
SCORE_POINTS = 4096
SCREEN_COST = 0.5  # the screen's densities include the swapped rows, and so understate their ratios
MOST_PAIRS = 3
DECISIVE, CLEAR = 3.0, 12.0  # log likelihood ratios; larger ones rest on the shape of a tail
SLACK = 0.75  # a row is among the clearest if its ratio is this share of the median decisive one
LEAST_EVENNESS = 0.4


class PairScreen:
    """Rough likelihood ratios for every pair of measurements: histograms on shared bins, and a Gaussian copula."""

    def __init__(self, sample: CellSample) -> None:
        self.cells = np.ascontiguousarray(sample.cells[:, : sample.measurements].T)
        width, rows = self.cells.shape
        distinct, index, counts = np.unique(self.cells, return_inverse=True, return_counts=True)
        index, common, ranges = index.reshape(width, rows), counts >= COMMON_CELLS, int(np.sqrt(self.cells.size))
        rare = np.cumsum(counts * ~common)
        bins = np.where(common, ranges + np.cumsum(common), rare * ranges // (rare[-1] + 1))
        self.bins = bins[index]
        held = np.array([np.bincount(each, minlength=bins.max() + 1) for each in self.bins])
        # One row is discounted, so that no cell vouches for itself.
        self.log_masses = np.log(np.maximum(held - 1, 0) + 0.5).astype(np.float32)

        stride, fitted = 1 + len(distinct) // SCORE_POINTS, sample.normal_scores
        self.points = index // stride
        scores = [np.interp(distinct[::stride], fitted.knots[at], fitted.scores[at]) for at in range(width)]
        self.scores_at = zero_filled(np.array(scores)).astype(np.float32)
        self.scores = sample.design[:, :width].T.astype(np.float32, order="C")
        self.precision = (sample.precision * rows).astype(np.float32)
        self.slopes = (self.precision[:width] @ sample.design.T).astype(np.float32)

    def log_ratios(self, first: int, others: Ints, rows: slice) -> Floats:
        """For each of `others`, how much likelier each row is with that column and `first` exchanged."""

        def changes(table: Floats, places: Ints) -> tuple[Floats, Floats]:
            """In `table` at `first` and at each of `others`, once it holds the other's cell."""
            own, theirs, starts = places[first, rows], places[others, rows], others[:, None] * table.shape[1]
            at_first = table[first].take(theirs) - table[first].take(own)
            return at_first, table.take(starts + own) - table.take(starts + theirs)

        ratios = np.add(*changes(self.log_masses, self.bins))
        moved, back = changes(self.scores_at, self.points)
        # Half the fall in the squared Mahalanobis length of the row's scores, less that in their plain length.
        excess = self.precision - np.eye(len(self.precision), dtype=np.float32)
        each, pull = others[:, None], self.slopes[:, rows] - self.scores[:, rows]
        copula = -moved * (pull[first] + moved * (excess[first, first] / 2) + back * excess[first, each])
        copula -= back * (pull[others] + back * (excess[each, each] / 2))
        # Real residuals have longer tails than a Gaussian's, so the term is softened. And swapped rows that share a
        # corner of the ranks look correlated, so it may not overrule the histograms.
        copula /= np.sqrt(1 + abs(copula) / DECISIVE)
        return np.asarray(ratios + copula * ((abs(ratios) < DECISIVE) | (ratios * copula > 0)))

    def best_pairs(self) -> Iterator[Ints]:
        width = len(self.cells)
        pairs = np.transpose(np.triu_indices(width, 1))
        rows, found = slice(SCREEN_CELLS // len(pairs)), []
        for first in range(width - 1):
            others = np.arange(first + 1, width)
            telling = telling_rows(self.cells[first, rows], self.cells[first + 1 :, rows])
            found += gains(self.log_ratios(first, others, rows), telling, SCREEN_COST).tolist()
        return (pairs[at] for at in np.argsort(-np.array(found), kind="stable")[:MOST_PAIRS] if found[at] > 0)


def telling_rows(first: Floats, second: Floats) -> Mask:
    """Columns of which a row fills only one, such as debit and credit, mirror each other honestly."""
    return np.asarray((abs(first) > 0) & (abs(second) > 0) & (first != second))


def gains(ratios: Floats, telling: Mask, cost: float) -> Floats:
    """For each pair, what a swap adds to the log likelihood, less `cost` times that of picking out its rows.

    A swap only changes the sign of a row's ratio, so swapped rows are as common among the clearest rows as among the
    rest. Honest rows that look swapped thin out as the ratio grows; where they do, the gain is zero.
    """
    sizes = np.minimum(abs(ratios), CLEAR) * telling
    swapped, decisive = (ratios > DECISIVE) & telling, np.maximum((sizes > DECISIVE).sum(axis=1), 1)
    clear = sizes >= SLACK * np.sort(sizes, axis=1)[np.arange(len(sizes)), -1 - (decisive - 1) // 2, None]
    found = swapped.sum(axis=1)
    share = np.maximum(found, 1) / decisive
    even = (swapped & clear).sum(axis=1) + 1 >= LEAST_EVENNESS * share * clear.sum(axis=1)
    return np.where(even, (ratios * swapped).sum(axis=1) + cost * found * (np.log(share) - 1), 0)
