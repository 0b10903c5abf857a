"""Turn a concept's scores into log-odds, from labels of which some share is flipped."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from chowline.core.matrix import Floats

SLOPES = np.geomspace(1 / 64, 3, 24, dtype=np.float32)
FLIP_RATES = np.geomspace(2e-4, 0.45, 16, dtype=np.float32)
MOST_ROWS = 3000


@dataclass(frozen=True)
class Calibration:
    slope: float  # slope × score is the log-odds of the uncorrupted label
    flip_rate: float

    def wrong_label_odds(self, margins: Floats) -> Floats:
        """The log-odds that a label was flipped, given its score times its sign."""
        odds: Floats = np.log(self.flip_rate / (1 - self.flip_rate)) - self.slope * margins.astype(float)
        return odds


def calibrate(margins: Floats, most_flips: float = 0.5) -> Calibration:
    """The posterior means over a grid, in logs. The likeliest slope would be infinite when no label disagrees."""
    margins = margins[:: 1 + len(margins) // (MOST_ROWS + 1)].astype(np.float32)
    rates = FLIP_RATES[: max(1, int(np.searchsorted(FLIP_RATES, most_flips)))]
    agreement = expit(np.outer(SLOPES, margins).clip(-30, 30))
    evidence = np.array([np.log(rate + (1 - 2 * rate) * agreement).sum(axis=1, dtype=float) for rate in rates])
    posterior = np.exp(evidence - evidence.max())
    posterior /= posterior.sum()
    slope, rate = posterior.sum(axis=0) @ np.log(SLOPES), posterior.sum(axis=1) @ np.log(rates)
    return Calibration(float(np.exp(slope)), float(np.exp(rate)))
