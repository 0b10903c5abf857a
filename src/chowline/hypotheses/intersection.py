"""Intersections of halfspaces."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from chowline.core.matrix import Floats, Mask, Matrix
from chowline.core.stored import stored
from chowline.hypotheses.linear import Linear
from chowline.hypotheses.path import Choice, Hypothesis, Step
from chowline.hypotheses.sample import Sample
from chowline.losses.base import Loss
from chowline_schemas.learning import LearningSpec

SEARCH_ROWS = 2000
STARTS_A_SIDE = 3
RIDGE = 1.0  # against the summed loss, as in scikit-learn's logistic regression
FINAL_STEEPNESS = 8.0


@stored("intersection")
@dataclass(frozen=True)
class Intersection:
    """A row is inside when every face scores it above 0; its lowest score is its log-odds of being inside."""

    faces: Linear  # one output a halfspace
    inside: int  # the class that lies inside: 0 or 1

    def scores(self, x: Matrix) -> Floats:
        depth: Floats = self.faces.scores(x).min(axis=1, keepdims=True)
        return depth if self.inside else -depth


def soft_minimum(values: Floats) -> tuple[Floats, Floats]:
    """-log Σ exp(-value) down each column of a (faces, rows) array, and its derivative by each value."""
    if len(values) == 1:
        return values[0], np.ones_like(values)
    lowest = values.min(axis=0)
    shares = np.exp(np.maximum(lowest - values, -20))
    total = shares.sum(axis=0)
    return lowest - np.log(total), shares / total


def fit_intersection(x: Matrix, y: Floats, weights: Floats, halfspaces: int, rng: np.random.Generator) -> Intersection:
    """Fit by weighted logistic loss to standardised rows with labels 0 and 1, trying each class as the inside."""
    used = np.flatnonzero(weights > 0)
    few = rng.choice(used, min(len(used), SEARCH_ROWS), replace=False)
    few_x = x[few]
    tries = []
    for inside in (1, 0) * STARTS_A_SIDE:
        start = rng.normal(scale=0.3 / np.sqrt(x.width + 1), size=(x.width + 1, halfspaces))
        tries.append((*_descend(few_x, y[few] == inside, weights[few], start, 1.0, 40), inside))
    _, faces, inside = min(tries, key=lambda found: found[0])
    # The soft minimum is easier to descend, but predictions use the true minimum, so finish close to that.
    for steepness in (1.0, FINAL_STEEPNESS):
        _, faces = _descend(x, y == inside, weights, faces, steepness, 60)
    return Intersection(Linear(faces[:-1], faces[-1]), inside)


def _descend(
    x: Matrix, within: Mask, weights: Floats, start: Floats, steepness: float, steps: int
) -> tuple[float, Floats]:
    """The loss reached and the faces, as (width + 1, halfspaces) with the biases last."""
    from scipy.optimize import minimize  # slow to import, and prediction does not need it

    sign = np.where(within, 1.0, -1.0)

    def objective(flat: Floats) -> tuple[float, Floats]:
        faces = flat.reshape(start.shape)
        depth, shares = soft_minimum(np.ascontiguousarray((x.times(faces[:-1]) + faces[-1]).T) * steepness)
        margin = sign * depth / steepness
        pull = (shares * (-weights * sign * expit(-margin))).T
        gradient = np.vstack([x.transposed_times(pull) + RIDGE * faces[:-1], pull.sum(axis=0)])
        return float(weights @ np.logaddexp(0, -margin) + RIDGE / 2 * np.sum(faces[:-1] ** 2)), gradient.ravel()

    found = minimize(objective, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": steps, "ftol": 1e-6})
    return float(found.fun), found.x.reshape(start.shape)


def _path(sample: Sample, held: Sample, loss: Loss, spec: LearningSpec) -> Iterator[Step]:
    fitted = _refit(sample, loss, spec)
    yield Step(1.0, held.error(fitted.scores(held.x), loss), lambda: fitted)


def _refit(sample: Sample, loss: Loss, spec: LearningSpec, choice: Choice | None = None) -> Intersection:
    labels = sample.y if sample.y.ndim == 1 else sample.y.argmax(axis=1) * 1.0
    return fit_intersection(sample.x, labels, sample.weights, spec.halfspaces, np.random.default_rng(spec.seed))


INTERSECTION = Hypothesis(_path, _refit)
