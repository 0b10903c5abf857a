"""Intervals and label sets by conformal prediction, from scores on held-out rows.

Intervals take quantiles of residuals over their expected size (Lei and others, 2018). Sets hold the classes whose
probability passes a quantile of that given to true labels (Sadinle, Lei and Wasserman, 2019).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chowline.core.matrix import Floats, Matrix
from chowline.core.phrases import count
from chowline.core.stored import retired, stored
from chowline.errors import InputError
from chowline.prediction.spread import Spread, fit_spread
from chowline_schemas.tables import Label

USUAL_COVERAGE = 0.9
LEVELS = np.linspace(0, 1, 2001)
LOW_SHARES = (0.5, 0.3, 0.7, 0.15, 0.85, 0.05, 0.95)  # ways to divide the misses between an interval's two ends
ROWS_TO_TILT = 200  # with fewer, the shortest of those ways is mostly luck


@stored("calibration")
@dataclass(frozen=True)
class Quantiles:
    """The distribution of one figure over the held-out rows."""

    quantiles: Floats  # at `LEVELS`
    rows: int

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> "Quantiles":
        order = np.argsort(values)
        # Of n ordered values, a new one falls below the kth with chance k / (n + 1).
        reached = np.cumsum(weights[order]) - weights[order] / 2
        rows = len(values)
        probabilities = (reached / weights.sum() * rows + 0.5) / (rows + 1)
        return cls(np.interp(LEVELS, probabilities, values[order]), rows)

    def quantile(self, level: float) -> float:
        return float(np.interp(level, LEVELS, self.quantiles))

    def misses(self, coverage: float, ends: int) -> float:
        """The share of rows that may be missed."""
        if not 0 < coverage < 1:
            raise InputError("`interval` must be between 0 and 1, such as 0.9.")
        most = min(1 - ends / (self.rows + 1), 1 - ends * LEVELS[1])
        if coverage > most + 1e-9:
            raise InputError(
                f"This model was calibrated on {count(self.rows, 'row')}, "
                f"so `interval` can be at most {math.floor(most * 1000 + 1e-6) / 1000}."
            )
        return 1 - coverage


@stored("limited_intervals")
@dataclass(frozen=True)
class Intervals:
    spread: Spread
    residuals: Quantiles  # signed, in units of `spread`
    low_share: float
    limits: tuple[float, float]  # that no label passes

    @classmethod
    def fit(
        cls,
        dense: Floats,
        predicted: Floats,
        y: Floats,
        weights: Floats,
        limits: tuple[float, float] = (-np.inf, np.inf),
    ) -> "Intervals":
        spread, sizes = fit_spread(dense, predicted, y - predicted, weights)
        residuals = Quantiles.of((y - predicted) / sizes, weights)
        shares = LOW_SHARES if len(y) >= ROWS_TO_TILT else LOW_SHARES[:1]
        low_share = min(shares, key=lambda share: np.ptp(_ends(residuals, share, 1 - USUAL_COVERAGE)))
        return cls(spread, residuals, low_share, limits)

    def around(self, blocks: Sequence[Matrix], predicted: Floats, coverage: float) -> Floats:
        """Rows × (low, high)."""
        ends = _ends(self.residuals, self.low_share, self.residuals.misses(coverage, ends=2))
        parts = np.split(predicted, np.cumsum([len(x) for x in blocks[:-1]], dtype=np.intp))
        sizes = np.concatenate([self.spread.sizes(x.dense, part) for x, part in zip(blocks, parts, strict=True)])
        intervals = predicted[:, None] + sizes[:, None] * ends
        low, high = np.minimum(predicted, self.limits[0]), np.maximum(predicted, self.limits[1])
        return np.asarray(intervals.clip(low[:, None], high[:, None]))


@retired("intervals")
def _second_format(never_negative: bool, **fields: Any) -> Intervals:
    return Intervals(**fields, limits=(0.0 if never_negative else -np.inf, np.inf))


def _ends(residuals: Quantiles, low_share: float, misses: float) -> Floats:
    """An interval always holds its prediction."""
    low, high = residuals.quantile(misses * low_share), residuals.quantile(1 - misses * (1 - low_share))
    return np.array([min(low, 0), max(high, 0)])


@stored("label_sets")
@dataclass(frozen=True)
class LabelSets:
    given: Quantiles  # the probability of each row's own label

    @classmethod
    def fit(cls, probabilities: Floats, y: Floats, weights: Floats) -> "LabelSets":
        return cls(Quantiles.of(probabilities[np.arange(len(y)), y.astype(np.intp)], weights))

    def sets(self, probabilities: Floats, labels: NDArray[Any], coverage: float) -> list[list[Label]]:
        """Each row's labels, the likeliest first. A set is empty where no class is likely enough."""
        sizes = (probabilities >= self.given.quantile(self.given.misses(coverage, ends=1))).sum(axis=1)
        ranked = labels[np.argsort(-probabilities, axis=1, kind="stable")[:, : sizes.max()]].tolist()
        return [row[:size] for row, size in zip(ranked, sizes.tolist(), strict=True)]
