"""One column's distribution: a mass on each value that repeats, and a smooth density for new values."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from chowline.core.matrix import Floats, Ints, Mask
from chowline.detection.cells.scores import normal_score

MOST_KNOTS = 24
WILD_SPAN = 10.0  # in nats: the sizes over which a cell that is plain junk may fall
TAIL_STEPS = 2.0 ** np.arange(-5, 8)  # past each end, in ranges of the column
MARGIN = 0.25  # of the range: how far past its ends a value is still plausible
RELATIVE_ROUNDING = 3e-5  # a conversion factor is often cut to five digits


def resolution(distinct: Floats) -> float:
    """The step to which sorted, distinct values are written. A few finer ones do not count."""
    steps = np.diff(distinct)
    steps = np.sort(steps[steps > 1e-9 * abs(distinct[1:])])
    return float(steps[len(steps) // 10]) if len(steps) else 0.0


def rounding(values: Floats, step: float) -> Floats:
    """How far a true value may lie from what is written."""
    return np.asarray(step / 2 + RELATIVE_ROUNDING * abs(values))


@dataclass(frozen=True)
class Marginal:
    """Absolute discounting: each distinct value gives up one row to the smooth part, so no row vouches for itself."""

    values: Floats  # those that repeat
    masses: Floats  # the total mass below each, and of all
    knots: Floats
    smooth: Floats  # the smooth part's mass below each knot
    least: float
    most: float
    rows: float

    @classmethod
    def fit(cls, distinct: Floats, counts: Floats | Ints) -> "Marginal":
        """`counts` need not be whole."""
        given = np.minimum(counts, 1)
        below, kept = np.cumsum(given), counts > 1
        total, edge = below[-1], 1 / (below[-1] + 2)
        reach = -float(normal_score(edge))
        shares = ndtr(np.linspace(-reach, reach, min(MOST_KNOTS, 2 + int(np.sqrt(total)))))
        inner = np.interp(shares * total, below - given / 2, distinct)
        least, most = float(inner[0]), float(inner[-1])
        # Past the ends the density falls as a Cauchy's does.
        distances, beyond = (most - least) * TAIL_STEPS, shares[0] / (1 + TAIL_STEPS / TAIL_STEPS[0])
        knots = np.concatenate([least - distances[::-1], inner, most + distances])
        smooth = np.concatenate([beyond[::-1], shares, 1 - beyond]) * total / counts.sum()
        masses = np.append(0, np.cumsum(counts[kept] - 1)) / counts.sum()
        return cls(distinct[kept], masses, knots, smooth, least, most, float(counts.sum()))

    def below(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """The mass below the start of each interval, and up to its end."""
        start = self.masses[self.values.searchsorted(low, "left")] + np.interp(low, self.knots, self.smooth)
        return start, self.masses[self.values.searchsorted(high, "right")] + np.interp(high, self.knots, self.smooth)

    def wild(self, values: Floats, step: float) -> Floats:
        """The chance of each value as junk, of any size, in one cell of the column."""
        return 2 * rounding(values, step) / np.maximum(abs(values), step) / (WILD_SPAN * self.rows)

    def admits(self, values: Floats) -> Mask:
        margin = MARGIN * (self.most - self.least)
        return np.asarray((values >= self.least - margin) & (values <= self.most + margin))
