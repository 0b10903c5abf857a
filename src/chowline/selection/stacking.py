"""Weighing several sets of held-out scores against each other."""

from collections.abc import Sequence

import numpy as np

from chowline.core.matrix import Floats
from chowline.hypotheses.sample import Sample
from chowline.losses.base import Loss

LEAST_SHARE = 0.15  # a smaller part does not pay for its time in each prediction
STEADINESS = 2.0  # the pull towards equal weights, in effective rows' worth of loss


def stacking_weights(scores: Sequence[Floats], held: Sample, loss: Loss) -> Floats:
    """Non-negative weights with the least loss on the weighted rows; a part with a small share gets none.

    For classes the total is free, which calibrates the probabilities. For values it is 1.
    """
    from scipy.optimize import minimize  # slow to import, and prediction does not need it

    stack = np.array(scores, float)
    if not held.classes and len(stack) == 1:
        return np.ones(1)
    loss = loss.rescaled(stack.mean(axis=0), held.y, held.weights)
    by_part = np.array([held.weights * loss.values(each, held.y) + 1e-12 for each in stack])
    best = int(by_part.sum(axis=1).argmin())
    losses = by_part[best]
    baseline = losses.sum()
    # Under a long tail a few rows hold most of the loss, and they alone would choose the weights.
    steadiness = STEADINESS * np.sum((losses / baseline) ** 2)

    def objective(weights: Floats, even: Floats) -> tuple[float, Floats]:
        blend = np.tensordot(weights, stack, 1)
        pull = loss.derivatives(blend, held.y).gradient * held.weights[:, None]
        value = held.weights @ loss.values(blend, held.y) / baseline + steadiness * np.sum((weights - even) ** 2)
        return float(value), np.tensordot(stack, pull, 2) / baseline + 2 * steadiness * (weights - even)

    used = np.ones(len(stack), bool)
    total = () if held.classes else {"type": "eq", "fun": lambda weights: weights.sum() - 1}
    while True:
        even, bounds = used / used.sum(), [(0, 3 * int(use)) for use in used]
        start = np.eye(len(stack))[best] if used[best] else even
        found = minimize(objective, start, (even,), "SLSQP", True, bounds=bounds, constraints=total, tol=1e-5)
        weights = np.asarray(found.x.clip(0) * used)
        if not weights.sum() > 0.05:
            return np.asarray(even * (0.05 if held.classes else 1))
        small = used & (weights < LEAST_SHARE * weights.sum())
        if not small.any():
            return weights
        used &= ~small
