"""Where a column's values are cut off from the rest by a gap that its own tail cannot explain."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from chowline.core.matrix import Floats, Mask

MOST_BROKEN = 0.3  # of one column; a larger group is part of the data
MOST_OUTNUMBERED = 3  # far values, for each other value that is not the median
FEWEST_AMOUNTS = 10  # distinct far values; fewer may all be codes
LEAST_RATIO = 2.0  # of the deviations on the two sides of a gap
ABSURD_RATIO = 30.0  # past this, not even a coherent group is taken as genuine
LEAST_SURPRISE = 10.0  # minus the log of the chance that the tail leaves such a gap
TAIL_VALUES = 30
NO_SCALE = 1e4  # a column whose median is this many times its lower quartile has no range to be out of
SIGN_GAP = 20.0  # in steps between a column's lowest values


@dataclass(frozen=True)
class Gap:
    """Values outside `low` to `high` are beyond it."""

    low: float
    high: float
    absurd: bool


@dataclass(frozen=True)
class Survey:
    """What a sample of rows says of each column, so that most columns of a long table are never sorted whole."""

    may_have_gaps: Mask
    centre: Floats
    reach: Floats  # how far from `centre` one more value would have to lie to be cut off


def survey(sample: Floats, lowest: Floats, highest: Floats) -> Survey:
    """`sample` has a row for each column; `lowest` and `highest` are those of the whole columns."""
    values = np.sort(sample, axis=1)
    present, each = (~np.isnan(values)).sum(axis=1), np.arange(len(values))
    median = values[each, present // 2]
    deviations = np.sort(abs(values - median[:, None]), axis=1)
    inner, outer = deviations[:, :-1], deviations[:, 1:]
    in_tail = np.arange(1, values.shape[1]) >= (1 - MOST_BROKEN - 0.05) * present[:, None]
    stepped = ((outer > LEAST_RATIO * inner) & (inner > 0) & in_tail).any(axis=1)
    farthest = np.fmax(highest - median, median - lowest)
    unseen = farthest > LEAST_RATIO * np.fmax.reduce(deviations, axis=1)
    signed = (lowest < 0) & ((values < 0).sum(axis=1) <= MOST_BROKEN * present)

    tail = deviations[each[:, None], np.maximum(present[:, None] - 1 - np.arange(TAIL_VALUES + 1), 0)]
    levels = np.maximum((outer > inner).sum(axis=1), 1)
    ratio = np.maximum(np.exp(LEAST_SURPRISE * _tail_index(np.where(tail > 0, tail, np.nan))), _least_ratio(levels))
    return Survey(stepped | unseen | signed, median, np.where(farthest > 0, farthest * ratio, np.inf))


def find_gaps(values: Floats) -> Iterator[Gap]:
    """The gaps that a column's values alone support."""
    values = np.sort(values)
    median = values[len(values) // 2]
    deviations = np.sort(abs(values - median))
    deviations = deviations[deviations > 0]
    sizes = np.sort(abs(values[values != 0]))
    if len(sizes) and sizes[len(sizes) // 2] > NO_SCALE * sizes[len(sizes) // 4]:
        return
    first = max(0, len(deviations) - int(MOST_BROKEN * len(values)) - 1)
    last = len(deviations) - 1  # values past a gap are no part of the tail in which the next one is judged
    for inner in first + np.flatnonzero(deviations[first + 1 :] > LEAST_RATIO * deviations[first:-1])[::-1]:
        ratio = deviations[inner + 1] / deviations[inner]
        # In a power-law tail the log of the kth step from the top is exponential with mean (tail index) / k.
        index = _tail_index(deviations[max(0, inner - TAIL_VALUES) : inner + 1])
        surprise = min(inner + 1, last - inner) * np.log(ratio) / index
        if not surprise > LEAST_SURPRISE:
            continue
        levels, far_levels = (1 + int(np.count_nonzero(np.diff(side))) for side in np.split(deviations, [inner + 1]))
        # In a column that is mostly zero, a few small strays do not make its real amounts far.
        are_amounts = far_levels > max(levels, FEWEST_AMOUNTS)
        is_the_column = are_amounts and len(deviations) - inner - 1 > MOST_OUTNUMBERED * (inner + 1)
        if ratio > _least_ratio(levels) and not is_the_column:
            reach = deviations[inner] * min(ratio * 0.99, max(LEAST_RATIO, min(np.sqrt(ratio), 5)))
            # Serial numbers and postcodes come in blocks that are far apart, and yet of one size.
            absurd = ratio > ABSURD_RATIO and deviations[inner + 1] > abs(median) / 2
            yield Gap(median - reach, median + reach, absurd)
            last = inner

    # A negative code in a column of amounts need not be large to be plainly out of place.
    negative = int(np.searchsorted(values, 0))
    if 0 < negative <= MOST_BROKEN * len(values):
        steps = np.diff(np.unique(values[negative:])[:TAIL_VALUES])
        gap = values[negative] - values[negative - 1]
        # A tail that merely thins out on its way past zero neither repeats a value nor leaves so wide a gap.
        coded = (negative > 1 and values[0] == values[negative - 1]) or gap > median - values[negative]
        if len(steps) and gap > SIGN_GAP * steps.mean() and coded:
            yield Gap(values[negative - 1] / 2, np.inf, absurd=False)


def _tail_index(tail: Floats) -> Floats:
    """Hill's estimate along the last axis, drawn towards 1 where values are few."""
    logs = np.log(tail)
    excess = np.nansum(logs - np.fmin.reduce(logs, axis=-1, keepdims=True), axis=-1)
    return np.asarray((excess + 4) / ((~np.isnan(tail)).sum(axis=-1) + 3))


def _least_ratio(levels: ArrayLike) -> Floats:
    """Columns of few values, such as doses or test days, often climb in wide steps."""
    return np.asarray(LEAST_RATIO + 24 / np.asarray(levels))
