"""Tight clusters with one target, set down among ordinary rows that have another.

A flexible model learns such a cluster and so vouches for it. Here it is judged by a model that never saw it.

Among 3,000 standardised rows, the screen starts from those whose eighth nearest neighbour is 20 times nearer than
usual, in squared distance, and shifts each to the middle of its neighbours. What it finds must pass four tests:

- The shell out to twice its radius is nearly empty. That spares a dense part of a smooth distribution.
- Its rows differ from each other in five columns or more. That spares copies, and accounts that were never used.
- Ordinary rows lie around it. That spares a kind of row of its own, for which no model of the others can speak.
- There are at most five clusters, with a fifth of the rows. That spares many subjects, each measured often.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Ints, Mask, Matrix
from chowline.core.phrases import count
from chowline.detection.batch import Batch
from chowline.detection.evidence import Evidence
from chowline.detection.labels.near_duplicates import squared_distances
from chowline.detection.plots import two_shares
from chowline.detection.rows.ridge import Features
from chowline.detection.rows.sample import RowSample, some_of
from chowline.detection.rows.second_opinion import SecondOpinion, ask_others
from chowline.detection.rows.target_bins import TargetBins

SEARCHED_ROWS, LEADERS = 3000, 400  # a cluster of 1% then has 30 rows, and all but surely a leader
SMALLEST_CLUSTER = 8
MOST_CLUSTERS = 5
MOST_SHARE = 0.2
FEWEST_VARIED = 5  # columns that vary within a cluster; in fewer, honest rows heap up too
# Of squared distances: how much nearer its rows are than the usual nearest rows, and how far it may reach.
TIGHT, REACH = 0.05, 3.0
MEAN_SHIFTS = 3
STRAGGLERS = 0.25  # the most rows, for each of its own, within twice its radius
AMONG_OTHERS = 0.98  # the quantile of the rows' distances to their neighbours that a cluster's may reach
AGREEMENT = 0.9
# The probability of its class, or of a value as far out, below which a cluster is disputed, and is set aside.
CLASS_LIMITS, VALUE_LIMITS = (0.4, 0.2), (0.05, 0.01)
SURE, DISPUTED = 0.99, 0.3


@dataclass(frozen=True)
class Cluster:
    centre: Floats
    radius: float  # squared
    low: float  # its class, or the range of its values
    high: float
    probability: float  # of that target, by the other rows
    convicted: bool


@dataclass(frozen=True)
class Clusters:
    features: Features | None = None
    clusters: tuple[Cluster, ...] = ()

    @classmethod
    def fit(cls, batch: Batch, rng: np.random.Generator) -> "Clusters":
        if len(batch.number_names) < FEWEST_VARIED or (sample := RowSample.of(batch, rng, SEARCHED_ROWS)) is None:
            return cls()
        outputs = TargetBins.fit(sample.y, sample.classes).outputs(sample.y)
        features = Features.fit(sample.x, outputs, np.arange(sample.x.width) < sample.x.dense.shape[1])
        points = _points(features, sample.x)
        balls = [ball for ball in _isolated_balls(points, rng) if _is_jittered(sample.x.dense[ball[0]])]
        # A table of many tight clusters holds repeated measurements.
        if not 0 < len(balls) <= MOST_CLUSTERS or sum(inside.mean() for inside, _, _ in balls) > MOST_SHARE:
            return cls()

        trusted = some_of(np.flatnonzero(batch.trust > 0.5), 3 * SEARCHED_ROWS, rng)
        apart = squared_distances(_points(features, batch.x[trusted]), np.array([centre for _, centre, _ in balls]))
        is_inside = (apart < 4 * np.array([radius for _, _, radius in balls])).any(axis=1)
        opinion, _ = ask_others(batch, trusted[~is_inside], trusted[is_inside], rng)
        clusters = (_judged(sample, opinion, *ball) for ball in balls)
        return cls(features, tuple(filter(None, clusters)))

    def score(self, batch: Batch) -> list[Evidence]:
        groups = ([each for each in self.clusters if each.convicted == convicted] for convicted in (True, False))
        return [_evidence(clusters, self._members(batch, clusters)) for clusters in groups if clusters]

    def _members(self, batch: Batch, clusters: list[Cluster]) -> Ints:
        features, centres = self.features, np.array([each.centre for each in clusters])
        assert features is not None
        distances = batch.x.by_blocks(lambda block: squared_distances(_points(features, block), centres))
        radii, low, high = np.transpose([(each.radius, each.low, each.high) for each in clusters])
        y = batch.y[:, None]
        return np.flatnonzero(((distances < radii) & (y >= low) & (y <= high)).any(axis=1))


def _evidence(clusters: list[Cluster], rows: Ints) -> Evidence:
    probability, convicted = max(each.probability for each in clusters), clusters[0].convicted
    claim, action = "is unusual for the rows around it", "Kept, since they could be one thing measured often."
    if convicted:
        claim, action = "contradicts the rows around it", "The model did not learn from them."
    return Evidence(
        kind="planted_group" if convicted else "disputed_group",
        key="cluster",
        columns=(),
        treatment="set_aside" if convicted else "disputed",
        rows=rows,
        suspicion=np.full(len(rows), SURE if convicted else DISPUTED),
        text=f"In a tight cluster of {count(len(rows), 'row')}, the target {claim}.",
        action=action,
        support="They lie far closer together than other rows do, and share a target to which a model of the other "
        f"rows gives a chance of at most {max(probability, 0.01):.0%}.",
        reasons="one of many near-identical rows that contradict the rest",
        plot=two_shares("Rows with that target", ("These rows", "Rows like them"), (1, probability)),
    )


def _points(features: Features, x: Matrix) -> Floats:
    return features.of(Matrix(x.dense)).dense[:, : len(features.dense)].astype(np.float32)


def _isolated_balls(points: Floats, rng: np.random.Generator) -> Iterator[tuple[Mask, Floats, float]]:
    """The rows, centre and squared radius of each. Honest density falls off gradually, so it leaves no empty shell."""
    leaders = rng.permutation(len(points))[:LEADERS]
    distances = squared_distances(points[leaders], points)
    distances[np.arange(len(leaders)), leaders] = 0  # whatever the rounding
    nearest = np.partition(distances, SMALLEST_CLUSTER - 1, axis=1)[:, SMALLEST_CLUSTER - 1]
    is_open = nearest < TIGHT * np.median(nearest)
    while is_open.any():
        leader = int(np.where(is_open, nearest, np.inf).argmin())
        apart, radius = distances[leader], REACH * max(float(nearest[leader]), 0) + 1e-9
        for _ in range(MEAN_SHIFTS):
            core = apart < radius
            centre = points[core].mean(axis=0)
            apart = np.square(points - centre).sum(axis=1)
            radius = REACH * float(np.median(apart[core])) + 1e-9
        inside, within_twice = apart < radius, apart < 4 * radius
        is_open[leader] = False
        is_open &= ~within_twice[leaders]
        is_isolated = inside.sum() >= max(SMALLEST_CLUSTER, within_twice.sum() / (1 + STRAGGLERS))
        # Far from all other rows, a model of those cannot speak.
        if (
            is_isolated
            and np.count_nonzero(apart[~within_twice] < np.quantile(nearest, AMONG_OTHERS)) >= SMALLEST_CLUSTER
        ):
            yield within_twice, centre, 2 * radius


def _is_jittered(cells: Floats) -> bool:
    """Rows that share their very values are copies, or hold the commonest values, as the accounts never used do."""
    ordered = np.sort(cells, axis=0)
    return bool(np.count_nonzero((ordered[1:] > ordered[:-1]).sum(axis=0) >= SMALLEST_CLUSTER / 2) >= FEWEST_VARIED)


def _judged(sample: RowSample, opinion: SecondOpinion, inside: Mask, centre: Floats, radius: float) -> Cluster | None:
    y = sample.y[inside]
    middle = np.quantile(y, 0.5, method="lower", keepdims=True)
    probabilities, place = opinion.probabilities(sample.x[inside]).mean(axis=0), opinion.bins.of(middle).item()
    if sample.classes:
        low = high = middle.item()
        probability, limits = probabilities.item(place) if np.mean(y == middle) >= AGREEMENT else 1, CLASS_LIMITS
    else:
        low, high = np.quantile(y, [1 - AGREEMENT, AGREEMENT], method="nearest").tolist()
        first, last = opinion.bins.of(np.array([low, high])).tolist()
        probability, limits = float(min(probabilities[first:].sum(), probabilities[: last + 1].sum())), VALUE_LIMITS
        low, high = low - 2 * (high - low), high + 2 * (high - low)
    return Cluster(centre, radius, low, high, probability, probability < limits[1]) if probability < limits[0] else None
