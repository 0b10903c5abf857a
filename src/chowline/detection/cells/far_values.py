"""Cells far outside their column's range."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from chowline.core.matrix import Floats
from chowline.core.phrases import count, quote
from chowline.core.tails import SURPRISE, Tail
from chowline.detection.batch import Batch
from chowline.detection.cells.claims import APPLY, OFFER, Claim, Claims, Located, as_offer
from chowline.detection.cells.context import Context
from chowline.detection.cells.limits import range_rule
from chowline.detection.cells.wording import span, writer
from chowline.encoding.identifiers import is_named_as_code
from chowline.rules.columns import Breach

# In nats.
WIDER_STEP = 2.2  # for each e-fold of the step across the gap, so that one of 10 is enough by itself
SUBGROUP, BEARING = 7.0, 2.5  # against far rows that are a kind of their own, or whose labels hint at one
FEW_LEVELS = 22.0  # over the column's number of levels: doses or test days often climb in wide steps
DOUBT = 3.0  # the surprise from which a step is weighed at all

FEWEST_IN_MODE, LEAST_MODE_SHARE = 5, 0.02  # for far values to be a second mode, and not strays
WIDEST_MODE = 6.0  # its furthest tenth's distance from the column's median, over its nearest tenth's
NO_SCALE = 1e4  # a column whose median is this many times its lower quartile has no range to be out of
CODE_DIGITS = 5


class FarValues(Claims):
    @staticmethod
    def search(batch: Batch, rng: np.random.Generator) -> Iterator[Claim]:
        """For each column, all that is surely far; or else all that may be."""
        columns, tails = batch.encoder.layout.measured.tolist(), list(batch.tails())
        gaps = {at: found for at, tail in enumerate(tails) if (found := _gaps(tail))}
        if not gaps:
            return
        low, high = np.full((2, batch.x.dense.shape[1]), [[-np.inf], [np.inf]])
        for at, found in gaps.items():
            low[columns[at]], high[columns[at]] = _ends(tails[at], found[-1])
        context = Context(batch, low, high)
        for at, found in gaps.items():
            odds = {k: _odds(batch, context, columns[at], tails[at], k) for k in found}
            sure, maybe = (max((k for k in found if odds[k] > least), default=0) for least in (APPLY, OFFER))
            if k := sure or maybe:
                yield _claim(batch, columns[at], _ends(tails[at], k), odds[k])


def _gaps(tail: Tail) -> list[int]:
    """How many values lie beyond each. A second mode has a tail of its own."""
    found = {*tail.gaps(DOUBT), tail.far()} - {0}
    return sorted(found.union(*(replace(tail, distances=tail.distances[:k]).gaps(DOUBT) for k in found)))


def _ends(tail: Tail, k: int) -> tuple[float, float]:
    return tail.centre - tail.reach(k), tail.centre + tail.reach(k)


def _odds(batch: Batch, context: Context, column: int, tail: Tail, k: int) -> float:
    values = batch.x.dense[:, column].astype(float)
    is_far = tail.beyond(values, tail.reach(k))
    rows, far, usual = np.flatnonzero(is_far), values[is_far], values[~is_far & ~np.isnan(values)]
    sizes = np.quantile(abs(usual[usual != 0]), [0.25, 0.5]) if usual.any() else (1, 1)
    if sizes[1] / NO_SCALE > sizes[0] or (
        column not in batch.encoder.layout.dates and are_names(batch.encoder.name_of(column), values)
    ):
        return -np.inf
    is_a_kind = _is_a_mode(far, usual) or context.sets_apart(rows, column)
    rival = max(SUBGROUP * is_a_kind, BEARING * context.matters(rows), FEW_LEVELS / len(np.unique(usual)))
    odds = float(WIDER_STEP * np.log(tail.ratio(k)) - rival)
    return odds if k in (tail.far(), *tail.gaps()) else as_offer(odds - (SURPRISE - DOUBT) / 2)


def are_names(name: str, values: Floats) -> bool:
    """Postcodes and serial numbers come in blocks that are far apart. Their name or their length tells them."""
    digits = np.floor(np.log10(np.maximum([np.nanmin(values), np.nanmax(values)], 1))) + 1
    return bool((is_named_as_code(name) or digits[0] == digits[1] >= CODE_DIGITS) and not np.nansum(values % 1))


def _is_a_mode(far: Floats, usual: Floats) -> bool:
    """Whether the far values repeat as the others do, or are many and close."""
    counts, repeats = (np.unique(each, return_counts=True)[1] for each in (far, usual))
    if counts.min() > 1 and np.median(repeats) >= FEWEST_IN_MODE:
        return True
    if len(far) < max(FEWEST_IN_MODE, LEAST_MODE_SHARE * (len(far) + len(usual))) or counts.max() > len(far) / 2:
        return False
    near, further = np.quantile(abs(far - np.median(usual)), [0.1, 0.9], method="nearest")
    return bool(further < WIDEST_MODE * near)


def _claim(batch: Batch, column: int, ends: tuple[float, float], odds: float) -> Claim:
    values, write = batch.x.dense[:, column], writer(batch, column)
    rows, name = np.flatnonzero((values < ends[0]) | (values > ends[1])), batch.encoder.name_of(column)
    usual, label = np.delete(values, rows), batch.encoder.layout.labels[column]
    kept = float(np.nanmin(usual)), float(np.nanmax(usual))
    because = f"; other rows are {span(*kept, write)}"
    return Claim(
        "broken_cell",
        "far",
        name,
        odds,
        lambda subject, is_sure: f"Values of {subject} are far {'out of range' if is_sure else 'from the rest'}",
        f"{quote(label)} is {span(values[rows].min(), values[rows].max(), write)} in {count(len(rows), 'row')} and "
        f"{span(*kept, write)} in the rest. The gap is wider than the column's own tail can explain.",
        # Only a whole table cell can be made blank, and one number of a vector is less than that.
        rule=range_rule(batch, column, rows, kept, ends) if label == name else None,
        locate=None if label == name else partial(_in_a_vector, column, ends, because),
        because=because,
    )


def _in_a_vector(column: int, ends: tuple[float, float], because: str, batch: Batch) -> Located:
    values, label = batch.x.dense[:, column], quote(batch.encoder.layout.labels[column])
    rows, write = np.flatnonzero((values < ends[0]) | (values > ends[1])), writer(batch, column)
    reasons = [f"{label} is {write(each)}{because}" for each in values[rows].tolist()]
    return Located(Breach(rows, (batch.encoder.name_of(column),)), reasons)
