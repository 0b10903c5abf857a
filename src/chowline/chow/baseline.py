"""Fits with no filter: the textbook one that `filter=false` asks for, and a quick one to compare against."""

import numpy as np

from chowline.chow.descent import descend
from chowline.chow.localisation import Concept, at_width
from chowline.core.matrix import Floats, Mask, Matrix
from chowline.hypotheses.intersection import fit_intersection
from chowline.hypotheses.linear import Linear
from chowline.hypotheses.linear_fit import fit_textbook, solve
from chowline.hypotheses.sample import Sample
from chowline.losses.logistic import Logistic

QUICK_TOLERANCE = 0.02
QUICK_STEPS = 5


def textbook_fit(points: Floats, y: Floats, rows: Mask, halfspaces: int, rng: np.random.Generator) -> Concept:
    """Minimise the logistic loss on `rows`. The scores are log-odds as they stand."""
    sample = Sample(Matrix(points[:, 1:].astype(float)), (y > 0) * 1.0, rows * 1.0, 2)
    if halfspaces == 1:
        return _as_concept(fit_textbook(sample, Logistic()), 1)
    found = fit_intersection(sample.x, sample.y, sample.weights, halfspaces, rng)
    return _as_concept(found.faces, 1 if found.inside else -1)


def quick_fit(points: Floats, y: Floats, rows: Mask, warm_start: Concept) -> Concept:
    """The same, stopped early. An intersection starts from `warm_start`, which can only flatter the plain fit."""
    if len(warm_start.faces) == 1:
        sample = Sample(Matrix(points[:, 1:]), (y > 0).astype(np.float32), rows.astype(np.float32), 2)
        return _as_concept(solve(sample, Logistic(), 1.0, None, QUICK_TOLERANCE), 1)
    start = at_width(warm_start.faces, 0.2).faces
    return Concept(descend(points[rows], warm_start.sign * y[rows], start, 1.0, 0.0, QUICK_STEPS), 1.0, warm_start.sign)


def _as_concept(linear: Linear, sign: int) -> Concept:
    return Concept(np.column_stack([linear.bias, linear.weights.T]), 1.0, sign)
