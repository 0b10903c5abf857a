"""Predictors that pass another's scores through a fixed function."""

from dataclasses import dataclass

import numpy as np

from chowline.core.matrix import Floats, Matrix
from chowline.core.result import Predictor
from chowline.core.stored import retired, stored
from chowline.losses.logistic import class_probabilities, scores_of


@stored("exponential")
@dataclass(frozen=True)
class Exponential:
    """exp(score), continued as its tangent above `knee`, so that a far row cannot give an absurd amount."""

    inner: Predictor
    knee: float

    def link(self, scores: Floats) -> Floats:
        below = np.minimum(scores, self.knee)
        return np.asarray(np.exp(below) * (1 + scores - below))

    def scores(self, x: Matrix) -> Floats:
        return self.link(self.inner.scores(x))


@stored("clipped")
@dataclass(frozen=True)
class Clipped:
    inner: Predictor
    low: float
    high: float

    def link(self, scores: Floats) -> Floats:
        return np.minimum(np.maximum(scores, self.low), self.high)

    def scores(self, x: Matrix) -> Floats:
        return self.link(self.inner.scores(x))


@retired("non_negative")
def _non_negative(inner: Predictor) -> Clipped:
    return Clipped(inner, 0.0, np.inf)


@stored("floored")
@dataclass(frozen=True)
class Floored:
    """Each class keeps at least its floor of probability, however sure the scores are."""

    inner: Predictor
    inverse_temperature: float
    bias: Floats  # one an output
    floors: Floats  # one a class

    def link(self, scores: Floats) -> Floats:
        return floored(scores, self.inverse_temperature, self.bias, self.floors)

    def scores(self, x: Matrix) -> Floats:
        return self.link(self.inner.scores(x))


def floored(scores: Floats, inverse_temperature: float, bias: Floats, floors: Floats) -> Floats:
    return scores_of(floors + (1 - floors.sum()) * class_probabilities(inverse_temperature * scores + bias))
