"""Factors between common units, and the trace that one leaves in a column's repeated values."""

import numpy as np

from chowline.core.matrix import Floats, Ints
from chowline.core.tails import MOST_BROKEN
from chowline.detection.cells.marginal import resolution, rounding

# Each factor, with a smaller and a larger unit that differ by it.
ROUND = {12.0: ("inches", "feet"), 24.0: ("hours", "days"), 60.0: ("minutes", "hours"), 3600.0: ("seconds", "hours")}
UNEVEN = {
    1.609344: ("kilometres", "miles"),
    2.2046226: ("pounds", "kilograms"),
    2.54: ("centimetres", "inches"),
    3.2808399: ("feet", "metres"),
    3.7854118: ("litres", "US gallons"),
    4.184: ("kilojoules", "kilocalories"),
    10.76391: ("square feet", "square metres"),
    18.016: ("mg/dL of glucose", "mmol/L"),
    25.4: ("millimetres", "inches"),
    28.349523: ("grams", "ounces"),
    30.48: ("centimetres", "feet"),
    39.370079: ("inches", "metres"),
    453.59237: ("grams", "pounds"),
}
POWERS_OF_TEN = 10.0 ** np.arange(1, 10)
FACTORS = np.array([*POWERS_OF_TEN, *ROUND, *UNEVEN])
IS_TEN = np.isin(FACTORS, POWERS_OF_TEN)
TEN_PREFERENCE = 2.0  # the log odds of a power of ten against another factor that fits as well
TOLERANCE = 0.01
MOST_ERRORS = 3.0
WIDEST_ERROR = 0.05  # a rougher estimate would match some conversion by chance

MOST_SOURCES = 100
NEIGHBOURS = 3  # on each side
STRAYS = 0.1  # the share of the largest values that may be right as they are
LEAST_GAIN = 13.0  # in log likelihood
LEAST_ECHO = 5.5  # in standard errors


def known_factor(log_factor: float, error: float) -> float | None:
    """The conversion that an estimate matches, if any."""
    errors = abs(np.log(FACTORS) - abs(log_factor)) / np.hypot(error, TOLERANCE)
    errors[~IS_TEN & (error > WIDEST_ERROR)] = np.inf
    best = np.argmin(errors**2 / 2 - TEN_PREFERENCE * IS_TEN)
    return float(FACTORS[best] ** np.sign(log_factor)) if errors[best] < MOST_ERRORS else None


def describe(factor: float) -> str | None:
    """What would make values this many times too large, for a factor from `known_factor`."""
    larger = max(factor, 1 / factor)
    if np.isclose(larger, POWERS_OF_TEN).any():
        return "a slipped decimal point or another unit"
    for known, units in (ROUND | UNEVEN).items():
        if np.isclose(larger, known):
            return " among ".join(units if factor > 1 else units[::-1])
    return None


def traced_factor(values: Floats) -> float | None:
    """A conversion that shows in which values occur. People round large values anyway, so no round factor is tried."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    step = resolution(distinct)
    return (_echoed(distinct, counts, step) or _skipping(distinct, counts, step)) if step else None


def _skipping(distinct: Floats, counts: Ints, step: float) -> float | None:
    """Whole steps times a factor skip most steps. This finds a factor whose multiples hold the largest values."""
    factors, top = np.array(list(UNEVEN)), distinct[-MOST_SOURCES:]
    strides, margins = factors[:, None] * step, rounding(top, step)
    hit, chance = abs(top - np.round(top / strides) * strides) <= margins, np.minimum(2 * margins / strides, 1)
    beyond = top > top[-1] / factors[:, None]
    gains = (np.log(STRAYS + (1 - STRAYS) * hit / chance) * beyond).sum(axis=1)
    best = float(factors[gains.argmax()])
    rare = counts[distinct > top[-1] / best].sum() < MOST_BROKEN * counts.sum()
    return best if gains.max() > LEAST_GAIN and rare else None


def _echoed(distinct: Floats, counts: Ints, step: float) -> float | None:
    """A factor that takes the commonest values to rarer ones that occur far more often than those beside them."""
    sources = np.argsort(-counts, kind="stable")[:MOST_SOURCES]
    sources = np.sort(sources[(counts[sources] > 1) & (distinct[sources] != 0)])
    if len(sources) < LEAST_ECHO:
        return None
    factors = np.array([*UNEVEN, *(1 / each for each in UNEVEN)])
    images = factors[:, None] * distinct[sources]
    edges = images + np.arange(-2 * NEIGHBOURS - 1, 2 * NEIGHBOURS + 2, 2)[:, None, None] * rounding(images, step)
    found = np.diff(np.append(0, np.cumsum(counts))[distinct.searchsorted(edges)], axis=0)
    # Sources that land on one value say the same thing, and a value commoner than its source is no copy of it.
    telling = (np.diff(images, axis=1, prepend=-np.inf) > step) & (found.max(axis=0) < counts[sources])
    hit, chance = (found[NEIGHBOURS] > 0) & telling, (found > 0).mean(axis=0) * telling
    echo = (hit - chance).sum(axis=1) / np.sqrt(1 + (chance * (1 - chance)).sum(axis=1))
    return float(factors[echo.argmax()]) if echo.max() > LEAST_ECHO else None
