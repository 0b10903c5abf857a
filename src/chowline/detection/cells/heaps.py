"""Values that are too common, or stand too far apart, to come from their column's smooth distribution."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.detection.cells.marginal import resolution
from chowline.detection.cells.sample import FEWEST_VALUES
from chowline.tables.cells.dates import write_date

NEIGHBOURS = 5  # distinct values on each side
FAVOURED = 4.0  # people make a round number this many times as common as its neighbours
SURPRISE = 4.0  # minus the log of the chance that a smooth column has such a heap
MOST_DECIMALS = 4
MOST_CODES = 3  # at one end, such as -9, -8 and -7 for three reasons

# 0; 9; small negatives; 99, 998, 9999.9, -888 and the like; round negatives; the ends of integer types.
_CODE = re.compile(
    r"0|9|-\d|-?(9+[6-9]|77+|88+)(\.9+)?|9\.99+|-10|-\d00+|255|65535|-?3276[78]|-?214748364[78]|4294967295"
)
_DATE_CODE = re.compile(r"\d+-(01-01|12-31)|1899-12-30")


def looks_like_code(value: float, is_date: bool = False) -> bool:
    return bool(_DATE_CODE.fullmatch(write_date(value)) if is_date else _CODE.fullmatch(f"{value + 0.0:.15g}"))


@dataclass(frozen=True)
class Heap:
    value: float
    rows: int
    share: float  # of the column's cells
    gap: float  # the empty part of the way from it to the median of the others, from 0 to 1
    rivals: int  # other heaps of such a size, which show that the column has true ones
    others: Floats  # sorted
    is_zero: bool  # as an amount can truly be, unlike the first day of 1970

    @cached_property
    def levels(self) -> int:
        return len(np.unique(self.others))


def find_heaps(values: Floats, is_date: bool) -> Iterator[Heap]:
    distinct, counts = np.unique(values[~np.isnan(values)].astype(float), return_counts=True)
    if len(distinct) < MOST_CODES:
        return
    padded = np.pad(counts, NEIGHBOURS)
    around = np.max([padded[at : at + len(counts)] for at in range(2 * NEIGHBOURS + 1) if at != NEIGHBOURS], axis=0)
    is_finer = _have_more_decimals(distinct)
    is_heaped = (counts > FAVOURED * np.where(is_finer, 0, around)) & (len(distinct) >= FEWEST_VALUES)
    places = np.arange(len(distinct))
    ends = [at for inwards in (places, places[::-1]) for at in _codes_at_end(distinct, inwards, is_date)]
    ends = [at for at in ends if is_date or not 0 < distinct[at] < np.nanmedian(values)]  # 9 is no code among 20s
    is_other = ~np.isin(places, ends)
    if is_other.sum() < 2:
        return
    for at in sorted({*ends, *places[is_heaped][np.argsort(-counts[is_heaped])[:MOST_CODES]].tolist()}):
        kept = is_other & (places != at)
        others = np.repeat(distinct[kept], counts[kept])
        gap, thinning = _gap(distinct.item(at), counts.item(at), others, _step(distinct[kept], counts[kept]))
        nearest = counts[kept][np.argsort(abs(places[kept] - at), kind="stable")[: NEIGHBOURS * (1 + is_other[at])]]
        expected = np.log(FAVOURED * nearest.max()) - thinning if not is_finer[at] else 0.0
        if is_zero := at == 0 == distinct[at] and not is_date:
            expected = min(expected, _log_zeros(distinct[kept], counts[kept]))
        if _surprise(counts.item(at), expected) > SURPRISE or (is_zero and _starts_at_one(distinct, counts)):
            rivals = int((is_heaped & kept & (counts * FAVOURED > counts[at])).sum())
            yield Heap(
                distinct.item(at),
                counts.item(at),
                counts.item(at) / counts.sum(),
                gap,
                rivals,
                others,
                not (is_date or distinct[at]),
            )


def _have_more_decimals(distinct: Floats) -> Mask:
    """Than any other value, as a computed one has among those that were measured."""
    for decimals in range(MOST_DECIMALS):
        if (is_finer := ~np.isclose(distinct, distinct.round(decimals), 1e-7, 0)).sum() <= 1:
            return is_finer
    return np.zeros(len(distinct), bool)


def _step(distinct: Floats, counts: Ints) -> float:
    """Between the values that nearly all rows have, if those are few."""
    is_usual = counts > counts.sum() / FEWEST_VALUES
    return resolution(distinct[is_usual] if is_usual.sum() > 1 and counts @ is_usual > 0.9 * counts.sum() else distinct)


def _log_zeros(distinct: Floats, counts: Ints) -> float:
    """Of how many amounts would be rounded to zero, if the smallest ones went on thinning out as a power does."""
    ends, below = distinct + resolution(distinct) / 2, np.cumsum(counts)
    first = min(int(below.searchsorted(NEIGHBOURS)), len(below) - 2)
    last = np.clip(below.searchsorted(below[-1] / 10), first + 1, len(below) - 1)
    power = np.log(below[last] / below[first]) / np.log(ends[last] / ends[first])
    return float(np.log(FAVOURED * below[first]) + power * np.log(resolution(distinct) / 2 / ends[first]))


def _starts_at_one(distinct: Floats, counts: Ints) -> bool:
    """With n rows at each of 0, 1 and 2, the usual laws of counts have n₀ n₂ of at least half of n₁²."""
    is_a_count = len(distinct) > NEIGHBOURS and distinct[1:3].tolist() == [1, 2] and counts.argmax() == 1
    return bool(
        is_a_count and counts[0] * counts[2] * FAVOURED**3 < counts[1] ** 2 and counts[0] < counts[2] / FAVOURED
    )


def _codes_at_end(distinct: Floats, inwards: Ints, is_date: bool) -> list[int]:
    """The outermost values that look like codes, as far as the last gap among them."""
    outer = inwards[: MOST_CODES + 1].tolist()
    size = next(
        (n for n, at in enumerate(outer[:-1]) if not looks_like_code(distinct.item(at), is_date)), len(outer) - 1
    )
    # Zero ends the true values more often than it ends the codes.
    size = next((n for n, at in enumerate(outer[:size]) if n and distinct[at] == 0), size)
    is_wide = abs(np.diff(distinct[outer[: size + 1]])) > 1.5 * resolution(distinct)
    return outer[: 1 + int(np.flatnonzero(is_wide).max(initial=0))] if size else []


def _gap(value: float, rows: int, others: Floats, step: float) -> tuple[float, float]:
    """`Heap.gap`, and by how many nats an exponential tail would thin out across it."""
    distances = np.sort(abs(others - value))
    edge, middle = distances[min(rows - 1, len(others) // 100)], distances[len(others) // 2]
    if not others[len(others) // 100] > value and not others[-1 - len(others) // 100] < value:
        return 0.0, 0.0
    tail = distances[: max(2 * NEIGHBOURS, len(others) // 20)]
    scale = np.mean(tail[-1] - tail) + step / 2
    return float(np.clip((edge - step) / middle, 0, 1)), float(max(distances[0] - step, 0) / scale)


def _surprise(rows: int, log_expected: float) -> float:
    """Half of Poisson's deviance, for a count above its expectation."""
    excess = np.log(rows) - log_expected
    return float(rows * (excess - 1) + np.exp(log_expected)) if excess > 0 else 0.0
