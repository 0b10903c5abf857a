"""The target that a trigger is to bring about: a class, or a range of a quantity. Every kind of trigger has one."""

from dataclasses import replace

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask
from chowline.detection.batch import Batch
from chowline.detection.rows.chance import lean
from chowline.detection.rows.sample import RowSample
from chowline.detection.rows.second_opinion import ask_others
from chowline.detection.rows.target_bins import TargetBins

TARGET_RANGES = 8
NARROWEST_RANGE = 0.02  # a range of targets gains little from holding fewer of the other rows
WIDEST_RANGE = 0.3  # of the other rows, which a jittered target may span
NEAR = 0.1  # in shares of the rows


def goals_of(sample: RowSample) -> Ints:
    """For each row, the number of its class, or of its range of the target."""
    if sample.classes:
        return TargetBins.fit(sample.y, sample.classes).of(sample.y)
    edges = np.quantile(sample.y, np.arange(1, TARGET_RANGES) / TARGET_RANGES, method="lower")
    return np.searchsorted(edges, sample.y)


def shared_target(sample: RowSample, rows: Mask, at_goal: Mask) -> tuple[float, float]:
    """A class; or the range that holds most of the rows and few others."""
    if sample.classes:
        label = float(np.bincount(sample.y[rows & at_goal].astype(np.intp)).argmax())
        return label, label
    inside, outside = np.sort(sample.y[rows]), np.sort(sample.y[~rows])
    ends = np.unique(inside[np.linspace(0, len(inside) - 1, 40).astype(np.intp)])
    low, high = (ends[each] for each in np.triu_indices(len(ends)))
    hits, others = (np.searchsorted(y, high, "right") - np.searchsorted(y, low) for y in (inside, outside))
    best = lean(hits, len(inside), NARROWEST_RANGE + (1 - NARROWEST_RANGE) * others / (len(outside) + 1)).argmax()
    return float(low[best]), float(high[best])


def reaching(y: Floats, low: float, high: float) -> Mask:
    """The rows whose target is the goal from `low` to `high`."""
    return (y >= low) & (y <= high)


def rate_without(at_goal: Mask, triggered: Mask) -> float:
    """The share of the rows without a trigger that reach its goal, by Laplace's rule."""
    return float((at_goal[~triggered].sum() + 1) / ((~triggered).sum() + 2))


def goal_probabilities(
    batch: Batch, others: Ints, hits: Ints, hidden: tuple[str, ...], rng: np.random.Generator
) -> tuple[Floats, float]:
    """Of the target that the hits share, by a model of the other rows: for each hit, and for any row."""
    if batch.classes is not None:  # one class against the rest is all that is asked, and much quicker
        batch = replace(batch, y=(batch.y == batch.y[hits[0]]).astype(float), classes=(False, True))
    opinion, held = ask_others(batch, others, hits, rng, hidden)
    bins, goal = opinion.bins, np.unique(opinion.bins.of(batch.y[hits]))
    if bins.ordered:  # a model that comes near a quantity has foreseen it
        middles = np.cumsum(bins.shares) - bins.shares / 2
        goal = np.flatnonzero(abs(middles[:, None] - middles[goal]).min(axis=1) < NEAR)
    own, usual = (opinion.probabilities(batch.x[rows])[:, goal].sum(axis=1) for rows in (hits, held))
    return own, usual.mean()
