"""The scale on which a target's values are judged, so that a genuine long tail does not look wrong."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats

FEWEST_FOR_SKEW = 100  # with fewer, a target's skew cannot be told from its outliers
KNEE = 0.4  # below this argument the logarithm continues as its tangent
LARGEST = 1e4


@dataclass(frozen=True)
class Warp:
    """The shifted logarithm that makes the target's middle symmetric; a plain rescaling if it already is."""

    median: float
    unit: float
    bend: float

    @classmethod
    def of(cls, y: Floats) -> "Warp":
        low, median, high = np.quantile(y, [0.2, 0.5, 0.8])
        below, above = median - low, high - median
        if min(below, above) <= 0 or len(y) < FEWEST_FOR_SKEW:
            return cls(median, (below + above) / 2 or float(np.mean(abs(y - median))) or 1.0, 0.0)
        unit = np.sqrt(below * above)
        return cls(median, unit, (above - below) / unit)

    def __call__(self, y: Floats) -> Floats:
        warped = (y - self.median) / self.unit
        if abs(self.bend) > 1e-3:
            argument = 1 + self.bend * warped
            inside = np.maximum(argument, KNEE)
            warped = (np.log(inside) + (argument - inside) / KNEE) / self.bend
        return np.asarray(warped.clip(-LARGEST, LARGEST))

    def inverse(self, warped: Floats) -> Floats:
        if abs(self.bend) > 1e-3:
            logarithm = np.minimum(self.bend * warped, 100)
            inside = np.maximum(logarithm, np.log(KNEE))
            warped = (np.exp(inside) + (logarithm - inside) * KNEE - 1) / self.bend
        return np.asarray(self.median + self.unit * warped)
