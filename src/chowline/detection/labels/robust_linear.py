"""The robust linear model, which cannot bend around a group of bad rows as trees would.

From each start, a ridge fit alternates with a mixture model of honest and wrong labels, scoring each row as if it had
been left out. Whatever any start flatly contradicts is set aside, and a last fit decides which rows come back. The
model sees about 6,000 rows, with long tails compressed and at most 300 dimensions, and judges them all.
"""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Matrix
from chowline.detection.labels.near_duplicates import neighbour_counts
from chowline.detection.labels.noise import Noise, Weighing
from chowline.detection.labels.starts import starting_weights
from chowline.detection.labels.trimmed import trimmed_starts
from chowline.hypotheses.linear import Linear
from chowline.hypotheses.linear_fit import solve
from chowline.hypotheses.sample import Sample

START_ROUNDS = 3
FINAL_ROUNDS = 5
TOLERANCE = 0.01
SURE = 0.7
CLUSTER_VOTES = 4.0  # the most that a cluster of near-identical rows weighs, in typical neighbourhoods


@dataclass(frozen=True)
class RobustFit:
    model: Linear
    scores: Floats  # each row's, as if it had been left out
    weighing: Weighing


def fit_robust_linear(projected: Floats, noise: Noise, classes: int, rng: np.random.Generator) -> RobustFit:
    """Fit the rows of `projected` and judge them.

    Likelihood cannot choose among the starts, since an adversary's labels are easy to fit. So whatever any start
    flatly contradicts is set aside, and the remaining rows decide which of those come back.
    """
    sample = Sample(Matrix(projected), noise.y, np.ones(len(projected)), classes)
    groups = noise.groups()
    near, very_near = neighbour_counts(projected, rng)
    starts = starting_weights(projected, groups, 1 / near)
    # Even one in a hundred rows, all in one place, would bend the fit their way and so clear themselves. A cluster
    # of wrong values stands out by its residuals without this.
    heaviest = np.minimum(CLUSTER_VOTES * np.median(very_near) / very_near, 1) if classes else sample.weights
    if not classes:
        starts += trimmed_starts(projected, noise.y, rng)
    contradicted = np.zeros(len(projected), bool)
    # A fit that contradicts most of a class has taken the poison for the class. But bad values often all land in one
    # half of the target's range, so more of a half may go.
    most = 0.5 if classes else 0.7
    for weights in starts:
        weighing = _fit(sample.weighted(weights), noise, heaviest, START_ROUNDS).weighing
        found = (weighing.bad > SURE) & (weighing.depth > 1)
        contradicted |= found & (np.bincount(groups, found) <= most * np.bincount(groups))[groups]
    return _fit(sample.weighted(1.0 - contradicted), noise, heaviest, FINAL_ROUNDS)


def _fit(sample: Sample, noise: Noise, heaviest: Floats, rounds: int) -> RobustFit:
    """Alternate fitting and judging, from a strong penalty (the Chow estimate) to the one that the data supports."""
    ridge = 0.03 * len(sample) if sample.classes else 0.01 * len(sample)
    model, doubt, inverse_temperature = None, 1.0 - (sample.weights > 0), 1.0
    for _ in range(rounds):
        sample = sample.weighted(np.minimum(sample.weights, heaviest))
        model = solve(sample, noise.loss, 1 / ridge, model, TOLERANCE)
        scores, dimensions = _left_out_scores(sample, noise, model, ridge)
        weighing = noise.judge(scores, doubt, inverse_temperature)
        # MacKay's evidence update.
        variance = 1.0 if sample.classes else 2 * sample.error(scores, noise.loss)
        supported = variance * dimensions / (np.sum(model.weights**2) + 1e-9)
        ridge = float(np.clip(supported, max(ridge / 4, 1 if sample.classes else 0.01), 10 * len(sample)))
        sample, doubt, inverse_temperature = (
            sample.weighted(weighing.weights),
            weighing.bad,
            weighing.inverse_temperature,
        )
    assert model is not None
    return RobustFit(model, scores, weighing)


def _left_out_scores(sample: Sample, noise: Noise, model: Linear, ridge: float) -> tuple[Floats, float]:
    """Each row's scores after one Newton step without it (Rad and Maleki, 2020), and the degrees of freedom used."""
    scores = model.scores(sample.x)
    derivatives = noise.loss.derivatives(scores, sample.y)
    design = np.hstack([sample.x.dense, np.ones((len(sample), 1), np.float32)])
    rooted = design * np.sqrt(sample.weights * derivatives.curvature.mean(axis=1)).astype(np.float32)[:, None]
    hessian = (rooted.T @ rooted).astype(float)
    inverse = np.linalg.inv(hessian + np.diag(ridge + 1e-5 * np.diag(hessian))).astype(np.float32)
    reach = (sample.weights * np.einsum("ij,ij->i", design @ inverse, design))[:, None]
    leverage = np.minimum(reach * derivatives.curvature, 0.9)
    return scores + derivatives.gradient * reach / (1 - leverage), float(leverage.sum())
