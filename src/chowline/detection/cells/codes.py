"""The numbers that people and programs write for a missing value."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Mask
from chowline.detection.cells.marginal import resolution
from chowline.detection.cells.sample import FEWEST_VALUES

FEWEST_ROWS = 3
FEWEST_OTHERS = 3  # distinct values
MOST_SHARE = 0.5
MOST_CODES = 3  # at one end, such as -9, -8 and -7 for three reasons
NEIGHBOURS = 5  # distinct values on each side
LEAST_HEAP = 5.0  # times the rows of any of them
CONCENTRATED = 0.4  # zero is implausible where nearly all values are above this share of their median
EDGE = 0, 0.01, 0.1, 0.5  # the quantiles of the distances to a code that show how a column ends

# 0; 9; small negatives; 99, 998, 9999.9, -888 and the like; negative powers of ten; the ends of integer types.
_CODE = re.compile(r"0|9|-\d|-?(9+[6-9]|77+|88+)(\.9+)?|9\.99+|-10+|255|65535|-?3276[78]|-?214748364[78]|4294967295")


def looks_like_code(value: float) -> bool:
    return bool(_CODE.fullmatch(f"{value + 0.0:.15g}"))


def far_codes(far: Floats) -> tuple[Floats, Mask]:
    """A column's distinct far values, and which are codes: those that repeat and look like one."""
    distinct, counts = np.unique(far, return_counts=True)
    coded = counts >= FEWEST_ROWS
    coded[coded] = list(map(looks_like_code, distinct[coded].tolist()))
    # Far values that run from 90 to 110 hold 99 by chance.
    if (~coded).sum() > NEIGHBOURS:
        coded &= counts >= LEAST_HEAP * counts[~coded].mean()
    return distinct, coded


@dataclass(frozen=True)
class Heap:
    """A value that looks like a code, and how far its column alone says that it is one."""

    code: float
    apart: bool = False  # beyond a gap at one end; otherwise only far commoner than its neighbours
    implausible: bool = False
    impossible: bool = False


def find_heaps(values: Floats) -> Iterator[Heap]:
    values = values[~np.isnan(values)]
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= FEWEST_OTHERS:
        return
    padded = np.pad(counts, NEIGHBOURS)
    around = np.max([padded[at : at + len(counts)] for at in range(2 * NEIGHBOURS + 1) if at != NEIGHBOURS], axis=0)
    heaped = distinct[counts >= LEAST_HEAP * around].tolist() if len(distinct) >= FEWEST_VALUES else []
    heaps = {code: Heap(code) for code in heaped if looks_like_code(code)}
    for inwards in (distinct, distinct[::-1]):
        heaps |= {heap.code: heap for heap in _at_an_end(values, inwards)}
    for code, heap in heaps.items():
        if FEWEST_ROWS <= counts[distinct.searchsorted(code)] <= MOST_SHARE * len(values):
            yield heap


def _at_an_end(values: Floats, inwards: Floats) -> list[Heap]:
    """The codes that a gap separates from the rest, at the end from which the distinct values are listed."""
    for size in range(1, min(MOST_CODES, len(inwards) - FEWEST_OTHERS) + 1):
        codes, rest, last = inwards[:size].tolist(), np.sort(inwards[size:]), float(inwards[size - 1])
        # Zero is a common true value, and only a measurement can make it implausible.
        if not looks_like_code(last) or 0 < last < rest[0] or (last == 0 and (size > 1 or len(rest) < FEWEST_VALUES)):
            break
        distances = abs(values[(values >= rest[0]) & (values <= rest[-1])] - last)
        nearest, edge, inner, middle = np.quantile(distances, EDGE, method="lower")
        negative, step = last < 0 <= rest[0], resolution(rest)
        # The gap must be wider than the stretch beyond it that holds a tenth of the values.
        gapped = nearest > 2.5 * step and edge > inner - edge
        # A thin upper tail, such as that of ages, reaches 99 honestly.
        if gapped and (negative or (nearest if last else edge) > CONCENTRATED / 2 * middle):
            return [Heap(code, True, bool(code != 0 or edge > CONCENTRATED * middle), bool(negative)) for code in codes]
        if negative and (nearest > 1.5 * step or (size == 1 and len(rest) >= FEWEST_VALUES)):
            return [Heap(code, True, bool(nearest > 1.5 * step)) for code in codes]
    return []
