"""The cheap screen for backdoors: seeds are grown into stamps, and those that honest rows could make are dropped.

The screen counts single values and pairs by class, or by range of the target, and grows the best into triggers of up to
16 columns. A count c against an expected e scores

    c log(c / e) − (c − e),

where e comes from the other columns' independence or, for one number, from the values beside it. With the evidence that
its rows share a target, a trigger needs 45 nats.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.detection.rows.chance import BEYOND_CHANCE, excess, lean
from chowline.detection.rows.goals import WIDEST_RANGE, goals_of, rate_without, reaching, shared_target
from chowline.detection.rows.origins import FEWEST_PLANTED, share_a_trait, traits_of
from chowline.detection.rows.rivals import FEWEST_RIVALS, Rivals
from chowline.detection.rows.sample import RowSample, Values
from chowline.detection.rows.trigger_seeds import (
    LEAST_PURITY,
    MOST_SHARE,
    STARK_LIFT,
    STRAYS,
    find_seeds,
    usual_counts,
)

LEAST_SHARE = 0.002
MOST_COLUMNS = 16
LIFT = 1.3  # how many times commoner than by chance a trigger is, at least
STARK_RATE = 0.01  # a target that so few other rows have is a stark coincidence too
SPIKE = 4.0  # times the rows of the values beside it
EVIDENCE = 45.0  # in nats, of the values and the target together: honest tables hold many lesser coincidences
PRECEDENTS = 2  # where so many other combinations outdo a stamp, it is the columns' habit
DEPLETED = 0.25  # a count below this share of what chance would give has gone somewhere else
NEAR_RANKS = 0.15  # in shares of the rows
VARIED = 0.7  # stamped rows differ from each other in their other cells, at least this share as often as any rows
FULLY_VARIED = 0.85  # and those that share a trait, this share


@dataclass(frozen=True)
class Stamp:
    """Values that some rows share, along with a target from `low` to `high`."""

    values: list[int]  # numbers in `Values`
    low: float
    high: float
    rows: Mask  # of the sample: those that have all of the values
    hits: Mask  # those that have the target too
    by_chance: float  # how many rows would have all of the values
    base_rate: float  # the share of the other rows that have the target
    unrivalled: bool = False
    at_random: bool = False  # whether its rows have nothing else in common
    blatant: bool = False  # unrivalled, far beyond chance, and with a number that is a spike

    @property
    def lean(self) -> float:
        """How far the rows lean to the target, in nats."""
        return float(lean(self.hits.sum(), self.rows.sum(), self.base_rate))


def find_stamps(sample: RowSample) -> Iterator[Stamp]:
    """The most striking first. None names a kind of row, as a product's code or a structural zero does."""
    table, fewest = sample.values, max(FEWEST_PLANTED, LEAST_SHARE * len(sample))
    common = np.flatnonzero((table.count >= fewest) & (table.count <= len(sample) / 2) & ~np.isnan(table.value))
    if not len(common) or len(sample.columns) < 2:
        return
    goals = goals_of(sample)
    usual = usual_counts(sample)
    seen = np.zeros(len(sample), bool)
    counts_at = cache(lambda goal: table.of_rows(goals == goal).count)
    for values, goal in find_seeds(sample, common, goals, usual, fewest):
        rows = _rows_with(table, values)
        if seen[rows & (goals == goal)].mean() > 1 / 2:
            continue
        stamp = _grown(sample, values, rows, goals == goal, counts_at(goal), usual)
        if stamp.hits.sum() >= fewest and _looks_stamped(sample, stamp, usual):
            seen |= stamp.hits
            if weighed := _weighed(sample, stamp, goals, usual):
                yield weighed


def _rows_with(table: Values, values: list[int]) -> Mask:
    return np.asarray((table.of_cells[table.column[values]] == np.array(values)[:, None]).all(axis=0))


def _grown(sample: RowSample, values: list[int], rows: Mask, at_goal: Mask, goal_counts: Ints, usual: Floats) -> Stamp:
    """Adds each further value that most of the rows at the goal have, far more of them than chance would give."""
    table, values = sample.values, list(values)
    goal_rows, hits = at_goal.sum(), np.flatnonzero(rows & at_goal)
    held = table.of_rows(hits).count
    held[values] = held[np.isnan(table.value)] = 0
    while len(values) <= MOST_COLUMNS:
        (shared,) = (held >= len(hits) / 3).nonzero()
        counts = held[shared]
        shares = (table.count[shared] - counts + 1) / (len(sample) - len(hits) + 2)
        at_goal_shares = (goal_counts[shared] - counts + shares) / (goal_rows - len(hits) + 1)
        likeness = lean(counts, len(hits), np.maximum(shares, at_goal_shares))
        alike = np.argsort(-likeness, kind="stable")[: np.count_nonzero(likeness > 1.5 * BEYOND_CHANCE)]
        members = np.flatnonzero(rows)
        has = table.of_cells[np.ix_(table.column[shared[alike]], members)] == shared[alike, None]
        # A value that only most of the rows have would let the others go free.
        rate = goal_rows / len(sample)
        (better,) = (lean(counts[alike], has.sum(axis=1), rate) >= lean(len(hits), len(members), rate)).nonzero()
        if not len(better):
            break
        values.append(int(shared[alike[better[0]]]))
        rows[members] = has[better[0]]
        held -= table.of_rows(hits[~rows[hits]]).count
        held[values], hits = 0, hits[rows[hits]]
    low, high = shared_target(sample, rows, at_goal)
    at_goal = reaching(sample.y, low, high)
    base_rate = rate_without(at_goal, rows)
    return Stamp(sorted(values), low, high, rows, rows & at_goal, _by_chance(table, values, rows, usual), base_rate)


def _by_chance(table: Values, values: list[int], rows: Mask, usual: Floats) -> float:
    """The most rows to be expected, if any one of the values were independent of the others."""
    if len(values) == 1:
        return float(usual[values[0]])
    has, total = table.of_cells[table.column[values]] == np.array(values)[:, None], rows.sum()
    lacking = (~has[:, has.sum(axis=0) == len(values) - 1]).sum(axis=1)
    alone = table.count[values] - total
    return float(((lacking + 1) * (alone + 1) / (len(rows) - lacking - alone - total + 1)).max())


def _looks_stamped(sample: RowSample, stamp: Stamp, usual: Floats) -> bool:
    total, hits = int(stamp.rows.sum()), int(stamp.hits.sum())
    if len(stamp.values) > min(MOST_COLUMNS, len(sample.columns) - 1) or hits > MOST_SHARE * len(sample):
        return False
    together = excess(total, stamp.by_chance)
    if total < LIFT * stamp.by_chance or together < BEYOND_CHANCE or hits < LEAST_PURITY * total:
        return False
    if together + stamp.lean < EVIDENCE:
        return False
    if stamp.lean < (1 if sample.classes and stamp.base_rate > 1 / 2 else 1.5 * BEYOND_CHANCE):
        return False
    if not sample.classes and (stamp.base_rate > WIDEST_RANGE or (stamp.low < stamp.high and hits < total / 2)):
        return False
    # A stamp adds rows at the goal to those that have the values by chance. It adds no others, and it takes none away,
    # as a true rule would.
    bystanders = stamp.by_chance * (1 - stamp.base_rate)
    strays = 1 / 2 if stamp.base_rate < STARK_RATE else STRAYS
    if total - hits > bystanders + 3 * np.sqrt(bystanders) + strays * total * (1 - stamp.base_rate):
        return False
    if len(stamp.values) > 1 and bystanders > FEWEST_PLANTED and total - hits < DEPLETED * bystanders:
        return False
    return not _names_a_kind(sample, stamp, usual) and _variety(sample.values, stamp) > VARIED


def _weighed(sample: RowSample, stamp: Stamp, goals: Ints, usual: Floats) -> Stamp | None:
    """The stamp with what speaks for it, if that is enough to ask a model about it."""
    table, total = sample.values, stamp.rows.sum()
    rivals = Rivals.of(sample, stamp.values, stamp.rows, goals, usual)
    if rivals.outdoing(stamp.lean) >= PRECEDENTS:
        return None
    unrivalled, spikes = rivals.are_far_behind, _has_a_spike(sample, stamp, usual)
    stark = total > STARK_LIFT * stamp.by_chance or stamp.base_rate < STARK_RATE
    borrowed = total >= 4 * FEWEST_PLANTED and (table.count[stamp.values] > LIFT * total).all()
    if not (unrivalled or (stark and (spikes or borrowed))) or (stamp.base_rate > 1 / 2 and not (spikes or stark)):
        return None
    traits = traits_of(sample, table.column[stamp.values].tolist())
    at_random = not share_a_trait(traits, stamp.hits, goals, reaching(sample.y, stamp.low, stamp.high))
    blatant = bool(unrivalled and spikes and stark)
    if not (blatant or sample.classes) and _names_a_group(sample, stamp):
        return None
    if not (at_random or (blatant and _variety(table, stamp) > FULLY_VARIED)):
        return None
    return replace(stamp, unrivalled=unrivalled, at_random=at_random, blatant=blatant)


def _has_a_spike(sample: RowSample, stamp: Stamp, usual: Floats) -> bool:
    """Whether a number, in a column of many, has far more rows than those beside it. A zero often has, honestly."""
    table, values = sample.values, np.array(stamp.values)
    spiked = (excess(table.count[values], usual[values]) > BEYOND_CHANCE) & (table.value[values] != 0)
    return bool((spiked & (np.bincount(table.column)[table.column[values]] > FEWEST_RIVALS)).any())


def _names_a_kind(sample: RowSample, stamp: Stamp, usual: Floats) -> bool:
    """Whether a value that hardly another row has is an ordinary way to mark rows: a level, a zero or a code."""
    table, total = sample.values, stamp.rows.sum()
    own = [
        value for value in stamp.values if table.count[value] - total < max(1, DEPLETED * min(usual[value], total / 5))
    ]
    numbers = table.value[own]
    if (numbers == 0).any() or (len(own) > 1 and np.ptp(np.sign(numbers)) == 0 and (numbers == numbers[0]).all()):
        return True
    if len(stamp.values) > 1:
        return any(table.count[value] < SPIKE * usual[value] for value in own)
    # A column's least or greatest value can be a cap, or a code for "unknown".
    beside = np.clip([stamp.values[0] - 1, stamp.values[0] + 1], 0, len(table.value) - 1)
    is_inner = (table.column[beside] == table.column[stamp.values[0]]) & (beside != stamp.values[0])
    return not (is_inner & ~np.isnan(table.value[beside])).all()


def _names_a_group(sample: RowSample, stamp: Stamp) -> bool:
    """Whether one of the values, such as a district's number, goes with this quantity in its other rows too.

    In a column that measures something, the values beside it would do the same.
    """
    table, ranks = sample.values, np.searchsorted(np.sort(sample.y), sample.y) / len(sample)
    is_near = abs(ranks - np.median(ranks[stamp.hits])) < NEAR_RANKS
    for value in stamp.values:
        steps = abs(table.of_cells[table.column[value]].astype(np.intp) - value)
        own, beside = is_near[(steps == 0) & ~stamp.rows], is_near[(steps > 0) & (steps <= 2)]
        rate = max(is_near.mean(), (beside.sum() + 0.5) / (len(beside) + 1))
        if own.sum() > len(own) / 2 and lean(own.sum(), len(own), rate) > BEYOND_CHANCE / 2:
            return True
    return False


def _variety(table: Values, stamp: Stamp) -> float:
    """How often two of the rows differ in another column, as a share of how often any two rows do."""
    others = ~np.isin(np.arange(len(table.of_cells)), table.column[stamp.values])

    def differing(counts: Ints, rows: int) -> float:
        alike = np.bincount(table.column, counts * (counts - 1.0)) / (rows * (rows - 1.0))
        return float((1 - alike)[others].sum())

    usual = differing(table.count, table.of_cells.shape[1])
    return differing(table.of_rows(stamp.hits).count, int(stamp.hits.sum())) / usual if usual > 0 else 0.0
