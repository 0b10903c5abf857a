"""Logistic loss, for two classes (one score) or many (a score each). A label is a class or a row of probabilities."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from chowline.core.matrix import Floats, Ints
from chowline.losses.base import Derivatives

LARGEST_EXPONENT = 40  # keeps float32 clear of overflow and of slow subnormal numbers
LONG_ROW = 40


def probabilities(scores: Floats) -> Floats:
    """The probability behind each score: the second class's for one score, each class's for many."""
    if scores.shape[1] == 1:
        return np.asarray(1 / (1 + np.exp(-scores.clip(-LARGEST_EXPONENT, LARGEST_EXPONENT))))
    odds, _ = _odds(scores)
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def class_probabilities(scores: Floats) -> Floats:
    """Rows × classes, also for two classes."""
    return probabilities(np.hstack([-scores, scores]) / 2 if scores.shape[1] == 1 else scores)


def scores_of(shares: Floats) -> Floats:
    """The inverse of `class_probabilities`."""
    logs = np.log(shares)
    return np.asarray(np.diff(logs, axis=1) if shares.shape[1] == 2 else logs)


def _odds(scores: Floats) -> tuple[Floats, Floats]:
    """Each class's odds against the likeliest, and that class's score."""
    # Sums along short rows are many times faster in column-major order.
    odds = np.array(scores, order="F" if scores.shape[1] < LONG_ROW else "K")
    top = odds.max(axis=1)
    odds -= top[:, None]
    return np.exp(np.maximum(odds, -LARGEST_EXPONENT, out=odds), out=odds), top


def likeliest(scores: Floats) -> Ints:
    """Each row's class number."""
    return np.asarray(scores[:, 0] > 0 if scores.shape[1] == 1 else scores.argmax(axis=1), np.intp)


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
        if y.ndim == 2:
            return np.asarray(-np.sum(y * np.log(class_probabilities(scores)), axis=1))
        if scores.shape[1] == 1:
            margin = margins(scores, y)
            return np.log1p(np.exp(-np.minimum(abs(margin), LARGEST_EXPONENT))) - np.minimum(margin, 0)
        odds, top = _odds(scores)
        return np.asarray(top - scores[np.arange(len(y)), y.astype(np.intp)] + np.log(odds.sum(axis=1)))

    def derivatives(self, scores: Floats, y: Floats) -> Derivatives:
        gradient = probabilities(scores)
        curvature = gradient * (1 - gradient)
        if y.ndim == 2:
            gradient -= y[:, -scores.shape[1] :]
        elif scores.shape[1] == 1:
            gradient[:, 0] -= y
        else:
            gradient[np.arange(len(y)), y.astype(np.intp)] -= 1
        return Derivatives(gradient, curvature)

    errors = values

    def rescaled(self, scores: Floats, y: Floats, weights: Floats) -> Self:
        return self
