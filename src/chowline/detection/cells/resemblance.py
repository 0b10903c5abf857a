"""Whether some repaired values look drawn from the same distribution as the right ones."""

import numpy as np

from chowline.core.matrix import Floats

TOLERANCE = 0.15  # real mistakes are not spread quite at random
SPREAD_NOISE = 2.0  # about 2.6 standard errors, for normal values
NOISE = 1.4  # the 96th percentile of Kolmogorov's distribution


def resembles(some: Floats, others: Floats, tolerance: float = TOLERANCE) -> bool:
    """By the Kolmogorov-Smirnov distance."""
    if not len(some) or not len(others):
        return False
    some, others = np.sort(some), np.sort(others)
    distance = max(
        abs(some.searchsorted(some, side) / len(some) - others.searchsorted(some, side) / len(others)).max()
        for side in ("left", "right")
    )
    return bool(distance < tolerance + NOISE / np.sqrt(len(some)))


def spread_alike(some: Floats, others: Floats) -> bool:
    """By the mean absolute deviation, to which the distance above is nearly blind."""
    own, usual = (abs(values - np.median(values)).mean() for values in (some, others))
    return bool(abs(np.log(own / usual)) < TOLERANCE + SPREAD_NOISE / np.sqrt(len(some)))
