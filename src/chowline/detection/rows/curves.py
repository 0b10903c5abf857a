"""Whether a column is a smooth function of a quantity, such as its logarithm, its rank or its band."""

import numpy as np
from scipy.stats import rankdata

from chowline.core.matrix import Floats, Ints, Mask, evenly

NEAR = 0.03  # of the rows, between the ranks of two cells that count as alike
FEWEST_TARGETS = 8  # different ones, through which any curve might pass
FEWEST_CURVE_VALUES = 3  # two are more often two kinds of row, honestly far apart
MOST_ROUGHNESS = 0.4  # of the steps between any two rows
IN_ORDER = 0.1  # the share of a table within which a series has its neighbours
KNOTS = 40
EXACT = 0.02  # of the rise between two knots


def jumps(values: Floats, y: Floats, is_level: bool, rng: np.random.Generator) -> tuple[int, int] | None:
    """How often the column jumps between rows that are neighbours by `y`, and how often it does between any rows.

    None if `y` only names groups, each with a value of its own, or if the two merely trend together down the table.
    """
    if len(np.unique(values)) < FEWEST_CURVE_VALUES:
        return None
    shuffled = rng.permutation(len(y))
    order = shuffled[np.argsort(y[shuffled], kind="stable")]
    once = order[np.unique(y[order], return_index=True)[1]]
    places = values if is_level else rankdata(values) / len(y)

    def steps(rows: Ints) -> Floats:
        return np.asarray(np.diff(places[rows]) != 0 if is_level else abs(np.diff(places[rows])), float)

    def are_far(rows: Ints) -> Mask:
        return steps(rows) > NEAR + 2 / len(y)

    if len(once) < FEWEST_TARGETS or steps(once).mean() >= MOST_ROUGHNESS * steps(rng.permutation(once)).mean():
        return None
    is_series = np.median(abs(np.diff(once))) < IN_ORDER * len(y)
    if is_series and (is_level or not _is_exact(values[once], y[once])):
        return None
    return int(are_far(order).sum()), int(are_far(shuffled).sum())


def _is_exact(values: Floats, y: Floats) -> bool:
    """Whether points lie between their neighbours as a formula's do. Two measured series wander."""
    knots = evenly(len(y), KNOTS)
    values, y = (each[knots] / (abs(each).max() or 1) for each in (values, y))
    rise, run = values[2:] - values[:-2], y[2:] - y[:-2]
    bend = (values[1:-1] - values[:-2]) * run - rise * (y[1:-1] - y[:-2])
    return bool(np.mean(abs(bend) < EXACT * abs(rise) * run) > 1 / 2)
