"""Newton steps on a bounded loss, for one threshold function or an intersection of several.

A concept is a (faces, basis size) array, and a row's score is the soft minimum of its faces' values. The loss is that
of logistic regression when each label is flipped with chance `noise`, so that no row can cost more than a constant.
"""

import numpy as np
from scipy.special import expit

from chowline.core.matrix import Floats
from chowline.hypotheses.intersection import soft_minimum

CURVATURE_ROWS_A_COEFFICIENT = 12
SATURATED = 60  # beyond this margin, float32 exponentials become slow subnormal numbers


def descend(points: Floats, y: Floats, faces: Floats, ridge: float, noise: float, steps: int) -> Floats:
    """Lower the loss plus ridge/2·‖faces‖² from `faces`, for labels `y` of ±1. All arrays are float32."""
    values = faces @ points.T
    best = objective(values, y, faces, ridge, noise)
    for _ in range(steps):
        score, shares = soft_minimum(values)
        agreement = expit((y * score).clip(-SATURATED, SATURATED))
        likelihood = noise + (1 - 2 * noise) * agreement
        pull = (1 - 2 * noise) * agreement * (1 - agreement) / likelihood
        gradient = ridge * faces - (shares * (y * pull)) @ points
        # The expected curvature (Fisher scoring) is never negative, and it ignores the labels.
        information = pull**2 * likelihood / np.maximum(1 - likelihood, 1e-7)
        curvature = _curvature(points, shares, information)
        curvature.flat[:: len(curvature) + 1] = curvature.diagonal() * (1 + 1e-4) + ridge
        move = -np.linalg.solve(curvature, gradient.ravel()).reshape(faces.shape).astype(np.float32)
        change = move @ points.T
        for length in (1, 0.4, 0.1, 0.01):
            tried = objective(values + length * change, y, faces + length * move, ridge, noise)
            if tried < best:
                break
        else:
            break
        faces, values, gain, best = faces + length * move, values + length * change, best - tried, tried
        if gain < 1e-4 * best:
            break
    return faces


def objective(values: Floats, y: Floats, faces: Floats, ridge: float, noise: float) -> float:
    margin = y * soft_minimum(values)[0]
    odds = np.exp(-np.minimum(abs(margin), SATURATED))
    if noise:
        loss = np.log((1 + odds) / np.where(margin > 0, 1 - noise + noise * odds, noise + (1 - noise) * odds))
        loss += np.float32(np.log1p(-noise))
    else:
        loss = np.log1p(odds) - np.minimum(margin, 0)
    return float(loss.sum(dtype=float) + ridge / 2 * np.sum(faces**2, dtype=float))


def _curvature(points: Floats, shares: Floats, information: Floats) -> Floats:
    """Σ information·JJᵀ, from rows picked in proportion to their information: those near the boundary."""
    wanted = 200 + CURVATURE_ROWS_A_COEFFICIENT * len(shares) * points.shape[1]
    running = np.cumsum(information, dtype=float)
    spacing = max(running[-1] / wanted, 1e-30)
    picks = np.diff(np.floor(running / spacing + 0.5), prepend=0)
    rows = np.flatnonzero(picks)
    factors = (shares[:, rows] * np.sqrt(picks[rows] * spacing, dtype=np.float32)).T
    jacobian = (factors[:, :, None] * points[rows][:, None, :]).reshape(len(rows), len(shares) * points.shape[1])
    return np.asarray(jacobian.T @ jacobian, float)
