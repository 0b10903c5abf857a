"""Narrow ranges of two columns in which rows pile up, and with one target, far beyond the ring around them.

On quantile bins, a box's rows are a degree-2 Chow parameter. A jittered trigger moves it as an exact one does.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.detection.cells.sample import FEWEST_VALUES
from chowline.detection.rows.chance import BEYOND_CHANCE, excess, lean
from chowline.detection.rows.goals import goals_of
from chowline.detection.rows.origins import FEWEST_PLANTED
from chowline.detection.rows.sample import RowSample
from chowline.detection.rows.trigger_seeds import MOST_SHARE

BINS = 96
WIDTHS = (1, 2, 4, 8, 16, 32)  # in bins
RING = 8  # bins on each side, at least
EVIDENCE = 2 * BEYOND_CHANCE  # for about a million boxes
MOST_COLUMNS = 40

Span = tuple[Ints | int, Ints | int]  # for each box, where its bins start and end


class _Candidate(NamedTuple):
    """A box as it lies among the bins. Each span takes in its start and not its end."""

    evidence: float
    goal: int
    first: tuple[int, int]
    second: tuple[int, int]
    by_chance: float


@dataclass(frozen=True)
class Box:
    columns: tuple[int, int]  # among the sample's
    rows: Mask  # that lie in it
    at_goal: Mask  # of all the sample's rows
    evidence: float  # in nats: the lesser of how far its rows pile up, and how far they lean to the goal
    by_chance: float  # how many rows it would hold


def find_boxes(sample: RowSample) -> list[Box]:
    """The most striking first."""
    goals, table = goals_of(sample), sample.values
    sizes = np.bincount(table.column)
    varied = [at for at, each in enumerate(sample.columns) if each.kind != "level" and sizes[at] >= FEWEST_VALUES]
    bins = {at: _bins(table.of_cells[at], table.value) for at in varied[:MOST_COLUMNS]}
    boxes = (box for pair in combinations(bins, 2) for box in _best(pair, bins[pair[0]], bins[pair[1]], goals))
    return sorted(boxes, key=lambda box: -box.evidence)


def _bins(cells: Ints, values: Floats) -> Ints:
    """Equal values share a bin, and a blank has -1."""
    _, bins = np.unique(np.sort(cells).searchsorted(cells) * BINS // len(cells), return_inverse=True)
    return np.where(np.isnan(values[cells]), -1, bins)


def _best(pair: tuple[int, int], first: Ints, second: Ints, goals: Ints) -> Iterator[Box]:
    """The boxes of one pair of columns, given their bins; but none that mostly repeats a more striking one."""
    known, shape = (first >= 0) & (second >= 0), (goals.max() + 1, first.max() + 2, second.max() + 2)
    cells = np.ravel_multi_index((goals[known], first[known] + 1, second[known] + 1), shape)
    by_goal = np.bincount(cells, minlength=np.prod(shape)).reshape(shape).cumsum(1).cumsum(2).astype(np.int32)
    shares = np.bincount(goals) / len(goals)
    shapes = [widths for widths in product(WIDTHS, repeat=2) if np.prod(widths) <= BINS * 2]
    taken = np.zeros(len(goals), bool)
    for box in sorted((each for widths in shapes for each in _weighed(by_goal, shares, *widths)), reverse=True):
        rows = _in_span(first, *box.first) & _in_span(second, *box.second)
        if taken[rows].mean() < 1 / 2:
            taken |= rows
            yield Box(pair, rows, goals == box.goal, box.evidence, box.by_chance)


def _in_span(bins: Ints, start: int, end: int) -> Mask:
    return (bins >= start) & (bins < end)


def _weighed(by_goal: Ints, shares: Floats, height: int, width: int) -> list[_Candidate]:
    """The best box of one shape, for each goal. `by_goal` holds the summed-area table of each goal's rows."""
    strips = by_goal[:, height:] - by_goal[:, :-height]
    hits = strips[:, :, width:] - strips[:, :, :-width]
    totals, everyone = hits.sum(axis=0), by_goal.sum(axis=0)
    rows = max(everyone[-1, -1], 1)
    is_pure = hits > totals * ((1 + 2 * shares) / 3).astype(np.float32)[:, None, None]
    goal, top, left = np.nonzero(is_pure & (hits >= FEWEST_PLANTED) & (totals <= MOST_SHARE * rows))
    if not len(goal):
        return []
    hits, totals = hits[goal, top, left], totals[top, left]
    down, across = (top, top + height), (left, left + width)
    taller, wider = [
        (np.maximum(start - max(RING, size), 0), np.minimum(start + size + max(RING, size), end - 1))
        for start, size, end in zip((top, left), (height, width), everyone.shape, strict=True)
    ]

    def held(one: Span, other: Span, table: Ints = everyone, *lead: Ints) -> Ints:
        """The rows in each box, by a summed-area table. `lead` picks each box's own table from a stack of them."""
        corners = [table[(*lead, i, j)] for i in one for j in other]
        return np.asarray(corners[0] - corners[1] - corners[2] + corners[3])

    ring, beside, above = (held(*spans) - totals for spans in ((taller, wider), (down, wider), (taller, across)))
    # Where the ring is nearly empty, independence of the two columns stands in for it.
    alone = (held(down, (0, -1)) - totals + 1) * (held((0, -1), across) - totals + 1) / rows
    by_chance = (beside * above + FEWEST_PLANTED * alone) / (ring - beside - above + FEWEST_PLANTED)
    rate = (held(taller, wider, by_goal, goal) - hits + 2 * shares[goal]) / (ring + 2)
    evidence = np.minimum(excess(totals, by_chance), lean(hits, totals, np.maximum(rate, shares[goal])))
    order = np.argsort(-evidence, kind="stable")[: np.count_nonzero(evidence > EVIDENCE)]
    best = order[np.unique(goal[order], return_index=True)[1]]
    facts = zip(*(each[best].tolist() for each in (evidence, goal, top, left, by_chance)), strict=True)
    return [_Candidate(nats, own, (i, i + height), (j, j + width), usual) for nats, own, i, j, usual in facts]
