"""Numbers that are offered for a column, with no more decimals than its own have."""

import numpy as np

from chowline.core.matrix import Floats

VALUES_TRIED = 10_000
MOST_DECIMALS = 12
MOST_VALUES = 0.95  # a few cells with a slipped point do not set a column's precision


def rounded_like(offered: Floats, column: Floats) -> Floats:
    known = column[np.isfinite(column)]
    values = np.unique(known[:: len(known) // VALUES_TRIED + 1])
    with np.errstate(all="ignore"):  # rounding overflows near the largest float
        for decimals in range(MOST_DECIMALS + 1):
            if np.count_nonzero(values.round(decimals) == values) > MOST_VALUES * len(values):
                rounded = offered.round(decimals) + 0.0  # and not -0.0
                return np.where(np.isfinite(rounded), rounded, offered)
    return offered
