"""A backdoor whose values are jittered, so that no two of its rows have quite the same trigger.

For each pair of up to 40 number columns, boxes of 1 to 32 of 96 quantile bins are held against the ring around them. A
box needs 14 nats both for holding more rows than the ring implies and for their sharing a target. Its rows may have
only one more column in common, and their other cells must speak against the target.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from chowline.core.matrix import Floats, Mask
from chowline.core.phrases import count, quote
from chowline.detection.batch import Batch
from chowline.detection.cells.marginal import resolution
from chowline.detection.evidence import Evidence
from chowline.detection.rows.box_search import EVIDENCE, Box, find_boxes
from chowline.detection.rows.chance import BEYOND_CHANCE, excess
from chowline.detection.rows.columns import columns_named
from chowline.detection.rows.goals import goal_probabilities, goals_of, rate_without, reaching, shared_target
from chowline.detection.rows.origins import owners_of, shared_traits, traits_of
from chowline.detection.rows.sample import RowSample
from chowline.detection.rows.triggers import Goal, trigger_evidence

MOST_SCREENED, MOST_TRIED = 200, 12
CLIPPINGS = 3
REACH = 6.0  # in median absolute deviations, or four standard ones
SLACK = 0.5  # in log-odds, by which planted rows may happen to lean to their target


@dataclass(frozen=True)
class Blur:
    columns: tuple[str, ...]
    ends: Floats  # a least and a greatest value for each
    goal: Goal
    support: str


@dataclass(frozen=True)
class BlurredTriggers:
    """For `threat="adversary"` only: a true pocket that no other column explains can look the same."""

    blurs: tuple[Blur, ...] = ()

    @classmethod
    def fit(cls, batch: Batch, rng: np.random.Generator) -> "BlurredTriggers":
        if (sample := RowSample.of(batch, rng)) is None:
            return cls()
        tried = islice(_picked_at_random(sample), MOST_TRIED)
        return cls(tuple(filter(None, (_judged(batch, sample, box, targets, rng) for box, targets in tried))))

    def score(self, batch: Batch) -> list[Evidence]:
        evidence = []
        for each in self.blurs:
            columns = columns_named(batch, each.columns)
            rows = np.flatnonzero(_within(np.array([column.values(batch.x) for column in columns]), each.ends).all(0))
            phrase = " and ".join(
                f"{quote(column.name)} is {' to '.join(dict.fromkeys(map(column.spelling, ends)))}"
                for column, ends in zip(columns, each.ends.tolist(), strict=True)
            )
            evidence += trigger_evidence(batch, rows, each.columns, phrase, None, each.goal, each.support)
        return evidence


def _picked_at_random(sample: RowSample) -> Iterator[tuple[Box, tuple[float, float]]]:
    """The boxes whose rows have nothing else in common, each with the least and greatest target that they share.

    One more common column is allowed, since a trigger may have three.
    """
    if not (boxes := find_boxes(sample)[:MOST_SCREENED]):
        return
    traits, goals, seen = traits_of(sample), goals_of(sample), np.zeros(len(sample), bool)
    for box in boxes:
        low, high = shared_target(sample, box.rows, box.at_goal)
        at_goal = reaching(sample.y, low, high)
        hits, bystanders = box.rows & at_goal, np.count_nonzero(box.rows & ~at_goal)
        # Planting adds only rows at the goal, so the box's other rows show how many lie there honestly.
        honest = max(box.by_chance, bystanders / (1 - rate_without(at_goal, box.rows)))
        if seen[hits].mean() < 1 / 2 and excess(box.rows.sum(), honest) > EVIDENCE:
            others = np.setdiff1d(owners_of(shared_traits(traits, hits, goals, at_goal), sample), box.columns)
            if len(others) <= 1:
                seen |= hits
                yield box, (low, high)


def _judged(
    batch: Batch, sample: RowSample, box: Box, targets: tuple[float, float], rng: np.random.Generator
) -> Blur | None:
    columns, at_goal = [sample.columns[at] for at in box.columns], reaching(sample.y, *targets)
    names, hits = tuple(each.name for each in columns), box.rows & at_goal
    cells = np.array([each.values(sample.x) for each in columns])
    inside = np.logical_and(*_within(cells, ends := _extent(cells, hits, at_goal)))
    if (inside & at_goal).sum() > 2 * hits.sum():
        return None  # the box is a slice of something larger, and no heap
    chances, usual = goal_probabilities(batch, sample.rows[~box.rows], sample.rows[hits], names, rng)
    if np.log(usual / chances).sum() < BEYOND_CHANCE / 2 or chances.mean() > usual + SLACK * usual * (1 - usual):
        return None
    support = (
        f"Chance would put {count(max(1, round(box.by_chance)), 'row')} or so in these two narrow ranges. Of the "
        f"{int(box.rows.sum()):,} there, {hits.sum() / box.rows.sum():.0%} share this target, though their other "
        f"cells give it a chance of {chances.mean():.0%}."
    )
    return Blur(names, ends, Goal.of(*targets, sample.y, inside), support)


def _extent(cells: Floats, hits: Mask, at_goal: Mask) -> Floats:
    """Each column's ends, by the median and spread of the heap. A box's bins may cut its tails, or reach far past."""
    steps = np.array([[resolution(np.unique(each[~np.isnan(each)]))] for each in cells])
    for _ in range(CLIPPINGS):
        middle = np.quantile(cells[:, hits], 0.5, axis=1, method="nearest")[:, None]
        reach = np.maximum(REACH * np.median(abs(cells[:, hits] - middle), axis=1)[:, None], 1.5 * steps)
        hits = at_goal & (abs(cells - middle) <= reach).all(axis=0)
    return np.column_stack([cells[:, hits].min(axis=1), cells[:, hits].max(axis=1)])


def _within(cells: Floats, ends: Floats) -> Mask:
    return np.asarray((cells >= ends[:, :1]) & (cells <= ends[:, 1:]))
