"""How far a count lies beyond chance, in nats."""

import numpy as np
from scipy.special import kl_div, rel_entr

from chowline.core.matrix import Floats, Ints

BEYOND_CHANCE = 7.0  # a thousand to one


def excess(count: Floats | Ints | float, expected: Floats | float) -> Floats:
    """The Poisson log-likelihood ratio of a count that is above what was expected; otherwise 0."""
    return np.where(count > expected, kl_div(count, expected), 0)


def lean(hits: Ints | int, rows: Ints | int, rate: Floats | float) -> Floats:
    """The binomial log-likelihood ratio of more hits than `rate` would give; otherwise 0."""
    ratio = rel_entr(hits, rows * rate) + rel_entr(rows - hits, rows * (1 - rate))
    return np.where(hits > rows * rate, ratio, 0)
