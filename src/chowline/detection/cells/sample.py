"""The rows and columns on which the detectors are fitted, and each column's regression on the others."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.detection.batch import Batch
from chowline.detection.cells.scores import NormalScores

MOST_ROWS = 5000
FEWEST_COMPARED = 30
MOST_MEASUREMENTS = 40
MOST_PREDICTORS = 80
MOST_CLASSES = 8
ROWS_PER_PREDICTOR = 4
FEWEST_VALUES = 12  # a column with fewer is a scale or a set of codes, and no measurement
GLANCE_ROWS = 300
GLANCE_COLUMNS = 1000
RIDGE = 1.0


@dataclass(frozen=True)
class CellSample:
    rows: Ints  # of the batch, in random order
    columns: Ints  # of the dense matrix: first the measurements, then other predictors
    measurements: int
    cells: Floats  # those rows and columns
    y: Floats
    classes: Floats | None  # the largest ones

    @classmethod
    def of(cls, batch: Batch, rng: np.random.Generator) -> "CellSample":
        rows = rng.choice(len(batch), min(len(batch), MOST_ROWS), replace=False)
        y, classes = batch.y[rows], None
        if batch.classes is not None:
            sizes = np.bincount(y.astype(np.intp))
            classes = np.argsort(-sizes, kind="stable")[: min(MOST_CLASSES, len(sizes) - 1) or 1].astype(float)
        measurements, others = _chosen_columns(batch, rows[:GLANCE_ROWS], classes)
        room = min(MOST_PREDICTORS, len(rows) // ROWS_PER_PREDICTOR) - len(measurements)
        columns = np.concatenate([measurements, others[: max(room, 0)]])
        cells = batch.x.dense[np.ix_(rows, columns)].astype(float, order="F")
        return cls(rows, columns, len(measurements), cells, y, classes)

    def with_cells(self, rows: Ints | Mask, places: Ints, values: Floats) -> "CellSample":
        cells = self.cells.copy(order="F")
        cells[np.ix_(rows, places)] = values
        return replace(self, cells=cells)

    def without_labels(self) -> "CellSample":
        return replace(self, classes=np.zeros(0))

    @cached_property
    def _own_scores(self) -> NormalScores:
        return NormalScores.fit(self.cells, self.y, np.arange(len(self.columns)), self.classes)

    @property
    def normal_scores(self) -> NormalScores:
        """For the rows of any batch."""
        return replace(self._own_scores, columns=self.columns)

    @cached_property
    def scores(self) -> Floats:
        """With NaN for a missing cell."""
        return self._own_scores.of(self.cells, self.y)

    @cached_property
    def design(self) -> Floats:
        """The scores, with the mean for a missing cell, and a last column of ones."""
        return np.column_stack([zero_filled(self.scores), np.ones(len(self.y))])

    @cached_property
    def precision(self) -> Floats:
        """The inverse of the design's regularised Gram matrix."""
        return np.linalg.inv(self.design.T @ self.design + RIDGE * np.eye(self.design.shape[1]))

    def residuals(self, responses: Floats) -> Floats:
        """The leave-one-out residuals of a response for each measurement, regressed on all columns but that one."""
        own = np.arange(self.measurements)
        solved, diagonal = self.design @ self.precision, self.precision[own, own]
        slopes = solved.T @ zero_filled(responses)
        slopes -= self.precision[:, own] * (slopes[own, own] / diagonal)
        leverage = np.einsum("ij,ij->i", solved, self.design)[:, None] - solved[:, own] ** 2 / diagonal
        return np.asarray((responses - self.design @ slopes) / (1 - leverage))

    def regression(self, responses: Floats, weights: Floats, without: Ints) -> tuple[Floats, Floats]:
        """The weighted slopes of `responses` on the design but for some of its columns, and leave-one-out fits."""
        design = self.design.copy()
        design[:, without] = 0
        weighted = design * weights[:, None]
        solved = design @ np.linalg.inv(weighted.T @ design + RIDGE * np.eye(design.shape[1]))
        slopes = solved.T @ (zero_filled(responses) * weights[:, None])
        leverage = np.einsum("ij,ij->i", solved, weighted)[:, None]
        return slopes, (design @ slopes - leverage * zero_filled(responses)) / (1 - leverage)


def zero_filled(scores: Floats) -> Floats:
    return np.where(np.isnan(scores), 0.0, scores)


def _chosen_columns(batch: Batch, rows: Ints, classes: Floats | None) -> tuple[Ints, Ints]:
    """The measurements and the other columns that vary. Where there are too many, those tied to the label lead."""
    if len(rows) < FEWEST_COMPARED:
        return np.arange(0), np.arange(0)
    columns = np.arange(0, batch.x.dense.shape[1], 1 + batch.x.dense.shape[1] // GLANCE_COLUMNS)
    cells, y = batch.x.dense[np.ix_(rows, columns)], batch.y[rows]
    ordered = np.sort(cells, axis=0)
    values = 1 + (ordered[1:] > ordered[:-1]).sum(axis=0)
    high = cells > ordered[(~np.isnan(ordered)).sum(axis=0) // 2, np.arange(len(columns))]
    label = y > np.sort(y)[len(y) // 2] if classes is None else y == classes[0]
    tie = abs((label - label.mean()) @ high) / np.sqrt(1 + high.sum(axis=0))
    order = np.argsort(-tie, kind="stable")
    measured = (values >= FEWEST_VALUES) & (columns < len(batch.encoder.numbers.dense))
    measurements = np.sort(columns[order[measured[order]]][: min(MOST_MEASUREMENTS, len(rows) // ROWS_PER_PREDICTOR)])
    others = columns[order[values[order] > 1]]
    return measurements, others[~np.isin(others, measurements)]
