"""Fitting linear maps and polynomials: one solver for every loss, dense or sparse."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.linalg import lapack

from chowline.core.matrix import Floats, Matrix
from chowline.core.result import Predictor
from chowline.hypotheses.linear import Linear
from chowline.hypotheses.path import Choice, Hypothesis, Step
from chowline.hypotheses.polynomial import Polynomial, Terms, expand, terms
from chowline.hypotheses.sample import Sample
from chowline.losses.base import Loss
from chowline_schemas.learning import LearningSpec

TEXTBOOK_COMPLEXITY = 1e7  # no penalty to speak of, yet duplicated columns and separable classes stay solvable
PATH_STEP = 3.0
PATH_STEPS = 20
FIRST_COMPLEXITY = 30.0  # over the sum of the squared cells: a fit that has barely left the constant
TOLERANCE = 2e-4  # on the loss still to gain, as a share of the loss
PATH_TOLERANCE = 1e-3
TEXTBOOK_TOLERANCE = 1e-12
MOST_STEPS = 200
MEMORY = 8
CURVATURE_ROWS = 1000
WIDEST_CURVATURE = 1200


def linear_path(
    sample: Sample, held: Sample, loss: Loss, spec: LearningSpec, start: Linear | None = None
) -> Iterator[Step]:
    """Ever weaker ridge penalties, each fit starting from the last; or the textbook's lack of one."""
    few = sample.thinned(CURVATURE_ROWS)
    squares = np.einsum("ij,ij->i", few.x.dense, few.x.dense, dtype=float)
    size = few.mean(squares if few.x.sparse is None else squares + few.x.sparse.power(2).sum(axis=1))
    first = FIRST_COMPLEXITY / max(size, 1) / len(sample)
    for complexity in [TEXTBOOK_COMPLEXITY] if spec.is_textbook else first * PATH_STEP ** np.arange(PATH_STEPS):
        start = solve(sample, loss, complexity, start, PATH_TOLERANCE)
        yield Step(complexity, held.error(start.scores(held.x), loss), partial(replace, start))


def fit_textbook(sample: Sample, loss: Loss) -> Linear:
    exact = replace(sample, x=Matrix(sample.x.dense.astype(float), sample.x.sparse))
    return solve(exact, loss, TEXTBOOK_COMPLEXITY, None, TEXTBOOK_TOLERANCE)


def _refit_linear(sample: Sample, loss: Loss, spec: LearningSpec, choice: Choice) -> Linear:
    if spec.is_textbook:
        return fit_textbook(sample, loss)
    start = choice.predictors[0]
    assert isinstance(start, Linear)
    return solve(sample, loss, choice.complexity, start)


def _polynomial_path(sample: Sample, held: Sample, loss: Loss, spec: LearningSpec) -> Iterator[Step]:
    monomials = terms(sample.x.dense.shape[1], spec.degree)
    for step in linear_path(_expanded(sample, monomials), _expanded(held, monomials), loss, spec):
        inner = step.predictor()
        assert isinstance(inner, Linear)
        yield replace(step, predictor=partial(Polynomial, monomials, inner))


def _refit_polynomial(sample: Sample, loss: Loss, spec: LearningSpec, choice: Choice) -> Predictor:
    start = choice.predictors[0]
    assert isinstance(start, Polynomial)
    inner = _refit_linear(_expanded(sample, start.terms), loss, spec, replace(choice, predictors=[start.inner]))
    return Polynomial(start.terms, inner)


def _expanded(sample: Sample, monomials: Terms) -> Sample:
    return replace(sample, x=Matrix(expand(sample.x.dense, monomials), sample.x.sparse))


LINEAR = Hypothesis(linear_path, _refit_linear)
POLYNOMIAL = Hypothesis(_polynomial_path, _refit_polynomial)


def solve(sample: Sample, loss: Loss, complexity: float, start: Linear | None, tolerance: float = TOLERANCE) -> Linear:
    """Minimise the weighted loss plus |weights|² / (2·complexity), by L-BFGS that begins from an estimated Hessian.

    scipy's L-BFGS takes no such estimate, and without one correlated columns cost ten times the steps.
    """
    x, y, weights = sample.x, sample.y, sample.weights
    point: Floats = np.zeros((x.width + 1, sample.outputs))
    point[:-1], point[-1] = (start.weights, start.bias) if start else (0, sample.constant_scores())
    ridge = np.append(np.full(x.width, 1 / complexity), 0)[:, None]
    # A class's loss takes an exponential, which costs a quarter as much in the precision that the cells have.
    precision = x.dense.dtype if sample.classes else np.dtype(float)
    y, scores = y.astype(precision), (x.times(point[:-1]) + point[-1]).astype(precision, "F")
    history: list[tuple[Floats, Floats]] = []
    last_step, last_gradient, restart_at = point, point, 0

    for count in range(MOST_STEPS):
        if restarting := count == restart_at:
            loss = loss.rescaled(scores, y, weights)
            value = weights @ loss.values(scores, y) + np.vdot(ridge * point, point) / 2
            restart_at, history = count + 7 + count, []
        derivatives = loss.derivatives(scores, y)
        pull = derivatives.gradient * weights[:, None].astype(precision)
        gradient = np.concatenate([x.transposed_times(pull), pull.sum(axis=0, keepdims=True)]) + ridge * point
        if restarting:
            inverse = _InverseHessian(x, weights * derivatives.curvature.mean(axis=1), 1 / complexity)
        elif np.vdot(last_step, gradient - last_gradient) > 0:
            history = [*history[1 - MEMORY :], (last_step, gradient - last_gradient)]
        step = -_direction(gradient, history, inverse)
        if -np.vdot(step, gradient) <= tolerance * value:
            if restarting or _same_scale(loss, loss.rescaled(scores, y, weights), scores, y, tolerance):
                break
            restart_at = count + 1
            continue
        change = (x.times(step[:-1]) + step[-1]).astype(precision, "F")
        for _ in range(30):
            moved = point + step
            reached = weights @ loss.values(scores + change, y) + np.vdot(ridge * moved, moved) / 2
            if reached <= value + 1e-2 * np.vdot(step, gradient):
                break
            step, change = step / 3, change / 3
        else:
            break
        point, scores, value, last_step, last_gradient = moved, scores + change, reached, step, gradient
    return Linear(point[:-1], point[-1])


def _same_scale(old: Loss, new: Loss, scores: Floats, y: Floats, tolerance: float) -> bool:
    if old == new:
        return True
    before, after = old.values(scores, y).sum(), new.values(scores, y).sum()
    return bool(abs(after - before) <= 20 * np.sqrt(tolerance) * before)


class _InverseHessian:
    """Full over the dense columns and the bias, from a spread of rows; diagonal over the sparse columns."""

    def __init__(self, x: Matrix, curvature: Floats, ridge: float) -> None:
        width = x.dense.shape[1]
        # With few rows a column, the penalty keeps the problem round, and factorising costs more than it saves.
        self.split = width if width <= min(WIDEST_CURVATURE, max(100, len(x) / 4)) else 0
        stride = max(1, len(x) // max(CURVATURE_ROWS, 5 * self.split))
        root = np.sqrt(curvature[::stride, None] * stride).astype(x.dense.dtype)
        dense = x.dense[::stride] * root
        block = np.hstack([dense[:, : self.split], root])
        hessian = (block.T @ block).astype(float)
        # A column that is rare in these rows may not be in the others, so assume that a few more rows hold it.
        unseen = (stride - 1) * curvature.mean()
        rounding = 100 * np.finfo(x.dense.dtype).eps * np.diag(hessian)
        self.factor, _ = lapack.dpotrf(hessian + np.diag(ridge + unseen + rounding), clean=False)
        diagonal = np.einsum("ij,ij->j", dense[:, self.split :], dense[:, self.split :])
        if x.sparse is not None:
            diagonal = np.append(diagonal, x.sparse.power(2).T @ curvature)
        self.diagonal = diagonal[:, None] + ridge

    def damping(self, step: Floats, change: Floats) -> float:
        """The diagonal overshoots, since words come together. The last step shows how far (Shanno and Phua, 1978)."""
        return float(np.vdot(step, change) / np.vdot(change, self.times(change))) if len(self.diagonal) else 1.0

    def times(self, vector: Floats, damping: float = 1.0) -> Floats:
        full, _ = lapack.dpotrs(self.factor, np.concatenate([vector[: self.split], vector[-1:]]))
        return np.concatenate([full[:-1], vector[self.split : -1] * (damping / self.diagonal), full[-1:]])


def _direction(gradient: Floats, history: list[tuple[Floats, Floats]], inverse: _InverseHessian) -> Floats:
    """The two-loop recursion (Nocedal, 1980)."""
    shares = []
    for step, change in reversed(history):
        shares.append(np.vdot(step, gradient) / np.vdot(step, change))
        gradient = gradient - shares[-1] * change
    direction = inverse.times(gradient, inverse.damping(*history[-1]) if history else 1.0)
    for (step, change), share in zip(history, reversed(shares), strict=True):
        direction = direction + (share - np.vdot(change, direction) / np.vdot(step, change)) * step
    return direction
