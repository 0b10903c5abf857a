"""Tweedie deviance under a log link: for amounts whose spread grows with their size. Its minimum is the mean."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from chowline.core.matrix import Floats
from chowline.losses.base import Derivatives

POWER = 1.3  # the variance is the mean to this power: 1 is Poisson's law and 2 the gamma law
LARGEST_SCORE = 30.0


@dataclass(frozen=True)
class Tweedie:
    name: str = "tweedie"
    predicts: Literal["mean"] = "mean"

    def values(self, scores: Floats, y: Floats) -> Floats:
        observed, expected = _terms(scores[:, 0], y)
        return np.asarray((observed - y ** (2 - POWER) / (2 - POWER)) / (POWER - 1) + expected / (2 - POWER))

    def derivatives(self, scores: Floats, y: Floats) -> Derivatives:
        observed, expected = _terms(scores, y[:, None])
        return Derivatives(expected - observed, (POWER - 1) * observed + (2 - POWER) * expected)

    errors = values

    def rescaled(self, scores: Floats, y: Floats, weights: Floats) -> Self:
        return self


def _terms(scores: Floats, y: Floats) -> tuple[Floats, Floats]:
    scores = scores.clip(-LARGEST_SCORE, LARGEST_SCORE)
    return y * np.exp((1 - POWER) * scores), np.exp((2 - POWER) * scores)
