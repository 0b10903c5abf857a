"""From a Chow vector back to a polynomial threshold function."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats


@dataclass(frozen=True)
class Reconstruction:
    polynomial: Floats  # in the orthonormal basis; the concept is its sign
    gap: float  # the Chow distance from the target to the polynomial clipped to [-1, 1]
    steps: int


def reconstruct(target: Floats, points: Floats, tolerance: float, most_steps: int) -> Reconstruction:
    """Find a polynomial that, clipped to [-1, 1], has nearly the target's Chow vector.

    `points` is the orthonormal basis at a sample from the distribution, and stands in for it. Each step adds half of
    the gap, which is gradient descent on a convex function whose gradient is the gap.
    """
    polynomial = np.zeros(len(target), points.dtype)
    steps = 0
    while True:
        gap = target - (points @ polynomial).clip(-1, 1) @ points / len(points)
        size = float(np.linalg.norm(gap))
        if size <= tolerance or steps == most_steps:
            return Reconstruction(polynomial, size, steps)
        polynomial += gap / 2
        steps += 1
