"""The Chow filter's first step: drop the rows that the distribution all but never produces."""

import numpy as np

from chowline.chow.distributions import Hypercube, Law
from chowline.core.matrix import Floats, Mask

CLEAN_ROWS_LOST = 0.01  # expected, in the whole sample
CORNER_SLACK = 0.25


def implausible(z: Floats, missing: Mask, law: Law, among: int) -> Mask:
    """The rows of `z`, in standard position, that are too long for a sample of `among`, or off a hypercube."""
    if isinstance(law, Hypercube):
        return np.asarray(((abs(abs(z) - 1) > CORNER_SLACK) & ~missing).any(axis=1))
    return np.asarray(np.einsum("ij,ij->i", z, z) > law.radius(z.shape[1], CLEAN_ROWS_LOST / among) ** 2)
