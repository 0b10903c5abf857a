"""A second mode in a sample, tested against every density with one mode, however skewed or long-tailed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask

MOST_BUMPS = 3
MOST_BINS = 400
WINDOW = np.array([1.0, 2, 3, 2, 1]) / 3  # in bins, each about half a standard deviation wide
LEAST_EXCESS = 2.0  # in standard errors, for a bump to be tested
LEAST_GAIN = 10.0  # in log likelihood


@dataclass(frozen=True)
class Bump:
    inside: Mask
    main: Mask  # the values that lie as near the main mode
    shift: float


def find_bumps(values: Floats, least_shift: float) -> Iterator[Bump]:
    """Further modes at least `least_shift` from the main one, the clearest first. `values` may hold NaN."""
    ordered = np.sort(values[np.isfinite(values)])
    half = len(ordered) // 2
    if half < len(WINDOW) or not ordered[-1] - ordered[0] > least_shift:
        return
    shortest_half = (ordered[half:] - ordered[: len(ordered) - half]).min()
    width = max(shortest_half / 3, (ordered[-1] - ordered[0]) / MOST_BINS)
    origin = ordered[0] - len(WINDOW) * width
    counts = np.pad(np.bincount(((ordered - origin) / width).astype(np.intp)), (0, len(WINDOW)))
    smooth, bins = np.convolve(counts, WINDOW, "same"), np.arange(len(counts))
    mode = int(smooth.argmax())
    one_mode = _unimodal(counts, mode)
    fitted = np.convolve(one_mode, WINDOW, "same")
    excess = (smooth - fitted) / np.sqrt(fitted + 1) * (abs(bins - mode) > max(1, least_shift / width))
    for _ in range(MOST_BUMPS):
        peak = int(excess.argmax())
        if excess[peak] < LEAST_EXCESS:
            return
        reach = abs(mode - peak) / 2 + 1
        excess[abs(bins - peak) <= max(reach / 2, len(WINDOW) // 2)] = 0
        first, second = sorted((mode, peak))
        between = smooth[first + 1 : second]
        lowest = np.flatnonzero(between == between.min())
        valley = first + 1 + int(lowest[len(lowest) // 2])
        two_modes = np.append(_unimodal(counts[:valley], first), _unimodal(counts[valley:], second - valley))
        held = counts > 0
        if counts[held] @ np.log(two_modes[held] / one_mode[held]) > LEAST_GAIN:
            places = (values - origin) / width - 0.5
            past = (places - valley) * (peak - mode) > 0
            inside, main = past & (abs(places - peak) < reach), ~past & (abs(places - mode) < reach)
            if inside.any() and main.any():
                yield Bump(inside, main, float(np.median(values[inside]) - np.median(values[main])))


def _unimodal(counts: Ints, mode: int) -> Floats:
    """Grenander's estimate: the likeliest counts that rise to `mode` and fall after it."""
    from scipy.optimize import isotonic_regression

    return np.append(isotonic_regression(counts[:mode]).x, isotonic_regression(counts[mode:], increasing=False).x)
