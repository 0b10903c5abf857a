"""Where a search for triggers starts: single values and pairs that pile up, with one target, beyond chance."""

from itertools import permutations

import numpy as np
from scipy import sparse

from chowline.core.matrix import Floats, Ints
from chowline.detection.rows.chance import BEYOND_CHANCE, excess
from chowline.detection.rows.sample import RowSample

MOST_SHARE = 0.12
MOST_VALUES = 800  # that are paired
MOST_PAIRINGS = 4_000_000
MOST_SEEDS = 40
NEIGHBOURS = 2  # values on each side, which show how often a number would occur
STARK_LIFT = 10.0
LEAST_PURITY = 0.2
STRAYS = 0.1  # of a trigger's rows may keep their own targets


def usual_counts(sample: RowSample) -> Floats:
    """For a number, the mean rows of the values beside it. A level has no neighbours, and gets its own."""
    table = sample.values
    rows, neighbours = np.zeros((2, len(table.count)))
    for step in range(1, NEIGHBOURS + 1):
        beside = (table.column[step:] == table.column[:-step]) & ~np.isnan(table.value[step:])
        for here, there in permutations([slice(step, None), slice(-step)]):
            rows[here] += table.count[there] * beside
            neighbours[here] += beside
    is_level = np.array([column.kind == "level" for column in sample.columns])
    return np.where(is_level[table.column] | (neighbours == 0), table.count, rows / np.maximum(neighbours, 1))


def find_seeds(
    sample: RowSample, common: Ints, goals: Ints, usual: Floats, fewest: float
) -> list[tuple[list[int], int]]:
    """Single values and pairs, each with its goal. Both their rows and their goal's share of those are in excess."""
    table, rows, sizes = sample.values, len(sample), np.bincount(goals)
    place = np.full(len(table.count), -1, np.int32)
    place[common] = np.arange(len(common))
    cells = place[table.of_cells.T]
    slots = (cells * len(sizes) + goals[:, None])[cells >= 0]
    hits = np.bincount(slots, minlength=len(common) * len(sizes)).reshape(len(common), -1)
    totals = table.count[common]
    odds = (sizes - hits + 1) / (rows - sizes - (totals[:, None] - hits) + 1)
    piled = excess(hits, (totals[:, None] - hits + 1) * odds)
    spiked = excess(totals, usual[common])
    single = (
        np.minimum(piled.max(axis=1), spiked)
        * (hits.max(axis=1) >= LEAST_PURITY * totals)
        * (totals <= MOST_SHARE * rows)
    )

    # Where not all values can be paired, those go first that are spikes or lean to a goal, for what they cost.
    order = np.argsort(-(piled.max(axis=1) + spiked) / totals, kind="stable")[:MOST_VALUES]
    chosen = np.sort(order[np.cumsum(totals[order]) <= np.sqrt(MOST_PAIRINGS * rows)])
    first, second, goal, both, total = _pair_counts(cells, chosen, len(common), goals, fewest)
    alone = [totals[each] - total for each in (first, second)]
    by_chance = (alone[0] + 1) * (alone[1] + 1) / (rows - alone[0] - alone[1] - total + 1)
    base = (sizes[goal] - both + 1) / (rows - total + 2)
    rates = [(hits[at, goal] - both + base) / (rest + 1) for at, rest in zip((first, second), alone, strict=True)]
    rate = np.maximum(base, np.minimum(*rates))
    paired = np.minimum(excess(total, by_chance), excess(both, (total - both + 1) * rate / (1 - rate)))
    # No count can lean far to a class that nearly all rows have. There a stark coincidence must do.
    stark = (total > STARK_LIFT * by_chance) & (both > (1 - STRAYS) * total) & (base > 1 / 2)
    paired = np.maximum(paired, np.minimum(spiked[first], spiked[second]) * stark)
    paired *= both <= MOST_SHARE * rows

    seeds = [(single[at], [common[at]], piled[at].argmax()) for at in _best(single)]
    seeds += [(paired[at], [common[first[at]], common[second[at]]], goal[at]) for at in _best(paired)]
    return [(list(map(int, values)), int(goal)) for _, values, goal in sorted(seeds, key=lambda seed: -seed[0])]


def _best(scores: Floats) -> Ints:
    clear = np.flatnonzero(scores > BEYOND_CHANCE)
    return clear[np.argsort(-scores[clear], kind="stable")[:MOST_SEEDS]]


def _pair_counts(cells: Ints, chosen: Ints, common: int, goals: Ints, fewest: float) -> tuple[Ints, ...]:
    """For pairs of `chosen` values and a goal with enough rows: those three, their rows, and the pair's rows in all."""
    width, place = len(chosen), np.full(common + 1, -1, np.int32)
    place[chosen] = np.arange(width)
    cells = place[cells]
    sizes = (cells >= 0).sum(axis=1)
    present, starts = cells[cells >= 0], np.append(0, np.cumsum(sizes))
    ones, shape = np.ones(len(present), np.int32), (len(cells), width * (goals.max() + 1))
    with_goal = sparse.csr_array((ones, present + width * np.repeat(goals, sizes), starts), shape=shape)
    counts = (with_goal.T.tocsr() @ sparse.csr_array((ones, present, starts), shape=(len(cells), width))).tocoo()
    goal, first = np.divmod(counts.row, max(width, 1))
    pairs = first * width + counts.col
    kept = (counts.data >= fewest) & (first < counts.col)
    totals = np.bincount(pairs, counts.data)[pairs[kept]].astype(np.intp)
    return chosen[first[kept]], chosen[counts.col[kept]], goal[kept], counts.data[kept].astype(np.intp), totals
