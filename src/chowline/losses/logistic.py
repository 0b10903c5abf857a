"""Logistic loss, for two classes (one score) or many (a score each)."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from chowline.losses.base import Slopes
from chowline.matrix import Floats

LARGEST_EXPONENT = 40  # keeps float32 clear of overflow and of slow subnormal numbers


def chances(scores: Floats) -> Floats:
    """The probability behind each score: the second class's for one score, each class's for many."""
    if scores.shape[1] == 1:
        return np.asarray(1 / (1 + np.exp(-scores.clip(-LARGEST_EXPONENT, LARGEST_EXPONENT))))
    # Sums along short rows are many times faster in column-major order.
    scores = np.asfortranarray(scores)
    odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -LARGEST_EXPONENT))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def margins(scores: Floats, y: Floats) -> Floats:
    """How far each row's own class scores above the best other class."""
    if scores.shape[1] == 1:
        return scores[:, 0] * (2 * y - 1)
    own = np.arange(len(y)), y.astype(np.intp)
    others = np.array(scores, order="F")
    others[own] = -np.inf
    return np.asarray(scores[own] - others.max(axis=1))


@dataclass(frozen=True)
class Logistic:
    name: str = "logistic"
    predicts: Literal["class"] = "class"

    def values(self, scores: Floats, y: Floats) -> Floats:
        if scores.shape[1] == 1:
            margin = margins(scores, y)
            return np.log1p(np.exp(-np.minimum(abs(margin), LARGEST_EXPONENT))) - np.minimum(margin, 0)
        own = np.arange(len(y)), y.astype(np.intp)
        shortfall = np.asfortranarray(scores).max(axis=1) - scores[own]
        return np.asarray(shortfall - np.log(chances(scores).max(axis=1)))

    def slopes(self, scores: Floats, y: Floats) -> Slopes:
        gradient = chances(scores)
        curvature = gradient * (1 - gradient)
        if scores.shape[1] == 1:
            gradient[:, 0] -= y
        else:
            gradient[np.arange(len(y)), y.astype(np.intp)] -= 1
        return Slopes(gradient, curvature)

    errors = values

    def rescaled(self, scores: Floats, y: Floats, weights: Floats) -> Self:
        return self
